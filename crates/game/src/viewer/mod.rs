//! The model viewer: one model, animated and framed, or a strip of its sequence's moments.

mod settings;

use std::sync::Arc;

use collision::Bounds;
use formats::vvd::Vvd;
use glam::{UVec2, Vec2, Vec3};
use shm_protocol::scene::{Camera, Clear, Color, Draw, Instance, Pose, Projection, Rect};
use studio::{Animator, Model};
use vfs::Vfs;

use crate::{Game, Lens};

const LONGEST_STRIP: usize = 64;
const BACKGROUND: Color = [74, 88, 104, 255];
/// Across the narrower side of a cell, in degrees.
const FOV: f32 = 30.0;
/// The moments and the vertices by which a sequence is framed.
const MOMENTS: usize = 8;
const LANDMARKS: usize = 2048;
/// Springs are stepped this often in a second, and at most so often between two moments.
const STEPS_A_SECOND: f32 = 60.0;
const MOST_STEPS: f32 = 120.0;

#[derive(Debug)]
pub struct Viewer {
    path: String,
    animator: Animator,
    /// Some of its vertices, each with a bone that moves it.
    landmarks: Vec<(Vec3, usize)>,
    skin: u16,
    body: u32,
    /// The yaw and the pitch of the camera's place, from the front.
    orbit: Vec2,
    zoom: f32,
    /// How far up the model the camera looks, from 0 to 1.
    height: f32,
    /// How many moments are shown. 0 plays the sequence.
    strip: usize,
    /// Moments of the sequence, and the box around them. Empty after any change.
    cells: Vec<Pose>,
    bounds: Bounds,
    slider: usize,
    is_paused: bool,
}

fn pose_of(animator: &Animator) -> Pose {
    let mut pose = Pose::default();
    pose.set(
        animator.skinning(),
        animator.flex_weights(),
        animator.eye_target(),
    );
    pose
}

fn landmarks(vfs: &Vfs, path: &str) -> Option<Vec<(Vec3, usize)>> {
    let file = vfs
        .read(&format!("{}.vvd", path.strip_suffix(".mdl")?))
        .ok()?;
    let vertices = Vvd::parse(&file).ok()?.vertices();
    let some = vertices.iter().step_by(vertices.len() / LANDMARKS + 1);
    Some(
        some.map(|it| (it.position.into(), it.bones[0].into()))
            .collect(),
    )
}

impl Viewer {
    /// The error says what is wrong with the model or with a setting.
    pub fn open(vfs: &Vfs, path: &str, settings: &[Vec<String>]) -> Result<Self, String> {
        let path = draw_list::canonical(path);
        let model = Model::load(vfs, &path).map_err(|error| error.to_string())?;
        let mut viewer = Self {
            landmarks: landmarks(vfs, &path).unwrap_or_default(),
            path,
            animator: Animator::new(Arc::new(model)),
            skin: 0,
            body: 0,
            orbit: Vec2::new(-30.0, 10.0),
            zoom: 1.0,
            height: 0.5,
            strip: 0,
            cells: Vec::new(),
            bounds: Bounds::POINT,
            slider: 0,
            is_paused: false,
        };
        for words in settings {
            viewer.set(words)?;
        }
        Ok(viewer)
    }

    /// Plays the sequence through, so that springs swing as they would.
    fn sample(&mut self) {
        let (mut animator, count) = (
            self.animator.clone(),
            if self.strip > 0 { self.strip } else { MOMENTS },
        );
        let seconds = animator.duration(animator.base.sequence) / count as f32;
        let steps = (seconds * STEPS_A_SECOND).clamp(1.0, MOST_STEPS) as u32;
        let mut time = 0.0;
        animator.base.cycle = 0.0;
        animator.pose(time);
        for _ in 0..count {
            self.cells.push(pose_of(&animator));
            for _ in 0..steps {
                animator.advance(seconds / steps as f32, |_| {});
                time += f64::from(seconds / steps as f32);
                animator.pose(time);
            }
        }
        let points = self.cells.iter().flat_map(|pose| {
            let moved = |&(at, bone): &(Vec3, usize)| {
                pose.bones
                    .get(bone)
                    .map_or(at, |it| it.transform_point3(at))
            };
            self.landmarks.iter().map(moved).filter(|it| it.is_finite())
        });
        let (around, (least, most)) = (Bounds::around(points), animator.model().hull);
        self.bounds = if around.min.cmple(around.max).all() {
            around
        } else {
            Bounds::new(least, most)
        };
    }

