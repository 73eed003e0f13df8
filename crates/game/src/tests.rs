//! The whole simulation, against a scripted server.

mod crowd;
mod riding;

use std::collections::VecDeque;
use std::time::Duration;

use collision::movement::{self, Buttons, Command, PlayerState, Settings};
use collision::{Bounds, Contents, SurfaceFlags, World, WorldBuilder};
use glam::Vec3;
use shm_protocol::effects::Effect;
use shm_protocol::feed::*;
use shm_protocol::scene::{Instance, InstanceId, ToRender};
use shm_protocol::sound::ToAudio;
use tier::convars::ConVars;

use crate::effects::placed;
use crate::{Cue, Game, Map, Scripts};

const TICK: f32 = 0.015;
const PLAYER_CLASS: u16 = 0;
const PROP_CLASS: u16 = 1;
const ROPE_CLASS: u16 = 2;

/// Notes the cues that come once.
#[derive(Default)]
pub(crate) struct Cues(Vec<String>);

impl Scripts for Cues {
    fn run(&mut self, cue: Cue<'_>, _: &mut Game) {
        if !matches!(
            cue,
            Cue::Tick
                | Cue::Entities(_)
                | Cue::Movement(_)
                | Cue::Weapons(_)
                | Cue::Think
                | Cue::Draw(_)
        ) {
            self.0.push(format!("{cue:?}"));
        }
    }
}

fn floor() -> World {
    let mut builder = WorldBuilder::default();
    let surface = builder.surface("floor", SurfaceFlags::empty());
    let slab = Bounds::new(Vec3::new(-4e3, -4e3, -16.0), Vec3::new(4e3, 4e3, 0.0));
    builder.add_box(slab, Contents::SOLID, surface);
    builder.build()
}

fn floor_map() -> Map {
    Map {
        world: Some(floor()),
        ..Map::absent("floor")
    }
}

fn class(props: &[&str]) -> Class {
    let props = props.iter().filter_map(|prop| prop.split_once('.'));
    let props = props.map(|(table, name)| PropName {
        table: format!("DT_{table}"),
        name: name.into(),
    });
    Class {
        name: String::new(),
        props: props.collect(),
    }
}

fn level_start(id: u64) -> [FromNet; 3] {
    let level = Level {
        id,
        map: "floor".into(),
        sky: String::new(),
        host_name: String::new(),
        gamemode: String::new(),
        tick_interval: TICK,
        max_players: 2,
        player: 1,
    };
    let player = class(&[
        "HL2MPLocalPlayerExclusive.m_vecOrigin",
        "BaseEntity.m_vecVelocity[0]",
        "BaseEntity.m_vecVelocity[1]",
        "BaseEntity.m_vecVelocity[2]",
        "BasePlayer.m_fFlags",
        "BaseEntity.movetype",
        "HL2MPNonLocalPlayerExclusive.m_vecOrigin",
    ]);
    let prop = class(&[
        "BaseEntity.m_vecOrigin",
        "BaseEntity.m_nModelIndex",
        "BaseEntity.m_fEffects",
    ]);
    let rope = class(&["RopeKeyframe.StartOffset", "RopeKeyframe.m_hEndPoint"]);
    let models = FromNet::StringTable {
        name: "modelprecache".into(),
        entries: vec![StringEntry {
            index: 2,
            text: "models/crate.mdl".into(),
            data: Vec::new(),
        }],
    };
    let classes = FromNet::Classes(vec![player, prop, rope]);
    [FromNet::Level(Some(level)), classes, models]
}

fn numbered<const N: usize>(values: [Scalar; N]) -> Props {
    (0..).zip(values.map(Value::One)).collect()
}

fn player_props(player: &PlayerState) -> Props {
    numbered([
        Scalar::Vector(player.origin),
        Scalar::Float(player.velocity.x),
        Scalar::Float(player.velocity.y),
        Scalar::Float(player.velocity.z),
        Scalar::Int(player.flags().into()),
        Scalar::Int(player.move_type as i64),
        // Stale, as the origin that is meant for others is.
        Scalar::Vector(Vec3::splat(-777.0)),
    ])
}

fn enter(index: u16, class: u16, props: Props) -> EntityChange {
    EntityChange::Enter {
        index,
        class,
        serial: 0,
        props,
    }
}

fn prop_at(x: f32) -> Props {
    numbered([Scalar::Vector(Vec3::X * x), Scalar::Int(2)])
}

/// A client, and a server that gets its commands ten ticks late.
struct Session {
    game: Game,
    cues: Cues,
    tick: u32,
    world: World,
    player: PlayerState,
    in_flight: VecDeque<UserCommand>,
    last_command: Option<u32>,
    slowed: Vec<(u16, bool)>,
}

