//! No server Lua runs here, so the names of the net messages that it would pool are read out of it.

use tier::mounts::Provenance;

use super::Server;

const CALL: &str = "util.AddNetworkString";
const BYTE_LIMIT: u64 = 64 << 20;
/// Half of the table.
const NAME_LIMIT: usize = 2048;

/// Those that are written out in quotes.
fn names_in(source: &str) -> impl Iterator<Item = &str> {
    source.split(CALL).skip(1).filter_map(|rest| {
        let quoted = rest
            .trim_start_matches(['(', ' ', '\t'])
            .strip_prefix(['"', '\''])?;
        let (name, _) = quoted.split_once(['"', '\'', '\n'])?;
        (1..256).contains(&name.len()).then_some(name)
    })
}

impl Server {
    pub(super) fn pool_addons_names(&mut self) {
        let (mut bytes, mut count) = (0, 0);
        let addons = self
            .vfs
            .mounts()
            .filter(|it| matches!(it.provenance, Provenance::Addon(_)));
        for addon in addons.map(|it| self.vfs.only(it)) {
            for file in addon.walk("lua").iter().filter_map(|it| addon.file(it)) {
                bytes += file.size();
                if bytes > BYTE_LIMIT {
                    return;
                }
                runtime::beat();
                let source = file.read().unwrap_or_default();
                for name in names_in(&String::from_utf8_lossy(&source)).take(NAME_LIMIT - count) {
                    count += usize::from(self.level.tables.network_string(name).is_ok());
                }
            }
        }
    }
}

#[cfg(test)]
#[test]
fn only_written_names_are_found() {
    let source =
        "util.AddNetworkString( \"a b\" ) util.AddNetworkString(name) util.AddNetworkString'c'";
    assert_eq!(Vec::from_iter(names_in(source)), ["a b", "c"]);
}
