//! Spawning, the physics gun and the tools, as a client of the practice server sees them.

use collision::movement::Buttons;
use glam::{Vec3, vec3};
use shm_protocol::control::Report;
use shm_protocol::feed::{Event, ToNet, UserCommand};
use tier::convars::ConVar;

use crate::game::{Game, Weather, content, named, scene};

const PROP: &str = "CPhysicsProp";
const CRATE: &str = "gm_spawn models/practice/crate.mdl";

struct Builder {
    game: Game,
    input: UserCommand,
}

impl Builder {
    fn new() -> Self {
        let mut game = Game::start(content(&[]), &scene(0, 0, 0), Weather::default(), &["a"]);
        game.join();
        let input = UserCommand::default();
        let mut builder = Self { game, input };
        builder.hold(Buttons::empty(), 60);
        builder
    }

    fn hold(&mut self, buttons: Buttons, ticks: usize) {
        self.input.buttons = buttons.bits();
        for _ in 0..ticks {
            self.input.number += 1;
            self.game.seats[0]
                .client
                .send(ToNet::Move(self.input.clone()));
            self.game.tick();
            (self.input.wheel, self.input.mouse) = (0, [0; 2]);
        }
    }

    fn run(&mut self, line: &str) {
        self.hold(Buttons::empty(), 3);
        self.game.seats[0].command(line);
        self.hold(Buttons::empty(), 70);
    }

    fn set(&mut self, name: &str, value: &str) {
        let name = name.into();
        (self.game.seats[0].client).set_convar(ConVar {
            name,
            ..named(value)
        });
        self.hold(Buttons::empty(), 10);
    }

    fn eyes(&self) -> Vec3 {
        self.at(self.game.realm().player()) + Vec3::Z * 64.0
    }

    fn at(&self, entity: u16) -> Vec3 {
        self.game.realm().origin(entity)
    }

    fn look_at(&mut self, entity: u16) {
        let way = (self.at(entity) - self.eyes()).normalize();
        self.input.angles = vec3(-way.z.asin(), way.y.atan2(way.x), 0.0).map(f32::to_degrees);
    }

    /// Through the cursor, with the view elsewhere.
    fn click(&mut self, button: Buttons, entity: u16) {
        self.input.world_click = Some((self.at(entity) - self.eyes()).normalize());
        self.hold(button, 2);
        self.input.world_click = None;
        self.hold(Buttons::empty(), 40);
    }

    fn spawn(&mut self, yaw: f32) -> u16 {
        let before = self.game.realm().of_class(PROP);
        self.input.angles = vec3(30.0, yaw, 0.0);
        self.run(CRATE);
        let mut all = self.game.realm().of_class(PROP).into_iter();
        all.find(|it| !before.contains(it)).unwrap()
    }

    fn lift(&mut self, entity: u16) {
        self.look_at(entity);
        self.hold(Buttons::ATTACK, 5);
        self.input.angles.x = -20.0;
        self.hold(Buttons::ATTACK, 60);
    }

    /// The net messages and Lua that have come since the last call.
    fn news(&mut self) -> Vec<String> {
        let realm = &mut self.game.seats[0].realm;
        let text = |event| match event {
            Event::Net(bits) => {
                let (name, body) = bits.bytes.split_first_chunk()?;
                let name = &realm.tables[&("networkstring".into(), u16::from_le_bytes(*name))];
                Some(format!("{name} {}", body.escape_ascii()))
            }
            Event::RunLua(source) => String::from_utf8(source).ok(),
            _ => None,
        };
        realm.events.drain(..).filter_map(text).collect()
    }
}

#[test]
fn a_prop_is_spawned_carried_turned_frozen_unfrozen_and_undone() {
    let mut it = Builder::new();
    let prop = it.spawn(0.0);
    let (floor, half) = (it.eyes().z - 64.0, practice::content::CRATE.half_height);
    assert!(
        (it.at(prop).z - half - floor).abs() < 0.5,
        "{}",
        it.at(prop)
    );
    assert_eq!(it.game.realm().int(prop, "m_bAwake"), 0);
    assert_eq!(
        it.news(),
        [r"Undo_AddUndo \x01\x00#prop_physics (models/practice/crate.mdl)\x00"]
    );

    it.lift(prop);
    let near = it.at(prop).distance(it.eyes());
    assert!(it.at(prop).z > it.eyes().z);
    it.input.wheel = 5;
    it.hold(Buttons::ATTACK, 40);
    assert!((it.at(prop).distance(it.eyes()) - near - 50.0).abs() < 4.0);

    let facing = |it: &Builder| collision::rotation(it.game.realm().vector(prop, "m_angRotation"));
    let before = facing(&it);
    it.input.mouse = [600, 0];
    it.hold(Buttons::ATTACK | Buttons::USE, 40);
    assert!((facing(&it).angle_between(before).to_degrees() - 30.0).abs() < 1.0);

    it.hold(Buttons::ATTACK | Buttons::ATTACK2, 5);
    let frozen = it.at(prop);
    it.hold(Buttons::empty(), 60);
    assert_eq!(it.at(prop), frozen);
    it.click(Buttons::RELOAD, prop);
    it.hold(Buttons::empty(), 100);
    assert!(it.at(prop).z < floor + half * 1.5);
    assert_eq!(it.news(), ["hook.Run('UnfrozeObjects',1)"]);

    it.run("gmod_undo");
    assert!(it.game.realm().of_class(PROP).is_empty());
    assert_eq!(
        it.news(),
        [
            r"Undo_FireUndo prop_physics\x00\x00",
            r"Undo_Undone \x01\x00"
        ]
    );
}

