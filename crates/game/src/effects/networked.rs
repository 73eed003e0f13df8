//! The entities that a server sends as effects: ropes, sprites, beams, particles and lights.

use glam::{Quat, Vec2, Vec3};
use shm_protocol::effects::{
    self, Beam, CONTROL_POINT_LIMIT, Effect, Particles, Projector, Sprite, SpriteMode,
};
use shm_protocol::feed::Scalar;

use super::{NO_DISSIPATION, ROPE_SHORTFALL, dynamic_light, flashlight, material_name};
use crate::entities::{EFFECT_NO_DRAW, Entities, Entity, EntityHandle, Prop, bits, number, vector};

/// On a ragdoll, the limbs that a rope's offsets are from.
const ROPE_LIMBS: [Prop<u32>; 2] = [Prop::named("StartBone"), Prop::named("EndBone")];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Rope,
    Sprite,
    Beam,
    Particles,
    Light,
    Projector,
    Trail,
    /// Those of `burning.rs`.
    Flame,
    Fire,
    Smoke,
}

impl Kind {
    /// The send table that makes a class one of each.
    pub const TABLES: [(&str, Self); 13] = [
        ("DT_EntityFlame", Self::Flame),
        ("DT_FireSmoke", Self::Fire),
        ("DT_FireTrail", Self::Fire),
        ("DT_SmokeTrail", Self::Smoke),
        ("DT_RocketTrail", Self::Smoke),
        ("DT_DustTrail", Self::Smoke),
        ("DT_SpriteTrail", Self::Trail),
        ("DT_RopeKeyframe", Self::Rope),
        ("DT_Sprite", Self::Sprite),
        ("DT_Beam", Self::Beam),
        ("DT_ParticleSystem", Self::Particles),
        ("DT_DynamicLight", Self::Light),
        ("DT_EnvProjectedTexture", Self::Projector),
    ];
}

/// The props of all those tables. Each kind uses some.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Props {
    /// The entities that it is tied to: its ends, or its control points from number 1.
    anchors: Vec<EntityHandle>,
    offsets: [Vec3; 2],
    /// In a string table.
    index: u16,
    texture: String,
    flags: u32,
    is_on: bool,
    color: [u8; 4],
    light: Vec3,
    brightness: f32,
    /// Widths, angles or scale.
    sizes: Vec2,
    reach: Vec2,
    noise: f32,
    speed: f32,
    render_fx: u8,
}

impl Props {
    /// The entities that a rope hangs between.
    pub(super) fn ends(&self) -> impl Iterator<Item = EntityHandle> {
        self.anchors
            .iter()
            .copied()
            .take(2)
            .filter(|it| it.names_a_thing())
    }
}

/// Gets the number of the element, if the prop is in an array.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Setter(fn(&mut Props, usize, &Scalar), usize);

