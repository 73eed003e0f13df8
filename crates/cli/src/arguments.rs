//! The command line: Unix flags, mixed with Source's `+name value`.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue};
use clap::{Args, CommandFactory, Parser, Subcommand, value_parser};

const SIZE_RANGE: std::ops::RangeInclusive<u32> = 16..=8192;

#[derive(Debug, Parser)]
#[command(name = "gmod-rs", version, about = "Source RS, a Garry's Mod client")]
#[command(after_help = "+NAME [VALUE]... sets a convar or runs a console command, as in Source.")]
pub struct Arguments {
    /// What to do; the menu if absent
    #[command(subcommand)]
    pub job: Option<Job>,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(Debug, Subcommand)]
pub enum Job {
    /// Start the built-in server and join it
    Practice(Scene),
    /// Run the built-in server alone
    Host {
        /// A loopback address. Port 0 picks a free one
        #[arg(long, value_name = "127.0.0.1:PORT", default_value = "127.0.0.1:27015", value_parser = loopback)]
        listen: SocketAddr,
        #[command(flatten)]
        scene: Scene,
        #[command(flatten)]
        terms: crate::host::Terms,
    },
    /// Join a server
    Connect {
        #[arg(value_name = "HOST:PORT")]
        address: String,
    },
    /// Play a dump or a demo
    Replay { file: PathBuf },
    /// Run one confined worker alone on a file, such as a fuzzer's finding
    Worker {
        kind: crate::lone_worker::Kind,
        #[arg(long, value_name = "FILE")]
        input: PathBuf,
    },
    /// Print a shell's completions of these commands and flags
    Completions { shell: clap_complete::Shell },
    /// Walk a map offline
    Map {
        /// A mounted map, or the path of a .bsp file
        name: String,
    },
    /// Show one model, animated and framed
    Model(crate::model::ModelJob),
    /// Run a console command in the running game of the same --home
    Ctl {
        #[arg(value_name = "COMMAND", required = true)]
        words: Vec<String>,
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
    /// Try the sandbox, the GPU, sound, Steam and the content, and say what to do about each failure
    Doctor {
        /// Print the findings as JSON
        #[arg(long)]
        json: bool,
    },
    /// Look at the mounted content
    #[command(subcommand)]
    Fs(crate::fs::FsCommand),
    /// Query a server, or find out why it cannot be joined
    #[command(subcommand)]
    Net(crate::net::NetCommand),
    /// Run a scenario without a window, and report which contract broke
    Sim(crate::sim::SimJob),
    /// Run scripts
    #[command(subcommand)]
    Lua(LuaJob),
}

#[derive(Debug, Subcommand)]
pub enum LuaJob {
    /// Run a script in a sandboxed game realm on the built-in map
    Run { file: PathBuf },
    /// Print the scripts of the merged lua/ tree, each with its mount
    List,
    /// Rank what scripts need of the API that is not implemented
    ApiReport {
        /// Folders or .gma files; what is mounted and the cache of servers' Lua if absent
        #[arg(value_name = "DIR")]
        places: Vec<PathBuf>,
    },
}

#[derive(Debug, Clone, Parser)]
pub struct Scene {
    /// A mounted map, or the path of a .bsp file
    #[arg(long, value_name = "MAP", default_value = "practice")]
    pub map: String,
    /// Players that walk about by themselves
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = value_parser!(u32).range(..=127))]
    pub bots: u32,
    /// Crates, barrels and balls
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = value_parser!(u32).range(..=7500))]
    pub props: u32,
    /// Ropes between props
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = value_parser!(u32).range(..=2000))]
    pub constraints: u32,
}

impl Default for Scene {
    fn default() -> Self {
        Self::parse_from(["practice"])
    }
}

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Flags {
    /// Mount a game directory or an install's root. Repeatable; the first wins
    #[arg(long = "game", value_name = "DIR", global = true)]
    pub games: Vec<PathBuf>,
    /// Mount an addon folder or .gma. Repeatable
    #[arg(long = "addon", value_name = "PATH", global = true)]
    pub addons: Vec<PathBuf>,
    /// The gamemode to boot where no server sends one [default: sandbox]
    #[arg(long, value_name = "NAME", global = true)]
    pub gamemode: Option<String>,
    /// Keep configuration, caches, logs and the control socket here
    #[arg(long, value_name = "DIR", global = true)]
    pub home: Option<PathBuf>,
    /// No window or sound device; frames are still rendered and sound is still mixed
    #[arg(long, global = true)]
    pub headless: bool,
    /// The frame's size [default: 1280x720]
    #[arg(long, value_name = "WxH", value_parser = size, global = true)]
    pub size: Option<[u32; 2]>,
    /// Quit after this many frames in the world
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), global = true)]
    pub frames: Option<u64>,
    /// Write the last frame as PNG
    #[arg(long, value_name = "FILE", global = true)]
    pub screenshot: Option<PathBuf>,
    /// Write the status as JSON on exit
    #[arg(long, value_name = "FILE", global = true)]
    pub report: Option<PathBuf>,
    /// Record the connection's packets, without the ticket and the password
    #[arg(long, value_name = "FILE", global = true)]
    pub dump: Option<PathBuf>,
    /// The source of all randomness in the game
    #[arg(long, value_name = "N", global = true)]
    pub seed: Option<u64>,
    /// Run the workers without confinement
    #[arg(long, global = true)]
    pub no_sandbox: bool,
}

