//! Nested tables that a native leaves for `engine.take_tree`, since it cannot return any.

use std::collections::VecDeque;

use formats::keyvalues::{KeyValues, Value};

use super::Library;
use crate::vm::{Call, Outcome};

pub(super) const NATIVES: Library = &[("engine.next_branch", next_branch)];

pub(crate) enum Item {
    Nil,
    Bool(bool),
    Number(f64),
    Text(Vec<u8>),
}

impl From<&str> for Item {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// Numbered as `tree.lua` expects.
#[derive(Clone, Copy)]
enum Step {
    Set = 1,
    Open = 2,
    Close = 3,
}

/// The steps that fill a table. One without a key adds to the end of a list.
#[derive(Default)]
pub(crate) struct Tree {
    steps: VecDeque<(Step, Item, Item)>,
    bytes: usize,
}

impl Tree {
    fn step(&mut self, step: Step, key: Item, value: Item) {
        for item in [&key, &value] {
            self.bytes += size_of::<Item>()
                + if let Item::Text(text) = item {
                    text.len()
                } else {
                    0
                };
        }
        self.steps.push_back((step, key, value));
    }

    pub fn set(&mut self, key: &str, value: impl Into<Item>) {
        self.step(Step::Set, key.into(), value.into());
    }

    pub fn add(&mut self, value: impl Into<Item>) {
        self.step(Step::Set, Item::Nil, value.into());
    }

    /// A lone item stands for itself.
    pub fn set_one_or_list(&mut self, key: &str, items: impl ExactSizeIterator<Item = Item>) {
        if items.len() == 1 {
            return items.for_each(|item| self.set(key, item));
        }
        self.open(key);
        items.for_each(|item| self.add(item));
        self.close();
    }

    pub fn open(&mut self, key: &str) {
        self.step(Step::Open, key.into(), Item::Nil);
    }

    pub fn open_next(&mut self) {
        self.step(Step::Open, Item::Nil, Item::Nil);
    }

    pub fn close(&mut self) {
        self.step(Step::Close, Item::Nil, Item::Nil);
    }

    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// As a list of `{ Key, Value }`.
    pub fn add_key_values(&mut self, block: &KeyValues) {
        for (key, value) in &block.entries {
            self.open_next();
            self.set("Key", key.as_str());
            match value {
                Value::Text(text) => self.set("Value", text.as_str()),
                Value::Block(inner) => {
                    self.open("Value");
                    self.add_key_values(inner);
                    self.close();
                }
            }
            self.close();
        }
    }
}

/// Returns the step, its key or false, and its value unless that is nil. Nothing at the end.
fn next_branch(call: &mut Call<'_>) -> Outcome {
    let Some((step, key, value)) = call.host.tree.steps.pop_front() else {
        call.host.tree = Tree::default();
        return Ok(());
    };
    call.push_number(step as u8)?;
    let key = if let Item::Nil = key {
        Item::Bool(false)
    } else {
        key
    };
    [key, value].into_iter().try_for_each(|item| match item {
        Item::Nil => Ok(()),
        Item::Bool(flag) => call.push_bool(flag),
        Item::Number(number) => call.push_number(number),
        Item::Text(text) => call.push_bytes(&text),
    })
}
