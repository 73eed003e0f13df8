//! Sounds, sound scripts and voice chat.

use std::cell::OnceCell;

use formats::keyvalues::KeyValues;
use formats::sound::{Interval, Sound as Decoded, SoundName, SoundScript, SoundScripts, Stream};
use game::{EntityHandle, Sounds};
use glam::Vec3;
use shm_protocol::sound::{Emitter, Sound};

use super::tree::{Item, Tree};
use super::{Library, entity};
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("SoundDuration", duration),
    ("engine.start_sound", |call| sound(call).map(|sound| call.game.start_sound(sound))),
    ("engine.alter_sound", |call| sound(call).map(|sound| call.game.alter_sound(sound, true, true))),
    ("engine.stop_sound", stop),
    ("engine.choose_sound", choose),
    ("engine.next_emitted", next_emitted),
    ("engine.add_sound", add),
    ("engine.describe_sound", describe),
    ("engine.list_sounds", list),
    ("engine.speakers", speakers),
    ("engine.voice_choice", voice_choice),
];

const NAME_LIMIT: usize = 260;

/// The scripts in files, which are read only if Lua asks about one.
#[derive(Default)]
pub(crate) struct Mounted(OnceCell<SoundScripts>);

fn mounted<'a>(call: &'a Call<'_>) -> &'a SoundScripts {
    call.host.sound_scripts.0.get_or_init(|| {
        let vfs = &call.host.files.vfs;
        let unlisted = vfs.find("scripts/sounds/*.txt").files.into_iter();
        let of_map = format!("maps/{}_level_sounds.txt", call.game.map_name());
        let unlisted = unlisted.map(|name| format!("scripts/sounds/{name}"));
        SoundScripts::load(Some(of_map), unlisted, |path| vfs.read(path).ok()).0
    })
}

fn sounds<'a>(call: &'a mut Call<'_>) -> Outcome<&'a mut Sounds> {
    Ok(call.game.sounds().ok_or("there is no level")?)
}

fn script(call: &mut Call<'_>, name: &str) -> Outcome<Option<SoundScript>> {
    let added = sounds(call)?.script(name).cloned();
    // No script's name ends like a file's.
    let is_file = [".wav", ".mp3", ".ogg"].iter().any(|it| name.ends_with(it));
    Ok(added.or_else(|| (!is_file).then(|| mounted(call).get(name).cloned())?))
}

fn name(call: &Call<'_>) -> Outcome<String> {
    let name = call.text(1)?;
    Ok(name[..name.floor_char_boundary(NAME_LIMIT)].to_owned())
}

fn entity_index(call: &Call<'_>) -> Outcome<u16> {
    Ok(EntityHandle(call.number_or(2, 0.0)? as u32).index() as u16)
}

/// `(name, entity's handle, channel, volume, level, pitch, x, y, z)`, and no place for the head.
fn sound(call: &Call<'_>) -> Outcome<Sound> {
    Ok(Sound {
        name: name(call)?,
        emitter: Emitter {
            entity: entity_index(call)?,
            channel: call.number(3)? as u8,
        },
        volume: call.floats::<1>(4)?[0],
        level: call.number(5)? as u16,
        pitch: call.number(6)? as u8,
        origin: call.optional(7)?.map(Vec3::from),
        looping: false,
    })
}

/// The same values as [`sound`] takes.
fn push_sound(call: &Call<'_>, sound: &Sound) -> Outcome {
    call.push_text(&sound.name)?;
    let entity = call.game.entity_at(sound.emitter.entity.into());
    call.push_number(entity.unwrap_or_default().0)?;
    call.push_number(sound.emitter.channel)?;
    call.push_number(sound.volume)?;
    call.push_number(sound.level)?;
    call.push_number(sound.pitch)?;
    (sound.origin.iter().flat_map(Vec3::to_array)).try_for_each(|it| call.push_number(it))
}

/// `(name, entity's handle)`. A script is stopped under its own name and those of its files.
fn stop(call: &mut Call<'_>) -> Outcome {
    let (name, entity) = (name(call)?, entity_index(call)?);
    let waves = script(call, &name)?.map_or_else(Vec::new, |script| script.waves);
    (waves.into_iter().chain([name])).for_each(|name| call.game.stop_sound(entity, name));
    Ok(())
}

