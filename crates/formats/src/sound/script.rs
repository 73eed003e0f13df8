//! Sound scripts: names such as `Default.StepLeft`, each for some files and how to play them.

use rustc_hash::FxHashMap;

use crate::keyvalues::KeyValues;
use crate::{Error, manifest, text};

pub const MANIFEST: &str = "scripts/game_sounds_manifest.txt";

const NORMAL_PITCH: f32 = 100.0;
const NORMAL_LEVEL: f32 = 75.0;
const CHANNELS: &[(&str, f32)] = &[
    ("chan_replace", -1.0),
    ("chan_weapon", 1.0),
    ("chan_voice", 2.0),
    ("chan_item", 3.0),
    ("chan_body", 4.0),
    ("chan_stream", 5.0),
    ("chan_static", 6.0),
    ("chan_voice2", 7.0),
    ("chan_voice_base", 8.0),
    ("chan_user_base", 136.0),
];
const PITCHES: &[(&str, f32)] = &[("pitch_low", 95.0), ("pitch_high", 120.0)];
const LEVELS: &[(&str, f32)] = &[
    ("none", 0.0),
    ("idle", 60.0),
    ("static", 66.0),
    ("talking", 80.0),
    ("gunfire", 140.0),
];
const ATTENUATIONS: &[(&str, f32)] = &[
    ("attn_none", 0.0),
    ("attn_norm", 0.8),
    ("attn_idle", 2.0),
    ("attn_static", 1.25),
    ("attn_ricochet", 1.5),
    ("attn_gunfire", 0.27),
];

