//! The light styles and the fog that a server dictates.

use shm_protocol::feed::StringEntry;
use shm_protocol::scene::Environment;

use crate::Scene;
use crate::entities::Entities;

impl Scene {
    /// Takes entries of the `lightstyles` table, whose data is a pattern ended by a zero.
    pub(crate) fn set_light_styles(&mut self, entries: &[StringEntry]) {
        let is_style = |entry: &&StringEntry| usize::from(entry.index) < Environment::LIGHT_STYLES;
        for entry in entries.iter().filter(is_style) {
            let letters = entry.data.iter().take_while(|it| it.is_ascii_lowercase());
            let letters = letters.take(Environment::LONGEST_PATTERN);
            let pattern = letters.map(|&letter| char::from(letter)).collect();
            (self.environment.light_styles).insert(entry.index as u8, pattern);
        }
    }

    pub(crate) fn follow_environment(&mut self, entities: &Entities) {
        let own = entities.own().map(|own| &own.props);
        let controller = own.map(|own| own.player.fog_controller);
        let controller = controller.filter(|it| it.names_a_thing());
        self.environment.fog = controller.and_then(|it| Some(entities.get(it)?.props.fog));
        self.environment.sky_fog = own.filter(|own| own.player.has_sky).map(|own| own.fog);
    }
}

#[cfg(test)]
mod tests {
    use shm_protocol::feed::{Class, EntityChange, PropName, Scalar, Value};
    use shm_protocol::scene::{Fog, ToRender};

    use super::*;
    use crate::entities::{EntityHandle, Span};

    fn told(scene: &mut Scene) -> Option<Environment> {
        let mut told = None;
        scene.commit(|message| {
            if let ToRender::Environment(environment) = message {
                told = Some(environment.clone());
            }
        });
        told
    }

    #[test]
    fn styles_and_fog_reach_the_renderer_once_and_in_each_keyframe() {
        let mut scene = Scene::new(None);
        let style = |index, data: &[u8]| StringEntry {
            index,
            text: index.to_string(),
            data: data.into(),
        };
        scene.set_light_styles(&[style(32, b"az\0"), style(288, b"m\0")]);

        let names = ["m_PlayerFog.m_hCtrl", "m_fog.enable", "m_fog.colorPrimary"];
        let prop = |name: &str| PropName {
            table: "DT_Local".into(),
            name: name.into(),
        };
        let mut entities = Entities::new(1);
        entities.set_classes(
            &[Class {
                name: String::new(),
                props: names.map(prop).into(),
            }],
            false,
        );
        let handle = EntityHandle::new(70, 3).0 as i32;
        for (index, values) in [(1, [handle, 0, 0]), (70, [0, 1, 0x03_0201])] {
            let values = values.map(|it| Value::One(Scalar::Int(it.into())));
            let enter = EntityChange::Enter {
                index,
                class: 0,
                serial: 3,
                props: (0..).zip(values).collect(),
            };
            entities.apply(&enter, Span { from: 0.0, to: 0.0 });
        }
        scene.follow_environment(&entities);

        let expected = Some(Environment {
            light_styles: [(32, "az".into())].into(),
            fog: Some(Fog {
                is_on: true,
                color: [1, 2, 3],
                ..Fog::default()
            }),
            sky_fog: None,
        });
        assert_eq!(told(&mut scene), expected);
        assert_eq!(told(&mut scene), None);
        scene.start_over();
        assert_eq!(told(&mut scene), expected);
    }
}
