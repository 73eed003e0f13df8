//! Poses from models: sequences, blends, IK and flexes.
