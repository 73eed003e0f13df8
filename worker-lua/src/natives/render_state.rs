//! The functions of `render` and `cam` that only change the state of what is drawn next.

use glam::{Vec3, Vec4};
use shm_protocol::scene::{
    Blend, BlendFactor, BlendOperation, Compare, Instance, Lighting, LocalLight, MaterialId,
    Overrides, RenderState, Stencil, StencilOperation,
};

use super::Library;
use super::arguments::said;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("render.SetStencilEnable", enable_stencil),
    ("render.SetStencilCompareFunction", |call| stencil(call, call.choice(1, 1, Compare::ALL)?, |it| &mut it.compare)),
    ("render.SetStencilPassOperation", |call| stencil(call, operation(call)?, |it| &mut it.pass)),
    ("render.SetStencilFailOperation", |call| stencil(call, operation(call)?, |it| &mut it.fail)),
    ("render.SetStencilZFailOperation", |call| stencil(call, operation(call)?, |it| &mut it.depth_fail)),
    ("render.SetStencilTestMask", |call| stencil(call, call.byte(1)?, |it| &mut it.test_mask)),
    ("render.SetStencilWriteMask", |call| stencil(call, call.byte(1)?, |it| &mut it.write_mask)),
    ("render.SetStencilReferenceValue", |call| state(call, call.byte(1)?, |it| &mut it.stencil_reference)),
    ("render.SetScissorRect", set_scissor),
    ("render.OverrideBlend", override_blend),
    ("render.OverrideDepthEnable", |call| overridden(call, |it| &mut it.depth_write)),
    ("render.OverrideColorWriteEnable", |call| overridden(call, |it| &mut it.color_write)),
    ("render.OverrideAlphaWriteEnable", |call| overridden(call, |it| &mut it.alpha_write)),
    ("render.CullMode", |call| state(call, call.choice(1, 0, &[false, true])?, |it| &mut it.overrides.cull_clockwise)),
    ("render.DepthRange", depth_range),
    ("render.SetBlend", |call| state(call, call.floats::<1>(1)?[0], |it| &mut it.modulation.w)),
    ("render.GetBlend", |call| { let alpha = call.game.scene.state().modulation.w; call.push_number(alpha) }),
    ("render.SetColorModulation", set_modulation),
    ("render.GetColorModulation", get_modulation),
    ("render.SuppressEngineLighting", |call| { let is_on = call.is_true(1); light(call, |it| it.is_suppressed = is_on) }),
    ("render.SetLightingMode", |call| { let mode = call.number(1)?; light(call, |it| it.is_fullbright = mode != 0.0) }),
    ("render.ResetModelLighting", |call| { let color = call.vector(1)?; light(call, |it| it.ambient = Some([color; 6])) }),
    ("render.SetModelLighting", set_model_lighting),
    ("render.EnableClipping", enable_clipping),
    ("render.PopCustomClipPlane", |call| { call.host.switches.now.planes.pop(); clip(call) }),
    ("render.PushFilterMag", |call| push_filter(call, 0)),
    ("render.PushFilterMin", |call| push_filter(call, 1)),
    ("render.PopFilterMag", |call| { call.host.switches.now.filters[0].pop(); filter(call) }),
    ("render.PopFilterMin", |call| { call.host.switches.now.filters[1].pop(); filter(call) }),
    ("cam.IgnoreZ", |call| state(call, call.is_true(1), |it| &mut it.overrides.ignore_depth)),
    ("engine.push_clip_plane", push_clip_plane),
    ("engine.set_lighting_origin", |call| { call.host.switches.now.lighting_origin = Some(call.vector(1)?); Ok(()) }),
    ("engine.set_local_light", set_local_light),
    ("engine.override_submaterial", override_submaterial),
    ("engine.has_override", |call| { let is_set = call.game.scene.state().material.is_some(); call.push_bool(is_set) }),
    ("engine.begin_scope", begin_scope),
    ("engine.end_scope", end_scope),
    ("engine.begin_drawing", |call| { (call.host.switches.now, call.host.mesh) = Default::default(); Ok(()) }),
    ("engine.override_material", |call| state(call, call.number(1).ok().map(|id| MaterialId(id as u32)), |it| &mut it.material)),
];

/// A script's light on models.
#[derive(Clone, Copy)]
struct Lamp {
    /// `None` for a distant one.
    origin: Option<Vec3>,
    /// The way it shines.
    direction: Vec3,
    color: Vec3,
    /// Constant, linear and quadratic.
    falloff: Vec3,
    range: f32,
    /// The cosines of a spotlight's inner and outer edges.
    cone: Option<[f32; 2]>,
}

