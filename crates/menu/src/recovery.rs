//! The sentence that says who did what to a worker, and what was done about it.

use shm_protocol::menu::Recovery;
use shm_protocol::setup::{Mode, Role};

use crate::{Language, plain};

texts! {
    BLAMED = "{0} brought down {1} ({2}), so it is quarantined (undo: Esc, Workers) and the process was restarted {3}.",
        "Из-за {0} произошёл сбой: {1} — {2}; виновник помещён в карантин (отмена: Esc, «Процессы»), а процесс перезапущен {3}.";
    UNBLAMED = "The process for {0} stopped ({1}) with no script or file to blame, and was restarted {2}.",
        "Произошёл сбой: {0} — {1}; виновник не найден, процесс перезапущен {2}.";
    STOPPED = "{0} {1}, so it was stopped and quarantined (undo: Esc, Workers).",
        "{0} {1}, поэтому он остановлен и помещён в карантин (отмена: Esc, «Процессы»).";
    NET = "the connection", "соединение";
    GAME = "the game", "игра";
    RENDER = "the window", "окно";
    AUDIO = "the sound", "звук";
    PRACTICE = "the practice server", "учебный сервер";
    FETCH = "the downloader", "загрузчик";
    GUEST = "an addon or chips", "аддон или чипы";
    NORMAL = "normally", "в обычном режиме";
    SAFE = "in safe mode", "в безопасном режиме";
    NO_ADDONS = "without addons", "без аддонов";
    NO_SCRIPTS = "without scripts", "без скриптов";
    NO_EFFECTS = "without effects", "без эффектов";
    NO_MODELS = "without models", "без моделей";
    MUTED = "muted", "без звука";
}

impl Language {
    pub fn recovery(self, recovery: &Recovery) -> String {
        match recovery {
            Recovery::Stopped { culprit, deed } => {
                self.fill(STOPPED, &[&plain(culprit), &self.relay(deed)])
            }
            Recovery::Restarted {
                role,
                worker,
                death,
                culprit,
                mode,
            } => {
                let worker = match role {
                    Role::Guest(_) => plain(worker),
                    _ => self.job(*role).to_owned(),
                };
                let (death, mode) = (self.relay(death), self.mode(*role, *mode));
                match culprit {
                    Some(culprit) => self.fill(BLAMED, &[&plain(culprit), &worker, &death, &mode]),
                    None => self.fill(UNBLAMED, &[&worker, &death, &mode]),
                }
            }
        }
    }

    /// What a worker is to the player.
    pub(crate) fn job(self, role: Role) -> &'static str {
        self.say(match role {
            Role::Net => NET,
            Role::Game => GAME,
            Role::Render => RENDER,
            Role::Audio => AUDIO,
            Role::Practice => PRACTICE,
            Role::Fetch => FETCH,
            _ => GUEST,
        })
    }

    pub(crate) fn mode(self, role: Role, mode: Mode) -> &'static str {
        self.say(match (role, mode) {
            (_, Mode::Normal) => NORMAL,
            (Role::Game, Mode::Reduced) => NO_ADDONS,
            (Role::Game, Mode::Minimal) | (Role::Guest(_), Mode::Reduced | Mode::Minimal) => {
                NO_SCRIPTS
            }
            (Role::Render, Mode::Reduced) => NO_EFFECTS,
            (Role::Render, Mode::Minimal) => NO_MODELS,
            (Role::Audio, Mode::Reduced | Mode::Minimal) => MUTED,
            _ => SAFE,
        })
    }
}
