//! Entities as scripts draw them.

use super::Library;
use super::arguments::said;
use crate::vm::{Call, Outcome};

pub(super) const NATIVES: Library = &[("engine.draw_entity", draw_entity)];

fn draw_entity(call: &mut Call<'_>) -> Outcome {
    let (entity, switches) = (super::entity::handle(call)?, &call.host.switches);
    said((call.game).draw_model(entity, |instance, state| switches.dress(instance, state)))
}
