//! Our own skin, icons and interface materials, drawn by code, for when the install has none.

mod icons;
mod pictures;
mod sheet;
mod skin;

use sheet::Sheet;

/// For [`vfs::Vfs::with_stand_ins`].
pub const STAND_INS: vfs::Generator = vfs::Generator { list, has, make };

const SKIN: &str = "gwenskin/gmoddefault";
/// Any name in these folders gives an icon of this size.
#[rustfmt::skip]
const ICON_FOLDERS: [(&str, u32); 8] = [
    ("icon16", 16), ("icon32", 32), ("icon64", 64), ("games/16", 16), ("gui/silkicons", 16),
    ("gui/postprocess", 128), ("gui/effects", 64), ("flags16", 16),
];

fn list() -> Vec<String> {
    let icons = icons::names().map(|name| format!("icon16/{name}"));
    let names = icons.chain(pictures::names().chain([SKIN]).map(String::from));
    names.map(|name| format!("materials/{name}.png")).collect()
}

/// What draws the picture of a name such as `gui/corner8`.
fn artist(name: &str) -> Option<Box<dyn FnOnce() -> Sheet + '_>> {
    let (folder, file) = name.rsplit_once('/')?;
    if name == SKIN {
        Some(Box::new(skin::draw))
    } else if pictures::names().any(|known| known == name) {
        Some(Box::new(|| pictures::draw(name)))
    } else {
        let &(_, size) = ICON_FOLDERS.iter().find(|it| it.0 == folder)?;
        Some(Box::new(move || icons::draw(file, size)))
    }
}

/// The name of the picture, and whether the path is that of a material which shows it.
fn parse(path: &str) -> Option<(&str, bool)> {
    let (name, extension) = path.strip_prefix("materials/")?.rsplit_once('.')?;
    let is_material = extension == "vmt" && !name.starts_with("icon");
    (artist(name).is_some() && (is_material || extension == "png")).then_some((name, is_material))
}

fn has(path: &str) -> bool {
    parse(path).is_some()
}

fn make(path: &str) -> Option<Vec<u8>> {
    let (name, is_material) = parse(path)?;
    if !is_material {
        return artist(name)?().png();
    }
    let blend = if name.ends_with("additive") {
        "additive"
    } else {
        "translucent"
    };
    let depth = match name.starts_with("cable/") {
        true => "nocull",
        false => "ignorez",
    };
    let flags = ["vertexcolor", "vertexalpha", depth, blend].map(|it| format!("${it} 1 "));
    Some(
        format!(
            "UnlitGeneric {{ $basetexture \"{name}.png\" {} }}",
            flags.concat()
        )
        .into(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picture(path: &str) -> image::RgbaImage {
        image::load_from_memory(&make(path).unwrap())
            .unwrap()
            .into()
    }

    #[test]
    fn every_listed_picture_shows_something() {
        for path in list() {
            assert!(picture(&path).pixels().any(|it| it[3] > 60), "{path}");
        }
        assert!(has("materials/icon16/never_heard_of.png") && !has("materials/vgui/unknown.vmt"));
    }

    #[test]
    fn the_skin_has_its_colours_where_the_game_reads_them() {
        let skin = picture("materials/gwenskin/gmoddefault.png");
        // A window's title is light on a dark frame, and a button's text is dark on a light face.
        assert!(skin[(4, 508)][0] > 200 && skin[(60, 12)][0] < 100);
        assert!(skin[(20, 508)][0] < 100 && skin[(495, 15)][0] > 200);
    }

    #[test]
    fn a_stand_in_is_found_like_any_file() {
        let files = vfs::Vfs::default().with_stand_ins(STAND_INS);
        assert!(
            files
                .find("materials/icon16/*.png")
                .files
                .contains(&"folder.png".into())
        );
        assert_eq!(
            files.material("GUI/Corner8").unwrap().shader,
            "unlitgeneric"
        );
    }
}
