//! Soundscapes: the loops and occasional sounds in the background of a place.

use glam::Vec3;

use super::{Interval, SoundScript};
use crate::keyvalues::KeyValues;
use crate::{Error, manifest, text};

pub const SOUNDSCAPE_MANIFEST: &str = "scripts/soundscapes_manifest.txt";
/// Soundscapes play each other, and may do so in a circle.
const DEPTH_LIMIT: usize = 8;
const VISIT_LIMIT: usize = 256;

/// Where a rule's sound comes from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Spot {
    Everywhere,
    /// One of the places that the map gives the soundscape.
    Numbered(usize),
    /// Near the listener, in any direction.
    Random,
    At(Vec3),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Rule {
    pub sound: SoundScript,
    pub spot: Spot,
    /// The seconds between two of its sounds. Without them it loops.
    pub pause: Option<Interval>,
}

/// All the rules of a soundscape, with those of the ones that it plays.
pub type Background = Vec<Rule>;

#[derive(Debug, Clone, Default)]
pub struct Soundscapes {
    /// In the order of their files, which gives them their numbers.
    all: Vec<(String, KeyValues)>,
}

/// What a soundscape does to those that it plays.
#[derive(Clone, Copy)]
struct Nesting {
    depth: usize,
    volume: f32,
    first_position: usize,
    position: Option<usize>,
    ambient_position: Option<usize>,
}

impl Soundscapes {
    /// Reads the files of [`SOUNDSCAPE_MANIFEST`] and then the map's. Also returns what was wrong.
    pub fn load<B: AsRef<[u8]>>(
        map: Option<&str>,
        read: impl Fn(&str) -> Option<B>,
    ) -> (Self, Vec<Error>) {
        let mut all = Vec::new();
        let of_map = map.map(|map| format!("scripts/soundscapes_{map}.txt"));
        let errors = manifest::load(None, SOUNDSCAPE_MANIFEST, of_map, read, |file| {
            let filled = file.blocks().filter(|(_, body)| !body.entries.is_empty());
            all.extend(filled.map(|(name, body)| (name.to_owned(), body.clone())));
        });
        (Self { all }, errors)
    }

    /// The last of a name holds, so that a map can replace one of the game's.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        (self.all.iter()).rposition(|(known, _)| known.eq_ignore_ascii_case(name))
    }

    /// Empty if there is no such soundscape.
    pub fn background(&self, index: usize) -> Background {
        let outermost = Nesting {
            depth: 0,
            volume: 1.0,
            first_position: 0,
            position: None,
            ambient_position: None,
        };
        let (mut rules, mut visits) = (Vec::new(), 0);
        self.gather(index, outermost, &mut rules, &mut visits);
        rules
    }

    fn gather(&self, index: usize, nesting: Nesting, rules: &mut Background, visits: &mut usize) {
        let body = self.all.get(index).filter(|_| nesting.depth <= DEPTH_LIMIT);
        for (kind, block) in body.into_iter().flat_map(|(_, body)| body.blocks()) {
            *visits += 1;
            match kind.to_ascii_lowercase().as_str() {
                _ if *visits > VISIT_LIMIT => return,
                "playlooping" => rules.push(nesting.rule(block, None)),
                "playrandom" => {
                    let time = block.text("time").unwrap_or_default();
                    rules.push(nesting.rule(block, Some(Interval::parse(time, &[], 10.0))));
                }
                "playsoundscape" => {
                    if let Some(inner) = block.text("name").and_then(|it| self.index_of(it)) {
                        self.gather(inner, nesting.enter(block), rules, visits);
                    }
                }
                _ => {}
            }
        }
    }
}

impl Nesting {
    fn numbered(self, block: &KeyValues, key: &str) -> Option<usize> {
        let number = usize::try_from(block.integer(key)?).ok()?;
        Some(self.first_position.saturating_add(number))
    }

    fn enter(self, block: &KeyValues) -> Self {
        let position = (self.position).or(self.numbered(block, "positionoverride"));
        let ambient = self.numbered(block, "ambientpositionoverride");
        Self {
            depth: self.depth + 1,
            volume: self.volume * SoundScript::parse(block).volume.at(0.5),
            first_position: (self.numbered(block, "position")).unwrap_or(self.first_position),
            position,
            ambient_position: self.ambient_position.or(ambient).or(position),
        }
    }

    fn rule(self, block: &KeyValues, pause: Option<Interval>) -> Rule {
        let mut sound = SoundScript::parse(block);
        sound.volume.low *= self.volume;
        sound.volume.high *= self.volume;
        let is_random = |word: &str| word.eq_ignore_ascii_case("random");
        let origin = block.text("origin").map(|it| it.replace(',', " "));
        let spot = match (self.numbered(block, "position"), self.ambient_position) {
            _ if let Some(origin) = origin.as_deref().and_then(text::vector) => Spot::At(origin),
            (Some(own), _) => Spot::Numbered(self.position.unwrap_or(own)),
            (None, Some(given)) => Spot::Numbered(given),
            (None, None) if block.text("position").is_some_and(is_random) => Spot::Random,
            (None, None) => Spot::Everywhere,
        };
        Rule { sound, spot, pause }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_soundscapes_scale_and_move_their_sounds() {
        let read = |path: &str| match path {
            SOUNDSCAPE_MANIFEST => Some("m { file a.txt file absent.txt }"),
            "a.txt" => Some(
                "empty { } wind { playlooping { wave wind.wav volume 0.5 } \
                 playrandom { time 2,4 position 1 rndwave { wave a.wav wave b.wav } } }",
            ),
            "scripts/soundscapes_yard.txt" => Some(
                "yard { playsoundscape { name Wind volume 0.5 position 2 } } \
                 ring { playsoundscape { name ring } playsoundscape { name ring } }",
            ),
            _ => None,
        };
        let (soundscapes, errors) = Soundscapes::load(Some("yard"), read);
        assert!(errors.is_empty());
        assert_eq!(soundscapes.index_of("yard"), Some(1));
        let [wind, birds] = &soundscapes.background(1)[..] else {
            panic!("two rules");
        };
        assert_eq!(
            (wind.sound.volume.high, wind.spot),
            (0.25, Spot::Everywhere)
        );
        assert_eq!(
            (birds.spot, birds.sound.waves.len()),
            (Spot::Numbered(3), 2)
        );
        assert_eq!(birds.pause.unwrap().at(0.5), 3.0);
        assert_eq!(soundscapes.background(2), []);
    }
}
