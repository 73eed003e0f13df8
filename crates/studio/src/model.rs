//! A model with its include models merged in, bones and all else matched by name.

use std::sync::Arc;

use formats::mdl::{AnimationFlags, Mdl, ModelFlags, raw};
use glam::{Affine3A, Vec3};
use rustc_hash::FxHashMap;
use vfs::{Bytes, Error, Vfs};
use wide::f32x4;

use crate::ik::Chain;
use crate::joint::Joint;
use crate::lanes::{self, Four, LANES};
use crate::sequence::finite;
use crate::source::Source;
use crate::{Face, HitboxSet, Parameter, Sequence};

const FILE_LIMIT: usize = 128;
const SEQUENCE_LIMIT: usize = 1 << 14;
/// Of attachments, of pose parameters and of IK chains.
const LIST_LIMIT: usize = 255;

#[derive(Debug, Clone)]
pub struct Bone {
    pub name: String,
    /// It comes before its children.
    pub parent: Option<usize>,
    /// The part of the ragdoll that it moves with.
    pub solid: Option<usize>,
    pub model_to_bone: Affine3A,
    pub flags: u32,
    pub contents: u32,
    pub surface_property: String,
}

#[derive(Debug, Clone)]
pub struct Attachment {
    pub name: String,
    pub bone: usize,
    pub to_bone: Affine3A,
    /// It follows its bone's position, but keeps the world's axes.
    pub is_world_aligned: bool,
}

/// A body group: one of its submodels is drawn at a time.
#[derive(Debug, Clone)]
pub struct BodyPart {
    pub name: String,
    pub submodels: Vec<String>,
    /// What one step of this part adds to an entity's body number.
    pub base: u32,
}

impl BodyPart {
    pub fn selected(&self, body: u32) -> usize {
        (body / self.base) as usize % self.submodels.len().max(1)
    }

    /// The body number with another of this part's submodels, if there is such a one.
    pub fn select(&self, body: u32, submodel: usize) -> u32 {
        let steps = |submodel: usize| self.base.wrapping_mul(submodel as u32);
        match submodel < self.submodels.len() {
            true => (body.wrapping_sub(steps(self.selected(body)))).wrapping_add(steps(submodel)),
            false => body,
        }
    }
}

/// One of a model's files, and what its numbers mean in the model.
#[derive(Debug)]
pub(crate) struct Part {
    pub source: Arc<Source>,
    /// For each of the model's bones, the file's.
    pub theirs: Vec<Option<usize>>,
    /// The same as offsets for [`lanes::gather`]. `None` where the bones are in the same places.
    pub offsets: Option<Vec<[usize; LANES]>>,
    /// For each of the file's bones, pose parameters and sequences, the model's.
    pub bones: Vec<Option<usize>>,
    pub parameters: Vec<Option<usize>>,
    pub sequences: Vec<Option<usize>>,
}

#[derive(Debug)]
pub struct Model {
    pub name: String,
    pub bones: Vec<Bone>,
    pub attachments: Vec<Attachment>,
    pub hitbox_sets: Vec<HitboxSet>,
    /// In the order that servers number them.
    pub sequences: Vec<Sequence>,
    pub parameters: Vec<Parameter>,
    pub body_parts: Vec<BodyPart>,
    pub face: Face,
    pub hull: (Vec3, Vec3),
    pub view_bounds: (Vec3, Vec3),
    pub eye_position: Vec3,
    pub skins: usize,
    /// Its vertices are already where they are drawn.
    pub is_static: bool,
    /// The include models that could not be read.
    pub lacking: Vec<String>,
    pub(crate) parts: Vec<Part>,
    pub(crate) rest_pose: Vec<Four>,
    pub(crate) shortest: Box<[f32x4]>,
    pub(crate) chains: Vec<Option<Chain>>,
    /// The sequences that always play, and the locks that hold while they are added.
    pub(crate) autoplay: Vec<usize>,
    pub(crate) autoplay_locks: Vec<raw::IkLock>,
    rest: Vec<Affine3A>,
    sequence_names: FxHashMap<String, usize>,
    activities: FxHashMap<String, Vec<usize>>,
}

