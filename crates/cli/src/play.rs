//! The commands that run a game.

use std::path::Path;

use anyhow::{Context, Result};
use broker::{Errand, Launch, Target};
use shm_protocol::setup::{PracticeScene, Script};
use tier::folders::Folders;

use crate::arguments::{Flags, Scene};
use crate::{content, display, indexer};

/// This very executable, even if its file has been replaced since it started.
pub const PROGRAM: &str = "/proc/self/exe";
const DEFAULT_SIZE: [u32; 2] = [1280, 720];
const SCRIPT_FRAMES: u64 = 3;
/// What a game that finds no display plays before its screenshot: three seconds.
const NO_DISPLAY_FRAMES: u64 = 180;

pub enum Game<'a> {
    Menu,
    Practice(Scene),
    Server(String),
    /// A server, joined with no renderer.
    Unseen(String, Errand),
    Map(String),
    Model(String, Vec<Vec<String>>),
    Replay(&'a Path),
    Script(&'a Path),
}

impl From<Scene> for PracticeScene {
    fn from(
        Scene {
            map,
            bots,
            props,
            constraints,
        }: Scene,
    ) -> Self {
        Self {
            map,
            bots,
            props,
            constraints,
        }
    }
}

pub fn run(game: Game<'_>, flags: Flags, commands: Vec<Vec<String>>) -> Result<()> {
    broker::log::install(matches!(game, Game::Script(_)));
    let planner = planner(flags.clone());
    broker::run_with_planner(prepare(game, flags, commands)?, planner)
}

/// An install that is chosen in the menu takes the place of `--game`.
fn planner(mut flags: Flags) -> broker::Planner {
    flags.games.clear();
    std::sync::Arc::new(move |install| {
        let mounts = content::plan(&flags, &[vec!["game_path".into(), install.into()]], true)?;
        content::log(&mounts);
        indexer::refresh(PROGRAM.as_ref(), &mounts, !flags.no_sandbox);
        Ok(mounts)
    })
}

pub fn prepare(game: Game<'_>, flags: Flags, commands: Vec<Vec<String>>) -> Result<Launch> {
    let mut mounts = content::plan(&flags, &commands, true)?;
    content::log(&mounts);
    indexer::refresh(PROGRAM.as_ref(), &mounts, !flags.no_sandbox);

    let mut practice = PracticeScene::from(Scene::default());
    let mut errand = Errand::Play;
    let mut script = None;
    let target = match game {
        Game::Menu => Target::Nothing,
        Game::Practice(scene) => {
            content::provide_map(&scene.map, &flags)?;
            practice = scene.into();
            practice.map = content::admit_map(&practice.map, &mut mounts);
            Target::Practice(practice.clone())
        }
        Game::Server(address) => Target::Server(address),
        Game::Unseen(address, purpose) => {
            anyhow::ensure!(
                flags.screenshot.is_none(),
                "--screenshot needs a renderer: use gmod-rs connect"
            );
            errand = purpose;
            Target::Server(address)
        }
        Game::Map(name) => {
            content::provide_map(&name, &flags)?;
            Target::Map(content::admit_map(&name, &mut mounts))
        }
        Game::Model(path, settings) => Target::Model(path, settings),
        Game::Replay(file) => {
            anyhow::ensure!(flags.dump.is_none(), "a replay has no connection to --dump");
            Target::Replay(file.into())
        }
        Game::Script(file) => {
            let source =
                std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
            script = Some(Script {
                name: file.display().to_string(),
                source,
            });
            Target::Map(practice.map.clone())
        }
    };
    let mut launch = Launch {
        program: PROGRAM.into(),
        folders: Folders::locate(flags.home.as_deref())?,
        mounts,
        target,
        errand,
        practice,
        sandbox: !flags.no_sandbox,
        headless: flags.headless || script.is_some() || errand != Errand::Play,
        size: flags.size.unwrap_or(DEFAULT_SIZE),
        seed: flags.seed,
        frames: flags.frames.or(script.is_some().then_some(SCRIPT_FRAMES)),
        screenshot: flags.screenshot,
        report: flags.report,
        dump: flags.dump,
        script,
        commands,
    };
    if !launch.headless && !display::is_present() {
        fall_back_to_screenshot(&mut launch);
    }
    Ok(launch)
}

fn fall_back_to_screenshot(launch: &mut Launch) {
    launch.headless = true;
    let frames = *launch.frames.get_or_insert(NO_DISPLAY_FRAMES);
    let file = launch
        .screenshot
        .get_or_insert(launch.folders.screenshots.join("headless.png"));
    tracing::warn!(
        "there is no display, so the game runs headless for {frames} frames, to a screenshot in {}",
        file.display()
    );
}
