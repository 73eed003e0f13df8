//! A material's parameters as they are now, after scripts and proxies have changed them.

use formats::{text, vmt};
use glam::{Affine2, Vec3, Vec4};
use rustc_hash::FxHashMap;

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Number(f32),
    Vector(Vec4),
    Transform(Affine2),
    /// As it would be written in the material's file: a texture's name, or any of the above.
    Text(String),
}

impl Value {
    /// `None` for a name.
    pub fn of(material: &vmt::Material, name: &str) -> Option<Self> {
        let written = material.text(name)?;
        if let Some(transform) = material.transform(name) {
            return Some(Self::Transform(transform));
        }
        // A script's matrix, by rows.
        if let Ok([a, b, _, x, c, d, _, y, ..]) =
            <[f32; 16]>::try_from(Vec::from_iter(text::numbers(written)))
        {
            return Some(Self::Transform(Affine2::from_cols_array(&[
                a, c, b, d, x, y,
            ])));
        }
        let scale = if written.starts_with('{') { 255.0 } else { 1.0 };
        let mut numbers = text::numbers(written).map(|number| number / scale);
        let first = numbers.next()?;
        Some(match [(); 3].map(|()| numbers.next()) {
            [Some(y), z, w] => Self::Vector([first, y, z.unwrap_or(0.0), w.unwrap_or(0.0)].into()),
            _ => Self::Number(first),
        })
    }
}

/// By lower-case name, `$` included.
#[derive(Debug, Clone, Default)]
pub struct Values(FxHashMap<Box<str>, Value>);

impl Values {
    pub fn of(material: &vmt::Material) -> Self {
        let value = |name: &String| Some((name.as_str().into(), Value::of(material, name)?));
        Self(material.params.keys().filter_map(value).collect())
    }

    pub fn extend(&mut self, newer: Self) {
        self.0.extend(newer.0);
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    /// Allocates only for a new name.
    pub fn set(&mut self, name: &str, value: Value) {
        match self.0.get_mut(name) {
            Some(old) => *old = value,
            None => drop(self.0.insert(name.into(), value)),
        }
    }

    /// A number stands for all four parts. What is not finite counts as absent.
    pub fn vector(&self, name: &str) -> Option<Vec4> {
        let vector = match *self.0.get(name)? {
            Value::Number(number) => Vec4::splat(number),
            Value::Vector(vector) => vector,
            Value::Transform(_) | Value::Text(_) => return None,
        };
        vector.is_finite().then_some(vector)
    }

    pub fn number(&self, name: &str) -> Option<f32> {
        Some(self.vector(name)?.x)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.number(name).is_some_and(|value| value.trunc() != 0.0)
    }

    /// White if it is absent.
    pub fn tint(&self, name: &str) -> Vec3 {
        self.vector(name).map_or(Vec3::ONE, Vec4::truncate)
    }

    pub fn transform(&self, name: &str) -> Option<Affine2> {
        match self.0.get(name)? {
            Value::Transform(transform) if transform.is_finite() => Some(*transform),
            _ => None,
        }
    }
}
