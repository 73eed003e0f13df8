//! The sounds of guns, impacts and the HUD, under the names that the game gives its own.

use std::f32::consts::TAU;
use std::fmt::Write;
use std::io::Cursor;

use super::File;
use super::noise::random;

pub const SCRIPT: &str = "scripts/sounds/practice_weapons.txt";
const RATE: u32 = 22050;

/// A burst of noise over a tone that slides, both dying away.
#[derive(Clone, Copy)]
struct Knock {
    start: f32,
    seconds: f32,
    /// How loud the noise is, and how much of its treble is left, from 0 to 1.
    noise: [f32; 2],
    /// How loud the tone is, and its first and last frequency.
    tone: [f32; 3],
}

const fn knock(start: f32, seconds: f32, noise: [f32; 2], tone: [f32; 3]) -> Knock {
    Knock {
        start,
        seconds,
        noise,
        tone,
    }
}

const fn click(start: f32, pitch: f32) -> Knock {
    knock(start, 0.05, [0.4, 0.8], [0.3, pitch, pitch * 0.8])
}

const fn blip(from: f32, to: f32) -> Knock {
    knock(0.0, 0.12, [0.0, 0.0], [0.25, from, to])
}

const CRACK: Knock = knock(0.0, 0.08, [1.4, 0.9], [0.0, 0.0, 0.0]);

/// The sound script's name, its channel and level, its files with `#` for each digit listed, and
/// what is heard.
type Entry = (
    &'static str,
    &'static str,
    u8,
    &'static str,
    &'static str,
    &'static [Knock],
);

#[rustfmt::skip]
const SOUNDS: &[Entry] = &[
    ("Weapon_Pistol.Single", "WEAPON", 140, "weapons/pistol_shoot", "", &[CRACK, knock(0.0, 0.4, [1.6, 0.2], [0.9, 190.0, 50.0])]),
    ("Weapon_AR2.Single", "WEAPON", 140, "weapons/ar2/fire1", "", &[CRACK, knock(0.0, 0.35, [1.4, 0.15], [1.0, 320.0, 40.0])]),
    ("Weapon_SMG1.Single", "WEAPON", 140, "weapons/smg1/smg1_fire1", "", &[CRACK, knock(0.0, 0.2, [1.2, 0.3], [0.7, 240.0, 80.0])]),
    ("Weapon_357.Single", "WEAPON", 140, "weapons/357/357_fire#", "23", &[CRACK, knock(0.0, 0.8, [2.4, 0.15], [1.1, 150.0, 35.0])]),
    ("Weapon_Shotgun.Single", "WEAPON", 140, "weapons/shotgun_shoot", "", &[CRACK, knock(0.0, 0.7, [3.0, 0.1], [1.1, 110.0, 35.0])]),
    ("Weapon_Pistol.Empty", "WEAPON", 75, "weapons/pistol/pistol_empty", "", &[click(0.0, 2400.0)]),
    ("Weapon_Pistol.Reload", "ITEM", 75, "weapons/pistol/pistol_reload1", "", &[click(0.1, 1500.0), click(0.55, 900.0), click(0.8, 1900.0), click(0.9, 1300.0)]),
    ("Toolgun.Single", "WEAPON", 75, "weapons/airboat/airboat_gun_lastshot#", "12", &[knock(0.0, 0.35, [0.3, 0.5], [0.5, 1700.0, 160.0])]),
    ("BaseExplosionEffect.Sound", "STATIC", 140, "weapons/debris#", "12", &[CRACK, knock(0.0, 1.6, [6.0, 0.03], [1.2, 70.0, 25.0])]),
    ("Default.BulletImpact", "STATIC", 75, "physics/plastic/plastic_box_impact_hard#", "123", &[knock(0.0, 0.14, [0.9, 0.35], [0.4, 420.0, 260.0])]),
    ("Concrete.BulletImpact", "STATIC", 75, "physics/concrete/concrete_impact_bullet#", "1234", &[knock(0.0, 0.2, [1.0, 0.6], [0.2, 240.0, 120.0])]),
    ("SolidMetal.BulletImpact", "STATIC", 75, "physics/metal/metal_solid_impact_bullet#", "1234", &[click(0.0, 3100.0), knock(0.0, 0.35, [0.1, 0.9], [0.4, 1450.0, 1400.0])]),
    ("Wood.BulletImpact", "STATIC", 75, "physics/wood/wood_solid_impact_bullet#", "12345", &[knock(0.0, 0.15, [0.9, 0.25], [0.6, 300.0, 210.0])]),
    ("Flesh.BulletImpact", "STATIC", 75, "physics/flesh/flesh_impact_bullet#", "12345", &[knock(0.0, 0.18, [1.6, 0.08], [0.6, 130.0, 70.0])]),
    ("Dirt.BulletImpact", "STATIC", 75, "physics/surfaces/sand_impact_bullet#", "1234", &[knock(0.0, 0.2, [1.2, 0.15], [0.3, 110.0, 60.0])]),
    ("Tile.BulletImpact", "STATIC", 75, "physics/surfaces/tile_impact_bullet#", "1234", &[knock(0.0, 0.18, [0.8, 0.8], [0.25, 1900.0, 1700.0])]),
    ("FX_RicochetSound.Ricochet", "STATIC", 80, "weapons/fx/rics/ric#", "1346789", &[knock(0.0, 0.4, [0.1, 0.9], [0.3, 3600.0, 1300.0])]),
    ("Physics.WaterSplash", "STATIC", 75, "ambient/water/water_splash#", "123", &[knock(0.0, 0.5, [0.7, 0.4], [0.25, 300.0, 900.0])]),
    ("Player.WeaponSelectionMoveSlot", "ITEM", 0, "common/wpn_moveselect", "", &[blip(1300.0, 1300.0)]),
    ("Player.WeaponSelected", "ITEM", 0, "common/wpn_select", "", &[blip(900.0, 1500.0)]),
    ("Player.WeaponSelectionClose", "ITEM", 0, "common/wpn_hudoff", "", &[blip(900.0, 600.0)]),
    ("Player.DenyWeaponSelection", "ITEM", 0, "common/wpn_denyselect", "", &[blip(220.0, 200.0)]),
    ("HudChat.Message", "STATIC", 0, "common/talk", "", &[blip(1700.0, 1900.0)]),
];

