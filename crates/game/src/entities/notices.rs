//! What scripts are told of entities: their coming and going, and changes to their variables.
//!
//! As in Garry's Mod, they hear of a removal and of a new value while the old state can be read.

use shm_protocol::feed::{self, EntityChange, NamedVariable, Scalar, Value, Variable};

use super::{ENTITY_LIMIT, Entities, EntityHandle, Key, News};
use crate::{Cue, Game, Scripts, Variables};

/// A full update is told in several cues, since each has the watchdog's budget for one event.
const NOTICES_A_CUE: usize = 64;

/// The props behind `NetworkVar`, by the type's name in Lua. Strings are four props, not an array.
const SLOTS: [(&str, Key, usize); 10] = [
    ("Bool", Key::named("m_GMOD_bool"), 0),
    ("Float", Key::named("m_GMOD_float"), 0),
    ("Int", Key::named("m_GMOD_int"), 0),
    ("Vector", Key::named("m_GMOD_Vector"), 0),
    ("Angle", Key::named("m_GMOD_QAngle"), 0),
    ("Entity", Key::named("m_GMOD_EHANDLE"), 0),
    ("String", Key::named("m_GMOD_String0"), 0),
    ("String", Key::named("m_GMOD_String1"), 1),
    ("String", Key::named("m_GMOD_String2"), 2),
    ("String", Key::named("m_GMOD_String3"), 3),
];

pub(super) fn is_slot(key: Key) -> bool {
    SLOTS.iter().any(|it| it.1 == key.at(0))
}

#[derive(Debug, Clone, PartialEq)]
pub enum Notice {
    /// It is about to be removed.
    Leaving,
    /// It has been. One of the client's own can be read until it is [`Entities::discard`]ed.
    Gone,
    /// It is new. All that came together have this before any has `Created`.
    Arrived,
    Created,
    /// It has come back into the server's view, or left it.
    Transmitted(bool),
    /// A `NetworkVar` of this type and number is about to get this value.
    Slot(&'static str, usize, Scalar),
    /// An NW or NW2 variable is about to. A new entity's has it already.
    Variable {
        system: Variables,
        name: String,
        value: Option<Variable>,
        is_first: bool,
    },
}

pub type Notices = Vec<(EntityHandle, Notice)>;

impl Entities {
    /// Removes one of the client's own that scripts know to be gone.
    pub fn discard(&mut self, handle: EntityHandle) {
        self.remove(handle);
        self.discard_departed(handle);
    }

    fn discard_departed(&mut self, handle: EntityHandle) {
        if let Some(at) = self.departed.iter().rposition(|it| it.handle == handle) {
            self.departed.swap_remove(at);
        }
    }

    pub(super) fn keep_for_scripts(&mut self, news: &[(EntityHandle, News)]) {
        let told = news.iter().filter(|it| it.1 != News::Changed);
        let room = (4 * ENTITY_LIMIT).saturating_sub(self.untold.len());
        self.untold.extend(told.take(room));
    }
}

impl Game {
    fn tell(&mut self, notices: &[(EntityHandle, Notice)], scripts: &mut impl Scripts) {
        for some in notices.chunks(NOTICES_A_CUE) {
            if self.is_in_world() {
                scripts.run(Cue::Entities(some), self);
            }
        }
    }

    pub(super) fn tell_leaving(&mut self, all: &[EntityHandle], scripts: &mut impl Scripts) {
        let notices: Notices = all.iter().map(|&it| (it, Notice::Leaving)).collect();
        self.tell(&notices, scripts);
    }

    /// Tells of what a snapshot is about to do.
    pub(super) fn foretell(&mut self, changes: &[EntityChange], scripts: &mut impl Scripts) {
        let mut notices = Notices::new();
        for change in changes.iter().filter(|_| self.is_in_world()) {
            self.foresee(change, &mut notices);
        }
        self.tell(&notices, scripts);
    }

