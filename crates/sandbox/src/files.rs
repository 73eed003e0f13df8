//! Which files a worker can open: Landlock.

use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd,
    Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetError, Scope, make_bitflags,
};

use crate::{Error, Grants, Policy, limits};

const READ: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | ReadDir});
const DEVICE: BitFlags<AccessFs> =
    make_bitflags!(AccessFs::{ReadFile | ReadDir | WriteFile | IoctlDev});
/// No links and no special files, which could mislead whoever cleans the folder.
const CACHE: BitFlags<AccessFs> = make_bitflags!(AccessFs::{
    ReadFile | ReadDir | WriteFile | Truncate | MakeReg | MakeDir | RemoveFile | RemoveDir
});

/// Landlock's first version is required. What later ones add is a second line behind seccomp.
fn ruleset(connects: bool) -> Result<RulesetCreated, RulesetError> {
    let network = match connects {
        true => AccessNet::BindTcp.into(),
        false => AccessNet::from_all(ABI::V4),
    };
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V1))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(ABI::V5))?
        .handle_access(network)?
        .scope(Scope::Signal)?
        .create()
}

/// Whether this kernel can confine at all, so that the broker can refuse before starting anything.
pub fn check_support() -> Result<(), Error> {
    ruleset(false)
        .map_err(|_| Error("Landlock is missing or off; it needs Linux 5.13".to_owned()))?;
    crate::calls::check_support()
}

impl Policy {
    /// Sets the limits and closes the file system, for the calling thread and those it starts.
    pub fn restrict_files(&self, grants: &Grants) -> Result<(), Error> {
        let private: Vec<PathBuf> = (grants.private.iter())
            .filter_map(|folder| folder.canonicalize().ok())
            .collect();
        let mut rules = Rules(ruleset(self.connects()).map_err(Error::during("Landlock"))?);
        let content = grants.content.iter().filter(|_| self.reads_content);
        for path in self
            .reads
            .iter()
            .flat_map(|p| expand(p))
            .chain(content.cloned())
        {
            if let Ok(path) = path.canonicalize() {
                rules.read_except(&path, &private)?;
            }
        }
        for path in self.devices.iter().flat_map(|pattern| expand(pattern)) {
            rules.allow(&path, DEVICE)?;
        }
        for folder in grants.cache.iter().chain(&grants.storage) {
            rules.allow(folder, CACHE)?;
        }
        limits::apply(self)?;
        rules.0.restrict_self().map_err(Error::during("Landlock"))?;
        Ok(())
    }
}

struct Rules(RulesetCreated);

impl Rules {
    /// A path that does not exist is passed over: the tables list many that are optional.
    fn allow(&mut self, path: &Path, mut access: BitFlags<AccessFs>) -> Result<(), Error> {
        let Ok(opened) = PathFd::new(path) else {
            return Ok(());
        };
        if !path.is_dir() {
            access &= AccessFs::from_file(ABI::V5);
        }
        (&mut self.0)
            .add_rule(PathBeneath::new(opened, access))
            .map_err(Error::during("Landlock"))?;
        Ok(())
    }

    /// Landlock cannot take back part of a tree, so a folder with a private one inside is granted
    /// entry by entry.
    fn read_except(&mut self, path: &Path, private: &[PathBuf]) -> Result<(), Error> {
        if private.iter().any(|closed| closed == path) {
            return Ok(());
        }
        if !private.iter().any(|closed| closed.starts_with(path)) {
            return self.allow(path, READ);
        }
        self.allow(path, AccessFs::ReadDir.into())?;
        let entries = path.read_dir().into_iter().flatten().flatten();
        entries
            .filter(|entry| !entry.path().is_symlink())
            .try_for_each(|entry| self.read_except(&entry.path(), private))
    }
}

/// The paths that a table's entry stands for: `$VARIABLE/rest`, `prefix*`, or itself.
fn expand(pattern: &str) -> Vec<PathBuf> {
    if let Some(variable) = pattern.strip_prefix('$') {
        let mut parts = variable.splitn(2, '/');
        let value = parts.next().and_then(std::env::var_os);
        let mut path = PathBuf::from(value.unwrap_or_default());
        if !path.is_absolute() {
            return Vec::new();
        }
        path.extend(parts);
        return vec![path];
    }
    let Some(prefix) = pattern.strip_suffix('*') else {
        return vec![pattern.into()];
    };
    let folder = Path::new(prefix).parent().and_then(|p| p.read_dir().ok());
    (folder.into_iter().flatten().flatten())
        .map(|entry| entry.path())
        .filter(|path| path.to_string_lossy().starts_with(prefix))
        .collect()
}
