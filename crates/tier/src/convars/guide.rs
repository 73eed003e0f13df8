//! Generates `docs/convars.md` from the table, whose comments are its headings.

use std::fmt::Write;

use super::{BUILT_IN, Declaration, Flags, presets};
use crate::privilege::Allowed;

const HEAD: &str = "# Convars

Generated from [the table in the code](../crates/tier/src/convars/table.rs) by `UPDATE_DOCS=1 cargo test -p tier`.

Set one in the [console](console.md) with `name value`, or on the command line with `+name value`. `find TEXT` searches
these and the ones that scripts create. A number outside its range is brought into it.

| Note | Meaning |
|---|---|
| saved | Kept in `config.cfg` |
| sent | Told to the server on joining and on each change |
| private | A server that asks is told \"protected\" |
| scripts | The game realm's scripts may set it too |
| server | The server may set it too; with \"only\", nobody else may |
| outside | Set only from the command line, `ctl` or a configuration file, not in the window |
";

fn values(convar: &Declaration) -> String {
    match convar.range {
        Some((least, greatest)) => format!("{least} to {greatest}"),
        None => "text".into(),
    }
}

fn notes(convar: &Declaration) -> String {
    let (flags, by) = (convar.flags, convar.set_by);
    let notes = [
        (flags.contains(Flags::ARCHIVE), "saved"),
        (flags.contains(Flags::USERINFO), "sent"),
        (flags.contains(Flags::PRIVATE), "private"),
        (by.contains(Allowed::GAME_REALM), "scripts"),
        (by.contains(Allowed::CHIP), "chips"),
        (by.contains(Allowed::SERVER | Allowed::PLAYER), "server"),
        (by == Allowed::SERVER, "server only"),
        (by == Allowed::OUTSIDE, "outside"),
    ];
    Vec::from_iter(notes.iter().filter(|it| it.0).map(|it| it.1)).join(", ")
}

/// The first sentence of the last comment above a convar's line in the table.
fn heading(name: &str) -> &'static str {
    let (_, table) = include_str!("table.rs").split_once("BUILT_IN").unwrap();
    let (above, _) = table.split_once(&format!("(\"{name}\",")).unwrap();
    let comment = (above.lines().rev()).find_map(|line| line.trim().strip_prefix("// "));
    comment.unwrap().split('.').next().unwrap()
}

fn guide() -> Result<String, std::fmt::Error> {
    let mut page = String::from(HEAD);
    for section in BUILT_IN.chunk_by(|a, b| heading(a.name) == heading(b.name)) {
        writeln!(page, "\n## {}\n", heading(section[0].name))?;
        page += "| Convar | Default | Values | Meaning | Notes |\n|---|---|---|---|---|\n";
        for it in section {
            let (name, default, help) = (it.name, it.default, it.help.replace('|', "\\|"));
            let (values, notes) = (values(it), notes(it));
            writeln!(
                page,
                "| `{name}` | {default} | {values} | {help} | {notes} |"
            )?;
        }
    }
    let columns = presets::NAMES.map(|name| Vec::from_iter(presets::values(name).unwrap()));
    writeln!(page, "\n## What `{}` sets\n", presets::CONVAR)?;
    writeln!(page, "| Convar | {} |", presets::NAMES.join(" | "))?;
    writeln!(page, "|---|{}", "---|".repeat(columns.len()))?;
    for (row, (name, _)) in columns[0].iter().enumerate() {
        let values = columns.each_ref().map(|column| column[row].1);
        writeln!(page, "| `{name}` | {} |", values.join(" | "))?;
    }
    Ok(page)
}

#[test]
fn the_convar_guide_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/convars.md");
    let current = guide().unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, current).unwrap();
    } else {
        let page = std::fs::read_to_string(path).unwrap();
        assert!(page == current, "run this test with UPDATE_DOCS=1");
    }
}
