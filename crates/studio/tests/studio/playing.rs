//! Time: cycles, events, transitions, and who is posed when.

use formats::mdl::AnimationFlags;
use glam::Vec3;
use studio::{Animator, Layer, Rate, Viewer};

use crate::blends::{arm, moved, turned};
use crate::written::*;
use crate::{assert_near, place};

fn one_second(flags: u32) -> Sequence {
    let frames = vec![turned(0.0).frames.remove(0), turned(90.0).frames.remove(0)];
    let events = vec![(0.0, 1), (0.5, 2), (1.0, 3)];
    Sequence {
        flags,
        events,
        ..plain(
            "",
            Animation {
                frames,
                rules: Vec::new(),
            },
        )
    }
}

fn events_of(animator: &mut Animator, steps: usize) -> Vec<i32> {
    let mut heard = Vec::new();
    (0..steps).for_each(|_| animator.advance(0.3, |it| heard.push(it.number)));
    heard
}

#[test]
fn each_event_is_passed_once_a_cycle() {
    let mut once = arm(vec![one_second(0)]);
    assert_eq!(events_of(&mut once, 7), [1, 2, 3]);
    assert!(once.is_finished() && !once.is_playing());

    let mut looping = arm(vec![one_second(AnimationFlags::LOOPING.bits())]);
    let mut heard = events_of(&mut looping, 6);
    heard.sort_unstable();
    assert_eq!(heard, [1, 1, 2, 2, 3]);
    assert!((looping.base.cycle - 0.8).abs() < 1e-5);
}

#[test]
fn a_gesture_ends_by_itself() {
    let mut arm = arm(vec![plain("rest", turned(0.0)), one_second(0)]);
    arm.layers[0] = Layer {
        is_once: true,
        rate: 2.0,
        ..Layer::new(1)
    };
    arm.advance(0.25, |_| {});
    assert_near(place(&mut arm, 1), [7.071, 7.071, 0.0]);
    arm.advance(0.3, |_| {});
    assert_near(place(&mut arm, 1), [10.0, 0.0, 0.0]);
}

fn low_and_high() -> Animator {
    let mut arm = arm(vec![
        plain("low", turned(0.0)),
        plain("high", moved(0.0, 0.0, 64.0)),
    ]);
    arm.pose(0.0);
    arm
}

#[test]
fn one_sequence_eases_into_the_next() {
    let mut arm = low_and_high();
    arm.play(1);
    // 3t² - 2t³ over 0.2 seconds.
    for height in [10.0, 32.0, 54.0, 64.0] {
        arm.advance(0.05, |_| {});
        assert_near(place(&mut arm, 0), [0.0, 0.0, height]);
    }
}

#[test]
fn a_choice_that_is_overruled_in_each_frame_does_not_show() {
    let mut arm = low_and_high();
    for _ in 0..20 {
        arm.play(0);
        arm.switch(1);
        arm.advance(0.02, |_| {});
    }
    assert_near(place(&mut arm, 0), [0.0, 0.0, 64.0]);
}

#[test]
fn an_activitys_sequences_come_as_often_as_their_weights_say() {
    let idle = |weight| Sequence {
        activity: ("ACT_IDLE", weight),
        ..plain("", turned(0.0))
    };
    let arm = arm(vec![plain("other", turned(0.0)), idle(1), idle(3)]);
    let chosen = [0, 1, 2, 3, 4].map(|seed| arm.model().select("act_idle", seed).unwrap());
    assert_eq!(
        (chosen, arm.model().select("ACT_RUN", 0)),
        ([1, 2, 2, 2, 1], None)
    );
}

#[test]
fn importance_sets_the_rate() {
    let viewer = Viewer::new(Vec3::ZERO, Vec3::X, 90.0, 16.0 / 9.0);
    let rates = [300.0, 3000.0, 30_000.0, -100.0, -1000.0].map(|x| viewer.rate(Vec3::X * x, 40.0));
    assert_eq!(
        rates,
        [
            Rate::Full,
            Rate::Reduced,
            Rate::Never,
            Rate::Reduced,
            Rate::Never
        ]
    );
    for (rate, poses) in [(Rate::Full, 120), (Rate::Reduced, 20), (Rate::Never, 0)] {
        let mut arm = low_and_high();
        let times = (1..=120).map(|frame| f64::from(frame) / 120.0);
        let due = times.filter(|&time| arm.is_due(rate, time, 5).then(|| arm.pose(time)).is_some());
        assert_eq!(due.count(), poses);
    }
}

#[test]
fn threads_give_the_same_poses() {
    let mut crowd = vec![arm(vec![one_second(0)]); 100];
    (0_u8..)
        .zip(&mut crowd)
        .for_each(|(number, it)| it.base.cycle = f32::from(number) / 99.0);
    let mut alone = crowd.clone();
    studio::pose_all(&mut crowd, |it| Some(it), None, 0.0);
    for (together, alone) in crowd.iter().zip(&mut alone) {
        alone.pose(0.0);
        assert_eq!(together.bones(), alone.bones());
    }
    assert_near(crowd[99].bones()[1].translation.into(), [0.0, 10.0, 0.0]);
}
