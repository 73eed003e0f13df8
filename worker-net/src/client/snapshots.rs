//! What becomes of a snapshot: it is applied, discarded, or salvaged as far as it can be read.

use protocol::message::{ClientMessage, PacketEntities, ServerMessage, SignonState};
use shm_protocol::control::{Report, clip};
use shm_protocol::join::Finding;

use super::Context;
use super::endings::IMPORT_ADVICE;
use super::session::{MAX_LUA_BYTES, Session};

impl Session {
    pub(super) fn take_snapshot(&mut self, &snapshot: &PacketEntities, context: &mut Context) {
        if self.is_passive {
            self.take_recorded_lua_files(MAX_LUA_BYTES, context);
        } else if !matches!(self.state, SignonState::Spawn | SignonState::Full) {
            return;
        }
        let message = ServerMessage::PacketEntities { snapshot };
        match self.level.apply(&message) {
            Ok(None) => return self.recovery.passed_over(&snapshot, context.now),
            Ok(Some(_)) => self.acknowledge(&snapshot, context),
            Err(error) => self.recover(&snapshot, &error, context),
        }
        // Even after a failure: chat and the console work without entities.
        if !self.is_playing() {
            self.complete_signon(context);
        }
    }

    fn acknowledge(&mut self, snapshot: &PacketEntities, context: &Context) {
        let (tick, is_partial) = (self.level.tick(), self.level.horizon().is_some());
        self.last_snapshot = context.now;
        self.recovery.decoded(tick, snapshot);
        self.recovery.follow_world(is_partial, context.now);
        self.commands.confirm(self.acknowledged);
        if snapshot.update_baseline && !is_partial {
            let baseline = snapshot.baseline;
            self.send(&ClientMessage::BaselineAck { tick, baseline });
        }
    }

    fn recover(
        &mut self,
        snapshot: &PacketEntities,
        error: &protocol::Error,
        context: &mut Context,
    ) {
        let tick = self.level.tick();
        let remedy = if self.salvage(snapshot, context) {
            self.acknowledge(snapshot, context);
            if !std::mem::replace(&mut self.has_told_of_horizon, true) {
                let text = format!(
                    "Part of the world is hidden: this server's send tables are not ours. \
                     {IMPORT_ADVICE}"
                );
                (context.news).command(Report::Finding(Finding::PartialWorld(text)));
            }
            Some("keeping only the entities before it")
        } else {
            self.recovery.failed(tick, snapshot, context.now)
        };
        if let Some(remedy) = remedy {
            let text = format!(
                "the snapshot of tick {tick} is corrupt: {error}; {remedy}. \
                 If this goes on, the server's send tables are not ours. {IMPORT_ADVICE}"
            );
            context.news.find(Finding::BadSnapshot(clip(text.clone())));
            context.news.undecodable(text);
        }
    }

    /// Players come first in a snapshot. A delta may cost none of them, since a full update might
    /// do better. A full update is of use as long as it holds the player's own entity.
    fn salvage(&mut self, snapshot: &PacketEntities, context: &Context) -> bool {
        let needed = self.level.info().map(|info| match snapshot.delta_from {
            Some(_) => u16::from(info.max_players),
            None => u16::from(info.player_slot) + 1,
        });
        (self.level.horizon().is_some() || self.recovery.is_hopeless(snapshot, context.now))
            && needed.is_some_and(|needed| self.level.salvage(snapshot, needed))
    }
}