fn named<'a>(mut names: impl Iterator<Item = &'a String>, name: &str) -> Option<usize> {
    names.position(|it| it.eq_ignore_ascii_case(name))
}

/// Looks up a name in any case among lower-case keys, without allocating for one of usual length.
fn look_up<'a, T>(table: &'a FxHashMap<String, T>, name: &str) -> Option<&'a T> {
    let mut buffer = [0; 96];
    let Some(lower) = buffer.get_mut(..name.len()) else {
        return table.get(&name.to_ascii_lowercase());
    };
    lower.copy_from_slice(name.as_bytes());
    lower.make_ascii_lowercase();
    table.get(str::from_utf8(lower).ok()?)
}

impl Model {
    /// Reads a model and its include models. [`crate::Models`] does so only once.
    pub fn load(vfs: &Vfs, name: &str) -> Result<Self, Error> {
        Self::from_files(name, vfs.read(name)?, |path| vfs.read(path).ok())
    }

    /// The same from the bytes of an `.mdl`, with `read` to find the files that it names.
    pub fn from_files(
        name: &str,
        mdl: Bytes,
        read: impl Fn(&str) -> Option<Bytes>,
    ) -> Result<Self, Error> {
        let own = Arc::new(Source::parse(name, mdl, &read)?);
        let include = |path: &str| Source::parse(path, read(path)?, &read).ok().map(Arc::new);
        Ok(Self::merge(own, include))
    }

    pub(crate) fn merge(own: Arc<Source>, open: impl Fn(&str) -> Option<Arc<Source>>) -> Self {
        let mut model = Self::bare(&own);
        // Depth first, each file once, which also ends a circle of includes.
        let (mut waiting, mut met) = (Vec::new(), vec![normal(&own.name)]);
        let mut next = Some(own);
        loop {
            if let Some(source) = next.take() {
                let includes = source.mdl().include_models.iter().take(FILE_LIMIT);
                waiting.extend(includes.rev().map(|path| normal(path)));
                model.include(source);
            }
            let Some(path) = waiting.pop().filter(|_| met.len() < FILE_LIMIT) else {
                break;
            };
            if !met.contains(&path) {
                next = open(&path);
                model.lacking.extend(next.is_none().then(|| path.clone()));
                met.push(path);
            }
        }
        for (index, sequence) in model.sequences.iter().enumerate() {
            if sequence.flags.contains(AnimationFlags::AUTOPLAY) {
                model.autoplay.push(index);
            }
            if !sequence.activity.is_empty() {
                let activity = sequence.activity.to_ascii_lowercase();
                model.activities.entry(activity).or_default().push(index);
            }
        }
        model
    }

