//! Writes small models.

use std::sync::Arc;

use formats::mdl::AnimationFlags;
use formats::mdl::raw::{self, Table};
use glam::{Quat, Vec3};
use studio::{Animator, Model};
use zerocopy::{FromZeros, Immutable, IntoBytes};

pub fn zero<T: FromZeros>() -> T {
    T::new_zeroed()
}

/// A position, and a turn about y and then about z, in degrees.
pub type Joint = ([f32; 3], [f32; 2]);

pub fn at(x: f32, y: f32, z: f32) -> Joint {
    ([x, y, z], [0.0; 2])
}

#[derive(Clone, Default)]
pub struct Bone {
    pub name: &'static str,
    pub parent: Option<i32>,
    pub position: [f32; 3],
    /// Its kind, and its record.
    pub procedure: (i32, Vec<u8>),
}

/// Each bone is the child of the one before.
pub fn chain(bones: &[(&'static str, [f32; 3])]) -> Vec<Bone> {
    let bone = |(number, &(name, position)): (i32, _)| Bone {
        name,
        parent: (number > 0).then(|| number - 1),
        position,
        ..Bone::default()
    };
    (0..).zip(bones).map(bone).collect()
}

/// One frame lasts a second.
#[derive(Clone, Default)]
pub struct Animation {
    pub frames: Vec<Vec<Joint>>,
    /// Each with the place of its chain's end.
    pub rules: Vec<(raw::IkRule, [f32; 3])>,
}

pub fn still(pose: &[Joint]) -> Animation {
    Animation {
        frames: vec![pose.to_vec()],
        rules: Vec::new(),
    }
}

#[derive(Clone, Default)]
pub struct Sequence {
    pub name: &'static str,
    pub activity: (&'static str, i32),
    pub flags: u32,
    /// Rows of animations. Parameter 0 chooses the column and 1 the row, each from -1 to 1.
    pub grid: Vec<Vec<Animation>>,
    pub weights: Option<Vec<f32>>,
    pub layers: Vec<raw::Layer>,
    pub locks: Vec<raw::IkLock>,
    /// Their cycles and numbers.
    pub events: Vec<(f32, i32)>,
}

pub fn plain(name: &'static str, animation: Animation) -> Sequence {
    Sequence {
        name,
        grid: vec![vec![animation]],
        ..Sequence::default()
    }
}

#[derive(Default)]
pub struct Plan {
    pub bones: Vec<Bone>,
    pub sequences: Vec<Sequence>,
    /// The first three bones after the root, whose knee points this way.
    pub knee: Option<[f32; 3]>,
    pub include: Option<Box<Plan>>,
    /// The ranges of the flex controllers, and each flex's operations and operands.
    pub controllers: Vec<[f32; 2]>,
    pub rules: Vec<Vec<(i32, u32)>>,
}

/// Each record is added after those that it points to.
struct File(Vec<u8>);

impl File {
    fn list<T: IntoBytes + Immutable>(&mut self, items: &[T]) -> Table {
        let table = Table::new(items.len() as i32, self.0.len() as i32);
        self.0.extend(items.as_bytes());
        table
    }

    fn text(&mut self, text: &str) -> i32 {
        self.list(format!("{text}\0").as_bytes()).offset
    }

    /// `make` is told where its record will lie.
    fn each<I, T: IntoBytes + Immutable>(
        &mut self,
        items: Vec<I>,
        make: impl Fn(i32, I) -> T,
    ) -> Table {
        let table = Table::new(items.len() as i32, self.0.len() as i32);
        for item in items {
            self.list(&[make(self.0.len() as i32, item)]);
        }
        table
    }

    fn bones(&mut self, bones: &[Bone]) -> Table {
        let bones = bones
            .iter()
            .map(|it| (it, self.text(it.name), self.list(&it.procedure.1).offset));
        let bones = bones.collect();
        self.each(bones, |here, (it, name, procedure): (&Bone, _, _)| {
            raw::Bone {
                name_offset: name - here,
                parent: it.parent.unwrap_or(-1),
                position: it.position,
                rotation: [0.0, 0.0, 0.0, 1.0],
                procedure: it.procedure.0,
                procedure_offset: procedure - here,
                ..zero()
            }
        })
    }

    /// Frame by frame, each bone as a rotation of 48 bits and three floats.
    fn frames(&mut self, frames: &[Vec<Joint>]) -> i32 {
        let bones = frames[0].len();
        let table = raw::FrameTable {
            frames_offset: 24 + bones as i32,
            frame_length: 18 * bones as i32,
            ..zero()
        };
        let start = self.list(&[table]).offset;
        self.list(&vec![0x18_u8; bones]);
        for &(position, [y, z]) in frames.iter().flatten() {
            let turn =
                Quat::from_rotation_z(z.to_radians()) * Quat::from_rotation_y(y.to_radians());
            let packed = ((turn.xyz() + 1.0) * Vec3::new(32768.0, 32768.0, 16384.0)).round();
            self.list(&packed.to_array().map(|it| it as u16));
            self.list(&position);
        }
        start
    }

    fn animations(&mut self, sequences: &[Sequence]) -> Table {
        let mut all = Vec::new();
        for sequence in sequences {
            for it in sequence.grid.iter().flatten() {
                let rules = it.rules.iter().map(|&(rule, position)| {
                    let target = raw::Transform {
                        position,
                        rotation: [0.0, 0.0, 0.0, 1.0],
                    };
                    (rule, self.list(&[target; 4]).offset)
                });
                let rules = rules.collect();
                let rules = self.each(rules, |here, (rule, track): (_, i32)| raw::IkRule {
                    plain_track_offset: track - here,
                    ..rule
                });
                all.push((it, sequence.flags, self.frames(&it.frames), rules));
            }
        }
        self.each(all, |here, (it, flags, data, rules)| raw::Animation {
            fps: 1.0,
            flags: flags & AnimationFlags::DELTA.bits() | AnimationFlags::FRAME_BY_FRAME.bits(),
            frames: it.frames.len() as i32,
            data: raw::Location {
                block: 0,
                offset: data - here,
            },
            ik_rules: from(here, rules),
            ..zero()
        })
    }

    fn sequences(&mut self, sequences: &[Sequence], bones: usize) -> Table {
        let (mut all, mut animations) = (Vec::new(), 0_i16..);
        for it in sequences {
            let cells = Vec::from_iter(it.grid.iter().flatten().flat_map(|_| animations.next()));
            let events = self.each(it.events.clone(), |_, (cycle, number)| raw::Event {
                cycle,
                number,
                ..zero()
            });
            let weights = self.list(&it.weights.clone().unwrap_or(vec![1.0; bones]));
            let tables = [
                self.list(&cells),
                events,
                weights,
                self.list(&it.layers),
                self.list(&it.locks),
            ];
            all.push((it, [it.name, it.activity.0].map(|it| self.text(it)), tables));
        }
        self.each(all, |here, (it, [name, activity], tables)| {
            let [blends, events, weights, layers, ik_locks] = tables.map(|it| from(here, it));
            raw::Sequence {
                name_offset: name - here,
                activity_offset: activity - here,
                activity_weight: it.activity.1,
                flags: it.flags,
                grid: [it.grid[0].len() as i32, it.grid.len() as i32],
                pose_parameters: [0, 1],
                pose_starts: [-1.0; 2],
                pose_ends: [1.0; 2],
                fade_in: 0.2,
                fade_out: 0.2,
                bone_weights_offset: weights.offset,
                blends,
                events,
                layers,
                ik_locks,
                ..zero()
            }
        })
    }
}

fn from(here: i32, table: Table) -> Table {
    Table::new(table.count, table.offset - here)
}

impl Plan {
    pub fn bytes(&self) -> Vec<u8> {
        let mut file = File(vec![0; size_of::<raw::Header>()]);
        let [x, y, other] = ["x", "y", "models/other.mdl"].map(|it| file.text(it));
        let links = [1, 2, 3].map(|bone| raw::IkLink {
            bone,
            knee_direction: self.knee.unwrap_or_default(),
            ..zero()
        });
        let links = file.list(&links);
        let step = |_, (operation, operand)| raw::FlexStep { operation, operand };
        let rules =
            Vec::from_iter((0..).zip(self.rules.iter().map(|it| file.each(it.clone(), step))));
        let header = raw::Header {
            magic: raw::MAGIC,
            version: 49,
            hull_mins: [-16.0; 3],
            hull_maxs: [16.0; 3],
            bones: file.bones(&self.bones),
            animations: file.animations(&self.sequences),
            sequences: file.sequences(&self.sequences, self.bones.len()),
            pose_parameters: file.each(vec![x, y], |here, name| raw::PoseParameter {
                name_offset: name - here,
                start: -1.0,
                end: 1.0,
                ..zero()
            }),
            ik_chains: file.each(Vec::from_iter(self.knee), |here, _| raw::IkChain {
                links: from(here, links),
                ..zero()
            }),
            include_models: file.each(Vec::from_iter(&self.include), |here, _| raw::IncludeModel {
                path_offset: other - here,
                ..zero()
            }),
            flex_names: file.each(rules.clone(), |here, _| x - here),
            flex_controllers: file.each(self.controllers.clone(), |_, [min, max]| {
                raw::FlexController { min, max, ..zero() }
            }),
            flex_rules: file.each(rules, |here, (flex, steps)| raw::FlexRule {
                flex,
                steps: from(here, steps),
            }),
            ..zero()
        };
        header.write_to_prefix(&mut file.0).unwrap();
        file.0
    }

    pub fn animator(&self) -> Animator {
        let include = |_: &str| Some(self.include.as_ref()?.bytes().into());
        let model = Model::from_files("models/own.mdl", self.bytes().into(), include);
        Animator::new(Arc::new(model.unwrap()))
    }
}
