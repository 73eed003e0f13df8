//! Rings, status pages and every message that crosses a process boundary.
//!
//! | Between | Messages | Carried by |
//! |---|---|---|
//! | Broker and each worker | [`control`], [`setup`] | A socket |
//! | Broker and the window's menu | [`menu`], inside `control` | The same |
//! | Broker and the Steam helper | [`steam`] | A socket |
//! | Broker and the reader of servers' replies | [`browser`] | A socket |
//! | Net and the game realm | [`feed`] | A [`link`] |
//! | The game realm and render | [`scene`], [`effects`], [`input`] | A link |
//! | The game realm and audio | [`sound`] | A link |
//! | The game realm and each other realm | [`guest`] | A link |
//!
//! A link is two [`channel`]s, each framing messages over one [`ring`] in a shared [`segment`].

pub mod allocations;
pub mod browser;
pub mod channel;
pub mod control;
pub mod download;
pub mod effects;
pub mod feed;
pub mod guest;
pub mod input;
pub mod join;
pub mod link;
pub mod menu;
pub mod observation;
pub mod replay;
pub mod ring;
pub mod scene;
pub mod segment;
pub mod setup;
pub mod sound;
pub mod spare;
pub mod status;
pub mod steam;
pub mod web;
