//! A map, made ready for drawing.

pub mod cubemaps;
pub mod fog;
pub mod lighting;
mod lightmaps;
pub mod model_light;
pub mod props;
pub mod sky;
pub mod styles;
pub mod surfaces;
pub mod visibility;

use anyhow::{Context, Result};
use formats::bsp::{Bsp, LightRange, StaticProps, WaterVolume};
use glam::Vec3;

use crate::assets::{Assets, Content, MaterialIndex, ModelIndex, Usage};
use crate::effects::Scenery;
use crate::frame::Detail;
use crate::gpu::Gpu;
use crate::gpu::vertex::MeshVertex;
use cubemaps::Cubemaps;
use fog::Fog;
use lighting::Lights;
use lightmaps::Atlas;
pub use lightmaps::pack_light;
use props::Props;
use sky::{Backdrop, SkyBox};
use styles::Patterns;
use surfaces::Surfaces;
use visibility::Visibility;

/// All of a map that can be worked out away from the frame's thread.
pub struct Plans {
    bsp: Bsp,
    range: LightRange,
    patterns: Patterns,
    atlas: Atlas,
    surfaces: Surfaces,
    lights: Lights,
    cubemaps: Cubemaps,
    props: Props,
    scenery: Scenery,
}

impl Plans {
    pub fn read(
        gpu: &Gpu,
        content: &Content,
        name: &str,
        preferred: LightRange,
        detail: Detail,
    ) -> Result<Self> {
        let (bsp, breadcrumb) = content.open_map(name)?;
        let lighting = bsp.lighting(preferred);
        let (range, patterns) = (lighting.range, Patterns::at_start(&bsp));
        let no_props = StaticProps::default();
        let placed = match detail {
            Detail::Minimal => &no_props,
            _ => bsp.static_props(),
        };
        let (mut cubemaps, mut props) = (None, None);
        let (atlas, surfaces, lights, scenery) = rayon::in_place_scope(|scope| {
            // These read files of their own, which are to blame for them.
            scope.spawn(|_| props = Some(Props::read(gpu, content, placed, range)));
            scope.spawn(|_| cubemaps = Some(Cubemaps::load(gpu, content, name, &bsp, range)));
            let _in_hand = breadcrumb;
            let atlas = Atlas::bake(gpu, &lighting, &patterns.levels(&patterns, 0.0));
            let surfaces = Surfaces::build(&bsp, &atlas);
            (atlas, surfaces, Lights::new(&bsp, range), Scenery::of(&bsp))
        });
        let (cubemaps, props) = cubemaps.zip(props).context("a part of it was not read")?;
        Ok(Self {
            bsp,
            range,
            patterns,
            atlas,
            surfaces,
            lights,
            cubemaps,
            props,
            scenery,
        })
    }
}

pub struct Map {
    pub bsp: Bsp,
    /// The light that is in use.
    pub range: LightRange,
    pub world: ModelIndex,
    pub patterns: Patterns,
    pub atlas: Atlas,
    pub lights: Lights,
    pub cubemaps: Cubemaps,
    pub props: Props,
    pub scenery: Scenery,
    /// By the static props' numbers for them.
    pub prop_models: Vec<ModelIndex>,
    pub visibility: Visibility,
    pub walls: Vec<interest::Wall<MaterialIndex>>,
    pub fog: Fog,
    /// The material of each volume of water.
    pub waters: Vec<Option<MaterialIndex>>,
    pub sky_box: SkyBox,
    pub backdrop: Option<Backdrop>,
}

impl Map {
    pub fn new(mut plans: Plans, assets: &mut Assets) -> Result<Self> {
        let bsp = plans.bsp;
        assets.prefer_hdr(plans.range == LightRange::Hdr);
        let (world, surfaces) = plans.surfaces.upload(assets)?;
        let backdrop = Backdrop::of(&bsp);
        let visibility = Visibility::new(&bsp, surfaces, backdrop);
        let water = |volume: &WaterVolume| {
            let texinfo = bsp
                .texinfos()
                .get(usize::try_from(volume.surface_texinfo.get()).ok()?)?;
            Some(assets.material(bsp.material_name(texinfo)?, Usage::Water))
        };
        let waters = bsp.water_volumes().iter().map(water).collect();
        Ok(Self {
            range: plans.range,
            world,
            patterns: plans.patterns,
            atlas: plans.atlas,
            lights: plans.lights,
            cubemaps: plans.cubemaps,
            prop_models: plans.props.upload(assets),
            props: plans.props,
            scenery: plans.scenery,
            walls: visibility.walls(&bsp),
            visibility,
            waters,
            fog: surroundings::map_fog(&bsp).into(),
            sky_box: SkyBox::of_map(&bsp, assets),
            backdrop,
            bsp,
        })
    }

    /// A point of one of the map's faces, lit by that face's lightmap.
    pub fn vertex(&self, face: usize, point: Vec3) -> MeshVertex {
        let plane = &self.bsp.planes()[usize::from(self.bsp.faces()[face].plane.get())];
        surfaces::vertex(&self.bsp, &self.atlas, face, point, plane.normal.get())
    }
}