    fn projection(&self, viewport: Rect) -> Projection {
        let (Bounds { min, max }, aspect) = (self.bounds, viewport.size.x / viewport.size.y);
        let radius = (min.distance(max) / 2.0).max(0.1);
        let target = self
            .bounds
            .center()
            .with_z(min.z + (max.z - min.z) * self.height);
        let distance = radius / (FOV / 2.0).to_radians().sin() / self.zoom.clamp(0.1, 100.0);
        let angles = Vec3::new(self.orbit.y, self.orbit.x + 180.0, 0.0);
        Projection {
            camera: Some(Camera {
                origin: target - collision::rotation(angles) * Vec3::X * distance,
                angles,
                fov: Lens::plain_fov(FOV, aspect.min(1.0)),
            }),
            viewport: Some(viewport),
            range: Some([distance / 100.0, distance + 4.0 * radius]),
            ..Projection::default()
        }
    }

    /// Puts a frame in the game's scene, in place of the game's own.
    pub fn frame(&mut self, game: &mut Game) {
        let seconds = game
            .now
            .saturating_sub(std::mem::replace(&mut game.last_frame, game.now));
        if self.cells.is_empty() {
            self.sample();
        }
        self.orbit.y = self.orbit.y.clamp(-89.0, 89.0);
        self.animator.base.looping = Some(true);
        (self.animator).advance(
            seconds.as_secs_f32().min(0.1) * f32::from(!self.is_paused),
            |_| {},
        );
        self.animator.pose(game.now.as_secs_f64());
        let live = [pose_of(&self.animator)];
        let poses = if self.strip > 0 {
            &self.cells[..]
        } else {
            &live
        };

        // The number of columns that makes the cells largest.
        let screen = UVec2::from(game.screen).as_vec2();
        let size = |columns: usize| {
            (screen / Vec2::new(columns as f32, poses.len().div_ceil(columns) as f32)).floor()
        };
        let columns = (1..=poses.len())
            .max_by_key(|&it| size(it).min_element() as u32)
            .unwrap_or(1);
        let mut commands = vec![Draw::Clear(Clear {
            color: Some(BACKGROUND),
            ..Clear::default()
        })];
        let instance = game.scene.model(&self.path).map(|model| Instance {
            skin: self.skin,
            body: self.body,
            lod: Some(0),
            ..Instance::new(model)
        });
        for (number, posed) in instance
            .iter()
            .cycle()
            .cloned()
            .zip(poses.iter().cloned())
            .enumerate()
        {
            let place = Vec2::new((number % columns) as f32, (number / columns) as f32);
            let (origin, size) = (place * size(columns), size(columns).max(Vec2::ONE));
            let projection = Box::new(self.projection(Rect { origin, size }));
            commands.extend([
                Draw::PushCamera(projection),
                Draw::Posed(posed.into()),
                Draw::PopCamera,
            ]);
        }
        game.draw_overlay(Vec2::splat(8.0), self.captions());
        game.show_alone(
            self.projection(Rect {
                origin: Vec2::ZERO,
                size: screen,
            })
            .camera,
            commands,
        );
    }

    fn captions(&self) -> Vec<String> {
        let (model, number) = (self.animator.model(), self.animator.base.sequence);
        let mut lines = Vec::from_iter(model.sequences.get(number).map(|it| {
            format!(
                "{} ({number} of {}) {}",
                it.name,
                model.sequences.len(),
                it.activity
            )
        }));
        if self.strip == 0 {
            let slider = self.sliders().nth(self.slider);
            lines.extend(slider.map(|it| format!("{} {:.2}", it.name, it.value)));
            lines.extend(settings::KEYS.map(Into::into));
        }
        lines
    }
}
