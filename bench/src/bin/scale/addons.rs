//! The required scene with sandbox's Lua, 36 outfits, 10 Starfall screens and 300 Wire entities.

use std::path::{Path, PathBuf};

use bench::session::{Session, Stage, number, pause, repository, workers};

const OUTFITS: u16 = 36;
const FIRST_BOT: u16 = 17;
const SCREENS: u16 = 10;
const CHIP_OWNERS: u16 = 5;
/// Of seven entities each.
const BENCHES: u16 = 43;

/// The flags that mount the checkouts, if `GMOD_RS_PUBLIC` has them all.
pub fn mounts() -> Option<Vec<PathBuf>> {
    let public = Path::new(&std::env::var_os("GMOD_RS_PUBLIC")?)
        .canonicalize()
        .ok()?;
    let mut flags = vec!["--game".into(), public.join("garrysmod/garrysmod")];
    let wardrobe = repository().join("worker-lua/tests/api/outfits/wardrobe");
    for addon in ["pac3", "StarfallEx", "wire"]
        .map(|it| public.join(it))
        .into_iter()
        .chain([wardrobe])
    {
        flags.extend(["--addon".into(), addon]);
    }
    flags
        .iter()
        .skip(1)
        .step_by(2)
        .all(|it| it.is_dir())
        .then_some(flags)
}

pub fn furnish(stage: &Stage, session: &mut Session) {
    let start = session.status();
    for bot in FIRST_BOT..FIRST_BOT + OUTFITS {
        session.ctl(&format!("practice_outfit {bot} courier.json"));
    }
    for screen in 0..SCREENS {
        let (owner, right) = (
            FIRST_BOT + screen % CHIP_OWNERS,
            f32::from(screen) * 48.0 - 216.0,
        );
        let file = ["hello_world_screen.lua", "cpu_time_screen.lua"][usize::from(screen % 2)];
        session.ctl(&format!(
            "practice_chip {file} owner={owner} at={right},40,320"
        ));
    }
    // A bench is put before the player. These stand in rows over the whole square.
    for bench in 0..BENCHES {
        let [x, y] = [bench % 7, bench / 7].map(|it| f32::from(it) * 260.0 - 800.0);
        session.ctl(&format!("setpos {x} {y} 1; practice_wire"));
        pause(0.05);
    }
    let [x, y] = [0, 1].map(|axis| number(&start["position"][axis]));
    session.ctl(&format!("setpos {x} {y} 1"));
    let entities = number(&start["entities"]) + f64::from(7 * BENCHES + 2 * SCREENS);
    session.until("all is placed", |status| {
        let realms = workers(status)
            .iter()
            .filter(|it| it["kind"] == "lua" && number(&it["costs"]["frames"]) > 0.0);
        number(&status["entities"]) >= entities && realms.count() > CHIP_OWNERS.into()
    });
    pause(8.0);
    let lua = &session.status()["lua"];
    if lua["errors"][0].is_object() || lua["stopped"][0].is_string() {
        eprintln!("Scripts in {} had trouble: {lua}", stage.path("").display());
    }
}
