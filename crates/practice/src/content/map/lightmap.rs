//! Bakes the light of faces into lightmaps, and that of open leaves into ambient cubes.

use std::f32::consts::FRAC_1_SQRT_2;
use std::ops::{Add, Div};

use collision::{Bounds, SurfaceFlags};
use formats::bsp::{AmbientSample, LightColor};
use glam::{IVec2, Vec2, Vec3, ivec2, vec2, vec3};

use super::faces::{Face, Home, texture_axes};
use super::light::Light;
use super::mountains;
use super::terrain::{self, Land};

/// How far off its surface a sample is taken.
const LIFT: f32 = 0.5;
/// The directions that a bump-mapped face is lit from: along its texture, down it, and out.
const BUMP_BASIS: [Vec3; 3] = [
    vec3(0.816_496_6, 0.0, 0.577_350_3),
    vec3(-0.408_248_3, FRAC_1_SQRT_2, 0.577_350_3),
    vec3(-0.408_248_3, -FRAC_1_SQRT_2, 0.577_350_3),
];

/// Samples in rows. Those inside a solid have no value.
struct Grid<T> {
    size: IVec2,
    samples: Vec<Option<T>>,
}

impl<T: Copy> Grid<T> {
    fn new(size: IVec2, sample: impl Fn(IVec2) -> Option<T>) -> Self {
        let places = (0..size.x * size.y).map(|at| ivec2(at % size.x, at / size.x));
        let samples = places.map(sample).collect();
        Self { size, samples }
    }

    fn get(&self, at: IVec2) -> Option<T> {
        let inside = at.cmpge(IVec2::ZERO).all() && at.cmplt(self.size).all();
        inside.then(|| self.samples[(at.y * self.size.x + at.x) as usize])?
    }

    /// The values from one corner of a rectangle to the other.
    fn within(&self, first: IVec2, last: IVec2) -> impl Iterator<Item = T> {
        let row = move |y| (first.x..=last.x).filter_map(move |x| self.get(ivec2(x, y)));
        (first.y..=last.y).flat_map(row)
    }
}

fn mean<T>(values: impl Iterator<Item = T>) -> Option<T>
where
    T: Default + Add<Output = T> + Div<f32, Output = T>,
{
    let (sum, count) = values.fold((T::default(), 0.0), |(sum, count), it| {
        (sum + it, count + 1.0)
    });
    (count > 0.0).then(|| sum / count)
}

/// A face being lit.
struct Canvas<'a> {
    face: &'a Face,
    light: &'a Light,
    luxel: f32,
    first: Vec2,
    axes: [Vec3; 2],
}

impl Canvas<'_> {
    /// The point at lightmap coordinates, unless it is inside something.
    fn point(&self, at: Vec2) -> Option<Vec3> {
        let plane = self.face.plane;
        let point = if let Home::Patch(..) = self.face.home {
            let place = self.face.corners[0].truncate() + at * self.luxel;
            place.extend(terrain::height(place))
        } else {
            let [right, down] = self.axes;
            let (place, depth) = ((self.first + at) * self.luxel, right.cross(down));
            let flat = right * place.x + down * place.y;
            flat - depth * plane.height(flat) / plane.normal.dot(depth)
        };
        Some(point + plane.normal * LIFT).filter(|&point| !self.light.is_buried(point))
    }

    fn normal(&self, point: Vec3) -> Vec3 {
        match self.face.home {
            Home::Patch(_, land) => land.normal(point.truncate()),
            Home::Leaf(_) => self.face.plane.normal,
        }
    }

    /// 1 in the sun, 0 in the shade.
    fn sunlit(&self, at: Vec2) -> Option<f32> {
        Some(self.light.is_sunlit(self.point(at)?).into())
    }

    /// How much of the area around a sample is in the sun. Only the edges of shadows need more
    /// than the one ray in `centers`, which has a border of one sample.
    fn sunlit_part(&self, centers: &Grid<f32>, at: IVec2) -> f32 {
        let rough = mean(centers.within(at, at + 2)).unwrap_or(0.0);
        if rough == 0.0 || rough == 1.0 {
            return rough;
        }
        let offsets = (0..9).map(|n| (ivec2(n % 3, n / 3) - 1).as_vec2().rotate(vec2(0.46, 0.15)));
        mean(offsets.filter_map(|offset| self.sunlit(at.as_vec2() + offset))).unwrap_or(rough)
    }

    /// The light that varies slowly enough to be taken at every other sample.
    fn soft_light(&self, at: Vec2) -> Option<Vec3> {
        // Walls often stand exactly on a sample, which then moves aside.
        let nudges = [Vec2::ZERO, Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y];
        let point = nudges
            .iter()
            .find_map(|nudge| self.point(at + *nudge * 0.25))?;
        let normal = self.normal(point);
        Some(self.light.ambient(point, normal) + self.light.lamplight(point, normal, 0))
    }
}

