//! What the realm says of the world's light and air, in place of what the map says.

use shm_protocol::scene;

use super::Scene;
use crate::map::fog::Fog;
use crate::map::styles::Patterns;

#[derive(Default)]
pub(super) struct Environment {
    pub patterns: Patterns,
    pub fog: Option<Fog>,
    pub sky_fog: Option<Fog>,
}

impl Scene {
    pub fn set_environment(&mut self, told: &scene::Environment) {
        self.environment = Environment {
            patterns: Patterns::default(),
            fog: told.fog.map(Fog::from),
            sky_fog: told.sky_fog.map(Fog::from),
        };
        for (&style, pattern) in &told.light_styles {
            self.environment.patterns.set(style.into(), pattern);
        }
    }

    /// That of the air.
    pub fn fog(&self) -> Fog {
        let own = self.map.as_ref().map(|map| map.fog);
        self.environment.fog.or(own).unwrap_or(Fog::NONE)
    }
}
