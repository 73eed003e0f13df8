//! The part of `util` that turns strings into strings: checksums, Base64, LZMA, JSON, KeyValues.

use std::io::Write;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use formats::json::{self, Token};
use formats::keyvalues::{KeyValues, Options};
use lzma_rust2::{LzmaOptions, LzmaWriter};
use sha2::Digest;

use super::Library;
use super::tree::Tree;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("util.CRC", |call| call.push_text(&crc32fast::hash(call.bytes(1)?).to_string())),
    ("util.MD5", |call| push_hex(call, &md5::Md5::digest(call.bytes(1)?))),
    ("util.SHA1", |call| push_hex(call, &sha1::Sha1::digest(call.bytes(1)?))),
    ("util.SHA256", |call| push_hex(call, &sha2::Sha256::digest(call.bytes(1)?))),
    ("util.Base64Encode", encode_base64),
    ("util.Base64Decode", decode_base64),
    ("util.Compress", compress),
    ("util.SteamIDTo64", steam_id_to_64),
    ("util.SteamIDFrom64", steam_id_from_64),
    ("engine.decompress", decompress),
    ("engine.quote_json", |call| call.push_bytes(&json::quote(call.bytes(1)?))),
    ("engine.next_json", next_json),
    ("engine.parse_key_values", parse_key_values),
];

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);
const BASE64_LINE: usize = 76;
/// Between two looks at the watchdog.
const COMPRESSION_STEP: usize = 64 << 10;
/// The bits of an individual's account on the public Steam.
const INDIVIDUAL: u64 = 0x0110_0001_0000_0000;

fn push_hex(call: &Call<'_>, bytes: &[u8]) -> Outcome {
    call.push_text(&String::from_iter(
        bytes.iter().map(|it| format!("{it:02x}")),
    ))
}

fn encode_base64(call: &mut Call<'_>) -> Outcome {
    let text = BASE64.encode(call.bytes(1)?);
    match call.is_true(2) {
        true => call.push_text(&text),
        false => call.push_bytes(&Vec::from_iter(text.as_bytes().chunks(BASE64_LINE)).join(&b'\n')),
    }
}

/// Whatever is not a digit is passed over.
fn decode_base64(call: &mut Call<'_>) -> Outcome {
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let mut digits = Vec::from_iter(call.bytes(1)?.iter().copied().filter(is_digit));
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    call.push_bytes(&BASE64.decode(digits).unwrap_or_default())
}

fn compress(call: &mut Call<'_>) -> Outcome {
    let bytes = call.bytes(1)?;
    if bytes.is_empty() {
        return call.push_text("");
    }
    let failed = |error: std::io::Error| format!("cannot compress: {error}");
    let mut options = LzmaOptions::with_preset(5);
    options.dict_size = 1 << 16;
    let size = Some(bytes.len() as u64);
    let mut packer = LzmaWriter::new_use_header(Vec::new(), &options, size).map_err(failed)?;
    for piece in bytes.chunks(COMPRESSION_STEP) {
        call.check_time()?;
        packer.write_all(piece).map_err(failed)?;
    }
    call.push_bytes(&packer.finish().map_err(failed)?)
}

/// `(packed, limit)`: returns nothing if it is malformed or too large.
fn decompress(call: &mut Call<'_>) -> Outcome {
    let room = f64::from(call.game.convars.number("lua_memory_limit_mb")) * f64::from(1 << 19);
    let limit = call.number_or(2, room)?.min(room) as usize;
    let unpacked = formats::unpack_script_data(call.bytes(1)?, limit);
    unpacked.map_or(Ok(()), |bytes| call.push_bytes(&bytes))
}

fn steam_id_to_64(call: &mut Call<'_>) -> Outcome {
    let id = call.text(1)?.to_ascii_uppercase();
    let parts = id.strip_prefix("STEAM_").unwrap_or_default().split(':');
    let wide = match Vec::from_iter(parts.map(|part| part.parse::<u32>().ok()))[..] {
        [Some(_), Some(low @ 0..=1), Some(high)] => INDIVIDUAL | u64::from(high << 1 | low),
        _ => 0,
    };
    call.push_text(&wide.to_string())
}

fn steam_id_from_64(call: &mut Call<'_>) -> Outcome {
    let account = call.text(1)?.parse::<u64>().unwrap_or(0) as u32;
    call.push_text(&format!("STEAM_0:{}:{}", account & 1, account >> 1))
}

/// `(text, is the first call)`: returns the kind that `json.lua` expects and a value, 0 at the
/// end, or nothing if the text is malformed.
fn next_json(call: &mut Call<'_>) -> Outcome {
    if call.is_true(2) {
        call.host.json = json::Reader::default();
    }
    let text = call.bytes(1)?;
    let Ok(token) = call.host.json.next(text) else {
        return Ok(());
    };
    call.push_number(match token {
        None => 0,
        Some(Token::Array) => 1,
        Some(Token::Object) => 2,
        Some(Token::End) => 3,
        Some(_) => 4,
    })?;
    match token {
        Some(Token::Bool(flag)) => call.push_bool(flag),
        Some(Token::Number(number)) => call.push_number(number),
        Some(Token::Text(text)) => call.push_bytes(&text),
        _ => Ok(()),
    }
}

/// `(text, has escapes)`: leaves the first block as the tree, and returns its name.
fn parse_key_values(call: &mut Call<'_>) -> Outcome {
    let options = Options {
        escapes: call.is_true(2),
        ..Options::default()
    };
    let file = KeyValues::parse_with(call.bytes(1)?, options).unwrap_or_default();
    call.host.tree = Tree::default();
    file.blocks().next().map_or(Ok(()), |(name, block)| {
        call.host.tree.add_key_values(block);
        call.push_text(name)
    })
}
