//! Time, the screen and the level.

use shm_protocol::feed::Level;

use super::Library;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("CurTime", |call| call.push_number(call.game.time())),
    ("RealTime", |call| call.push_number(call.game.real_time().as_secs_f64())),
    ("SysTime", |call| call.push_number(call.host.clock.now().as_secs_f64())),
    ("FrameTime", |call| call.push_number(call.game.frame_time().as_secs_f64())),
    ("ScrW", |call| call.push_number(call.game.scene.viewport().size.x)),
    ("ScrH", |call| call.push_number(call.game.scene.viewport().size.y)),
    ("GetHostName", |call| call.push_text(&level(call)?.host_name)),
    ("game.GetIPAddress", |call| call.push_text(&call.host.server.map_or("loopback".into(), |it| it.to_string()))),
    ("game.IsDedicated", |call| call.push_bool(call.host.server.is_some_and(|it| !it.ip().is_loopback()))),
    ("engine.tick_interval", |call| call.push_number(level(call)?.tick_interval)),
    ("engine.is_replay", |call| call.push_bool(call.host.files.is_replay)),
    ("game.GetMap", |call| call.push_text(call.game.map_name())),
    ("game.MaxPlayers", |call| call.push_number(level(call)?.max_players)),
];

fn level<'a>(call: &'a Call<'_>) -> Outcome<&'a Level> {
    Ok(call.game.level().ok_or("there is no level")?)
}
