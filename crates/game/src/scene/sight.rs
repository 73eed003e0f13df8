//! What the present camera sees, and the light and the air around it.

use std::cell::{Ref, RefCell};
use std::fmt;

use collision::{Bounds, mask};
use formats::bsp::{Bsp, ClusterSet, LightRange, SurfaceFlags};
use glam::{Mat4, Quat, UVec2, Vec2, Vec3, Vec4};
use interest::{Frustum, Wall};
use shm_protocol::scene::{Camera, Fog, Projection, Rect};
use surroundings::light::Lights;

use crate::Game;
use crate::attention::{self, Attention};

/// `Camera::fov` is for a screen of this shape.
const PLAIN_ASPECT: f32 = 4.0 / 3.0;
/// A box that takes more of the map's nodes to place counts as seen.
const NODES_A_BOX: u32 = 128;

pub struct Surroundings {
    bsp: Bsp,
    lights: Lights,
    fog: Fog,
    /// The 3D sky's.
    sky_scale: Option<f32>,
    has_sun: bool,
    walls: Vec<Wall<()>>,
    /// The cluster that was last looked from, and what it sees.
    seen: RefCell<(Option<usize>, ClusterSet)>,
}

impl fmt::Debug for Surroundings {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.write_str("Surroundings")
    }
}

impl Surroundings {
    pub(crate) fn new(bsp: Bsp) -> Self {
        let find = |class| bsp.entities().find(|it| it.class() == class);
        Self {
            lights: Lights::new(&bsp, LightRange::Ldr),
            fog: surroundings::map_fog(&bsp),
            sky_scale: find("sky_camera").map(|it| it.number("scale").unwrap_or(16.0)),
            has_sun: find("env_sun").is_some(),
            walls: attention::walls(&bsp),
            seen: RefCell::new((None, bsp.visible_clusters(None))),
            bsp,
        }
    }

    pub(crate) fn walls(&self) -> &[Wall<()>] {
        &self.walls
    }

    /// `None` while that of another cluster is in use.
    fn seen_from(&self, point: Vec3) -> Option<Ref<'_, ClusterSet>> {
        let cluster = self.bsp.leaves()[self.bsp.leaf_at(point)].cluster();
        if self.seen.borrow().0 != cluster {
            *self.seen.try_borrow_mut().ok()? = (cluster, self.bsp.visible_clusters(cluster));
        }
        Some(Ref::map(self.seen.borrow(), |it| &it.1))
    }

    pub fn bsp(&self) -> &Bsp {
        &self.bsp
    }

    pub fn sky_scale(&self) -> Option<f32> {
        self.sky_scale
    }

    pub fn sky_ambient(&self) -> Vec3 {
        self.lights.sky_ambient
    }

    /// The direction towards it, if the map shows one.
    pub fn sun(&self) -> Option<Vec3> {
        Some(self.lights.sun().filter(|_| self.has_sun)?.0)
    }
}

/// A 3D camera with its viewport.
#[derive(Debug, Clone, Copy)]
pub struct Lens {
    pub camera: Camera,
    pub viewport: Rect,
    pub projection: Projection,
    to_view: Quat,
    /// Half of what it spans across and up, for each unit of depth.
    spread: Vec2,
}

impl Lens {
    fn new(camera: Camera, projection: Projection, viewport: Rect) -> Self {
        let up = (camera.fov.clamp(0.1, 175.0).to_radians() / 2.0).tan() / PLAIN_ASPECT;
        let aspect = (projection.aspect).unwrap_or(viewport.size.x / viewport.size.y);
        Self {
            camera,
            viewport,
            projection,
            to_view: collision::rotation(camera.angles).inverse(),
            spread: Vec2::new(up * aspect, up),
        }
    }

    /// What `Camera::fov` is for so many degrees across a viewport of this shape.
    pub fn plain_fov(across: f32, aspect: f32) -> f32 {
        let spread = (across / 2.0).to_radians().tan() * PLAIN_ASPECT / aspect.max(1e-3);
        2.0 * spread.atan().to_degrees()
    }

    /// In degrees, across the viewport.
    pub fn fov(&self) -> f32 {
        2.0 * self.spread.x.atan().to_degrees()
    }

    pub fn aspect(&self) -> f32 {
        self.spread.x / self.spread.y
    }

    /// At a distance of one.
    pub(crate) fn pixels_in_a_unit(&self) -> f32 {
        self.viewport.size.y / (2.0 * self.spread.y)
    }

    pub(crate) fn frustum(&self) -> Frustum {
        let row = |axis: Vec3| {
            let way = self.to_view.inverse() * axis;
            way.extend(-way.dot(self.camera.origin))
        };
        let [across, up] = [Vec3::NEG_Y / self.spread.x, Vec3::Z / self.spread.y].map(row);
        Frustum::new(
            Mat4::from_cols(across, up, Vec4::W, row(Vec3::X)).transpose(),
            Vec4::ZERO,
        )
    }