impl Setter {
    #[rustfmt::skip]
    pub fn of(table: &str, name: &str) -> Option<Self> {
        // An array is a table whose props are named by their numbers.
        let is_array = matches!(table, "m_hAttachEntity" | "m_hControlPointEnts");
        let element = match name {
            _ if is_array => name.parse().ok()?,
            "m_hEndPoint" | "EndOffset" | "m_fEndWidth" | "m_OuterAngle" | "m_Slack" | "m_flFarZ" | "m_vecEndPos" => 1,
            _ => 0,
        };
        let set: fn(&mut Props, usize, &Scalar) = match if is_array { table } else { name } {
            "m_hStartPoint" | "m_hEndPoint" | "m_hAttachedToEntity" | "m_hAttachEntity" | "m_hControlPointEnts" => |to, at, from| {
                to.anchors.resize(to.anchors.len().max(at + 1), EntityHandle::default());
                to.anchors[at] = EntityHandle(bits(from));
            },
            "StartOffset" | "EndOffset" | "m_vecEndPos" => |to, at, from| to.offsets[at] = vector(from),
            "m_iRopeMaterialModelIndex" | "m_iEffectIndex" => |to, _, from| to.index = bits(from) as u16,
            "m_SpotlightTextureName" => |to, _, from| if let Scalar::Text(name) = from {
                to.texture = String::from_utf8_lossy(&name[..name.len().min(effects::NAME_LIMIT)]).into();
            },
            "m_nBeamFlags" | "m_bWorldSpaceScale" | "m_bEnableShadows" => |to, _, from| to.flags = bits(from),
            "m_bActive" | "m_bState" => |to, _, from| to.is_on = bits(from) != 0,
            "RenderColor" => |to, _, from| to.color = bits(from).to_le_bytes(),
            "m_nBrightness" => |to, _, from| to.color[3] = bits(from) as u8,
            "m_LinearFloatLightColor" => |to, _, from| to.light = vector(from),
            "m_flHDRColorScale" | "m_Exponent" => |to, _, from| to.brightness = number(from),
            "m_Width" | "m_fWidth" | "m_fEndWidth" | "m_flSpriteScale" | "m_InnerAngle" | "m_OuterAngle" | "m_flLightFOV" => |to, at, from| to.sizes[at] = number(from),
            "m_TextureScale" => |to, _, from| to.sizes.y = number(from),
            "m_RopeLength" | "m_Slack" | "m_flGlowProxySize" | "m_Radius" | "m_flNearZ" | "m_flFarZ" => |to, at, from| to.reach[at] = number(from),
            "m_fAmplitude" => |to, _, from| to.noise = number(from),
            "m_fSpeed" | "m_flSpriteFramerate" => |to, _, from| to.speed = number(from),
            "m_nRenderFX" => |to, _, from| to.render_fx = bits(from) as u8,
            _ => return None,
        };
        (element < CONTROL_POINT_LIMIT - 1).then_some(Self(set, element))
    }

    pub fn apply(self, props: &mut Props, value: &Scalar) {
        self.0(props, self.1, value);
    }
}

fn pose(entity: &Entity) -> (Vec3, Quat) {
    (entity.pose().origin, entity.pose().rotation)
}

