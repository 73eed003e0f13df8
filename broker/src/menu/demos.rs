//! The demos and dumps that the menu lists. The broker reads only their names, sizes and dates.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use shm_protocol::control::clip;
use shm_protocol::menu::{Demo, Demos};
use tier::privilege::Origin;

use crate::Target;
use crate::console::resolve;
use crate::main_loop::Broker;

/// Of the list, so that it fits a message.
const BYTES: usize = 40 << 10;
const BYTES_BESIDES_NAME: usize = 20;
const SECONDS_IN_A_DAY: u64 = 86_400;

impl Broker {
    fn demo_folder(&self, is_installs: bool) -> Option<PathBuf> {
        match is_installs {
            true => Some(self.launch.mounts.install()?.join("demos")),
            false => Some(self.launch.folders.screenshots.with_file_name("demos")),
        }
    }

    pub(super) fn demos(&self) -> Demos {
        let own = self.demo_folder(false).unwrap_or_default();
        // The page sends the player there.
        let _ = std::fs::create_dir_all(&own);
        let mut files = list(&own, false);
        files.extend((self.demo_folder(true).iter()).flat_map(|folder| list(folder, true)));
        files.sort_by(|a, b| (b.0, &a.1.name).cmp(&(a.0, &b.1.name)));
        let mut bytes = 0;
        let files = files.into_iter().map(|it| it.1).take_while(|demo| {
            bytes += demo.name.len() + BYTES_BESIDES_NAME;
            bytes < BYTES
        });
        Demos {
            folder: clip(own.display().to_string()),
            files: files.collect(),
        }
    }

    pub(super) fn replay_from_menu(&mut self, name: &str, is_installs: bool) -> Result<(), String> {
        let folder = self.demo_folder(is_installs).ok_or("there is no install")?;
        self.play(Target::Replay(resolve(name, &folder, Origin::Window)?))
    }
}

/// A dump may have any name. The game keeps a picture beside each of its demos.
fn list(folder: &Path, is_installs: bool) -> Vec<(SystemTime, Demo)> {
    let describe = |entry: std::fs::DirEntry| {
        let (name, facts) = (
            entry.file_name().into_string().ok()?,
            entry.path().metadata().ok()?,
        );
        let is_wanted =
            !name.starts_with('.') && (!is_installs || name.to_lowercase().ends_with(".dem"));
        let written = facts.modified().ok()?;
        let demo = Demo {
            name,
            is_installs,
            bytes: facts.len(),
            age_days: (written.elapsed().unwrap_or_default().as_secs() / SECONDS_IN_A_DAY) as u32,
        };
        (is_wanted && facts.is_file()).then_some((written, demo))
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(describe).collect()
}