    /// All that include models do not add to.
    fn bare(own: &Source) -> Self {
        let mdl = own.mdl();
        let joints: Vec<Joint> = mdl.bones.iter().map(|it| it.rest_pose().into()).collect();
        let mut rest: Vec<Affine3A> = Vec::new();
        for (bone, joint) in mdl.bones.iter().zip(&joints) {
            let matrix = bone.parent.map_or(Affine3A::IDENTITY, |it| rest[it]) * joint.matrix();
            rest.push(sound(matrix));
        }
        let bone = |bone: &formats::mdl::Bone| Bone {
            name: bone.name.to_string(),
            parent: bone.parent,
            solid: usize::try_from(bone.raw.physics_solid).ok(),
            model_to_bone: sound(bone.model_to_bone()),
            flags: bone.raw.flags,
            contents: bone.raw.contents,
            surface_property: bone.surface_property.to_string(),
        };
        let body_part = |part: &formats::mdl::BodyPart| BodyPart {
            name: part.name.to_string(),
            submodels: part
                .submodels
                .iter()
                .map(|it| it.name.to_string())
                .collect(),
            base: part.raw.base.max(1).unsigned_abs(),
        };
        let corners = |(mins, maxs): (Vec3, Vec3)| (mins.map(finite), maxs.map(finite));
        let chains = mdl.ik_chains.iter().take(LIST_LIMIT);
        Self {
            name: own.name.clone(),
            bones: mdl.bones.iter().map(bone).collect(),
            attachments: Vec::new(),
            hitbox_sets: mdl.hitbox_sets.iter().map(HitboxSet::new).collect(),
            sequences: Vec::new(),
            parameters: Vec::new(),
            body_parts: mdl.body_parts.iter().map(body_part).collect(),
            face: Face::new(&mdl.face),
            hull: corners(mdl.hull()),
            view_bounds: corners(mdl.view_bounds()),
            eye_position: Vec3::from(mdl.header.eye_position).map(finite),
            skins: mdl.skin_count(),
            is_static: mdl.flags().contains(ModelFlags::STATIC_PROP),
            lacking: Vec::new(),
            parts: Vec::new(),
            rest_pose: lanes::pack(&joints),
            shortest: own.shortest.clone(),
            chains: chains.map(|chain| Chain::new(chain.links)).collect(),
            autoplay: Vec::new(),
            autoplay_locks: Vec::new(),
            rest,
            sequence_names: FxHashMap::default(),
            activities: FxHashMap::default(),
        }
    }

    fn include(&mut self, source: Arc<Source>) {
        let mdl = source.mdl();
        let (part, is_own) = (self.parts.len(), self.parts.is_empty());
        let bones = mdl.bones.iter().enumerate();
        let bones: Vec<_> = bones
            .map(|(index, it)| is_own.then_some(index).or_else(|| self.bone(&it.name)))
            .collect();
        let theirs: Vec<_> = (0..self.bones.len())
            .map(|bone| bones.iter().position(|&it| it == Some(bone)))
            .collect();
        let offset = |bone: usize| lanes::offset(theirs.get(bone).copied().flatten().unwrap_or(0));
        let offsets = (0..theirs.len()).step_by(LANES);
        let offsets = offsets.map(|first| std::array::from_fn(|lane| offset(first + lane)));
        let is_in_place = (0..)
            .zip(&theirs)
            .all(|(ours, it)| it.is_none_or(|it| it == ours));

        self.include_attachments(mdl, &bones, is_own);
        self.include_ik(mdl);
        let parameters = mdl.pose_parameters.iter().take(LIST_LIMIT);
        let parameters = parameters
            .map(|it| self.include_parameter(it, is_own))
            .collect();
        self.parts.push(Part {
            source: source.clone(),
            offsets: (!is_in_place).then(|| offsets.collect()),
            theirs,
            bones,
            parameters,
            sequences: Vec::new(),
        });
        let first_new = self.sequences.len();
        let sequences = (0..mdl.sequences.len().min(SEQUENCE_LIMIT))
            .map(|local| self.include_sequence(Sequence::new(&self.parts, part, local), first_new));
        self.parts[part].sequences = sequences.collect();
    }

    /// An earlier file's sequence hides a later one of its name, unless it is only declared.
    fn include_sequence(&mut self, sequence: Sequence, first_new: usize) -> Option<usize> {
        let name = sequence.name.to_ascii_lowercase();
        let index = self.sequences.len();
        match self.sequence_names.get(&name) {
            Some(&earlier) if earlier < first_new => {
                if (self.sequences[earlier].flags).contains(AnimationFlags::DECLARED_ONLY) {
                    self.sequences[earlier] = sequence;
                }
                Some(earlier)
            }
            _ if index == SEQUENCE_LIMIT => None,
            _ => {
                self.sequence_names.entry(name).or_insert(index);
                self.sequences.push(sequence);
                Some(index)
            }
        }
    }

