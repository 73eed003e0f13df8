//! An entity's props, all of them, found by name.

use std::marker::PhantomData;

use glam::Vec3;
use shm_protocol::feed::Scalar;

use super::EntityHandle;

/// No honest number is larger, and arithmetic on those that pass cannot overflow.
const NUMBER_LIMIT: f32 = 1.0e6;
/// Several times what the largest real class has.
const VALUE_LIMIT: usize = 1 << 13;
const ELEMENT_BITS: u32 = 16;

/// The hash of a prop's name, with the number of an element below it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(u64);

impl Key {
    pub const fn named(name: &str) -> Self {
        // FNV-1a. A server that finds a collision only confuses its own props.
        let (mut hash, mut at) = (0xCBF2_9CE4_8422_2325_u64, 0);
        while at < name.len() {
            hash = (hash ^ name.as_bytes()[at] as u64).wrapping_mul(0x0100_0000_01B3);
            at += 1;
        }
        Self(hash << ELEMENT_BITS)
    }

    pub const fn at(self, element: usize) -> Self {
        let last = u16::MAX as usize;
        let element = if element < last { element } else { last };
        Self(self.0 >> ELEMENT_BITS << ELEMENT_BITS | element as u64)
    }

    pub const fn element(self) -> usize {
        self.0 as u16 as usize
    }
}

/// A prop's name and the type that it is read as.
#[derive(Debug)]
pub struct Prop<T> {
    pub key: Key,
    read_as: PhantomData<fn() -> T>,
}

impl<T> Clone for Prop<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Prop<T> {}

impl<T> Prop<T> {
    pub const fn named(name: &str) -> Self {
        Self::of(Key::named(name))
    }

    pub const fn of(key: Key) -> Self {
        let read_as = PhantomData;
        Self { key, read_as }
    }

    /// One element of an array, or one axis of a vector that is sent in parts.
    pub const fn at(self, element: usize) -> Self {
        Self::of(self.key.at(element))
    }
}

/// The type of a prop that holds a string.
#[derive(Debug, Clone, Copy)]
pub struct Text;

/// What a prop can be read as. One that is absent, or of another kind, is zero.
pub trait PropType: Copy + Default {
    fn from_scalar(value: &Scalar) -> Self;
    fn into_scalar(self) -> Scalar;

    fn read(values: &Values, key: Key) -> Self {
        values.find(key).map(Self::from_scalar).unwrap_or_default()
    }
}

macro_rules! prop_types {
    ($($type:ty: $read:expr, $write:expr;)*) => {$(
        impl PropType for $type {
            fn from_scalar(value: &Scalar) -> Self {
                $read(value)
            }

            fn into_scalar(self) -> Scalar {
                $write(self)
            }
        }
    )*};
}

prop_types! {
    u32: bits, |it: u32| Scalar::Int(it.into());
    i32: |it| bits(it) as i32, |it: i32| Scalar::Int(it.into());
    bool: |it| bits(it) != 0, |it: bool| Scalar::Int(it.into());
    f32: number, Scalar::Float;
    f64: double, |it: f64| Scalar::VectorXY([0, 32].map(|by| (it.to_bits() >> by) as u32));
    EntityHandle: |it| EntityHandle(bits(it)), |it: EntityHandle| Scalar::Int(it.0.into());
}

impl PropType for Vec3 {
    fn from_scalar(value: &Scalar) -> Self {
        vector(value)
    }

    fn into_scalar(self) -> Scalar {
        Scalar::Vector(self)
    }

    /// Some vectors are sent axis by axis, or with the height apart.
    fn read(values: &Values, key: Key) -> Self {
        let mut whole = Vec3::ZERO;
        for (part, value) in values.starting_at(key).take(3) {
            match (part.0 - key.0, value) {
                (0, Scalar::Vector(vector)) => whole = *vector,
                (0, &Scalar::VectorXY([x, y])) => {
                    whole = Vec3::new(f32::from_bits(x), f32::from_bits(y), 0.0);
                }
                (axis @ 0..3, Scalar::Float(number)) => whole[axis as usize] = *number,
                _ => {}
            }
        }
        whole.map(sane)
    }
}

