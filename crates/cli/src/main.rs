//! The gmod-rs executable: arguments, and dispatch to the broker, a worker or a tool.

#![forbid(unsafe_code)]

mod arguments;
mod content;
mod ctl;
mod display;
mod doctor;
mod fs;
mod host;
mod import_tables;
mod indexer;
mod lone_worker;
mod lua;
mod model;
mod net;
mod play;
mod sim;
mod trial;

use std::process::ExitCode;

use anyhow::Result;
use shm_protocol::allocations::Counting;
use shm_protocol::setup::{Role, WORKER_ARGUMENT};

use arguments::{Arguments, Job, LuaJob, Scene};
use play::Game;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn main() -> ExitCode {
    let argument = |at| std::env::args_os().nth(at)?.into_string().ok();
    let role = argument(2).and_then(|name| Role::from_name(&name));
    let outcome = match (argument(1).as_deref(), role) {
        (Some(WORKER_ARGUMENT), Some(role)) => return runtime::run(worker_main(role)),
        (Some(indexer::PREPROCESSOR_ARGUMENT), _) => {
            indexer::preprocess().map(|()| ExitCode::SUCCESS)
        }
        (Some(indexer::ARGUMENT), _) => indexer::run().map(|()| ExitCode::SUCCESS),
        (Some(net::info::ARGUMENT), _) => net::info::query().map(|()| ExitCode::SUCCESS),
        (Some(net::reader::ARGUMENT), _) => net::reader::serve().map(|()| ExitCode::SUCCESS),
        (Some(lone_worker::ARGUMENT), _) => {
            lone_worker::serve(&argument(2).unwrap_or_default()).map(|()| ExitCode::SUCCESS)
        }
        _ => {
            let (arguments, commands) = arguments::parse(std::env::args_os());
            run(arguments, commands)
        }
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("gmod-rs: {}", broker::log::printable(&format!("{error:#}")));
        ExitCode::FAILURE
    })
}

fn worker_main(role: Role) -> fn() -> Result<()> {
    match role {
        Role::Net => worker_net::run,
        Role::Fetch => worker_net::fetch::run,
        Role::Game | Role::Guest(_) => worker_lua::run,
        Role::Render => worker_render::run,
        Role::Audio => worker_audio::run,
        Role::Practice => practice::run_worker,
    }
}

fn run(Arguments { job, flags }: Arguments, commands: Vec<Vec<String>>) -> Result<ExitCode> {
    // Where nobody could choose from a menu, the practice game runs.
    if job.is_none() && !flags.headless && flags.frames.is_none() && display::is_present() {
        return play::run(Game::Menu, flags, commands).map(|()| ExitCode::SUCCESS);
    }
    match job.unwrap_or_else(|| Job::Practice(Scene::default())) {
        Job::Practice(scene) => play::run(Game::Practice(scene), flags, commands)?,
        Job::Connect { address } => play::run(Game::Server(address), flags, commands)?,
        Job::Replay { file } => play::run(Game::Replay(&file), flags, commands)?,
        Job::Worker { kind, input } => {
            let folders = tier::folders::Folders::locate(flags.home.as_deref())?;
            let job = lone_worker::Job {
                mounts: content::plan(&flags, &commands, true)?,
                send_tables: broker::stored_send_tables(&folders),
                confined: !flags.no_sandbox,
            };
            lone_worker::run(kind, &input, &job)?;
        }
        Job::Map { name } => play::run(Game::Map(name), flags, commands)?,
        Job::Model(job) => {
            let ((path, folder), mut flags) = (job.locate(), flags);
            flags.games.splice(..0, folder);
            play::run(Game::Model(path, job.settings()), flags, commands)?;
        }
        Job::Completions { shell } => {
            std::io::Write::write_all(&mut std::io::stdout(), &arguments::completions(shell))?;
        }
        Job::Lua(LuaJob::Run { file }) => play::run(Game::Script(&file), flags, commands)?,
        Job::Lua(LuaJob::List) => lua::list(&content::plan(&flags, &commands, false)?)?,
        Job::Lua(LuaJob::ApiReport { places }) => {
            let cache = tier::folders::Folders::locate(flags.home.as_deref())?.cache;
            let mounted = content::plan(&flags, &commands, false)?;
            lua::api_report(&places, &mounted, &cache.join("lua"))?;
        }
        Job::Host {
            listen,
            scene,
            terms,
        } => host::run(listen, scene, terms, &flags, &commands)?,
        Job::Net(command) => return net::run(command, flags, commands),
        Job::Doctor { json } => return doctor::run(json, flags, commands),
        Job::Sim(job) => return sim::run(job, flags, commands),
        Job::Ctl { words, json } => return ctl::run(words, json, flags.home.as_deref()),
        Job::Fs(command) => return fs::run(command, &content::plan(&flags, &commands, false)?),
    }
    Ok(ExitCode::SUCCESS)
}
