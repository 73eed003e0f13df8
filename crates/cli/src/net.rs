//! `gmod-rs net`: asking a server about itself, and joining it without a window.

mod doctor;
pub mod info;
pub mod reader;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use broker::Errand;
use clap::Subcommand;
use serde_json::Value;

use crate::arguments::Flags;
use crate::play::{self, Game};

#[derive(Debug, Subcommand)]
pub enum NetCommand {
    /// Ask a server for its name, map, version, players and rules
    Info {
        #[arg(value_name = "HOST:PORT")]
        address: String,
        /// Print everything, the rules included, as JSON
        #[arg(long)]
        json: bool,
    },
    /// Join a server with no renderer, logging the signon
    Connect {
        #[arg(value_name = "HOST:PORT")]
        address: String,
    },
    /// Join step by step, say where and why it stopped, and write a file for a bug report
    Doctor {
        #[arg(value_name = "HOST:PORT")]
        address: String,
        /// Print the findings as JSON
        #[arg(long)]
        json: bool,
    },
    /// Take a version's exact send tables from a demo or a dump
    ImportTables(crate::import_tables::Import),
}

pub fn run(command: NetCommand, flags: Flags, commands: Vec<Vec<String>>) -> Result<ExitCode> {
    match command {
        NetCommand::Info { address, json } => info::run(&address, json, !flags.no_sandbox)?,
        NetCommand::Doctor { address, json } => {
            return doctor::run(&address, json, flags, commands);
        }
        NetCommand::ImportTables(import) => {
            crate::import_tables::run(import, flags.home.as_deref())?;
        }
        NetCommand::Connect { address } => {
            play::run(Game::Unseen(address, Errand::Connect), flags, commands)?
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Without the characters that drive a terminal, break a line or turn the text around.
fn printable(value: Value) -> Value {
    let clean = |text: String| text.replace(tier::text::is_active, "\u{fffd}");
    match value {
        Value::String(text) => clean(text).into(),
        Value::Array(all) => all.into_iter().map(printable).collect(),
        Value::Object(all) => (all.into_iter())
            .map(|(key, value)| (clean(key), printable(value)))
            .collect(),
        other => other,
    }
}

/// A reader that has had enough, such as `head`, is no error.
fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
