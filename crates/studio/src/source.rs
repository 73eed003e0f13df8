//! One `.mdl` file with its `.ani`, shared by all the models that include it.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

use formats::mdl::Mdl;
use vfs::{Bytes, Error, Vfs};
use wide::f32x4;

use crate::clip::Clip;
use crate::lanes;

/// Such a bone's quaternions are stored so that blending them as they are goes the right way.
const BONE_HAS_FIXED_ALIGNMENT: u32 = 1 << 20;

self_cell::self_cell! {
    struct Parsed {
        owner: Bytes,
        #[covariant]
        dependent: Mdl,
    }
}

pub(crate) struct Source {
    pub name: String,
    parsed: Parsed,
    pub ani: Bytes,
    clips: Vec<OnceLock<Clip>>,
    /// Bytes of decoded frames that are kept.
    pub decoded: AtomicUsize,
    pub shortest: Box<[f32x4]>,
}

impl Source {
    pub fn load(vfs: &Vfs, name: &str) -> Result<Self, Error> {
        Self::parse(name, vfs.read(name)?, |path| vfs.read(path).ok())
    }

    pub fn parse(
        name: &str,
        bytes: Bytes,
        read: impl Fn(&str) -> Option<Bytes>,
    ) -> Result<Self, Error> {
        let parsed = Parsed::try_new(bytes, |it| Mdl::parse(it)).map_err(Error::damaged(name))?;
        let mdl = parsed.borrow_dependent();
        let ani = Some(&mdl.animation_file).filter(|path| !path.is_empty());
        Ok(Self {
            name: name.to_owned(),
            ani: ani.and_then(|path| read(path)).unwrap_or_default(),
            clips: mdl.animations.iter().map(|_| OnceLock::new()).collect(),
            decoded: AtomicUsize::new(0),
            shortest: lanes::numbers(mdl.bones.len(), |bone| {
                match mdl.bones[bone].raw.flags & BONE_HAS_FIXED_ALIGNMENT {
                    0 => -0.0,
                    _ => 0.0,
                }
            }),
            parsed,
        })
    }

    pub fn mdl(&self) -> &Mdl<'_> {
        self.parsed.borrow_dependent()
    }

    /// One of the file's animations, which must exist.
    pub fn clip(&self, animation: usize) -> &Clip {
        self.clips[animation].get_or_init(|| Clip::new(self, animation))
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}
