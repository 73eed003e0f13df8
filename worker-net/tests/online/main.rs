//! The client against the practice server and against a scripted one, in memory and in lockstep.

mod allocations;
mod building;
mod crowd;
mod game;
mod joining;
mod messages;
mod playing;
mod realm;
mod recordings;
mod salvage;
mod scripted;
mod spelled;
mod strictness;
mod written;
