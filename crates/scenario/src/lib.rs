//! The scenario file: what a simulated game consists of. `docs/debugging.md` describes it.

#![forbid(unsafe_code)]

mod check;
mod fields;
mod operation;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use check::SCRIPT_LIMIT;
use fields::Fields;
pub use operation::{Click, Damage, Operation, Step, Way, numbers};

pub const VERSION: u32 = 1;
/// In bytes.
pub const FILE_LIMIT: u64 = 128 << 20;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Scenario {
    pub version: u32,
    pub seed: u64,
    pub map: String,
    pub bots: u32,
    pub props: u32,
    pub constraints: u32,
    /// The ticks for which bots and props have moved before tick 0.
    pub warm_up: i32,
    pub size: [u32; 2],
    pub convars: BTreeMap<String, String>,
    /// Files that must be mounted, each with its SHA-256 if that matters.
    pub content: BTreeMap<String, Option<String>>,
    /// Folders to mount, as `--game` and `--addon` do. None leaves the folder that it is found in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub games: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub addons: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gamemode: Option<String>,
    pub participants: Vec<String>,
    pub ticks: u32,
    pub dump_ticks: Vec<u32>,
    pub screenshots: bool,
    pub drift: Option<Drift>,
    pub unused_classes: UnusedClasses,
    pub allow_lua_errors: bool,
    pub timeline: Vec<Step>,
}

/// The most by which a prediction may differ from the server, along any axis.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Drift {
    pub position: f32,
    pub velocity: f32,
}

impl Default for Drift {
    fn default() -> Self {
        Self {
            position: 1.0,
            velocity: 10.0,
        }
    }
}

/// `None` is `"*"`: the classes are not audited.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "Value", into = "Value")]
pub struct UnusedClasses(pub Option<Vec<String>>);

impl TryFrom<Value> for UnusedClasses {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match Vec::deserialize(&value) {
            Ok(names) => Ok(Self(Some(names))),
            Err(_) if value == "*" => Ok(Self(None)),
            Err(_) => Err(format!("{value} is neither a list of classes nor \"*\"")),
        }
    }
}

impl From<UnusedClasses> for Value {
    fn from(classes: UnusedClasses) -> Self {
        classes.0.map_or("*".into(), Self::from)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(String);

impl Scenario {
    /// One player on a map, with nothing to do.
    pub fn new(seed: u64, map: &str, ticks: u32) -> Self {
        Self {
            version: VERSION,
            seed,
            map: map.into(),
            bots: 0,
            props: 0,
            constraints: 0,
            warm_up: 0,
            size: [640, 360],
            convars: BTreeMap::new(),
            content: BTreeMap::new(),
            games: Vec::new(),
            addons: Vec::new(),
            gamemode: None,
            participants: vec!["player".into()],
            ticks,
            dump_ticks: Vec::new(),
            screenshots: false,
            drift: Some(Drift::default()),
            unused_classes: UnusedClasses(None),
            allow_lua_errors: false,
            timeline: Vec::new(),
        }
    }

    /// As much as could be read, and all that is wrong with it. It can be run only if nothing is.
    pub fn read(text: &str) -> Result<(Self, Vec<String>), Unreadable> {
        let mut value: Value = serde_json::from_str(text)
            .map_err(|error| Unreadable(format!("it is not JSON: {error}")))?;
        fields::drop_points(&mut value);
        if let Some(version) = value["version"]
            .as_u64()
            .filter(|&it| it != u64::from(VERSION))
        {
            return Err(Unreadable(format!(
                "its version is {version}, and this release reads version {VERSION}"
            )));
        }
        let Value::Object(object) = value else {
            return Err(Unreadable("it is not a JSON object".into()));
        };
        let (usual, mut problems) = (Self::new(0, "", 0), Vec::new());
        let mut fields = Fields::new(String::new(), object, &mut problems);
        let convars: BTreeMap<String, Value> = fields.or("convars", BTreeMap::new());
        let timeline: Vec<Value> = fields.or("timeline", Vec::new());
        let mut scenario = Self {
            version: fields.need("version"),
            seed: fields.need("seed"),
            map: fields.need("map"),
            participants: fields.need("participants"),
            ticks: fields.need("ticks"),
            bots: fields.or("bots", usual.bots),
            props: fields.or("props", usual.props),
            constraints: fields.or("constraints", usual.constraints),
            warm_up: fields.or("warm_up", usual.warm_up),
            size: fields.or("size", usual.size),
            content: fields.or("content", usual.content),
            games: fields.or("games", usual.games),
            addons: fields.or("addons", usual.addons),
            gamemode: fields.or("gamemode", usual.gamemode),
            dump_ticks: fields.or("dump_ticks", usual.dump_ticks),
            screenshots: fields.or("screenshots", usual.screenshots),
            drift: fields.or("drift", usual.drift),
            unused_classes: fields.or("unused_classes", usual.unused_classes),
            allow_lua_errors: fields.or("allow_lua_errors", usual.allow_lua_errors),
            ..usual
        };
        let unread = fields.finish();
        for (name, value) in convars {
            match convar_text(value) {
                Ok(text) => drop(scenario.convars.insert(name, text)),
                Err(value) => {
                    problems.push(format!("convars.{name}: {value} is no convar's value"))
                }
            }
        }
        let steps = timeline.into_iter().enumerate();
        let steps: Vec<_> = steps
            .filter_map(|(index, value)| Some((index, Step::read(index, value, &mut problems)?)))
            .collect();
        check::check(&scenario, &steps, &unread, &mut problems);
        scenario.timeline = steps.into_iter().map(|(_, step)| step).collect();
        Ok((scenario, problems))
    }

    /// JSON with a line for each field and each step.
    pub fn to_text(&self) -> serde_json::Result<String> {
        let Value::Object(mut fields) = serde_json::from_str(&serde_json::to_string(self)?)? else {
            return Ok(String::new());
        };
        fields.remove("timeline");
        let version = fields.remove_entry("version");
        let lines = version.into_iter().chain(fields);
        let head: String = lines
            .map(|(name, value)| format!("  \"{name}\": {value},\n"))
            .collect();
        let steps = self.timeline.iter().map(serde_json::to_string);
        let steps = steps.collect::<Result<Vec<_>, _>>()?.join(",\n    ");
        Ok(format!(
            "{{\n{head}  \"timeline\": [\n    {steps}\n  ]\n}}\n"
        ))
    }
}

fn convar_text(value: Value) -> Result<String, Value> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        Value::Bool(on) => Ok(u8::from(on).to_string()),
        other => Err(other),
    }
}
