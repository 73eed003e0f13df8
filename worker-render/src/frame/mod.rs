//! Draws the scene's newest frame: its views become a plan, and the plan becomes GPU commands.

pub mod camera;
pub mod canvas;
mod compiling;
mod copy;
mod encode;
mod fill;
mod glyphs;
mod guests;
mod overrides;
mod pictures;
mod plan;
mod realm;
mod rehearsal;
mod replay;
mod run;
mod surfaces;
mod survey;
#[cfg(test)]
mod tests;
mod views;
mod waiting;
mod water;
mod world;

use anyhow::Result;
use draw_list::Ledger;
use image::RgbaImage;
use shm_protocol::scene::{Camera, Frame, Pixels, ToRender};
use tier::mounts::MountTable;

use crate::gpu::{Gpu, target};
use crate::overlay::Layout;
use crate::post::{Post, TEMPORAL_FRAMES};
use crate::scene::Scene;
use crate::settings::{Antialiasing, Settings};
use crate::shadows::Shadows;
use compiling::Compiled;
use encode::Encoder;
use glyphs::Glyphs;
use pictures::Screen;
use plan::Plan;
use realm::Realm;
use run::Run;
use survey::Survey;
use views::Lists;
pub use views::Overlay;

/// A screenshot is planned again, up to this often, until it has the impostors that it asked for.
const IMPOSTOR_ROUNDS: usize = 6;

/// How much the renderer attempts. It steps down after crashes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Full,
    /// No 3D sky, beams or texture filtering.
    Reduced,
    /// No studio models either.
    Minimal,
}

/// The work in the last frame.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    pub draws: usize,
    /// The same, with those for shadow maps.
    pub calls: usize,
    pub triangles: u64,
    pub uploaded_instances: usize,
    /// Of instances, poses, views, culling and vertices, but not of assets.
    pub uploaded_bytes: usize,
}

/// Keeps a realm's scene and draws it.
pub struct Renderer {
    scene: Scene,
    settings: Settings,
    detail: Detail,
    realm: Realm,
    guests: guests::Guests,
    /// The newest, and what is known of it.
    frame: (Frame, Survey),
    /// The newest frame's picture, once it is drawn, if it cannot be drawn again.
    kept: Option<wgpu::TextureView>,
    /// A view that has yet to be rehearsed.
    expected: Option<Camera>,
    unshown: std::collections::VecDeque<wgpu::SubmissionIndex>,
    replies: Vec<Pixels>,
    screen: Screen,
    plan: Plan,
    lists: Lists,
    glyphs: Glyphs,
    encoder: Encoder,
    compiled: Compiled,
    post: Post,
    shadows: Option<Shadows>,
    counts: Counts,
    /// How many more times the screenshot in hand may be planned without being drawn.
    rehearsals: usize,
    has_warned: bool,
}

impl Renderer {
    /// A renderer for [`Self::screenshot`] alone.
    pub fn offscreen(gpu: &Gpu, mounts: &MountTable, detail: Detail) -> Result<Self> {
        Self::new(gpu, mounts, detail, target::OFFSCREEN_FORMAT)
    }

    pub(crate) fn new(
        gpu: &Gpu,
        mounts: &MountTable,
        detail: Detail,
        format: wgpu::TextureFormat,
    ) -> Result<Self> {
        let glyphs = Glyphs::new(gpu);
        let scene = Scene::new(gpu, mounts, detail, &glyphs.texture)?;
        Ok(Self {
            post: Post::new(gpu),
            scene,
            settings: Settings::classic().within(gpu, detail),
            detail,
            realm: Realm::default(),
            guests: Default::default(),
            frame: Default::default(),
            kept: None,
            expected: None,
            unshown: Default::default(),
            replies: Vec::new(),
            screen: Screen::new(gpu, [1, 1], format),
            shadows: None,
            plan: Plan::new(gpu),
            lists: Lists::default(),
            glyphs,
            encoder: Encoder::new(gpu),
            compiled: Compiled::default(),
            counts: Counts::default(),
            rehearsals: 0,
            has_warned: false,
        })
    }

    /// Takes the realm's messages, and starts to load what they name.
    pub fn apply(&mut self, messages: impl IntoIterator<Item = ToRender>) {
        for mut message in messages {
            if self.realm.ledger.admit(&mut message) {
                self.obey(message);
            }
        }
        for refusal in self.realm.ledger.news() {
            tracing::warn!("some drawing was refused: {refusal}");
        }
        self.scene.poll();
    }

