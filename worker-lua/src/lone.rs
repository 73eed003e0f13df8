//! A realm without the other processes, in an empty world: for tools, benchmarks and fuzzers.
//!
//! A fuzzer's input is GLua source, or else a list of [`Step`]s, each after its `u16` length and
//! all after a zero byte.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};
use game::{Cue, Game, Map, Scripts};
use serde::{Deserialize, Serialize};
use shm_protocol::control::Report;
use shm_protocol::feed::FromNet;
use shm_protocol::input::Input;
use shm_protocol::link::decode_exactly;
use tier::clock::Clock;
use tier::convars::{ConVar, ConVars, Flags};
use vfs::Vfs;

use crate::files::ScriptFiles;
use crate::glua;
use crate::scripts::LuaScripts;
use crate::vm::Vm;

const FRAME: Duration = Duration::from_millis(16);
const OUTPUT_LIMIT: usize = 1000;

thread_local!(static OUTPUT: RefCell<Vec<String>> = RefCell::default());

fn report(report: Report) {
    let line = match report {
        Report::Print(line) | Report::LuaError { message: line, .. } => line,
        Report::MissingApi(name) => format!("not implemented: {name}"),
        _ => return,
    };
    OUTPUT.with_borrow_mut(|lines| lines.extend((lines.len() < OUTPUT_LIMIT).then_some(line)));
}

/// What reaches a realm through its rings, and the passing of time.
#[derive(Debug, Serialize, Deserialize)]
pub enum Step {
    Net(FromNet),
    Input(Input),
    Frame,
}

impl Step {
    /// Appends it to a fuzzer's input, unless it is too long for one.
    pub fn write(&self, input: &mut Vec<u8>) {
        let bytes = postcard::to_stdvec(self).unwrap_or_default();
        if let Ok(length) = u16::try_from(bytes.len()) {
            input.extend(input.is_empty().then_some(0));
            input.extend(length.to_le_bytes().into_iter().chain(bytes));
        }
    }
}

pub struct LoneRealm {
    game: Game,
    scripts: LuaScripts,
    now: Duration,
}

impl LoneRealm {
    /// With these convars changed, and in no level.
    pub fn new(vfs: Vfs, changes: &[(&str, &str)]) -> Self {
        let mut convars = ConVars::default();
        for &(name, value) in changes {
            let (name, value, flags) = (name.into(), value.into(), Flags::empty());
            convars.set(ConVar { name, value, flags });
        }
        let files = ScriptFiles::new(Rc::new(vfs), true);
        Self {
            game: Game::new(convars, [640, 480]),
            scripts: LuaScripts::new(files, None, Clock::real(), report),
            now: Duration::ZERO,
        }
    }

    /// The same with nothing mounted, and with Lua booted in an offline level.
    pub fn booted(changes: &[(&str, &str)]) -> Self {
        let mut realm = Self::new(Vfs::open(&Default::default()), changes);
        realm.boot();
        realm
    }

    fn boot(&mut self) {
        self.game.play_offline("void".into());
        self.take(Step::Frame);
    }

    /// Runs a script, and returns what has been printed and what has gone wrong since the last.
    pub fn run(&mut self, source: &str) -> Vec<String> {
        self.scripts.run(Cue::Run(source), &mut self.game);
        OUTPUT.take()
    }

    pub fn take(&mut self, step: Step) {
        let Self { game, scripts, now } = self;
        match step {
            Step::Net(message) => game.receive(message, *now, scripts),
            Step::Input(input) => game.input(input),
            Step::Frame => {
                if let Some(name) = game.missing_map() {
                    game.set_map(Map::absent(name));
                }
                game.advance(*now, scripts);
                game.frame(scripts);
                game.scene.commit(|_| {});
                game.outbox = Default::default();
                *now += FRAME;
            }
        }
    }

    pub(crate) fn vm(&self) -> Result<&Vm> {
        self.scripts.vm.as_ref().context("Lua did not boot")
    }

    /// Translates and compiles GLua, and does not run it.
    ///
    /// # Panics
    /// If the translation moves a line.
    pub fn check_syntax(&mut self, source: &[u8]) -> Result<()> {
        let line_ends = |text: &[u8]| text.iter().filter(|it| b"\r\n".contains(it)).count();
        assert_eq!(line_ends(&glua::translate(source)), line_ends(source));
        let vm = self.scripts.vm.as_ref().context("Lua did not boot")?;
        vm.fire(
            &mut self.game,
            "compile",
            (mlua::BString::from(source), "=input"),
        )
    }
}

/// Plays a fuzzer's input or a script, and says what came of it.
pub fn exercise(input: &[u8], vfs: Vfs) -> Result<String> {
    let limits = [
        ("lua_load_watchdog_ms", "2000"),
        ("lua_memory_limit_mb", "256"),
    ];
    let (mut realm, mut steps) = (LoneRealm::new(vfs, &limits), 0);
    if let Some(mut rest) = input.strip_prefix(&[0]) {
        while let Some((length, after)) = rest.split_first_chunk()
            && let Some((bytes, after)) = after.split_at_checked(u16::from_le_bytes(*length).into())
        {
            // The writer of a bad record would be restarted, and the realm would go on.
            if let Ok(step) = decode_exactly(bytes) {
                realm.take(step);
                steps += 1;
            }
            rest = after;
        }
    } else {
        realm.boot();
        realm.check_syntax(input)?;
        let source = String::from_utf8_lossy(input);
        realm.scripts.run(Cue::Run(&source), &mut realm.game);
    }
    (0..3).for_each(|_| realm.take(Step::Frame));
    let place = if realm.game.is_in_world() {
        "in"
    } else {
        "outside"
    };
    realm.game.leave(&mut realm.scripts);
    let mut lines = OUTPUT.take();
    lines.push(format!("{steps} steps, ending {place} the world"));
    Ok(lines.join("\n"))
}