impl Session {
    fn new() -> Self {
        Self {
            game: Game::new(ConVars::default(), [640, 480]),
            cues: Cues::default(),
            tick: 1000,
            world: floor(),
            player: PlayerState::at(Vec3::Z * 20.0),
            in_flight: VecDeque::new(),
            last_command: None,
            slowed: Vec::new(),
        }
    }

    fn joined() -> Self {
        let mut session = Self::new();
        session.join(1);
        session
    }

    fn join(&mut self, level: u64) {
        for message in level_start(level) {
            self.receive(message);
        }
        if self.game.missing_map().is_some() {
            self.game.set_map(floor_map());
        }
        self.step(vec![enter(1, PLAYER_CLASS, player_props(&self.player))]);
    }

    fn now(&self) -> Duration {
        Duration::from_secs_f32(TICK) * self.tick
    }

    fn receive(&mut self, message: FromNet) {
        self.game.receive(message, self.now(), &mut self.cues);
    }

    fn command(&mut self, line: &str) {
        let words = line.split(' ').map(String::from).collect();
        self.game.command(words, &mut self.cues);
    }

    /// One tick of both sides. Returns what the renderer is sent.
    fn step(&mut self, mut changes: Vec<EntityChange>) -> Vec<ToRender> {
        self.tick += 1;
        if self.in_flight.len() >= 10 {
            let user = self.in_flight.pop_front().unwrap();
            let command = Command {
                view_angles: user.angles,
                forward_move: user.movement.x,
                buttons: Buttons::from_bits_retain(user.buttons),
                ..Command::default()
            };
            let (world, player) = (&self.world, &mut self.player);
            movement::simulate(world, &Settings::SANDBOX, player, &command, TICK);
            self.last_command = Some(user.number);
        }
        let props = player_props(&self.player);
        changes.push(EntityChange::Update { index: 1, props });
        self.receive(FromNet::Snapshot(Snapshot {
            tick: self.tick,
            last_command: self.last_command,
            changes,
        }));
        self.game.advance(self.now(), &mut self.cues);
        self.game.frame(&mut self.cues);
        for message in self.game.outbox.net.drain(..) {
            match message {
                ToNet::Move(command) => self.in_flight.push_back(command),
                ToNet::Slow { index, is_slow } => self.slowed.push((index, is_slow)),
                _ => {}
            }
        }
        let mut sent = Vec::new();
        self.game.scene.commit(|message| sent.push(message.clone()));
        sent
    }

    fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.step(Vec::new());
        }
    }

    fn position(&self) -> Vec3 {
        self.game.world().unwrap().position
    }

    fn errors(&self) -> u64 {
        self.game.world().unwrap().prediction_errors
    }
}

fn instances(sent: &[ToRender]) -> (Vec<(InstanceId, Instance)>, Vec<InstanceId>) {
    let found = sent.iter().find_map(|message| match message {
        ToRender::Instances { set, remove } => Some((set.clone(), remove.clone())),
        _ => None,
    });
    found.unwrap_or_default()
}

#[test]
fn prediction_runs_ahead_and_the_server_agrees() {
    let mut session = Session::joined();
    session.command("+forward");
    session.run(60);
    // Ten ticks at walking speed.
    let lead = session.position().x - session.player.origin.x;
    assert!((lead - 30.0).abs() < 0.1, "{lead}");
    session.command("+jump");
    session.run(100);
    session.command("-forward");
    session.run(100);
    assert_eq!(session.position(), session.player.origin);
    assert_eq!(session.errors(), 0);
}

#[test]
fn a_correction_is_counted_once_and_smoothed() {
    let mut session = Session::joined();
    session.run(60);
    session.player.origin.y += 10.0;
    session.run(1);
    assert_eq!(session.position().y, 10.0);
    let view = session.game.camera.unwrap().origin.y;
    assert!(view > 0.0 && view < 5.0, "{view}");
    session.run(40);
    assert!((session.game.camera.unwrap().origin.y - 10.0).abs() < 0.01);
    assert_eq!(session.errors(), 1);
}

#[test]
fn replayed_steps_are_not_heard_again() {
    let mut session = Session::joined();
    session.run(60);
    session.command("+forward");
    session.run(200);
    let audio = session.game.outbox.audio.iter();
    let steps = audio.filter(|sound| matches!(sound, ToAudio::Play(_)));
    // One on setting off, and then one every 400 ms.
    assert_eq!(steps.count(), 8);
}

#[test]
fn commands_follow_the_clock_and_not_the_frames() {
    let mut session = Session::joined();
    let start = session.now();
    for (later, commands) in [(7, 0), (160, 10), (60_000, 17)] {
        let now = start + Duration::from_millis(later);
        session.game.advance(now, &mut session.cues);
        assert_eq!(session.game.outbox.net.drain(..).count(), commands);
    }
}

