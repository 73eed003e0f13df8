//! What one client is shown each tick: its snapshot, and the sounds that it can hear.

use anyhow::{Result, ensure};
use protocol::Tick;
use protocol::bits::BitWriter;
use protocol::entity::SnapshotEncoder;
use protocol::message::{Message, PacketEntities, ServerMessage};
use protocol::netchannel::Channel;
use protocol::sound::Sound;

use super::DIALECT;
use super::classes::Blueprints;
use super::level::Level;

const FULL_UPDATE: Tick = -1;
/// How long a full update may have been delivered without the client acknowledging its tick.
const FULL_UPDATE_PATIENCE: Tick = 33;
const HEARING_DISTANCE: f32 = 1500.0;

pub(super) struct Snapshots {
    slot: usize,
    pub encoder: SnapshotEncoder,
    /// Garble the next snapshot, to test the client.
    pub corrupt_next: bool,
    acknowledged: Tick,
    full_update: Option<FullUpdate>,
    /// The player's count of spawns when their view was last turned.
    view_set_at: Option<u8>,
}

/// A full update travels reliably, and nothing follows it until the client has decoded it.
struct FullUpdate {
    tick: Tick,
    ticks_since_delivery: Tick,
}

impl Snapshots {
    pub fn new(slot: usize) -> Self {
        Self {
            slot,
            encoder: SnapshotEncoder::new(DIALECT),
            corrupt_next: false,
            acknowledged: FULL_UPDATE,
            full_update: None,
            view_set_at: None,
        }
    }

    pub fn acknowledge(&mut self, tick: Tick) -> Result<()> {
        ensure!(
            tick == FULL_UPDATE || tick >= self.acknowledged,
            "Client delta ticks out of order"
        );
        self.acknowledged = self.acknowledged.max(tick);
        self.full_update.take_if(|update| tick >= update.tick);
        self.encoder.acknowledge(tick);
        Ok(())
    }

    /// Whether a snapshot goes out each tick.
    pub fn is_streaming(&self) -> bool {
        self.full_update.is_none()
    }

    pub fn write(
        &mut self,
        tick: Tick,
        level: &Level,
        blueprints: &Blueprints,
        channel: &mut Channel,
        unreliable: &mut BitWriter,
    ) {
        if let Some(update) = &mut self.full_update {
            update.ticks_since_delivery += Tick::from(channel.backlog() == 0);
            if update.ticks_since_delivery < FULL_UPDATE_PATIENCE {
                return;
            }
        }
        let world = level.seen_by(self.slot);
        let baseline = |entity: &_| &blueprints.of(entity).baseline;
        let mut snapshot = self
            .encoder
            .encode(tick, world, &blueprints.classes, baseline);
        let mut garbage = BitWriter::new();
        if std::mem::take(&mut self.corrupt_next) {
            snapshot = garble(snapshot, self.slot, &mut garbage);
        }
        let is_full = snapshot.delta_from.is_none();
        for message in [
            ServerMessage::tick(tick),
            ServerMessage::PacketEntities { snapshot },
        ] {
            if is_full {
                channel.send_reliable(&message);
            } else {
                message.write(unreliable, &DIALECT);
            }
        }
        self.full_update = is_full.then_some(FullUpdate {
            tick,
            ticks_since_delivery: 0,
        });
        self.turn_view(level, channel);
        self.write_sounds(level, unreliable);
        level.write_effects(self.slot, unreliable);
    }

    /// Makes a player who has just spawned look the way their spawn point faces.
    fn turn_view(&mut self, level: &Level, channel: &mut Channel) {
        if let Some(player) = level.player(self.slot)
            && self.view_set_at.replace(player.spawns) != Some(player.spawns)
        {
            channel.send_reliable(&ServerMessage::FixAngle {
                relative: false,
                angles: player.spawn_angles.into(),
            });
        }
    }

    /// A client predicts its own player's sounds.
    fn write_sounds(&self, level: &Level, unreliable: &mut BitWriter) {
        let Some(player) = level.player(self.slot) else {
            return;
        };
        let audible = |sound: &&Sound| {
            usize::from(sound.entity) != self.slot + 1
                && sound.origin.distance(player.state.origin) < HEARING_DISTANCE
        };
        let sounds: Vec<Sound> = level.sounds.iter().filter(audible).copied().collect();
        if !sounds.is_empty() {
            let body = &mut BitWriter::new();
            let sounds = Sound::message(&sounds, body, &DIALECT);
            ServerMessage::Sounds { sounds }.write(unreliable, &DIALECT);
        }
    }
}

/// An update to the client's own player that starts well and runs into noise.
fn garble<'a>(
    snapshot: PacketEntities,
    slot: usize,
    data: &'a mut BitWriter,
) -> PacketEntities<'a> {
    data.ubitvar(slot as u32 + 1);
    // "Updated", then "a prop follows", and it is the first.
    data.bits(0b100, 3);
    data.ubitvar(0);
    data.bytes(&[0xFF; 64]);
    PacketEntities {
        updated_entities: 1,
        data: data.reader(),
        max_entries: snapshot.max_entries,
        delta_from: snapshot.delta_from,
        baseline: snapshot.baseline,
        update_baseline: snapshot.update_baseline,
    }
}