/// A value that is drawn afresh each time the sound plays.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    pub low: f32,
    pub high: f32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SoundScript {
    /// One of Source's `CHAN_` numbers.
    pub channel: i32,
    pub volume: Interval,
    /// 100 is the recorded pitch.
    pub pitch: Interval,
    /// In decibels. At 0 the sound is as loud everywhere.
    pub level: Interval,
    /// One is chosen at random. See [`SoundName`](super::SoundName).
    pub waves: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct SoundScripts {
    by_name: FxHashMap<String, SoundScript>,
}

impl Interval {
    /// The value a fraction of the way from `low` to `high`.
    pub fn at(self, fraction: f32) -> f32 {
        self.low * (1.0 - fraction) + self.high * fraction
    }

    /// Reads one value, or two with a comma between. Each is a number or one of `names`.
    pub(super) fn parse(value: &str, names: &[(&str, f32)], default: f32) -> Self {
        let mut ends = value.split(',').map(|word| {
            let word = word.trim().to_ascii_lowercase();
            let word = word.trim_start_matches("sndlvl_");
            let named = names
                .iter()
                .find(|(name, _)| *name == word)
                .map(|(_, value)| *value);
            named.or_else(|| text::number(word))
        });
        let low = ends.next().flatten().unwrap_or(default);
        Self {
            low,
            high: ends.next().flatten().unwrap_or(low),
        }
    }
}

impl SoundScript {
    /// Reads the body of a script.
    pub fn parse(block: &KeyValues) -> Self {
        let interval = |key, names, default| {
            Interval::parse(block.text(key).unwrap_or_default(), names, default)
        };
        let level = match block
            .text("compatibilityattenuation")
            .or(block.text("attenuation"))
        {
            Some(value) if block.text("soundlevel").is_none() => {
                let Interval { low, high } = Interval::parse(value, ATTENUATIONS, 0.8);
                Interval {
                    low: level_of(low),
                    high: level_of(high),
                }
            }
            _ => interval("soundlevel", LEVELS, NORMAL_LEVEL),
        };
        let random = block.all("rndwave").filter_map(|list| list.as_block());
        let random = random.flat_map(KeyValues::pairs).map(|(_, wave)| wave);
        let waves = block
            .all("wave")
            .filter_map(|wave| wave.as_text())
            .chain(random);
        Self {
            channel: interval("channel", CHANNELS, 0.0).low as i32,
            volume: interval("volume", &[], 1.0),
            pitch: interval("pitch", PITCHES, NORMAL_PITCH),
            level,
            waves: waves.map(str::to_owned).collect(),
        }
    }
}

/// The sound level that stands for one of GoldSrc's attenuations.
fn level_of(attenuation: f32) -> f32 {
    if attenuation > 0.0 {
        (50.0 + 20.0 / attenuation).min(255.0).trunc()
    } else {
        0.0
    }
}

impl SoundScripts {
    /// Reads a map's own file, those that [`MANIFEST`] lists and then `unlisted`, through `read`.
    /// Also returns what was wrong with any of them.
    pub fn load<B: AsRef<[u8]>>(
        of_map: Option<String>,
        unlisted: impl IntoIterator<Item = String>,
        read: impl Fn(&str) -> Option<B>,
    ) -> (Self, Vec<Error>) {
        let mut scripts = Self::default();
        let errors = manifest::load(of_map, MANIFEST, unlisted, read, |file| scripts.add(file));
        (scripts, errors)
    }

    /// Adds the scripts of one file. The first script of a name holds.
    pub fn add(&mut self, file: &KeyValues) {
        for (name, block) in file.blocks() {
            let entry = self.by_name.entry(name.to_ascii_lowercase());
            entry.or_insert_with(|| SoundScript::parse(block));
        }
    }

    /// Adds one script, in place of any of its name.
    pub fn insert(&mut self, name: &str, script: SoundScript) {
        self.by_name.insert(name.to_ascii_lowercase(), script);
    }

    /// In lower case, and in no order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// Finds a script, ignoring case.
    pub fn get(&self, name: &str) -> Option<&SoundScript> {
        // Every sound that starts is looked up, so a name of the usual length is not copied to the heap.
        let mut buffer = [0; 128];
        let Some(lower) = buffer.get_mut(..name.len()) else {
            return self.by_name.get(&name.to_ascii_lowercase());
        };
        lower.copy_from_slice(name.as_bytes());
        lower.make_ascii_lowercase();
        self.by_name.get(str::from_utf8(lower).ok()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script(body: &str) -> SoundScript {
        SoundScript::parse(&KeyValues::parse(body.as_bytes()).unwrap())
    }

    fn between(low: f32, high: f32) -> Interval {
        Interval { low, high }
    }

    #[test]
    fn values_are_names_numbers_or_intervals() {
        let read = script(
            r#"channel CHAN_BODY volume "0.5, .75" pitch PITCH_HIGH SoundLevel SNDLVL_95dB
               wave a.wav rndwave { wave b.wav wave ")c.wav" }"#,
        );
        assert_eq!((read.channel, read.volume.at(0.5)), (4, 0.625));
        assert_eq!(
            (read.pitch, read.level),
            (between(120.0, 120.0), between(95.0, 95.0))
        );
        assert_eq!(read.waves, ["a.wav", "b.wav", ")c.wav"]);
        assert_eq!(script("soundlevel SNDLVL_NONE").level.low, 0.0);
        assert_eq!(script("attenuation ATTN_IDLE").level.low, 60.0);
        assert_eq!(script("CompatibilityAttenuation 1.0").level.low, 70.0);
    }

    #[test]
    fn what_is_absent_or_unknown_is_normal() {
        let read = script("volume VOL_NORM pitch squeaky");
        assert_eq!((read.channel, read.volume.low), (0, 1.0));
        assert_eq!((read.pitch.high, read.level.high), (100.0, 75.0));
    }

    #[test]
    fn the_manifest_orders_the_files_and_survives_bad_ones() {
        let (scripts, errors) = SoundScripts::load(None, ["extra".to_owned()], |path| match path {
            MANIFEST => Some("m { precache_file gone precache_file bad preload_file first }"),
            "bad" => Some("\0\0\0binary"),
            "first" => Some("Shot { wave first.wav }"),
            "extra" => Some("SHOT { wave late.wav } Step { wave step.wav }"),
            _ => None,
        });
        assert_eq!(scripts.get("shot").unwrap().waves, ["first.wav"]);
        assert_eq!(scripts.get("STEP").unwrap().waves, ["step.wav"]);
        assert_eq!(errors.len(), 1);
        assert!(errors[0].field.starts_with("bad, "));
    }
}
