//! Sends a frame's uniforms to the GPU, and records its draws into render passes.

use std::cell::Cell;
use std::ops::Range;
use std::time::Duration;

use wgpu::{BindingResource, BufferUsages};

use super::Scene;
use super::passes::MeshDraw;
use super::shots::{MAX_VIEWS, Paint};
use super::viewpoint::ViewUniform;
use crate::gpu::Gpu;
use crate::gpu::pipelines::{HDR_FORMAT, PipelineKey, Target};
use crate::gpu::stream::Stream;
use crate::map::cubemaps::Cubemaps;
use crate::map::styles::Levels;

const READING_MILLISECONDS: u32 = 2000;

const VIEW_SIZE: usize = size_of::<ViewUniform>();

/// Bind group 0, and the instances of each draw.
pub(super) struct Bindings {
    views: wgpu::Buffer,
    styles: wgpu::Buffer,
    slots: Stream,
    sampler: wgpu::Sampler,
    /// With the records that it binds, which are replaced along with the map, and the poses.
    group: Option<([wgpu::Buffer; 2], wgpu::BindGroup)>,
    recorded: Cell<(usize, u64)>,
    /// Under `mat_stub`, zeros in place of the indirect draws' commands.
    blank_orders: Option<wgpu::Buffer>,
}

impl Bindings {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            views: gpu.buffer(MAX_VIEWS * VIEW_SIZE, BufferUsages::UNIFORM),
            styles: gpu.buffer(size_of::<Levels>(), BufferUsages::UNIFORM),
            slots: Stream::new(gpu, BufferUsages::VERTEX),
            sampler: gpu.device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                ..Default::default()
            }),
            group: None,
            recorded: Cell::default(),
            blank_orders: None,
        }
    }
}

impl Scene {
    /// After the frame has been planned, and before its first pass. Returns how many instances
    /// were sent, and how many bytes in all. `is_counted` has [`Self::chosen_triangles`] follow this frame.
    pub fn upload(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        is_counted: bool,
    ) -> (usize, usize) {
        self.plan_baking();
        self.bindings.recorded.take();
        let mut bytes = self.assets.poses.upload(&self.assets.gpu, encoder);
        let buffers = [&self.instances.records.buffer, &self.assets.poses.buffer];
        if (self.bindings.group.as_ref()).is_none_or(|(bound, _)| bound.each_ref() != buffers) {
            self.bindings.group = Some((buffers.map(Clone::clone), self.view_group()));
        }
        let (gpu, bindings) = (&self.assets.gpu, &mut self.bindings);
        (gpu.queue).write_buffer(
            &bindings.views,
            0,
            bytemuck::cast_slice(&self.lists.uniforms),
        );
        (gpu.queue).write_buffer(&bindings.styles, 0, bytemuck::cast_slice(&self.levels));
        bindings.slots.write(gpu, &self.lists.slots);
        self.assets.materials.upload();
        let (records, poses) = (&mut self.instances.records, &mut self.assets.poses);
        let sent = records.changed();
        bytes += records.changes.upload(gpu, encoder, &records.buffer) + self.orders.upload(gpu);
        bytes += size_of_val(&self.lists.uniforms[..]) + size_of_val(&self.lists.slots[..]);
        if let Some(batches) = &mut self.batches {
            batches.pool.upload(gpu, encoder);
        }
        if records.changes.is_due() || poses.changes.is_due() || self.orders.is_due() {
            let pass = &mut encoder.begin_compute_pass(&Default::default());
            records.changes.dispatch((gpu, pass), &records.buffer);
            poses.changes.dispatch((gpu, pass), &poses.buffer);
            (self.orders).dispatch((gpu, pass), &records.buffer, &poses.buffer);
        }
        self.orders.take_census(gpu, encoder, is_counted);
        self.bake(encoder);
        let (blank, size) = (
            self.bindings.blank_orders.take(),
            self.orders.buffer.0.size(),
        );
        self.bindings.blank_orders = self.settings.is_stubbed.then(|| {
            let new = || (self.assets.gpu).buffer(size as usize, BufferUsages::INDIRECT);
            blank.filter(|it| it.size() == size).unwrap_or_else(new)
        });
        (sent, bytes + self.upload_effects(encoder))
    }

    /// The calls that have been recorded since the upload, and the triangles of the direct ones.
    pub fn recorded(&self) -> (usize, u64) {
        self.bindings.recorded.get()
    }

    /// Those of the indirect draws, as last counted.
    pub fn chosen_triangles(&self) -> u64 {
        self.orders.drawn_triangles()
    }

