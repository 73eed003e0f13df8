//! Each temporary entity does what its list in the game's data says of it.

use std::collections::BTreeSet;

use glam::Vec3;
use shm_protocol::effects::{EFFECT_LIMIT, EffectId};
use shm_protocol::feed::{Class, Event, FromNet, Props, Scalar, StringEntry, Value};

use super::stage::{Setting, Stage};
use super::*;

const LIST: &str = include_str!("../../../crates/game/data/temp_entities.txt");
/// In the tables of decals and of effects.
const ENTRY: u16 = 200;

/// A likely value for each prop. `place` tells one effect from the last.
fn likely(class: &Class, place: f32, model: u16, players: &[usize]) -> Props {
    let value = |name: &str| match name {
        "m_nModelIndex" => Scalar::Int(model.into()),
        "m_nIndex" | "m_iEffectName" => Scalar::Int(ENTRY.into()),
        "m_nEntity" | "m_nFlags" | "m_fFlags" | "entindex" | "m_iPlayer" => Scalar::Int(0),
        "m_nStartEntity" => Scalar::Int(players[0] as i64),
        "m_nEndEntity" => Scalar::Int(players[1] as i64),
        "TracerType" => Scalar::Text(Vec::new()),
        "m_vecDir" | "m_vecDirection" => Scalar::Vector(Vec3::NEG_Z),
        "m_fHeight" | "m_flWaterZ" => Scalar::Float(500.0),
        "m_vOrigin" | "m_vStart" => Scalar::Float(place),
        _ if name.ends_with(']') => Scalar::Float(place),
        _ if name.starts_with("m_v") => Scalar::Vector(Vec3::splat(place)),
        _ if name.starts_with("m_f") => Scalar::Float(4.0),
        _ => Scalar::Int(4),
    };
    let props = (0..).zip(&class.props);
    props
        .map(|(at, it)| (at, Value::One(value(&it.name))))
        .collect()
}

/// The retained effects, and the client's own entities.
fn lasting(game: &Game) -> BTreeSet<u32> {
    let effects = (0..EFFECT_LIMIT).filter(|&id| game.scene.effects.get(EffectId(id)).is_some());
    let entities = (0..game::entities::SLOT_LIMIT).filter_map(|index| game.entity_at(index));
    let own = entities.filter(|it| it.is_client()).map(|it| !it.0);
    effects.chain(own).collect()
}

#[test]
fn the_implemented_ones_show_and_the_missing_ones_are_named() {
    let mut stage = Stage::new(&Setting {
        has_map: true,
        has_server: true,
        ..Setting::default()
    });
    let hear = |realm: &mut Realm, it| realm.game.receive(it, realm.now, &mut realm.scripts);
    for (name, text) in [
        ("decalprecache", "practice/scorch"),
        ("EffectDispatch", "Sparks"),
    ] {
        let (index, text, data) = (ENTRY, text.into(), Vec::new());
        let (name, entries) = (name.into(), vec![StringEntry { index, text, data }]);
        hear(&mut stage.realm, FromNet::StringTable { name, entries });
    }
    let players = Vec::from_iter(stage.realm.game.players().map(|it| it.index()));
    let networked = stage.realm.game.networked().unwrap();
    let models = networked.table("modelprecache").unwrap();
    let model = models.index_of("models/practice/crate.mdl").unwrap();
    let (classes, mut status, mut place, mut wrong) =
        (networked.classes.clone(), "", 10.0, Vec::new());
    for line in LIST.lines().filter(|it| !it.starts_with('#')) {
        let Some(names) = line.strip_prefix('\t') else {
            status = line.split(' ').next().unwrap();
            continue;
        };
        // A gesture is tested with the rest of a player's animation.
        for name in names.split(' ').filter(|it| *it != "CTEPlayerAnimEvent") {
            let class = classes.iter().position(|it| it.name == name).unwrap();
            place += 3.0;
            let (props, class, delay) = (
                likely(&classes[class], place, model, &players),
                class as u16,
                0.0,
            );
            stage.realm.game.fleeting = Default::default();
            let before = lasting(&stage.realm.game);
            let event = Event::TempEntity {
                class,
                delay,
                props,
            };
            hear(&mut stage.realm, FromNet::Event { tick: 0, event });
            let has_shown = (0..12).any(|_| {
                stage.frame();
                let game = &stage.realm.game;
                game.fleeting.motes.iter().next().is_some() || !lasting(game).is_subset(&before)
            });
            let is_named = stage.realm.game.missing().any(|it| it == name);
            if [has_shown, is_named] != [status == "implemented", status == "missing"] {
                wrong.push(name);
            }
        }
    }
    assert_eq!((wrong, &stage.faults), (vec![], &vec![]));

    for name in ["Rumble", "VGUIMenu", "77"] {
        let (name, data) = (name.into(), Default::default());
        let event = Event::UserMessage { name, data };
        hear(&mut stage.realm, FromNet::Event { tick: 0, event });
    }
    stage.frame();
    let messages = stage.realm.game.missing().filter(|it| !it.starts_with('C'));
    assert_eq!(messages.collect::<Vec<_>>(), ["77", "VGUIMenu"]);
}
