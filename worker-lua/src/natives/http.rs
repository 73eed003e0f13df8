//! `HTTP`, whose requests the fetch worker makes.

use shm_protocol::web::{Request, RequestId};

use super::Library;
use super::tree::Tree;
use crate::vm::{Call, Outcome};

pub(super) const NATIVES: Library = &[
    ("engine.request", request),
    ("engine.next_answer", next_answer),
    ("engine.meter_last_request", meter_last_request),
    ("engine.metered", metered),
];

const TEXT_BYTES: usize = 32 << 10;

/// `(method, url, body, seconds, then each header's name and value)`: returns the request's number,
/// or why it cannot be made.
fn request(call: &mut Call<'_>) -> Outcome {
    let mut room = TEXT_BYTES;
    let mut text = |index| {
        let bytes = call.bytes(index)?;
        room = (room.checked_sub(bytes.len() + 1)).ok_or("the URL and headers are too long")?;
        Outcome::Ok(String::from_utf8_lossy(bytes).into_owned())
    };
    let headers = (5..call.argument_count()).step_by(2);
    let request = Request {
        headers: (headers.map(|at| Ok((text(at)?, text(at + 1)?)))).collect::<Outcome<_>>()?,
        method: text(1)?,
        url: text(2)?,
        body: call.bytes(3)?.to_vec(),
        timeout_seconds: Some((call.number(4)? as u32).clamp(1, 3600)),
    };
    match call.game.request(request) {
        Ok(id) => call.push_number(id.0),
        Err(problem) => call.push_text(&problem),
    }
}

/// `(limit, meter)`, where a meter of 0 asks for a new one: returns the meter.
fn meter_last_request(call: &mut Call<'_>) -> Outcome {
    let (limit, meter) = (call.number(1)? as u64, call.number(2)? as u32);
    let meter = (meter != 0).then_some(RequestId(meter));
    let RequestId(meter) = call.game.web.meter_last_request(meter, limit);
    call.push_number(meter)
}

/// `(meter)`: returns the bytes that its requests have brought.
fn metered(call: &mut Call<'_>) -> Outcome {
    let bytes = call.game.web.metered(RequestId(call.number(1)? as u32));
    call.push_number(bytes as f64)
}

/// Returns a request's number and its failure; or its number, status and body, leaving the headers
/// as the tree.
fn next_answer(call: &mut Call<'_>) -> Outcome {
    let Some((id, outcome)) = call.game.web.take_answer() else {
        return Ok(());
    };
    call.push_number(id.0)?;
    let response = match outcome {
        Ok(response) => response,
        Err(problem) => return call.push_text(&problem),
    };
    call.host.tree = Tree::default();
    for (name, value) in &response.headers {
        call.host.tree.set(name, value.as_str());
    }
    call.push_number(response.status)?;
    call.push_bytes(&response.body)
}