/// `system_name` looks an index up in `ParticleEffectNames`.
pub(super) fn effect<'a>(
    entities: &Entities,
    physics: &crate::Physics,
    entity: &Entity,
    kind: Kind,
    system_name: impl Fn(u16) -> Option<&'a str>,
) -> Option<Effect> {
    let (props, look) = (entity.props.effect.as_deref()?, &entity.props.look);
    if entity.dormant || look.effects & EFFECT_NO_DRAW != 0 {
        return None;
    }
    let own @ (origin, rotation) = pose(entity);
    let anchor = |at: usize| {
        props
            .anchors
            .get(at)
            .copied()
            .filter(|it| it.names_a_thing())
    };
    let anchored = |at| Some(pose(entities.get(anchor(at)?)?));
    let material = |index| entities.material(index);
    let [red, green, blue, _] = look.color;
    Some(match kind {
        Kind::Rope => {
            let end = |at: usize| match anchor(at) {
                Some(thing) => {
                    match physics.limb_pose(thing, entity.get(ROPE_LIMBS[at]) as usize) {
                        Some(limb) => Some(limb * props.offsets[at]),
                        None => anchored(at)
                            .map(|(origin, rotation)| origin + rotation * props.offsets[at]),
                    }
                }
                None => props
                    .anchors
                    .get(at)
                    .is_none_or(|it| it.index() == 0)
                    .then_some(props.offsets[at]),
            };
            Effect::Rope(effects::Rope {
                material: material(props.index).unwrap_or_else(|| shm_protocol::spare::name("")),
                ends: [end(0)?, end(1)?],
                length: props.reach.element_sum() - ROPE_SHORTFALL,
                width: props.sizes.x,
                texture_scale: props.sizes.y,
                color: props.color,
            })
        }
        Kind::Sprite => Effect::Sprite(Sprite {
            material: material(look.model)?,
            origin: anchored(0).unwrap_or(own).0,
            rotation,
            scale: props.sizes.x,
            is_sized_in_units: props.flags != 0,
            color: [red, green, blue, props.color[3]],
            brightness: props.brightness,
            mode: SpriteMode::from_render_mode(look.render_mode)?,
            frame_rate: props.speed,
            source_radius: props.reach.x,
            dissipates: props.render_fx != NO_DISSIPATION,
        }),
        Kind::Beam => {
            const SHADES: [u32; 2] = [0x40, 0x80];
            let end = |at, fixed| anchored(at).map_or(fixed, |it| it.0);
            Effect::Beam(Beam {
                material: material(look.model)?,
                ends: [end(0, origin), end(1, props.offsets[1])],
                widths: props.sizes.into(),
                colors: SHADES.map(|flag| {
                    if props.flags & flag != 0 {
                        [0; 4]
                    } else {
                        look.color
                    }
                }),
                noise: props.noise,
                scroll: props.speed / 10.0,
            })
        }
        Kind::Particles => {
            let count = props
                .anchors
                .iter()
                .rposition(|it| it.names_a_thing())
                .map_or(0, |last| last + 1);
            Effect::Particles(Particles {
                name: system_name(props.index)?.into(),
                points: [own]
                    .into_iter()
                    .chain((0..count).map(|at| anchored(at).unwrap_or(own)))
                    .collect(),
                is_emitting: props.is_on,
                is_under_way: false,
            })
        }
        Kind::Light => {
            let color = Vec3::from([red, green, blue].map(f32::from)) / 255.0;
            // The exponent is a signed byte, whatever the wire calls it.
            dynamic_light(
                own,
                color,
                (props.brightness as i32 as i8).into(),
                props.reach.x,
                props.sizes,
            )
        }
        Kind::Trail | Kind::Flame | Kind::Fire | Kind::Smoke => return None,
        Kind::Projector if !props.is_on => return None,
        Kind::Projector => {
            let standard = flashlight::beam(origin, rotation);
            Effect::Projector(Projector {
                texture: material_name(&props.texture),
                fov: Vec2::splat(props.sizes.x),
                near: props.reach.x,
                far: props.reach.y,
                color: standard.color * props.light,
                has_shadows: props.flags != 0,
                ..standard
            })
        }
    })
}

#[cfg(test)]
mod tests {
    use shm_protocol::feed::{Class, EntityChange, PropName, Value};

    use super::*;
    use crate::entities::Span;
    use Scalar::{Float, Int, Text, Vector};

    fn flatten(tables: &str, table: &str, props: &mut Vec<PropName>) {
        let rows = tables
            .lines()
            .map(|line| line.split('\t').collect::<Vec<_>>());
        for row in rows.filter(|row| row[0] == table) {
            match row[3] {
                "table" => flatten(tables, row[9], props),
                _ => props.push(PropName {
                    table: table.into(),
                    name: row[2].into(),
                }),
            }
        }
    }

    /// What entity 1 shows, of a class with this table. Entity 2 is one too, at 5, 6, 7.
    fn shown(tables: &str, table: &str, values: &[(&str, Scalar)]) -> Effect {
        let (mut entities, mut props) = (Entities::new(0), Vec::new());
        flatten(tables, table, &mut props);
        let place = |name: &str| props.iter().position(|it| it.name == name).expect(name) as u16;
        entities.set_classes(
            &[Class {
                name: table.into(),
                props: props.clone(),
            }],
            false,
        );
        entities.name_models([(3, "sprites/Glow.vmt".into())].into_iter());
        for (index, values) in [
            (1, values),
            (2, &[("m_vecOrigin", Vector(Vec3::new(5.0, 6.0, 7.0)))]),
        ] {
            let props = values
                .iter()
                .map(|(name, it)| (place(name), Value::One(it.clone())))
                .collect();
            entities.apply(
                &EntityChange::Enter {
                    index,
                    class: 0,
                    serial: 0,
                    props,
                },
                Span { from: 0.0, to: 0.0 },
            );
        }
        let (entity, kind) = entities.effects().next().unwrap();
        effect(&entities, &Default::default(), entity, kind, |index| {
            (index == 4).then_some("smoke")
        })
        .unwrap()
    }

