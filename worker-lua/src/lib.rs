//! The game realm, with the simulation and the Lua state that scripts share, and its guests.

mod cache;
mod coverage;
mod files;
mod glua;
mod guests;
mod lone;
mod natives;
mod pacing;
mod preprocessed;
mod profile;
mod realm;
mod recorder;
mod renderer;
mod scripts;
mod store;
mod survey;
#[cfg(test)]
mod tests;
mod tree;
mod vm;

pub use coverage::{Coverage, Needs};
pub use files::list_scripts;
pub use lone::{LoneRealm, Step, exercise};
pub use preprocessed::preprocess;

/// The worker's main function.
pub fn run() -> anyhow::Result<()> {
    let mut worker = runtime::Worker::start()?;
    worker.seal()?;
    match worker.setup.role {
        shm_protocol::setup::Role::Guest(id) => guests::GuestRealm::new(worker, id).run(),
        _ => realm::Realm::new(worker).run(),
    }
}
