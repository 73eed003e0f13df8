//! Tells the broker which of a server's files are missing, and which of those its map uses.

use std::collections::BTreeSet;

use formats::bsp::{self, Bsp};
use formats::mdl::Mdl;
use shm_protocol::control::Report;
use shm_protocol::download::{
    ContentPath, DownloadOrder, DownloadReport, FileId, Findings, MapState,
};
use shm_protocol::status::Activity;
use vfs::{File, Vfs};

/// Bounds the work that a map can cause.
const NAME_LIMIT: usize = 1 << 15;

#[derive(Default)]
pub(crate) struct Survey {
    candidates: Vec<(FileId, ContentPath)>,
    last_md5: Option<[u8; 16]>,
    /// Whether a map of the same name as the loaded one may be another file from now on.
    pub map_changes: bool,
    /// The name of a map that is about to be played, and that lacks nothing.
    pub next_map: Option<String>,
}

impl Survey {
    pub fn obey(&mut self, order: DownloadOrder, vfs: &Vfs) {
        match order {
            DownloadOrder::Candidates(files) => self.candidates.extend(files),
            DownloadOrder::Survey { round, map } => {
                let _busy = runtime::busy(Activity::Loading);
                let findings = self.run(round, map, vfs);
                runtime::report(Report::Download(DownloadReport::Surveyed(findings)));
            }
            _ => {}
        }
    }

    fn run(
        &mut self,
        round: u32,
        map: Option<(ContentPath, Option<[u8; 16]>)>,
        vfs: &Vfs,
    ) -> Findings {
        let mut missing = std::mem::take(&mut self.candidates);
        let mut used = BTreeSet::new();
        let name = map.as_ref().map(|it| it.0.key());
        let map = map.map(|(path, md5)| {
            let (name, state) = (path.key(), find_map(vfs, &path.key(), md5));
            let last = md5.and_then(|md5| self.last_md5.replace(md5));
            self.map_changes |= state != MapState::Matches || last.is_some() && last != md5;
            if !missing.is_empty() {
                // What the last map packed is not there for this one.
                vfs.close_map();
                if let Ok(_breadcrumb) = runtime::map_in_hand(vfs, &name)
                    && let Ok(bsp) = vfs.open_map(&name)
                {
                    used = stems_used_by(&bsp, vfs);
                }
            }
            state
        });
        let present = missing.extract_if(.., |(_, path)| vfs.exists(path.as_str()));
        let present = present.map(|(id, _)| id).collect();
        missing.retain(|(_, path)| used.contains(stem(&path.key())));
        let name = name.filter(|_| map == Some(MapState::Matches) && missing.is_empty());
        let bare = |it: String| Some(it.strip_prefix("maps/")?.strip_suffix(".bsp")?.to_owned());
        self.next_map = name.and_then(bare);
        Findings {
            round,
            map,
            present,
            needed: missing.into_iter().map(|(id, _)| id).collect(),
        }
    }
}

fn find_map(vfs: &Vfs, path: &str, md5: Option<[u8; 16]>) -> MapState {
    let is_right = |file: &File| {
        md5.is_none_or(|md5| {
            file.read()
                .is_ok_and(|bytes| bsp::checksum(bytes) == Some(md5))
        })
    };
    match vfs.file(path) {
        None => MapState::Missing,
        Some(file) if is_right(&file) => MapState::Matches,
        Some(_) => (vfs.late_copies(path).iter())
            .find(|(_, copy)| is_right(copy))
            .map_or(MapState::Differs, |(at, _)| MapState::InAddon(*at as u16)),
    }
}

/// A path without its extensions, which a model's several files have in common.
fn stem(path: &str) -> &str {
    let name = path.rfind('/').unwrap_or(0);
    &path[..path[name..].find('.').map_or(path.len(), |dot| name + dot)]
}

/// The world's and the static props' files, as far as those that are present lead.
fn stems_used_by(bsp: &Bsp, vfs: &Vfs) -> BTreeSet<String> {
    let sky = bsp.entities().next().and_then(|world| world.get("skyname"));
    let sides = ["rt", "lf", "bk", "ft", "up", "dn"];
    let sky = sides.map(|side| format!("skybox/{}{side}", sky.unwrap_or_default()));
    let materials = bsp.texture_names().iter().chain(&sky);
    let mut pending: Vec<String> = materials.map(|it| format!("materials/{it}.vmt")).collect();
    pending.extend(bsp.static_props().models.iter().cloned());
    let mut seen = BTreeSet::new();
    while let Some(path) = pending.pop().filter(|_| seen.len() < NAME_LIMIT) {
        if let Some(path) = vfs::normalize(&path)
            && seen.insert(path.to_string())
        {
            let room = NAME_LIMIT.saturating_sub(pending.len());
            pending.extend(named_by(&path, vfs).into_iter().flatten().take(room));
        }
    }
    seen.iter().map(|path| stem(path).to_owned()).collect()
}

fn named_by(path: &str, vfs: &Vfs) -> Option<Vec<String>> {
    let is_model = path.ends_with(".mdl");
    let file = vfs
        .file(path)
        .filter(|_| is_model || path.ends_with(".vmt"))?;
    let (bytes, _breadcrumb) = runtime::read_in_hand(&file).ok()?;
    if is_model {
        let model = Mdl::parse(&bytes).ok()?;
        let paths = (0..model.materials.len()).flat_map(|index| model.material_paths(index));
        return Some(paths.take(NAME_LIMIT).collect());
    }
    // The maps' own materials are mostly patches, which name the material that they change.
    let mut named = Vec::new();
    let material = formats::vmt::Material::parse(&bytes, |included: &str| {
        named.push(included.to_owned());
        vfs.read(included).ok()
    });
    for material in material.iter() {
        named.extend((material.params.keys()).filter_map(|name| material.texture_path(name)));
    }
    Some(named)
}
