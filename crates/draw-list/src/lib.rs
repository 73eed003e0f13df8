//! What a realm may ask of the renderer. Nothing here needs a GPU.
//!
//! The realm applies these rules to give scripts an error, and the renderer applies them again,
//! because it does not trust the realm.

#![forbid(unsafe_code)]

mod budget;
pub mod built_in;
mod commands;
mod example;
mod ledger;
mod models;
#[cfg(test)]
mod tests;

pub use budget::{Budget, Cost, Refusal, limit};
pub use example::example;
pub use ledger::Ledger;
use shm_protocol::scene::ToRender;

/// The spelling by which the renderer knows a texture, a material or a model.
pub fn canonical(name: &str) -> String {
    name.trim().to_lowercase().replace('\\', "/")
}

/// The messages in a file that holds them end to end as the ring encodes them, up to the first
/// that does not decode.
pub fn decode(mut bytes: &[u8]) -> impl Iterator<Item = ToRender> {
    std::iter::from_fn(move || {
        let message;
        (message, bytes) = postcard::take_from_bytes(bytes).ok()?;
        Some(message)
    })
}

/// The inverse of [`decode`].
pub fn encode(messages: &[ToRender]) -> Vec<u8> {
    let add = |bytes, message| postcard::to_extend(message, bytes).expect("a vector grows");
    messages.iter().fold(Vec::new(), add)
}

/// The bytes that a command or a message takes in the ring.
pub fn wire_size(value: &impl serde::Serialize) -> usize {
    let counter = postcard::ser_flavors::Size::default();
    postcard::serialize_with_flavor(value, counter).expect("counting cannot fail")
}
