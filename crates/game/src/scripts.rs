//! The one door from the simulation to scripts.

use protocol::gmod::LuaHash;
use shm_protocol::feed::Event;

use crate::Game;

/// A moment at which scripts run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cue<'a> {
    /// The player has entered a level. No other cue comes before this or after `ShutDown`.
    Boot,
    ShutDown,
    /// Before each user command, or before all those that a late realm makes at once.
    Tick,
    Movement(crate::MovementCue<'a>),
    Entities(&'a [(crate::EntityHandle, crate::entities::Notice)]),
    Weapons(crate::WeaponCue<'a>),
    /// Once a frame, before anything is drawn.
    Think,
    Animation(crate::AnimationCue<'a>),
    /// Draw with [`crate::Scene::record`].
    Draw(crate::Stage),
    /// The same in a guest.
    Layer(shm_protocol::guest::Layer),
    Chat(&'a str),
    /// A net message, a game event or whatever else the simulation does not use up itself. A
    /// refreshed file has its path in the tree.
    Server(&'a Event),
    /// For the panels, which answer in [`crate::Desktop::took_input`].
    Input(&'a shm_protocol::input::Input),
    /// A console command that the engine does not know, name first.
    Command(&'a [String]),
    /// The code given to `lua_run_cl`.
    Run(&'a str),
}

pub trait Scripts {
    fn run(&mut self, cue: Cue<'_>, game: &mut Game);

    /// The hashes of all of a server's scripts, sorted, before any is looked for.
    fn expect_scripts(&mut self, _hashes: &[LuaHash]) {}

    /// A server's script that need not be downloaded: cached, or installed at one of the paths.
    fn find_script(&mut self, _paths: &[&str], _hash: &LuaHash) -> Option<Vec<u8>> {
        None
    }

    /// A server's script has arrived, to be found next time.
    fn store_script(&mut self, _source: &[u8], _hash: &LuaHash) {}
}

/// A game without scripts.
impl<S: Scripts> Scripts for Option<S> {
    fn run(&mut self, cue: Cue<'_>, game: &mut Game) {
        match (self, cue) {
            (Some(scripts), _) => scripts.run(cue, game),
            (None, Cue::Command(_) | Cue::Run(_)) => game.print("Lua is switched off".to_owned()),
            (None, _) => {}
        }
    }

    fn expect_scripts(&mut self, hashes: &[LuaHash]) {
        (self.iter_mut()).for_each(|scripts| scripts.expect_scripts(hashes));
    }

    fn find_script(&mut self, paths: &[&str], hash: &LuaHash) -> Option<Vec<u8>> {
        self.as_mut()?.find_script(paths, hash)
    }

    fn store_script(&mut self, source: &[u8], hash: &LuaHash) {
        (self.iter_mut()).for_each(|scripts| scripts.store_script(source, hash));
    }
}
