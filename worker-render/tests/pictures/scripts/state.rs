//! Stencil, blend, depth, culling, clipping, model matrices, cameras and scripted models.

use glam::{Affine3A, Vec4};

use super::*;

fn stencil_patch(place: [f32; 4], value: u8) -> Draw {
    Draw::Clear(Clear {
        stencil: Some(value),
        within: Some(rect(place)),
        ..Clear::default()
    })
}

/// Paints green where the stencil holds this value.
fn reveal(place: [f32; 4], value: u8) -> [Draw; 2] {
    [
        stencilled(value, Compare::Equal, StencilOperation::Keep),
        filled(place, GREEN),
    ]
}

#[test]
fn the_stencil_compares_the_reference_with_what_is_stored() {
    let stored = [1, 2, 3];
    let column = |value: u8| stencil_patch([f32::from(value), 0.0, 1.0, 96.0], value);
    let mut commands = Vec::from(stored.map(column));
    for (row, &compare) in (0u8..).zip(Compare::ALL) {
        commands.push(stencilled(2, compare, StencilOperation::Keep));
        commands.push(filled([0.0, row.into(), 9.0, 1.0], WHITE));
    }
    let picture = in_2d(&mut easel(), commands);
    for it in stored {
        let passes = [
            false,
            2 < it,
            2 == it,
            2 <= it,
            2 > it,
            2 != it,
            2 >= it,
            true,
        ];
        for (row, passes) in (0..).zip(passes) {
            assert_color(
                &picture,
                [it.into(), row],
                if passes { WHITE } else { BLACK },
            );
        }
    }
}

#[test]
fn each_stencil_operation_gives_its_value() {
    let (mut commands, mut cells) = (Vec::new(), Vec::new());
    for (x, it) in (0u8..).zip([0u8, 7, 255]) {
        let clamped = [it.saturating_add(1), it.saturating_sub(1)];
        let results = [
            it,
            0,
            40,
            clamped[0],
            clamped[1],
            !it,
            it.wrapping_add(1),
            it.wrapping_sub(1),
        ];
        for ((y, &operation), result) in (0u8..).zip(StencilOperation::ALL).zip(results) {
            let cell = [x.into(), y.into(), 1.0, 1.0];
            commands.extend([
                stencil_patch(cell, it),
                stencilled(40, Compare::Always, operation),
            ]);
            // What is wholly transparent still counts.
            commands.push(filled(cell, [0; 4]));
            commands.extend(reveal(cell, result));
            cells.push([x.into(), y.into()]);
        }
    }
    let picture = in_2d(&mut easel(), commands);
    cells
        .into_iter()
        .for_each(|cell| assert_color(&picture, cell, GREEN));
}

#[test]
fn masks_and_failures_choose_what_the_stencil_becomes() {
    let stencil = Stencil {
        compare: Compare::Equal,
        pass: StencilOperation::Replace,
        fail: StencilOperation::Zero,
        depth_fail: StencilOperation::Invert,
        test_mask: 0x0f,
        write_mask: 0xf0,
    };
    let mut commands = vec![
        wall(50.0, 8.0, RED),
        stencil_patch(SCREEN, 0x35),
        stencil_patch([0.0, 0.0, 9.0, 96.0], 0x36),
        state(|it| (it.overrides.stencil, it.stencil_reference) = (Some(stencil), 0xa5)),
        wall(100.0, 64.0, BLUE),
    ];
    for (x, value) in [(4.0, 0x06), (20.0, 0xa5), (64.0, 0xc5)] {
        commands.extend(reveal([x, 48.0, 1.0, 1.0], value));
    }
    let picture = picture(&mut easel(), ahead(commands));
    for (x, drawn) in [(4, BLACK), (20, BLUE), (64, RED)] {
        assert_color(&picture, [x, 48], GREEN);
        assert_color(&picture, [x, 49], drawn);
    }
}

#[test]
fn overrides_compile_only_so_many_pipelines_in_a_frame() {
    let masked = |write_mask| {
        let stencil = Some(Stencil {
            write_mask,
            ..Stencil::default()
        });
        let shapes = [
            filled([0.0, 0.0, 1.0, 1.0], RED),
            Draw::Beam {
                from: Vec3::X,
                to: Vec3::ONE,
                width: 1.0,
                color: RED,
            },
        ];
        [state(|it| it.overrides.stencil = stencil)]
            .into_iter()
            .chain(shapes)
    };
    let (renderer, views) = (
        &mut easel(),
        ahead(Vec::from_iter((0..33).flat_map(masked))),
    );
    let frame = ToRender::Frame(Frame { time: 0.0, views });
    for drawn in [64, 66] {
        renderer.apply([frame.clone()]);
        renderer.glimpse(SIZE).unwrap();
        assert_eq!(renderer.counts().draws, drawn);
    }
}

