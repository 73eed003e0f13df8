//! Entities: their values, and the snapshots that carry them.
//!
//! An entity's numbers lie flat in two shared pages: a small one for the props that change often
//! and a large one for the rest. Copying an entity copies pointers; writing copies only the page
//! written to. That makes old snapshots and baselines cheap to hold, and to compare against.

mod baselines;
mod decoder;
mod encoder;
mod history;
mod number;
mod pool;
mod prop;
mod prop_list;
mod temp_entity;
mod variables;

use std::rc::Rc;

use glam::Vec3;

use crate::ClassId;
use crate::send_table::Class;
pub use decoder::{Counts, SnapshotDecoder};
pub use encoder::SnapshotEncoder;
pub use history::Mark;
pub use prop::Prop;
use prop::Shape;
pub use temp_entity::TempEntity;
pub use variables::{Variable, Variables};

pub(crate) const SERIAL_BITS: u32 = 10;

/// The two bits that say what a snapshot does to an entity.
mod change {
    pub const UPDATE: u32 = 0b00;
    pub const LEAVE: u32 = 0b01;
    pub const ENTER: u32 = 0b10;
    pub const DELETE: u32 = 0b11;
}

/// A prop's value, or one element of an array.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Int(i64),
    Float(f32),
    Vector(Vec3),
    /// Raw words, since Garry's Mod sends the halves of an `f64` this way.
    VectorXy([u32; 2]),
    Text(&'a [u8]),
}

/// The networked state of one entity. Methods that take a [`Prop`] want one of its class.
#[derive(Debug, Clone, PartialEq)]
pub struct Entity {
    class: ClassId,
    /// Tells apart the entities that use one index in turn. It has 10 bits.
    pub serial: u16,
    /// Out of the client's view, and not being updated.
    pub dormant: bool,
    pages: [Rc<[u32]>; 2],
    unsized_values: Rc<UnsizedValues>,
}

#[derive(Debug, Clone, Default, PartialEq)]
struct UnsizedValues {
    texts: Vec<Vec<u8>>,
    variables: Variables,
}

impl UnsizedValues {
    /// Roughly the memory that they take.
    fn words(&self) -> usize {
        let texts = self
            .variables
            .values()
            .filter_map(|variable| match variable {
                Variable::Text(text) => Some(text),
                _ => None,
            });
        let bytes: usize = texts.chain(&self.texts).map(Vec::len).sum();
        bytes / 4 + 8 * (1 + self.texts.len() + self.variables.len())
    }
}

impl Entity {
    /// An entity whose every value is zero or empty.
    pub fn blank(class: &Class) -> Self {
        Self {
            class: class.id,
            serial: 0,
            dormant: false,
            pages: class
                .page_words
                .map(|words| std::iter::repeat_n(0, words).collect()),
            unsized_values: Rc::new(UnsizedValues {
                texts: vec![Vec::new(); class.texts],
                variables: Variables::new(),
            }),
        }
    }

    pub fn class(&self) -> ClassId {
        self.class
    }

    /// Whether both are states of one entity, and not of two that share an index.
    pub fn is_same_entity(&self, other: &Self) -> bool {
        (self.class, self.serial) == (other.class, other.serial)
    }

