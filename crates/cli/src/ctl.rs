//! `gmod-rs ctl`: runs a console command in the running game.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use broker::ctl::{Request, send};
use broker::log::printable;
use serde_json::json;
use tier::folders::Folders;

pub fn run(words: Vec<String>, as_json: bool, home: Option<&Path>) -> Result<ExitCode> {
    let folder = std::env::current_dir().unwrap_or_default();
    let reply = send(&Folders::locate(home)?.run, &Request { words, folder })?;
    let mut out = std::io::stdout().lock();
    // A reader that has left, such as `head`, is no failure of the command.
    let _ = if as_json {
        let plain = json!({ "output": reply.output, "errors": reply.errors });
        let json = format!("{:#}", reply.data.unwrap_or(plain));
        writeln!(out, "{}", tier::text::escape_json(&json))
    } else {
        reply
            .output
            .iter()
            .try_for_each(|line| writeln!(out, "{}", printable(line)))
    };
    reply
        .errors
        .iter()
        .for_each(|error| eprintln!("gmod-rs: {}", printable(error)));
    Ok(ExitCode::from(u8::from(!reply.errors.is_empty())))
}
