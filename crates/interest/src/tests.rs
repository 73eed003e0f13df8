//! Seeded scenes, checked against slow and obvious answers: nothing visible may be culled.

use collision::Bounds;
use fastrand::Rng;
use glam::camera::rh::{proj::directx, view};
use glam::{Affine3A, Mat4, Quat, UVec3, Vec2, Vec3, Vec4};

use super::*;

fn point(random: &mut Rng, reach: f32) -> Vec3 {
    Vec3::from([(); 3].map(|()| (random.f32() * 2.0 - 1.0) * reach))
}

fn some_box(random: &mut Rng, reach: f32, size: f32) -> Bounds {
    let (center, half) = (point(random, reach), point(random, size).abs());
    Bounds::new(center - half, center + half)
}

/// Its corners, and some points inside.
fn points_of(bounds: &Bounds, random: &mut Rng) -> Vec<Vec3> {
    let corners = (0..8).map(|it| (UVec3::new(it, it >> 1, it >> 2) & 1).as_vec3());
    let shares = corners.chain((0..24).map(|_| point(random, 1.0).abs()));
    shares.map(|it| bounds.min + bounds.size() * it).collect()
}

fn lens(random: &mut Rng) -> Mat4 {
    match random.u8(..3) {
        0 => directx::perspective_infinite_reverse(0.2 + random.f32() * 2.0, 1.7, 4.0),
        1 => directx::perspective(1.2, 0.8, 3000.0, 1.0),
        _ => directx::orthographic(-900.0, 700.0, -500.0, 500.0, 2500.0, 0.0),
    }
}

#[test]
fn a_frustum_keeps_every_box_with_a_point_on_the_screen() {
    let (random, mut culled) = (&mut Rng::with_seed(1), 0);
    for _ in 0..100 {
        let view = view::look_to_mat4(
            point(random, 999.0),
            point(random, 1.0).normalize(),
            Vec3::Z,
        );
        let matrix = lens(random) * view;
        let frustum = Frustum::new(matrix, Vec4::ZERO);
        for _ in 0..100 {
            let bounds = some_box(random, 3000.0, 300.0);
            let points = points_of(&bounds, random)
                .into_iter()
                .map(|it| it.extend(1.0));
            for point in points {
                let at = matrix * point;
                if at.x.abs().max(at.y.abs()) < at.w && (0.0..at.w).contains(&at.z) {
                    assert!(frustum.sees(&bounds), "{bounds:?}");
                    assert!(frustum.planes().iter().all(|it| it.dot(point) > -0.1));
                }
            }
            culled += usize::from(!frustum.sees(&bounds));
        }
    }
    assert!(culled > 7000, "{culled}");
}

#[test]
fn a_gauge_measures_pixels_and_bounds_those_of_a_box() {
    let random = &mut Rng::with_seed(2);
    for _ in 0..200 {
        let (lens, distance) = (lens(random), 10.0 + random.f32() * 2000.0);
        let (gauge, ahead) = (
            Gauge::new(Vec3::ZERO, &lens, 1080.0),
            Vec3::NEG_Z * distance,
        );
        let row = |it: Vec3| lens.project_point3(it).y * 540.0;
        let pixels = row(ahead + Vec3::Y * gauge.at(ahead) * 10.0) - row(ahead);
        assert!((pixels - 10.0).abs() < 0.01, "{pixels}");
        let bounds = some_box(random, 500.0, 400.0);
        let range = gauge.finest(&bounds) * 0.999..gauge.coarsest(&bounds) * 1.001;
        assert!(
            points_of(&bounds, random)
                .iter()
                .all(|it| range.contains(&gauge.at(*it)))
        );
    }
    assert_eq!(
        [1.0, 4.0, 5.0, 6.0, 9.0].map(|it| presence(it, 4.0)),
        [0.0, 0.0, 0.5, 1.0, 1.0]
    );
    assert_eq!(presence(0.0, 0.0), 1.0);
}