    /// A pose parameter that several files have covers the ranges of them all.
    fn include_parameter(
        &mut self,
        found: &formats::mdl::PoseParameter,
        is_own: bool,
    ) -> Option<usize> {
        let [start, end, wrap] = [found.raw.start, found.raw.end, found.raw.wrap].map(finite);
        if let Some(index) = self.parameter(&found.name).filter(|_| !is_own) {
            let known = &mut self.parameters[index];
            let ends = [known.start, known.end, start, end];
            known.start = ends.into_iter().fold(start, f32::min);
            known.end = ends.into_iter().fold(end, f32::max);
            return Some(index);
        }
        let (index, name) = (self.parameters.len(), found.name.to_string());
        let parameter = Parameter {
            name,
            start,
            end,
            wrap,
        };
        (index < LIST_LIMIT).then(|| self.parameters.push(parameter))?;
        Some(index)
    }

    fn include_attachments(&mut self, mdl: &Mdl, bones: &[Option<usize>], is_own: bool) {
        const WORLD_ALIGNED: u32 = 1 << 16;
        for found in mdl.attachments.iter().take(LIST_LIMIT) {
            if let Some(bone) = bones[found.bone]
                && (is_own || self.attachment(&found.name).is_none())
                && self.attachments.len() < LIST_LIMIT
            {
                self.attachments.push(Attachment {
                    name: found.name.to_string(),
                    bone,
                    to_bone: sound(found.to_bone()),
                    is_world_aligned: found.raw.flags & WORLD_ALIGNED != 0,
                });
            }
        }
    }

    /// Chains are matched by their order.
    fn include_ik(&mut self, mdl: &Mdl) {
        for lock in mdl.ik_locks.iter().take(self.chains.len()) {
            if !(self.autoplay_locks.iter()).any(|it| it.chain == lock.chain) {
                self.autoplay_locks.push(*lock);
            }
        }
        for (ours, theirs) in self.chains.iter_mut().zip(&mdl.ik_chains) {
            if let (Some(ours), Some(theirs)) = (ours, Chain::new(theirs.links)) {
                ours.knee = ours.knee.or(theirs.knee);
            }
        }
    }

    /// The model's own file: its materials, key values, mass and so on.
    pub fn mdl(&self) -> &Mdl<'_> {
        self.parts[0].source.mdl()
    }

    /// Its own file, then those of its include models.
    pub fn files(&self) -> impl Iterator<Item = &Mdl<'_>> {
        self.parts.iter().map(|part| part.source.mdl())
    }

    /// From each bone's space to the model's, in the pose that the mesh was modelled in.
    pub fn rest(&self) -> &[Affine3A] {
        &self.rest
    }

    pub fn bone(&self, name: &str) -> Option<usize> {
        named(self.bones.iter().map(|it| &it.name), name)
    }

    pub fn attachment(&self, name: &str) -> Option<usize> {
        named(self.attachments.iter().map(|it| &it.name), name)
    }

    pub fn parameter(&self, name: &str) -> Option<usize> {
        named(self.parameters.iter().map(|it| &it.name), name)
    }

    pub fn sequence(&self, name: &str) -> Option<usize> {
        look_up(&self.sequence_names, name).copied()
    }

    /// The sequences of an activity such as `ACT_WALK`.
    pub fn activity(&self, name: &str) -> &[usize] {
        look_up(&self.activities, name).map_or(&[], Vec::as_slice)
    }

    /// One of an activity's sequences. Over all seeds, each comes as often as its weight says.
    pub fn select(&self, activity: &str, seed: u32) -> Option<usize> {
        let choices = self.activity(activity);
        let weight = |&sequence: &usize| u64::from(self.sequences[sequence].activity_weight);
        let mut left = u64::from(seed) % choices.iter().map(weight).sum::<u64>().max(1);
        let chosen = (choices.iter()).find(|it| {
            let is_chosen = left < weight(it);
            left = left.saturating_sub(weight(it));
            is_chosen
        });
        chosen.or(choices.first()).copied()
    }
}

pub(crate) fn normal(path: &str) -> String {
    vfs::normalize(path).unwrap_or_default().into_owned()
}

fn sound(matrix: Affine3A) -> Affine3A {
    if matrix.is_finite() {
        matrix
    } else {
        Affine3A::IDENTITY
    }
}
