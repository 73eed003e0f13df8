//! Traces and movement, on small worlds with exact answers and on real maps.

mod entities;
mod figures;
mod maps;
mod movement;
mod properties;
mod scene;
mod traces;
