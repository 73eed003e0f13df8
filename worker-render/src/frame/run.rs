//! One run of a draw list, to be shown or only for its traces: planned, encoded and read back.

use anyhow::Result;
use shm_protocol::scene::{Frame, Pixels};
use shm_protocol::status::{Activity, Counter};
use wgpu::TextureView;

use super::camera::Area;
use super::plan::{Stage, Step};
use super::surfaces::Phase;
use super::survey::Survey;
use super::views::{Cursor, Director};
use super::world::Main;
use super::{Counts, Overlay, Renderer};
use crate::gpu::target;
use crate::post::Hdr;

/// How many times over one frame's scripts may cover the screen.
const MAX_OVERDRAW: f32 = 256.0;
/// How many pixels of render targets they may fill.
const MAX_TARGET_PIXELS: f32 = (1 << 29) as f32;
/// A plan is made again if it lacked a file or room for glyphs.
const MAX_PLANS: usize = 4;
/// Runs that are not shown, and that a GPU may have yet to finish.
const MAX_UNSHOWN: usize = 16;
/// The most bytes of a picture in one message.
const PART: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Run<'a> {
    /// `None` leaves the screen as it is.
    pub frame: Option<&'a Frame>,
    pub survey: Survey,
    /// Where its screen is drawn.
    pub screen: Option<&'a TextureView>,
    /// Where that is shown, and what over it.
    pub shown: Option<(&'a TextureView, [Option<&'a Overlay>; 2])>,
    /// Whether to wait for the files that its lasting drawing needs.
    pub is_patient: bool,
    /// Whether what it draws on the screen lasts.
    pub keeps_screen: bool,
    /// Whether to wait for every file.
    pub is_complete: bool,
}

/// What is known of a plan besides its steps.
pub(super) struct Planned {
    main: Main,
    /// The one in use at the frame's end.
    viewport: Area,
    overlay_steps: usize,
    lacks_files: bool,
}

impl Renderer {
    /// Returns the commands, and the viewport in use at the frame's end.
    pub(super) fn run(&mut self, run: Run) -> (wgpu::CommandBuffer, Area) {
        let (mut plans, mut waits) = (1.., run.is_complete);
        let Planned {
            mut main,
            viewport,
            mut overlay_steps,
            ..
        } = loop {
            if waits {
                self.scene.settle();
            }
            let planned = runtime::planning(|| self.make_plan(run));
            waits = run.is_complete && self.scene.assets.loader.is_busy()
                || run.is_patient && planned.lacks_files;
            if plans.next() == Some(MAX_PLANS) || !(self.glyphs.clear_if_full() || waits) {
                break planned;
            }
        };
        let may_wait = run.is_complete && !run.survey.is_lasting && !run.survey.rewrites;
        if may_wait && self.scene.impostors.is_behind && self.rehearsals > 0 {
            self.plan.steps.clear();
            (main.has_shadows, overlay_steps) = (false, 0);
            self.rehearsals -= 1;
        }
        (self.compiled).ration(&mut self.plan, &self.scene, run, overlay_steps);
        if self.plan.truncated && !std::mem::replace(&mut self.has_warned, true) {
            tracing::warn!("a frame holds more than can be drawn; the rest is left out");
        }
        let mut commands =
            (self.scene.assets.gpu.device).create_command_encoder(&Default::default());
        let steps = &self.plan.steps;
        let (uploaded_instances, bytes) = self
            .scene
            .upload(&mut commands, run.is_complete || run.shown.is_none());
        self.counts = Counts {
            draws: steps
                .iter()
                .filter(|it| matches!(it, Step::Draw(..)))
                .count(),
            uploaded_instances,
            uploaded_bytes: bytes
                + size_of_val(&self.plan.vertices[..])
                + size_of_val(&self.plan.mesh_vertices[..]),
            ..Counts::default()
        };
        let mut slots = self.scene.effects.slots();
        if let Some(shadows) = self.shadows.as_mut().filter(|_| main.has_shadows) {
            shadows.encode(&mut commands, &self.scene);
            shadows.fill(&mut slots);
        }
        let has_stages = steps.iter().any(|it| matches!(it, Step::Stage(_)));
        let light = has_stages.then(|| self.screen.light());
        if let Some((light, frame)) = light.as_ref().zip(run.frame) {
            self.post.begin(light, main.eye, frame.time);
        }
        let run_stage = |commands: &mut wgpu::CommandEncoder, stage| {
            let Some((color, output)) = light.as_ref().zip(run.screen) else {
                return;
            };
            let depth = &self.screen.depth_alone;
            match stage {
                Stage::AfterOpaque => self.post.occlude(commands, &Hdr { color, depth }),
                Stage::Finish => self.post.finish(commands, &Hdr { color, depth }, output),
            }
        };
        (self.encoder).encode(&mut commands, &self.plan, &self.scene, slots, run_stage);
        (self.counts.calls, self.counts.triangles) = self.scene.recorded();
        runtime::add(Counter::Draws, self.counts.calls as u64);
        runtime::add(Counter::Triangles, self.counts().triangles);
        (commands.finish(), viewport)
    }

