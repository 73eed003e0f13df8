//! An arm of two bones, whose tip is 10 units along x from its root.

use formats::mdl::{AnimationFlags, raw};
use glam::Vec3;
use studio::{Animator, Layer, Manipulation};

use crate::written::*;
use crate::{assert_near, place};

const TIP: Joint = ([10.0, 0.0, 0.0], [0.0; 2]);
const DELTA: u32 = AnimationFlags::DELTA.bits();

pub fn arm_plan(sequences: Vec<Sequence>) -> Plan {
    Plan {
        bones: chain(&[("root", [0.0; 3]), ("tip", TIP.0)]),
        sequences,
        ..Plan::default()
    }
}

pub fn arm(sequences: Vec<Sequence>) -> Animator {
    arm_plan(sequences).animator()
}

pub fn moved(x: f32, y: f32, z: f32) -> Animation {
    still(&[at(x, y, z), TIP])
}

pub fn turned(yaw: f32) -> Animation {
    still(&[([0.0; 3], [0.0, yaw]), TIP])
}

#[test]
fn frames_are_interpolated() {
    let frames =
        [moved(0.0, 0.0, 0.0), moved(4.0, 0.0, 0.0), turned(90.0)].map(|it| it.frames[0].clone());
    let mut arm = arm(vec![plain(
        "swing",
        Animation {
            frames: frames.into(),
            rules: Vec::new(),
        },
    )]);
    assert_eq!(arm.duration(0), 2.0);
    arm.base.cycle = 0.125;
    assert_near(place(&mut arm, 1), [11.0, 0.0, 0.0]);
    // Half way between the last two: 2 along x, and at 45 degrees.
    arm.base.cycle = 0.75;
    assert_near(place(&mut arm, 1), [9.071, 7.071, 0.0]);
}

#[test]
fn one_parameter_blends_a_row() {
    let grid = vec![vec![turned(-90.0), turned(0.0), turned(60.0)]];
    let mut arm = arm(vec![Sequence {
        grid,
        ..Sequence::default()
    }]);
    for (value, tip) in [
        (-7.0, [0.0, -10.0, 0.0]),
        (-0.5, [7.071, -7.071, 0.0]),
        (0.5, [8.660, 5.0, 0.0]),
    ] {
        arm.set_parameter(0, value);
        assert_near(place(&mut arm, 1), tip);
    }
}

/// Each cell is at its own parameters, so any sound blend gives those back. Only the middle one is
/// raised, and a square's diagonal goes through it: so the height is a pyramid.
#[test]
fn two_parameters_blend_nine_ways() {
    let cell = |x: f32, y: f32| moved(x, y, if x == 0.0 && y == 0.0 { 8.0 } else { 0.0 });
    let grid = [-1.0, 0.0, 1.0]
        .map(|y| [-1.0, 0.0, 1.0].map(|x| cell(x, y)).into())
        .into();
    let mut arm = arm(vec![Sequence {
        grid,
        ..Sequence::default()
    }]);
    let values = [-1.0, -0.75, -0.25, 0.0, 0.5, 0.9, 1.0_f32];
    for (x, y) in values.iter().flat_map(|&x| values.map(|y| (x, y))) {
        arm.set_parameter(0, x);
        arm.set_parameter(1, y);
        assert_near(
            place(&mut arm, 0),
            [x, y, 8.0 * (1.0 - x.abs().max(y.abs()))],
        );
    }
}

#[test]
fn a_layer_covers_by_its_weight_and_its_list() {
    let over = still(&[([0.0, 0.0, 8.0], [0.0, 120.0]), at(50.0, 0.0, 0.0)]);
    let over = Sequence {
        weights: Some(vec![0.5, 0.0]),
        ..plain("over", over)
    };
    let mut arm = arm(vec![plain("rest", turned(0.0)), over]);
    // A quarter of the way along the arc is 30 degrees. A straight blend would give 27.8.
    arm.layers[3] = Layer {
        weight: 0.5,
        ..Layer::new(1)
    };
    assert_near(place(&mut arm, 1), [8.660, 5.0, 2.0]);
}

