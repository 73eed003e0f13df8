//! How much of the engine's API is implemented, and what a set of scripts needs of the rest.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use anyhow::Result;

use crate::vm::{DATA, PRELUDE};
use crate::{LoneRealm, glua};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Function,
    Method,
    Hook,
}

/// A name of `api.txt`.
struct Entry {
    kind: Kind,
    /// The library, class or table of hooks.
    group: String,
    name: String,
    /// By the game, Derma or the popular addons.
    is_used: bool,
    is_implemented: bool,
}

impl Entry {
    fn path(&self) -> String {
        match (self.kind, self.group.as_str()) {
            (Kind::Function, "_G") => self.name.clone(),
            (Kind::Function, group) => format!("{group}.{}", self.name),
            (_, group) => format!("{group}:{}", self.name),
        }
    }
}

pub struct Coverage(Vec<Entry>);

/// How often scripts mention what is not implemented.
#[derive(Default)]
pub struct Needs {
    scripts: usize,
    /// By name: the scripts, the mentions, and the first script.
    wanted: BTreeMap<String, (usize, usize, String)>,
}

impl Coverage {
    /// Asks a realm. A hook is implemented if the engine's Lua names it.
    pub fn of_engine() -> Result<Self> {
        let absent: Vec<String> = LoneRealm::booted(&[]).vm()?.get("unimplemented")?;
        let engine = PRELUDE
            .iter()
            .filter(|(path, _)| path.starts_with("engine/"));
        let engine: String = engine.map(|(_, source)| source()).collect();
        let listed = DATA.iter().filter(|(path, _)| *path == "api.txt");
        let listed: String = listed.map(|(_, text)| text()).collect();
        let (mut entries, mut prefix) = (Vec::new(), "");
        let lines = listed.lines().filter(|line| !line.starts_with('#'));
        for word in lines.flat_map(str::split_whitespace) {
            if word.ends_with(['.', ':', '#']) {
                prefix = word;
                continue;
            }
            let (group, mark) = prefix.split_at(prefix.len() - 1);
            let mut entry = Entry {
                kind: match mark {
                    "." => Kind::Function,
                    ":" => Kind::Method,
                    _ => Kind::Hook,
                },
                group: group.to_owned(),
                name: word.trim_end_matches(['*', '!']).to_owned(),
                is_used: word.ends_with('*'),
                is_implemented: false,
            };
            entry.is_implemented = match entry.kind {
                Kind::Hook => {
                    engine.contains(&format!("\"{}\"", entry.name))
                        || group != "GM" && has_field(&engine, &entry.name)
                }
                _ => !word.ends_with('!') && !absent.contains(&entry.path()),
            };
            entries.push(entry);
        }
        Ok(Self(entries))
    }

    /// The table of `docs/lua-api.md`.
    pub fn table(&self) -> String {
        let row = |title: &str, entries: &[&Entry], names: bool| {
            let count = |used_only: bool| {
                let all = entries.iter().filter(|it| it.is_used || !used_only);
                let done = all.clone().filter(|it| it.is_implemented).count();
                format!("{done} of {}", all.count())
            };
            let absent = entries.iter().filter(|it| names && !it.is_implemented);
            let absent = absent.map(|it| match it.is_used {
                true => format!("**{}**", it.name),
                false => it.name.clone(),
            });
            let absent = absent.collect::<Vec<_>>().join(", ");
            format!(
                "| {title} | {} | {} | {absent} |\n",
                count(true),
                count(false)
            )
        };
        let all: Vec<_> = self.0.iter().collect();
        let mut table =
            "| | In common use | All | Not implemented |\n|---|---|---|---|\n".to_owned();
        table += &row("**Everything**", &all, false);
        for entries in all.chunk_by(|a, b| (&a.group, a.kind) == (&b.group, b.kind)) {
            let hooks = if entries[0].kind == Kind::Hook {
                " hooks"
            } else {
                ""
            };
            table += &row(&format!("`{}`{hooks}", entries[0].group), entries, true);
        }
        table
    }

