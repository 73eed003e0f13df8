//! A pose's bones in a message. They are most of a crowd's bytes, so each is copied whole.

use std::fmt;

use glam::Affine3A;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserializer, Serialize, Serializer};

use crate::spare;

/// Lists go from one model to another, and would grow again for each larger skeleton.
const USUAL_BONES: usize = 80;

struct Bone([f32; 12]);

impl Serialize for Bone {
    #[inline]
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(bytemuck::bytes_of(&self.0))
    }
}

pub(super) fn serialize<S: Serializer>(bones: &[Affine3A], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(bones.iter().map(|it| Bone(it.to_cols_array())))
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Affine3A>, D::Error> {
    struct Bones;
    impl<'de> Visitor<'de> for Bones {
        type Value = Vec<Affine3A>;

        fn expecting(&self, to: &mut fmt::Formatter) -> fmt::Result {
            to.write_str("a list of bones")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Self::Value, A::Error> {
            let count = from.size_hint().unwrap_or(1);
            let mut bones = if count == 0 {
                Vec::new()
            } else {
                spare::list()
            };
            if count >= USUAL_BONES / 4 {
                bones.reserve(USUAL_BONES);
            }
            while let Some(bytes) = from.next_element::<&[u8]>()? {
                let numbers = bytemuck::try_pod_read_unaligned(bytes);
                let numbers = numbers.map_err(|_| Error::invalid_length(bytes.len(), &self))?;
                bones.push(Affine3A::from_cols_array(&numbers));
            }
            Ok(bones)
        }
    }
    from.deserialize_seq(Bones)
}
