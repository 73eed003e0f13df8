//! Every built-in command, and who may run it.

use tier::privilege::Allowed;

use Handler::{Broker, Console, Realm, Record, Screenshot, Server};

const PLAYER: Allowed = Allowed::PLAYER;
const SCRIPT: Allowed = PLAYER.union(Allowed::GAME_REALM);
const ANYONE: Allowed = Allowed::all();

/// Who carries a command out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Handler {
    Console(Own),
    Broker(Task),
    Screenshot,
    Record,
    Realm,
    Server,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Own {
    Alias,
    Bind,
    Echo,
    Exec,
    Find,
    Help,
    SetSaved,
    Toggle,
    Unbind,
    UnbindAll,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Browse,
    Clear,
    Cmd,
    Connect,
    Disconnect,
    GetPos,
    Input,
    Isolate(bool),
    LuaRun,
    Microphone(bool),
    Map,
    Menu,
    MountArchive,
    Practice,
    LoseDevice,
    DumpTextures,
    Quarantine,
    QuarantineClear,
    Quit,
    Replay,
    Retry,
    Status,
    SteerReplay,
    ToggleConsole,
    WorkerKill,
    WorkerRestart,
    Workers,
}

#[derive(Debug)]
pub struct Command {
    /// The name, then the arguments. Those in brackets are optional.
    pub usage: &'static str,
    pub allowed: Allowed,
    pub handler: Handler,
    pub help: &'static str,
}

impl Command {
    pub fn name(&self) -> &'static str {
        self.usage.split(' ').next().unwrap_or_default()
    }

    pub fn required_arguments(&self) -> usize {
        self.usage
            .split(' ')
            .skip(1)
            .take_while(|word| !word.starts_with('['))
            .count()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        COMMANDS.iter().find(|command| command.name() == name)
    }
}

const fn command(
    usage: &'static str,
    allowed: Allowed,
    handler: Handler,
    help: &'static str,
) -> Command {
    Command {
        usage,
        allowed,
        handler,
        help,
    }
}

