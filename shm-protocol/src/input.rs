//! Messages from the renderer to the game realm, and what the realm's panels ask of the window.
//!
//! Overflow: key edges are reliable. Mouse motion adds up at the renderer, and like the cursor's place
//! and repeats is sent only while nothing waits in its backlog. A keyframe is `ReleaseAll` and `Screen`.

use glam::Vec2;
use serde::{Deserialize, Serialize};
use tier::keys::Key;

use crate::scene::Rect;

/// The most bytes that are copied or pasted at once.
pub const CLIPBOARD_LIMIT: usize = 1 << 19;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Input {
    /// A physical key went down or up. A notch of the wheel is a press and a release.
    Key(Key, bool),
    /// Counts to the right and down.
    Mouse(Vec2),
    /// No key is held any more: focus was lost, the console opened, or the link is new.
    ReleaseAll,
    /// The frame's size in pixels.
    Screen([u32; 2]),
    /// Reliable.
    Pixels(crate::scene::Pixels),
    /// In pixels from the top left, in place of `Mouse` while the cursor shows.
    Cursor(Vec2),
    /// A held key repeats, while a panel has the keyboard.
    Repeat(Key),
    /// Typed, while a panel takes text.
    Text(String),
    /// What an input method has so far, in place of what it had before.
    Composing(String),
    /// The clipboard, after the player's keys for pasting. A realm gets it in no other way.
    Paste(String),
    /// The console has opened or closed.
    Console(bool),
    /// The menu has opened or closed.
    Menu(bool),
    /// The window has got or lost the focus.
    Focus(bool),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// They hold until the next, or until the link ends.
    Wishes(Wishes),
    /// Moves a cursor that shows.
    Warp(Vec2),
    Copy(String),
    /// Nothing used the Escape key: opens the menu, or the console where there is no window.
    OpenConsole,
    /// Asks for the player's attention, if the window lacks the focus.
    Flash,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Wishes {
    /// `None` while the mouse turns the view.
    pub cursor: Option<CursorShape>,
    /// Whether a panel has the keyboard.
    pub keyboard: bool,
    /// The caret of the panel that takes text.
    pub caret: Option<Rect>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum CursorShape {
    Arrow,
    Beam,
    Hourglass,
    WaitArrow,
    Crosshair,
    SizeNwSe,
    SizeNeSw,
    SizeWe,
    SizeNs,
    SizeAll,
    No,
    Hand,
    Blank,
}
