//! A short recording with most kinds of message, for the fuzzer to start from.

use glam::{Affine3A, Vec3};
use shm_protocol::scene::*;

pub fn example() -> Vec<ToRender> {
    let (own, material) = (TargetId::FIRST_OWN, MaterialId(0));
    let target = Target {
        name: "sheet".into(),
        size: [16, 16],
        has_alpha: true,
        depth: TargetDepth::Separate,
        point_sampled: false,
        clamped: [true; 2],
    };
    let recipe = Recipe {
        shader: "unlitgeneric".into(),
        parameters: [("$basetexture".into(), target.name.clone())].into(),
        proxies: vec![(
            "sine".into(),
            [("resultvar".into(), "$alpha".into())].into(),
        )],
    };
    let corner = |position| Vertex {
        position,
        ..Vertex::default()
    };
    let mesh = Mesh {
        is_lines: false,
        vertices: [Vec3::ZERO, Vec3::X * 9.0, Vec3::Y * 9.0]
            .map(corner)
            .into(),
    };
    let mut state = RenderState::default();
    state.overrides.stencil = Some(Stencil::default());
    let instance = Instance {
        matrix: Some(Box::default()),
        submaterials: vec![(0, material)],
        ..Instance::new(ModelId(0))
    };
    let pose = Pose {
        bones: vec![Affine3A::IDENTITY],
        flexes: vec![0.5],
        gaze: Some(Vec3::X),
    };
    let commands = vec![
        Draw::PushTarget(Some(own), None),
        Draw::Clear(Clear::default()),
        Draw::State(Box::new(state)),
        Draw::PushCamera(Box::default()),
        Draw::Mesh(material, mesh.clone()),
        Draw::StoredMesh(material, MeshId(0)),
        Draw::Posed(Box::new((instance.clone(), pose.clone()))),
        Draw::PopCamera,
        Draw::Copy(TargetId(0)),
        Draw::PopTarget,
        Draw::Parameter(material, Box::new(("$alpha".into(), "0.5".into()))),
        Draw::ScreenQuad(material, None),
    ];
    let views = vec![View {
        camera: None,
        viewport: None,
        commands,
    }];
    vec![
        ToRender::Reset { map: None },
        ToRender::Target(own, target),
        ToRender::Recipe(material, recipe.clone()),
        ToRender::Parameters(material, recipe.parameters),
        ToRender::Mesh(MeshId(0), Some(mesh)),
        ToRender::Instances {
            set: vec![(InstanceId(1), instance)],
            remove: Vec::new(),
        },
        ToRender::Pose(InstanceId(1), pose),
        ToRender::Frame(Frame { time: 0.0, views }),
    ]
}
