//! Temporary entities of the real classes, and user messages, on their way to the screen.

use std::time::Duration;

use glam::Vec3;
use protocol::bits::BitWriter;
use protocol::send_table::Build;
use shm_protocol::effects::Effect;
use shm_protocol::feed::*;
use shm_protocol::scene::{Camera, ToRender};
use tier::convars::ConVars;

use super::WeaponCue;
use crate::{Cue, Game, Map, Scripts};

/// Plays the built-in effects, as the engine's Lua does, and notes what else it is told.
#[derive(Default)]
struct Heard(Vec<String>);

impl Scripts for Heard {
    fn run(&mut self, cue: Cue<'_>, game: &mut Game) {
        match cue {
            Cue::Weapons(WeaponCue::Frame) => {}
            Cue::Weapons(WeaponCue::Effect(name, data)) if game.play_effect(name, data) => {}
            Cue::Weapons(cue) => self.0.push(format!("{cue:?}")),
            _ => {}
        }
    }
}

struct Client {
    game: Game,
    heard: Heard,
    classes: Vec<Class>,
    now: Duration,
}

impl Client {
    fn new() -> Self {
        let real = Build::GMOD_2026.classes().unwrap();
        let classes = real.all().iter().map(|class| {
            let names = class.props().iter().map(|prop| real.name_of(prop));
            let props = names.map(|(table, name)| PropName {
                table: table.into(),
                name: name.into(),
            });
            Class {
                name: class.name.clone(),
                props: props.collect(),
            }
        });
        let mut client = Self {
            game: Game::new(ConVars::default(), [640, 480]),
            heard: Heard::default(),
            classes: classes.collect(),
            now: Duration::ZERO,
        };
        let level = Level {
            id: 1,
            map: "void".into(),
            sky: String::new(),
            host_name: String::new(),
            gamemode: String::new(),
            tick_interval: 0.015,
            max_players: 2,
            player: 1,
        };
        client.receive(FromNet::Level(Some(level)));
        client.receive(FromNet::Classes(client.classes.clone()));
        for (name, text) in [
            ("modelprecache", "sprites/laser.vmt"),
            ("EffectDispatch", "mine"),
        ] {
            let entries = vec![StringEntry {
                index: 1,
                text: text.into(),
                data: Vec::new(),
            }];
            client.receive(FromNet::StringTable {
                name: name.into(),
                entries,
            });
        }
        let changes = vec![EntityChange::Enter {
            index: 1,
            class: client.class("CGMOD_Player"),
            serial: 0,
            props: Vec::new(),
        }];
        client.receive(FromNet::Snapshot(Snapshot {
            tick: 1,
            last_command: None,
            changes,
        }));
        client.game.set_map(Map::absent("void"));
        client.wait(0.02);
        client
    }

    fn class(&self, name: &str) -> u16 {
        self.classes.iter().position(|it| it.name == name).unwrap() as u16
    }

    fn receive(&mut self, message: FromNet) {
        self.game.receive(message, self.now, &mut self.heard);
    }

    fn wait(&mut self, seconds: f32) {
        for _ in 0..(seconds * 50.0).round() as u32 {
            self.now += Duration::from_millis(20);
            self.game.advance(self.now, &mut self.heard);
            self.game.frame(&mut self.heard);
        }
    }

    /// A name that is given again means the next prop of that name.
    fn temporary(&mut self, class: &str, values: &[(&str, Scalar)]) {
        let (class, mut props) = (self.class(class), Props::new());
        for (name, value) in values {
            let mut all = (0..).zip(&self.classes[usize::from(class)].props);
            let (index, _) = all
                .find(|it| it.1.name == *name && props.iter().all(|set| set.0 != it.0))
                .unwrap();
            props.push((index, Value::One(value.clone())));
        }
        self.receive(FromNet::Event {
            tick: 1,
            event: Event::TempEntity {
                class,
                delay: 0.0,
                props,
            },
        });
    }

    fn message(&mut self, name: &str, write: impl FnOnce(&mut BitWriter)) {
        let mut body = BitWriter::new();
        write(&mut body);
        let data = Bits {
            length: body.reader().len() as u32,
            bytes: body.into_bytes(),
        };
        self.receive(FromNet::Event {
            tick: 1,
            event: Event::UserMessage {
                name: name.into(),
                data,
            },
        });
    }

    /// The effects that the renderer is told of, and how many it is told to remove.
    fn commit(&mut self) -> (Vec<Effect>, usize) {
        let mut told = (Vec::new(), 0);
        self.game.scene.commit(|message| {
            if let ToRender::Effects(changes) = message {
                told = (
                    changes.set.iter().map(|it| it.1.clone()).collect(),
                    changes.remove.len(),
                );
            }
        });
        told
    }
}

