//! Other realms, and content that is blamed in place of the file that runs it.

use runtime::Suspect;
use shm_protocol::control::clip;
use shm_protocol::feed::{Bits, NET_MESSAGE_BYTES, ToNet};
use shm_protocol::guest::{Guest, GuestId, Layer};

use super::Library;
use super::net::Incoming;
use crate::guests::LONGEST_REPLY;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.guest_kind", kind),
    ("engine.isolated_addons", |call| call.host.files.left_out.iter().try_for_each(|it| call.push_text(it))),
    ("engine.invite_addon", |call| invite(call, Guest::Addon(call.text(1)?.into_owned()))),
    ("engine.invite_chips", invite_chips),
    ("engine.dismiss_guest", |call| id(call).map(|id| call.host.guests.borrow_mut().dismiss(id, call.owners.report))),
    ("engine.post_to_guest", post_to_guest),
    ("engine.post_to_game", post_to_game),
    ("engine.draw_guests", |call| call.choice(1, 1, &Layer::ALL).map(|layer| call.game.draw_guests(layer))),
    ("engine.drawing_spent", |call| call.push_number(call.game.scene.spent())),
    ("engine.incoming_net", incoming),
    ("engine.set_incoming_net", |call| call.is_true(1).then(|| bits(call)).transpose().map(|it| call.host.net.incoming = it.as_ref().map(Incoming::new))),
    ("engine.pass_net", |call| bits(call).map(|data| call.game.outbox.net.push(ToNet::Net { data, reliable: call.is_true(3) }))),
    ("engine.add_chip", add_chip),
    ("engine.retire_chip", |call| call.number(1).map(|it| call.owners.retire(it as usize))),
    ("engine.is_quarantined", |call| call.push_bool(Suspect::is_quarantined(call.bytes(1)?))),
    ("engine.is_games_own", |call| call.push_bool(call.owners.is_games_index(call.number(1)? as usize))),
];

/// Half of the longest message of a link.
const LONGEST_POST: usize = 8 << 20;
const POSTS_A_TURN: usize = 256;
const HOST_LIMIT: usize = 64;
const NAME_LIMIT: usize = 200;

fn id(call: &Call<'_>) -> Outcome<GuestId> {
    Ok(GuestId::try_from(call.number(1)? as u8)?)
}

/// Returns nothing in the game realm.
fn kind(call: &mut Call<'_>) -> Outcome {
    match &call.host.files.guest {
        Some(Guest::Addon(_)) => call.push_text("addon"),
        Some(Guest::Chips { .. }) => call.push_text("chips"),
        None => Ok(()),
    }
}

/// Returns its number, or nothing if there are too many.
fn invite(call: &mut Call<'_>, guest: Guest) -> Outcome {
    let id = (call.host.guests.borrow_mut()).invite(guest, call.owners.report);
    id.map_or(Ok(()), |id| call.push_number(id.number()))
}

/// `(owner's name, owner's key, the starts of the hosts' paths as lines)`.
fn invite_chips(call: &mut Call<'_>) -> Outcome {
    let short = |text: &str| text[..text.floor_char_boundary(NAME_LIMIT)].to_owned();
    let guest = Guest::Chips {
        owner: short(&call.text(1)?),
        key: short(&call.text(2)?),
        hosts: call.text(3)?.lines().take(HOST_LIMIT).map(short).collect(),
    };
    invite(call, guest)
}

/// `(number, bytes)`: returns whether they were taken.
fn post_to_guest(call: &mut Call<'_>) -> Outcome {
    let (id, bytes) = (id(call)?, call.bytes(2)?);
    let is_taken = bytes.len() <= LONGEST_POST && call.host.guests.borrow_mut().post(id, bytes);
    call.push_bool(is_taken)
}

fn post_to_game(call: &mut Call<'_>) -> Outcome {
    let (bytes, outbox) = (call.bytes(1)?, &mut call.host.guests.borrow_mut().outbox);
    let is_taken = bytes.len() <= LONGEST_REPLY && outbox.len() < POSTS_A_TURN;
    outbox.extend(is_taken.then(|| bytes.to_vec()));
    call.push_bool(is_taken)
}

/// Returns the whole of the net message that is being read, and its length in bits.
fn incoming(call: &mut Call<'_>) -> Outcome {
    let Some(Incoming { data, .. }) = &call.host.net.incoming else {
        return Ok(());
    };
    call.push_bytes(&data.bytes)
        .and(call.push_number(data.length))
}

/// From `(bytes, length in bits)`.
fn bits(call: &Call<'_>) -> Outcome<Bits> {
    let (bytes, length) = (call.bytes(1)?.to_vec(), call.number(2)? as u32);
    match bytes.len() <= NET_MESSAGE_BYTES && length as usize <= 8 * bytes.len() {
        true => Ok(Bits { bytes, length }),
        false => Err("a net message has a false length".to_owned()),
    }
}

/// `(name, content)`: returns an owner that is quarantined by that content; nothing if it is already.
fn add_chip(call: &mut Call<'_>) -> Outcome {
    let name = clip(call.text(1)?.into_owned());
    let Some(suspect) = Suspect::admit(&name, call.bytes(2)?) else {
        return Ok(());
    };
    let owner = call.owners.add_chip(&name, suspect);
    call.push_number(owner.ok_or("too many chips have run")?.index() as u32)
}
