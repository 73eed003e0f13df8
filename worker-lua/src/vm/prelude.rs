//! The engine's own Lua, which is built into the executable.

use std::borrow::Cow;

type Source = fn() -> Cow<'static, str>;

#[cfg(not(test))]
macro_rules! source {
    ($path:literal) => {
        include_str!(concat!("../../lua/", $path)).into()
    };
}

/// Tests read the files as they run, so that a change to one needs no rebuild.
#[cfg(test)]
macro_rules! source {
    ($path:literal) => {
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/lua/", $path))
            .expect($path)
            .into()
    };
}

macro_rules! built_in {
    ($($path:literal),* $(,)?) => {
        &[$(($path, || source!($path))),*]
    };
}

/// The engine's Lua, in the order it runs. Each file is passed the private `engine` table. Those in
/// `base/` run after the others, and only where the game's own Lua is absent.
pub(crate) const PRELUDE: &[(&str, Source)] = built_in![
    "engine/sandbox.lua",
    "engine/callbacks.lua",
    "engine/debug.lua",
    "engine/enums.lua",
    "engine/types.lua",
    "engine/events.lua",
    "engine/triple.lua",
    "engine/vector.lua",
    "engine/angle.lua",
    "engine/matrix.lua",
    "engine/color.lua",
    "engine/console.lua",
    "engine/tree.lua",
    "engine/convar.lua",
    "engine/file.lua",
    "engine/sql.lua",
    "engine/json.lua",
    "engine/util.lua",
    "engine/language.lua",
    "engine/presets.lua",
    "engine/dupes.lua",
    "engine/system.lua",
    "engine/achievements.lua",
    "engine/loading.lua",
    "engine/boot.lua",
    "engine/missing.lua",
    "engine/cues.lua",
    "engine/entity.lua",
    "engine/entity_place.lua",
    "engine/entity_look.lua",
    "engine/entity_state.lua",
    "engine/entity_life.lua",
    "engine/variables.lua",
    "engine/player.lua",
    "engine/ents.lua",
    "engine/net.lua",
    "engine/user_message.lua",
    "engine/texture.lua",
    "engine/material.lua",
    "engine/matproxy.lua",
    "engine/surface.lua",
    "engine/render.lua",
    "engine/shapes.lua",
    "engine/cam.lua",
    "engine/mesh.lua",
    "engine/lights.lua",
    "engine/debugoverlay.lua",
    "engine/models.lua",
    "engine/brushes.lua",
    "engine/trace.lua",
    "engine/geometry.lua",
    "engine/user_command.lua",
    "engine/movement.lua",
    "engine/view.lua",
    "engine/model_files.lua",
    "engine/phys_obj.lua",
    "engine/physics.lua",
    "engine/phys_collide.lua",
    "engine/physenv.lua",
    "engine/ragdoll.lua",
    "engine/activities.lua",
    "engine/bones.lua",
    "engine/sequences.lua",
    "engine/flexes.lua",
    "engine/model_info.lua",
    "engine/player_animation.lua",
    "engine/animation_events.lua",
    "engine/frame.lua",
    "engine/http.lua",
    "engine/sound.lua",
    "engine/channel.lua",
    "engine/voice.lua",
    "engine/timer.lua",
    "engine/panel.lua",
    "engine/input.lua",
    "engine/panel_input.lua",
    "engine/panel_frame.lua",
    "engine/label.lua",
    "engine/text_entry.lua",
    "engine/gui.lua",
    "engine/html.lua",
    "engine/hidden_mixers.lua",
    "engine/hidden_pages.lua",
    "engine/mounting.lua",
    "engine/model_image.lua",
    "engine/scoreboard.lua",
    "engine/captions.lua",
    "engine/steamworks.lua",
    "engine/player_events.lua",
    "engine/clean_up.lua",
    "engine/server_only.lua",
    "engine/records.lua",
    "engine/ammo.lua",
    "engine/weapon.lua",
    "engine/view_model.lua",
    "engine/effects.lua",
    "engine/bullets.lua",
    "engine/physgun.lua",
    "engine/emitter.lua",
    "engine/particle_systems.lua",
    "engine/hud/paint.lua",
    "engine/hud/status.lua",
    "engine/hud/selection.lua",
    "engine/hud/notices.lua",
    "engine/hud/net_graph.lua",
    "engine/chat.lua",
    "engine/parcel.lua",
    "engine/guests.lua",
    "engine/guest.lua",
    "engine/owners.lua",
    "engine/owners_panel.lua",
    "engine/chips.lua",
    "engine/chip_realm.lua",
    "engine/starfall/streams.lua",
    "engine/starfall/permissions.lua",
    "engine/starfall/controls.lua",
    "engine/starfall/cppi.lua",
    "engine/starfall/remote.lua",
    "engine/starfall/loans.lua",
    "engine/starfall.lua",
    "engine/outfits.lua",
    "engine/pac3_downloads.lua",
    "engine/pac3.lua",
    "base/extensions.lua",
    "base/color.lua",
    "base/hook.lua",
    "base/classes.lua",
    "base/entity.lua",
    "base/net.lua",
    "base/usermessage.lua",
    "base/concommand.lua",
    "base/cvars.lua",
    "base/storage.lua",
    "base/draw.lua",
    "base/hud.lua",
    "base/voice.lua",
    "base/render.lua",
    "base/vgui.lua",
    "base/matproxy.lua",
];

/// Tables of facts, which are in the `engine` table under their names.
pub(crate) const DATA: &[(&str, Source)] = built_in!["api.txt", "enums.txt"];