#[test]
fn a_tree_finds_all_that_a_search_of_every_item_does() {
    let (random, mut tree) = (&mut Rng::with_seed(3), Tree::default());
    let mut items = vec![None; 600];
    let mut most_cells = 0;
    for round in 0..120 {
        for _ in 0..60 {
            let number = random.usize(..items.len());
            if let Some((cell, _)) = items[number].take() {
                tree.remove(number as u32, cell);
            }
            if random.u8(..4) > 0 {
                let (reach, size) = ([600.0, 3e4, 9e6][round % 3], [20.0, 900.0][number % 2]);
                let bounds = some_box(random, reach, size);
                let largest = bounds.size().length();
                let region = Region { bounds, largest };
                items[number] = Some((tree.insert(number as u32, region), region));
            }
        }
        if random.bool() {
            tree.tighten();
        }
        let view = view::look_to_mat4(
            point(random, 999.0),
            point(random, 1.0).normalize(),
            Vec3::Z,
        );
        let lens = lens(random);
        let (frustum, gauge) = (
            Frustum::new(lens * view, Vec4::ZERO),
            Gauge::new(Vec3::ZERO, &lens, 480.0),
        );
        let is_wanted =
            |it: &Region| frustum.sees(&it.bounds) && it.largest > 3.0 * gauge.finest(&it.bounds);
        let mut cells = Vec::new();
        tree.find(&is_wanted, &mut cells);
        let found: Vec<_> = cells.iter().flat_map(|it| tree.items(*it)).collect();
        for (number, item) in (0..).zip(&items) {
            let times = found.iter().filter(|it| it.0 == number).count();
            let least = item.is_some_and(|it| is_wanted(&it.1));
            assert!(
                (least.into()..=item.is_some().into()).contains(&times),
                "{round}: {number}"
            );
        }
        assert!(found.len() < 400);
        most_cells = most_cells.max(tree.cell_limit());
    }
    assert!(
        most_cells < 4 * items.len(),
        "empty nodes are used again: {most_cells}"
    );
}

/// Tiles of 64 units in the plane z = 0 of `placed`, some of which are missing.
struct Tiling {
    placed: Affine3A,
    tiles: [[bool; 8]; 8],
}

impl Tiling {
    fn faces(&self) -> impl Iterator<Item = ((), Vec3, Vec<Vec3>)> {
        let tiles = (0..64)
            .map(|it| [it % 8, it / 8])
            .filter(|it| self.tiles[it[0]][it[1]]);
        tiles.map(|tile| {
            let corner = |it: Vec2| (Vec2::from(tile.map(|it| it as f32)) + it).extend(0.0) * 64.0;
            let corners = [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X].map(corner);
            let normal = self.placed.transform_vector3(Vec3::Z);
            (
                (),
                normal,
                corners.map(|it| self.placed.transform_point3(it)).into(),
            )
        })
    }

    /// Only its front hides anything.
    fn blocks(&self, eye: Vec3, point: Vec3) -> bool {
        let [from, to] = [eye, point].map(|it| self.placed.inverse().transform_point3(it) / 64.0);
        let [x, y, _] = from
            .lerp(to, from.z / (from.z - to.z))
            .floor()
            .to_array()
            .map(|it| it as isize as usize);
        from.z > 0.0 && to.z < 0.0 && x < 8 && y < 8 && self.tiles[x][y]
    }
}

#[test]
fn walls_hide_nothing_that_a_ray_reaches() {
    let (random, mut hidden) = (&mut Rng::with_seed(4), 0);
    let mut occlusion = Occlusion::default();
    for round in 0..40 {
        let far = point(random, 14_000.0);
        let tilings = [(); 4].map(|()| {
            let turn = match round % 2 {
                0 => Quat::from_rotation_x(90f32.to_radians() * f32::from(random.u8(..4))),
                _ => Quat::from_scaled_axis(point(random, 3.0)),
            };
            Tiling {
                placed: Affine3A::from_rotation_translation(
                    turn,
                    (far + point(random, 400.0)).round(),
                ),
                tiles: [(); 8].map(|()| [(); 8].map(|()| random.u8(..16) > 0)),
            }
        });
        let walls = Wall::of_faces(tilings.iter().flat_map(Tiling::faces));
        for _ in 0..10 {
            let eye = far + point(random, 600.0);
            occlusion.choose(&walls, (eye, 7.0, &Frustum::EVERYTHING), 12, |_| true);
            for _ in 0..200 {
                let near = some_box(random, 1500.0, 40.0);
                let bounds = Bounds::new(near.min + far, near.max + far);
                if occlusion.hides(&bounds) {
                    hidden += 1;
                    for point in points_of(&bounds, random) {
                        assert!(
                            tilings.iter().any(|it| it.blocks(eye, point)),
                            "{round}: {point}"
                        );
                    }
                }
            }
        }
    }
    assert!(hidden > 500, "{hidden}");
}