    /// Between frames: starts the loads that waited for others. Returns whether a map is loading.
    pub(crate) fn load_ahead(&mut self) -> bool {
        if self.scene.loading().is_some() {
            self.scene.foresee_view();
            self.scene.poll();
        }
        self.rehearse();
        self.scene.loading().is_some()
    }

    /// Takes in late mounts, and looks again for whatever was missing.
    pub fn remount(&mut self, mounts: &MountTable) {
        self.scene.remount(mounts);
    }

    /// Keeps what is worked out from content, from the next map on.
    pub fn use_cache(&mut self, cache: cache::Cache) {
        self.scene.assets.cache = cache;
    }

    /// The video memory that textures from files take.
    pub fn texture_bytes(&self) -> u64 {
        self.scene.assets.texture_bytes()
    }

    /// Leaves out the surfaces whose materials' names lack this text.
    pub fn show_only(&mut self, text: &str) {
        self.scene.only_material = text.to_lowercase();
    }

    /// Starts to write the loaded textures whose paths have this text to a folder, as PNG.
    pub fn dump_textures(&mut self, folder: std::path::PathBuf, text: &str) {
        self.scene.assets.dump_textures(folder, text);
    }

    /// How many of the scene's pipelines have been compiled.
    pub fn compiled_pipelines(&self) -> usize {
        self.scene.pipelines.compiled()
    }

    /// Takes a message that has been admitted.
    fn obey(&mut self, message: ToRender) {
        if let ToRender::Reset { map } = &message
            && !self.scene.keeps_assets_for(map.as_deref())
        {
            self.lose_guests();
        }
        let is_reset = matches!(message, ToRender::Reset { .. });
        if self.frame.1.is_lasting {
            // It must be drawn with things as they were when it was sent.
            let (superseded, _) = std::mem::take(&mut self.frame);
            if !is_reset {
                self.paint(&superseded, None);
            }
        }
        let (realm, scene) = (&mut self.realm, &mut self.scene);
        match message {
            ToRender::Frame(frame) => {
                let survey = Survey::of(&frame, &mut self.lists.targets);
                std::mem::replace(&mut self.frame, (frame, survey))
                    .0
                    .recycle();
                self.kept = None;
            }
            ToRender::Paint(frame) => {
                self.paint(&frame, None);
                frame.recycle();
            }
            ToRender::Read { ticket, frame } => self.paint(&frame, Some(ticket)),
            ToRender::Target(id, it) => realm.add_target(id, it, &mut scene.assets, &self.screen),
            ToRender::Mesh(id, mesh) => realm.set_mesh(id, mesh, &scene.assets),
            ToRender::Picture(picture) => realm.add_picture(picture, &mut scene.assets),
            ToRender::Recipe(id, recipe) => realm.add_material(id, recipe, scene),
            ToRender::Parameters(id, parameters) => realm.set_parameters(id, parameters, scene),
            ToRender::Expect(camera) => self.expected = Some(camera),
            ToRender::Reset { ref map } => {
                self.expected = None;
                realm.forget(&mut scene.assets);
                self.compiled.reset(&scene.pipelines);
                self.encoder.copier.forget_sources();
                if map.as_deref() != scene.map_name() {
                    (self.frame, self.kept) = Default::default();
                    self.shadows = None;
                    scene.pipelines.forget_slots();
                    self.post.forget();
                }
                scene.apply(message);
            }
            _ => scene.apply(message),
        }
    }

    /// The realm's account, whose budget can be changed.
    pub fn ledger(&mut self) -> &mut Ledger {
        &mut self.realm.ledger
    }

    /// The answers to the realm's requests for pixels.
    pub fn take_replies(&mut self) -> Vec<Pixels> {
        std::mem::take(&mut self.replies)
    }

    /// The size of the screen for frames that are not shown. Drawing one that is also sets it.
    pub fn resize(&mut self, size: [u32; 2]) {
        let gpu = &self.scene.assets.gpu;
        if target::fit(gpu, size) != self.screen.size {
            self.screen = Screen::new(gpu, target::fit(gpu, size), self.screen.format);
            self.plan.pictures.forget();
            self.encoder.copier.forget_sources();
        }
    }

