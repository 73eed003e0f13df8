//! Source's `COLLISION_GROUP_*` values, and which of them collide.

pub const NONE: u8 = 0;
pub const DEBRIS: u8 = 1;
const DEBRIS_TRIGGER: u8 = 2;
const INTERACTIVE_DEBRIS: u8 = 3;
const INTERACTIVE: u8 = 4;
pub const PLAYER: u8 = 5;
const BREAKABLE_GLASS: u8 = 6;
pub const VEHICLE: u8 = 7;
pub const PLAYER_MOVEMENT: u8 = 8;
const NPC: u8 = 9;
pub const IN_VEHICLE: u8 = 10;
const WEAPON: u8 = 11;
const VEHICLE_CLIP: u8 = 12;
const PROJECTILE: u8 = 13;
const DOOR_BLOCKER: u8 = 14;
const PASSABLE_DOOR: u8 = 15;
const DISSOLVING: u8 = 16;
const PUSHAWAY: u8 = 17;
/// Garry's Mod's own.
const WORLD: u8 = 20;

pub fn collide(a: u8, b: u8) -> bool {
    let [a, b] = [a, b].map(|it| if it == PLAYER_MOVEMENT { PLAYER } else { it });
    match (a.min(b), a.max(b)) {
        (VEHICLE, VEHICLE_CLIP) | (NPC, DOOR_BLOCKER) | (DEBRIS, PUSHAWAY) => true,
        (IN_VEHICLE | VEHICLE_CLIP, _) | (_, IN_VEHICLE | VEHICLE_CLIP | DOOR_BLOCKER) => false,
        (NONE, _) => true,
        (DEBRIS | DEBRIS_TRIGGER | DISSOLVING, _)
        | (_, INTERACTIVE | DISSOLVING | WORLD)
        | (INTERACTIVE_DEBRIS, INTERACTIVE_DEBRIS | PLAYER)
        | (PLAYER, PASSABLE_DOOR | PUSHAWAY)
        | (BREAKABLE_GLASS, BREAKABLE_GLASS)
        | (PLAYER | VEHICLE | NPC, WEAPON)
        | (WEAPON | PROJECTILE, PROJECTILE) => false,
        _ => true,
    }
}