#[test]
fn faces_join_into_one_wall_unless_they_overlap_and_leave_a_gap() {
    let whole = Tiling {
        placed: Affine3A::IDENTITY,
        tiles: [[true; 8]; 8],
    };
    let walls = Wall::of_faces(whole.faces());
    assert_eq!((walls.len(), walls[0].area), (1, 512.0 * 512.0));
    let behind = Bounds::new(Vec3::new(0.0, 0.0, -200.0), Vec3::new(512.0, 512.0, -100.0));
    let hides = |eye, near, is_opaque| {
        let mut occlusion = Occlusion::default();
        occlusion.choose(&walls, (eye, near, &Frustum::EVERYTHING), 1, |_| is_opaque);
        occlusion.hides(&behind)
    };
    let eye = Vec3::new(256.0, 256.0, 64.0);
    assert!(hides(eye, 7.0, true) && !hides(eye, 70.0, true) && !hides(eye, 7.0, false));

    let square = |at: f32| {
        let corners = [Vec3::ZERO, Vec3::X, Vec3::X + Vec3::Y, Vec3::Y];
        (
            (),
            Vec3::Z,
            corners.map(|it| it * 100.0 + Vec3::new(at, at, 0.0)).into(),
        )
    };
    assert_eq!(Wall::of_faces([square(0.0), square(20.0)]).len(), 2);
    assert!(Wall::of_faces([square(f32::NAN), ((), Vec3::Z, Vec::new())]).is_empty());
}

#[test]
fn a_budget_settles_within_its_limit_and_then_holds_still() {
    let random = &mut Rng::with_seed(5);
    let sizes: Vec<_> = (0..5000).map(|_| 1.0 + random.f32() * 40.0).collect();
    let mut budget = Budget::default();
    let mut frame = |sizes: &[f32]| {
        let before = budget.pressure();
        let drawn = sizes.iter().filter(|it| **it >= before).count();
        budget.spend(drawn);
        budget.end_frame(2000);
        assert!((0.94..1.06).contains(&(budget.pressure() / before)));
        (drawn, budget.pressure())
    };
    let frames: Vec<_> = (0..120).map(|_| frame(&sizes)).collect();
    assert!(
        frames[90..]
            .iter()
            .all(|it| *it == frames[90] && (1600..=2000).contains(&it.0))
    );
    let later: Vec<_> = (0..400).map(|_| frame(&sizes[..1000])).collect();
    assert_eq!(later[399], (1000, 1.0));
}

#[test]
fn a_volume_keeps_its_samples_and_refuses_nonsense() {
    let random = &mut Rng::with_seed(6);
    for _ in 0..50 {
        let bounds = some_box(random, 100.0, 50.0);
        let sample = Sample {
            position: bounds.min + bounds.size() * point(random, 1.0).abs(),
            normal: point(random, 1.0).normalize(),
            color: point(random, 1.0).abs(),
            glows: random.bool(),
        };
        let mut builder = VolumeBuilder::new(bounds, UVec3::new(16, 5, 3));
        builder.add(sample);
        builder.add(Sample {
            normal: -sample.normal,
            ..sample
        });
        let mut words = builder.finish().words();
        let found: Vec<_> = Volume::from_words(&words).unwrap().samples().collect();
        assert!(found.len() == 1 && found[0].glows == sample.glows);
        assert!(
            (found[0].position - sample.position)
                .abs()
                .cmple(bounds.size() / 6.0 + 0.3)
                .all()
        );
        assert!(found[0].normal.dot(sample.normal) > 0.99);
        assert!(found[0].color.abs_diff_eq(sample.color, 0.04));
        assert_eq!(
            Volume::from_words(&words[..random.usize(..words.len() - 3)]),
            None
        );
        words[random.usize(..7)] = u32::MAX;
        assert_eq!(Volume::from_words(&words), None);
    }
}
