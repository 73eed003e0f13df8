//! What each player has made, newest last, and the messages that keep their undo list in step.

use protocol::bits::BitWriter;

use super::{Letter, Sandbox};
use crate::server::level::Level;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Made {
    Thing(usize),
    Constraint(u32),
}

pub(super) struct Undo {
    pub key: u16,
    pub made: Made,
    /// What the cleanup menu calls its kind.
    pub group: &'static str,
    name: &'static str,
    /// Replaces the notice that the client would make from the name.
    notice: Option<String>,
}

impl Sandbox {
    fn send(&mut self, slot: usize, name: &'static str, write: impl FnOnce(&mut BitWriter)) {
        let mut body = BitWriter::new();
        write(&mut body);
        self.letters.push((slot, Letter::Net(name, body)));
    }

    /// `label` is its line in the undo menu.
    pub(super) fn remember(
        &mut self,
        slot: usize,
        made: Made,
        [group, name]: [&'static str; 2],
        label: &str,
    ) {
        let builder = &mut self.builders[slot];
        // The key travels as a signed number.
        let key = builder.last_undo % i16::MAX as u16 + 1;
        builder.last_undo = key;
        let notice = matches!(made, Made::Constraint(_)).then(|| format!("Undone {label}"));
        builder.undos.push(Undo {
            key,
            made,
            group,
            name,
            notice,
        });
        self.send(slot, "Undo_AddUndo", |body| {
            body.u16(key);
            body.string(label);
        });
    }

    /// It is gone, by whatever means.
    pub(super) fn forget(&mut self, made: Made) {
        for slot in 0..self.builders.len() {
            let undos = &mut self.builders[slot].undos;
            if let Some(at) = undos.iter().rposition(|undo| undo.made == made) {
                let key = undos.remove(at).key;
                self.send(slot, "Undo_Undone", |body| body.u16(key));
            }
        }
    }
}

impl Level {
    fn unmake(&mut self, made: Made) {
        match made {
            Made::Thing(index) => self.remove_entity(index),
            Made::Constraint(id) => self.remove_constraint(id),
        }
    }

    /// The entry with this key, or the newest.
    pub(super) fn undo(&mut self, slot: usize, key: Option<u16>) {
        let mut undos = self.sandbox.builders[slot].undos.iter();
        let Some(undo) = undos.rfind(|undo| key.is_none_or(|key| key == undo.key)) else {
            return;
        };
        let (made, name, notice) = (undo.made, undo.name, undo.notice.clone());
        self.sandbox.send(slot, "Undo_FireUndo", |body| {
            body.string(name);
            body.optional(notice, |body, notice| body.string(notice));
        });
        self.unmake(made);
    }

    /// Removes what one player, or everyone, has made: one group, or all. False if there was none.
    pub(super) fn clean_up(&mut self, owner: Option<usize>, group: Option<&str>) -> bool {
        let builders = self.sandbox.builders.iter().enumerate();
        let owned = builders.filter(|(slot, _)| owner.is_none_or(|owner| owner == *slot));
        let undos = owned.flat_map(|(_, builder)| &builder.undos);
        let chosen = undos.filter(|undo| group.is_none_or(|group| group == undo.group));
        let all: Vec<Made> = chosen.map(|undo| undo.made).collect();
        all.iter().rev().for_each(|made| self.unmake(*made));
        !all.is_empty()
    }
}