/// Takes a sound, and returns it with its script's choices made.
fn choose(call: &mut Call<'_>) -> Outcome {
    let mut sound = sound(call)?;
    if let Some(script) = script(call, &sound.name)? {
        sounds(call)?.apply(&script, &mut sound);
    }
    push_sound(call, &sound)
}

/// `(whether a hook wants to see them)`: returns the next of the game's own sounds.
fn next_emitted(call: &mut Call<'_>) -> Outcome {
    sounds(call)?.are_hooked = call.is_true(1);
    let next = sounds(call)?.next_emitted();
    next.map_or(Ok(()), |sound| push_sound(call, &sound))
}

/// `(name, then pairs of a key and its value as a script's file has them)`.
fn add(call: &mut Call<'_>) -> Outcome {
    let entries = (2..call.argument_count()).step_by(2).map(|at| {
        let value = formats::keyvalues::Value::Text(call.text(at + 1)?.into_owned());
        Ok((call.text(at)?.into_owned(), value))
    });
    let entries = entries.collect::<Outcome<_>>()?;
    let (name, script) = (name(call)?, SoundScript::parse(&KeyValues { entries }));
    let is_added = sounds(call)?.add_script(&name, script);
    Ok(is_added
        .then_some(())
        .ok_or("there are too many sound scripts")?)
}

/// Returns whether the script exists, and leaves its properties as the tree.
fn describe(call: &mut Call<'_>) -> Outcome {
    let name = name(call)?;
    let Some(script) = script(call, &name)? else {
        return Ok(());
    };
    let mut tree = Tree::default();
    tree.set("name", name.as_str());
    tree.set("channel", Item::Number(script.channel.into()));
    let intervals = [
        ("volume", script.volume),
        ("pitch", script.pitch),
        ("level", script.level),
    ];
    for (key, Interval { low, high }) in intervals {
        let ends = [low, high]
            .into_iter()
            .take(if low == high { 1 } else { 2 });
        tree.set_one_or_list(key, ends.map(|it| Item::Number(it.into())));
    }
    tree.set_one_or_list("sound", script.waves.iter().map(|it| it.as_str().into()));
    call.host.tree = tree;
    call.push_bool(true)
}

/// Leaves the names of all scripts as the tree.
fn list(call: &mut Call<'_>) -> Outcome {
    let mut names = std::collections::BTreeSet::from_iter(mounted(call).names().map(String::from));
    names.extend(sounds(call)?.script_names().map(String::from));
    call.host.tree = Tree::default();
    (names.iter()).for_each(|name| call.host.tree.add(name.as_str()));
    Ok(())
}

/// Zero for a sound that cannot be read.
fn duration(call: &mut Call<'_>) -> Outcome {
    let name = name(call)?;
    let wave = script(call, &name)?.and_then(|script| script.waves.into_iter().next());
    let file = (call.host.files.vfs).file(&SoundName::parse(&wave.unwrap_or(name)).path);
    let seconds = file.and_then(|file| {
        let (bytes, _blame) = runtime::read_in_hand(&file).ok()?;
        let (frames, rate) = match Stream::takes(&bytes) {
            true => Stream::of_file(bytes)
                .ok()
                .and_then(|it| Some((it.frames?, it.sample_rate)))?,
            false => Decoded::decode(&bytes)
                .map(|it| (it.frames() as u64, it.sample_rate))
                .ok()?,
        };
        Some(frames as f64 / f64::from(rate))
    });
    call.push_number(seconds.unwrap_or(0.0))
}

/// Returns the entity index and the loudness of each.
fn speakers(call: &mut Call<'_>) -> Outcome {
    call.game.speakers().try_for_each(|(index, loudness)| {
        call.push_number(index)?;
        call.push_number(loudness)
    })
}

/// `(player [, is muted, volume])`: returns those two.
fn voice_choice(call: &mut Call<'_>) -> Outcome {
    let (player, is_muted, volume) = (entity::handle(call)?, call.is_true(2), call.optional(3)?);
    let choice = call.game.voice_choice(player).map(|choice| {
        (volume.into_iter()).for_each(|[volume]| *choice = (is_muted, volume.clamp(0.0, 1.0)));
        *choice
    });
    let (is_muted, volume) = choice.unwrap_or((false, 1.0));
    call.push_bool(is_muted)?;
    call.push_number(volume)
}
