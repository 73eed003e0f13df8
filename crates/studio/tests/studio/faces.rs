//! Flex rules, on controllers set to 0.8, 0.25 and -0.5.

use crate::written::*;

const CONTROLLER: i32 = 2;

fn constant(value: f32) -> (i32, u32) {
    (1, value.to_bits())
}

#[test]
fn rules_turn_controllers_into_weights() {
    let [a, b, c] = [0, 1, 2].map(|it| (CONTROLLER, it));
    let n_way = [0.0, 0.5, 0.6, 1.0, 1.0].map(constant);
    let lids = |operation| vec![constant(2.0), constant(0.0), constant(0.0), (operation, 1)];
    #[rustfmt::skip]
    let cases = [
        (vec![a, b, (4, 0)], 1.05),
        (vec![a, b, (5, 0)], 0.55),
        (vec![a, constant(1.0), b, (5, 0), (6, 0)], 0.6),
        (vec![b, a, (7, 0)], 0.3125),
        (vec![a, constant(0.0), (7, 0)], 0.0),
        (vec![c, (8, 0)], 0.5),
        (vec![a, b, (13, 0), (3, 1), (14, 0)], 0.55),
        (vec![(15, 2)], 0.5),
        (vec![(16, 2)], 0.0),
        // The second controller is half way up the ramp.
        ([&n_way[..], &[(17, 0)]].concat(), 0.4),
        (vec![a, b, a, (18, 3)], 0.16),
        (vec![a, b, a, (19, 2)], 0.64),
        // The lids are 0.8 closed and meet a quarter of the way, and the eye looks half down.
        (lids(20), 0.6),
        (lids(21), 0.1),
        // The stack runs out, and runs over.
        (vec![a, (4, 0)], 0.0),
        (vec![a; 33], 0.0),
    ];
    let plan = Plan {
        bones: chain(&[("head", [0.0; 3])]),
        controllers: vec![[0.0, 1.0], [0.0, 1.0], [-1.0, 1.0]],
        rules: cases.iter().map(|it| it.0.clone()).collect(),
        ..Plan::default()
    };
    let mut face = plan.animator();
    face.flexes = vec![0.8, 0.25, -0.5];
    face.pose(0.0);
    for (found, (steps, wanted)) in face.flex_weights().iter().zip(&cases) {
        assert!((found - wanted).abs() < 1e-6, "{steps:?} gives {found}");
    }
    face.flex_scale = 2.0;
    face.pose(0.0);
    assert!((face.flex_weights()[0] - 2.1).abs() < 1e-6);
}
