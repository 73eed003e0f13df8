//! Tells the parts of the game that keep state of their own what has happened to entities.

use shm_protocol::feed::EntityChange;

use super::{Entities, EntityHandle, Span};
use crate::{Game, Scripts};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum News {
    Created,
    /// A prop has another value, or its model a name. It also follows `Left` and `Returned`.
    Changed,
    /// It has gone dormant.
    Left,
    Returned,
    /// It is gone already.
    Deleted,
}

impl Entities {
    fn take_news(&mut self) -> Vec<(EntityHandle, News)> {
        let news = std::mem::take(&mut self.news);
        for (handle, _) in &news {
            (self.get_mut(*handle).into_iter()).for_each(|it| it.is_in_news = false);
        }
        news
    }
}

impl Game {
    pub fn entities(&self) -> Option<&Entities> {
        Some(&self.level.as_ref()?.entities)
    }

    pub fn entities_mut(&mut self) -> Option<&mut Entities> {
        Some(&mut self.level.as_mut()?.entities)
    }

    /// Takes in a snapshot's changes.
    pub(crate) fn change_entities(
        &mut self,
        changes: &[EntityChange],
        span: Span,
        scripts: &mut impl Scripts,
    ) -> Option<()> {
        self.entities_mut()?.rewind();
        self.foretell(changes, scripts);
        let level = self.level.as_mut()?;
        level.physics.begin_snapshot(span);
        for change in changes {
            level.entities.apply(change, span);
            level.networked.follow(change);
        }
        let doubted = level.entities.take_doubted();
        self.tell_leaving(&doubted, scripts);
        let level = self.level.as_mut()?;
        (doubted.into_iter()).for_each(|handle| level.entities.delete(handle));
        self.scene.follow_environment(&level.entities);
        self.tell_news(scripts)
    }

    /// Passes on what has happened since the last call. It costs nothing if nothing has.
    pub fn spread_news(&mut self) {
        self.spread_changes();
        while let Some(index) = self.entities_mut().and_then(|it| it.shifted.pop()) {
            self.follow_shift(index);
        }
    }

    /// What [`Self::tell_followers`] does for an entity that has only moved.
    fn follow_shift(&mut self, index: usize) -> Option<()> {
        let handle = self.entity_at(index)?;
        if self.model_of(handle).is_some_and(|it| !it.is_static) {
            self.follow_animation(handle);
        }
        self.follow_script(handle);
        self.shift_solid(handle)
    }

    fn spread_changes(&mut self) {
        let Some(entities) = self.entities_mut().filter(|it| !it.news.is_empty()) else {
            return;
        };
        let mut news = entities.take_news();
        entities.keep_for_scripts(&news);
        self.tell_followers(&news);
        // The list's memory is used again.
        if let Some(entities) = self.entities_mut() {
            news.clear();
            news.append(&mut entities.news);
            entities.news = news;
        }
    }

    pub(crate) fn present_entities(&mut self) {
        self.spread_news();
        if let Some(level) = &mut self.level {
            level.entities.present(&mut self.scene);
        }
    }

    fn tell_followers(&mut self, news: &[(EntityHandle, News)]) {
        self.follow_animations(news);
        self.forget_variables(news);
        self.meet_classes(news);
        self.follow_physics(news);
        self.follow_solids(news);
    }
}