#[test]
fn clears_keep_to_the_scissor_and_may_obey_the_stencil() {
    let obedient = Draw::Clear(Clear {
        color: Some(GREEN),
        obeys_stencil: true,
        ..Clear::default()
    });
    let commands = [
        clear(BLUE),
        stencil_patch([10.0, 0.0, 10.0, 96.0], 1),
        stencilled(1, Compare::Equal, StencilOperation::Keep),
        obedient,
        Draw::Scissor(Some(rect([0.0, 50.0, 128.0, 10.0]))),
        clear(RED),
    ];
    let picture = in_2d(&mut easel(), commands);
    for (at, color) in [
        ([9, 0], BLUE),
        ([10, 49], GREEN),
        ([10, 50], RED),
        ([9, 59], RED),
        ([9, 60], BLUE),
    ] {
        assert_color(&picture, at, color);
    }
}

#[test]
fn blends_follow_their_factors_and_operations() {
    use BlendFactor::{One, Zero};
    let (source, alpha, behind) = (0.6f32, 0.4f32, 0.2f32);
    let factors = [
        0.0,
        1.0,
        behind,
        1.0 - behind,
        alpha,
        1.0 - alpha,
        1.0,
        0.0,
        0.0,
        source,
        1.0 - source,
    ];
    let sums = (BlendFactor::ALL.iter().zip(factors))
        .map(|(&it, factor)| (it, One, BlendOperation::Add, source * factor + behind));
    let others = [
        (
            Zero,
            BlendFactor::SourceAlpha,
            BlendOperation::Add,
            behind * alpha,
        ),
        (One, One, BlendOperation::Subtract, source - behind),
        (
            BlendFactor::DestinationColor,
            One,
            BlendOperation::ReverseSubtract,
            behind - source * behind,
        ),
        (Zero, Zero, BlendOperation::Min, behind),
        (Zero, Zero, BlendOperation::Max, source),
    ];
    let cases = Vec::from_iter((0u8..).zip(sums.chain(others)));
    let mut commands = vec![clear(grey(behind * 255.0))];
    for &(x, (source, destination, operation, _)) in &cases {
        let blend = Blend {
            source,
            destination,
            operation,
        };
        commands.push(state(|it| it.overrides.blend = Some([blend; 2])));
        commands.push(filled([x.into(), 0.0, 1.0, 1.0], [153, 153, 153, 102]));
    }
    let picture = in_2d(&mut easel(), commands);
    for (x, (.., expected)) in cases {
        assert_color(&picture, [x.into(), 0], grey(expected * 255.0));
    }
}

#[test]
fn depth_culling_and_colour_writes_can_be_overridden() {
    let renderer = &mut easel();
    let (near, far, plain) = (wall(50.0, 8.0, RED), wall(100.0, 8.0, BLUE), state(|_| {}));
    let depth = Draw::Clear(Clear {
        depth: true,
        within: Some(rect([60.0, 40.0, 9.0, 9.0])),
        ..Clear::default()
    });
    let mut backwards = square(50.0, 8.0, GREEN);
    backwards.vertices.reverse();
    let backwards = Draw::Mesh(PAINT, backwards);
    let unwritten = state(|it| it.overrides.depth_write = Some(false));
    let unseen = state(|it| it.overrides.color_write = Some(false));
    let flipped = state(|it| it.overrides.cull_clockwise = true);
    for (commands, expected) in [
        ([&plain, &near, &plain, &far], RED),
        ([&plain, &near, &depth, &far], BLUE),
        (
            [
                &plain,
                &near,
                &state(|it| it.overrides.ignore_depth = true),
                &far,
            ],
            BLUE,
        ),
        (
            [
                &plain,
                &near,
                &state(|it| it.depth_range = [0.0, 0.1]),
                &far,
            ],
            BLUE,
        ),
        ([&unwritten, &near, &plain, &far], BLUE),
        ([&unseen, &near, &plain, &far], BLACK),
        ([&plain, &far, &plain, &backwards], BLUE),
        ([&flipped, &backwards, &flipped, &near], GREEN),
    ] {
        assert_color(
            &picture(renderer, ahead(commands.map(Draw::clone))),
            CENTER,
            expected,
        );
    }
}

