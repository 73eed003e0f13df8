//! The entities that things can run into, and an index in which those at rest cost nothing.

use std::sync::Arc;

use glam::{Mat3A, Quat, Vec3, Vec3A};

use crate::shape::TurnedSweep;
use crate::trace::{Contact, Sweep};
use crate::tree::{Item, Path, Tree};
use crate::world::is_sound;
use crate::{Bounds, Contents, Shape, Surface};

/// The calls of [`Solids::settle`] between two looks for what has come to rest.
const PATIENCE: u32 = 64;
/// So many resting solids outside the tree make building it anew worth while.
const STRAGGLERS: usize = 32;

#[derive(Debug, Clone)]
pub enum Form {
    Box(Bounds),
    Shape(Arc<Shape>),
    /// Only hitboxes, somewhere in these bounds: a ragdoll. No trace here meets it.
    Limbs(Bounds),
}

/// One entity as traces see it.
#[derive(Debug, Clone)]
pub struct Solid {
    pub form: Form,
    pub origin: Vec3,
    pub rotation: Quat,
    /// It does not turn with its entity.
    pub is_upright: bool,
    pub velocity: Vec3,
    /// What a mask must have for the entity to be looked at, such as `MONSTER` for a model.
    pub needs: Contents,
    /// Its `COLLISION_GROUP_*`.
    pub group: u8,
    /// An entity's index, or 0.
    pub owner: u16,
    /// How far hitboxes may reach out of the form; 0 if shots are to meet the form itself.
    pub hitbox_reach: f32,
}

impl Solid {
    /// An upright model at rest, which nobody owns.
    pub fn new(form: Form, origin: Vec3) -> Self {
        Self {
            form,
            origin,
            rotation: Quat::IDENTITY,
            is_upright: false,
            velocity: Vec3::ZERO,
            needs: Contents::MONSTER,
            group: 0,
            owner: 0,
            hitbox_reach: 0.0,
        }
    }

    pub fn place(&mut self, origin: Vec3, rotation: Quat) {
        self.origin = origin;
        self.rotation = if self.is_upright {
            Quat::IDENTITY
        } else {
            rotation
        };
    }

    /// In the world.
    pub fn bounds(&self) -> Bounds {
        let local = match &self.form {
            Form::Box(bounds) | Form::Limbs(bounds) => *bounds,
            Form::Shape(shape) => shape.bounds,
        };
        let turn = Mat3A::from_quat(self.rotation);
        let center = self.origin + turn * local.center();
        let half = turn.abs() * local.size() * 0.5 + self.hitbox_reach;
        Bounds::new(center - half, center + half)
    }

    pub(crate) fn meet<'a>(
        &'a self,
        sweep: &Sweep,
        mask: Contents,
        mut meet: impl FnMut(Contact, Contents, Option<&'a Surface>) -> f32,
    ) {
        let sweep = TurnedSweep::new(sweep, self.origin, Mat3A::from_quat(self.rotation));
        match &self.form {
            Form::Shape(shape) => shape.meet(&sweep, mask, meet),
            Form::Box(bounds) if mask.contains(Contents::SOLID) => {
                if let Some(contact) = sweep.meet_box(*bounds) {
                    meet(contact, Contents::SOLID, None);
                }
            }
            Form::Box(_) | Form::Limbs(_) => {}
        }
    }
}

#[derive(Debug, Default)]
struct Slot {
    solid: Option<Solid>,
    /// Its place in [`Solids::loose`]. While it has one, the tree's word on it is stale.
    loose: Option<usize>,
}

#[derive(Debug)]
struct Loose {
    min: Vec3A,
    max: Vec3A,
    index: u16,
    has_moved: bool,
}

/// Solids by entity index. Those at rest are in a tree; those that moved of late, in a list.
#[derive(Debug, Default)]
pub struct Solids {
    slots: Vec<Slot>,
    tree: Tree,
    loose: Vec<Loose>,
    age: u32,
}

impl Solids {
    pub const NONE: &Self = &Self {
        slots: Vec::new(),
        tree: Tree::EMPTY,
        loose: Vec::new(),
        age: 0,
    };

    pub fn get(&self, index: u16) -> Option<&Solid> {
        self.slots.get(usize::from(index))?.solid.as_ref()
    }

    /// Adds, moves or removes a solid. One that is nowhere finite is removed.
    pub fn set(&mut self, index: u16, solid: Option<Solid>) {
        if solid.is_some() || self.get(index).is_some() {
            self.replace(index, solid);
        }
    }

    fn replace(&mut self, index: u16, solid: Option<Solid>) {
        let bounds = solid.as_ref().map(Solid::bounds).filter(|&it| is_sound(it));
        let (solid, bounds) = (bounds.and(solid), bounds.unwrap_or(Bounds::POINT));
        if self.slots.len() <= index.into() {
            (self.slots).resize_with(usize::from(index) + 1, Slot::default);
        }
        let entry = Loose {
            min: bounds.min.into(),
            max: bounds.max.into(),
            index,
            has_moved: true,
        };
        let slot = &mut self.slots[usize::from(index)];
        slot.solid = solid;
        match slot.loose {
            Some(place) => self.loose[place] = entry,
            None => {
                slot.loose = Some(self.loose.len());
                self.loose.push(entry);
            }
        }
    }

    pub fn place(&mut self, index: u16, origin: Vec3, rotation: Quat) {
        let slot = self.slots.get_mut(usize::from(index));
        if let Some(mut solid) = slot.and_then(|it| it.solid.take()) {
            solid.place(origin, rotation);
            self.replace(index, Some(solid));
        }
    }

    /// To be called once a tick or frame: now and then it files away what has stopped moving.
    pub fn settle(&mut self) {
        self.age = (self.age + 1) % PATIENCE;
        if self.age > 0 {
            return;
        }
        if self.loose.iter().filter(|it| !it.has_moved).count() >= STRAGGLERS {
            self.loose.retain(|it| it.has_moved);
            self.slots.iter_mut().for_each(|slot| slot.loose = None);
            for (place, entry) in self.loose.iter().enumerate() {
                self.slots[usize::from(entry.index)].loose = Some(place);
            }
            let resting = (0..).zip(&self.slots).filter_map(|(shape, slot)| {
                Some(Item {
                    bounds: slot
                        .solid
                        .as_ref()
                        .filter(|_| slot.loose.is_none())?
                        .bounds(),
                    contents: Contents::SOLID,
                    shape,
                })
            });
            self.tree = Tree::new(resting.collect());
        }
        self.loose.iter_mut().for_each(|it| it.has_moved = false);
    }

    /// How many solids every trace has to look at.
    pub fn moving(&self) -> usize {
        self.loose.len()
    }

    /// Calls `meet` with each solid whose bounds a sweep touches. It returns how much of the sweep
    /// is still clear, and solids beyond that are passed over.
    pub fn along<'a>(
        &'a self,
        (start, end): (Vec3, Vec3),
        hull: Bounds,
        mut meet: impl FnMut(u16, &'a Solid) -> f32,
    ) {
        let (sweep, mut clear) = (Sweep::new(start, end, hull), 1.0);
        self.tree.visit(&sweep, Contents::SOLID, |index| {
            let slot = &self.slots[index];
            if let (Some(solid), None) = (&slot.solid, slot.loose) {
                clear = meet(index as u16, solid);
            }
            clear
        });
        let path = Path::new(&sweep);
        for entry in &self.loose {
            if path
                .enters(entry.min, entry.max)
                .is_some_and(|at| at <= clear)
                && let Some(solid) = self.get(entry.index)
            {
                clear = meet(entry.index, solid);
            }
        }
    }
}
