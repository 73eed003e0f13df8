//! The sizes and the texels of textures, and pictures that are in no mount.

use formats::picture::Picture;
use formats::vmt;
use formats::vtf::Vtf;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use shm_protocol::scene;

use super::Library;
use super::arguments::said;
use crate::vm::{Call, Outcome};

pub(super) const NATIVES: Library = &[
    ("engine.texture_size", size),
    ("engine.texel", texel),
    ("engine.add_picture", add_picture),
    ("engine.picture_size", measure_picture),
];

/// Decoding takes several times the memory that the result does.
const LARGEST_READ_SIDE: u32 = 4096;

/// The last texture that was decoded, by name.
#[derive(Default)]
pub(crate) struct Decoded(Option<(String, Option<Picture>)>);

/// Runs `read` on the texture's file, and says whether that is a picture.
fn with_file<T>(
    call: &Call<'_>,
    name: &str,
    read: impl FnOnce(&[u8], bool) -> Option<T>,
) -> Option<T> {
    if let Some(picture) = call.game.scene.picture(name) {
        return read(&picture.file, true);
    }
    let material = vmt::Material {
        params: [(String::new(), name.into())].into(),
        ..Default::default()
    };
    let file = call.host.files.vfs.file(&material.texture_path("")?)?;
    let (bytes, _breadcrumb) = runtime::read_in_hand(&file).ok()?;
    read(&bytes, Picture::is_named(name))
}

/// `(name)`: returns its width, height and number of frames, or nothing if it is missing.
fn size(call: &mut Call<'_>) -> Outcome {
    let (name, scene) = (call.text(1)?, &call.game.scene);
    let measure = |file: &[u8], is_picture| match is_picture {
        true => picture_size(file).map(|[width, height]| [width, height, 1]),
        false => Vtf::parse(file)
            .ok()
            .map(|it| [it.width, it.height, it.frames]),
    };
    let size = match scene
        .target_named(&name)
        .map(|id| scene.target_size(Some(id)))
    {
        Some([width, height]) => Some([width, height, 1]),
        None => with_file(call, &name, measure),
    };
    (size.into_iter().flatten()).try_for_each(|it| call.push_number(it))
}

fn picture_size(file: &[u8]) -> Option<[u32; 2]> {
    let reader = image::ImageReader::new(std::io::Cursor::new(file)).with_guessed_format();
    Some(reader.ok()?.into_dimensions().ok()?.into())
}

/// `(file)`: returns its width and height, if it is a picture or a VTF.
fn measure_picture(call: &mut Call<'_>) -> Outcome {
    let file = call.bytes(1)?;
    let size = picture_size(file).or_else(|| Vtf::parse(file).ok().map(|it| [it.width, it.height]));
    (size.into_iter().flatten()).try_for_each(|it| call.push_number(it))
}

/// A VTF's first frame. The renderer takes only pictures from outside the mounts.
fn as_png(vtf: &[u8]) -> Option<Vec<u8>> {
    let (it, mut png) = (decode(vtf, false)?, Vec::new());
    PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Sub)
        .write_image(&it.rgba, it.width, it.height, ExtendedColorType::Rgba8)
        .ok()?;
    Some(png)
}

fn decode(file: &[u8], is_picture: bool) -> Option<Picture> {
    if is_picture {
        return Picture::decode(file).ok();
    }
    let vtf = Vtf::parse(file).ok();
    let vtf = vtf.filter(|it| it.width.max(it.height) <= LARGEST_READ_SIDE)?;
    Some(Picture {
        width: vtf.width,
        height: vtf.height,
        rgba: vtf.image(0, 0, 0)?.to_rgba8(),
    })
}

/// `(name, x, y)`: returns red, green, blue and alpha. Zeros outside it, or if it has no file.
fn texel(call: &mut Call<'_>) -> Outcome {
    let (name, [x, y]) = (call.text(1)?, call.floats(2)?);
    if (call.host.decoded.0.as_ref()).is_none_or(|(known, _)| *known != name) {
        call.host.decoded.0 = Some((name.to_string(), with_file(call, &name, decode)));
    }
    let picture = call.host.decoded.0.as_ref().and_then(|it| it.1.as_ref());
    let (size, rgba) = picture.map_or(([0; 2], &[][..]), |it| ([it.width, it.height], &it.rgba));
    push_pixel(call, size, rgba, [x, y])
}

pub(super) fn push_pixel(call: &Call<'_>, size: [u32; 2], rgba: &[u8], at: [f32; 2]) -> Outcome {
    let [x, y] = at.map(|it| it as i32 as u32);
    let place = (x < size[0] && y < size[1]).then(|| (y * size[0] + x) as usize);
    let pixel = place.and_then(|place| rgba.as_chunks::<4>().0.get(place));
    (pixel.unwrap_or(&[0; 4]).iter()).try_for_each(|&channel| call.push_number(channel))
}

/// `(name, file)`: returns whether the name has a picture now.
fn add_picture(call: &mut Call<'_>) -> Outcome {
    let (name, file) = (call.text(1)?.into_owned(), call.bytes(2)?);
    let is_known = call.game.scene.picture(&name).is_some();
    let converted = if is_known { None } else { as_png(file) };
    let file = converted.as_deref().unwrap_or(file);
    let size = picture_size(file);
    if let Some(size) = size.filter(|_| !is_known) {
        let file = file.into();
        said(
            call.game
                .scene
                .add_picture(scene::Picture { name, size, file }),
        )?;
    }
    call.push_bool(is_known || size.is_some())
}
