//! Source's `MASK_*` sets, which choose what a trace stops at.

use crate::Contents;

/// What stops a prop.
pub const SOLID: Contents = Contents::SOLID
    .union(Contents::WINDOW)
    .union(Contents::GRATE)
    .union(Contents::MOVEABLE)
    .union(Contents::MONSTER);

/// What stops a player.
pub const PLAYER_SOLID: Contents = SOLID.union(Contents::PLAYER_CLIP);

/// What stops light.
pub const OPAQUE: Contents = Contents::SOLID
    .union(Contents::MOVEABLE)
    .union(Contents::OPAQUE);

/// What a player swims in.
pub const WATER: Contents = Contents::WATER.union(Contents::SLIME);

/// What stops a bullet.
pub const SHOT: Contents = SOLID
    .difference(Contents::GRATE)
    .union(Contents::DEBRIS)
    .union(Contents::HITBOX);

/// What stops a player, apart from models.
pub const PLAYER_SOLID_BRUSHES: Contents = PLAYER_SOLID.difference(Contents::MONSTER);
