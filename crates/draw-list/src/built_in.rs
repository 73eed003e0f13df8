//! The materials that the game's own Lua draws with, for when the install does not have them.

use formats::vmt::Material;

/// A parameter of our own: VTF flags that say how to sample, in place of the base texture's.
pub const SAMPLING: &str = "%sampling";

const SCREEN: &str = "$ignorez=1 $basetexture=_rt_fullframefb";
const FILTER: &str = "$ignorez=1 $fbtexture=_rt_fullframefb";
const PLAIN: &str = "$vertexcolor=1 $vertexalpha=1 $translucent=1";

/// Name, shader and parameters.
#[rustfmt::skip]
const MATERIALS: &[(&str, &str, &[&str])] = &[
    ("color", "unlitgeneric", &[PLAIN]),
    ("color_ignorez", "unlitgeneric", &[PLAIN, "$ignorez=1"]),
    ("vgui/white", "unlitgeneric", &[PLAIN, "$ignorez=1"]),
    ("engine/writez", "writez", &[]),
    ("pp/copy", "unlitgeneric", &[SCREEN]),
    ("pp/fb", "unlitgeneric", &[SCREEN]),
    ("pp/motionblur", "unlitgeneric", &[SCREEN]),
    ("pp/add", "unlitgeneric", &[SCREEN, "$additive=1"]),
    ("pp/sub", "g_subtract", &[SCREEN]),
    ("pp/blurx", "g_blurx", &[SCREEN, "$size=1"]),
    ("pp/blury", "g_blury", &[SCREEN, "$size=1"]),
    ("pp/bloom", "g_bloom", &[SCREEN, "$levelr=1 $levelg=1 $levelb=1 $colormul=1"]),
    ("pp/blurscreen", "gmodscreenspace", &[SCREEN, "$blur=5"]),
    ("pp/colour", "g_colourmodify", &[FILTER, "$pp_colour_contrast=1 $pp_colour_colour=1"]),
    ("pp/downsample", "g_downsample", &[FILTER, "$darken=0 $multiply=1"]),
    ("pp/sharpen", "g_sharpen", &[FILTER]),
    ("pp/sobel", "sobel", &[FILTER, "$threshold=0.11"]),
    ("pp/sunbeams", "g_sunbeams", &[FILTER]),
    ("pp/texturize", "g_texturize", &[FILTER]),
    ("pp/toytown-top", "g_toytown", &[FILTER]),
];

/// The material to use for a name, given what came of reading its file. Takes the name in lower
/// case, without `materials/` and `.vmt`.
pub fn choose<E>(name: &str, file: Result<Material, E>) -> Result<Material, E> {
    let Some(&(_, shader, groups)) = MATERIALS.iter().find(|(known, ..)| *known == name) else {
        return file;
    };
    // The install's own file may name a compiled shader, which cannot be drawn.
    if (file.as_ref()).is_ok_and(|it| it.shader == shader || !name.starts_with("pp/")) {
        return file;
    }
    let pairs = groups.iter().flat_map(|group| group.split(' '));
    let pairs = pairs.filter_map(|pair| pair.split_once('='));
    Ok(Material {
        shader: shader.into(),
        params: pairs.map(|(name, it)| (name.into(), it.into())).collect(),
        proxies: Vec::new(),
    })
}