#[test]
fn a_weld_holds_one_prop_to_another_until_it_is_undone() {
    let mut it = Builder::new();
    let [a, b] = [-20.0, 20.0].map(|yaw| it.spawn(yaw));
    let floor = it.at(b).z;
    it.lift(a);
    it.hold(Buttons::ATTACK | Buttons::ATTACK2, 5);
    it.run("gmod_tool weld");
    let is_told = |it: &Report| matches!(it, Report::Line(line) if line == "gmod_toolmode weld");
    assert!(it.game.seats[0].reports.iter().any(is_told));
    it.news();
    // The second button picks a prop, puts it against another, and welds it there.
    [b, a, a]
        .into_iter()
        .for_each(|prop| it.click(Buttons::ATTACK2, prop));
    assert_eq!(it.news(), [r"Undo_AddUndo \x03\x00#tool.weld.name\x00"]);
    assert!(it.at(a).distance(it.at(b)) < 50.0 && it.at(b).z > floor + 30.0);
    it.run("undo");
    assert!(it.at(a).z > floor + 50.0 && it.at(b).z < floor + 10.0);
    it.run("gmod_cleanup props");
    assert!(it.game.realm().of_class(PROP).is_empty());
    assert_eq!(it.news().last().unwrap(), "hook.Run('OnCleanup','props')");
}

#[test]
fn a_spawned_ragdoll_falls_and_a_dead_player_leaves_a_corpse() {
    let mut it = Builder::new();
    it.input.angles.x = 30.0;
    it.run("practice_spawn ragdoll");
    it.hold(Buttons::empty(), 200);
    let (realm, floor) = (it.game.realm(), it.eyes().z - 64.0);
    let ragdoll = realm.of_class("CRagdollProp")[0];
    for limb in 0..15 {
        let at = realm.vector(ragdoll, &format!("m_ragPos[ {limb} ]"));
        assert!(
            at.distance(it.at(ragdoll)) < 50.0 && (floor..floor + 25.0).contains(&at.z),
            "{at}"
        );
    }
    it.run("kill");
    let realm = it.game.realm();
    let corpse = realm.of_class("CHL2MPRagdoll")[0];
    assert_eq!(
        realm.int(realm.player(), "m_hRagdoll") % 8192,
        i64::from(corpse)
    );
    assert_eq!(
        realm.int(corpse, "m_hPlayer") % 8192,
        i64::from(realm.player())
    );
    it.hold(Buttons::empty(), 100);
    assert!(it.game.realm().of_class("CHL2MPRagdoll").is_empty());
}

#[test]
fn the_rope_colour_and_remover_tools_obey_userinfo() {
    let mut it = Builder::new();
    let [a, b, other] = [-25.0, 0.0, 25.0].map(|yaw| it.spawn(yaw));
    it.run("gmod_tool rope");
    it.set("rope_addlength", "300");
    it.set("rope_width", "7");
    it.click(Buttons::ATTACK, a);
    it.click(Buttons::ATTACK, b);
    let realm = it.game.realm();
    let rope = realm.of_class("CRopeKeyframe")[0];
    assert_eq!(realm.float(rope, "m_Width"), 7.0);
    assert!((330..360).contains(&realm.int(rope, "m_RopeLength")));

    it.set("gmod_toolmode", "colour");
    it.set("colour_g", "16");
    it.set("colour_a", "128");
    it.click(Buttons::ATTACK, other);
    let paint = ["m_clrRender", "m_nRenderMode"].map(|name| it.game.realm().int(other, name));
    assert_eq!(paint, [0x80FF_10FF, 1]);

    it.set("gmod_toolmode", "remover");
    it.click(Buttons::ATTACK2, a);
    assert_eq!(it.game.realm().of_class(PROP), [other]);
    assert!(it.game.realm().of_class("CRopeKeyframe").is_empty());
}

#[test]
fn bad_sandbox_commands_are_answered() {
    let mut it = Builder::new();
    for (line, answer) in [
        ("gm_spawn", "Usage: gm_spawn"),
        (
            "gm_spawn ../../x.mdl",
            "The practice server has no model ../",
        ),
        ("gmod_tool a;quit", "Usage: gmod_tool"),
        ("gmod_tool balloon", "On the practice server only"),
        ("gmod_undonum -1", "Usage: gmod_undonum"),
    ] {
        it.run(line);
        assert!(it.game.seats[0].has_printed(answer), "{line}");
    }
    it.run("gmod_cleanup ');error('");
    assert!(it.news().is_empty() && it.game.realm().of_class(PROP).is_empty());
}
