//! The names of recent sounds, parsed once and shared by their cues.

use std::collections::HashMap;
use std::sync::Arc;

use formats::sound::{Prefixes, SoundName};

const MAX_NAME: usize = 260;
/// With this many, all are forgotten.
const MAX_NAMES: usize = 4096;

#[derive(Clone)]
pub struct Name {
    pub text: Arc<str>,
    pub prefixes: Prefixes,
    pub path: Arc<str>,
}

#[derive(Default)]
pub struct Names(HashMap<Arc<str>, Name>);

impl Names {
    pub fn get(&mut self, text: &str) -> Name {
        let text = &text[..text.floor_char_boundary(MAX_NAME)];
        if let Some(known) = self.0.get(text) {
            return known.clone();
        }
        if self.0.len() == MAX_NAMES {
            self.0.clear();
        }
        let SoundName { prefixes, path } = SoundName::parse(text);
        let name = Name {
            text: text.into(),
            prefixes,
            path: path.into(),
        };
        self.0.insert(Arc::clone(&name.text), name.clone());
        name
    }
}