/// The props that have been set, in order of key. Most of a class's never are.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Values {
    /// Apart from the values, so that a search reads little memory.
    keys: Vec<Key>,
    scalars: Vec<Scalar>,
}

impl Values {
    pub(super) fn with_capacity(props: usize) -> Self {
        Self {
            keys: Vec::with_capacity(props.min(VALUE_LIMIT)),
            scalars: Vec::with_capacity(props.min(VALUE_LIMIT)),
        }
    }

    fn starting_at(&self, key: Key) -> impl Iterator<Item = (Key, &Scalar)> {
        let first = self.keys.partition_point(|&it| it < key);
        (self.keys[first..].iter().copied()).zip(&self.scalars[first..])
    }

    pub fn find(&self, key: Key) -> Option<&Scalar> {
        self.scalars.get(self.keys.binary_search(&key).ok()?)
    }

    pub fn get<T: PropType>(&self, prop: Prop<T>) -> T {
        T::read(self, prop.key)
    }

    /// As it was sent: a float may be NaN.
    pub fn raw<T>(&self, prop: Prop<T>) -> Option<&Scalar> {
        self.find(prop.key)
    }

    pub fn text(&self, prop: Prop<Text>) -> &[u8] {
        match self.raw(prop) {
            Some(Scalar::Text(text)) => text,
            _ => &[],
        }
    }

    /// The elements of an array that have ever been set, in order.
    pub fn elements<T: PropType>(&self, array: Prop<T>) -> impl Iterator<Item = (usize, T)> {
        (self.raw_elements(array.key)).map(|(at, value)| (at, T::from_scalar(value)))
    }

    pub fn raw_elements(&self, array: Key) -> impl Iterator<Item = (usize, &Scalar)> {
        let elements = self.starting_at(array.at(0));
        let elements = elements.take_while(move |it| it.0.at(0) == array.at(0));
        elements.map(|(key, value)| (key.element(), value))
    }

    pub fn with<T: PropType>(mut self, prop: Prop<T>, value: T) -> Self {
        self.replace(prop.key, Some(value.into_scalar()));
        self
    }

    pub fn with_text(mut self, prop: Prop<Text>, text: &str) -> Self {
        self.replace(prop.key, Some(Scalar::Text(text.into())));
        self
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = Key> {
        self.keys.iter().copied()
    }

    /// Returns what was there.
    pub(super) fn replace(&mut self, key: Key, value: Option<Scalar>) -> Option<Scalar> {
        match (self.keys.binary_search(&key), value) {
            (Ok(at), Some(value)) => return Some(std::mem::replace(&mut self.scalars[at], value)),
            (Ok(at), None) => {
                self.keys.remove(at);
                return Some(self.scalars.remove(at));
            }
            (Err(at), Some(value)) if self.keys.len() < VALUE_LIMIT => {
                self.keys.insert(at, key);
                self.scalars.insert(at, value);
            }
            (Err(_), _) => {}
        }
        None
    }
}

/// `number` if it is of a sane size, and otherwise zero.
pub fn sane(number: f32) -> f32 {
    if number.abs() <= NUMBER_LIMIT {
        number
    } else {
        0.0
    }
}

pub fn number(value: &Scalar) -> f32 {
    match *value {
        Scalar::Float(number) => sane(number),
        Scalar::Int(number) => sane(number as f32),
        Scalar::VectorXY(_) => sane(double(value) as f32),
        _ => 0.0,
    }
}

/// Garry's Mod sends times as the halves of a double, the low one first.
fn double(value: &Scalar) -> f64 {
    let number = match *value {
        Scalar::VectorXY([low, high]) => f64::from_bits(u64::from(high) << 32 | u64::from(low)),
        Scalar::Float(number) => number.into(),
        Scalar::Int(number) => number as f64,
        _ => 0.0,
    };
    if number.is_finite() { number } else { 0.0 }
}

pub fn bits(value: &Scalar) -> u32 {
    match *value {
        Scalar::Int(number) => number as u32,
        _ => 0,
    }
}

pub fn vector(value: &Scalar) -> Vec3 {
    match value {
        Scalar::Vector(vector) => vector.map(sane),
        _ => Vec3::ZERO,
    }
}