#[test]
fn clip_planes_keep_what_is_in_front_of_all() {
    let planes = vec![
        Vec4::new(0.0, 1.0, 0.0, -10.0),
        Vec4::new(0.0, 0.0, -1.0, 0.0),
    ];
    let commands = [state(|it| it.clip_planes = planes), wall(64.0, 40.0, RED)];
    let picture = picture(&mut easel(), ahead(commands));
    for (at, color) in [([53, 48], RED), ([54, 48], BLACK), ([53, 47], BLACK)] {
        assert_color(&picture, at, color);
    }
}

#[test]
fn a_model_matrix_moves_2d_drawing_on_the_screen_or_into_the_world() {
    let renderer = &mut easel();
    let doubled =
        Affine3A::from_translation(Vec3::X * 10.0) * Affine3A::from_scale(Vec3::splat(2.0));
    let shape = filled([0.0, 0.0, 10.0, 10.0], GREEN);
    let moved = in_2d(
        renderer,
        [state(|it| it.transform = Some(doubled)), shape.clone()],
    );
    for (at, color) in [
        ([9, 0], BLACK),
        ([10, 0], GREEN),
        ([29, 19], GREEN),
        ([30, 19], BLACK),
    ] {
        assert_color(&moved, at, color);
    }
    let axes = [
        Vec3::NEG_Y * 2.0,
        Vec3::NEG_Z * 2.0,
        Vec3::X,
        Vec3::X * 64.0,
    ];
    let sign = Affine3A::from_cols_array_2d(&axes.map(Into::into));
    let for_hud = [("$vertexcolor", "1"), ("$ignorez", "1")];
    renderer.apply([recipe(MaterialId(1), "unlitgeneric", &for_hud)]);
    let corner = |(x, y)| Corner {
        position: Vec2::new(x, y),
        uv: Vec2::ZERO,
    };
    let textured = Draw::Polygon {
        corners: [(0.0, 0.0), (10.0, 0.0), (10.0, 10.0), (0.0, 10.0)]
            .map(corner)
            .into(),
        material: Some(MaterialId(1)),
        color: GREEN,
    };
    for shape in [shape, textured] {
        let commands = [
            wall(32.0, 4.0, RED),
            state(|it| it.transform = Some(sign)),
            shape,
        ];
        let placed = picture(renderer, ahead(commands));
        for (at, color) in [
            ([67, 51], RED),
            ([68, 52], GREEN),
            ([83, 67], GREEN),
            ([84, 67], BLACK),
        ] {
            assert_color(&placed, at, color);
        }
    }
}

#[test]
fn nested_cameras_have_their_own_viewport_and_projection() {
    let push = |viewport, orthographic, range| {
        Draw::PushCamera(Box::new(Projection {
            camera: Some(AHEAD),
            viewport: Some(rect(viewport)),
            orthographic,
            range,
            aspect: None,
        }))
    };
    let commands = [
        // Half the size, so half as many pixels.
        push([0.0, 0.0, 64.0, 48.0], None, Some([10.0, 100.0])),
        wall(64.0, 16.0, RED),
        wall(9.0, 64.0, BLUE),
        wall(101.0, 64.0, BLUE),
        Draw::PopCamera,
        // One unit to a pixel, at any distance.
        push(
            [64.0, 48.0, 64.0, 48.0],
            Some([-32.0, 32.0, -24.0, 24.0]),
            None,
        ),
        wall(640.0, 1.0, GREEN),
        wall(1280.0, 1.0, BLUE),
        Draw::PopCamera,
        filled([127.0, 0.0, 1.0, 1.0], WHITE),
    ];
    let picture = in_2d(&mut easel(), commands);
    for (at, color) in [
        ([24, 24], RED),
        ([23, 24], BLACK),
        ([86, 72], GREEN),
        ([85, 72], BLUE),
        ([127, 0], WHITE),
    ] {
        assert_color(&picture, at, color);
    }
}

