//! Scripts' web requests, between the game realm and fetch.
//!
//! Overflow: nothing is dropped. Fetch reads no more of a body than the realm has made room for,
//! and none while its backlog is not empty. There is no keyframe: a request fails with its link.

use serde::{Deserialize, Serialize};

/// The most requests that run at once. The realm holds the others back.
pub const RUNNING_LIMIT: usize = 16;
/// The longest body of a request.
pub const UPLOAD_LIMIT: usize = 8 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RequestId(pub u32);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// For the whole exchange. A stream has none.
    pub timeout_seconds: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ToFetch {
    Start(RequestId, Request),
    /// The realm has room for the body up to this length.
    Allow(RequestId, u64),
    Cancel(RequestId),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FromFetch(pub RequestId, pub Answer);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Head {
        status: u16,
        headers: Vec<(String, String)>,
    },
    Body(Vec<u8>),
    End(Result<(), String>),
}