pub fn files() -> hound::Result<Vec<File>> {
    let (mut files, mut script) = (Vec::new(), String::new());
    for &(name, channel, level, pattern, digits, knocks) in SOUNDS {
        let mut waves = String::new();
        for variant in 0..digits.len().max(1) {
            let path = pattern.replace('#', digits.get(variant..=variant).unwrap_or_default());
            _ = write!(waves, " wave \"{path}.wav\"");
            files.push((
                format!("sound/{path}.wav"),
                wave(knocks, files.len() as i32)?,
            ));
        }
        _ = writeln!(
            script,
            "\"{name}\" {{ channel CHAN_{channel} volume 0.6 soundlevel {level} rndwave {{{waves} }} }}"
        );
    }
    files.push((SCRIPT.into(), script.into_bytes()));
    Ok(files)
}

fn wave(knocks: &[Knock], seed: i32) -> hound::Result<Vec<u8>> {
    let seconds = knocks
        .iter()
        .fold(0.0, |end, it| f32::max(end, it.start + it.seconds));
    let mut levels = vec![0.0; (seconds * RATE as f32) as usize];
    let detune = 0.94 + 0.12 * random(0, 1, seed);
    for knock in knocks {
        let ([hiss, treble], [hum, from, to]) = (knock.noise, knock.tone);
        let (mut filtered, mut phase, length) = (0.0, 0.0, knock.seconds * RATE as f32);
        let later = &mut levels[(knock.start * RATE as f32) as usize..];
        for (level, sample) in later.iter_mut().zip(0..length as i32) {
            let part = sample as f32 / length;
            filtered += (random(sample, 0, seed) * 2.0 - 1.0 - filtered) * treble;
            phase += TAU * detune * (from + (to - from) * part.sqrt()) / RATE as f32;
            let envelope = (1.0 - part).powi(4) * (sample as f32 / 16.0).min(1.0);
            *level += (filtered * hiss + phase.sin() * hum) * envelope;
        }
    }
    let format = hound::WavSpec {
        channels: 1,
        sample_rate: RATE,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut file = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut file, format)?;
    for level in levels {
        writer.write_sample((level.tanh() * f32::from(i16::MAX)) as i16)?;
    }
    writer.finalize()?;
    Ok(file.into_inner())
}