/// For each style that lights a face, its samples row by row, four times over if it has bumps.
pub fn bake(face: &Face, luxel: f32, light: &Light) -> Vec<(u8, Vec<LightColor>)> {
    let (first, cells) = face.lightmap_extent(luxel);
    let packed = |grid: Grid<Vec3>| {
        grid.samples
            .into_iter()
            .map(|it| pack(it.unwrap_or_default() * 255.0))
    };
    let on_base = |at: IVec2| face.corners[0] + (at.as_vec2() * luxel).extend(0.0);
    if let Home::Patch(_, Land::Mountains) = face.home {
        let lit = Grid::new(cells + 1, |at| {
            Some(mountains::light(on_base(at).truncate()))
        });
        return vec![(0, packed(lit).collect())];
    }
    let canvas = Canvas {
        face,
        light,
        luxel,
        first: first.as_vec2(),
        axes: texture_axes(face.plane.normal),
    };
    let center = face.corners.iter().sum::<Vec3>() / face.corners.len() as f32;
    let center = Vec2::from(canvas.axes.map(|axis| axis.dot(center))) / luxel - canvas.first;
    let faces_sun = light.full_sun(face.plane.normal) != Vec3::ZERO;
    let sun_size = if faces_sun { cells + 3 } else { IVec2::ZERO };
    let centers = Grid::new(sun_size, |at| canvas.sunlit((at - 1).as_vec2()));
    let soft = Grid::new(cells / 2 + 1, |at| canvas.soft_light((at * 2).as_vec2()));
    let fallback = canvas.soft_light(center).unwrap_or_default();
    let sunlit = Grid::new(cells + 1, |at| Some(canvas.sunlit_part(&centers, at)));
    let steady = |sun_share: f32| {
        packed(Grid::new(cells + 1, |at| {
            let ambient = mean(soft.within(at / 2, (at + 1) / 2))
                .or_else(|| mean(soft.within(at / 2 - 1, at / 2 + 1)));
            let sun = light.full_sun(canvas.normal(on_base(at))) * sun_share;
            Some(ambient.unwrap_or(fallback) + sun * sunlit.get(at)?)
        }))
    };
    let mut shares = vec![1.0];
    if face.finish.flags().contains(SurfaceFlags::BUMP_LIGHT) {
        let [right, down] = canvas.axes;
        let suns = BUMP_BASIS.map(|it| {
            light
                .full_sun(right * it.x + down * it.y + face.plane.normal * it.z)
                .x
        });
        // The three average to the flat lightmap.
        shares.extend(suns.map(|sun| 3.0 * sun / suns.iter().sum::<f32>().max(1e-6)));
    }
    let mut styles = vec![(0, shares.iter().copied().flat_map(steady).collect())];
    let bounds = Bounds::around(face.corners.iter().copied());
    for lamp in light.lamps.iter().filter(|it| it.style != 0) {
        if lamp
            .origin
            .clamp(bounds.min, bounds.max)
            .distance(lamp.origin)
            < lamp.reach
        {
            let shine = |at: IVec2| {
                Some(light.lamplight(canvas.point(at.as_vec2())?, face.plane.normal, lamp.style))
            };
            let layer: Vec<_> = packed(Grid::new(cells + 1, shine)).collect();
            if layer.iter().any(|sample| sample.linear().x > 0.004) {
                styles.push((lamp.style, layer.repeat(shares.len())));
            }
        }
    }
    styles
}

/// A few cubes for an open leaf, at the height of a player's chest where the leaf allows.
pub fn ambient_cubes(
    leaf: Bounds,
    light: &Light,
    ground: impl Fn(Vec2) -> f32,
) -> Vec<AmbientSample> {
    let spots: &[Vec2] = if leaf.size().truncate().min_element() > 256.0 {
        &[
            vec2(0.2, 0.2),
            vec2(0.8, 0.2),
            vec2(0.2, 0.8),
            vec2(0.8, 0.8),
            vec2(0.5, 0.5),
        ]
    } else {
        &[vec2(0.5, 0.5)]
    };
    let cube = |spot: &Vec2| {
        let place = leaf.min.truncate() + leaf.size().truncate() * *spot;
        let chest = ground(place).max(leaf.min.z) + 48.0;
        let mut point = place.extend(chest.min(leaf.max.z - 1.0));
        while light.is_buried(point) {
            point.z += 32.0;
        }
        let position = (point - leaf.min) / leaf.size() * 255.0;
        AmbientSample {
            cube: AmbientSample::SIDES.map(|side| pack(light.ambient(point, side))),
            position: position.to_array().map(|part| part as u8),
            padding: 0,
        }
    };
    spots.iter().map(cube).collect()
}

/// Three bytes that share an exponent.
pub fn pack(color: Vec3) -> LightColor {
    let exponent = (color.max_element().max(1e-6) / 255.0).log2().ceil();
    let scaled = color / exponent.exp2() + 0.5;
    LightColor {
        rgb: [scaled.x as u8, scaled.y as u8, scaled.z as u8],
        exponent: exponent as i8,
    }
}
