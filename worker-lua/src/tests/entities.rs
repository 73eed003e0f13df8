//! What the practice server's entities put in the scene, and what becomes of scripts' own.

use glam::Vec3;
use shm_protocol::scene::Vertex;

use super::stage::{Setting, Stage};
use super::*;

fn after(stage: &mut Stage, command: &str) -> Vec<Vertex> {
    stage.tell_server(command);
    (0..30).for_each(|_| stage.frame());
    stage.realm.frames(1);
    let mut vertices = Vec::new();
    stage.realm.game.scene.commit(|message| {
        let ToRender::Frame(frame) = message else {
            return;
        };
        for command in frame.commands() {
            if let Draw::Mesh(_, mesh) = command {
                vertices.extend(mesh.vertices.iter().filter(|it| it.position.z > 500.0));
            }
        }
    });
    vertices
}

#[test]
fn trails_and_fire_are_drawn_and_missing_classes_are_named() {
    let stage = &mut Stage::new(&Setting {
        has_map: true,
        has_server: true,
        ..Setting::default()
    });
    after(
        stage,
        "practice_create CSpriteTrail m_nModelIndex=model:sprites/physbeama.vmt m_vecOrigin=0,0,600 \
        m_flLifeTime=20 m_flStartWidth=8 m_flEndWidth=-1 m_nBrightness=200 m_clrRender=color:1,2,3,4",
    );
    let all = stage.realm.game.entities().unwrap();
    let trail = all.iter().find(|it| it.server_class() == "CSpriteTrail");
    let index = trail.unwrap().handle.index();
    let ribbon = after(
        stage,
        &format!("practice_set {index} m_vecOrigin=100,0,600"),
    );
    let ends = [0.0, 100.0].map(|x| Vec3::new(x, 0.0, 600.0));
    for end in ends {
        let is_beside = |it: &Vertex| (it.position.distance(end) - 4.0).abs() < 0.01;
        assert!(ribbon.iter().any(is_beside), "{ribbon:?}");
    }
    assert!(
        ribbon
            .iter()
            .all(|it| matches!(it.color, [1, 2, 3, 180..=200]))
    );
    assert_eq!(after(stage, &format!("practice_remove {index}")), []);

    let flames = after(
        stage,
        "practice_create CFireSmoke m_vecOrigin=0,0,600 m_flScale=64",
    );
    let is_near = |it: &Vertex| it.position.distance(Vec3::Z * 632.0) < 64.0;
    assert!(flames.len() > 30 && flames.iter().all(is_near));

    assert_eq!(stage.realm.game.missing().count(), 0);
    after(stage, "practice_create CSun");
    assert_eq!(Vec::from_iter(stage.realm.game.missing()), ["CSun"]);
    assert_eq!(stage.faults, [""; 0]);
}

#[test]
fn a_stopped_script_loses_its_entities_and_hooks_that_feed_on_each_other_end() {
    let count = "hook.Add('HUDPaint', 'count', function() draw.SimpleText(ents.GetCount()) end)";
    for bad in [
        "hook.Add('Think', '', function() while true do ClientsideModel('a.mdl') end end)",
        "hook.Add('OnEntityCreated', '', function() ClientsideModel('a.mdl') while true do end end)",
        "hook.Add('EntityRemoved', '', function(it) it:Remove() end) ClientsideModel('a.mdl'):Remove()",
        "hook.Add('OnEntityCreated', '', function(it) it:Remove() end) ClientsideModel('a.mdl')",
    ] {
        let mut realm = Realm::with_addon(&[("autorun/a.lua", count), ("autorun/b.lua", bad)]);
        realm.frames(2);
        assert!(realm.shows("2"), "{bad}: {:?}", output());
    }
}
