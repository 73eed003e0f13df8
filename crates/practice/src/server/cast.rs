//! The models and sounds of the server's players and props, by their indices in a level's tables.

use anyhow::Result;
use collision::Bounds;
use glam::Vec3;

use super::tables::Tables;
use crate::content::{BALL, BARREL, BOT_MODEL, CRATE, FOOTSTEP_SOUNDS, PropModel, town_props};

/// Half the width that a prop needs, whichever way it is turned.
const PROP_RADIUS: f32 = 24.0;

pub(super) struct Model {
    pub path: &'static str,
    pub index: u16,
    pub hull: Bounds,
}

pub(super) struct Cast {
    pub player: u16,
    pub props: Vec<Model>,
    footsteps: Vec<u16>,
}

impl Cast {
    pub fn precache(tables: &mut Tables, is_town: bool) -> Result<Self> {
        let model = |model: PropModel| {
            let corner = Vec3::new(PROP_RADIUS, PROP_RADIUS, model.half_height);
            Ok(Model {
                path: model.path,
                index: tables.model(model.path)?,
                hull: Bounds::new(-corner, corner),
            })
        };
        let props = match is_town {
            true => town_props().collect(),
            false => vec![CRATE, BARREL, BALL],
        };
        Ok(Self {
            props: props.into_iter().map(model).collect::<Result<_>>()?,
            player: tables.model(BOT_MODEL)?,
            footsteps: FOOTSTEP_SOUNDS
                .iter()
                .map(|path| tables.sound(path))
                .collect::<Result<_>>()?,
        })
    }

    /// Each foot has half of the sounds.
    pub fn footstep(&self, left_foot: bool, random: &mut fastrand::Rng) -> u16 {
        self.footsteps[random.usize(..self.footsteps.len() / 2) * 2 + usize::from(left_foot)]
    }
}
