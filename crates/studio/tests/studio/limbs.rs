//! IK on a leg whose thigh and shin are 5 long, and bones that rules or springs pose.

use formats::mdl::raw;
use glam::{Affine3A, Quat, Vec3};
use studio::{Animator, Ground, Layer};
use zerocopy::IntoBytes;

use crate::written::*;
use crate::{assert_near, place};

const KNEE: usize = 2;
const FOOT: usize = 3;
const ALWAYS: raw::Ramp = raw::Ramp {
    start: 0.0,
    peak: 0.0,
    tail: 1.0,
    end: 1.0,
};

/// The foot is 8 below the hip, and the knee 3 ahead of both.
fn standing(height: f32) -> Animation {
    still(&[
        at(0.0, 0.0, height),
        at(0.0, 0.0, 0.0),
        at(3.0, 0.0, -4.0),
        at(-3.0, 0.0, -4.0),
    ])
}

fn leg(sequences: Vec<Sequence>) -> Animator {
    let bones = chain(&["root", "hip", "knee", "foot"].map(|name| (name, [0.0; 3])));
    Plan {
        bones,
        sequences,
        knee: Some([1.0, 0.0, 0.0]),
        ..Plan::default()
    }
    .animator()
}

fn ruled(rule: raw::IkRule, target: [f32; 3]) -> Animator {
    let rules = vec![(
        raw::IkRule {
            ramp: ALWAYS,
            ..rule
        },
        target,
    )];
    leg(vec![plain(
        "",
        Animation {
            rules,
            ..standing(8.0)
        },
    )])
}

#[test]
fn a_chain_reaches_for_its_target() {
    let towards = |target| {
        ruled(
            raw::IkRule {
                kind: 1,
                bone: -1,
                ..zero()
            },
            target,
        )
    };
    // Six from the hip, so two triangles of 3, 4 and 5.
    let mut leg = towards([0.0, 0.0, 2.0]);
    assert_near(place(&mut leg, FOOT), [0.0, 0.0, 2.0]);
    assert_near(place(&mut leg, KNEE), [4.0, 0.0, 5.0]);
    leg.uses_ik = false;
    assert_near(place(&mut leg, FOOT), [0.0; 3]);
    // Twenty away, of which it reaches ten.
    assert_near(
        place(&mut towards([0.0, 12.0, -8.0]), FOOT),
        [0.0, 6.0, 0.0],
    );
}

#[test]
fn a_lock_keeps_a_foot_where_it_was() {
    let locks = vec![raw::IkLock {
        position_weight: 1.0,
        ..zero()
    }];
    let mut leg = leg(vec![
        plain("stand", standing(8.0)),
        Sequence {
            locks,
            ..plain("squat", standing(6.0))
        },
    ]);
    leg.layers[0] = Layer::new(1);
    assert_near(place(&mut leg, FOOT), [0.0; 3]);
    assert_near(place(&mut leg, KNEE), [4.0, 0.0, 3.0]);
}

struct Floor(f32);

impl Ground for Floor {
    fn land(&self, from: Vec3, to: Vec3, _: f32) -> Option<(Vec3, Vec3)> {
        (to.z..from.z)
            .contains(&self.0)
            .then_some((from.with_z(self.0), Vec3::Z))
    }
}

#[test]
fn a_foot_stands_on_a_step_within_its_reach() {
    let mut leg = ruled(
        raw::IkRule {
            kind: 3,
            height: 4.0,
            radius: 2.0,
            ..zero()
        },
        [0.0; 3],
    );
    leg.transform = Affine3A::from_translation(Vec3::Z * 100.0);
    for (floor, foot, knee) in [(102.0, 2.0, [4.0, 0.0, 5.0]), (106.0, 0.0, [3.0, 0.0, 4.0])] {
        leg.pose_among(None, Some(&Floor(floor)), 0.0);
        assert_near(leg.bones()[FOOT].translation.into(), [0.0, 0.0, foot]);
        assert_near(leg.bones()[KNEE].translation.into(), knee);
    }
}

