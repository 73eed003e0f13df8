//! Projected textures and dynamic lights, which are effects in the retained scene.

use shm_protocol::effects::{Effect, EffectId, Light, Projector};

use super::Library;
use crate::vm::{Call, Outcome};

pub(super) const NATIVES: Library = &[
    ("engine.project", project),
    ("engine.shine", shine),
    ("engine.stop_shining", stop_shining),
];

/// `(id or nil, texture, has shadows, origin…, angles…, colour…, attenuation…, two fields of view,
/// near, far)`: returns its id, or nothing if it cannot be shown.
fn project(call: &mut Call<'_>) -> Outcome {
    let [across, up, near, far] = call.floats(16)?;
    let effect = Effect::Projector(Projector {
        texture: call.text(2)?.into(),
        has_shadows: call.is_true(3),
        origin: call.vector(4)?,
        rotation: collision::rotation(call.vector(7)?),
        // Projected textures are doubled, like lightmaps.
        color: call.vector(10)? * 2.0,
        attenuation: call.vector(13)?,
        fov: [across, up].into(),
        near,
        far,
    });
    place(call, effect)
}

/// `(id or nil, origin…, colour…, radius, direction…, inner angle, outer angle)`: returns the same.
fn shine(call: &mut Call<'_>) -> Outcome {
    let ([radius], [inner, outer]) = (call.floats(8)?, call.floats(12)?);
    let axis = call.vector(9)?.try_normalize().filter(|_| outer > 0.0);
    let effect = Effect::Light(Light {
        origin: call.vector(2)?,
        color: call.vector(5)?,
        radius,
        cone: axis.map(|axis| (axis, [inner, outer].into())),
    });
    place(call, effect)
}

fn place(call: &mut Call<'_>, effect: Effect) -> Outcome {
    let known = call.number(1).ok().map(|id| EffectId(id as u32));
    let effects = &mut call.game.scene.effects;
    let id = match known {
        Some(id) => {
            effects.set(id, effect);
            Some(id)
        }
        None => effects.add(effect),
    };
    id.map_or(Ok(()), |id| call.push_number(id.0))
}

fn stop_shining(call: &mut Call<'_>) -> Outcome {
    let id = EffectId(call.number(1)? as u32);
    call.game.scene.effects.remove(id);
    Ok(())
}
