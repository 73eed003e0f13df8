//! The body of bots and players, and its arms alone: a mannequin. It is white and grey, so that it
//! takes a player's colour.

use collision::Bounds;
use glam::{Affine3A, Vec3, vec3};

use super::mesh::{Block, Mesh, blocks, pairs, spindle, turned};
use super::rig::{Attachment, Limb, Rig};
use super::skeleton::*;
use super::{Model, motions, weapons};
use crate::content::materials::Swatch::{Charcoal, Glow, Shell, Steel};
use crate::content::{BOT_MODEL, HANDS};

/// Radii and heights, from the top.
#[rustfmt::skip]
const CHEST_OUTLINE: [(f32, f32); 9] = [
    (0.0, 60.2), (3.2, 60.0), (6.0, 58.8), (7.2, 56.6), (7.3, 53.5), (6.7, 50.5), (5.9, 47.8), (5.0, 46.4), (0.0, 46.4),
];
const WAIST_OUTLINE: [(f32, f32); 4] = [(5.0, 48.0), (4.7, 45.0), (4.7, 43.0), (5.2, 40.0)];
#[rustfmt::skip]
const HIP_OUTLINE: [(f32, f32); 7] = [
    (0.0, 42.0), (5.3, 41.8), (6.3, 40.2), (6.7, 37.8), (5.6, 35.2), (2.4, 33.4), (0.0, 33.2),
];
#[rustfmt::skip]
const HEAD_OUTLINE: [(f32, f32); 8] = [
    (0.0, 72.0), (1.9, 71.6), (3.3, 70.3), (3.9, 68.2), (3.8, 65.8), (3.1, 63.6), (1.7, 62.3), (0.0, 62.0),
];
/// Radii along a limb, from its far end, where 1 is the length of the bone.
#[rustfmt::skip]
const LIMB_OUTLINES: [[(f32, f32); 6]; 4] = [
    [(0.0, 0.92), (1.7, 0.9), (2.1, 0.7), (2.4, 0.38), (2.2, 0.14), (0.0, 0.1)], // upper arm
    [(0.0, 0.96), (1.25, 0.94), (1.5, 0.7), (2.0, 0.32), (1.7, 0.1), (0.0, 0.08)], // forearm
    [(0.0, 0.94), (2.3, 0.92), (2.9, 0.68), (3.5, 0.3), (3.2, 0.06), (0.0, 0.0)], // thigh
    [(0.0, 0.96), (1.6, 0.94), (1.9, 0.68), (2.7, 0.3), (2.2, 0.08), (0.0, 0.06)], // calf
];
const SHOE: [Block; 2] = [
    (Steel, [2.0, 0.0, -2.3], [10.4, 4.2, 2.6], 1.1, 0.0),
    (Steel, [0.9, 0.0, -1.1], [6.0, 3.7, 3.0], 1.3, 18.0),
];
/// Hit group, mass and limits, for the bones of the trunk and for those of an arm and a leg.
type Joint = (i32, f32, [[f32; 2]; 3]);
#[rustfmt::skip]
const TRUNK: [(usize, Joint); 3] = [
    (PELVIS, (3, 14.0, [[0.0; 2]; 3])),
    (SPINE[1], (2, 22.0, [[-25.0, 25.0], [-20.0, 20.0], [-15.0, 40.0]])),
    (HEAD, (1, 5.0, [[-45.0, 45.0], [-25.0, 25.0], [-35.0, 25.0]])),
];
#[rustfmt::skip]
const LIMBS: [Joint; 6] = [
    (4, 3.5, [[-40.0, 40.0], [-70.0, 70.0], [-90.0, 40.0]]),
    (4, 2.5, [[0.0; 2], [0.0; 2], [-115.0, 5.0]]),
    (4, 1.5, [[-25.0, 25.0], [-20.0, 20.0], [-40.0, 40.0]]),
    (6, 8.0, [[-15.0, 15.0], [-25.0, 25.0], [-20.0, 80.0]]),
    (6, 4.5, [[0.0; 2], [0.0; 2], [-115.0, 3.0]]),
    (6, 2.0, [[-8.0, 8.0], [-12.0, 12.0], [-30.0, 15.0]]),
];