fn size(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| text.parse().ok().filter(|side| SIZE_RANGE.contains(side));
    (text.split_once(['x', 'X']))
        .and_then(|(width, height)| Some([side(width)?, side(height)?]))
        .ok_or(format!(
            "a size is like 1280x720, each side in {SIZE_RANGE:?}"
        ))
}

fn loopback(text: &str) -> Result<SocketAddr, String> {
    (text.parse().ok())
        .filter(|address: &SocketAddr| address.ip().is_loopback())
        .ok_or("the built-in server listens on loopback only, such as 127.0.0.1:27015".into())
}

pub fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "gmod-rs", &mut script);
    // For bash, the generator spells a name with a hyphen in two ways, and so finds no command's flags.
    let script = String::from_utf8_lossy(&script).replace("gmod__subcmd__rs", "gmod__rs");
    script.into_bytes()
}

/// The flags and the console commands. On wrong usage, prints it and exits with status 2.
pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> (Arguments, Vec<Vec<String>>) {
    let (for_clap, mut commands) = split(arguments);
    let arguments = Arguments::try_parse_from(for_clap).unwrap_or_else(|mut error| {
        if error.get(ContextKind::Usage).is_none() {
            let usage = ContextValue::StyledStr(Arguments::command().render_usage());
            error.insert(ContextKind::Usage, usage);
        }
        error.exit()
    });
    if let Some(name) = &arguments.flags.gamemode {
        commands.insert(0, vec!["gamemode".into(), name.clone()]);
    }
    (arguments, commands)
}

/// Takes out what clap would misread: each `+name` with the words up to the next `+name` or
/// `--flag`, and the words after `ctl`, which may be `+forward` or `-20`.
fn split(arguments: impl IntoIterator<Item = OsString>) -> (Vec<OsString>, Vec<Vec<String>>) {
    let mut arguments = arguments.into_iter();
    let mut for_clap: Vec<OsString> = arguments.next().into_iter().collect();
    let (mut commands, mut for_ctl) = (Vec::<Vec<String>>::new(), Vec::new());
    let (mut job, mut in_command) = (None, false);
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy().into_owned();
        let in_ctl = job.as_deref() == Some("ctl");
        if text == "--" && in_ctl {
            for_ctl.extend(arguments.by_ref());
        } else if text.starts_with("--") || text == "-h" {
            for_clap.push(argument);
            if takes_value(&Arguments::command(), text.trim_start_matches('-')) {
                for_clap.extend(arguments.next());
            }
            in_command = false;
        } else if in_ctl {
            for_ctl.push(argument);
        } else if let Some(name) = text.strip_prefix('+').filter(|name| !name.is_empty()) {
            // Source wants ++forward, which works too.
            let is_button = tier::keys::bound_button(&text).is_some();
            commands.push(vec![if is_button { &text } else { name }.to_owned()]);
            in_command = true;
        } else if let Some(command) = commands.last_mut().filter(|_| in_command) {
            command.push(text);
        } else {
            job.get_or_insert(text);
            for_clap.push(argument);
        }
    }
    if !for_ctl.is_empty() {
        for_clap.push("--".into());
        for_clap.extend(for_ctl);
    }
    (for_clap, commands)
}

fn takes_value(command: &clap::Command, flag: &str) -> bool {
    let mut flags = command.get_arguments();
    flags.any(|known| known.get_long() == Some(flag) && known.get_action().takes_values())
        || command
            .get_subcommands()
            .any(|inner| takes_value(inner, flag))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str) -> (Arguments, Vec<Vec<String>>) {
        parse(line.split(' ').map(OsString::from))
    }

    #[test]
    fn console_commands_mix_with_flags() {
        let (arguments, commands) = parsed("x map a +setpos -1 2 3 +forward --home +h ++jump");
        assert!(matches!(arguments.job, Some(Job::Map { name }) if name == "a"));
        assert_eq!(arguments.flags.home, Some("+h".into()));
        assert_eq!(
            commands,
            [
                vec!["setpos", "-1", "2", "3"],
                vec!["+forward"],
                vec!["+jump"]
            ]
        );
    }

    #[test]
    fn ctl_keeps_its_words() {
        let (arguments, commands) = parsed("x --home ctl ctl bind x +jump -1 --json");
        assert!(commands.is_empty());
        let expected = ["bind", "x", "+jump", "-1"];
        assert!(matches!(arguments.job, Some(Job::Ctl { words, json: true }) if words == expected));
    }
}