    /// Scans scripts, given by path and source. Those that only a server runs are left out. A
    /// method or a hook goes by its name alone, so it counts only if no class has it.
    pub fn needs(&self, scripts: impl Iterator<Item = (String, Vec<u8>)>) -> Needs {
        let mut by_mention = HashMap::<String, Option<String>>::new();
        for entry in &self.0 {
            let mention = match entry.kind {
                Kind::Function => entry.path(),
                Kind::Method => format!(":{}", entry.name),
                Kind::Hook => format!("#{}", entry.name),
            };
            let known = by_mention.entry(mention).or_insert(Some(entry.path()));
            known.take_if(|_| entry.is_implemented);
        }
        let mut needs = Needs::default();
        for (path, source) in scripts.filter(|(path, _)| !is_for_the_server(path)) {
            let mut counts = BTreeMap::<&str, usize>::new();
            for mention in mentions(&glua::tokens(&source)) {
                if let Some(Some(name)) = by_mention.get(&mention) {
                    *counts.entry(name).or_default() += 1;
                }
            }
            for (name, count) in counts {
                let wanted = needs
                    .wanted
                    .entry(name.into())
                    .or_insert((0, 0, path.clone()));
                (wanted.0, wanted.1) = (wanted.0 + 1, wanted.1 + count);
            }
            needs.scripts += 1;
        }
        needs
    }
}

/// Whether the source has `.name`, as a whole word.
fn has_field(source: &str, name: &str) -> bool {
    let field = format!(".{name}");
    let mut afters = source.split(&field).skip(1);
    afters.any(|after| !after.starts_with(char::is_alphanumeric))
}

fn is_for_the_server(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_in = |name| folder.split('/').any(|part| part == name);
    let is_entry = name == "init.lua" && ["entities", "weapons", "gamemode"].into_iter().any(is_in);
    name.starts_with("sv_") || is_in("server") || is_entry && !is_in("effects")
}

/// As `library.name`, `global`, `:method` and `#hook`.
fn mentions(tokens: &[String]) -> Vec<String> {
    let token = |at: usize| tokens.get(at).map_or("", String::as_str);
    let mentions = tokens.iter().enumerate().map(|(at, name)| {
        let before = |count| token(at.wrapping_sub(count));
        match before(1) {
            ":" if before(3) == "function" => format!("#{name}"),
            ":" => format!(":{name}"),
            "(" if before(2) == "hook.Add" && name.starts_with(['"', '\'']) => {
                format!("#{}", name.trim_matches(['"', '\'']))
            }
            "function" | "local" => String::new(),
            _ if token(at + 1) == "=" => String::new(),
            _ => name.clone(),
        }
    });
    mentions.collect()
}

impl Needs {
    /// The most wanted first.
    pub fn table(&self) -> String {
        let mut rows: Vec<_> = self.wanted.iter().collect();
        rows.sort_by_key(|(_, (scripts, mentions, _))| std::cmp::Reverse((scripts, mentions)));
        let (scripts, names) = (self.scripts, rows.len());
        let mut table =
            format!("{scripts} scripts mention {names} things that are not implemented\n");
        if names > 0 {
            table += "scripts mentions  name, and a script that has it\n";
        }
        for (name, (scripts, mentions, example)) in rows {
            let _ = writeln!(table, "{scripts:7} {mentions:8}  {name:40} {example}");
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_in_the_docs_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/lua-api.md");
        let page = std::fs::read_to_string(path).unwrap();
        let (head, _) = page.split_once("\n| ").unwrap();
        let current = format!("{head}\n{}", Coverage::of_engine().unwrap().table());
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, current).unwrap();
        } else {
            assert!(page == current, "run this test with UPDATE_DOCS=1");
        }
    }

    #[test]
    fn needs_are_ranked_and_comments_strings_and_servers_left_out() {
        let scripts = [
            (
                "lua/a.lua",
                "video.Record() -- motionsensor.Start()\nx:AddFrame() x:AddFrame() Vector():Dot()",
            ),
            (
                "lua/b.lua",
                "/* motionsensor.Start() */ s = 'motionsensor.Start' t.video.Record() video . Record()",
            ),
            (
                "lua/c.lua",
                "hook.Add(\"OnAchievementAchieved\", 'c', f) hook.Add('Think', 'c', f)",
            ),
            ("lua/sv_d.lua", "motionsensor.Start()"),
        ];
        let mut coverage = Coverage::of_engine().unwrap();
        for entry in &mut coverage.0 {
            entry.is_implemented &= entry.name != "OnAchievementAchieved";
        }
        let needs = coverage.needs(
            scripts
                .iter()
                .map(|&(path, text)| (path.into(), text.into())),
        );
        let table = needs.table();
        let rows = table
            .lines()
            .skip(2)
            .map(|row| row.split_whitespace().collect::<Vec<_>>());
        let expected = [
            ["2", "2", "video.Record", "lua/a.lua"],
            ["1", "2", "IVideoWriter:AddFrame", "lua/a.lua"],
            ["1", "1", "GM:OnAchievementAchieved", "lua/c.lua"],
        ];
        assert_eq!(rows.collect::<Vec<_>>(), expected);
    }
}