fn origin(bone: usize) -> Vec3 {
    BONES[bone].rest.translation.into()
}

fn ball(bone: usize, radius: f32) -> Mesh {
    let ball = Mesh::sphere(radius, 10).painted(Charcoal);
    ball.bent(|at| at + origin(bone)).tied(bone)
}

fn trunk() -> Mesh {
    let oval = |outline: &[_], swatch| {
        turned(outline, 14, swatch).moved(Affine3A::from_scale(vec3(0.66, 1.0, 1.0)))
    };
    let torso = [
        oval(&CHEST_OUTLINE, Shell),
        oval(&WAIST_OUTLINE, Charcoal),
        oval(&HIP_OUTLINE, Steel),
    ];
    let badge = blocks(&[(Charcoal, [4.4, 0.0, 54.5], [1.5, 4.4, 2.4], 0.5, 0.0)]);
    let neck = turned(&[(1.7, 64.0), (1.7, 61.5), (2.1, 59.0)], 8, Charcoal);
    // Each bone of the spine takes over between its own height and the next one's.
    let along_spine = |at: Vec3| {
        let lower = (PELVIS..HEAD)
            .rfind(|&it| origin(it).z <= at.z)
            .unwrap_or(PELVIS);
        (
            [lower, lower + 1],
            ease(origin(lower).z, origin(lower + 1).z, at.z),
        )
    };
    let skull = turned(&HEAD_OUTLINE, 14, Shell).moved(Affine3A::from_scale(vec3(1.12, 1.0, 1.0)));
    let visor = blocks(&[(Charcoal, [2.7, 0.0, 67.0], [4.2, 6.6, 3.0], 0.8, 0.0)]);
    let eyes = pairs(&[(Glow, [4.7, 1.3, 67.0], [0.5, 1.1, 1.3], 0.2, 0.0)]);
    let ears = [
        (0.0, 4.3),
        (1.2, 4.2),
        (1.5, 3.0),
        (1.5, -3.0),
        (1.2, -4.2),
        (0.0, -4.3),
    ];
    let ears = spindle(&ears, Steel, Vec3::Y, [-0.2, 0.0, 66.8]);
    Mesh::joined([
        Mesh::joined(torso).skinned(along_spine),
        badge.tied(CHEST),
        neck.skinned(along_spine),
        Mesh::joined([skull, visor, eyes, ears]).tied(HEAD),
    ])
}

/// The two long bones of a limb, and balls for its joints.
fn limb(chain: [usize; 3], outlines: &[[(f32, f32); 6]], balls: [f32; 3]) -> Mesh {
    let shells = outlines
        .iter()
        .zip(chain.windows(2))
        .map(|(outline, bones)| {
            let (from, along) = (origin(bones[0]), origin(bones[1]) - origin(bones[0]));
            let outline = outline.map(|(radius, part)| (radius, part * along.length()));
            spindle(&outline, Shell, along, from.into()).tied(bones[0])
        });
    Mesh::joined(shells.chain([0, 1, 2].map(|it| ball(chain[it], balls[it]))))
}

/// Its fingers curl around a grip.
fn hand(side: Side) -> Mesh {
    let piece = |from: Vec3, to: Vec3, width: f32, swatch| {
        let size = vec3(from.distance(to) + width * 0.6, width, width);
        let shape = Mesh::rounded_box(size, width * 0.4).painted(swatch);
        shape.moved(frame(from.midpoint(to), to - from, Vec3::Z))
    };
    let digit = |joints: [[f32; 3]; 3], width| {
        let [a, b, c] = joints.map(|[x, y, z]| vec3(x, y, z * side.sign));
        [piece(a, b, width, Steel), piece(b, c, width, Charcoal)]
    };
    let fingers = [-1.2, -0.4, 0.4, 1.2].map(|z| [[3.9, 0.0, z], [4.8, -1.1, z], [4.1, -2.2, z]]);
    let fingers = fingers.into_iter().flat_map(|it| digit(it, 0.76));
    let thumb = digit([[1.3, -0.6, 1.1], [2.1, -2.0, 1.6], [3.4, -2.3, 2.0]], 0.9);
    let palm = blocks(&[(Steel, [2.3, 0.0, 0.0], [3.6, 1.3, 3.3], 0.55, 0.0)]);
    let whole = Mesh::joined(fingers.chain(thumb).chain([palm]));
    whole.moved(BONES[side.arm[2]].rest).tied(side.arm[2])
}

