//! `practice_chip`: places a Starfall chip and its screen, and sends its code as Starfall's server would.

mod server_side;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use glam::Vec3;
use protocol::bits::BitWriter;
use protocol::entity::Value;

use super::Server;
use super::streams::compress;
pub(super) use server_side::{Chip, Upload, is_from_chip};

const USAGE: &str =
    "Usage: practice_chip FILE [owner=INDEX] [at=RIGHT,UP,AHEAD] [screen=MODEL] [hud]";
/// Where a chip's files are looked for, in the mounts.
const FOLDERS: [&str; 2] = ["starfall", "lua/starfall/examples"];
/// What the client sends or is sent while it runs chips or the editor.
const MESSAGES: [&str; 10] = [
    "SF_netmessage",
    "starfall_docs",
    "starfall_editor_status",
    "starfall_error",
    "starfall_hud_set_enabled",
    "starfall_processor_clinit",
    "starfall_processor_download",
    "starfall_processor_kill",
    "starfall_processor_link",
    "starfall_processor_used",
];
const SCREEN_MODEL: &str = "models/practice/crate.mdl";
const CHIP_MODEL: &str = "models/spacecode/sfchip.mdl";
const FILE_LIMIT: usize = 64;
const BYTE_LIMIT: usize = 4 << 20;
const EYE_HEIGHT: f32 = 64.0;
/// A server's boxes are larger than their models, and Starfall places a screen by that.
const PADDING: f32 = 0.5;
const ENTITY_BITS: u32 = 13;
const HUD_TICKS: protocol::Tick = 20;

struct Wishes<'a> {
    file: &'a str,
    owner: usize,
    /// From the player's eyes.
    at: Vec3,
    screen: &'a str,
    has_hud: bool,
}

fn parse_place(text: &str) -> Option<Vec3> {
    let axis = |it: &str| it.parse().ok().filter(|it: &f32| it.abs() < 8192.0);
    let axes = text.split(',').map(axis).collect::<Option<Vec<f32>>>()?;
    <[f32; 3]>::try_from(axes).ok().map(Vec3::from)
}

fn parse(line: &str, own_index: usize) -> Result<Wishes<'_>> {
    let mut words = line.split_whitespace().map(|it| it.trim_matches('"'));
    let mut wishes = Wishes {
        file: words.next().context(USAGE)?,
        owner: own_index,
        at: Vec3::new(0.0, 0.0, 64.0),
        screen: SCREEN_MODEL,
        has_hud: false,
    };
    for word in words {
        match word.split_once('=').unwrap_or((word, "")) {
            ("owner", index) => wishes.owner = index.parse().context(USAGE)?,
            ("at", place) => wishes.at = parse_place(place).context(USAGE)?,
            ("screen", model) => wishes.screen = model,
            ("hud", "") => wishes.has_hud = true,
            _ => bail!(USAGE),
        }
    }
    Ok(wishes)
}

/// Starfall's archive: a zero, the number of files, each one's name and size, then their contents.
fn archive(files: &BTreeMap<String, Vec<u8>>) -> Vec<u8> {
    let number = |it: usize| (it as u32).to_le_bytes();
    let mut bytes = [number(0), number(files.len())].concat();
    for (name, code) in files {
        bytes.extend(
            [
                &number(name.len())[..],
                name.as_bytes(),
                &number(code.len()),
            ]
            .concat(),
        );
    }
    bytes.extend(files.values().flatten());
    bytes
}

impl Server {
    /// A client cannot send a message whose name is not pooled.
    pub(super) fn welcome_starfall(&mut self) -> Result<()> {
        for name in MESSAGES.iter().filter(|_| self.vfs.exists(CHIP_MODEL)) {
            self.level.tables.network_string(name)?;
        }
        Ok(())
    }

    /// Returns what to tell the player in this slot.
    fn place_chip(&mut self, slot: usize, line: &str) -> Result<String> {
        let wishes = parse(line, slot + 1)?;
        let files = self.gather_chip(wishes.file)?;
        let is_owner = wishes.owner == 0 || self.level.player(wishes.owner - 1).is_some();
        ensure!(
            is_owner,
            "Entity {} is neither a player nor the world",
            wishes.owner
        );
        let (center, yaw) = self.before_player(slot, wishes.at)?;
        // A screen is on top of its model.
        let facing = Vec3::new(0.0, (yaw - 90.0).rem_euclid(360.0), 90.0);
        let upright = Vec3::Y * yaw.rem_euclid(360.0);
        let chip = self.create_part("processor", CHIP_MODEL, center - Vec3::Z * 32.0, upright)?;
        self.set_by_hand(&format!("{chip} nw:SFPP=entity:{}", wishes.owner))?;
        self.newest_chip = Chip::new(chip, wishes.owner, self.level.handle(chip));

        let mut message = BitWriter::new();
        for index in [chip, wishes.owner] {
            message.bit(true);
            self.write_lasting_entity(&mut message, index)?;
        }
        // It is no superuser's.
        message.bit(false);
        message.string(wishes.file);
        self.write_stream(&mut message, compress(&archive(&files))?)?;
        self.send_net_message("starfall_processor_download", message.reader())?;

        if wishes.screen != "none" {
            let screen = self.create_part("screen", wishes.screen, center, facing)?;
            self.newest_chip.screen = Some((screen, self.level.handle(screen)));
            message.clear();
            self.write_lasting_entity(&mut message, screen)?;
            self.write_lasting_entity(&mut message, chip)?;
            self.send_net_message("starfall_processor_link", message.reader())?;
        }
        if wishes.has_hud {
            self.due_huds
                .push((self.tick + HUD_TICKS, [slot + 1, chip]));
        }
        Ok(format!("Created chip {chip}"))
    }

