//! `gmod-rs host`: the built-in server alone.

use std::net::{SocketAddr, UdpSocket};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use practice::Hosting;
use protocol::entity::Variable;
use shm_protocol::setup::PracticeScene;
use tier::mounts::MountTable;
use vfs::Vfs;

use crate::arguments::{Flags, Scene};
use crate::content;

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "What the server demands and offers")]
pub struct Terms {
    /// The name that server lists show
    #[arg(long, value_name = "TEXT", value_parser = name)]
    hostname: Option<String>,
    /// Admit only players who give this password
    #[arg(long, value_name = "TEXT")]
    password: Option<String>,
    /// State and demand this version of the game
    #[arg(long, value_name = "VERSION")]
    game_version: Option<String>,
    /// Demand this send-table CRC
    #[arg(long, value_name = "CRC", value_parser = crc, allow_negative_numbers = true)]
    sendtable_crc: Option<u32>,
    /// Send the tables to a client with another CRC, as with sv_sendtables 1
    #[arg(long)]
    send_tables: bool,
    /// The server's SteamID
    #[arg(long, value_name = "N")]
    steam_id: Option<u64>,
    /// Say that the server is secured by VAC
    #[arg(long)]
    secure: bool,
    /// Refuse players who bring no Steam ticket
    #[arg(long)]
    require_ticket: bool,
    /// The web folder that holds the downloads, as sv_downloadurl
    #[arg(long, value_name = "URL")]
    download_url: Option<String>,
    /// List a file or a Workshop id for download, besides the map. Repeatable
    #[arg(long = "downloadable", value_name = "PATH")]
    downloadables: Vec<String>,
    /// Send the listed files that are mounted here over the game's own connection
    #[arg(long)]
    allow_download: bool,
    /// Send the scripts in this folder to players, as their lua/ folder
    #[arg(long, value_name = "DIR")]
    lua: Option<PathBuf>,
    /// Pool a net message's name, and send each such message back to its sender. Repeatable
    #[arg(long, value_name = "NAME")]
    net_echo: Vec<String>,
    /// Answer a player's command with SendLua, as in "gm_showhelp=OpenMenu()". Repeatable
    #[arg(long, value_name = "COMMAND=CODE", value_parser = answer)]
    send_lua: Vec<(String, String)>,
    /// Set a global NW and NW2 variable: a number, true, false or text. Repeatable
    #[arg(long = "global", value_name = "NAME=VALUE", value_parser = global)]
    globals: Vec<(String, Variable)>,
}

const NAME_LIMIT: usize = 255;
const SENT_LUA_LIMIT: usize = 6000;

fn name(text: &str) -> Result<String, &'static str> {
    (text.len() <= NAME_LIMIT)
        .then(|| text.into())
        .ok_or("a name takes at most 255 bytes")
}

fn crc(text: &str) -> Result<u32, &'static str> {
    protocol::parse_word(text).ok_or("expected a 32-bit number, such as 0x546B7A01")
}

fn answer(text: &str) -> Result<(String, String), &'static str> {
    let (command, code) = text.split_once('=').ok_or("expected COMMAND=CODE")?;
    let fits = code.len() <= SENT_LUA_LIMIT;
    let answer = fits.then(|| (command.to_ascii_lowercase(), code.into()));
    answer.ok_or("SendLua takes at most 6000 bytes; put the rest in a file under --lua")
}

fn global(text: &str) -> Result<(String, Variable), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    let typed =
        (value.parse().ok().map(Variable::Bool)).or(value.parse().ok().map(Variable::Float));
    Ok((name.into(), typed.unwrap_or(Variable::Text(value.into()))))
}

impl Terms {
    fn hosting(self, mounts: &MountTable, map: &str) -> Result<Hosting> {
        let usual = Hosting::default();
        let mut files = usual.files;
        if self.allow_download {
            let vfs = Vfs::open(mounts);
            let listed = self
                .downloadables
                .iter()
                .map(|path| path.replace('\\', "/"));
            for path in listed.chain([format!("maps/{map}.bsp")]) {
                files.extend(vfs.read(&path).ok().map(|bytes| (path, bytes.to_vec())));
            }
        }
        Ok(Hosting {
            name: self.hostname,
            password: self.password.unwrap_or_default(),
            version: self.game_version.unwrap_or(usual.version),
            send_table_crc: self.sendtable_crc.unwrap_or(usual.send_table_crc),
            send_tables: self.send_tables,
            steam_id: self.steam_id.unwrap_or(usual.steam_id),
            vac_secure: self.secure,
            needs_ticket: self.require_ticket,
            download_url: self.download_url.unwrap_or_default(),
            downloadables: self.downloadables,
            files,
            lua: self.lua.as_deref().map_or(Ok(Vec::new()), read_scripts)?,
            echoed_net_messages: self.net_echo,
            sent_lua: self.send_lua.into_iter().collect(),
            globals: self.globals,
            ..usual
        })
    }
}

fn read_scripts(folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let mut scripts = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry
            .context("cannot read the folder of --lua")?
            .into_path();
        if path.extension().is_some_and(|it| it == "lua") && path.is_file() {
            let source = std::fs::read(&path);
            let source = source.with_context(|| format!("cannot read {}", path.display()))?;
            scripts.push((
                format!("lua/{}", path.strip_prefix(folder)?.display()),
                source,
            ));
        }
    }
    Ok(scripts)
}

/// Serves until the process is ended.
pub fn run(
    listen: SocketAddr,
    scene: Scene,
    terms: Terms,
    flags: &Flags,
    commands: &[Vec<String>],
) -> Result<()> {
    broker::log::install(false);
    let mut mounts = content::plan(flags, commands, true)?;
    content::log(&mounts);
    content::provide_map(&scene.map, flags)?;
    let mut scene = PracticeScene::from(scene);
    scene.map = content::admit_map(&scene.map, &mut mounts);
    let hosting = terms.hosting(&mounts, &scene.map)?;
    let socket = UdpSocket::bind(listen).with_context(|| format!("cannot listen on {listen}"))?;
    println!("listening on {}", socket.local_addr()?);
    let seed = flags.seed.unwrap_or_default();
    match practice::serve_hosting(&socket, &mounts, &scene, seed, hosting)? {}
}
