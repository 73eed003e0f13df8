//! Whether a scenario's values make sense together.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use shm_protocol::control::TEXT_LIMIT;
use shm_protocol::setup::Role;
use tier::keys::Key;

use crate::{Operation, Scenario, Step, numbers};

/// In bytes. A script travels in one control message.
pub const SCRIPT_LIMIT: usize = 40_000;
/// The practice server's slots for people.
const PARTICIPANTS: usize = 16;
const WARM_UP_LIMIT: u32 = 1 << 24;
const WORKERS: [Role; 4] = [Role::Net, Role::Game, Role::Render, Role::Audio];

/// `steps` come with their places in the file. Fields in `unread` have had their complaint.
pub(crate) fn check(
    scenario: &Scenario,
    steps: &[(usize, Step)],
    unread: &[&str],
    problems: &mut Vec<String>,
) {
    let Scenario {
        participants,
        ticks,
        ..
    } = scenario;
    let is_in_time = |tick: &u32| tick < ticks || unread.contains(&"ticks");
    let is_word = |name: &String| {
        let is_plain = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
        (1..32).contains(&name.len()) && name.chars().all(is_plain)
    };
    let is_hash = |hash: &String| hash.len() == 64 && hash.bytes().all(|it| it.is_ascii_hexdigit());
    let stays_inside = |path: &String| {
        let mut parts = Path::new(path).components();
        !path.is_empty() && parts.all(|it| matches!(it, Component::Normal(_)))
    };
    let distinct = participants.iter().collect::<BTreeSet<_>>().len();
    #[rustfmt::skip]
    let rules = [
        ("map", !scenario.map.is_empty(), "it is empty"),
        ("ticks", *ticks > 0, "a scenario needs at least one"),
        ("participants", (1..=PARTICIPANTS).contains(&participants.len()), "there must be 1 to 16"),
        ("participants", distinct == participants.len(), "two have one name"),
        ("participants", participants.iter().all(is_word), "a name is up to 31 bytes of letters, digits, _ and -"),
        ("bots", scenario.bots <= 127, "there is room for 127"),
        ("props", scenario.props <= 6000, "there is room for 6000"),
        ("constraints", scenario.constraints <= 2000, "there is room for 2000"),
        ("warm_up", scenario.warm_up.unsigned_abs() <= WARM_UP_LIMIT, "it is too long"),
        ("size", scenario.size.iter().all(|side| (16..=8192).contains(side)), "each side is 16 to 8192"),
        ("content", scenario.content.values().flatten().all(is_hash), "a SHA-256 is 64 hex digits"),
        ("games", scenario.games.iter().all(stays_inside), "a path is relative, and has no .."),
        ("addons", scenario.addons.iter().all(stays_inside), "a path is relative, and has no .."),
        ("gamemode", scenario.gamemode.iter().all(is_word), "it is the name of a folder"),
        ("dump_ticks", scenario.dump_ticks.iter().all(is_in_time), "one is past the last tick; ticks count from 0"),
        ("drift", scenario.drift.is_none_or(|it| it.position >= 0.0 && it.velocity >= 0.0), "a threshold is negative"),
    ];
    let broken = rules
        .iter()
        .filter(|(name, holds, _)| !holds && !unread.contains(name));
    problems.extend(broken.map(|(name, _, problem)| format!("{name}: {problem}")));

    let mut steps: Vec<_> = steps.iter().collect();
    steps.sort_by_key(|(_, step)| step.tick);
    let mut cast = Cast::new(scenario, steps.iter().map(|(_, step)| step));
    for (index, step) in steps {
        let late = step.tick.filter(|tick| !is_in_time(tick));
        let late = late.map(|tick| format!("tick {tick} is past the last; ticks count from 0"));
        let miscast = cast.follow(step).err().filter(|_| !participants.is_empty());
        let found = [late, check_values(&step.operation).err(), miscast];
        let name = step.operation.name();
        problems.extend(
            found
                .iter()
                .flatten()
                .map(|it| format!("timeline[{index}] ({name}): {it}")),
        );
    }
}

