//! Printing, convars and console commands.

use shm_protocol::control::{Report, TEXT_LIMIT};
use tier::convars::{ConVar, Flags};

use super::Library;
use crate::vm::{Call, Fault, Outcome, shortened};

pub(super) const NATIVES: Library = &[
    ("AddConsoleCommand", add_command),
    ("engine.write", write),
    ("engine.report_error", report_error),
    ("engine.run_command", run_command),
    ("engine.convar", convar),
    ("engine.create_convar", create_convar),
    ("engine.set_convar", set_convar),
];

const WORD_LIMIT: i32 = 64;
const NAME_LIMIT: usize = 128;
const CONVAR_LIMIT: usize = 8192;

#[derive(Default)]
pub(super) struct Output {
    /// A line that has not ended yet.
    line: Vec<u8>,
    /// The convars that scripts made, which they may set.
    convars: std::collections::HashSet<String>,
}

impl Output {
    pub fn flush(&mut self, report: fn(Report)) {
        if !self.line.is_empty() {
            self.end_line(report);
        }
    }

    fn end_line(&mut self, report: fn(Report)) {
        report(Report::Print(shortened(&self.line)));
        self.line.clear();
    }
}

/// A line that is too long for a message is cut short.
fn write(call: &mut Call<'_>) -> Outcome {
    for (number, piece) in call.bytes(1)?.split(|&byte| byte == b'\n').enumerate() {
        let output = &mut call.host.console;
        if number > 0 {
            output.end_line(call.owners.report);
        }
        let room = TEXT_LIMIT - output.line.len();
        output.line.extend(piece.iter().take(room));
    }
    Ok(())
}

/// Reports an error of the running script without ending it.
fn report_error(call: &mut Call<'_>) -> Outcome {
    let (owner, message) = (call.owners.current(), shortened(call.bytes(1)?));
    let fault = Fault {
        file: call.owners.file(owner),
        line: call.number_or(2, 0.0)? as i32,
        message,
    };
    let once = fault.line > 0;
    call.owners.fail(owner, fault, once);
    Ok(())
}

fn run_command(call: &mut Call<'_>) -> Outcome {
    let words = (1..=call.argument_count().max(1)).map(|index| Ok(call.text(index)?.into_owned()));
    if call.argument_count() > WORD_LIMIT {
        return Err(format!("a command takes at most {WORD_LIMIT} words"));
    }
    (call.owners.report)(Report::Command(words.collect::<Outcome<_>>()?));
    Ok(())
}

/// The first argument, as the name of a new convar or command.
fn new_name(call: &Call<'_>) -> Outcome<String> {
    let name = call.text(1)?.to_ascii_lowercase();
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"\";".contains(&byte);
    if name.is_empty() || name.len() > NAME_LIMIT || !name.bytes().all(is_plain) {
        return Err(format!("{name:?} cannot be typed in the console"));
    }
    Ok(name)
}

fn add_command(call: &mut Call<'_>) -> Outcome {
    let name = new_name(call)?;
    let help = call.text(2).unwrap_or_default().into_owned();
    (call.owners.report)(Report::AddCommand { name, help });
    Ok(())
}

/// Its value, or nothing if it does not exist or is private.
fn convar(call: &mut Call<'_>) -> Outcome {
    match call.game.convars.get(&call.text(1)?) {
        Some(convar) if !convar.flags.intersects(Flags::PRIVATE | Flags::DORMANT) => {
            call.push_text(&convar.value)
        }
        _ => Ok(()),
    }
}

/// `(name, default, help, saved, userinfo)`. One that exists keeps its value, and the value of one
/// that the server replicates stands in for the default.
fn create_convar(call: &mut Call<'_>) -> Outcome {
    let (name, default) = (new_name(call)?, call.text(2)?.into_owned());
    let replicated = call.game.networked().and_then(|it| it.convars.get(&name));
    let default = replicated.cloned().unwrap_or(default);
    let (help, mine) = (call.text(3)?.into_owned(), &call.host.console.convars);
    let mut built_in = tier::convars::BUILT_IN.iter();
    if mine.contains(&name) || built_in.any(|declared| declared.name == name) {
        return Ok(());
    }
    if mine.len() == CONVAR_LIMIT {
        return Err("scripts have made too many convars".to_owned());
    }
    let mut flags = Flags::empty();
    flags.set(Flags::ARCHIVE, call.is_true(4));
    flags.set(Flags::USERINFO, call.is_true(5));
    if call.game.convars.get(&name).is_none() {
        call.game.convars.set(ConVar {
            name: name.clone(),
            value: default.clone(),
            flags,
        });
    }
    call.host.console.convars.insert(name.clone());
    (call.owners.report)(Report::CreateConVar {
        name,
        default,
        help,
        flags,
    });
    Ok(())
}

/// The script sees the new value at once, and the broker is told.
fn set_convar(call: &mut Call<'_>) -> Outcome {
    let (name, value) = (call.text(1)?.into_owned(), call.text(2)?.into_owned());
    let convar = call.game.convars.get(&name);
    let Some(convar) = convar.filter(|_| call.host.console.convars.contains(&name)) else {
        return Err(format!("{name} was not made by a script"));
    };
    call.game.convars.set(ConVar {
        value: value.clone(),
        ..convar.clone()
    });
    (call.owners.report)(Report::Command(vec![name, value]));
    Ok(())
}
