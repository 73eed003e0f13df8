//! Printing and console commands.

use shm_protocol::control::{Report, TEXT_LIMIT};
use tier::privilege::Origin;

use super::Library;
use crate::vm::{Call, Fault, Outcome, shortened};

pub(super) const NATIVES: Library = &[
    ("AddConsoleCommand", add_command),
    ("engine.write", write),
    ("engine.warn", warn),
    ("engine.report_error", report_error),
    ("engine.run_command", run_command),
    ("engine.is_command_blocked", is_blocked),
];

const WORD_LIMIT: i32 = 64;
const NAME_LIMIT: usize = 128;
/// The commands that scripts ask about, of those that the broker refuses them.
const BARRED: &str = "+voicerecord alias bind connect exec exit lua_run_cl map quit retry screenshot toggle unbind unbindall";

#[derive(Default)]
pub(super) struct Output {
    /// A line that has not ended yet.
    line: Vec<u8>,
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
        if number % 256 == 255 {
            call.check_time()?;
        }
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

fn is_blocked(call: &mut Call<'_>) -> Outcome {
    let name = call.text(1)?;
    let declared = tier::convars::BUILT_IN.iter().find(|it| it.name == name);
    let is_barred = declared.is_some_and(|it| !Origin::GameRealm.is_in(it.set_by));
    call.push_bool(is_barred || BARRED.split(' ').any(|barred| barred == name))
}

/// The first argument, as the name of a new convar or command.
pub(super) fn new_name(call: &Call<'_>) -> Outcome<String> {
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

/// For the log, and not among what scripts print.
fn warn(call: &mut Call<'_>) -> Outcome {
    tracing::warn!("{}", shortened(call.bytes(1)?));
    Ok(())
}