    #[test]
    fn only_lists_of_entities_are_arrays() {
        assert!(Setter::of("m_hControlPointEnts", "062").is_some());
        assert!(Setter::of("m_hControlPointEnts", "063").is_none());
        assert!(Setter::of("StartOffset", "005").is_none());
    }

    #[test]
    fn the_games_own_send_tables_give_each_effect() {
        let Some(path) = corpus::shared("spec/protocol-data/gmod_sendtables.tsv") else {
            return;
        };
        let (tables, other) = (
            std::fs::read_to_string(path).unwrap(),
            Vec3::new(5.0, 6.0, 7.0),
        );
        let shown = |table, values: &[(&str, Scalar)]| shown(&tables, table, values);

        let child = [
            ("m_nModelIndex", Int(3)),
            ("m_nRenderMode", Int(9)),
            ("m_nBrightness", Int(80)),
            ("moveparent", Int(2)),
            ("m_vecOrigin", Vector(Vec3::X)),
        ];
        let Effect::Sprite(it) = shown("DT_Sprite", &child) else {
            panic!()
        };
        assert_eq!(
            (&*it.material, it.mode, it.color[3], it.origin),
            ("sprites/glow", SpriteMode::WorldGlow, 80, other + Vec3::X)
        );

        let tied = [
            ("m_nModelIndex", Int(3)),
            ("000", Int(2)),
            ("m_vecEndPos", Vector(Vec3::Z)),
            ("m_fEndWidth", Float(9.0)),
        ];
        let Effect::Beam(it) = shown("DT_Beam", &tied) else {
            panic!()
        };
        assert_eq!((it.ends, it.widths), ([other, Vec3::Z], [0.0, 9.0]));

        let steered = [
            ("m_iEffectIndex", Int(4)),
            ("m_bActive", Int(1)),
            ("001", Int(2)),
        ];
        let Effect::Particles(it) = shown("DT_ParticleSystem", &steered) else {
            panic!()
        };
        assert_eq!(
            (&*it.name, it.is_emitting, it.points.len(), it.points[2].0),
            ("smoke", true, 3, other)
        );

        let slack = [
            ("m_hEndPoint", Int(2)),
            ("m_RopeLength", Int(200)),
            ("m_Slack", Int(125)),
            ("m_Width", Float(2.0)),
        ];
        let Effect::Rope(it) = shown("DT_RopeKeyframe", &slack) else {
            panic!()
        };
        assert_eq!((it.ends[1], it.length, it.width), (other, 225.0, 2.0));

        let red = [
            ("m_clrRender", Int(255)),
            ("m_Exponent", Int(254)),
            ("m_Radius", Float(300.0)),
        ];
        let Effect::Light(it) = shown("DT_DynamicLight", &red) else {
            panic!()
        };
        assert_eq!((it.color, it.radius, it.cone), (Vec3::X / 4.0, 300.0, None));

        let lamp = [
            ("m_bState", Int(1)),
            ("m_flLightFOV", Float(70.0)),
            ("m_flFarZ", Float(900.0)),
            ("m_SpotlightTextureName", Text(b"slide".into())),
        ];
        let Effect::Projector(it) = shown("DT_EnvProjectedTexture", &lamp) else {
            panic!()
        };
        assert_eq!((&*it.texture, it.fov.y, it.far), ("slide", 70.0, 900.0));
    }
}