/// A control that is turned by `yaw`, a bone 10 along it, and a helper beside the control.
fn helped(procedure: (i32, Vec<u8>), yaw: f32) -> Animator {
    let mut bones = chain(&[("root", [0.0; 3]), ("control", [0.0; 3]), ("tip", [0.0; 3])]);
    bones.push(Bone {
        name: "helper",
        parent: Some(0),
        procedure,
        ..Bone::default()
    });
    let pose = [
        at(0.0, 0.0, 0.0),
        ([0.0; 3], [0.0, yaw]),
        at(10.0, 0.0, 0.0),
        at(0.0, 0.0, 0.0),
    ];
    Plan {
        bones,
        sequences: vec![plain("", still(&pose))],
        ..Plan::default()
    }
    .animator()
}

const UNTURNED: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

#[test]
fn a_helper_follows_an_axis() {
    let mut positions = [[0.0; 3]; 6];
    (positions[0], positions[2]) = ([0.0, 0.0, 2.0], [0.0, 0.0, 6.0]);
    let rule = raw::AxisBlend {
        control: 1,
        axis: 0,
        positions,
        rotations: [UNTURNED; 6],
    };
    for (yaw, height) in [(0.0, 2.0), (45.0, 4.0), (90.0, 6.0)] {
        assert_near(
            place(&mut helped((1, rule.as_bytes().into()), yaw), 3),
            [0.0, 0.0, height],
        );
    }
}

#[test]
fn a_helper_follows_its_triggers() {
    let trigger = |yaw: f32, z| raw::Trigger {
        inverse_tolerance: 90_f32.to_radians().recip(),
        trigger: Quat::from_rotation_z(yaw.to_radians()).to_array(),
        position: [0.0, 0.0, z],
        rotation: UNTURNED,
    };
    let rule = raw::RotationBlend {
        control: 1,
        triggers: raw::Table::new(2, 12),
    };
    let bytes = [
        rule.as_bytes(),
        [trigger(0.0, 0.0), trigger(90.0, 9.0)].as_bytes(),
    ]
    .concat();
    assert_near(place(&mut helped((2, bytes), 30.0), 3), [0.0, 0.0, 3.0]);
}

#[test]
fn a_piston_aims_at_a_bone() {
    let rule = raw::AimAt {
        parent: 0,
        target: 2,
        aim: [1.0, 0.0, 0.0],
        up: [0.0, 0.0, 1.0],
        position: [-7.5, 0.0, 0.0],
    };
    let mut piston = helped((3, rule.as_bytes().into()), 90.0);
    assert_near(place(&mut piston, 3), [-7.5, 0.0, 0.0]);
    assert_near(piston.bones()[3].x_axis.into(), [0.6, 0.8, 0.0]);
}

#[test]
fn a_jiggle_bone_lags_and_then_sags_by_its_weight() {
    let spring = raw::Spring {
        stiffness: 100.0,
        damping: 10.0,
    };
    let rule = raw::Jiggle {
        flags: 1,
        length: 4.0,
        tip_mass: 300.0,
        yaw: spring,
        pitch: spring,
        along: spring,
        ..zero()
    };
    let mut tail = helped((5, rule.as_bytes().into()), 0.0);
    // The bone lies along the world's x, and is jerked to the left.
    let level = Affine3A::from_rotation_y(90_f32.to_radians());
    let mut pointing = |frame: u32| {
        tail.transform = Affine3A::from_translation(Vec3::Y * frame.min(1) as f32) * level;
        tail.pose(f64::from(frame) / 60.0);
        Vec3::from(tail.bone_to_world(3).unwrap().z_axis)
    };
    let ways = Vec::from_iter((0..240).map(&mut pointing));
    assert!(ways[1].y < -0.2, "{}", ways[1]);
    // At rest the spring is stretched by 300 / 100.
    assert_near(ways[239], [0.8, 0.0, -0.6]);
}
