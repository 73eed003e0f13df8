//! Finding and compiling files and strings, and who owns the result.

use runtime::Breadcrumb;
use shm_protocol::status::Counter;
use tier::clock::Clock;

use super::Library;
use crate::files::SOURCE_LIMIT;
use crate::glua;
use crate::tree::Origin;
use crate::vm::{Call, Outcome, OwnerId};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.current_owner", |call| push_owner(call, Some(call.owners.current()))),
    ("engine.chunk_owner", |call| push_owner(call, call.owners.of_chunk(&call.text(1)?))),
    ("engine.take_unswept", |call| push_owner(call, call.owners.take_unswept())),
    ("engine.mark_dispatcher", |call| call.number(1).map(|it| call.owners.mark_dispatcher(it as usize))),
    ("engine.missing", |call| call.text(1).map(|name| call.owners.miss(&name))),
    ("engine.stack_used", |call| call.push_number(call.owners.stack_used() as f64)),
    ("engine.cpu_time", |call| call.push_number(crate::vm::read_clock().as_secs_f64())),
    ("engine.memory_limit", |call| call.push_number(call.game.convars.number("lua_memory_limit_mb") * 1_048_576.0)),
    ("engine.stepped_time", stepped_time),
    ("engine.compile", compile),
    ("engine.open_script", open_script),
    ("engine.has_script", |call| call.push_bool(call.host.files.resolve(&call.text(1)?, "", "").is_some())),
    ("engine.find_scripts", find_scripts),
    ("engine.read_script", read_script),
    ("engine.merge_gamemode", |call| call.text(1).map(|name| call.host.files.tree.merge_gamemode(&name))),
    ("engine.choose_gamemode", choose_gamemode),
];

fn push_owner(call: &Call<'_>, owner: Option<OwnerId>) -> Outcome {
    owner.map_or(Ok(()), |owner| call.push_number(owner.index() as u32))
}

/// The seconds of a lockstep run. Nothing in real time.
fn stepped_time(call: &mut Call<'_>) -> Outcome {
    match &call.host.clock {
        Clock::Real(_) => Ok(()),
        clock => call.push_number(clock.now().as_secs_f64()),
    }
}

/// `(code, chunk name)`: returns a function, or the message of a syntax error. The functions of a
/// string belong to the script that compiled it.
fn compile(call: &mut Call<'_>) -> Outcome {
    let (source, name, owner) = (call.bytes(1)?, call.text(2)?, call.owners.current());
    if source.len() as u64 > SOURCE_LIMIT {
        return Err("the code is too long".to_owned());
    }
    if owner != OwnerId::ENGINE {
        call.owners.name_chunk(name.to_string(), owner);
    }
    call.push_chunk(&glua::translate(source), &name)
}

/// `(name, the chunk name of who asks)`: returns the file's owner and what `compile` does; the
/// message alone if it cannot be read; nothing if it is barred. With no asker, the name is whole.
fn open_script(call: &mut Call<'_>) -> Outcome {
    let (name, asking) = (call.text(1)?, call.text(2).ok());
    let running = asking
        .as_ref()
        .map(|_| call.owners.file(call.owners.current()));
    let asking = asking.as_ref().and_then(|chunk| chunk.strip_prefix('@'));
    let files = &mut call.host.files;
    let found = files.resolve(&name, &running.unwrap_or_default(), asking.unwrap_or(""));
    let found = found.ok_or_else(|| "there is no such script".to_owned());
    let script = match found.and_then(|it| files.open(it, &call.game.server_lua, call.owners)) {
        Ok(Some(script)) => script,
        Ok(None) => return Ok(()),
        Err(problem) => return call.push_text(&format!("cannot include {name}: {problem}")),
    };
    let _blame = Breadcrumb::of(script.suspect);
    runtime::count(Counter::LuaFilesLoaded);
    push_owner(call, Some(script.owner))?;
    let chunk_name = format!("@{}", script.path);
    call.push_chunk(&script.lua, &chunk_name)
}

/// `(pattern)`: returns the files and the folders, each as lines.
fn find_scripts(call: &mut Call<'_>) -> Outcome {
    let listing = call.host.files.tree.find(&call.text(1)?);
    call.push_text(&listing.files.join("\n"))?;
    call.push_text(&listing.folders.join("\n"))
}

/// `(name in the tree)`: returns its content, or nothing.
fn read_script(call: &mut Call<'_>) -> Outcome {
    let source = call.host.files.read(&call.text(1)?, &call.game.server_lua);
    source.map_or(Ok(()), |source| call.push_bytes(&source))
}

/// Returns the server's gamemode, unless the player chose one and the server sends none; and
/// whether it was asked for by name.
fn choose_gamemode(call: &mut Call<'_>) -> Outcome {
    let level = call.game.level().ok_or("there is no level")?;
    let (usual, chosen) = (
        level.gamemode.to_lowercase(),
        call.game.convars.text("gamemode"),
    );
    let entry = call
        .host
        .files
        .tree
        .get(&format!("{usual}/gamemode/cl_init.lua"));
    let is_chosen = !chosen.is_empty() && !matches!(entry, Some(Origin::Server { .. }));
    call.push_text(&if is_chosen {
        chosen.to_lowercase()
    } else {
        usual
    })?;
    call.push_bool(is_chosen)
}
