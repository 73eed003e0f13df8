//! Convars, as scripts make, read and set them.

use std::collections::HashSet;

use shm_protocol::control::Report;
use tier::convars::{BUILT_IN, ConVar, Flags};

use super::Library;
use super::console::new_name;
use crate::vm::{Call, Outcome};

pub(super) const NATIVES: Library = &[
    ("engine.convar", value),
    ("engine.describe_convar", describe),
    ("engine.convar_revision", revision),
    ("engine.create_convar", create),
    ("engine.set_convar", set),
];

const CONVAR_LIMIT: usize = 8192;

/// The convars that scripts made, which they may set.
#[derive(Default)]
pub(crate) struct Made(HashSet<String>);

fn visible<'a>(call: &'a Call<'_>, name: &str) -> Option<&'a ConVar> {
    let convar = call.game.convars.get(name);
    convar.filter(|it| !it.flags.intersects(Flags::PRIVATE | Flags::DORMANT))
}

/// `(name, is replicated)`: its value, or nothing if it does not exist or is private. The server's
/// value holds for one that is replicated, and for one that only the server has.
fn value(call: &mut Call<'_>) -> Outcome {
    let name = call.text(1)?;
    let own = visible(call, &name).map(|convar| &convar.value);
    let sent = call.game.networked().and_then(|it| it.convars.get(&*name));
    let value = if call.is_true(2) {
        sent.or(own)
    } else {
        own.or(sent)
    };
    value.map_or(Ok(()), |value| call.push_text(value))
}

/// For one of the engine's: its default, its help, whether it is saved, userinfo, and its limits.
fn describe(call: &mut Call<'_>) -> Outcome {
    let name = call.text(1)?;
    let Some(declared) = BUILT_IN.iter().find(|declared| declared.name == name) else {
        return Ok(());
    };
    call.push_text(declared.default)?;
    call.push_text(declared.help)?;
    call.push_bool(declared.flags.contains(Flags::ARCHIVE))?;
    call.push_bool(declared.flags.contains(Flags::USERINFO))?;
    (declared.range.into_iter().flat_map(<[f32; 2]>::from)).try_for_each(|it| call.push_number(it))
}

/// A number that changes whenever any value may have.
fn revision(call: &mut Call<'_>) -> Outcome {
    let sent = call.game.networked().map_or(0, |it| it.convar_revision);
    call.push_number(call.game.convars.revision().wrapping_add(sent))
}

/// `(name, default, help, saved, userinfo)`: returns whether scripts own it. A value that it has
/// from the configuration or from an earlier level stays, and the server's stands in for the default.
fn create(call: &mut Call<'_>) -> Outcome {
    let (name, default) = (new_name(call)?, call.text(2)?.into_owned());
    let replicated = call.game.networked().and_then(|it| it.convars.get(&name));
    let default = replicated.cloned().unwrap_or(default);
    if BUILT_IN.iter().any(|declared| declared.name == name) {
        return call.push_bool(false);
    }
    if call.host.convars.0.len() >= CONVAR_LIMIT {
        return Err("scripts have made too many convars".to_owned());
    }
    let mut flags = Flags::empty();
    flags.set(Flags::ARCHIVE, call.is_true(4));
    flags.set(Flags::USERINFO, call.is_true(5));
    if visible(call, &name).is_none() {
        let saved = call.game.convars.get(&name).map(|it| it.value.clone());
        call.game.convars.assume(ConVar {
            name: name.clone(),
            value: saved.unwrap_or_else(|| default.clone()),
            flags,
        });
    }
    call.host.convars.0.insert(name.clone());
    (call.owners.report)(Report::CreateConVar {
        name,
        default,
        help: shm_protocol::control::clip(String::from_utf8_lossy(call.bytes(3)?).into_owned()),
        flags,
    });
    call.push_bool(true)
}

/// The script sees the new value at once, and the broker is told.
fn set(call: &mut Call<'_>) -> Outcome {
    let (name, value) = (call.text(1)?.into_owned(), call.text(2)?.into_owned());
    let convar = visible(call, &name).filter(|_| call.host.convars.0.contains(&name));
    let convar = convar.ok_or("attempted to modify ConVar not created by Lua")?;
    if convar.value != value {
        let (value, convar) = (value.clone(), convar.clone());
        call.game.convars.assume(ConVar { value, ..convar });
    } else {
        return Ok(());
    }
    (call.owners.report)(Report::Command(vec![name, value]));
    Ok(())
}