impl Lamp {
    fn at(&self, point: Vec3) -> LocalLight {
        let towards = self.origin.map_or(-self.direction, |it| it - point);
        let (direction, distance) = towards.normalize_and_length();
        let share = self
            .falloff
            .dot(Vec3::new(1.0, distance, distance * distance));
        let share = self.origin.map_or(1.0, |_| share.max(1e-3).recip());
        let inside = self.cone.map_or(1.0, |[inner, outer]| {
            ((-direction.dot(self.direction) - outer) / (inner - outer).max(1e-3)).clamp(0.0, 1.0)
        });
        let reaches = self.range <= 0.0 || distance <= self.range;
        let color = self.color * share * inside * f32::from(reaches);
        LocalLight { direction, color }
    }
}

/// What scripts have set, from which the render state and their models' looks are worked out.
#[derive(Clone, Default)]
pub(super) struct Settings {
    planes: Vec<Vec4>,
    is_clipping: bool,
    /// For magnifying and for reducing, whether each that was pushed takes the nearest texel.
    filters: [Vec<bool>; 2],
    is_suppressed: bool,
    is_fullbright: bool,
    ambient: Option<[Vec3; 6]>,
    lamps: Vec<Lamp>,
    lighting_origin: Option<Vec3>,
    submaterials: Vec<(u8, MaterialId)>,
    fog_height: f32,
}

#[derive(Default)]
pub(super) struct Switches {
    now: Settings,
    /// What each open scope found, with its number.
    outer: Vec<(usize, Settings)>,
    /// It is remembered while it is switched off.
    stencil: Stencil,
}

impl Switches {
    /// It is remembered while the fog has a mode that does not use it.
    pub fn fog_height(&mut self) -> &mut f32 {
        &mut self.now.fog_height
    }

    /// Readies a model and the state for drawing it.
    pub fn dress(&self, instance: &mut Instance, state: &mut RenderState) {
        let now = &self.now;
        instance.lighting_origin = now.lighting_origin.or(instance.lighting_origin);
        (instance.submaterials).retain(|own| now.submaterials.iter().all(|it| it.0 != own.0));
        instance.submaterials.extend(&now.submaterials);
        instance.submaterials.truncate(Instance::MAX_SUBMATERIALS);
        if let Some(lighting) = state.lighting.as_mut().filter(|_| !now.is_fullbright) {
            lighting.lights = now.lamps.iter().map(|it| it.at(instance.origin)).collect();
        }
    }
}

fn begin_scope(call: &mut Call<'_>) -> Outcome {
    let (scope, switches) = (call.game.scene.begin_scope(), &mut call.host.switches);
    // Those of a callback that was stopped were ended without us.
    while switches.outer.pop_if(|it| it.0 >= scope).is_some() {}
    switches.outer.push((scope, switches.now.clone()));
    call.push_number(scope as u32)
}

fn end_scope(call: &mut Call<'_>) -> Outcome {
    let (scope, switches) = (call.number(1)? as usize, &mut call.host.switches);
    while let Some((_, found)) = switches.outer.pop_if(|it| it.0 >= scope) {
        switches.now = found;
    }
    call.game.scene.end_scope(scope);
    Ok(())
}

fn state<T>(call: &mut Call<'_>, value: T, field: fn(&mut RenderState) -> &mut T) -> Outcome {
    *field(call.game.scene.state()) = value;
    Ok(())
}

/// `(is overridden, value)`.
fn overridden(call: &mut Call<'_>, field: fn(&mut Overrides) -> &mut Option<bool>) -> Outcome {
    *field(&mut call.game.scene.state().overrides) = call.is_true(1).then(|| call.is_true(2));
    Ok(())
}

fn operation(call: &Call<'_>) -> Outcome<StencilOperation> {
    call.choice(1, 1, StencilOperation::ALL)
}

fn enable_stencil(call: &mut Call<'_>) -> Outcome {
    let stencil = call.is_true(1).then_some(call.host.switches.stencil);
    state(call, stencil, |it| &mut it.overrides.stencil)
}

fn stencil<T>(call: &mut Call<'_>, value: T, field: fn(&mut Stencil) -> &mut T) -> Outcome {
    *field(&mut call.host.switches.stencil) = value;
    if let Some(enabled) = &mut call.game.scene.state().overrides.stencil {
        *enabled = call.host.switches.stencil;
    }
    Ok(())
}

fn set_scissor(call: &mut Call<'_>) -> Outcome {
    let scissor = call.is_true(5).then(|| call.corners(1)).transpose()?;
    said(call.game.scene.set_scissor(scissor))
}

/// Alpha is blended like colour, unless it has arguments of its own.
fn override_blend(call: &mut Call<'_>) -> Outcome {
    let blend = |first: i32| -> Outcome<Blend> {
        Ok(Blend {
            source: call.choice(first, 0, BlendFactor::ALL)?,
            destination: call.choice(first + 1, 0, BlendFactor::ALL)?,
            operation: call.choice(first + 2, 0, BlendOperation::ALL)?,
        })
    };
    let blends = match call.is_true(1) {
        true => Some([blend(2)?, blend(if call.is_true(5) { 5 } else { 2 })?]),
        false => None,
    };
    state(call, blends, |it| &mut it.overrides.blend)
}

