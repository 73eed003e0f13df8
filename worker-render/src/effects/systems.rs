//! The particle systems that are playing, and the files that define them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use collision::{Bounds, mask};
use formats::pcf::Pcf;
use glam::Vec3;
use particles::{ControlPoint, Library, Surroundings, System};
use shm_protocol::effects::{EffectId, NAME_LIMIT, Particles};
use shm_protocol::status::Activity;

use crate::assets::{Assets, Content, Loaded, MaterialIndex, ModelIndex, Usage};
use crate::map::Map;

const SYSTEM_LIMIT: usize = 768;
const BURST_LIMIT: usize = 256;
/// Alive at once, in all systems.
const PARTICLE_LIMIT: usize = 20_000;
const FILE_LIMIT: usize = 1024;
const REPORT_LIMIT: usize = 256;
/// An endless system that is under way has played for this many half seconds.
const HEAD_START: usize = 8;
/// How many particles and layers the head starts of one frame may move on by half a second.
const HEAD_START_WORK: usize = HEAD_START * PARTICLE_LIMIT;

/// In seconds, how long a system that nobody sees may stand still before it catches up.
const LONGEST_REST: f32 = 0.1;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    /// Numbered in order of arrival.
    Burst(u64),
    Kept(EffectId),
}

pub struct Playing {
    pub system: System,
    /// For each of its layers.
    pub looks: Vec<(Option<MaterialIndex>, Option<ModelIndex>)>,
    pub bounds: Bounds,
    /// Whether it has been drawn since it last moved on, and the seconds that it is behind.
    pub is_seen: bool,
    behind: f32,
    wanted: Particles,
}

#[derive(Default)]
pub struct Systems {
    pub playing: BTreeMap<Key, Playing>,
    /// For the library.
    waiting: BTreeMap<Key, Particles>,
    bursts: u64,
    library: Library,
    has_manifests: bool,
    /// The realm's files, and how many of them have been read.
    files: Vec<String>,
    files_read: usize,
    arriving: Option<Arc<Mutex<Option<Library>>>>,
    reported: BTreeSet<Arc<str>>,
}

struct Stage<'a>(Option<&'a Map>);

impl Surroundings for Stage<'_> {
    fn trace(&self, from: Vec3, to: Vec3) -> Option<(Vec3, Vec3)> {
        let world = self
            .0?
            .lights
            .obstacles
            .as_ref()
            .filter(|_| (to - from).is_finite())?;
        let trace = world.trace_ray(from, to, mask::SOLID);
        trace.hit().then_some((trace.end, trace.normal))
    }

    fn light(&self, at: Vec3) -> Vec3 {
        super::light_at(self.0, at)
    }
}

fn points(particles: &Particles) -> impl Iterator<Item = ControlPoint> {
    particles
        .points
        .iter()
        .map(|&(origin, rotation)| ControlPoint { origin, rotation })
}

impl Systems {
    /// Keeps the definitions.
    pub fn stop_all(&mut self) {
        self.playing.clear();
        self.waiting.clear();
    }

    /// After the mounts have changed.
    pub fn read_again(&mut self) {
        (self.has_manifests, self.files_read) = (false, 0);
    }

    pub fn add_file(&mut self, path: &str) {
        if self.files.len() < FILE_LIMIT
            && path.len() <= NAME_LIMIT
            && self.files.iter().all(|it| it != path)
        {
            self.files.push(path.to_owned());
        }
    }

    pub fn remove(&mut self, key: Key) {
        self.playing.remove(&key);
        self.waiting.remove(&key);
    }

    /// The oldest burst makes room.
    pub fn burst(&mut self, particles: &Particles) {
        self.remove(Key::Burst(self.bursts.wrapping_sub(BURST_LIMIT as u64)));
        self.waiting
            .insert(Key::Burst(self.bursts), particles.clone());
        self.bursts += 1;
    }

    pub fn set(&mut self, key: Key, wanted: &Particles) {
        let carries_on = |it: &&mut Playing| {
            it.wanted.name == wanted.name && it.wanted.is_emitting >= wanted.is_emitting
        };
        if let Some(playing) = self.playing.get_mut(&key).filter(carries_on) {
            playing.system.steer(points(wanted));
            playing.wanted.is_emitting = wanted.is_emitting;
            if !wanted.is_emitting {
                playing.system.stop();
            }
            return;
        }
        self.remove(key);
        if wanted.is_emitting
            && self.playing.len() + self.waiting.len() < SYSTEM_LIMIT + BURST_LIMIT
        {
            self.waiting.insert(key, wanted.clone());
        }
    }

