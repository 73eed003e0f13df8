//! Asking for another weapon, and the buttons that answer the selection HUD.

use shm_protocol::feed::UserCommand;
use weapons::{ATTACK, ATTACK2};

use super::WeaponCue;
use crate::entities::Prop;
use crate::{Cue, EntityHandle, Game, Scripts};

pub(super) const LAST_WEAPON: Prop<EntityHandle> = Prop::named("m_hLastWeapon");

impl Game {
    /// False if the command is not one of these.
    pub(crate) fn weapon_command(
        &mut self,
        name: &str,
        arguments: &[String],
        scripts: &mut impl Scripts,
    ) -> bool {
        let last = self
            .entities()
            .and_then(|it| it.thing(it.own()?.get(LAST_WEAPON)));
        let last = last.map(|it| it.handle);
        let wanted = match (name, arguments) {
            ("lastinv", _) => last,
            ("use", [class]) => self.carried_named(class),
            ("use", _) => {
                self.print("usage: use WEAPON_CLASS".to_owned());
                None
            }
            ("phys_swap", _) => match self.carried_named("weapon_physcannon") {
                gun if gun == self.own_weapon().map(|it| it.handle) => last,
                gun => gun,
            },
            _ => {
                let is_slot = name
                    .strip_prefix("slot")
                    .is_some_and(|it| it.parse::<u8>().is_ok());
                let others = [
                    "invnext",
                    "invprev",
                    "cancelselect",
                    "messagemode",
                    "messagemode2",
                ];
                if !is_slot && !others.contains(&name) {
                    return false;
                }
                scripts.run(Cue::Weapons(WeaponCue::Command(name)), self);
                None
            }
        };
        wanted
            .into_iter()
            .for_each(|it| self.select_weapon(it.index() as u16));
        true
    }

    fn carried_named(&self, class: &str) -> Option<EntityHandle> {
        (self.carried_weapons(self.local_player()?))
            .find(|&it| self.class_name(it).eq_ignore_ascii_case(class))
    }

    /// While the selection HUD is open, one attack button takes its weapon and the other closes it.
    pub(crate) fn answer_selection(&mut self, command: &mut UserCommand) {
        self.display
            .net_graph
            .note_command(command.number, self.now);
        self.weapons.swallowed &= command.buttons;
        let pressed = command.buttons & (ATTACK | ATTACK2) & !self.weapons.swallowed;
        if let Some(weapon) = self.weapons.highlighted.take_if(|_| pressed != 0) {
            self.weapons.swallowed |= pressed;
            let mut sound = "Player.WeaponSelectionClose";
            if pressed & ATTACK != 0 {
                (command.weapon, sound) = (weapon.index() as u16, "Player.WeaponSelected");
            }
            self.play_sound(sound.to_owned());
        }
        command.buttons &= !self.weapons.swallowed;
    }
}