#[test]
fn a_prop_is_shown_late_and_then_costs_nothing() {
    let mut session = Session::joined();
    let sent = session.step(vec![enter(9, PROP_CLASS, prop_at(0.0))]);
    assert_eq!(instances(&sent).0[0].0, InstanceId(9));
    let mut shown = 0.0_f32;
    for tick in 1..=20_u8 {
        let props = prop_at(f32::from(tick) * 3.0);
        let sent = session.step(vec![EntityChange::Update { index: 9, props }]);
        shown = (instances(&sent).0.first()).map_or(0.0, |(_, prop)| prop.origin.x);
    }
    // At 200 units a second, a tenth of a second behind.
    assert!((shown - 40.0).abs() < 0.1, "{shown}");
    session.run(30);
    assert!(matches!(session.step(Vec::new())[..], [ToRender::Frame(_)]));
    assert_eq!(session.game.level.as_ref().unwrap().entities.awake(), 0);

    let props = vec![(2, Value::One(Scalar::Int(32)))];
    let sent = session.step(vec![EntityChange::Update { index: 9, props }]);
    assert_eq!(instances(&sent), (vec![], vec![InstanceId(9)]));
}

#[test]
fn an_even_negative_model_index_names_a_dynamic_model() {
    let mut session = Session::joined();
    let entry = |index| StringEntry {
        index,
        text: format!("models/hat{index}.mdl"),
        data: Vec::new(),
    };
    let (name, entries) = ("DynamicModels".into(), (0..4).map(entry).collect());
    session.receive(FromNet::StringTable { name, entries });
    let hat = |index, model| {
        let props = numbered([Scalar::Vector(Vec3::X), Scalar::Int(model)]);
        enter(index, PROP_CLASS, props)
    };
    let sent = session.step(vec![hat(9, -6), hat(10, -5), hat(11, -1)]);
    let [(InstanceId(9), shown)] = &instances(&sent).0[..] else {
        panic!("{sent:?}");
    };
    assert!(sent.iter().any(
        |it| matches!(it, ToRender::Model(id, name) if *id == shown.model && name == "models/hat2.mdl")
    ));
}

#[test]
fn a_rope_joins_the_world_to_its_prop() {
    let mut session = Session::joined();
    let ends = numbered([Scalar::Vector(Vec3::Z * 99.0), Scalar::Int(9)]);
    let changes = vec![
        enter(9, PROP_CLASS, prop_at(5.0)),
        enter(10, ROPE_CLASS, ends),
    ];
    let [Effect::Rope(rope)] = &effects(&session.step(changes)).0[..] else {
        panic!("a rope is one effect");
    };
    assert_eq!(rope.ends, [Vec3::Z * 99.0, Vec3::X * 5.0]);
    assert_eq!(effects(&session.step(Vec::new())), (vec![], 0));
    let deleted = session.step(vec![EntityChange::Delete { index: 9 }]);
    assert_eq!(effects(&deleted), (vec![], 1));
}

/// The effects that were set, and how many were removed.
fn effects(sent: &[ToRender]) -> (Vec<Effect>, usize) {
    let changes = sent.iter().find_map(|message| match message {
        ToRender::Effects(changes) => Some(changes.clone()),
        _ => None,
    });
    let changes = changes.unwrap_or_default();
    (
        changes.set.into_iter().map(|it| it.1).collect(),
        changes.remove.len(),
    )
}

#[test]
fn the_maps_ropes_give_way_when_a_server_turns_out_to_send_them() {
    let mut session = Session::joined();
    let entity = |pairs: &[(&'static str, &'static str)]| formats::bsp::Entity {
        pairs: pairs.into(),
    };
    let entities = [
        entity(&[
            ("classname", "move_rope"),
            ("origin", "0 0 99"),
            ("NextKey", "Far"),
            ("Slack", "150"),
        ]),
        entity(&[
            ("classname", "keyframe_rope"),
            ("origin", "0 300 99"),
            ("targetname", "far"),
        ]),
        entity(&[
            ("classname", "env_sprite"),
            ("model", "sprites/glow.spr"),
            ("rendermode", "9"),
        ]),
        entity(&[
            ("classname", "env_sprite"),
            ("model", "sprites/glow.spr"),
            ("targetname", "off"),
        ]),
    ];
    session.game.map.as_mut().unwrap().effects = placed::read(entities.into_iter(), &session.world);
    session.game.level.as_mut().unwrap().effects = Default::default();
    let [Effect::Rope(rope), glow] = &effects(&session.step(Vec::new())).0[..] else {
        panic!("the map shows a rope and a sprite");
    };
    assert_eq!((rope.length, glow.name()), (350.0, "sprites/glow"));
    for (index, height, removed) in [(10, 50.0, 0), (11, 99.0, 1)] {
        let ends = numbered([Scalar::Vector(Vec3::Z * height), Scalar::Int(0)]);
        let (set, gone) = effects(&session.step(vec![enter(index, ROPE_CLASS, ends)]));
        assert_eq!((set.len(), gone), (1, removed));
    }
}