#[test]
fn temporary_entities_play_with_their_ticks_entities_and_end() {
    use Scalar::{Float, Int, Vector};
    let mut client = Client::new();
    let beam = [
        ("m_nModelIndex", Int(1)),
        ("m_vecEndPoint", Vector(Vec3::X)),
        ("m_fLife", Float(0.5)),
        ("g", Int(9)),
        ("a", Int(200)),
    ];
    client.temporary("CTEBeamPoints", &beam);
    let origin = [1.0, 2.0, 3.0].map(|it| ("m_vOrigin", Float(it)));
    client.temporary(
        "CTEEffectDispatch",
        &[
            &origin[..],
            &[("m_iEffectName", Int(1)), ("entindex", Int(1))],
        ]
        .concat(),
    );
    client.temporary(
        "CTESparks",
        &[("m_vecOrigin[2]", Float(500.0)), ("m_nMagnitude", Int(2))],
    );
    client.wait(0.08);
    assert_eq!((client.commit().0, client.heard.0.len()), (vec![], 0));

    client.wait(0.08);
    let [Effect::Beam(beam)] = &client.commit().0[..] else {
        panic!()
    };
    assert_eq!(
        (&*beam.material, beam.ends[1], beam.colors[0]),
        ("sprites/laser", Vec3::X, [0, 9, 0, 200])
    );
    let told = client.heard.0.concat();
    assert!(
        told.starts_with("Effect(\"mine\", EffectData { origin: Vec3(1.0, 2.0, 3.0)"),
        "{told}"
    );
    assert!(told.contains("entity: Some(EntityHandle(1))") && told.contains("surface: -1"));
    let near = client
        .game
        .fleeting
        .motes
        .iter()
        .filter(|it| (it.position.z - 500.0).abs() < 20.0);
    assert_eq!(near.count(), 16 + 1);

    client.wait(1.0);
    assert_eq!(
        (client.commit().1, client.game.fleeting.motes.iter().count()),
        (1, 0)
    );
}

#[test]
fn shakes_fades_and_titles_are_read_as_the_sdk_writes_them() {
    let mut client = Client::new();
    let still = Camera {
        origin: Vec3::ZERO,
        angles: Vec3::ZERO,
        fov: 90.0,
    };
    client.message("Shake", |it| it.u8(0));
    client.message("Fade", |it| it.u16(512));
    client.wait(0.1);
    assert_eq!(
        (
            client.game.display.shaken(still),
            client.game.display.veil()
        ),
        (still, None)
    );

    client.message("Shake", |it| {
        it.u8(0);
        [10.0, 40.0, 0.6]
            .into_iter()
            .for_each(|number| it.f32(number));
    });
    // One second from opaque to clear, after no hold.
    client.message("Fade", |it| it.bytes(&[0, 2, 0, 0, 1, 0, 255, 0, 0, 200]));
    client.message("HudMsg", |it| {
        it.u8(3);
        [-1.0, 0.25].into_iter().for_each(|number| it.f32(number));
        it.bytes(&[1, 2, 3, 4, 5, 6, 7, 8, 2]);
        [0.5, 1.5, 4.0, 0.125]
            .into_iter()
            .for_each(|number| it.f32(number));
        it.string("Chapter");
    });
    client.wait(0.3);
    let moved = client.game.display.shaken(still).origin;
    assert!(moved != Vec3::ZERO && moved.abs().max_element() <= 10.0 * 0.5 * 0.5 + 0.01);
    client.wait(0.2);
    assert!(matches!(
        client.game.display.veil(),
        Some([255, 0, 0, 99 | 100])
    ));
    client.wait(0.6);
    assert_eq!(
        (
            client.game.display.shaken(still),
            client.game.display.veil()
        ),
        (still, None)
    );
    let title = "Title { channel: 3, at: Vec2(-1.0, 0.25), color: [1, 2, 3, 4], times: [0.5, 1.5, 4.0], text: \"Chapter\" }";
    assert_eq!(client.heard.0, [format!("Notice(Title({title}))")]);
}

#[test]
fn no_values_of_a_temporary_entity_or_a_user_message_do_harm() {
    let (mut client, mut random) = (Client::new(), fastrand::Rng::with_seed(7));
    let floats = [0.0, 1.0, -3.0, 1e-30, 9e5, f32::MAX, f32::NAN];
    let classes = client.classes.clone();
    for _ in 0..12 {
        for class in classes.iter().filter(|it| it.name.starts_with("CTE")) {
            let mut value = || match (random.u8(..4), random.choice(floats).unwrap()) {
                (0, float) => Scalar::Float(float),
                (1, float) => Scalar::Vector(Vec3::splat(float)),
                (2, _) => Scalar::Int(1),
                _ => Scalar::Int(random.i64(..)),
            };
            let values: Vec<_> = class.props.iter().map(|it| (&*it.name, value())).collect();
            client.temporary(&class.name, &values);
        }
        for name in (0..=u8::MAX)
            .filter_map(|it| protocol::user_message::name_of(it, &Build::GMOD_2026.dialect))
        {
            client.message(name, |it| {
                (0..random.u8(..48)).for_each(|_| it.u8(random.u8(..)))
            });
        }
        client.wait(0.06);
        assert!(client.commit().0.iter().all(Effect::is_valid));
        assert!(client.game.camera().unwrap().origin.is_finite());
    }
    let motes = &client.game.fleeting.motes;
    assert!(motes.iter().count() > 100 && motes.iter().all(|it| it.position.is_finite()));
}
