//! Turns how the workers fared into verdicts and advice.

use broker::{Checkup, SteamStatus, Trial};
use serde::Serialize;
use shm_protocol::control::{Device, TEXT_LIMIT};
use shm_protocol::setup::Role::{self, Audio, Game, Net, Render};
use tier::mounts::{MountTable, Provenance};
use tier::text::plain;

const NAMED_PROBLEMS: usize = 5;
/// With one of these, a worker could leave its confinement.
const WEIGHTY_CALLS: [&str; 8] = [
    "socket", "connect", "execve", "execveat", "fork", "vfork", "clone", "ptrace",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It was not tried.
    Skip,
    Ok,
    /// The game runs, with less.
    Warn,
    /// The game cannot run.
    Fail,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Skip => "skip",
            Self::Ok => "ok",
            Self::Warn => "warn",
            Self::Fail => "FAIL",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Status,
    pub found: String,
    pub advice: Vec<String>,
    pub refused_calls: Vec<String>,
    /// The shell command that starts the game with those allowed, which saves that.
    pub allow: Option<String>,
    /// The worker whose refused calls belong here.
    #[serde(skip)]
    role: Option<Role>,
}

impl Check {
    fn new(
        name: &'static str,
        role: Option<Role>,
        status: Status,
        found: impl Into<String>,
    ) -> Self {
        Self {
            name,
            status,
            found: found.into(),
            advice: Vec::new(),
            refused_calls: Vec::new(),
            allow: None,
            role,
        }
    }

    fn advise(mut self, status: Status, advice: impl Into<String>) -> Self {
        self.status = self.status.max(status);
        self.advice.push(advice.into());
        self
    }

    /// Adds the refused calls, and makes what workers said safe to print.
    pub fn finish(mut self, checkup: &Checkup, again: &str) -> Self {
        let refused = self.role.map(|role| trial(checkup, role));
        if let Some(trial) = refused.filter(|it| !it.refused_calls.is_empty()) {
            self = self.with_refusals(trial, again);
        }
        for text in self.advice.iter_mut().chain([&mut self.found]) {
            *text = plain(text, TEXT_LIMIT);
        }
        self
    }

    fn with_refusals(mut self, trial: &Trial, again: &str) -> Self {
        let (worker, calls) = (trial.role.name(), trial.refused_calls.join(", "));
        self.refused_calls.clone_from(&trial.refused_calls);
        let refused = format!(
            "The sandbox refused {worker} these system calls: {calls}. Please report that."
        );
        self = self.advise(Status::Warn, refused);
        let allowed = trial.allowed_calls.split([' ', ',']);
        let wanted = allowed.chain(trial.refused_calls.iter().map(String::as_str));
        let wanted = Vec::from_iter(wanted.filter(|call| sandbox::is_call(call))).join(" ");
        if !matches!(trial.role, Render | Audio) || wanted.is_empty() {
            return self.advise(
                Status::Warn,
                "No setting allows them. --no-sandbox runs without protection.",
            );
        }
        if let Some(call) = trial
            .refused_calls
            .iter()
            .find(|it| WEIGHTY_CALLS.contains(&it.as_str()))
        {
            self = self.advise(
                Status::Warn,
                format!("Allowing {call} gives up that worker's confinement."),
            );
        }
        let game = again.replacen(" doctor", "", 1);
        self.allow = Some(format!("{game} +sandbox_allow_{worker} '{wanted}'"));
        self.advise(
            Status::Warn,
            "If something does not work, this line allows them from now on:",
        )
    }
}

fn trial(checkup: &Checkup, role: Role) -> &Trial {
    let found = checkup.trials.iter().find(|trial| trial.role == role);
    found.expect("a checkup tries net, the realm, render and audio")
}

/// Nothing is tried without confinement unless the player says so.
pub fn unconfinable(reason: &str, again: &str) -> Vec<Check> {
    let sandbox = Check::new("sandbox", None, Status::Fail, reason)
        .advise(Status::Fail, "Use Linux 5.13 or later, with landlock in /sys/kernel/security/lsm; the lsm= boot parameter adds it.")
        .advise(Status::Fail, format!("To check the rest without confinement: {again} --no-sandbox"));
    let skipped = |name| Check::new(name, None, Status::Skip, "not tried without the sandbox");
    [sandbox]
        .into_iter()
        .chain(["gpu", "audio", "steam", "content"].map(skipped))
        .collect()
}

pub fn sandbox(checkup: &Checkup, confined: bool) -> Check {
    let check = |status, found: String| Check::new("sandbox", Some(Net), status, found);
    let sealed = || {
        checkup
            .trials
            .iter()
            .filter(|it| it.is_filtered == Some(true))
    };
    // Net needs nothing but its confinement, so its failure is that of the confinement.
    let net = trial(checkup, Net);
    if !confined {
        return check(Status::Warn, "off, because of --no-sandbox".into()).advise(
            Status::Warn,
            "Servers, scripts and content can do all that you can.",
        );
    }
    if net.death.is_some() || net.is_filtered != Some(true) {
        let reason = net.death.as_deref().unwrap_or("it has no filter");
        return check(
            Status::Fail,
            format!("a worker could not be confined: {reason}"),
        )
        .advise(
            Status::Fail,
            "A container must allow seccomp and Landlock. --no-sandbox runs without protection.",
        );
    }
    let names = Vec::from_iter(sealed().map(|it| it.role.name())).join(", ");
    let found = check(Status::Ok, format!("Landlock and seccomp confined {names}"));
    match sealed().all(|it| it.is_monitored) {
        true => found,
        false => found.advise(
            Status::Warn,
            "A container holds the only seccomp listener, so refused calls have no names, and a driver may fail. Run the game outside it.",
        ),
    }
}

