//! Supervision of the workers, the console and the control socket.
//!
//! The broker can reach everything, so it parses nothing from a server, an addon or an asset, and
//! it never blocks on a worker. [`run`] is the whole life of a game.

#![forbid(unsafe_code)]

mod actions;
mod allowance;
mod browser;
mod caches;
mod checkup;
mod console;
mod control;
mod costs;
pub mod ctl;
mod downloads;
mod driven;
mod errand;
mod guests;
pub mod indexer;
mod input;
mod isolation;
mod launch;
pub mod log;
mod main_loop;
mod menu;
mod quarantine;
mod recording;
mod recordings;
mod recovery;
mod reports;
mod screenshot;
mod segments;
mod session;
mod starting;
mod status;
mod steam;
mod stored;
mod supervisor;

pub use checkup::{Checkup, Trial, check_up};
pub use console::{check_convar, default_key, saved_value};
pub use driven::{Driven, Vitals};
pub use errand::{End, Errand, Examination, examine};
pub use launch::{Launch, Target};
pub use main_loop::{run, run_with_planner};
pub use menu::Planner;
pub use recordings::{store_send_tables, stored_send_tables};
pub use session::reach;
pub use status::memory_kb;
pub use steam::{SteamStatus, TicketUse};
pub use stored::{read_text, read_text_up_to};
