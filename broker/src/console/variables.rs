//! The values of convars, and who may change them.

use std::collections::BTreeMap;

use tier::convars::{BUILT_IN, ConVar, Flags, parse_number};
use tier::privilege::{Allowed, Origin};

use super::{NAME_LIMIT, SCRIPTS};

const VALUE_LIMIT: usize = 1024;

pub struct Variable {
    pub default: String,
    pub help: String,
    pub flags: Flags,
    set_by: Allowed,
    range: Option<(f32, f32)>,
    /// `None` until it is set.
    chosen: Option<String>,
    from_script: bool,
}

impl Variable {
    pub fn is_from_script(&self) -> bool {
        self.from_script
    }

    pub fn value(&self) -> &str {
        self.chosen.as_deref().unwrap_or(&self.default)
    }
}

pub struct Variables {
    declared: BTreeMap<String, Variable>,
    /// Saved values of convars that no script has created yet.
    dormant: BTreeMap<String, String>,
}

impl Variables {
    pub fn new() -> Self {
        let declared = BUILT_IN.iter().map(|declared| {
            let variable = Variable {
                default: declared.default.to_owned(),
                help: declared.help.to_owned(),
                flags: declared.flags,
                set_by: declared.set_by,
                range: declared.range,
                chosen: None,
                from_script: false,
            };
            (declared.name.to_owned(), variable)
        });
        Self {
            declared: declared.collect(),
            dormant: BTreeMap::new(),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.declared.get(name)
    }

    pub fn text(&self, name: &str) -> &str {
        self.get(name).map_or("", Variable::value)
    }

    pub fn number(&self, name: &str) -> f32 {
        parse_number(self.text(name)).unwrap_or(0.0)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Variable)> {
        self.declared
            .iter()
            .map(|(name, variable)| (name.as_str(), variable))
    }

    /// As workers see it.
    pub fn copy(&self, name: &str) -> Option<ConVar> {
        self.get(name).map(|variable| ConVar {
            name: name.to_owned(),
            value: variable.value().to_owned(),
            flags: variable.flags,
        })
    }

    /// Changes a default for this run. Unlike a value, it is not saved.
    pub fn set_default(&mut self, name: &str, default: &str) {
        if let Some(variable) = self.declared.get_mut(name) {
            default.clone_into(&mut variable.default);
        }
    }

    /// Makes this a convar's default and its value. Only a later departure from it is saved.
    pub fn reset_to(&mut self, name: &str, default: &str) {
        self.set_default(name, default);
        if let Some(variable) = self.declared.get_mut(name) {
            variable.chosen = None;
        }
    }

    pub fn set(&mut self, name: &str, value: &str, origin: Origin) -> Result<(), String> {
        let variable = self
            .declared
            .get_mut(name)
            .ok_or(format!("{name} is not a convar"))?;
        if !origin.is_in(variable.set_by) {
            return Err(format!("{origin} may not set {name}"));
        }
        let mut value = one_line(value);
        if let Some((least, greatest)) = variable.range {
            let number =
                parse_number(&value).ok_or(format!("{name} takes a number, not \"{value}\""))?;
            value = number.clamp(least, greatest).to_string();
        }
        variable.chosen = Some(value);
        Ok(())
    }

    /// Keeps a saved value until a script creates its convar.
    pub fn keep_dormant(&mut self, name: &str, value: &str) {
        if self.dormant.len() < NAME_LIMIT {
            self.dormant.insert(name.to_owned(), one_line(value));
        }
    }

    /// The values that are kept so, for a script to find as it creates their convars.
    pub fn dormant(&self) -> impl Iterator<Item = ConVar> {
        self.dormant.iter().map(|(name, value)| ConVar {
            name: name.clone(),
            value: value.clone(),
            flags: Flags::DORMANT,
        })
    }

    /// A script's convar. False if it exists already, or there are too many.
    pub fn create(&mut self, name: &str, default: &str, help: &str, flags: Flags) -> bool {
        if self.declared.len() >= NAME_LIMIT || self.declared.contains_key(name) {
            return false;
        }
        let chosen = self.dormant.remove(name);
        let mut flags = flags & (Flags::ARCHIVE | Flags::USERINFO);
        // A value that was saved stays saved.
        flags.set(
            Flags::ARCHIVE,
            flags.contains(Flags::ARCHIVE) || chosen.is_some(),
        );
        let variable = Variable {
            default: one_line(default),
            help: one_line(help),
            flags,
            set_by: SCRIPTS,
            range: None,
            chosen,
            from_script: true,
        };
        self.declared.insert(name.to_owned(), variable);
        true
    }

    /// Forgets what the last session's scripts and server did, but for saved values.
    pub fn end_session(&mut self) {
        for (name, variable) in self
            .declared
            .extract_if(.., |_, variable| variable.from_script)
        {
            let saved = variable
                .chosen
                .filter(|_| variable.flags.contains(Flags::ARCHIVE));
            self.dormant.extend(saved.map(|value| (name, value)));
        }
        for variable in self.declared.values_mut() {
            if variable.set_by.contains(Allowed::SERVER) {
                variable.chosen = None;
            }
        }
    }

    /// The names and values that belong in the configuration.
    pub fn saved(&self) -> BTreeMap<&str, &str> {
        let declared = self
            .iter()
            .filter(|(_, variable)| variable.flags.contains(Flags::ARCHIVE));
        declared
            .filter_map(|(name, variable)| Some((name, variable.chosen.as_deref()?)))
            .chain(
                self.dormant
                    .iter()
                    .map(|(name, value)| (name.as_str(), value.as_str())),
            )
            .collect()
    }
}

/// Text that cannot break out of its line in the configuration.
pub fn one_line(text: &str) -> String {
    text[..text.floor_char_boundary(VALUE_LIMIT)].replace(tier::text::is_active, " ")
}
