//! The light that falls on a model: the leaf's ambient cube, and the map's lights that reach it.

use collision::{World, mask};
use formats::bsp::{AmbientSample, Bsp, LightRange};
use glam::Vec3;
use surroundings::light::{self, Ray};

use super::model_light::{Light, LightKind, MODEL_LIGHTS, ModelLight};

pub struct Lights {
    pub baked: light::Lights,
    pub obstacles: Option<World>,
}

impl Lights {
    pub fn new(bsp: &Bsp, range: LightRange) -> Self {
        Self {
            baked: light::Lights::new(bsp, range),
            // Without the props, which would each stand in their own light.
            obstacles: World::from_map(bsp, |_| None::<&[u8]>).ok(),
        }
    }

    /// The light at the first of `points` that is not inside a wall.
    pub fn at(&self, bsp: &Bsp, points: [Vec3; 2]) -> ModelLight {
        let is_clear = |&point: &Vec3| {
            let obstacles = self.obstacles.as_ref();
            obstacles.is_none_or(|world| !world.point_contents(point).intersects(mask::OPAQUE))
        };
        let point = points.into_iter().find(is_clear).unwrap_or(points[0]);
        let Some(mut cube) = self.baked.ambient(bsp, point) else {
            return ModelLight::neutral();
        };
        let mut rays = self.baked.rays(self.obstacles.as_ref(), point);
        let own: [_; MODEL_LIGHTS] = std::array::from_fn(|_| rays.next().map(shining));
        // The rest join the cube, if they are steady.
        for ray in rays.filter(|ray| ray.source.style == 0) {
            for (light, side) in cube.iter_mut().zip(AmbientSample::SIDES) {
                *light += ray.color * ray.cone * ray.direction.dot(side).max(0.0);
            }
        }
        ModelLight::new(cube, own.into_iter().flatten())
    }

    /// The light on something small and round, which faces half of each light.
    pub fn all_round(&self, bsp: &Bsp, point: Vec3) -> Vec3 {
        self.baked.on(bsp, self.obstacles.as_ref(), point, None)
    }
}

fn shining(ray: Ray) -> Light {
    let source = ray.source;
    let (kind, position) = match ray.distance {
        Some(_) => (LightKind::Near, source.origin.get()),
        None => (LightKind::Sun, ray.direction),
    };
    let falloff = (light::attenuation(source), ray.distance.unwrap_or(1.0));
    let light = Light::new(kind, position, ray.color, falloff);
    let light = light.with_style(source.style.get() as u8);
    light::cone(source).map_or(light, |[inner, outer, exponent]| {
        light.with_cone(source.normal.get(), inner, outer, exponent)
    })
}
