//! The light at a point: the leaf's ambient cube, and the map's lights that reach it.

use collision::{World, mask};
use formats::bsp::{
    AmbientSample, Bsp, LightKind as Emitter, LightRange, SurfaceFlags, WorldLight,
};
use glam::Vec3;

/// The compiler's own limit.
const MAX_LIGHTS: usize = 8192;
/// How many of the brightest lights are checked for obstacles, and so can count.
const TRACED_LIGHTS: usize = 8;
const FAINTEST: f32 = 0.005;
const ACROSS_THE_MAP: f32 = 57_000.0;
/// A light may touch the surface that it is mounted on.
const LIGHT_CLEARANCE: f32 = 8.0;
const IN_AMBIENT_CUBES: u32 = 1;

/// One light as seen from a point.
#[derive(Clone, Copy)]
pub struct Ray<'a> {
    pub source: &'a WorldLight,
    /// What arrives, and how much of that the light's cone lets through.
    pub color: Vec3,
    pub cone: f32,
    pub direction: Vec3,
    /// `None` for the sun.
    pub distance: Option<f32>,
}

pub struct Lights {
    /// `None` in a map without light.
    range: Option<LightRange>,
    lights: Vec<WorldLight>,
    sun: Option<(Vec3, Vec3)>,
    pub sky_ambient: Vec3,
}

impl Lights {
    pub fn new(bsp: &Bsp, range: LightRange) -> Self {
        let all = bsp.lighting(range).world_lights;
        let first = |kind| all.iter().find(|light| light.kind() == Some(kind));
        let sun = first(Emitter::Sun).and_then(|sun| ray_from(sun, Vec3::ZERO));
        let apart = all
            .iter()
            .filter(|it| it.flags.get() & IN_AMBIENT_CUBES == 0);
        Self {
            range: (!bsp.lighting(range).is_absent()).then_some(range),
            lights: apart.take(MAX_LIGHTS).copied().collect(),
            sun: sun.map(|ray| (ray.direction, ray.color)),
            sky_ambient: first(Emitter::SkyAmbient).map_or(Vec3::ZERO, |it| it.intensity.get()),
        }
    }

    /// The direction towards it, and its linear light.
    pub fn sun(&self) -> Option<(Vec3, Vec3)> {
        self.sun
    }

    /// Linear light from +x, -x, +y, -y, +z and -z. `None` in a map without light.
    pub fn ambient(&self, bsp: &Bsp, point: Vec3) -> Option<[Vec3; 6]> {
        let cube = bsp.lighting(self.range?).ambient_at(point);
        Some(cube.unwrap_or([Vec3::splat(0.1); 6]))
    }

    /// Those that arrive, the brightest first.
    pub fn rays(&self, obstacles: Option<&World>, point: Vec3) -> impl Iterator<Item = Ray<'_>> {
        let candidates = self.brightest(point).into_iter().flatten();
        candidates.filter(move |ray| obstacles.is_none_or(|world| ray.arrives(world, point)))
    }

    /// The light on a surface, or without a normal on something small and round.
    pub fn on(
        &self,
        bsp: &Bsp,
        obstacles: Option<&World>,
        point: Vec3,
        normal: Option<Vec3>,
    ) -> Vec3 {
        let Some(cube) = self.range.and_then(|it| bsp.lighting(it).ambient_at(point)) else {
            return Vec3::ONE;
        };
        let facing = |way: Vec3| normal.map(|normal| normal.dot(way).max(0.0));
        let sides = cube.into_iter().zip(AmbientSample::SIDES);
        let ambient =
            sides.map(|(light, side)| light * facing(side).map_or(1.0 / 6.0, |it| it * it));
        let direct = (self.rays(obstacles, point))
            .map(|ray| ray.color * ray.cone * facing(ray.direction).unwrap_or(0.5));
        ambient.chain(direct).sum()
    }

    fn brightest(&self, point: Vec3) -> [Option<Ray<'_>>; TRACED_LIGHTS] {
        let strength =
            |ray: &Option<Ray>| ray.map_or(FAINTEST, |ray| ray.color.max_element() * ray.cone);
        let mut best = [None; TRACED_LIGHTS];
        for ray in self.lights.iter().map(|light| ray_from(light, point)) {
            if strength(&ray) > strength(&best[TRACED_LIGHTS - 1]) {
                best[TRACED_LIGHTS - 1] = ray;
                best.sort_unstable_by(|a, b| strength(b).total_cmp(&strength(a)));
            }
        }
        best
    }
}

impl Ray<'_> {
    fn arrives(&self, world: &World, point: Vec3) -> bool {
        let reach = self.distance.unwrap_or(ACROSS_THE_MAP) - LIGHT_CLEARANCE;
        let trace = world.trace_ray(point, point + self.direction * reach.max(0.0), mask::OPAQUE);
        let sky = SurfaceFlags::SKY | SurfaceFlags::SKY_2D;
        let hit_sky = trace.surface.is_some_and(|it| it.flags.intersects(sky));
        !trace.hit() || self.distance.is_none() && hit_sky
    }
}

/// Constant, linear and quadratic.
pub fn attenuation(light: &WorldLight) -> Vec3 {
    match light.kind() {
        Some(Emitter::Surface) => Vec3::Z,
        Some(Emitter::Linear) => Vec3::X,
        _ => Vec3::from(light.attenuation.map(|factor| factor.get())).max(Vec3::ZERO),
    }
}

/// The cosines of the inner and the outer edge, and the exponent between them.
pub fn cone(light: &WorldLight) -> Option<[f32; 3]> {
    match light.kind()? {
        Emitter::Spot => Some([light.inner_cone, light.outer_cone, light.exponent].map(f32::from)),
        Emitter::Surface => Some([1.0, 0.0, 1.0]),
        _ => None,
    }
}

fn ray_from(source: &WorldLight, point: Vec3) -> Option<Ray<'_>> {
    let (direction, distance) = (source.origin.get() - point).normalize_and_length();
    let (distance, radius) = (distance.max(1.0), source.radius.get());
    let share = match source.kind()? {
        Emitter::Sun => {
            return Some(Ray {
                source,
                color: source.intensity.get(),
                cone: 1.0,
                direction: -source.normal.get().try_normalize()?,
                distance: None,
            });
        }
        Emitter::SkyAmbient => return None,
        _ if radius > 0.0 && distance > radius => return None,
        Emitter::Linear => source.attenuation[1].get() - distance,
        _ => (attenuation(source).dot(Vec3::new(1.0, distance, distance * distance))).recip(),
    };
    let cone = cone(source).map_or(1.0, |[inner, outer, _]| {
        let off_axis = -direction.dot(source.normal.get());
        ((off_axis - outer) / (inner - outer).max(1e-4)).clamp(0.0, 1.0)
    });
    (share > 0.0 && share.is_finite()).then(|| Ray {
        source,
        color: source.intensity.get() * share,
        cone,
        direction,
        distance: Some(distance),
    })
}
