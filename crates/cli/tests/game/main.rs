//! The real executable, from the outside.

mod command_line;
mod confinement;
mod content;
mod display;
mod downloads;
mod drawing;
mod effects;
mod harness;
mod invariants;
mod joining;
mod maps;
mod materials;
mod nginx;
mod panels;
mod playing;
mod recovery;
mod replays;
mod server_lua;
mod servers;
mod sim;
mod stand_in;
mod steam;
mod storage;
mod voice;
mod web;
mod window;
