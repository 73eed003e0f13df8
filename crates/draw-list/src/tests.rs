//! Each rule of the validator.

use glam::{Vec2, Vec4};
use shm_protocol::scene::*;

use super::*;

const OWN: TargetId = TargetId::FIRST_OWN;
const SQUARE: Draw = Draw::Rect {
    rect: Rect {
        origin: Vec2::ZERO,
        size: Vec2::ONE,
    },
    color: [255; 4],
};

fn target(id: u32, name: &str, side: u32) -> ToRender {
    let target = Target {
        name: name.into(),
        size: [side; 2],
        has_alpha: true,
        depth: TargetDepth::Shared,
        point_sampled: false,
        clamped: [true; 2],
    };
    ToRender::Target(TargetId(id), target)
}

fn triangles(count: usize) -> Mesh {
    Mesh {
        is_lines: false,
        vertices: vec![Vertex::default(); 3 * count],
    }
}

fn kept(ledger: &mut Ledger, commands: &[Draw]) -> Vec<Draw> {
    let views = vec![View {
        camera: None,
        viewport: None,
        commands: commands.into(),
    }];
    let bytes = encode(&[ToRender::Frame(Frame { time: 0.0, views })]);
    let mut message = decode(&bytes).next().unwrap();
    assert!(ledger.admit(&mut message));
    let ToRender::Frame(frame) = message else {
        panic!("a frame stays one");
    };
    frame.commands().cloned().collect()
}

#[test]
fn memory_is_charged_given_back_and_refused_once() {
    let mut ledger = Ledger::default();
    ledger.budget.memory = 20 << 20;
    assert!(ledger.admit(&mut target(OWN.0, "a", 1024)));
    for _ in 0..3 {
        assert!(!ledger.admit(&mut target(OWN.0 + 1, "b", 1024)));
    }
    assert_eq!(ledger.news(), [Refusal::Memory]);
    let (before, mesh) = (ledger.memory(), Some(triangles(20_000)));
    assert!(ledger.admit(&mut ToRender::Mesh(MeshId(0), mesh.clone())));
    assert!(!ledger.admit(&mut ToRender::Mesh(MeshId(1), mesh)));
    assert!(ledger.admit(&mut ToRender::Mesh(MeshId(0), None)));
    assert_eq!((ledger.memory(), ledger.news()), (before, &[][..]));
    ledger.admit(&mut ToRender::Reset { map: None });
    assert!(ledger.admit(&mut target(OWN.0 + 1, "b", 1024)));
}

#[test]
fn a_target_needs_a_free_id_a_free_name_and_a_size() {
    let mut ledger = Ledger::default();
    ledger.define(&target(OWN.0, "a", 1)).unwrap();
    for (id, name, side, refusal) in [
        (0, "b", 1, Refusal::Handle),
        (OWN.0, "b", 1, Refusal::Handle),
        (ID_LIMIT, "b", 1, Refusal::Handle),
        (99, "a", 1, Refusal::Handle),
        (99, "_rt_fullframefb", 1, Refusal::Handle),
        (99, " A", 1, Refusal::Handle),
        (99, "_rt_FullFrameFB ", 1, Refusal::Handle),
        (99, "*glyphs", 1, Refusal::Handle),
        (99, " *Error", 1, Refusal::Handle),
        (99, "b", 0, Refusal::Size),
        (99, "b", u32::MAX, Refusal::Size),
    ] {
        assert_eq!(ledger.define(&target(id, name, side)), Err(refusal));
    }
}

#[test]
fn one_realms_handles_mean_nothing_to_another() {
    let (mut owner, mut stranger) = (Ledger::default(), Ledger::default());
    owner.define(&target(OWN.0, "a", 8)).unwrap();
    let (push, pop) = (Draw::PushTarget(Some(OWN), None), Draw::PopTarget);
    let commands = [push, SQUARE, pop.clone(), SQUARE, pop];
    assert_eq!(kept(&mut owner, &commands), commands[..4]);
    assert_eq!(kept(&mut stranger, &commands), [SQUARE]);
    assert_eq!(stranger.news(), [Refusal::Handle, Refusal::Unbalanced]);
}

