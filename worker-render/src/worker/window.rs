//! The SDL window: its surface, its events, and who has the mouse and the keyboard.

use anyhow::{Context, Result};
use glam::Vec2;
use sdl3::event::Event;
use sdl3::mouse::{Cursor, SystemCursor};
use sdl3::video::WindowFlags;
use shm_protocol::input::CursorShape;
use shm_protocol::scene::Rect;

pub struct Window {
    window: sdl3::video::Window,
    video: sdl3::VideoSubsystem,
    events: sdl3::EventPump,
    sdl: sdl3::Sdl,
    /// What was last asked for. The window manager has the final word.
    wants_fullscreen: bool,
    /// SDL shows a cursor only while it is alive.
    cursor: (CursorShape, Option<Cursor>),
    caret: Option<Rect>,
}

impl Window {
    pub fn open([width, height]: [u32; 2]) -> Result<Self> {
        // Signals are the broker's business.
        sdl3::hint::set("SDL_NO_SIGNAL_HANDLERS", "1");
        sdl3::hint::set("SDL_APP_NAME", "Source RS");
        // By this the desktop finds the entry, and so the icon.
        sdl3::hint::set("SDL_APP_ID", "gmod-rs");
        // Text entries show what an input method has so far. It shows its own candidates.
        sdl3::hint::set("SDL_IME_IMPLEMENTED_UI", "composition");
        let sdl = sdl3::init().context("starting SDL")?;
        let video = (sdl.video()).context("opening the display; without one, use --headless")?;
        let window = (video.window("Source RS", width, height))
            .position_centered()
            .resizable()
            .high_pixel_density()
            .build()
            .context("opening the window")?;
        Ok(Self {
            window,
            video,
            events: sdl.event_pump()?,
            sdl,
            wants_fullscreen: false,
            cursor: (CursorShape::Arrow, None),
            caret: None,
        })
    }

    /// Leaks a handle to the window, which therefore stays open until the process ends.
    #[allow(unsafe_code)]
    pub fn surface(&self, instance: &wgpu::Instance) -> Result<wgpu::Surface<'static>> {
        let window: &'static _ = Box::leak(Box::new(self.window.clone()));
        // SAFETY: the leaked handle keeps the window and its display alive for good.
        let surface = unsafe {
            let target = wgpu::SurfaceTargetUnsafe::from_display_and_window(window, window)?;
            instance.create_surface_unsafe(target)
        };
        surface.context("making a Vulkan surface for the window")
    }

    pub fn size(&self) -> [u32; 2] {
        self.window.size_in_pixels().into()
    }

    /// Pixels in a point of the desktop's user interface.
    pub fn scale(&self) -> f32 {
        self.window.display_scale().clamp(1.0, 4.0)
    }

    /// The time between the screen's refreshes, if the display cannot be waited for. A Wayland
    /// compositor keeps a hidden window waiting until it is shown again.
    pub fn own_pace(&self) -> Option<std::time::Duration> {
        (self.video.current_video_driver() == "wayland").then(|| {
            let mode = self.window.get_display().and_then(|it| it.get_mode());
            let rate = mode.map(|it| it.refresh_rate).ok().filter(|&it| it >= 20.0);
            std::time::Duration::from_secs_f32(1.0 / rate.unwrap_or(60.0))
        })
    }

    /// Fills the screen at the desktop's resolution, or stops doing so.
    pub fn set_fullscreen(&mut self, wanted: bool) {
        if std::mem::replace(&mut self.wants_fullscreen, wanted) != wanted
            && let Err(error) = self.window.set_fullscreen(wanted)
        {
            tracing::warn!("the window cannot change to or from fullscreen: {error}");
        }
    }

    /// Pixels in a unit of the mouse's position.
    pub fn pixel_density(&self) -> f32 {
        self.window.pixel_density()
    }

    pub fn next_event(&mut self) -> Option<Event> {
        self.events.poll_event()
    }

    pub fn has_focus(&self) -> bool {
        WindowFlags::from(self.window.window_flags()).contains(WindowFlags::INPUT_FOCUS)
    }

    pub fn flash(&mut self) {
        if !self.has_focus() {
            // Not every desktop can.
            _ = self.window.flash(sdl3::video::FlashOperation::UntilFocused);
        }
    }

    pub fn clipboard(&self) -> String {
        self.video.clipboard().clipboard_text().unwrap_or_default()
    }

    pub fn set_clipboard(&self, text: &str) {
        if let Err(error) = (self.video.clipboard()).set_clipboard_text(&text.replace('\0', "")) {
            tracing::warn!("the text cannot be copied: {error}");
        }
    }

    pub fn shape_cursor(&mut self, shape: CursorShape) {
        if shape == self.cursor.0 {
            return;
        }
        let cursor = Cursor::from_system(match shape {
            CursorShape::Arrow | CursorShape::Blank => SystemCursor::Arrow,
            CursorShape::Beam => SystemCursor::IBeam,
            CursorShape::Hourglass => SystemCursor::Wait,
            CursorShape::WaitArrow => SystemCursor::WaitArrow,
            CursorShape::Crosshair => SystemCursor::Crosshair,
            CursorShape::SizeNwSe => SystemCursor::SizeNWSE,
            CursorShape::SizeNeSw => SystemCursor::SizeNESW,
            CursorShape::SizeWe => SystemCursor::SizeWE,
            CursorShape::SizeNs => SystemCursor::SizeNS,
            CursorShape::SizeAll => SystemCursor::SizeAll,
            CursorShape::No => SystemCursor::No,
            CursorShape::Hand => SystemCursor::Hand,
        });
        cursor.iter().for_each(Cursor::set);
        self.cursor = (shape, cursor.ok());
        self.sdl.mouse().show_cursor(shape != CursorShape::Blank);
    }

    /// Takes pixels.
    pub fn warp_cursor(&self, to: Vec2) {
        let to = to / self.pixel_density();
        (self.sdl.mouse()).warp_mouse_in_window(&self.window, to.x, to.y);
    }

    /// An input method shows its candidates beside this.
    pub fn place_caret(&mut self, caret: Rect) {
        if self.caret.replace(caret) != Some(caret) {
            let [origin, size] = [caret.origin, caret.size].map(|it| it / self.pixel_density());
            let (origin, size) = (origin.as_i16vec2().as_ivec2(), size.as_u16vec2().as_uvec2());
            let area = sdl3::rect::Rect::new(origin.x, origin.y, size.x, size.y);
            self.video.text_input().set_rect(&self.window, area, 0);
        }
    }

    pub fn capture_mouse(&self, captured: bool) {
        let mouse = self.sdl.mouse();
        if mouse.relative_mouse_mode(&self.window) != captured {
            mouse.set_relative_mouse_mode(&self.window, captured);
        }
    }

    /// Text input is off while playing, so that an input method does not swallow keys.
    pub fn accept_text(&self, accepted: bool) {
        let input = self.video.text_input();
        match (input.is_active(&self.window), accepted) {
            (false, true) => input.start(&self.window),
            (true, false) => input.stop(&self.window),
            _ => {}
        }
    }
}