    /// Once the device has finished. Another thread that uses it may still be running the callbacks
    /// that take in counts and impostors.
    pub fn await_readings(&self) {
        for _ in 0..READING_MILLISECONDS {
            if !self.orders.is_reading() && !self.impostors.is_reading() {
                break;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Of a pipeline's key. Only the world's surfaces are worth telling apart.
    pub fn sampling(&self, paint: &Paint, target: Target) -> u32 {
        match target == Target::HDR {
            true => self.assets.materials[paint.material].sampling,
            false => 0,
        }
    }

    fn view_group(&self) -> wgpu::BindGroup {
        let (gpu, bindings, map) = (&self.assets.gpu, &self.bindings, self.map.as_ref());
        let white = || gpu.image([1, 1], wgpu::TextureFormat::Rgba8Unorm, &[[u8::MAX; 4]]);
        let lightmap = map.map_or_else(white, |map| map.atlas.view.clone());
        let neutral = || Cubemaps::neutral(gpu).view;
        let cubemaps = map.map_or_else(neutral, |map| map.cubemaps.view.clone());
        let records = &self.instances.records.buffer;
        let resources = [
            BindingResource::Buffer(wgpu::BufferBinding {
                buffer: &bindings.views,
                offset: 0,
                size: wgpu::BufferSize::new(VIEW_SIZE as u64),
            }),
            bindings.styles.as_entire_binding(),
            records.as_entire_binding(),
            (map.map_or(records, |map| &map.props.baked_light)).as_entire_binding(),
            BindingResource::TextureView(&lightmap),
            BindingResource::TextureView(&cubemaps),
            BindingResource::Sampler(&bindings.sampler),
            self.assets.poses.buffer.as_entire_binding(),
        ];
        gpu.bind(self.pipelines.view_layout(), resources)
    }

    /// `slots` is from [`crate::gpu::pipelines::Pipelines::slots`]. A pass without colour ignores it.
    pub fn recorder<'a, 'pass>(
        &'a self,
        pass: &'a mut wgpu::RenderPass<'pass>,
        target: Target,
        slots: &wgpu::BindGroup,
    ) -> Recorder<'a, 'pass> {
        if target.color.is_some() {
            pass.set_bind_group(2, slots, &[]);
        }
        pass.set_vertex_buffer(1, self.bindings.slots.0.slice(..));
        Recorder {
            pass,
            scene: self,
            target,
            paint: None,
            vertices: None,
            is_chosen: false,
        }
    }
}

/// Leaves out what is set already. Make a new one after setting pipelines or buffers by hand.
pub struct Recorder<'a, 'pass> {
    pub pass: &'a mut wgpu::RenderPass<'pass>,
    scene: &'a Scene,
    target: Target,
    paint: Option<Paint>,
    vertices: Option<&'a wgpu::Buffer>,
    /// Whether the instances that are bound are those that the GPU chose.
    is_chosen: bool,
}

impl<'a> Recorder<'a, '_> {
    pub fn paint(&mut self, paint: &Paint) {
        let (scene, old) = (self.scene, self.paint.replace(*paint));
        let key = |paint: &Paint| PipelineKey {
            shader: paint.shader,
            state: paint.state,
            target: self.target,
            sampling: scene.sampling(paint, self.target),
        };
        if old.is_none_or(|old| key(&old) != key(paint)) {
            self.pass.set_pipeline(&scene.pipelines.get(&key(paint)));
        }
        if old.is_none_or(|old| old.view != paint.view) {
            let group = scene.bindings.group.as_ref().map(|(_, group)| group);
            (self.pass).set_bind_group(0, group, &[paint.view.0 * VIEW_SIZE as u32]);
        }
        if old.is_none_or(|old| old.binding != paint.binding) {
            scene.assets.materials.set_group(self.pass, paint.binding);
        }
    }

    fn instances(&mut self, is_chosen: bool) {
        if std::mem::replace(&mut self.is_chosen, is_chosen) != is_chosen {
            let both = [&self.scene.bindings.slots.0, &self.scene.orders.chosen];
            (self.pass).set_vertex_buffer(1, both[usize::from(is_chosen)].slice(..));
        }
    }

    fn count(&self, vertices: &Range<u32>, instances: &Range<u32>) {
        let triangles = vertices.len() as u64 / 3 * instances.len() as u64;
        (self.scene.bindings.recorded).update(|(calls, all)| (calls + 1, all + triangles));
    }

    /// Only the world and its shadows are stubbed. What is baked, or drawn to a script's target, is kept.
    fn blank_orders(&self) -> Option<&'a wgpu::Buffer> {
        let is_worlds = self.target.color.is_none_or(|it| it == HDR_FORMAT);
        (self.scene.bindings.blank_orders.as_ref()).filter(|_| is_worlds)
    }

    /// Under `mat_stub`, the first alone, which makes no triangle and still reaches the driver.
    fn allowed(&self, all: &Range<u32>) -> Range<u32> {
        match self.blank_orders() {
            Some(_) => all.start..all.end.min(all.start + 1),
            None => all.clone(),
        }
    }

    /// Draws vertices that have no indices.
    pub fn loose(
        &mut self,
        buffer: &'a wgpu::Buffer,
        vertices: &Range<u32>,
        instances: &Range<u32>,
    ) {
        self.instances(false);
        self.bind_vertices(buffer);
        self.count(vertices, instances);
        (self.pass).draw(self.allowed(vertices), self.allowed(instances));
    }

    /// Returns whether they were not bound already.
    fn bind_vertices(&mut self, buffer: &'a wgpu::Buffer) -> bool {
        let is_new = self.vertices.replace(buffer) != Some(buffer);
        if is_new {
            self.pass.set_vertex_buffer(0, buffer.slice(..));
        }
        is_new
    }

    pub fn mesh(&mut self, draw: &MeshDraw) {
        self.paint(&draw.paint);
        let (scene, indirect) = (self.scene, draw.indirect.as_ref());
        let geometry = &scene.assets.model(draw.model).geometry;
        let pooled = scene
            .batches
            .as_ref()
            .filter(|_| indirect.is_some_and(|it| it.is_pooled));
        let own = [&geometry.vertices, &geometry.indices];
        let [vertices, indices] = pooled.map_or(own, |it| it.pool.buffers.each_ref());
        if self.bind_vertices(vertices) {
            (self.pass).set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        }
        self.instances(indirect.is_some_and(|it| it.is_chosen));
        self.count(&draw.indices, &draw.instances);
        match indirect {
            Some(it) => (self.pass).multi_draw_indexed_indirect(
                self.blank_orders().unwrap_or(&scene.orders.buffer.0),
                it.offset.into(),
                it.commands,
            ),
            None => (self.pass).draw_indexed(
                self.allowed(&draw.indices),
                0,
                self.allowed(&draw.instances),
            ),
        }
    }
}