#[test]
fn draws_and_vertices_are_charged_anew_each_frame() {
    let mut ledger = Ledger::default();
    (ledger.budget.frame.draws, ledger.budget.frame.vertices) = (5, 100);
    let mesh = |count| Draw::Mesh(MaterialId(0), triangles(count));
    for _ in 0..2 {
        assert_eq!(kept(&mut ledger, &vec![SQUARE; 9]).len(), 5);
        let commands = [mesh(30), mesh(4), mesh(3)];
        assert_eq!(kept(&mut ledger, &commands), [mesh(30), mesh(3)]);
    }
    assert_eq!(ledger.news(), [Refusal::Draws, Refusal::Vertices]);
}

#[test]
fn drawing_in_a_refused_state_is_dropped() {
    let state = |modulation| {
        Draw::State(Box::new(RenderState {
            modulation,
            ..RenderState::default()
        }))
    };
    let commands = [state(Vec4::NAN), SQUARE, state(Vec4::ONE), SQUARE];
    assert_eq!(kept(&mut Ledger::default(), &commands), commands[2..]);
}

#[test]
fn stacks_and_pipeline_states_are_bounded() {
    let mut ledger = Ledger::default();
    let mut commands = vec![Draw::PushCamera(Box::default()); 100];
    commands.extend(vec![Draw::PopCamera; 100]);
    assert_eq!(kept(&mut ledger, &commands).len(), 2 * limit::STACK);

    let masked = |masks: u16| {
        let (mut state, mut stencil) = (RenderState::default(), Stencil::default());
        [stencil.test_mask, stencil.write_mask] = masks.to_le_bytes();
        state.overrides.stencil = Some(stencil);
        Draw::State(Box::new(state))
    };
    let commands = Vec::from_iter((0..2000).map(masked));
    for frame in 1..20 {
        let allowed = limit::STATES.min(frame * limit::NEW_STATES);
        assert_eq!(kept(&mut ledger, &commands).len(), allowed);
    }
    assert_eq!(ledger.news(), [Refusal::Depth, Refusal::States]);
    ledger.admit(&mut ToRender::Reset { map: None });
    let unseen = &commands[limit::STATES..];
    assert_eq!(kept(&mut ledger, unseen).len(), limit::NEW_STATES);
}

#[test]
fn poses_are_bounded_and_an_unsound_instance_is_removed() {
    let ledger = &mut Ledger::default();
    let pose = |count, scale| Pose {
        bones: vec![glam::Affine3A::from_scale(glam::Vec3::splat(scale)); count],
        ..Pose::default()
    };
    let mut admits = |id, pose| ledger.admit(&mut ToRender::Pose(InstanceId(id), pose));
    assert!(!admits(0, pose(257, 1.0)) && !admits(0, pose(1, f32::NAN)));
    let admitted = (0..4000).filter(|&id| admits(id, pose(256, 1.0))).count();
    assert_eq!(admitted, limit::POSE_MEMORY / (256 * 64));

    let unsound = Instance {
        scale: f32::INFINITY,
        ..Instance::new(ModelId(0))
    };
    let (set, remove) = (vec![(InstanceId(7), unsound)], Vec::new());
    let mut message = ToRender::Instances { set, remove };
    assert!(ledger.admit(&mut message));
    let (set, remove) = (Vec::new(), vec![InstanceId(7)]);
    assert_eq!(message, ToRender::Instances { set, remove });
    assert!(ledger.admit(&mut ToRender::Pose(InstanceId(3999), pose(256, 1.0))));
    assert_eq!(
        ledger.news(),
        [Refusal::Size, Refusal::Number, Refusal::Bones]
    );
}
