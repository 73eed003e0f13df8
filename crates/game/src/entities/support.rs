//! Which of the server's classes and messages the client implements, and the missing ones it has met.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{EntityHandle, News};
use crate::Game;

/// Each with its heading in the docs.
const LISTS: &[(&str, &str)] = &[
    ("Classes", include_str!("../../data/classes.txt")),
    (
        "Temporary entities",
        include_str!("../../data/temp_entities.txt"),
    ),
    (
        "User messages",
        include_str!("../../data/user_messages.txt"),
    ),
];
/// A server chooses the names, so what is kept of them is bounded.
const MET_LIMIT: usize = 256;
const NAME_BYTES: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Met(pub BTreeSet<String>);

struct Group {
    status: &'static str,
    /// For the docs.
    #[cfg_attr(not(test), expect(dead_code))]
    note: &'static str,
    names: Vec<&'static str>,
}

fn groups(list: &'static str) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for line in list.lines().filter(|it| !it.starts_with('#')) {
        match (line.strip_prefix('\t'), groups.last_mut()) {
            (Some(names), Some(group)) => group.names.extend(names.split(' ')),
            _ => groups.extend(line.split_once(' ').map(|(status, note)| Group {
                status,
                note,
                names: Vec::new(),
            })),
        }
    }
    groups
}

/// So is a name that no list has.
fn is_missing(name: &str) -> bool {
    static STATUSES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
        let all = LISTS.iter().flat_map(|it| groups(it.1));
        all.flat_map(|group| group.names.into_iter().map(move |it| (it, group.status)))
            .collect()
    });
    STATUSES.get(name).is_none_or(|it| *it == "missing")
}

impl Game {
    /// Notes a class, a temporary entity or a user message, if it is missing. The lists are those of
    /// Garry's Mod, so another game's demo is not judged by them.
    pub(crate) fn meet(&mut self, name: &str) {
        let is_noted = !name.is_empty() && is_missing(name) && !self.is_stock();
        let level = self.level.as_mut().filter(|_| is_noted);
        if let Some(level) = level.filter(|it| it.met.0.len() < MET_LIMIT) {
            (level.met.0).insert(name[..name.floor_char_boundary(NAME_BYTES)].to_owned());
        }
    }

    /// What this level has had that is not implemented, in order.
    pub fn missing(&self) -> impl Iterator<Item = &str> {
        let names = self.level.iter().flat_map(|level| &level.met.0);
        names.map(String::as_str)
    }

    pub(super) fn meet_classes(&mut self, news: &[(EntityHandle, News)]) {
        for &(handle, _) in news.iter().filter(|it| it.1 == News::Created) {
            let entity = self.entities().and_then(|all| all.get(handle));
            if let Some(class) = entity.map(|it| it.class.clone()) {
                self.meet(&class.name);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;

    const MARKER: &str = "<!-- The rest is generated from crates/game/data. -->\n";

    fn tables() -> String {
        let mut page = String::new();
        for (heading, list) in LISTS {
            let groups = groups(list);
            let count = |status| {
                let alike = groups.iter().filter(|it| it.status == status);
                format!("{} {status}", alike.flat_map(|it| &it.names).count())
            };
            let counts = ["implemented", "invisible", "missing"]
                .map(count)
                .join(", ");
            writeln!(page, "\n### {heading}\n\n{counts}.\n").unwrap();
            page += "| Status | What happens | Names |\n|---|---|---|\n";
            for group in groups {
                let Group { status, note, .. } = group;
                writeln!(
                    page,
                    "| {status} | {note} | `{}` |",
                    group.names.join("` `")
                )
                .unwrap();
            }
        }
        page
    }

    #[test]
    fn the_tables_in_the_docs_are_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/entities.md");
        let page = std::fs::read_to_string(path).unwrap();
        let current = page.split_once(MARKER).unwrap().0.to_owned() + MARKER + &tables();
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, current).unwrap();
        } else {
            assert!(page == current, "run this test with UPDATE_DOCS=1");
        }
    }

    #[test]
    fn each_of_the_games_classes_has_one_status() {
        let all: Vec<_> = LISTS[..2].iter().flat_map(|it| groups(it.1)).collect();
        let is_known = |it: &Group| ["implemented", "invisible", "missing"].contains(&it.status);
        assert!(all.iter().all(is_known));
        let mut listed: Vec<_> = all.iter().flat_map(|it| it.names.clone()).collect();
        let classes = protocol::send_table::Build::GMOD_2026.classes().unwrap();
        let mut real: Vec<_> = classes.all().iter().map(|it| &*it.name).collect();
        listed.sort_unstable();
        real.sort_unstable();
        assert_eq!((listed.len(), listed), (250, real));
    }

    #[test]
    fn each_user_message_has_one_status() {
        let mut dialect = protocol::Dialect::GMOD_2026;
        dialect.lua_cmd_message = true;
        let name = |kind| protocol::user_message::name_of(kind, &dialect);
        let mut real: Vec<_> = (0..=u8::MAX).filter_map(name).collect();
        let mut listed: Vec<_> = groups(LISTS[2].1)
            .into_iter()
            .flat_map(|it| it.names)
            .collect();
        listed.sort_unstable();
        real.sort_unstable();
        assert_eq!(listed, real);
    }
}