#[test]
fn a_delta_turns_in_the_parents_space_or_in_the_bones() {
    let dip = still(&[([0.0, 0.0, 2.0], [90.0, 0.0]), at(0.0, 0.0, 0.0)]);
    let delta = |flags| Sequence {
        flags,
        ..plain("", dip.clone())
    };
    let mut arm = arm(vec![
        plain("left", turned(90.0)),
        delta(DELTA),
        delta(DELTA | AnimationFlags::POST.bits()),
    ]);
    // The arm lies along y, so the parent's y only rolls it. Its own y points it down.
    arm.layers[0] = Layer::new(1);
    assert_near(place(&mut arm, 1), [0.0, 10.0, 2.0]);
    arm.layers[0] = Layer {
        weight: 0.5,
        ..Layer::new(2)
    };
    assert_near(place(&mut arm, 1), [0.0, 7.071, 1.0 - 7.071]);
}

#[test]
fn an_auto_layer_follows_its_ramp() {
    let ramp = raw::Ramp {
        start: 0.2,
        peak: 0.4,
        tail: 0.6,
        end: 1.0,
    };
    let layers = vec![raw::Layer {
        sequence: 1,
        ramp,
        ..zero()
    }];
    let mut arm = arm(vec![
        Sequence {
            layers,
            ..plain("low", turned(0.0))
        },
        plain("high", moved(0.0, 0.0, 8.0)),
    ]);
    for (cycle, height) in [(0.1, 0.0), (0.25, 2.0), (0.5, 8.0), (0.7, 6.0)] {
        arm.base.cycle = cycle;
        assert_near(place(&mut arm, 0), [0.0, 0.0, height]);
    }
}

#[test]
fn layers_that_name_each_other_end() {
    let layers = vec![zero(); 32];
    let mut arm = arm(vec![Sequence {
        layers,
        ..plain("knot", moved(1.0, 0.0, 0.0))
    }]);
    assert_near(place(&mut arm, 0), [1.0, 0.0, 0.0]);
}

#[test]
fn an_include_model_lends_its_sequences_by_the_names_of_bones() {
    let bones = chain(&[("extra", [0.0; 3]), ("TIP", [0.0; 3])]);
    let reach = plain("reach", still(&[at(99.0, 0.0, 0.0), at(0.0, 5.0, 0.0)]));
    let sequences = vec![plain("own", moved(7.0, 7.0, 7.0)), reach];
    let include = Some(Box::new(Plan {
        bones,
        sequences,
        ..Plan::default()
    }));
    let mut arm = Plan {
        include,
        ..arm_plan(vec![plain("own", turned(0.0))])
    }
    .animator();
    assert_eq!(
        (arm.model().sequences.len(), arm.model().sequence("Reach")),
        (2, Some(1))
    );
    assert_near(place(&mut arm, 1), [10.0, 0.0, 0.0]);
    arm.play(1);
    arm.advance(1.0, |_| {});
    assert_near(place(&mut arm, 1), [0.0, 5.0, 0.0]);
}

#[test]
fn a_manipulation_moves_children_but_scales_one_bone() {
    let mut arm = arm(vec![plain("rest", turned(0.0))]);
    let change = Manipulation {
        position: Vec3::Z,
        angles: Vec3::new(30.0, 90.0, 0.0),
        scale: Vec3::splat(3.0),
        jiggles: None,
    };
    arm.manipulate(0, change);
    assert_near(place(&mut arm, 1), [0.0, 8.660, 1.0 - 5.0]);
    let sizes = Vec3::new(
        arm.bones()[0].x_axis.length(),
        arm.bones()[1].x_axis.length(),
        0.0,
    );
    assert_near(sizes, [3.0, 1.0, 0.0]);
    arm.manipulate(0, Manipulation::NONE);
    arm.manipulate(2, change);
    assert_eq!(arm.manipulations, []);
}

#[test]
fn a_merged_model_takes_the_bones_that_it_shares() {
    let mut wearer = arm(vec![plain("left", turned(90.0))]);
    let bones = chain(&[("Tip", [0.0; 3]), ("feather", [3.0, 0.0, 0.0])]);
    let mut hat = Plan {
        bones,
        ..Plan::default()
    }
    .animator();
    wearer.transform = glam::Affine3A::from_translation(Vec3::Z * 50.0);
    wearer.pose(0.0);
    hat.pose_on(&wearer, 0.0);
    assert_near(
        hat.bone_to_world(1).unwrap().translation.into(),
        [0.0, 13.0, 50.0],
    );
}
