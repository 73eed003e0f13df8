//! The process that owns the window, the input devices and the GPU.
//!
//! [`run`] is the worker. [`Renderer`] is its drawing alone, for use without a window.

mod assets;
mod console;
mod effects;
mod frame;
mod gpu;
mod loading;
mod map;
mod menu_painter;
mod overlay;
mod post;
mod scene;
mod settings;
mod shadows;
mod water;
mod worker;

pub use frame::{Counts, Detail, Renderer};
pub use gpu::Gpu;
pub use scene::DebugView;
pub use settings::{Antialiasing, Interest, Settings, Storage};
pub use worker::run;
