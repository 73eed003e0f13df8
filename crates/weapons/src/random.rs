//! Random numbers that come out the same on a server and on its client.

use glam::{Vec2, Vec3};

const MODULUS: i64 = i32::MAX as i64;
const SHUFFLED: usize = 32;
const WARM_UP: usize = 8;

/// Source's generator: Park and Miller's minimal standard, with a Bays-Durham shuffle.
#[derive(Debug, Clone)]
pub struct Random {
    state: i64,
    last: i64,
    table: [i64; SHUFFLED],
}

impl Random {
    pub fn new(seed: i32) -> Self {
        let mut random = Self {
            state: i64::from(seed).abs().max(1),
            last: 0,
            table: [0; SHUFFLED],
        };
        for place in (0..SHUFFLED + WARM_UP).rev() {
            random.last = random.step();
            random.table[place % SHUFFLED] = random.last;
        }
        random
    }

    /// The stream of `util.SharedRandom`, for a user command's seed.
    pub fn shared(seed: u32, name: &[u8], extra: i32) -> Self {
        let mut hash = crc32fast::Hasher::new();
        for part in [&seed.to_le_bytes(), &extra.to_le_bytes(), name] {
            hash.update(part);
        }
        Self::new(hash.finalize() as i32)
    }

    fn step(&mut self) -> i64 {
        self.state = self.state * 16_807 % MODULUS;
        self.state
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        let place = self.last / (1 + (MODULUS - 1) / SHUFFLED as i64);
        let next = self.step();
        self.last = std::mem::replace(&mut self.table[place as usize], next);
        let part = (self.last as f64 / MODULUS as f64).min(1.0 - 1.2e-7) as f32;
        low + part * (high - low)
    }
}

/// Where pellet number `pellet` of a shot flies. `spread` is the cone's half width and half height
/// one unit away. Only the seed's low byte counts, for no more is sent to those who watch.
pub fn scatter(direction: Vec3, spread: Vec2, seed: u32, pellet: u8) -> Vec3 {
    let mut random = Random::new(i32::from(seed as u8) + i32::from(pellet));
    let mut axis = || (random.between(-1.0, 1.0) + random.between(-1.0, 1.0)) / 2.0;
    let tries = std::iter::repeat_with(|| Vec2::new(axis(), axis()));
    let mut inside = tries.take(64).filter(|it| it.length_squared() <= 1.0);
    let offset = inside.next().unwrap_or_default() * spread;
    let right = direction.cross(Vec3::Z).normalize_or(Vec3::NEG_Y);
    let up = right.cross(direction).normalize_or_zero();
    direction + right * offset.x + up * offset.y
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values that the UniformRandom project publishes for Source's generator.
    #[test]
    fn the_stream_is_the_games() {
        let mut random = Random::new(72);
        let drawn = [1.0, 1.0, 100.0, 1.0].map(|high| random.between(0.0, high));
        assert_eq!(
            drawn,
            [0.543_099_8, 0.406_318_28, 62.147_213, 0.058_990_162]
        );
        for seed in [0, i32::MIN, i32::MAX] {
            assert!((0.0..1.0).contains(&Random::new(seed).between(0.0, 1.0)));
        }
    }

    #[test]
    fn pellets_stay_in_their_cone_and_follow_the_seeds_low_byte() {
        // Seed 72 begins with 0.5430998 and 0.4063183, whose mean is 0.0505819 left of the middle.
        let first = scatter(Vec3::X, Vec2::ONE, 0x1200 + 70, 2);
        assert!((first.y - 0.050_581_9).abs() < 1e-5, "{first}");
        for seed in 0..256 {
            let off = scatter(Vec3::Z, Vec2::new(0.1, 0.1), seed, 0) - Vec3::Z;
            assert!(off.length() <= 0.1001 && off.length() > 0.0 && off.z == 0.0);
        }
    }
}
