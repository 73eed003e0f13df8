//! What `render`, `cam` and `mesh` send to the renderer.

use glam::Vec3;
use shm_protocol::scene::{MeshId, Pass, RenderState, TargetId};

use super::*;

fn realm(source: &str) -> Realm {
    Realm::with_addon(&[("autorun/draw.lua", source)])
}

/// One commit, which the renderer's validator must pass untouched.
fn commit(realm: &mut Realm, ledger: &mut draw_list::Ledger) -> Vec<ToRender> {
    let mut sent = Vec::new();
    (realm.game.scene).commit(|message| sent.push(message.clone()));
    assert!(sent.iter_mut().all(|message| ledger.admit(message)));
    assert_eq!(ledger.news(), []);
    sent
}

fn last_frame(source: &str) -> Vec<Draw> {
    match commit(&mut realm(source), &mut Default::default()).pop() {
        Some(ToRender::Frame(frame)) => frame.commands().cloned().collect(),
        other => panic!("{other:?} is not a frame"),
    }
}

/// The red of each clear.
fn clears(messages: &[ToRender]) -> Vec<u8> {
    let frames = messages.iter().filter_map(|message| match message {
        ToRender::Frame(frame) | ToRender::Paint(frame) => Some(frame),
        _ => None,
    });
    let red = |command: &Draw| match command {
        Draw::Clear(clear) => Some(clear.color?[0]),
        _ => None,
    };
    frames
        .flat_map(|it| it.commands())
        .filter_map(red)
        .collect()
}

#[test]
fn writes_to_targets_are_never_dropped_and_hold_scripts_back() {
    let realm = &mut realm(
        "local target, count = GetRenderTarget('t', 8, 8), 0
        local function write() count = count + 1 render.ClearRenderTarget(target, Color(count, 0, 0)) end
        write()
        hook.Add('HUDPaint', 'write', write)",
    );
    let ledger = &mut Default::default();
    realm.frames(50);
    let mut written = clears(&commit(realm, ledger));
    assert!(written.len() < 5, "{written:?}");
    for _ in 0..5 {
        realm.frames(2);
        written.extend(clears(&commit(realm, ledger)));
    }
    assert!(written.len() > 10);
    assert_eq!(written, Vec::from_iter(1..=written.len() as u8));
}

#[test]
fn a_new_renderer_is_told_of_all_that_scripts_made() {
    let realm = &mut realm(
        "local corner = { pos = Vector() }
        kept, dropped = Mesh(), Mesh()
        dropped:BuildFromTriangles({ corner, corner, corner })
        kept:BuildFromTriangles({ corner, corner, corner })
        dropped:Destroy()
        local material = CreateMaterial('m', 'UnlitGeneric', { ['$basetexture'] = GetRenderTarget('T', 8, 8) })
        material:SetVector('$Color', Vector(1, 0.5, 0))
        assert(material:GetVector('$color') == Vector(1, 0.5, 0) and material:GetTexture('$basetexture'):Width() == 8)
        hook.Add('HUDPaint', 'draw', function() render.SetMaterial(material) kept:Draw() end)",
    );
    commit(realm, &mut Default::default());
    realm.frames(2);
    realm.game.scene.start_over();
    let mut found = Vec::new();
    for message in commit(realm, &mut Default::default()) {
        match message {
            ToRender::Target(TargetId::FIRST_OWN, target) => found.push(target.name),
            ToRender::Recipe(_, recipe) => found.push(recipe.parameters["$basetexture"].clone()),
            ToRender::Mesh(MeshId(id), _) => found.push(format!("mesh {id}")),
            ToRender::Parameters(_, changed) => found.push(changed["$color"].clone()),
            _ => {}
        }
    }
    found.dedup();
    assert_eq!(found, ["t", "mesh 1", "[1 0.5 0]"]);
    assert_eq!(output(), [""; 0]);
}

#[test]
fn state_left_unbalanced_ends_with_its_hook() {
    let commands = last_frame(
        "hook.Add('PreDrawOpaqueRenderables', 'careless', function()
            render.PushRenderTarget(GetRenderTarget('t', 16, 8))
            assert(ScrW() == 16 and render.GetRenderTarget():GetName() == 't')
            cam.Start2D()
            render.SetStencilEnable(true)
            render.SetScissorRect(0, 0, 1, 1, true)
            surface.DrawRect(0, 0, 1, 1)
            error('careless')
        end)
        hook.Add('HUDPaint', 'after', function() assert(ScrW() == 640) end)",
    );
    let opaque = (commands.iter()).position(|it| *it == Draw::Pass(Pass::Opaque));
    let reset = Draw::State(Box::<RenderState>::default());
    let undoing = [Draw::PopCamera, Draw::PopTarget, Draw::Scissor(None), reset];
    assert!(commands[..opaque.unwrap()].ends_with(&undoing));
    assert!(matches!(&output()[..], [line] if line.ends_with("careless")));
}

#[test]
fn a_nested_view_draws_the_world_and_calls_its_hooks_again() {
    let commands = last_frame(
        "hook.Add('PostDrawOpaqueRenderables', 'mark', function() render.Clear(EyePos().x, 0, 0, 0) end)
        hook.Add('HUDPaint', 'mirror', function()
            render.RenderView({ origin = Vector(77, 0, 0), w = 100, h = 100, fov = 90 })
        end)",
    );
    let worlds = commands.iter().filter(|it| **it == Draw::Pass(Pass::World));
    assert_eq!(worlds.count(), 2);
    let is_mark = |it: &Draw| matches!(it, Draw::Clear(it) if it.color == Some([77, 0, 0, 0]));
    assert!(commands.iter().any(is_mark));
    // 90 degrees across a square is 2 atan(4 / 3) across a 4:3 screen.
    let is_square = |it: &Draw| matches!(it, Draw::PushCamera(it) if (it.camera.unwrap().fov - 106.26).abs() < 0.01);
    assert!(commands.iter().any(is_square));
}

