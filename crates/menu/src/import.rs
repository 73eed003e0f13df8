//! Reads the controls out of an install's configuration. Nothing in the file is run.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use shm_protocol::menu::Request;
use tier::convars::parse_number;
use tier::keys::Key;

use crate::Context;

/// The first that holds any controls is taken.
const FILES: [&str; 2] = ["config.cfg", "config_default.cfg"];
const FILE_BYTES: u64 = 1 << 20;
const COMMAND_BYTES: usize = 1024;
const CONVARS: [&str; 3] = ["sensitivity", "m_pitch", "m_yaw"];
/// The window keeps these for the menu and the console.
pub const RESERVED_KEYS: [&str; 2] = ["escape", "`"];

#[derive(Debug, Default, PartialEq)]
pub struct Controls {
    pub binds: BTreeMap<Key, String>,
    pub convars: BTreeMap<&'static str, f32>,
}

/// Returns the file's name and how many keys it binds.
pub fn import(cx: &mut Context) -> Option<(&'static str, usize)> {
    let folder = cx.facts.install.as_ref()?.join("cfg");
    let usable = |name| {
        Some((name, parse(&read(&folder.join(name))?))).filter(|it| it.1 != Controls::default())
    };
    let (file, Controls { binds, convars }) = FILES.into_iter().find_map(usable)?;
    // Keys that the file does not mention stay, unless it has their command on another key.
    let has_moved =
        |key, command| !binds.contains_key(key) && binds.values().any(|it| it == command);
    let freed = cx
        .facts
        .binds
        .iter()
        .filter(|&(key, command)| has_moved(key, command));
    let mut changes = Vec::from_iter(freed.map(|(&key, _)| (key, String::new())));
    let count = binds.len();
    changes.extend(binds);
    changes
        .into_iter()
        .for_each(|(key, command)| cx.ask(Request::Bind(key, command)));
    convars
        .into_iter()
        .for_each(|(name, value)| cx.set(name, &value.to_string()));
    Some((file, count))
}

fn read(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    // Opening a pipe would block.
    let file = std::fs::File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    file.take(FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn parse(text: &str) -> Controls {
    let mut controls = Controls::default();
    let key = |name: &str| Key::from_name(name).filter(|key| !RESERVED_KEYS.contains(&key.name()));
    for words in text
        .trim_start_matches('\u{feff}')
        .split(['\n', '\r'])
        .flat_map(statements)
    {
        match (&*words[0].to_lowercase(), &words[1..]) {
            ("unbindall", _) => controls.binds.clear(),
            ("unbind", [name]) => drop(key(name).map(|key| controls.binds.remove(&key))),
            ("bind", [name, command @ ..]) => {
                let command = match &*command.join(" ") {
                    "jpeg" => "screenshot".to_owned(),
                    // Source's usual F10. Here it would quit without asking.
                    "quit prompt" => continue,
                    other => other.to_owned(),
                };
                let is_usable = (1..=COMMAND_BYTES).contains(&command.len());
                controls
                    .binds
                    .extend(key(name).filter(|_| is_usable).map(|key| (key, command)));
            }
            (name, [value]) => {
                let known = CONVARS.into_iter().find(|it| *it == name);
                controls.convars.extend(known.zip(parse_number(value)));
            }
            _ => {}
        }
    }
    controls
}

/// The words of each command on a line. Source has no escapes.
fn statements(mut line: &str) -> Vec<Vec<&str>> {
    let (mut all, mut words) = (Vec::new(), Vec::new());
    loop {
        line = line.trim_start();
        let (word, rest) = if line.is_empty() || line.starts_with("//") {
            break;
        } else if let Some(rest) = line.strip_prefix(';') {
            all.push(std::mem::take(&mut words));
            line = rest;
            continue;
        } else if let Some(quoted) = line.strip_prefix('"') {
            quoted.split_once('"').unwrap_or((quoted, ""))
        } else {
            line.split_at(
                line.find(|it: char| it.is_whitespace() || "\";".contains(it))
                    .unwrap_or(line.len()),
            )
        };
        words.push(word);
        line = rest;
    }
    all.into_iter()
        .chain([words])
        .filter(|words| !words.is_empty())
        .collect()
}