    pub(super) fn make_plan(&mut self, run: Run) -> Planned {
        let whole = Area::whole(self.screen.size);
        self.plan.start();
        self.scene.impostors.set_thorough(run.is_complete);
        (self.scene).begin_frame(run.frame.map_or(0.0, |it| it.time));
        // A guest's own run, for its targets, shows no other guest.
        let share = self
            .scene
            .assets
            .guest
            .map_or(1.0, |_| super::guests::FILL_SHARE);
        let pixels_left = [whole.pixels() * MAX_OVERDRAW, MAX_TARGET_PIXELS].map(|it| it * share);
        let mut director = Director {
            guests: self.guests.visitors(pixels_left),
            plan: &mut self.plan,
            scene: &mut self.scene,
            realm: &mut self.realm,
            screen: &mut self.screen,
            glyphs: &mut self.glyphs,
            lists: &mut self.lists,
            settings: &self.settings,
            shadows: &mut self.shadows,
            output: run.screen.cloned(),
            phase: Phase::Untouched,
            main: Main {
                jitter: self.post.jitter(),
                ..Main::default()
            },
            marks_left: run.survey.marks,
            pixels_left,
            is_screen_kept: run.keeps_screen,
            lacks_files: false,
            at: Cursor::on_screen(whole),
        };
        // The overlay is planned first, so that no script can use up the limits before it.
        if let Some((output, overlays)) = run.shown {
            (overlays.into_iter().flatten()).for_each(|overlay| director.overlay(overlay, output));
        }
        let overlay_steps = director.plan.cut();
        let viewport = run.frame.map_or(whole, |frame| director.direct(frame));
        let (main, lacks_files) = (director.main, director.lacks_files);
        self.guests.spare = super::guests::emptied(director.guests);
        if let Some((screen, (output, _))) = run.screen.zip(run.shown).filter(|it| it.0 != it.1.0) {
            self.plan.interrupt(Step::Copy {
                pictures: [screen.clone(), output.clone()],
                is_opaque: false,
            });
        }
        self.plan.steps.rotate_left(overlay_steps);
        self.realm.undo_changes(&mut self.scene.assets);
        Planned {
            main,
            viewport,
            overlay_steps,
            lacks_files,
        }
    }

    /// Nothing else keeps such frames from piling up. Waiting for the newest would also wait for the
    /// last frame that was shown, and leave a GPU idle.
    pub(super) fn submit_unshown(&mut self, commands: wgpu::CommandBuffer) {
        let gpu = &self.scene.assets.gpu;
        self.unshown.extend(gpu.queue.submit([commands]));
        let most = if gpu.is_software() { 1 } else { MAX_UNSHOWN };
        if self.unshown.len() > most {
            // A failure is reported with the next frame.
            let _ = gpu.device.poll(wgpu::PollType::Wait {
                submission_index: self.unshown.pop_front(),
                timeout: None,
            });
        }
    }

    /// Draws a frame for what it writes to targets. With a ticket, the realm gets its pixels.
    pub(super) fn paint(&mut self, frame: &Frame, ticket: Option<u32>) {
        let _busy = runtime::busy(Activity::WaitingForGpu);
        let survey = Survey::of(frame, &mut self.lists.targets);
        let is_screen_read = survey.last_target.is_none() || survey.copies_screen;
        let needs_screen = survey.keeps_screen || ticket.is_some() && is_screen_read;
        let screen = needs_screen.then(|| self.screen.stand_in(false));
        let (commands, viewport) = self.run(Run {
            frame: Some(frame),
            survey,
            screen: screen.as_ref(),
            shown: None,
            is_patient: survey.keeps_assets || ticket.is_some() && is_screen_read,
            keeps_screen: needs_screen,
            is_complete: false,
        });
        self.submit_unshown(commands);
        let Some(ticket) = ticket else {
            return;
        };
        let target = (survey.last_target)
            .and_then(|id| self.realm.target(id, &mut self.scene.assets, &self.screen));
        let picture = target.map(|it| it.drawn.clone()).or(screen);
        let is_allowed = !viewport.is_empty() && viewport.pixels() <= Pixels::LIMIT as f32;
        let read = |picture| self.read(&picture, viewport).ok();
        let rgba = picture.filter(|_| is_allowed).and_then(read);
        let size = rgba.as_ref().map_or([0; 2], |_| viewport.size.into());
        let parts = rgba.as_deref().unwrap_or(&[0]).chunks(PART);
        self.replies.extend(parts.map(|part| Pixels {
            ticket,
            size,
            rgba: part.into(),
        }));
    }

    fn read(&self, picture: &TextureView, area: Area) -> Result<Vec<u8>> {
        let (gpu, corner) = (&self.scene.assets.gpu, area.corner.into());
        Ok(target::read_part(gpu, picture.texture(), corner, area.size.into())?.into_raw())
    }
}
