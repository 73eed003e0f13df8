//! The drawing thread: it loads, draws and presents, so that none of that delays input.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use image::codecs::png::PngEncoder;
use runtime::FrameMeter;
use shm_protocol::control::{Report, clip};
use shm_protocol::scene::ToRender;
use shm_protocol::status::Activity;

use super::mailbox::{Display, Mail, Mailbox};
use crate::frame::{Overlay, Renderer};
use crate::gpu::Gpu;
use crate::gpu::target::{self, OFFSCREEN_FORMAT, Swapchain};
use crate::menu_painter::MenuPainter;

/// A model names materials, and those name textures. No step waits longer than this for its turn.
const LOAD_INTERVAL: std::time::Duration = std::time::Duration::from_millis(2);

pub enum Output {
    Window(Swapchain<'static>),
    Offscreen(Option<wgpu::Texture>),
}

impl Output {
    pub fn format(&self) -> wgpu::TextureFormat {
        match self {
            Self::Window(swapchain) => swapchain.format(),
            Self::Offscreen(_) => OFFSCREEN_FORMAT,
        }
    }
}

struct Painter<'a> {
    gpu: Gpu,
    output: Output,
    renderer: Renderer,
    menu: MenuPainter,
    /// The window took no frame, and a menu at rest will not ask again.
    owes_frame: bool,
    mailbox: &'a Mailbox,
    meter: FrameMeter,
    display: Display,
}

/// Works only when the main thread posts, so the heartbeat stops if either thread hangs.
pub fn run(gpu: Gpu, output: Output, renderer: Renderer, mailbox: &Mailbox) -> Result<()> {
    let mut painter = Painter {
        gpu,
        output,
        renderer,
        menu: MenuPainter::default(),
        owes_frame: false,
        mailbox,
        meter: FrameMeter::default(),
        display: Display::default(),
    };
    let mut overlay = Overlay::default();
    loop {
        let mut mail = mailbox.take();
        if mail.quit {
            return Ok(());
        }
        overlay = mail.overlay.take().unwrap_or(overlay);
        painter.handle(mail, &overlay)?;
        runtime::beat();
        // A scenario's step would last until the map is loaded.
        while !runtime::is_observed() && painter.renderer.load_ahead() {
            if mailbox.has_mail_within(LOAD_INTERVAL) {
                break;
            }
        }
    }
}

impl Painter<'_> {
    fn handle(&mut self, mut mail: Mail, overlay: &Overlay) -> Result<()> {
        self.display = mail.display;
        if mail.loses_device {
            self.gpu.lose()?;
        }
        if mail.unloads {
            self.renderer.apply([ToRender::Reset { map: None }]);
        }
        if let Some(mounts) = &mail.mounts {
            let _busy = runtime::busy(Activity::Loading);
            self.renderer.remount(mounts);
        }
        if let Some(settings) = mail.display.settings {
            self.renderer.set_settings(settings);
        }
        if let Some(text) = &mail.only_material {
            self.renderer.show_only(text);
        }
        if let Some((folder, wanted)) = mail.texture_dump {
            self.renderer.dump_textures(folder, &wanted);
        }
        if let Some(budget) = mail.display.budget {
            self.renderer.ledger().budget = budget;
        }
        self.renderer.resize(self.display.size);
        let frame = mail.frame.map(ToRender::Frame);
        self.renderer.apply(mail.messages.drain(..).chain(frame));
        shm_protocol::spare::give(mail.messages);
        (self.mailbox.replies()).append(&mut self.renderer.take_replies());
        for (id, mail) in mail.guests {
            let messages = (mail.messages.into_iter()).chain(mail.frame.map(ToRender::Frame));
            (self.renderer).apply_guest(id, self.display.guest_budget, messages);
        }
        (self.mailbox.guest_replies()).append(&mut self.renderer.take_guest_replies());
        if let Some(picture) = &mail.menu {
            self.menu.set(&self.gpu, self.output.format(), picture);
        }
        if std::mem::take(&mut self.owes_frame) || mail.redraw {
            self.present(overlay)?;
        }
        for file in mail.screenshots {
            let written = self.screenshot(file, overlay);
            let written = written.map_err(|error| clip(format!("{error:#}")));
            runtime::report(Report::ScreenshotWritten(written));
        }
        self.gpu.check()
    }

    fn present(&mut self, overlay: &Overlay) -> Result<()> {
        let _busy = runtime::busy(Activity::WaitingForGpu);
        let (gpu, Display { size, vsync, .. }) = (&self.gpu, self.display);
        match &mut self.output {
            Output::Window(swapchain) => {
                swapchain.own_pace = self.display.own_pace;
                let Some(image) = self
                    .meter
                    .uncounted(|| swapchain.acquire(gpu, size, vsync))?
                else {
                    self.owes_frame = true;
                    return Ok(());
                };
                runtime::drawing(|| {
                    gpu.queue
                        .submit([self.renderer.draw(&image.texture, overlay)])
                });
                if let Some(menu) = self.menu.paint(gpu, &image.texture) {
                    gpu.queue.submit([menu]);
                }
                self.meter.uncounted(|| gpu.queue.present(image));
            }
            Output::Offscreen(texture) => {
                // Without a window the size never changes.
                let texture =
                    texture.get_or_insert_with(|| target::offscreen(gpu, size, OFFSCREEN_FORMAT));
                runtime::drawing(|| gpu.queue.submit([self.renderer.draw(texture, overlay)]));
                if let Some(menu) = self.menu.paint(gpu, texture) {
                    gpu.queue.submit([menu]);
                }
                self.meter.uncounted(|| runtime::drawing(|| gpu.finish()))?;
            }
        }
        self.meter.end_frame();
        self.mailbox.frames_presented.fetch_add(1, Relaxed);
        Ok(())
    }

    fn screenshot(&mut self, file: File, overlay: &Overlay) -> Result<()> {
        let _busy = runtime::busy(Activity::WaitingForGpu);
        let menu = |texture: &wgpu::Texture| self.menu.paint(&self.gpu, texture);
        let picture = self.renderer.capture(self.display.size, overlay, menu)?;
        let mut file = BufWriter::new(file);
        picture.write_with_encoder(PngEncoder::new(&mut file))?;
        Ok(file.flush()?)
    }
}