#[test]
fn stored_meshes_last_until_freed_and_lines_are_drawn() {
    let renderer = &mut easel();
    let end = |y| Vertex {
        position: Vec3::new(64.0, y, 20.5),
        ..Vertex::default()
    };
    let line = Mesh {
        is_lines: true,
        vertices: vec![end(30.0), end(-30.0)],
    };
    let views = ahead([Draw::StoredMesh(PAINT, MeshId(3)), Draw::Mesh(PAINT, line)]);
    for (mesh, color) in [(Some(square(64.0, 8.0, RED)), RED), (None, BLACK)] {
        renderer.apply([ToRender::Mesh(MeshId(3), mesh)]);
        let picture = picture(renderer, views.clone());
        for (at, color) in [(CENTER, color), ([64, 27], WHITE), ([64, 28], BLACK)] {
            assert_color(&picture, at, color);
        }
    }
}

#[test]
fn a_scripted_model_takes_the_material_light_and_modulation_in_force() {
    let (renderer, lit) = (&mut easel(), MaterialId(1));
    renderer.apply([recipe(lit, "vertexlitgeneric", &[])]);
    let dressed = |light: Vec3, modulation| {
        state(|it| {
            (it.material, it.lighting, it.modulation) =
                (Some(lit), Some(Lighting::even(light)), modulation)
        })
    };
    let at = |y| Draw::Model(Box::new(instance(Vec3::new(200.0, y, 0.0), WHITE)));
    let commands = [
        dressed(Vec3::new(0.25, 1.0, 1.0), Vec4::new(1.0, 1.0, 0.0, 1.0)),
        at(100.0),
        dressed(Vec3::ONE, Vec4::new(0.0, 0.5, 1.0, 1.0)),
        at(-100.0),
    ];
    let picture = picture(renderer, ahead(commands));
    // A quarter of the light is 137 in sRGB.
    for (columns, color) in [(0..64, [137, 255, 0, 255]), (64..128, [0, 128, 255, 255])] {
        let half = columns.flat_map(|x| (0..96).map(move |y| [x, y]));
        let covered = Vec::from_iter(half.filter(|&[x, y]| picture.get_pixel(x, y).0 != BLACK));
        assert!(covered.len() > 10);
        covered
            .into_iter()
            .for_each(|at| assert_color(&picture, at, color));
    }
}

#[test]
fn a_scripts_exposure_scales_the_light_of_what_follows() {
    let dimmed = state(|it| it.exposure = Some(0.25));
    // A unit of this plane is a pixel.
    let plane = [
        0.0, -1.0, 0.0, 0.0, 0.0, -1.0, 1.0, 0.0, 0.0, 64.0, 64.0, 48.0,
    ];
    let plane = Some(Affine3A::from_cols_array(&plane));
    let drawn = [
        wall(100.0, 30.0, WHITE),
        dimmed,
        wall(90.0, 20.0, WHITE),
        state(|it| (it.exposure, it.transform) = (Some(0.25), plane)),
        filled([0.0, 0.0, 8.0, 8.0], WHITE),
        state(|_| ()),
        wall(80.0, 10.0, WHITE),
    ];
    let shown = picture(&mut easel(), ahead(drawn));
    // A quarter of the light is 137 in sRGB.
    let quarter = grey(137.0);
    for (at, color) in [
        ([89, 48], WHITE),
        ([79, 48], quarter),
        ([4, 4], quarter),
        (CENTER, WHITE),
    ] {
        assert_color(&shown, at, color);
    }
}

#[test]
fn fog_with_a_ceiling_hides_only_what_is_below_it() {
    let fog = Some(Fog {
        is_on: true,
        color: [0, 255, 0],
        start: 0.0,
        end: 1.0,
        max_density: 1.0,
    });
    for (ceiling, above) in [(None, GREEN), (Some(-10.0), RED)] {
        let foggy = state(|it| (it.fog, it.fog_ceiling) = (fog, ceiling));
        let shown = picture(&mut easel(), ahead([foggy, wall(64.0, 30.0, RED)]));
        assert_color(&shown, [64, 48 + 5], above);
        assert_color(&shown, [64, 48 + 20], GREEN);
    }
}

#[test]
fn a_screen_space_material_has_two_sides() {
    let (mut renderer, id) = (easel(), MaterialId(7));
    let parameters = [("$basetexture", "_rt_fullframefb")];
    renderer.apply([recipe(id, "gmodscreenspace", &parameters)]);
    let mut turned = square(64.0, 20.0, WHITE);
    turned.vertices.reverse();
    let drawn = [
        clear(GREEN),
        Draw::Copy(TargetId(0)),
        clear(RED),
        Draw::Mesh(id, turned),
    ];
    assert_color(&picture(&mut renderer, ahead(drawn)), CENTER, GREEN);
}
