//! Which soundscape the player is in: as the server says, or else by the map's own entities.

use std::time::Duration;

use collision::mask;
use formats::bsp::Bsp;
use glam::Vec3;
use shm_protocol::sound::{Soundscape, SoundscapeName, ToAudio};

use crate::entities::Prop;
use crate::{EntityHandle, Game};

const INDEX: Prop<i32> = Prop::named("m_audio.soundscapeIndex");
const SOURCE: Prop<EntityHandle> = Prop::named("m_audio.ent");
const POSITION_BITS: Prop<u32> = Prop::named("m_audio.localBits");
const POSITIONS: Prop<Vec3> = Prop::named("m_audio.localSound");
const INTERVAL: Duration = Duration::from_millis(250);
const ZONE_LIMIT: usize = 1024;

/// An `env_soundscape`. It takes over when the player is within its radius and in its sight.
#[derive(Debug)]
pub(crate) struct Zone {
    origin: Vec3,
    radius: f32,
    soundscape: Soundscape,
}

impl Zone {
    pub fn read_all(bsp: &Bsp) -> Vec<Self> {
        let entities = Vec::from_iter(bsp.entities());
        // Backwards, so that the first of a name holds.
        let by_name: std::collections::HashMap<_, _> = (entities.iter().rev())
            .filter_map(|it| Some((it.get("targetname")?, it)))
            .collect();
        let named = |name: &str| by_name.get(name).copied();
        let zones = entities
            .iter()
            .filter(|it| it.class().starts_with("env_soundscape"));
        let zones = zones.take(ZONE_LIMIT).filter_map(|entity| {
            // A proxy plays another's soundscape.
            let main = entity.get("MainSoundscapeName").and_then(named);
            let main = main.unwrap_or(entity);
            let position = |number| Some(named(main.get(&format!("position{number}"))?)?.origin());
            let radius = entity.get("radius").and_then(formats::text::number);
            Some(Self {
                origin: entity.origin(),
                radius: radius.map_or(128.0, |it| if it < 0.0 { f32::MAX } else { it }),
                soundscape: Soundscape {
                    which: SoundscapeName::Text(main.get("soundscape")?.to_owned()),
                    positions: std::array::from_fn(position),
                },
            })
            .filter(|_| entity.get("StartDisabled") != Some("1"))
        });
        zones.collect()
    }
}

#[derive(Debug, Default)]
pub(super) struct Choice {
    chosen: Option<Soundscape>,
    due: Duration,
}

impl Choice {
    pub fn keyframe(&self) -> Option<ToAudio> {
        (self.chosen.is_some()).then(|| ToAudio::Soundscape(self.chosen.clone()))
    }
}

impl Game {
    /// The last one stays until another takes over.
    pub(super) fn choose_soundscape(&mut self) -> Option<()> {
        let level = self
            .level
            .as_mut()
            .filter(|it| it.sounds.soundscape.due <= self.now)?;
        let choice = &mut level.sounds.soundscape;
        choice.due = self.now + INTERVAL;
        let own = level
            .entities
            .own()
            .filter(|own| own.get(SOURCE).names_a_thing());
        let sent = own.and_then(|own| {
            let position =
                |at| (own.get(POSITION_BITS) >> at & 1 == 1).then(|| own.get(POSITIONS.at(at)));
            Some(Soundscape {
                which: SoundscapeName::Index(own.get(INDEX).try_into().ok()?),
                positions: std::array::from_fn(position),
            })
        });
        let nearest = || {
            let (map, ears) = (self.map.as_ref()?, self.camera?.origin);
            let is_hidden = |zone: &Zone| {
                let world = map.world.as_ref();
                world.is_some_and(|it| it.trace_ray(ears, zone.origin, mask::OPAQUE).hit())
            };
            let distances = map
                .soundscapes
                .iter()
                .map(|it| (it, it.origin.distance(ears)));
            let heard =
                distances.filter(|(zone, distance)| *distance < zone.radius && !is_hidden(zone));
            Some(&heard.min_by(|a, b| a.1.total_cmp(&b.1))?.0.soundscape)
        };
        let wanted = sent.as_ref().or_else(nearest);
        choice.chosen = Some(
            wanted
                .filter(|&it| Some(it) != choice.chosen.as_ref())?
                .clone(),
        );
        self.outbox.audio.extend(choice.keyframe());
        Some(())
    }
}