fn check_values(operation: &Operation) -> Result<(), String> {
    use Operation::*;
    let require = |holds: bool, problem: &str| holds.then_some(()).ok_or(problem.to_owned());
    let finite = |numbers: &[f32]| {
        require(
            numbers.iter().all(|it| it.is_finite()),
            "a number is too large",
        )
    };
    match operation {
        KeyDown { key, .. } | KeyUp { key } | Click { key } => match Key::from_name(key)
            .map(Key::name)
        {
            Some("mwheelup" | "mwheeldown") => Err("the wheel has an operation of its own".into()),
            Some(name) if !name.ends_with("toggle") => Ok(()),
            _ => Err(format!(
                "there is no key \"{key}\"; keys have the names that bind takes"
            )),
        },
        &Aim {
            pitch, yaw, roll, ..
        } => finite(&[pitch, yaw, roll]),
        &Mouse { dx, dy } => finite(&[dx, dy]),
        &Cursor { x, y } => finite(&[x, y]),
        Received {
            userinfo,
            commands,
            keys,
            buttons,
            wheel,
            world_click,
            typing,
            ..
        } => {
            require(
                keys.iter().all(|it| Key::from_name(it).is_some()),
                "keys have the names that bind takes",
            )?;
            require(
                buttons
                    .iter()
                    .all(|it| tier::keys::bound_button(it).is_some()),
                "buttons are written like +attack",
            )?;
            require(
                *world_click != Some(crate::Click::Anywhere(false)),
                "for no world click, give true and absent",
            )?;
            let listed = userinfo.len() + commands.len() + keys.len() + buttons.len();
            require(
                listed > 0 || wheel.is_some() || world_click.is_some() || *typing,
                "say what is to be received",
            )
        }
        Wheel { notches } => require(notches.unsigned_abs() <= 16, "16 notches is the most"),
        Push { velocity } => finite(&velocity.to_array()),
        Type { text }
        | Chat { text }
        | Console { line: text, .. }
        | Pace { line: text, .. }
        | Spawn { id: text, .. }
        | Set { prop: text, .. }
            if text.len() > TEXT_LIMIT =>
        {
            Err(format!("its text is over {TEXT_LIMIT} bytes"))
        }
        Script { code, file, .. } => {
            require(code.is_some() != file.is_some(), "give either code or file")?;
            let is_short = code.as_ref().is_none_or(|code| code.len() <= SCRIPT_LIMIT);
            require(is_short, "the code is too long; mount it with --addon")
        }
        Expect {
            position,
            health,
            bots,
            ..
        } => require(
            position.is_some() || health.is_some() || bots.is_some(),
            "give position, health or bots",
        ),
        Set { value, .. } => require(
            numbers(value).is_some_and(|it| it.len() <= 3),
            "value is a number, \"nan\", \"inf\" or a list of three",
        ),
        Loss { percent, .. } | Reorder { percent, .. } => {
            require((0.0..=100.0).contains(percent), "percent is from 0 to 100")
        }
        Kill { worker } | Hang { worker } => require(
            Role::from_name(worker).is_some_and(|role| WORKERS.contains(&role)),
            "worker is net, lua:game, render or audio",
        ),
        _ => Ok(()),
    }
}

/// Who and what is in the game, as the timeline goes by.
struct Cast<'a> {
    scenario: &'a Scenario,
    present: BTreeSet<&'a str>,
    things: BTreeSet<&'a str>,
}

impl<'a> Cast<'a> {
    fn new(scenario: &'a Scenario, steps: impl Iterator<Item = &'a Step> + Clone) -> Self {
        let names = scenario.participants.iter().map(String::as_str);
        Self {
            scenario,
            present: names
                .filter(|name| scenario.starts_among(name, steps.clone()))
                .collect(),
            things: BTreeSet::new(),
        }
    }

    fn follow(&mut self, step: &'a Step) -> Result<(), String> {
        let who = self.scenario.who(step);
        if !self.scenario.participants.iter().any(|name| name == who) {
            return Err(format!("{who} is not among the participants"));
        }
        if step.operation.needs_a_client() && !self.present.contains(who) {
            return Err(format!("{who} is not in the game then"));
        }
        match &step.operation {
            Operation::Join {} if !self.present.insert(who) => {
                return Err(format!("{who} is in the game already"));
            }
            Operation::Leave {} => drop(self.present.remove(who)),
            Operation::Spawn { id, .. } if !self.things.insert(id) => {
                return Err(format!("there is a thing named {id} already"));
            }
            Operation::Remove { id } | Operation::Set { id, .. }
                if !self.things.contains(id.as_str()) =>
            {
                return Err(format!("there is no thing named {id} then"));
            }
            Operation::Remove { id } => drop(self.things.remove(id.as_str())),
            Operation::ChangeMap { .. } => self.things.clear(),
            _ => {}
        }
        Ok(())
    }
}

impl Scenario {
    /// The participant whom a step is about.
    pub fn who<'a>(&'a self, step: &'a Step) -> &'a str {
        let name = step.who.as_ref().or(self.participants.first());
        name.map_or("", String::as_str)
    }

    /// The steps by tick, and within a tick as they are written.
    pub fn steps_in_order(&self) -> Vec<&Step> {
        let mut steps: Vec<_> = self.timeline.iter().collect();
        steps.sort_by_key(|step| step.tick);
        steps
    }

    /// Everyone is there from the start, unless a `join` is their first coming or going.
    pub fn starts_with(&self, name: &str) -> bool {
        self.starts_among(name, self.steps_in_order().into_iter())
    }

    fn starts_among<'a>(&self, name: &str, steps: impl Iterator<Item = &'a Step>) -> bool {
        let mut theirs = steps.filter(|step| self.who(step) == name);
        let first =
            theirs.find(|it| matches!(it.operation, Operation::Join {} | Operation::Leave {}));
        first.is_none_or(|step| step.operation != Operation::Join {})
    }
}