#[test]
fn only_a_new_level_boots_scripts_again() {
    let mut session = Session::new();
    session.command("lua_run_cl early");
    session.join(1);
    session.step(vec![enter(9, PROP_CLASS, prop_at(0.0))]);
    session.join(1);
    assert_eq!(session.game.entity_at(9), None);
    session.receive(FromNet::Level(None));
    assert!(!session.game.is_in_world() && session.game.map.is_some());
    session.join(2);
    let cues = ["Boot", "Run(\"early\")", "ShutDown", "Boot"];
    assert_eq!(session.cues.0, cues);
}

#[test]
fn a_hostile_feed_yields_only_finite_scenes() {
    let mut session = Session::joined();
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..3000 {
        let number = [f32::NAN, f32::INFINITY, f32::MAX, -1e6, 3.0][random.usize(..5)];
        let value = match random.u8(..4) {
            0 => Scalar::Float(number),
            1 => Scalar::Vector(Vec3::splat(number)),
            2 => Scalar::Int(2),
            _ => Scalar::Int(random.i64(..)),
        };
        let index = [0, 1, 5, 6, 8191, u16::MAX][random.usize(..6)];
        let props = vec![(random.u16(..9), Value::One(value))];
        let change = match random.u8(..20) {
            0 => EntityChange::Delete { index },
            1 => EntityChange::Leave { index },
            2 | 3 => enter(index, random.u16(..5), props),
            _ => EntityChange::Update { index, props },
        };
        let stray = Snapshot {
            tick: [0, session.tick, u32::MAX][random.usize(..3)],
            last_command: Some(random.u32(..4000)),
            changes: vec![change],
        };
        session.receive(FromNet::Snapshot(stray));
        session.game.frame(&mut session.cues);
        let sent = format!("{:?}", session.step(Vec::new()));
        assert!(!sent.contains("NaN") && !sent.contains("inf"), "{sent}");
    }
}

#[test]
fn offline_the_player_walks_among_the_scenery() {
    let entity = |class, model| formats::bsp::Entity {
        pairs: vec![("classname", class), ("model", model)],
    };
    let entities = [
        entity("func_door", "*1"),
        entity("trigger_hurt", "*2"),
        entity("prop_physics_multiplayer", "models/crate.mdl"),
        entity("env_sprite", "sprites/glow.vmt"),
    ];
    let mut session = Session::new();
    session.game.play_offline("floor".into());
    for line in ["setpos 10 20 1", "setang 0 90", "+forward"] {
        session.command(line);
    }
    session.game.set_map(Map {
        scenery: crate::offline::scenery(entities.into_iter()),
        ..floor_map()
    });
    session.receive(FromNet::Level(None));
    for tick in 0..100 {
        let now = Duration::from_millis(15 * tick);
        session.game.advance(now, &mut session.cues);
    }
    let position = session.position();
    assert!((position.x - 10.0).abs() < 0.01 && position.y > 250.0);
    assert!(session.game.outbox.net.is_empty());

    session.game.frame(&mut session.cues);
    let mut models = Vec::new();
    session.game.scene.commit(|message| {
        if let ToRender::Model(_, name) = message {
            models.push(name.clone());
        }
    });
    assert_eq!(models, ["*1", "models/crate.mdl"]);
}

#[test]
fn a_map_is_loaded_again_when_a_file_that_it_lacked_is_mounted() {
    let mut game = Game::new(ConVars::default(), [1, 1]);
    for message in level_start(1) {
        game.receive(message, Duration::ZERO, &mut Cues::default());
    }
    let sources = vfs::Sources {
        addons: vec![env!("CARGO_MANIFEST_DIR").into()],
        ..Default::default()
    };
    let mounted = vfs::Vfs::open(&vfs::plan(&sources).unwrap());
    for (lacked, wanted) in [("models/a.phy", None), ("src/lib.rs", Some("floor"))] {
        game.set_map(Map {
            lacking: vec![lacked.into()],
            ..floor_map()
        });
        game.drop_outdated_map(&mounted);
        assert_eq!(game.missing_map(), wanted);
    }
    assert!(!game.forget_map(), "a level is in play");
}
