//! Rigid bodies, joints and ragdolls on Jolt.
