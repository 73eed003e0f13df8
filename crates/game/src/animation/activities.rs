//! Which sequence a player's body plays where no gamemode decides.

use studio::Model;

/// Speeds across the ground, in units a second, above which a player walks and runs.
const WALKING: f32 = 0.5;
const RUNNING: f32 = 150.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Activity {
    #[default]
    Idle,
    Walk,
    Run,
    Crouch,
    Sneak,
    Jump,
    Tread,
    Swim,
    Sit,
    Attack,
    Reload,
    Land,
}

/// What a player's body goes by.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Stance {
    pub speed: f32,
    pub is_on_ground: bool,
    pub is_crouched: bool,
    pub is_in_water: bool,
    pub is_flying: bool,
    pub is_seated: bool,
}

impl Activity {
    pub fn of(stance: Stance, is_leaping: bool) -> Self {
        let is_moving = stance.speed > WALKING;
        match stance {
            Stance {
                is_seated: true, ..
            } => Self::Sit,
            Stance {
                is_flying: true, ..
            } => Self::Idle,
            Stance {
                is_in_water: true,
                is_on_ground: false,
                ..
            } if is_moving => Self::Swim,
            Stance {
                is_in_water: true,
                is_on_ground: false,
                ..
            } => Self::Tread,
            _ if is_leaping => Self::Jump,
            Stance {
                is_crouched: true, ..
            } if is_moving => Self::Sneak,
            Stance {
                is_crouched: true, ..
            } => Self::Crouch,
            _ if stance.speed > RUNNING => Self::Run,
            _ if is_moving => Self::Walk,
            _ => Self::Idle,
        }
    }

    /// The name that a hold type is added to, and others for models that lack that one.
    fn names(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Idle => ("ACT_HL2MP_IDLE", &["ACT_MP_STAND_IDLE", "ACT_IDLE"]),
            Self::Walk => ("ACT_HL2MP_WALK", &["ACT_WALK", "ACT_HL2MP_RUN", "ACT_RUN"]),
            Self::Run => ("ACT_HL2MP_RUN", &["ACT_RUN", "ACT_WALK"]),
            Self::Crouch => ("ACT_HL2MP_IDLE_CROUCH", &["ACT_CROUCHIDLE"]),
            Self::Sneak => (
                "ACT_HL2MP_WALK_CROUCH",
                &["ACT_WALK_CROUCH", "ACT_RUN_CROUCH"],
            ),
            Self::Jump => (
                "ACT_HL2MP_JUMP",
                &["ACT_HL2MP_JUMP_SLAM", "ACT_JUMP", "ACT_HOP"],
            ),
            Self::Tread => ("ACT_HL2MP_SWIM_IDLE", &["ACT_HL2MP_SWIM", "ACT_SWIM"]),
            Self::Swim => ("ACT_HL2MP_SWIM", &["ACT_SWIM"]),
            Self::Sit => (
                "ACT_HL2MP_SIT",
                &["ACT_GMOD_SIT_ROLLERCOASTER", "ACT_CROUCHIDLE"],
            ),
            Self::Attack => ("ACT_HL2MP_GESTURE_RANGE_ATTACK", &[]),
            Self::Reload => ("ACT_HL2MP_GESTURE_RELOAD", &[]),
            Self::Land => ("ACT_LAND", &[]),
        }
    }

    /// Its sequence with a hold type such as `pistol`, or the nearest that the model has.
    pub fn sequence(self, model: &Model, hold_type: &str) -> Option<usize> {
        let (stem, others) = self.names();
        let hold_type = if hold_type == "smg" {
            "smg1"
        } else {
            hold_type
        };
        let (mut buffer, length) = ([0; 64], stem.len() + 1 + hold_type.len());
        let letters = stem.bytes().chain([b'_']).chain(hold_type.bytes());
        buffer
            .iter_mut()
            .zip(letters)
            .for_each(|(to, from)| *to = from);
        let armed = buffer.get(..length).and_then(|it| str::from_utf8(it).ok());
        let mut names = armed
            .into_iter()
            .chain([stem])
            .chain(others.iter().copied());
        names.find_map(|name| model.select(name, 0))
    }
}

/// Some games' models move the legs with `Run_lower`, and aim with `Run_Upper_M4` over it.
pub(crate) fn upper_half(model: &Model, sequence: usize) -> Option<usize> {
    let name = model.sequences.get(sequence)?.name.as_bytes();
    let (stem, half) = name.split_at_checked(name.len().checked_sub("lower".len())?)?;
    let is_upper = |it: &studio::Sequence| {
        let parts = it.name.as_bytes().split_at_checked(stem.len());
        parts.is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(stem)
                && rest
                    .get(..5)
                    .is_some_and(|it| it.eq_ignore_ascii_case(b"upper"))
        })
    };
    half.eq_ignore_ascii_case(b"lower")
        .then(|| model.sequences.iter().position(is_upper))?
}
