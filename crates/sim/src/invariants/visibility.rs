//! 7. Every visible entity reaches the renderer or was culled for a stated reason.

use std::collections::{BTreeMap, BTreeSet};

use shm_protocol::scene::ToRender;

use super::{Context, Event, Invariant, Message, Verdicts, Watch};

/// Ticks with a new frame for which the realm and the renderer may disagree.
const GRACE: u32 = 2;
const GRACE_IN_REAL_TIME: u32 = 200;

#[derive(Default)]
pub struct Visibility {
    has_new_frame: bool,
    /// The entities that are wrong, and for how long they have been.
    wrong: BTreeMap<u16, u32>,
}

impl Watch for Visibility {
    fn invariant(&self) -> Invariant {
        Invariant::Visibility
    }

    fn see(&mut self, event: &Event, client: &Context, verdicts: &mut Verdicts) {
        match event {
            Event::Frame(_, Ok(Message::ToRender(ToRender::Frame(_)))) => self.has_new_frame = true,
            Event::TickEnd
                if std::mem::take(&mut self.has_new_frame) && client.view.audit.in_world =>
            {
                self.compare(client, verdicts);
            }
            _ => {}
        }
    }
}

impl Visibility {
    fn compare(&mut self, client: &Context, verdicts: &mut Verdicts) {
        let (decoded, rendered) = (&client.view.decoded, &client.view.rendered);
        let culled: BTreeSet<u16> = client.view.audit.culled.iter().map(|it| it.0).collect();
        let grace = if client.setting.is_free {
            GRACE_IN_REAL_TIME
        } else {
            GRACE
        };
        let before = std::mem::take(&mut self.wrong);
        // The higher ids are of the client's own entities, of which net knows nothing.
        let most = protocol::Dialect::GMOD_2026.max_entities();
        let ghosts = rendered
            .instances
            .keys()
            .filter(|&&id| (id as usize) < most);
        let ghosts = ghosts.map(|&id| id as u16);
        let ghosts = ghosts.filter(|index| !decoded.rows.0.contains_key(index));
        for index in decoded.rows.0.keys().copied().chain(ghosts) {
            let row = decoded
                .rows
                .0
                .get(&index)
                .filter(|_| !culled.contains(&index));
            let wanted = row.map(|row| decoded.model_of(row));
            let held = rendered.instances.get(&index.into());
            let held = held.map(|instance| rendered.models.get(&instance.model.0));
            if wanted == held {
                verdicts.pass();
                continue;
            }
            let ticks = before.get(&index).map_or(0, |ticks| ticks + 1);
            self.wrong.insert(index, ticks);
            if ticks == grace {
                let name = |model: Option<&String>| {
                    model.map_or("a model with no name".into(), String::clone)
                };
                let message = match (wanted, held) {
                    (Some(_), None) => {
                        "it did not reach the renderer, and no reason was given".into()
                    }
                    (None, _) => "the renderer still has it, though it is gone or culled".into(),
                    (_, Some(held)) => format!("the renderer shows {} for it", name(held)),
                };
                verdicts.fail(Some(index), name(wanted.or(held).flatten()), message);
            }
        }
    }
}
