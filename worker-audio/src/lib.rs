//! The process that decodes and mixes sound.
//!
//! | Thread | Work |
//! |---|---|
//! | Main | Takes the game realm's messages, decodes small files, streams and speech, places voices |
//! | Decoder | Decodes large WAV files, so that they never hold a footstep up |
//! | Output | Mixes a block whenever the device, or else the clock, asks for one |

// The fuzzer, which builds this without the worker, uses only a part.
#![cfg_attr(not(feature = "device"), allow(dead_code))]

mod cache;
mod channels;
mod clips;
mod content;
#[cfg(feature = "device")]
mod device;
mod flow;
mod guests;
mod library;
#[cfg(feature = "device")]
mod microphone;
mod mixer;
mod names;
mod output;
mod replay;
mod soundscape;
mod space;
mod speech;
#[cfg(test)]
mod tests;
mod track;
mod voice;
#[cfg(feature = "device")]
mod worker;

pub use replay::exercise;
#[cfg(feature = "device")]
pub use worker::run;