pub fn gpu(checkup: &Checkup, is_headless: bool, lacks_display: bool) -> Check {
    let check = |status, found: String| Check::new("gpu", Some(Render), status, found);
    let render = trial(checkup, Render);
    let stopped = checkup.outcome.as_ref().err();
    let device = match &render.device {
        Some(Device::Hardware(name) | Device::Software(name)) => Some(name),
        _ => None,
    };
    let Some(name) = device else {
        let reason = render
            .death
            .as_ref()
            .or(stopped)
            .map_or("it said nothing", String::as_str);
        return check(Status::Fail, format!("the renderer could not start: {reason}"))
            .advise(Status::Fail, "Install the Vulkan driver of your GPU (mesa-vulkan-drivers, or NVIDIA's) and libvulkan1.")
            .advise(Status::Fail, "If vulkaninfo works, and the doctor does with --no-sandbox, please report this output.");
    };
    if let Some(reason) = render
        .death
        .as_ref()
        .or(stopped.filter(|_| checkup.entered))
    {
        return check(Status::Fail, format!("{name} opened, but the renderer stopped: {reason}"))
            .advise(Status::Fail, "Update the driver, or try +r_preset classic. If the doctor passes with --no-sandbox, please report this output.");
    }
    let place = if is_headless || lacks_display {
        "off screen"
    } else {
        "in a window"
    };
    let mut found = match checkup.entered {
        true => check(Status::Ok, format!("{name} drew the built-in map {place}")),
        false => check(
            Status::Ok,
            format!("{name} opened {place}, and had no map to draw"),
        ),
    };
    if matches!(render.device, Some(Device::Software(_))) {
        found = found.advise(
            Status::Warn,
            "That draws on the processor, which is slow. Install the Vulkan driver of your GPU.",
        );
    }
    if lacks_display {
        found = found.advise(Status::Warn, "There is no display, so the game runs only headless. Start it from a Wayland or X11 desktop.");
    }
    found
}

pub fn audio(checkup: &Checkup, is_headless: bool) -> Check {
    let check = |status, found: String| Check::new("audio", Some(Audio), status, found);
    let audio = trial(checkup, Audio);
    let problem = match (&audio.death, &audio.device) {
        (Some(death), _) => format!("the mixer stopped: {death}"),
        _ if is_headless => return check(Status::Skip, "--headless opens no device".into()),
        (_, Some(Device::Hardware(name))) if audio.frames > 0 => {
            return check(Status::Ok, format!("{name} took the mixer's sound"));
        }
        (_, Some(Device::Hardware(name))) => format!("{name} opened, but took no sound"),
        (_, Some(Device::Software(name))) => format!("SDL's {name} driver plays nothing"),
        (_, Some(Device::Missing(reason))) => format!("there is no sound device: {reason}"),
        (_, None) => "the mixer did not start".into(),
    };
    check(Status::Warn, problem).advise(
        Status::Warn,
        "The game will be silent. Start PipeWire or PulseAudio, install libpulse0, and unset SDL_AUDIO_DRIVER.",
    )
}

pub fn steam(steam: &SteamStatus) -> Check {
    match &steam.persona {
        Some(persona) => Check::new("steam", None, Status::Ok, format!("running, for {persona}")),
        None => Check::new("steam", None, Status::Warn, steam.problem.as_deref().unwrap_or("it did not answer"))
            .advise(Status::Warn, "Internet servers and the Workshop need Steam: start it, with an account that owns Garry's Mod."),
    }
}

pub fn content(
    checkup: &Checkup,
    table: &MountTable,
    unmountable: Option<String>,
    damage: Option<String>,
) -> Check {
    let check = |status, found: String| Check::new("content", Some(Game), status, found);
    if let Some(reason) = unmountable {
        return check(Status::Fail, reason)
            .advise(Status::Fail, "Correct --game or --addon, or leave it out.");
    }
    let stopped = checkup.outcome.as_ref().err().filter(|_| !checkup.entered);
    if let Some(reason) = trial(checkup, Game).death.as_ref().or(stopped) {
        return check(
            Status::Fail,
            format!("the built-in map could not be played: {reason}"),
        )
        .advise(
            Status::Fail,
            "gmod-rs fs doctor names damaged files. Try without your addons, too.",
        );
    }
    let game = table
        .mounts
        .iter()
        .find(|it| it.provenance == Provenance::Game);
    let source = game.map_or("the built-in content".into(), |it| {
        it.path.display().to_string()
    });
    let (mounts, scripts) = (table.mounts.len(), checkup.scripts_loaded);
    let mut found = check(
        Status::Ok,
        format!("{source}; mounts: {mounts}, scripts run: {scripts}"),
    );
    if game.is_none() {
        found = found.advise(Status::Warn, "No game was found, so servers' maps and models will be missing. Install Garry's Mod through Steam, or name its folder with --game DIR.");
    }
    let unread = Vec::from_iter(table.warnings.iter().chain(&damage));
    let problems = unread.iter().copied().chain(&checkup.script_errors);
    for problem in problems.take(NAMED_PROBLEMS) {
        found = found.advise(Status::Warn, problem.lines().next().unwrap_or_default());
    }
    if !unread.is_empty() {
        found = found.advise(Status::Warn, "gmod-rs fs doctor checks every file.");
    }
    if let errors @ 1.. = checkup.script_errors.len() {
        found = found.advise(
            Status::Warn,
            format!("Errors in scripts: {errors}. Update or remove their addons."),
        );
    }
    found
}