    /// Whether one is an untouched copy of the other. This compares no values.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        self.is_same_entity(other)
            && self.dormant == other.dormant
            && (0..2).all(|page| self.shares_page(other, page))
    }

    /// Whether one is a copy of the other but for the props that change often, such as its place.
    pub fn is_moved_copy_of(&self, other: &Self) -> bool {
        self.is_same_entity(other) && self.dormant == other.dormant && self.shares_page(other, 1)
    }

    /// Makes it equal to a later state. A page of often changing props that it alone has held on to is
    /// written over, since the decoder could not take that back.
    pub fn follow(&mut self, later: &Self) {
        let own = Rc::get_mut(&mut self.pages[0]).filter(|it| it.len() == later.pages[0].len());
        let page = own
            .map(|it| it.copy_from_slice(&later.pages[0]))
            .map(|()| Rc::clone(&self.pages[0]));
        self.clone_from(later);
        page.into_iter().for_each(|it| self.pages[0] = it);
    }

    fn shares_page(&self, other: &Self, page: usize) -> bool {
        Rc::ptr_eq(&self.pages[page], &other.pages[page])
            && Rc::ptr_eq(&self.unsized_values, &other.unsized_values)
    }

    fn words(&self, prop: &Prop) -> &[u32] {
        &self.pages[prop.page()][prop.words()]
    }

    fn texts(&self, prop: &Prop) -> &[Vec<u8>] {
        &self.unsized_values.texts[prop.texts()]
    }

    /// The one value of a plain prop, or the elements of an array. NW2 variables are apart.
    pub fn values(&self, prop: &Prop) -> impl Iterator<Item = Value<'_>> + use<'_> {
        let (prop, texts) = (*prop, self.texts(prop));
        let (count, words) = match self.words(&prop) {
            [count, elements @ ..] if prop.is_array() => (*count as usize, elements),
            words => (1, words),
        };
        (0..count).filter_map(move |element| {
            let words = &words[element * prop.shape.words()..];
            let float = |axis: usize| f32::from_bits(words[axis]);
            Some(match prop.shape {
                Shape::Signed => Value::Int((words[0] as i32).into()),
                Shape::Unsigned => Value::Int(words[0].into()),
                Shape::Float => Value::Float(float(0)),
                Shape::Vector | Shape::UnitVector => Value::Vector([0, 1, 2].map(float).into()),
                Shape::VectorXy => Value::VectorXy([words[0], words[1]]),
                Shape::Text => Value::Text(&texts[element]),
                Shape::Variables => return None,
            })
        })
    }

    /// Sets a plain prop. A value of another type than the prop's is a bug in the caller.
    pub fn set(&mut self, prop: &Prop, value: Value) {
        self.set_element(prop, 0, value);
    }

    /// Sets an array to as many of `values` as it holds.
    pub fn set_array(&mut self, prop: &Prop, values: &[Value]) {
        let values = &values[..values.len().min(prop.elements())];
        let mut words = vec![0; prop.words().len()];
        words[0] = values.len() as u32;
        self.set_words(prop, 0, &words);
        for (element, &value) in values.iter().enumerate() {
            self.set_element(prop, element, value);
        }
    }

    fn set_element(&mut self, prop: &Prop, element: usize, value: Value) {
        let start = usize::from(prop.is_array()) + element * prop.shape.words();
        match value {
            Value::Int(int) => self.set_words(prop, start, &[int as u32]),
            Value::Float(float) => self.set_words(prop, start, &[float.to_bits()]),
            Value::Vector(axes) => self.set_words(prop, start, &axes.to_array().map(f32::to_bits)),
            Value::VectorXy(words) => self.set_words(prop, start, &words),
            Value::Text(text) if self.texts(prop)[element] == text => {}
            Value::Text(text) => {
                Rc::make_mut(&mut self.unsized_values).texts[prop.texts()][element] = text.into();
            }
        }
    }

    /// Leaves the page shared if nothing changes.
    fn set_words(&mut self, prop: &Prop, start: usize, words: &[u32]) {
        let place = start..start + words.len();
        if self.words(prop)[place.clone()] != *words {
            Rc::make_mut(&mut self.pages[prop.page()])[prop.words()][place].copy_from_slice(words);
        }
    }

    /// The NW2 variables, by their index in the `networkvars` table.
    pub fn variables(&self) -> &Variables {
        &self.unsized_values.variables
    }

    pub fn variables_mut(&mut self) -> &mut Variables {
        &mut Rc::make_mut(&mut self.unsized_values).variables
    }

    /// The props whose values differ from those of `earlier`. Both entities are of `class`.
    pub fn changes_from<'a>(
        &'a self,
        earlier: &'a Self,
        class: &'a Class,
    ) -> impl Iterator<Item = &'a Prop> {
        let [often, all] = class.page_ends;
        let start = if self.shares_page(earlier, 0) {
            often
        } else {
            0
        };
        let end = if self.shares_page(earlier, 1) {
            often
        } else {
            all
        };
        class.props[start..end].iter().filter(|prop| {
            !self.words(prop).iter().eq(earlier.words(prop))
                || match prop.shape {
                    _ if Rc::ptr_eq(&self.unsized_values, &earlier.unsized_values) => false,
                    Shape::Text => self.texts(prop) != earlier.texts(prop),
                    Shape::Variables => self.variables() != earlier.variables(),
                    _ => false,
                }
        })
    }
}

/// The entity at `index` of a list that grows as higher indices are used.
#[inline(always)]
fn slot<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    #[cold]
    fn grow<T: Default>(list: &mut Vec<T>, length: usize) {
        list.resize_with(length, T::default);
    }
    if list.len() <= index {
        grow(list, index + 1);
    }
    &mut list[index]
}
