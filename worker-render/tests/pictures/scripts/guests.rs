//! Other realms, composited with the game's.

use draw_list::{Budget, limit};
use shm_protocol::guest::{GuestId, Layer};

use super::*;

/// Starts a guest afresh, and gives it a frame that draws in one layer.
fn visit(renderer: &mut Renderer, number: u8, made: Vec<ToRender>, layer: Layer, drawn: Vec<Draw>) {
    let mut views = vec![flat(Vec::new()); Layer::ALL.len()];
    views[layer as usize].commands = drawn;
    let start = [
        ToRender::Reset {
            map: Some("any".into()),
        },
        recipe(PAINT, "unlitgeneric", &[("$vertexcolor", "1")]),
    ];
    let messages =
        (start.into_iter().chain(made)).chain([ToRender::Frame(Frame { time: 0.0, views })]);
    renderer.apply_guest(
        GuestId::try_from(number).unwrap(),
        Budget::default(),
        messages,
    );
}

#[test]
fn a_guest_shares_the_games_depth_and_leaves_its_state_alone() {
    let mut renderer = easel();
    let unbalanced = Draw::PushCamera(Box::default());
    let drawn = vec![
        wall(100.0, 20.0, RED),
        Draw::Scissor(Some(rect([0.0; 4]))),
        unbalanced,
    ];
    visit(&mut renderer, 0, Vec::new(), Layer::Opaque, drawn);
    let walls = [
        wall(50.0, 10.0, GREEN),
        Draw::Guests(Layer::Opaque),
        wall(200.0, 30.0, BLUE),
    ];
    let shown = picture(&mut renderer, ahead(walls));
    for (x, color) in [(64, GREEN), (79, RED), (89, BLUE)] {
        assert_color(&shown, [x, 48], color);
    }
}

#[test]
fn realms_have_their_own_handles_and_names() {
    let mut renderer = easel();
    let target = Target {
        name: "same".into(),
        size: [4, 4],
        has_alpha: false,
        depth: TargetDepth::None,
        point_sampled: true,
        clamped: [true; 2],
    };
    let made = vec![
        ToRender::Target(TargetId::FIRST_OWN, target),
        recipe(MaterialId(1), "unlitgeneric", &[("$basetexture", "same")]),
        ToRender::Material(MaterialId(2), "vgui/white".into()),
    ];
    let fill = |color| {
        vec![
            Draw::PushTarget(Some(TargetId::FIRST_OWN), None),
            clear(color),
            Draw::PopTarget,
        ]
    };
    let at =
        |x: f32, material| Draw::ScreenQuad(MaterialId(material), Some(rect([x, 0.0, 16.0, 16.0])));
    renderer.apply(made.clone());
    in_2d(&mut renderer, fill(GREEN));
    let blackened =
        ToRender::Parameters(MaterialId(2), [("$color".into(), "[0 0 0]".into())].into());
    let own = [made, vec![blackened]].concat();
    visit(
        &mut renderer,
        3,
        own,
        Layer::Hud,
        [fill(RED), vec![at(16.0, 1)]].concat(),
    );
    let shown = in_2d(
        &mut renderer,
        [Draw::Guests(Layer::Hud), at(0.0, 1), at(32.0, 2)],
    );
    for (x, color) in [(8, GREEN), (24, RED), (40, WHITE)] {
        assert_color(&shown, [x, 8], color);
    }
}

#[test]
fn a_flood_takes_nothing_from_the_others_and_a_guest_that_dies_is_not_drawn() {
    let mut renderer = easel();
    let flood = vec![wall(10.0, 0.01, RED); limit::POSES as usize];
    visit(&mut renderer, 0, Vec::new(), Layer::Opaque, flood);
    visit(
        &mut renderer,
        1,
        Vec::new(),
        Layer::Opaque,
        vec![wall(50.0, 10.0, GREEN)],
    );
    let mut show = |gone: Option<u8>| {
        if let Some(id) = gone.map(|it| GuestId::try_from(it).unwrap()) {
            renderer.apply_guest(id, Budget::default(), [ToRender::Reset { map: None }]);
        }
        let views = ahead([Draw::Guests(Layer::Opaque), wall(100.0, 30.0, BLUE)]);
        let shown = picture(&mut renderer, views);
        assert_color(&shown, [89, 48], BLUE);
        shown
    };
    assert_color(&show(None), [70, 48], GREEN);
    assert_color(&show(Some(1)), [70, 48], BLUE);
}
