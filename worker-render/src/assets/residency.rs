//! Decides how many of its largest mips each texture does without, so that all fit in the budget.

use super::texels::Layout;

/// In mips: where there is room, a texture has at least twice the texels that it needs.
const LEAST_BIAS: f32 = -1.5;
const BIAS_STEP: f32 = 0.25;
/// How much more a texture must be needed to come back than it was when it went.
const HYSTERESIS: f32 = 0.5;
/// The surplus of a texture that nothing shows.
pub const UNSEEN: f32 = 16.0;
/// The most textures that change at once, since each is held twice meanwhile.
const BATCH: usize = 8;

/// A texture that can be loaded again at another size.
#[derive(Debug, Clone, Copy)]
pub struct Resident {
    pub layout: Layout,
    pub skipped: u32,
    /// How many times its sides could be halved before a texel is larger than a pixel.
    pub surplus: f32,
}

impl Resident {
    pub fn bytes(&self, skipped: u32) -> u64 {
        self.layout.without(skipped).bytes()
    }

    fn share(&self, bias: f32) -> u32 {
        ((self.surplus + bias) as u32).min(self.layout.most_skipped())
    }
}

/// The next few changes, each a place in `all` and how many mips to skip. `room` is the budget for
/// these textures. None shrinks unless its memory is needed.
pub fn plan(all: &[Resident], room: u64, changes: &mut Vec<(usize, u32)>) {
    changes.clear();
    let total = |skipped: &dyn Fn(&Resident) -> u32| -> u64 {
        all.iter().map(|it| it.bytes(skipped(it))).sum()
    };
    let biases: [f32; 128] = std::array::from_fn(|step| match step {
        0 => f32::MIN,
        _ => LEAST_BIAS + (step - 1) as f32 * BIAS_STEP,
    });
    let fitting = biases.partition_point(|&bias| total(&|it| it.share(bias)) > room);
    let bias = biases.get(fitting).copied().unwrap_or(f32::MAX);
    // From the one that is blurriest for its place to the one that is sharpest.
    let sharpness = |&(at, _): &(usize, u32)| all[at].surplus - all[at].skipped as f32;
    let shares = (all.iter().enumerate()).map(|(at, it)| (at, it.share(bias)));
    changes.extend(shares.filter(|&(at, share)| {
        let it = &all[at];
        share > it.skipped || it.share(bias + HYSTERESIS) < it.skipped
    }));
    changes.sort_unstable_by(|a, b| sharpness(a).total_cmp(&sharpness(b)));

    let growth = |&(at, share): &(usize, u32)| {
        all[at].bytes(share) as i64 - all[at].bytes(all[at].skipped) as i64
    };
    let growing = changes.iter().map(growth).filter(|&it| it > 0).take(BATCH);
    let mut lacking = total(&|it| it.skipped) as i64 + growing.sum::<i64>() - room as i64;
    if lacking > 0 {
        changes.reverse();
        changes.retain(|change| {
            let goes = lacking > 0 && growth(change) < 0;
            lacking += growth(change) * i64::from(goes);
            goes
        });
    } else {
        changes.retain(|change| growth(change) > 0);
    }
    changes.truncate(BATCH);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resident(surplus: f32) -> Resident {
        Resident {
            layout: Layout::square(1024, wgpu::TextureFormat::Bc3RgbaUnorm),
            skipped: 0,
            surplus,
        }
    }

    fn spent(all: &[Resident]) -> u64 {
        all.iter().map(|it| it.bytes(it.skipped)).sum()
    }

    /// Returns how many changes that took.
    fn settle(all: &mut [Resident], room: u64) -> usize {
        let (mut changes, mut count) = (Vec::new(), 0);
        loop {
            let before = spent(all);
            plan(all, room, &mut changes);
            changes.iter().for_each(|&(at, it)| all[at].skipped = it);
            assert!(spent(all) <= room.max(before), "it grew past the budget");
            count += changes.len();
            assert!(count <= 2 * all.len(), "some change back and forth");
            if changes.is_empty() {
                return count;
            }
        }
    }

    #[test]
    fn the_least_needed_shrinks_and_only_for_want_of_room() {
        let mut all = [0.0, UNSEEN, 5.0].map(resident);
        let (whole, skipped) = (all[0].bytes(0), |all: [Resident; 3]| {
            all.map(|it| it.skipped)
        });
        assert_eq!(settle(&mut all, 3 * whole), 0);
        settle(&mut all, 3 * whole - 1);
        assert_eq!(skipped(all), [0, 4, 0]);
        all[1].surplus = 0.0;
        settle(&mut all, 3 * whole - 1);
        assert_eq!(skipped(all), [0, 0, 3]);
        settle(&mut all, 0);
        assert_eq!(skipped(all), [4; 3], "64 texels a side always stay");
        settle(&mut all, 3 * whole);
        assert_eq!(skipped(all), [0; 3]);
    }

    #[test]
    fn any_crowd_settles_within_the_budget_and_a_small_step_changes_nothing() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut all = [resident(0.0); 60];
        for _ in 0..100 {
            (all.iter_mut()).for_each(|it| it.surplus = random.f32() * 8.0 - 2.0);
            let room = random.u64(1 << 20..80 << 20);
            settle(&mut all, room);
            assert!(spent(&all) <= room);
            let mut sway = |by: f32| {
                all.iter_mut().for_each(|it| it.surplus += by);
                settle(&mut all, room)
            };
            let swayed = [0.1, -0.1, 0.1, -0.1].map(&mut sway);
            assert_eq!(swayed[2..], [0, 0]);
        }
    }
}
