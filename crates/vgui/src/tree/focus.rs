//! Which panel has the keyboard, and which is under the cursor.

use glam::IVec2;

use super::{Flags, PanelId, Tree};

impl Tree {
    /// The shown popups that take this kind of input, from the front. A modal one shuts out the
    /// others, but for those within it.
    fn listeners(&self, kind: Flags) -> impl Iterator<Item = PanelId> {
        let modal = self.modal();
        self.popups.iter().rev().copied().filter(move |&it| {
            self[it].is(kind)
                && self.is_shown(it)
                && modal.is_none_or(|top| self.is_within(it, top))
        })
    }

    pub fn modal(&self) -> Option<PanelId> {
        let mut popups = self.popups.iter().rev().copied();
        popups.find(|&it| self[it].is(Flags::MODAL) && self.is_shown(it))
    }

    pub fn wants_cursor(&self) -> bool {
        self.listeners(Flags::MOUSE).next().is_some()
    }

    /// `None` while the keyboard is the game's.
    pub fn focus(&self) -> Option<PanelId> {
        let popup = self.listeners(Flags::KEYBOARD).next()?;
        let can_have = |it: &PanelId| self.is_shown(*it) && self[*it].is(Flags::KEYBOARD);
        Some(self[popup].focus.filter(can_have).unwrap_or(popup))
    }

    /// The nearest popup that holds it.
    pub fn window_of(&self, id: PanelId) -> Option<PanelId> {
        self.ancestry(id).find(|&it| self[it].is(Flags::POPUP))
    }

    /// It has the focus whenever its window has the keyboard, also if that is no popup yet.
    pub fn request_focus(&mut self, id: PanelId) {
        let mut holder = Some(id);
        while let Some(it) = holder {
            self[it].focus = Some(id);
            holder = self[it].parent.filter(|_| !self[it].is(Flags::POPUP));
        }
        self.raise(id);
    }

    /// Brings its window to the front.
    pub fn raise(&mut self, id: PanelId) {
        if let Some(window) = self.window_of(id) {
            self.move_to_end(window, true);
        }
    }

    /// Gives the focus back to its window, if it has it or `whoever` does.
    pub fn kill_focus(&mut self, id: PanelId, whoever: bool) {
        if let Some(window) = self.window_of(id)
            && (self[window].focus).is_some_and(|it| whoever || self.is_within(it, id))
        {
            self[window].focus = None;
        }
    }

    /// The next or the previous in its window, by tab position. Where none has one, `any_entry`
    /// goes by the order of the text entries.
    pub fn tab_neighbour(&self, id: PanelId, backwards: bool, any_entry: bool) -> Option<PanelId> {
        let (mut stops, mut pending) = (Vec::new(), vec![self.window_of(id)?]);
        while let Some(it) = pending.pop() {
            let panel = &self[it];
            if panel.is(Flags::VISIBLE) {
                pending.extend(
                    panel
                        .children
                        .iter()
                        .rev()
                        .filter(|&&it| !self[it].is(Flags::POPUP)),
                );
                let is_stop = panel.tab_position > 0
                    || any_entry && panel.is(Flags::TAKES_TEXT | Flags::MOUSE);
                stops.extend((is_stop && !panel.is(Flags::DISABLED)).then_some(it));
            }
        }
        if stops.iter().any(|&it| self[it].tab_position > 0) {
            stops.retain(|&it| self[it].tab_position > 0);
            stops.sort_by_key(|&it| self[it].tab_position);
        }
        if backwards {
            stops.reverse();
        }
        let after = stops
            .iter()
            .position(|it| *it == id)
            .map_or(0, |place| place + 1);
        stops.get(after).or(stops.first()).copied()
    }

    /// The frontmost panel that takes the mouse at a place on the screen.
    pub fn hit(&self, at: IVec2) -> Option<PanelId> {
        let world = self.modal().is_none().then_some(PanelId::WORLD);
        let mut layers = self.listeners(Flags::MOUSE).chain(world);
        layers.find_map(|it| self.hit_within(it, at))
    }

    /// `at` counts from the corner of the panel's parent.
    fn hit_within(&self, id: PanelId, at: IVec2) -> Option<PanelId> {
        let (panel, at) = (&self[id], at - self[id].position);
        let is_inside = at.cmpge(IVec2::ZERO).all() && at.cmplt(panel.size).all();
        if !is_inside || !panel.is(Flags::VISIBLE | Flags::MOUSE) || panel.is(Flags::SHUNS_CURSOR) {
            return None;
        }
        let mut children = panel
            .children
            .iter()
            .rev()
            .filter(|&&it| !self[it].is(Flags::POPUP));
        children
            .find_map(|&it| self.hit_within(it, at))
            .or(Some(id))
    }
}