    fn foresee(&self, change: &EntityChange, notices: &mut Notices) -> Option<()> {
        let entities = self.entities()?;
        if let Some(ended) = entities.ended_by(change) {
            notices.push((ended, Notice::Leaving));
            return None;
        }
        let (EntityChange::Enter { index, props, .. } | EntityChange::Update { index, props }) =
            change
        else {
            return None;
        };
        let entity = entities.networked.get(usize::from(*index))?.as_ref()?;
        for (prop, value) in props {
            match value {
                Value::One(value) => {
                    let Some(key) = entity.class.slot_key(*prop) else {
                        continue;
                    };
                    let slot = SLOTS.iter().find(|it| it.1 == key.at(0));
                    if let Some(&(kind, _, first)) =
                        slot.filter(|_| entity.find(key) != Some(value))
                    {
                        let notice = Notice::Slot(kind, first + key.element(), value.clone());
                        notices.push((entity.handle, notice));
                    }
                }
                Value::Variables(changes) => self.foresee_nw2(entity.handle, changes, notices),
                Value::Array(_) => {}
            }
        }
        Some(())
    }

    fn foresee_nw2(
        &self,
        entity: EntityHandle,
        changes: &[(u16, Option<feed::Variable>)],
        notices: &mut Notices,
    ) {
        notices.extend(changes.iter().filter_map(|(key, value)| {
            let name = self.networked()?.variable_name(*key)?;
            self.notice_of(Variables::Nw2, entity, name, value)
        }));
    }

    /// `None` if the variable has that value.
    fn notice_of(
        &self,
        system: Variables,
        entity: EntityHandle,
        name: &str,
        value: &Option<Variable>,
    ) -> Option<(EntityHandle, Notice)> {
        let old = self.networked()?.variable(system, entity, name);
        let notice = || Notice::Variable {
            system,
            name: name.to_owned(),
            value: value.clone(),
            is_first: false,
        };
        (old != value.as_ref()).then(|| (entity, notice()))
    }

    pub(crate) fn take_variables(&mut self, all: Vec<NamedVariable>, scripts: &mut impl Scripts) {
        let notice = |it: &NamedVariable| {
            let (named, there) = (
                EntityHandle::new(it.index, it.serial),
                self.entity_at(it.index.into())?,
            );
            let entity = Some(there).filter(|&there| there == named || it.index == 0)?;
            self.notice_of(Variables::Nw, entity, &it.name, &it.value)
        };
        let notices: Notices = all.iter().filter_map(notice).collect();
        self.tell(&notices, scripts);
        if let Some(level) = &mut self.level {
            (all.into_iter()).for_each(|it| level.networked.set_variable(it));
        }
    }

    /// Tells of what has happened since the last call.
    pub(crate) fn tell_news(&mut self, scripts: &mut impl Scripts) -> Option<()> {
        self.spread_news();
        let entities = self.entities_mut().filter(|it| !it.untold.is_empty())?;
        let news = std::mem::take(&mut entities.untold);
        entities.shows_departed = true;
        let all = |wanted| news.iter().filter(move |it| it.1 == wanted).map(|it| it.0);
        let mut notices: Notices = all(News::Deleted).map(|it| (it, Notice::Gone)).collect();
        notices.extend(all(News::Created).map(|it| (it, Notice::Arrived)));
        for &(entity, news) in &news {
            match news {
                News::Created => {
                    notices.push((entity, Notice::Created));
                    let variables = self.networked()?.variables(Variables::Nw2, entity);
                    notices.extend(variables.into_iter().map(|(name, value)| {
                        let notice = Notice::Variable {
                            system: Variables::Nw2,
                            name: name.to_owned(),
                            value: Some(value.clone()),
                            is_first: true,
                        };
                        (entity, notice)
                    }));
                }
                News::Left => notices.push((entity, Notice::Transmitted(false))),
                News::Returned => notices.push((entity, Notice::Transmitted(true))),
                News::Changed | News::Deleted => {}
            }
        }
        self.tell(&notices, scripts);
        let entities = self.entities_mut()?;
        entities.shows_departed = false;
        all(News::Deleted).for_each(|it| entities.discard_departed(it));
        Some(())
    }
}
