//! What a steady frame allocates, and what a first one compiles.

use glam::{Vec2, Vec3};
use shm_protocol::effects::{Changes, Effect, EffectId, Rope};
use shm_protocol::guest::{GuestId, Layer};
use shm_protocol::scene::*;

use super::run::Run;
use super::*;
use crate::scene::tests::{GPU, mounts};

const MODELS: [&str; 4] = ["crate", "barrel", "ball", "tree"];

/// The first fifth of 500 props go round in circles, with ropes to their neighbours.
fn messages(step: u32, props: u32) -> Vec<ToRender> {
    let place = |number: u32| {
        let swing = Vec2::from_angle((step % 8) as f32 * std::f32::consts::FRAC_PI_4) * 40.0;
        let home = Vec2::new((number % 25) as f32 * 70.0, (number / 25) as f32 * 70.0) - 700.0;
        (home + swing * f32::from(number < 100)).extend(20.0)
    };
    let prop = |number: u32| Instance {
        origin: place(number),
        color: [
            255,
            255,
            255,
            if number.is_multiple_of(9) { 128 } else { 255 },
        ],
        ..Instance::new(ModelId(number % 4))
    };
    let rope = |number| Rope {
        material: "".into(),
        ends: [place(number), place(number + 100)],
        length: 400.0,
        width: 2.0,
        texture_scale: 1.0,
        color: [255; 4],
    };
    let passes = [Pass::Sky, Pass::World, Pass::Opaque, Pass::Translucent].map(Draw::Pass);
    let view = View {
        camera: Some(Camera {
            origin: Vec3::new(-96.0, -64.0, 64.0),
            angles: Vec3::Y * 45.0 * (step % 8) as f32,
            fov: 90.0,
        }),
        viewport: None,
        commands: [
            &passes[..],
            &[Draw::Model(prop(0).into()), Draw::Guests(Layer::Opaque)],
        ]
        .concat(),
    };
    vec![
        ToRender::Instances {
            set: (0..props).map(|it| (InstanceId(it), prop(it))).collect(),
            remove: Vec::new(),
        },
        ToRender::Effects(Changes {
            set: (0..50)
                .map(|it| (EffectId(it), Effect::Rope(rope(it))))
                .collect(),
            ..Changes::default()
        }),
        ToRender::Frame(Frame {
            // Too slowly for a light to flicker, which has wgpu send its lightmap.
            time: f64::from(step) / 1000.0,
            views: vec![view],
        }),
    ]
}

fn reset() -> ToRender {
    ToRender::Reset {
        map: Some("practice".into()),
    }
}

/// With the practice map and [`MODELS`] on their way.
fn practising() -> Renderer {
    let folder = std::env::current_exe()
        .unwrap()
        .ancestors()
        .nth(3)
        .unwrap()
        .join("tmp");
    let content = practice::content::install(&folder).unwrap();
    let mut renderer = Renderer::offscreen(&GPU, &mounts(&content), Detail::Full).unwrap();
    renderer.set_settings(Settings::default());
    let models = (0..)
        .zip(MODELS)
        .map(|(id, it)| ToRender::Model(ModelId(id), format!("models/practice/{it}.mdl")));
    renderer.apply([reset()].into_iter().chain(models));
    renderer
}

#[test]
fn taking_changes_and_planning_a_busy_frame_allocate_nothing() {
    let mut renderer = practising();
    renderer.apply(messages(0, 500));
    renderer.apply_guest(
        GuestId::all().next().unwrap(),
        Default::default(),
        [reset()],
    );
    renderer.resize([320, 180]);
    let screen = renderer.screen.stand_in(false);
    let mut allocations = Vec::new();
    for step in 0..96 {
        renderer.scene.settle();
        let messages = messages(step, 100);
        let counted = allocation_counter::measure(|| {
            renderer.apply(messages);
            let (frame, survey) = std::mem::take(&mut renderer.frame);
            renderer.make_plan(Run {
                frame: Some(&frame),
                survey,
                screen: Some(&screen),
                shown: None,
                is_patient: false,
                keeps_screen: false,
                is_complete: true,
            });
        });
        assert!(renderer.plan.steps.len() > 10);
        allocations.push(counted.count_total);
        // The rest of a frame is wgpu's, which allocates. Nothing need be drawn to keep the uploads going.
        let mut commands = GPU.device.create_command_encoder(&Default::default());
        renderer.scene.upload(&mut commands, false);
        GPU.queue.submit([commands.finish()]);
        GPU.finish().unwrap();
        renderer.scene.await_readings();
    }
    assert_eq!(allocations[80..], [0; 16]);
}

#[test]
fn a_rehearsal_leaves_the_first_frame_no_pipeline_to_compile() {
    let (mut renderer, mut first) = (practising(), messages(0, 500));
    let Some(ToRender::Frame(mut frame)) = first.pop() else {
        unreachable!()
    };
    frame.views[0].commands.truncate(4);
    // Impostors are asked for by one frame and made by later ones.
    renderer.settings.interest.impostor_size = 0.0;
    renderer.set_settings(renderer.settings);
    renderer.resize([320, 180]);
    let camera = frame.views[0].camera.unwrap();
    renderer.apply(first.into_iter().chain([ToRender::Expect(camera)]));
    renderer.scene.settle();
    assert!(!renderer.load_ahead());
    // The pool then compiles for that kind of view, though not the sky's or the shadows' pipelines.
    renderer.scene.settle();
    let rehearsed = renderer.compiled_pipelines();
    renderer.apply([ToRender::Frame(frame)]);
    renderer.glimpse([320, 180]).unwrap();
    assert!(renderer.counts().draws > 5);
    assert_eq!(renderer.compiled_pipelines(), rehearsed);
}