    /// A new renderer has [`Settings::classic`].
    pub fn set_settings(&mut self, settings: Settings) {
        self.settings = settings.within(&self.scene.assets.gpu, self.detail);
        self.scene.configure(&self.settings);
        self.post.configure(&self.settings);
        self.shadows.take_if(|_| self.settings.cascades == 0);
    }

    /// Whether to skip what cannot be seen.
    pub fn set_culling(&mut self, culling: bool) {
        self.settings.culling = culling;
        self.scene.configure(&self.settings);
    }

    /// The triangles that the GPU chose are a screenshot's own, and otherwise up to 32 frames old.
    pub fn counts(&self) -> Counts {
        Counts {
            triangles: self.counts.triangles + self.scene.chosen_triangles(),
            ..self.counts
        }
    }

    /// Draws the newest frame and reads it back.
    pub fn screenshot(&mut self, size: [u32; 2]) -> Result<RgbaImage> {
        self.capture(size, &Overlay::default(), |_| None)
    }

    /// The same as a window shows it: without what has yet to be loaded or compiled.
    pub fn glimpse(&mut self, size: [u32; 2]) -> Result<RgbaImage> {
        let gpu = self.scene.assets.gpu.clone();
        let texture = target::offscreen(&gpu, size, self.screen.format);
        gpu.queue.submit([self.draw(&texture, &Overlay::default())]);
        target::read_back(&gpu, &texture)
    }

    pub(crate) fn capture(
        &mut self,
        size: [u32; 2],
        overlay: &Overlay,
        paint_over: impl FnOnce(&wgpu::Texture) -> Option<wgpu::CommandBuffer>,
    ) -> Result<RgbaImage> {
        let gpu = self.scene.assets.gpu.clone();
        let texture = target::offscreen(&gpu, size, self.screen.format);
        let is_temporal = self.settings.antialiasing == Antialiasing::Temporal;
        let frames = if is_temporal { TEMPORAL_FRAMES } else { 1 };
        self.rehearsals = IMPOSTOR_ROUNDS;
        self.post.forget();
        let mut drawn = 0;
        while drawn < frames {
            // The triangles are counted anew only once the last count has come back.
            gpu.finish()?;
            self.scene.await_readings();
            let before = self.rehearsals;
            gpu.queue.submit([self.show(&texture, overlay, true)]);
            runtime::beat();
            drawn += u32::from(self.rehearsals == before);
        }
        gpu.queue.submit(paint_over(&texture));
        let picture = target::read_back(&gpu, &texture)?;
        self.scene.await_readings();
        Ok(picture)
    }

    /// The commands must be submitted before anything else is drawn.
    pub(crate) fn draw(
        &mut self,
        target: &wgpu::Texture,
        overlay: &Overlay,
    ) -> wgpu::CommandBuffer {
        self.show(target, overlay, false)
    }

    fn show(
        &mut self,
        target: &wgpu::Texture,
        overlay: &Overlay,
        is_complete: bool,
    ) -> wgpu::CommandBuffer {
        self.resize([target.width(), target.height()]);
        if is_complete {
            self.scene.settle();
        }
        let curtain = self.scene.loading().map(|map| {
            let mut layout = Layout::new(self.screen.size);
            let name = map.rsplit('/').next().unwrap_or_default();
            layout.curtain(&overlay.language.relay(&format!("Loading {name}…")));
            layout.finish()
        });
        let (frame, mut survey) = std::mem::take(&mut self.frame);
        self.guests.extend_survey(&mut survey);
        let output = target.create_view(&Default::default());
        // A frame that would wait for the whole map leaves the curtain up instead.
        let is_patient = survey.keeps_assets || survey.rewrites;
        let is_drawn = self.kept.is_none() && !(curtain.is_some() && is_patient);
        let needs_stand_in = is_drawn && (survey.rewrites || survey.copies_screen);
        let stand_in = needs_stand_in
            .then(|| self.screen.stand_in(true))
            .or(self.kept.take());
        let (commands, _) = self.run(Run {
            frame: is_drawn.then_some(&frame),
            survey,
            screen: Some(stand_in.as_ref().unwrap_or(&output)),
            shown: Some((&output, [curtain.as_ref(), Some(overlay)])),
            is_patient: is_drawn && is_patient,
            keeps_screen: survey.keeps_screen || survey.rewrites,
            is_complete,
        });
        self.frame = (frame, if is_drawn { survey.repeated() } else { survey });
        self.kept = stand_in.filter(|_| survey.rewrites);
        commands
    }
}
