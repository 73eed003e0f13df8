//! The weapons that this server can give.
//!
//! It runs no Lua. Of a scripted weapon it reads the settings that are written as plain values, and
//! treats it as a simple gun with those.

use anyhow::{Result, ensure};
use vfs::Vfs;
use weapons::{Firearm, Rhythm};

pub const CAMERA: &str = "gmod_camera";
pub const PHYSGUN: &str = "weapon_physgun";
pub const PISTOL: &str = "weapon_pistol";
pub const TOOLGUN: &str = "gmod_tool";
const ANCESTOR_LIMIT: usize = 8;
/// The first kinds of ammunition, whose ids count from 1.
const AMMO: [&str; 7] = [
    "ar2",
    "ar2altfire",
    "pistol",
    "smg1",
    "357",
    "xbowbolt",
    "buckshot",
];
const PISTOL_AMMO: u8 = 3;

pub struct Spec {
    pub class: String,
    pub server_class: &'static str,
    pub view_model: String,
    pub world_model: String,
    pub hold_type: String,
    pub firearm: Option<Firearm>,
    pub damage: u32,
    pub ammo: Option<u8>,
    pub spare_rounds: i32,
}

/// A weapon's source, and then that of its bases.
struct Script(String);

impl Script {
    fn read(class: &str, vfs: &Vfs) -> Self {
        let (mut script, mut class) = (Self(String::new()), class.to_owned());
        for _ in 0..ANCESTOR_LIMIT {
            let mut own = Self(String::new());
            for root in [
                "lua",
                "gamemodes/sandbox/entities",
                "gamemodes/base/entities",
            ] {
                for ending in [".lua", "/shared.lua", "/init.lua"] {
                    let source = vfs.read(&format!("{root}/weapons/{class}{ending}"));
                    own.0
                        .extend(source.iter().map(|it| String::from_utf8_lossy(it) + "\n"));
                }
            }
            script.0 += &own.0;
            match own.setting("Base").unwrap_or("weapon_base") {
                base if base != class && !own.0.is_empty() => class = base.to_owned(),
                _ => break,
            }
        }
        script
    }

    /// The word or string after the first `start` that the signs of `between` follow.
    fn after(&self, start: &str, between: &[&str]) -> Option<&str> {
        self.0.split(start).skip(1).find_map(|rest| {
            let rest = (between.iter())
                .try_fold(rest, |rest, sign| rest.trim_start().strip_prefix(sign))?;
            let rest = rest.trim_start().trim_start_matches("Model(").trim_start();
            match rest.strip_prefix('"') {
                Some(text) => text.split('"').next(),
                None => rest.split([' ', '\t', '\r', '\n', ')', ';', ',']).next(),
            }
        })
    }

    fn setting(&self, name: &str) -> Option<&str> {
        self.after(&format!("SWEP.{name}"), &["="])
    }

    fn number(&self, name: &str) -> Option<f64> {
        (self.setting(name)?.parse().ok()).filter(|it: &f64| it.abs() < 1.0e4)
    }
}

impl Spec {
    fn built_in(
        class: &str,
        server_class: &'static str,
        models: [&str; 2],
        hold_type: &str,
    ) -> Self {
        let [view_model, world_model] = models.map(|it| format!("models/weapons/{it}.mdl"));
        Self {
            class: class.into(),
            server_class,
            view_model,
            world_model,
            hold_type: hold_type.into(),
            firearm: None,
            damage: 12,
            ammo: None,
            spare_rounds: 0,
        }
    }

    pub fn find(class: &str, vfs: &Vfs) -> Result<Self> {
        let pistol =
            |server_class| Self::built_in(class, server_class, ["c_pistol", "w_pistol"], "pistol");
        Ok(match class {
            PHYSGUN => Self::built_in(
                class,
                "CWeaponPhysGun",
                ["c_superphyscannon", "w_physics"],
                "physgun",
            ),
            TOOLGUN => Self::built_in(class, "CWeaponSWEP", ["c_toolgun", "w_toolgun"], "revolver"),
            PISTOL => Self {
                firearm: Some(Firearm::PISTOL),
                ammo: Some(PISTOL_AMMO),
                spare_rounds: 150,
                ..pistol("CWeaponPistol")
            },
            // It is held before the eyes, where nothing of it shows.
            CAMERA => Self {
                view_model: String::new(),
                firearm: None,
                ..pistol("CWeaponSWEP").scripted(vfs)?
            },
            _ => pistol("CWeaponSWEP").scripted(vfs)?,
        })
    }

    fn scripted(self, vfs: &Vfs) -> Result<Self> {
        let class = &self.class;
        let is_name = (1..64).contains(&class.len())
            && class
                .bytes()
                .all(|it| it.is_ascii_alphanumeric() || it == b'_');
        ensure!(is_name, "Usage: give WEAPON_CLASS");
        let script = Script::read(class, vfs);
        ensure!(
            !script.0.is_empty(),
            "The practice server has no {class}: only {PHYSGUN}, {PISTOL}, {TOOLGUN} and the scripted weapons that are mounted"
        );
        let model = |name, fallback: String| {
            let path = script.setting(name).map(str::to_ascii_lowercase);
            path.filter(|it| it.ends_with(".mdl") && vfs.exists(it))
                .unwrap_or(fallback)
        };
        let kind = script
            .setting("Primary.Ammo")
            .unwrap_or_default()
            .to_ascii_lowercase();
        let ammo = AMMO
            .iter()
            .position(|it| *it == kind)
            .map(|it| it as u8 + 1);
        let clip_size = script.number("Primary.ClipSize").unwrap_or(-1.0) as i32;
        let delay = script.after("SetNextPrimaryFire", &["(", "CurTime()", "+"]);
        let delay = script
            .number("Primary.Delay")
            .or_else(|| delay?.parse().ok().filter(|it| (0.0..60.0).contains(it)));
        let is_automatic = script.setting("Primary.Automatic") == Some("true");
        let hold_type = script
            .setting("HoldType")
            .or(script.after("SetHoldType", &["("]));
        Ok(Self {
            view_model: model("ViewModel", self.view_model),
            world_model: model("WorldModel", self.world_model),
            hold_type: hold_type
                .filter(|it| it.len() < 16)
                .unwrap_or("pistol")
                .into(),
            firearm: Some(Firearm {
                rhythm: if is_automatic {
                    Rhythm::Held
                } else {
                    Rhythm::Single
                },
                delay: delay.unwrap_or(0.0),
                clip_size: clip_size.max(-1),
                pellets: ammo.is_some().into(),
                kick: [0.0; 3],
                ..Firearm::PISTOL
            }),
            damage: script
                .number("Primary.Damage")
                .map_or(self.damage, |it| it as u32),
            ammo,
            spare_rounds: (script.number("Primary.DefaultClip").unwrap_or(0.0) as i32
                - clip_size.max(0))
            .max(0),
            ..self
        })
    }
}