    /// The place that is so far right, up and ahead of a player's eyes, and the way that they face.
    fn before_player(&self, slot: usize, at: Vec3) -> Result<(Vec3, f32)> {
        let player = self.level.player(slot).context("You are not in the game")?;
        let (yaw, eyes) = (player.angles.y, player.state.origin + Vec3::Z * EYE_HEIGHT);
        let offset = collision::rotation(Vec3::Y * yaw) * Vec3::new(at.z, -at.x, at.y);
        Ok((eyes + offset, yaw))
    }

    /// The message names the chip by its index alone, so it waits until clients have that entity.
    pub(super) fn connect_huds(&mut self) {
        let tick = self.tick;
        for (_, [player, chip]) in Vec::from_iter(self.due_huds.extract_if(.., |it| it.0 <= tick)) {
            let mut message = BitWriter::new();
            for index in [player, chip, 0] {
                message.bits(index as u32, ENTITY_BITS);
            }
            message.bit(true);
            // Its name is pooled already, so this cannot fail.
            let _ = self.send_net_message("starfall_hud_set_enabled", message.reader());
        }
    }

    fn create_part(&mut self, kind: &str, model: &str, at: Vec3, angles: Vec3) -> Result<usize> {
        let file = self.vfs.read(model).ok();
        let file = file.with_context(|| format!("There is no {model}; is Starfall mounted?"))?;
        let (least, most) = formats::mdl::Mdl::parse(&file)?.hull();
        let triple = |it: Vec3| format!("{},{},{}", it.x, it.y, it.z);
        let (at, angles, id) = (triple(at), triple(angles), self.tick % (1 << 23) + 1);
        let (least, most) = (triple(least - PADDING), triple(most + PADDING));
        let class = match kind {
            "prop" => "CDynamicProp m_RealClassName=string:prop_physics".into(),
            _ => format!(
                "CSENT_anim m_strScriptName=starfall_{kind} m_RealClassName=string:starfall_{kind}"
            ),
        };
        self.create_from(&format!(
            "{class} m_nModelIndex=model:{model} m_vecOrigin={at} m_angRotation={angles} \
             m_iCreationID={id} m_vecMins={least} m_vecMaxs={most}"
        ))
    }

    /// An index, and a number that tells the entity from others that have had it.
    fn write_lasting_entity(&mut self, message: &mut BitWriter, index: usize) -> Result<()> {
        let entity = self.level.copies_of(index)?[0].clone();
        let prop = self.blueprints.prop(&entity, "m_iCreationID").ok();
        message.u16(index as u16);
        message.u32(match prop.and_then(|it| entity.values(&it).next()) {
            Some(Value::Int(id)) => id as u32,
            _ => 0,
        });
        Ok(())
    }

    /// A file, and those that it names with `--@include` and `--@includedata`.
    fn gather_chip(&self, main: &str) -> Result<BTreeMap<String, Vec<u8>>> {
        let (mut files, mut wanted) = (BTreeMap::new(), vec![main.to_owned()]);
        while let Some(name) = wanted.pop() {
            if files.contains_key(&name) {
                continue;
            }
            let mut paths = FOLDERS.iter().map(|folder| format!("{folder}/{name}"));
            let file = paths.find_map(|path| self.vfs.file(&path).filter(|_| !name.contains("..")));
            let file =
                file.with_context(|| format!("There is no {name} in {}", FOLDERS.join(" or ")))?;
            let bytes = files.values().map(Vec::len).sum::<usize>() as u64 + file.size();
            ensure!(
                files.len() < FILE_LIMIT && bytes <= BYTE_LIMIT as u64,
                "{main} is too large"
            );
            let code = file.read()?.to_vec();
            for line in String::from_utf8_lossy(&code).lines() {
                if let Some(("--@include" | "--@includedata", other)) = line.trim().split_once(' ')
                {
                    wanted.push(other.trim().to_owned());
                }
            }
            files.insert(name, code);
        }
        Ok(files)
    }
}