    /// Reads the files once a system is wanted, and starts what has waited for them.
    pub fn prepare(&mut self, map_name: &str, map: Option<&Map>, assets: &mut Assets) {
        if let Some(library) = self.arriving.as_ref().and_then(|it| it.lock().ok()?.take()) {
            (self.library, self.arriving) = (library, None);
        }
        if self.waiting.is_empty() || self.arriving.is_some() {
            return;
        }
        if !self.has_manifests || self.files_read < self.files.len() {
            return self.read(map_name, assets);
        }
        let (mut room, mut work) = (self.room(), HEAD_START_WORK);
        for (key, wanted) in std::mem::take(&mut self.waiting) {
            let seed = match key {
                Key::Burst(number) => !number,
                Key::Kept(id) => id.0.into(),
            };
            let Some(mut system) = System::new(&self.library, &wanted.name, seed) else {
                if self.reported.len() < REPORT_LIMIT && self.reported.insert(wanted.name.clone()) {
                    tracing::warn!(
                        "missing particle system {}: no particle file that is mounted has it",
                        wanted.name
                    );
                }
                continue;
            };
            system.steer(points(&wanted));
            if wanted.is_under_way && system.is_endless() {
                head_start(&mut system, map, &mut room, &mut work);
            }
            let looks = system.layers().map(|layer| {
                let material = layer
                    .material()
                    .map(|name| assets.material(name, Usage::Surface));
                (material, layer.model().map(|path| assets.model_named(path)))
            });
            let (looks, bounds) = (looks.collect(), Bounds::POINT);
            self.playing.insert(
                key,
                Playing {
                    system,
                    looks,
                    bounds,
                    is_seen: true,
                    behind: 0.0,
                    wanted,
                },
            );
        }
    }

    fn read(&mut self, map_name: &str, assets: &mut Assets) {
        let file_name = map_name.rsplit('/').next().unwrap_or_default();
        let map = (!self.has_manifests).then(|| file_name.trim_end_matches(".bsp").to_owned());
        let (files, slot) = (
            self.files[self.files_read..].to_vec(),
            Arc::clone(self.arriving.insert(Arc::default())),
        );
        let mut library = if self.has_manifests {
            self.library.clone()
        } else {
            self.library.emptied()
        };
        (self.has_manifests, self.files_read) = (true, self.files.len());
        assets.loader.run(move |content| {
            let listed = map
                .map(|map| particles::manifest_files(&map, |path| content.files.read(path).ok()));
            // Manifests name the files of other games too.
            let listed = listed
                .into_iter()
                .flatten()
                .filter(|path| content.files.exists(path));
            for path in listed.chain(files) {
                if let Err(error) = add_file(&mut library, content, &path) {
                    tracing::warn!("the particles of {path} cannot be read: {error:#}");
                }
            }
            if let Ok(mut slot) = slot.lock() {
                *slot = Some(library);
            }
            Loaded::Nothing
        });
    }

    fn room(&self) -> usize {
        PARTICLE_LIMIT.saturating_sub(self.playing.values().map(|it| it.system.count()).sum())
    }

    /// If it `is_thrifty`, the systems that are out of sight move in longer steps.
    pub fn advance(&mut self, seconds: f32, map: Option<&Map>, is_thrifty: bool) {
        let mut room = self.room();
        self.playing.retain(|key, playing| {
            playing.behind += seconds.max(0.0);
            let may_rest = is_thrifty && !playing.is_seen && playing.system.count() > 0;
            if playing.behind == 0.0 || may_rest && playing.behind < LONGEST_REST {
                return true;
            }
            playing.is_seen = false;
            let seconds = std::mem::take(&mut playing.behind);
            playing.system.advance(seconds, &Stage(map), &mut room);
            playing.bounds = Bounds::around(playing.system.layers().flat_map(|it| it.extent()));
            matches!(key, Key::Kept(_)) || !playing.system.is_finished()
        });
    }
}

/// Takes the particles that live on from `room`, and stops early when the `work` is used up.
fn head_start(system: &mut System, map: Option<&Map>, room: &mut usize, work: &mut usize) {
    let _busy = runtime::busy(Activity::Loading);
    for _ in 0..HEAD_START {
        if *work == 0 {
            return;
        }
        let (before, mut left) = (system.count(), *room);
        system.advance(0.5, &Stage(map), &mut left);
        let born = *room - left;
        *work = work.saturating_sub(before + born + system.layers().count());
        *room = (*room + before).saturating_sub(system.count());
    }
}

fn add_file(library: &mut Library, content: &Content, path: &str) -> anyhow::Result<()> {
    let (file, _breadcrumb) = content.read(path)?;
    for function in library.add(&Pcf::parse(&file)?) {
        tracing::warn!(
            "the particle function \"{function}\" is not supported; effects in {path} may look wrong"
        );
    }
    Ok(())
}