#[test]
fn strips_and_quads_become_clockwise_triangles() {
    let commands = last_frame(
        "hook.Add('HUDPaint', 'meshes', function()
            render.SetColorMaterial()
            for _, kind in ipairs({ MATERIAL_TRIANGLE_STRIP, MATERIAL_QUADS, MATERIAL_LINE_LOOP }) do
                mesh.Begin(kind, 1)
                for x = 0, 3 do mesh.Position(Vector(x, 0, 0)) mesh.AdvanceVertex() end
                mesh.End()
            end
        end)",
    );
    let order = |command: &Draw| match command {
        Draw::Mesh(_, mesh) => Some(Vec::from_iter(
            (mesh.vertices.iter()).map(|it| it.position.dot(Vec3::X) as u8),
        )),
        _ => None,
    };
    let expected: [&[u8]; 3] = [
        &[0, 1, 2, 2, 1, 3],
        &[0, 1, 2, 0, 2, 3],
        &[0, 1, 1, 2, 2, 3, 3, 0],
    ];
    assert_eq!(Vec::from_iter(commands.iter().filter_map(order)), expected);
}

#[test]
fn a_refusal_is_an_error_that_names_its_convar() {
    realm("GetRenderTarget('giant', 8192, 8192)");
    assert!(output()[0].contains("r_script_memory_mb"));
}

#[test]
fn a_projected_texture_shines_from_its_update_to_its_removal() {
    let realm = &mut realm(
        "lamp = ProjectedTexture()
        lamp:SetPos(Vector(1, 2, 3)) lamp:SetFOV(30) lamp:SetColor(Color(255, 0, 0)) lamp:SetBrightness(4)
        lamp:Update() lamp:SetFOV(40) lamp:Update() lamp:SetFOV(50)
        concommand.Add('off', function() lamp:Remove() end)",
    );
    let sent = format!("{:?}", commit(realm, &mut Default::default()));
    assert_eq!(sent.matches("Projector {").count(), 1);
    for part in [
        "origin: Vec3(1.0, 2.0, 3.0)",
        "fov: Vec2(40.0, 40.0)",
        "color: Vec3(8.0, 0.0, 0.0)",
    ] {
        assert!(sent.contains(part), "{sent}");
    }
    realm.command(&["off"]);
    realm.game.scene.start_over();
    assert!(!format!("{:?}", commit(realm, &mut Default::default())).contains("Projector"));
}

#[test]
fn shapes_face_the_camera_and_join_into_one_mesh() {
    let commands = last_frame(
        "hook.Add('HUDPaint', 'shapes', function()
            cam.Start3D(Vector(), Angle(), 90)
            render.SetColorMaterial()
            render.DrawSprite(Vector(50, 0, 0), 4, 2)
            render.DrawQuadEasy(Vector(50, 0, 0), Vector(-1, 0, 0), 4, 2, color_white, 30)
            render.DrawBeam(Vector(50, -9, 0), Vector(50, 9, 5), 2, 0, 1)
            render.DrawSphere(Vector(), -50, 4, 4)
            render.DrawBox(Vector(), Angle(10, 20, 30), Vector(9, 9, 9), Vector(-9, -9, -9))
            render.DrawLine(Vector(), Vector(1, 1, 1))
        end)",
    );
    let meshes = commands.iter().filter_map(|it| match it {
        Draw::Mesh(_, mesh) => Some(&mesh.vertices),
        _ => None,
    });
    let [triangles, line] = Vec::from_iter(meshes)[..] else {
        panic!("{commands:?}");
    };
    assert_eq!((triangles.len(), line.len()), (6 * (3 + 16 + 6), 2));
    assert!(
        triangles[0]
            .position
            .abs_diff_eq(Vec3::new(50.0, 2.0, 1.0), 1e-4)
    );
    for corners in triangles.as_chunks::<3>().0 {
        let [a, b, c] = corners.map(|it| it.position);
        assert!((c - a).cross(b - a).dot(-a) > -1.0, "{corners:?}");
    }
}

#[test]
fn a_dynamic_light_shrinks_and_dies() {
    let realm = &mut realm(
        "local light = DynamicLight(1)
        light.Pos, light.r, light.Brightness, light.size = Vector(1, 2, 3), 255, 2, 100
        light.Decay, light.DieTime = 1000, CurTime() + 5",
    );
    let lights = |realm: &mut Realm| {
        realm.game.scene.start_over();
        let sent = format!("{:?}", commit(realm, &mut Default::default()));
        sent.matches("color: Vec3(4.0, 0.0, 0.0), radius").count()
    };
    assert_eq!(lights(realm), 1);
    realm.frames(20);
    assert_eq!(lights(realm), 0);
}

#[test]
fn a_hook_that_fails_with_everything_pushed_spoils_no_other() {
    let mut realm = Realm::run(cases::LEFT_OPEN);
    realm.frames(3);
    let lines = output();
    assert!(
        matches!(&lines[..], [error, ok] if error.contains("deliberate") && ok == "ok"),
        "{lines:?}"
    );

    let both =
        "function() assert(ScrW() == 640) render.PushRenderTarget(GetRenderTarget('t', 8, 8)) end";
    last_frame(&format!(
        "hook.Add('HUDPaint', 'a', {both}) hook.Add('HUDPaint', 'b', {both})"
    ));
    assert_eq!(output(), [""; 0]);
}