    /// In pixels from the viewport's corner, and whether it is in front. What is behind is far outside.
    pub fn project(&self, point: Vec3) -> (Vec2, bool) {
        let seen = self.to_view * (point - self.camera.origin);
        let (flat, is_ahead) = (Vec2::new(-seen.y, seen.z), seen.x >= 1e-3);
        let place = match self.projection.orthographic {
            Some([left, right, bottom, top]) => {
                let (least, most) = (Vec2::new(left, bottom), Vec2::new(right, top));
                (flat - least) / (most - least) * 2.0 - 1.0
            }
            None if is_ahead => flat / self.spread / seen.x,
            None => flat / self.spread * 1e5,
        };
        let from_corner = Vec2::new(1.0 + place.x, 1.0 - place.y) / 2.0;
        (from_corner * self.viewport.size, is_ahead)
    }

    /// Whether a box may be within its edges.
    pub fn sees(&self, bounds: Bounds) -> bool {
        let center = self.to_view * (bounds.center() - self.camera.origin);
        let radius = bounds.size().length() / 2.0;
        let outside = Vec2::new(center.y, center.z).abs() - self.spread * center.x;
        let slant = self.spread.map(|it| it.hypot(1.0));
        self.projection.orthographic.is_some() || outside.cmple(slant * radius).all()
    }
}

pub struct Sight<'a> {
    /// `None` sees everything.
    lens: Option<Lens>,
    clusters: Option<(&'a Bsp, Ref<'a, ClusterSet>)>,
    /// For the player's own camera.
    attention: Option<&'a Attention>,
}

impl Sight<'_> {
    /// Whether a box may be in the frustum, in the potentially visible set and behind no wall.
    pub fn sees(&self, bounds: Bounds) -> bool {
        let is_in_sight = |(bsp, clusters): &(&Bsp, Ref<ClusterSet>)| {
            let (mut steps, mut is_seen, head) = (NODES_A_BOX, false, bsp.models()[0].head());
            surroundings::visit_leaves(bsp, head, &bounds, &mut steps, &mut |leaf| {
                is_seen |= leaf.cluster().is_some_and(|it| clusters.contains(it));
            });
            is_seen || steps == 0
        };
        self.lens.is_none_or(|lens| lens.sees(bounds))
            && self.attention.is_none_or(|it| !it.hides(&bounds))
            && self.clusters.as_ref().is_none_or(is_in_sight)
    }
}

impl Game {
    pub fn surroundings(&self) -> Option<&Surroundings> {
        self.map.as_ref()?.surroundings.as_ref()
    }

    /// The player's own camera.
    pub fn main_lens(&self) -> Lens {
        let camera = self.camera.unwrap_or(Camera {
            origin: Vec3::ZERO,
            angles: Vec3::ZERO,
            fov: 90.0,
        });
        let (origin, size) = (Vec2::ZERO, UVec2::from(self.screen).as_vec2());
        Lens::new(camera, Projection::default(), Rect { origin, size })
    }

    /// The 3D camera that a script started last, or else the player's.
    pub fn lens(&self) -> Lens {
        let pushed = self.scene.pushed_projection();
        let pushed = pushed
            .and_then(|(it, outer)| Some(Lens::new(it.camera?, it, it.viewport.unwrap_or(outer))));
        pushed.unwrap_or_else(|| self.main_lens())
    }

    pub fn sight(&self) -> Sight<'_> {
        let lens = self.convars.is_on("r_interest").then(|| self.lens());
        let clusters = (lens.zip(self.surroundings()))
            .and_then(|(lens, all)| Some((&all.bsp, all.seen_from(lens.camera.origin)?)));
        let is_own = self.scene.pushed_projection().is_none();
        let attention =
            (self.level.as_ref().map(|it| &it.attention)).filter(|_| is_own && lens.is_some());
        Sight {
            lens,
            clusters,
            attention,
        }
    }

    /// Whether nothing of the map but its sky is between two points.
    pub fn is_in_plain_sight(&self, from: Vec3, to: Vec3) -> bool {
        let world = self.map.as_ref().and_then(|map| map.world.as_ref());
        let trace = world.map(|world| world.trace_ray(from, to, mask::OPAQUE));
        let sky = SurfaceFlags::SKY | SurfaceFlags::SKY_2D;
        trace.is_none_or(|it| !it.hit() || it.surface.is_some_and(|it| it.flags.intersects(sky)))
    }

    /// That of the air, unless a script sets another.
    pub fn fog(&self) -> Fog {
        let own = self.surroundings().map(|it| it.fog);
        self.scene.environment.fog.or(own).unwrap_or_default()
    }

    /// The map's linear light on a surface, or without a normal on something small and round.
    pub fn light_at(&self, point: Vec3, normal: Option<Vec3>) -> Vec3 {
        let world = self.map.as_ref().and_then(|map| map.world.as_ref());
        (self.surroundings()).map_or(Vec3::ONE, |it| it.lights.on(&it.bsp, world, point, normal))
    }
}