fn depth_range(call: &mut Call<'_>) -> Outcome {
    let [near, far] = call.floats(1)?.map(|it| it.clamp(0.0, 1.0));
    state(call, [near, far.max(near)], |it| &mut it.depth_range)
}

fn set_modulation(call: &mut Call<'_>) -> Outcome {
    let color = (call.vector(1)?).extend(call.game.scene.state().modulation.w);
    state(call, color, |it| &mut it.modulation)
}

fn get_modulation(call: &mut Call<'_>) -> Outcome {
    let color = call.game.scene.state().modulation.truncate().to_array();
    color.into_iter().try_for_each(|it| call.push_number(it))
}

fn light(call: &mut Call<'_>, change: impl FnOnce(&mut Settings)) -> Outcome {
    let now = &mut call.host.switches.now;
    change(now);
    let ambient = now.ambient.filter(|_| !now.is_fullbright);
    let lighting = (now.is_suppressed || now.is_fullbright).then(|| Lighting {
        ambient: ambient.unwrap_or([Vec3::ONE; 6]),
        lights: Vec::new(),
    });
    state(call, lighting, |it| &mut it.lighting)
}

fn set_model_lighting(call: &mut Call<'_>) -> Outcome {
    let (side, color) = (call.choice(1, 0, &[0, 1, 2, 3, 4, 5])?, call.vector(2)?);
    light(call, |it| {
        it.ambient.get_or_insert([Vec3::ONE; 6])[side] = color
    })
}

/// `(how many to keep, kind, origin…, direction…, colour…, falloff…, range, inner angle, outer angle)`.
/// The kinds are none, point, distant and spot.
fn set_local_light(call: &mut Call<'_>) -> Outcome {
    let kept = (call.number(1)? as usize).min(Lighting::MAX_LIGHTS - 1);
    call.host.switches.now.lamps.truncate(kept);
    let kind = call.choice(2, 0, &[0, 1, 2, 3])?;
    if kind > 0 {
        let [range, inner, outer] = call.floats(15)?;
        let lamp = Lamp {
            origin: Some(call.vector(3)?).filter(|_| kind != 2),
            direction: call.vector(6)?.normalize_or(Vec3::NEG_Z),
            color: call.vector(9)?,
            falloff: call.vector(12)?,
            range,
            cone: (kind == 3).then(|| [inner, outer].map(|it| it.to_radians().cos())),
        };
        call.host.switches.now.lamps.push(lamp);
    }
    Ok(())
}

/// `(place, material)`. Without a material it ends that override, and without a place all.
fn override_submaterial(call: &mut Call<'_>) -> Outcome {
    let (place, material) = (call.optional(1)?.map(|[it]| it as u8), call.optional(2)?);
    let list = &mut call.host.switches.now.submaterials;
    list.retain(|it| place.is_some_and(|place| place != it.0));
    list.extend(place.zip(material.map(|[id]| MaterialId(id as u32))));
    Ok(())
}

fn clip(call: &mut Call<'_>) -> Outcome {
    let now = &call.host.switches.now;
    let planes = now.planes.iter().filter(|_| now.is_clipping).copied();
    state(call, planes.collect(), |it| &mut it.clip_planes)
}

fn enable_clipping(call: &mut Call<'_>) -> Outcome {
    let is_on = call.is_true(1);
    let before = std::mem::replace(&mut call.host.switches.now.is_clipping, is_on);
    clip(call).and(call.push_bool(before))
}

/// `(normal…, distance)`.
fn push_clip_plane(call: &mut Call<'_>) -> Outcome {
    let ([x, y, z, distance], most) = (call.floats(1)?, RenderState::MAX_CLIP_PLANES);
    if call.host.switches.now.planes.len() == most {
        return Err(format!("there are at most {most} clip planes"));
    }
    (call.host.switches.now.planes).push(Vec4::new(x, y, z, -distance));
    clip(call)
}

/// One sampler serves both ways, and magnifying shows the difference most.
fn filter(call: &mut Call<'_>) -> Outcome {
    let [magnifying, reducing] = &call.host.switches.now.filters;
    let is_point = magnifying.last().or(reducing.last()) == Some(&true);
    state(call, is_point, |it| &mut it.point_filter)
}

fn push_filter(call: &mut Call<'_>, which: usize) -> Outcome {
    const POINT: f64 = 1.0;
    let is_point = call.number(1)? == POINT;
    let stack = &mut call.host.switches.now.filters[which];
    if stack.len() == draw_list::limit::STACK {
        return Err("too many filters are pushed".into());
    }
    stack.push(is_point);
    filter(call)
}
