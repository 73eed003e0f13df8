//! A script's drawing, through the real processes and their sandboxes.

use nix::sys::signal::Signal;

use crate::harness::*;

#[test]
fn what_a_script_made_outlives_the_renderer() {
    let home = Home::new();
    home.write("addon/lua/autorun/drawing.lua", include_str!("drawing.lua"));
    let game = home.start("map practice --headless --addon addon");
    game.ctl("r_readback_timeout_ms 120000; r_preset classic");
    game.until_logged("drawing is ready");
    // An ideograph is an em wide, and a line of 40 pixels has an em of 34.
    let expected = "0,0,255,255 255,0,0,255 255,255,0,255 255,255,0,255 34 true";
    for (restarts, name) in [(0, "first"), (1, "second")] {
        game.until("it runs", |it| worker(it, "render")["restarts"] == restarts);
        let status = game.until_frames_flow();
        game.ctl(&format!("probe {name}"));
        game.until_logged(&format!("{name} "));
        let log = game.log();
        assert!(log.contains(&format!("{name} {expected}")), "{log}");
        assert_eq!(worker(&status, "lua:game")["restarts"], 0);
        signal(pids(&status)[2], Signal::SIGKILL);
    }
}

#[test]
fn the_viewer_shows_a_strip_and_names_what_a_model_lacks() {
    let home = Home::new();
    let viewer =
        "model models/practice/bot.mdl --headless --size 320x160 --frames 1 +r_preset classic";
    let output = home.run(&format!(
        "{viewer} --sequence ACT_HL2MP_RUN --pose move_x=1 --view 90 --strip 2 --screenshot run.png"
    ));
    assert!(output.status.success(), "{}", text(&output.stderr));
    let picture = image::open(home.path("run.png")).unwrap().into_rgb8();
    // The body is brighter than the background. Each cell's is as wide as a stride.
    for left in [0, 160] {
        let has_body = |x: &u32| (30..160).any(|y| picture[(*x, y)][0] > 130);
        let width = (left..left + 160).filter(has_body).count();
        assert!((50..140).contains(&width), "{width}");
    }

    let output = home.run(&format!("{viewer} --sequence absent"));
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("has no sequence absent"));
}

#[test]
fn the_render_worker_replays_a_list_under_confinement() {
    let home = Home::new();
    let mut input = draw_list::encode(&draw_list::example());
    input.extend([0xff; 9]);
    std::fs::write(home.path("list"), input).unwrap();
    let output = home.run("worker render --input list");
    let said = text(&output.stdout) + &text(&output.stderr);
    assert!(output.status.success(), "{said}");
    // The driver may have said something first.
    assert_eq!(said.lines().last(), Some("8 messages, 3 draws"));
}