#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    command("+voicerecord", PLAYER, Broker(Task::Microphone(true)), "Speak, while the key is held"),
    command("-voicerecord", SCRIPT, Broker(Task::Microphone(false)), "Stop speaking"),
    command("addon_isolate [NAME]", PLAYER, Broker(Task::Isolate(true)), "Run an addon in a process of its own, or list those that do"),
    command("addon_rejoin NAME", PLAYER, Broker(Task::Isolate(false)), "Run an isolated addon with the others again"),
    command("alias [NAME] [COMMANDS]", PLAYER, Console(Own::Alias), "Name a list of commands, or list the names"),
    command("bind [KEY] [COMMANDS]", PLAYER, Console(Own::Bind), "Bind a physical key, or show binds"),
    command("browser_add [HOST:PORT]", PLAYER, Broker(Task::Browse), "Make a server, or the present one, a favourite"),
    command("browser_clear_history", PLAYER, Broker(Task::Browse), "Forget the servers that you have joined"),
    command("browser_list LIST [WORD...]", PLAYER, Broker(Task::Browse), "Ask the servers of favourites, history, lan or internet, and show those that have the words"),
    command("browser_players HOST:PORT", PLAYER, Broker(Task::Browse), "Ask a server who is playing"),
    command("browser_remove [HOST:PORT]", PLAYER, Broker(Task::Browse), "Take a server, or the present one, from the favourites"),
    command("cancelselect", SCRIPT, Realm, "Close the weapon selection"),
    command("clear", PLAYER, Broker(Task::Clear), "Empty the console"),
    command("cmd COMMAND", SCRIPT, Broker(Task::Cmd), "Run a command on the server"),
    command("connect HOST:PORT", PLAYER, Broker(Task::Connect), "Join a server"),
    command("disconnect", SCRIPT.union(Allowed::SERVER), Broker(Task::Disconnect), "Leave the server or the map"),
    command("echo [TEXT]", ANYONE, Console(Own::Echo), "Print text"),
    command("exec FILE", PLAYER, Console(Own::Exec), "Run a file from the configuration folder"),
    command("exit", PLAYER, Broker(Task::Quit), "Leave the game"),
    command("find TEXT", PLAYER, Console(Own::Find), "List the commands and convars that mention a text"),
    command("firstperson", SCRIPT, Realm, "See through your own eyes again"),
    command("getpos", SCRIPT, Broker(Task::GetPos), "Print your position and angles"),
    command("give CLASS", SCRIPT, Server, "Ask the server for a weapon"),
    command("help [NAME]", PLAYER, Console(Own::Help), "Explain a command or convar, or list the commands"),
    command("impulse NUMBER", SCRIPT, Realm, "Send an impulse with the next move"),
    command("input_cursor X Y", PLAYER, Broker(Task::Input), "Move the cursor, while it shows"),
    command("input_key KEY [1|0]", PLAYER, Broker(Task::Input), "Press or release a key or mouse button, or tap it"),
    command("input_text TEXT", PLAYER, Broker(Task::Input), "Type into the panel that has the focus"),
    command("input_wheel NOTCHES", PLAYER, Broker(Task::Input), "Turn the wheel; up is positive"),
    command("invnext", SCRIPT, Realm, "Choose the next weapon"),
    command("invprev", SCRIPT, Realm, "Choose the previous weapon"),
    command("kill", SCRIPT, Realm, "Respawn"),
    command("lastinv", SCRIPT, Realm, "Switch to the weapon that you held before"),
    command("lua_profile [files|reset]", PLAYER, Realm, "Show the time and memory of each addon's Lua, or of each file"),
    command("lua_run_cl CODE", PLAYER, Broker(Task::LuaRun), "Run Lua: offline, in practice, or where the server allows it"),
    command("map NAME", PLAYER, Broker(Task::Map), "Walk a mounted map offline"),
    command("mat_dump_textures [TEXT]", PLAYER, Broker(Task::DumpTextures), "Write the loaded textures, or those whose path has a text, as PNG"),
    command("menu [PAGE]", PLAYER, Broker(Task::Menu), "Open the menu, at home, maps, servers, connect, demos, settings, workers or setup"),
    command("messagemode", SCRIPT, Realm, "Open the chat box"),
    command("messagemode2", SCRIPT, Realm, "Open the chat box, for your team"),
    command("model SETTING [VALUE...]", PLAYER, Realm, "Change what gmod-rs model shows: sequence, pose, flex, skin, body, view, gaze, strip or list"),
    command("mute [PLAYER]", PLAYER, Realm, "Stop hearing a player, or hear them again; or list who is muted"),
    command("noclip", SCRIPT, Realm, "Fly through walls, or stop"),
    command("mount_archive HASH", SCRIPT, Broker(Task::MountArchive), "Mount what game.MountGMA has put in data/mounting"),
    command("owner_allow PLAYER", PLAYER, Realm, "Run a player's chips and outfits again"),
    command("owner_block PLAYER", PLAYER, Realm, "Stop a player's chips and outfits, from now on"),
    command("owner_restart PLAYER", PLAYER, Realm, "Start a player's chips and outfits afresh"),
    command("owners", PLAYER, Realm, "List the owners of chips and the wearers of outfits, with their cost"),
    command("owners_panel", PLAYER, Realm, "The same in a window, with buttons"),
    command("phys_swap", SCRIPT, Realm, "Switch to the gravity gun, or back"),
    command("play SOUND", SCRIPT.union(Allowed::SERVER), Realm, "Play a sound"),
    command("practice [MAP]", PLAYER, Broker(Task::Practice), "Start the built-in server and join it"),
    command("practice_create CLASS [SETTING...]", PLAYER, Server, "Have the built-in server make an entity"),
    command("practice_set INDEX SETTING...", PLAYER, Server, "Have the built-in server change an entity's props"),
    command("practice_remove INDEX", PLAYER, Server, "Have the built-in server remove an entity"),
    command("practice_bots NUMBER", PLAYER, Server, "Have bots leave the built-in server, or join it again"),
    command("practice_props NUMBER", PLAYER, Server, "Have the built-in server remove props, or drop more"),
    command("practice_changelevel MAP", PLAYER, Server, "Have the built-in server change its map"),
    command("practice_chip FILE [SETTING...]", PLAYER, Server, "Have the built-in server place a Starfall chip and its screen before you, or act as its server side"),
    command("practice_outfit PLAYER [FILE]", PLAYER, Server, "Have the built-in server send a player's PAC3 outfit, or take all of them off"),
    command("practice_corrupt_snapshot", PLAYER, Server, "Have the built-in server garble your next snapshot"),
    command("practice_effect NAME", PLAYER, Server, "Have the built-in server play an effect where you look"),
    command("practice_wire [editor]", PLAYER, Server, "Have the built-in server put Wiremod's entities in front of you"),
    command("practice_spawn [crate|barrel|ball|ragdoll]", PLAYER, Server, "Have the built-in server put a thing where you look"),
    command("quarantine", PLAYER, Broker(Task::Quarantine), "List the scripts and assets that are skipped here"),
    command("quarantine_clear [NAME]", PLAYER, Broker(Task::QuarantineClear), "Release all of them, or those whose name has a text"),
    command("quit", PLAYER, Broker(Task::Quit), "Leave the game"),
    command("r_lose_device", PLAYER, Broker(Task::LoseDevice), "Destroy the graphics device, as a driver's reset would"),
    command("replay FILE", PLAYER, Broker(Task::Replay), "Play a dump or a demo from the demos folder"),
    command("replay_camera [recorded|free|PLAYER]", PLAYER, Realm, "Choose the view of a replay, or go to the next"),
    command("replay_pause [0|1]", PLAYER, Broker(Task::SteerReplay), "Pause the replay, or go on"),
    command("replay_seek PLACE", PLAYER, Broker(Task::SteerReplay), "Go to 90 or 1:30, step by +10 or -10, or go to 50%"),
    command("replay_speed FACTOR", PLAYER, Broker(Task::SteerReplay), "Replay faster or slower"),
    command("retry", PLAYER.union(Allowed::SERVER), Broker(Task::Retry), "Join the last server, or load the last map, again"),
    command("say TEXT", SCRIPT, Server, "Chat"),
    command("say_team TEXT", SCRIPT, Server, "Chat with your team"),
    command("scenario_record [FILE]", PLAYER, Record, "Restart the practice game, and write down what you do as a scenario"),
    command("scenario_stop [FILE]", PLAYER, Record, "End the recording, and save it"),
    command("screenshot [FILE]", PLAYER, Screenshot, "Write the frame as PNG"),
    command("seta NAME VALUE", PLAYER, Console(Own::SetSaved), "Set a convar, even one that no script has created yet"),
    command("setang PITCH YAW [ROLL]", SCRIPT, Realm, "Turn the view"),
    command("setpos X Y Z", SCRIPT, Realm, "Teleport, if the server allows it"),
    command("slot0", SCRIPT, Realm, "Choose a weapon of slot 10"),
    command("slot1", SCRIPT, Realm, "Choose a weapon of slot 1"),
    command("slot2", SCRIPT, Realm, "Choose a weapon of slot 2"),
    command("slot3", SCRIPT, Realm, "Choose a weapon of slot 3"),
    command("slot4", SCRIPT, Realm, "Choose a weapon of slot 4"),
    command("slot5", SCRIPT, Realm, "Choose a weapon of slot 5"),
    command("slot6", SCRIPT, Realm, "Choose a weapon of slot 6"),
    command("slot7", SCRIPT, Realm, "Choose a weapon of slot 7"),
    command("slot8", SCRIPT, Realm, "Choose a weapon of slot 8"),
    command("slot9", SCRIPT, Realm, "Choose a weapon of slot 9"),
    command("spectate [MODE]", SCRIPT, Server, "Watch other players, or play again"),
    command("status", PLAYER, Broker(Task::Status), "Show the connection, the map and the workers"),
    command("stopsound", SCRIPT.union(Allowed::SERVER), Realm, "Stop every sound"),
    command("thirdperson", SCRIPT, Realm, "See yourself from behind, where the server allows it"),
    command("toggle CONVAR", PLAYER, Console(Own::Toggle), "Switch a convar between 0 and 1"),
    command("toggleconsole", PLAYER, Broker(Task::ToggleConsole), "Open or close the console"),
    command("unbind KEY", PLAYER, Console(Own::Unbind), "Remove a bind"),
    command("unbindall", PLAYER, Console(Own::UnbindAll), "Remove every bind"),
    command("use CLASS", SCRIPT.union(Allowed::SERVER), Realm, "Switch to a weapon"),
    command("vgui_point TEXT", PLAYER, Realm, "Move the cursor to the panel that has this text, name, tooltip or model"),
    command("worker_kill NAME", PLAYER, Broker(Task::WorkerKill), "Kill a worker, to see it recover"),
    command("worker_restart NAME", PLAYER, Broker(Task::WorkerRestart), "Restart a worker, out of safe mode"),
    command("workers", PLAYER, Broker(Task::Workers), "List the workers"),
];

/// Who may hold or release a button, as with `+forward`.
pub const BUTTONS_ALLOWED: Allowed = SCRIPT;
