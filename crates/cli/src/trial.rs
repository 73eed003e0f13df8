//! Does to a stranger's models and textures what the workers would, in a process that can be lost.

use std::sync::Arc;

use anyhow::{Context, Result};
use formats::phy::Phy;
use formats::vtf::Vtf;
use formats::vtx::Vtx;
use formats::vvd::Vvd;
use studio::{Animator, Model};
use vfs::Vfs;

const LEVELS_OF_DETAIL: usize = 8;
const MOST_SEQUENCES: usize = 512;

pub fn try_all(vfs: &Vfs) -> Result<()> {
    if let Some(failure) = vfs.failures().first() {
        anyhow::bail!("{failure}");
    }
    for path in ["models", "materials"]
        .into_iter()
        .flat_map(|it| vfs.walk(it))
    {
        try_file(vfs, &path).with_context(|| path.clone())?;
    }
    Ok(())
}

fn try_file(vfs: &Vfs, path: &str) -> Result<()> {
    match path.rsplit_once('.') {
        Some((stem, "mdl")) => try_model(vfs, path, stem)?,
        Some((_, "phy")) => drop(Phy::parse(&vfs.read(path)?)?),
        Some((_, "vtf")) => _ = Vtf::parse(&vfs.read(path)?)?,
        _ => {}
    }
    Ok(())
}

fn try_model(vfs: &Vfs, path: &str, stem: &str) -> Result<()> {
    let model = Arc::new(Model::load(vfs, path)?);
    let read = |kind: &str| vfs.read(&format!("{stem}.{kind}"));
    let triangles = ["dx90.vtx", "vtx", "dx80.vtx", "sw.vtx"]
        .into_iter()
        .find_map(|it| read(it).ok());
    if let Some(vtx) = triangles {
        let vvd = read("vvd")?;
        let (vvd, vtx) = (Vvd::parse(&vvd)?, Vtx::parse(&vtx)?);
        for level in 0..LEVELS_OF_DETAIL {
            model.mdl().geometry(&vvd, &vtx, level)?;
        }
    }
    let mut animator = Animator::new(model.clone());
    for sequence in 0..model.sequences.len().min(MOST_SEQUENCES) {
        animator.switch(sequence);
        animator.advance(0.25, |_| {});
        animator.pose(sequence as f64 * 0.02);
    }
    Ok(())
}