fn arms() -> Mesh {
    let arm = |side: Side| {
        [
            limb(side.arm, &LIMB_OUTLINES[..2], [2.5, 1.7, 1.15]),
            hand(side),
        ]
    };
    Mesh::joined(SIDES.into_iter().flat_map(arm))
}

fn leg(side: Side) -> [Mesh; 2] {
    let shoe = blocks(&SHOE).bent(|at| at + origin(side.leg[2]));
    [
        limb(side.leg, &LIMB_OUTLINES[2..], [2.9, 2.2, 1.6]),
        shoe.tied(side.leg[2]),
    ]
}

/// Each around the vertices that move mostly with it.
fn add_limbs(rig: &mut Rig, mesh: &Mesh) {
    let sides = SIDES.into_iter().flat_map(|side| {
        // The hit groups of the right follow those of the left.
        let joints = LIMBS.map(|it| (it.0 + i32::from(side.sign < 0.0), it.1, it.2));
        side.arm.into_iter().chain(side.leg).zip(joints)
    });
    let limb = |(bone, (hit_group, mass, limits))| Limb {
        bone,
        hit_group,
        bounds: Bounds::POINT,
        mass,
        limits,
    };
    rig.limbs = TRUNK.into_iter().chain(sides).map(limb).collect();
    for number in 0..rig.limbs.len() {
        let to_bone = BONES[rig.limbs[number].bone].rest.inverse();
        let own = mesh
            .vertices
            .iter()
            .filter(|it| rig.limb_of(it.bones[usize::from(it.blend > 0.5)].into()) == Some(number));
        let bounds = Bounds::around(own.map(|it| to_bone.transform_point3(it.position)));
        rig.limbs[number].bounds = bounds;
    }
}

pub fn bot() -> Model {
    let mesh = Mesh::joined(
        [trunk(), arms()]
            .into_iter()
            .chain(SIDES.into_iter().flat_map(leg)),
    );
    let fixed = |name, bone, rest| Attachment { name, bone, rest };
    let grip = |name, side: Side| {
        let rest = BONES[side.arm[2]].rest * weapons::hand_on_grip(side).inverse();
        fixed(name, side.arm[2], rest)
    };
    let mut rig = Rig {
        bones: BONES.clone(),
        attachments: vec![
            fixed("eyes", HEAD, Affine3A::from_translation(EYES)),
            fixed(
                "mouth",
                HEAD,
                Affine3A::from_translation(EYES - Vec3::Z * 3.0),
            ),
            fixed(
                "chest",
                CHEST,
                Affine3A::from_translation(vec3(5.0, 0.0, 54.0)),
            ),
            grip("anim_attachment_RH", RIGHT),
            grip("anim_attachment_LH", LEFT),
        ],
        chains: vec![
            ("rhand", RIGHT.arm),
            ("lhand", LEFT.arm),
            ("rfoot", RIGHT.leg),
            ("lfoot", LEFT.leg),
        ],
        ..Rig::default()
    };
    add_limbs(&mut rig, &mesh);
    motions::add(&mut rig);
    Model {
        mass: rig.limbs.iter().map(|limb| limb.mass).sum(),
        rig,
        ..Model::painted(BOT_MODEL, mesh)
    }
}

/// What a player sees of themself. It takes a view model's bones.
pub fn hands() -> Model {
    let mut rig = Rig {
        bones: BONES.clone(),
        ..Rig::default()
    };
    let still = rig.add_animation(animate(0.0, |_| Posture::rest()));
    rig.add_sequence("idle", "", vec![still]);
    Model {
        rig,
        ..Model::painted(HANDS, arms())
    }
}
