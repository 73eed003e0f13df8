//! Takes out of a frame whatever the renderer should not act on.
//!
//! What is left has finite numbers and known handles, pops only what it pushed, and is within the
//! budget. Drawing that depends on a refused target, camera or state is dropped with it, so that
//! it does not land somewhere else.

use glam::Vec2;
use shm_protocol::scene::{Camera, Draw, Frame, Lighting, Projection, Rect, RenderState, View};

use crate::budget::{Cost, Refusal, limit, require};
use crate::ledger::{Ledger, check_mesh};
use crate::models::{check_instance, check_pose};

/// What is left for the rest of a frame.
struct Room {
    cost: Cost,
    new_states: usize,
    camera_views: usize,
    passes: usize,
    switches: usize,
}

fn take(left: &mut usize, refusal: Refusal) -> Result<(), Refusal> {
    *left = left.checked_sub(1).ok_or(refusal)?;
    Ok(())
}

/// Once a push is refused, so is every push above it.
#[derive(Default)]
struct Stack {
    admitted: usize,
    refused: usize,
}

impl Stack {
    fn push(&mut self, verdict: Result<(), Refusal>) -> Result<bool, Refusal> {
        let verdict = verdict.and(require(self.admitted < limit::STACK, Refusal::Depth));
        let is_kept = verdict.is_ok() && self.refused == 0;
        self.admitted += usize::from(is_kept);
        self.refused += usize::from(!is_kept);
        verdict.map(|()| is_kept)
    }

    fn pop(&mut self) -> Result<bool, Refusal> {
        if take(&mut self.refused, Refusal::Unbalanced).is_ok() {
            return Ok(false);
        }
        take(&mut self.admitted, Refusal::Unbalanced).map(|()| true)
    }
}

#[derive(Default)]
struct Nesting {
    targets: Stack,
    cameras: Stack,
    has_refused_state: bool,
}

impl Ledger {
    pub(crate) fn prune(&mut self, frame: &mut Frame) {
        let mut room = Room {
            cost: self.budget.frame,
            new_states: limit::NEW_STATES,
            camera_views: limit::CAMERA_VIEWS,
            passes: limit::PASSES,
            switches: limit::SWITCHES,
        };
        if !self.note(require(frame.time.is_finite(), Refusal::Number)) {
            frame.time = 0.0;
        }
        frame
            .views
            .retain(|view| self.note(check_view(view, &mut room)));
        self.note(require(
            frame.views.len() <= limit::VIEWS,
            Refusal::Structure,
        ));
        frame.views.truncate(limit::VIEWS);
        for view in &mut frame.views {
            let mut nesting = Nesting::default();
            view.commands.retain(|command| {
                let verdict = self.judge(command, &mut nesting, &mut room);
                self.note(verdict.map(drop)) && verdict == Ok(true)
            });
        }
    }

    /// `false` for a sound command that goes with an earlier refusal.
    fn judge(
        &mut self,
        command: &Draw,
        nesting: &mut Nesting,
        room: &mut Room,
    ) -> Result<bool, Refusal> {
        let verdict =
            (self.charge(command, &mut room.cost)).and_then(|()| self.check(command, room));
        match command {
            Draw::PushTarget(..) => nesting.targets.push(verdict),
            Draw::PushCamera(_) => nesting.cameras.push(verdict),
            Draw::PopTarget => nesting.targets.pop(),
            Draw::PopCamera => nesting.cameras.pop(),
            Draw::State(_) => {
                nesting.has_refused_state = verdict.is_err();
                verdict.map(|()| true)
            }
            Draw::Scissor(_) | Draw::Parameter(..) | Draw::Finish | Draw::Painted => {
                verdict.map(|()| true)
            }
            _ => {
                let is_lost = nesting.targets.refused + nesting.cameras.refused > 0;
                verdict.map(|()| !is_lost && !nesting.has_refused_state)
            }
        }
    }

    fn check(&mut self, command: &Draw, room: &mut Room) -> Result<(), Refusal> {
        let is_finite = match command {
            Draw::Pass(_) => return take(&mut room.passes, Refusal::Structure),
            Draw::Guests(_) if self.is_guests => return Err(Refusal::Structure),
            Draw::Guests(_) => return take(&mut room.switches, Refusal::Structure),
            Draw::Copy(id) => {
                self.has_target(*id)?;
                return take(&mut room.switches, Refusal::Structure);
            }
            Draw::PushTarget(id, viewport) => {
                id.map_or(Ok(()), |id| self.has_target(id))?;
                take(&mut room.switches, Refusal::Structure)?;
                viewport.is_none_or(is_place)
            }
            Draw::State(state) => {
                check_state(state)?;
                if !self.states.contains(&state.overrides) {
                    require(self.states.len() < limit::STATES, Refusal::States)?;
                    take(&mut room.new_states, Refusal::States)?;
                    self.states.insert(state.overrides);
                }
                true
            }
            Draw::Parameter(id, change) => return self.add_parameter(*id, &change.0, &change.1),
            Draw::Mesh(_, mesh) => return check_mesh(mesh),
            Draw::Polygon { corners, .. } => {
                require(corners.len() <= limit::POLYGON_CORNERS, Refusal::Size)?;
                (corners.iter()).all(|it| it.position.is_finite() && it.uv.is_finite())
            }
            Draw::PushCamera(projection) => is_projection(projection),
            Draw::Beam {
                from, to, width, ..
            } => from.is_finite() && to.is_finite() && width.is_finite(),
            Draw::Line { from, to, .. } => from.is_finite() && to.is_finite(),
            Draw::Text { at, .. } => at.is_finite(),
            Draw::CutText { at, text, .. } => at.is_finite() && is_place(text.1),
            Draw::Rect { rect, .. } | Draw::Viewport(rect) => is_place(*rect),
            Draw::Scissor(rect) | Draw::ScreenQuad(_, rect) => rect.is_none_or(is_place),
            Draw::Clear(clear) => clear.within.is_none_or(is_place),
            Draw::Model(instance) => return check_instance(instance),
            Draw::Posed(it) => return check_instance(&it.0).and(check_pose(&it.1)),
            Draw::StoredMesh(..) | Draw::PopCamera | Draw::PopTarget => true,
            Draw::Finish | Draw::Painted => true,
        };
        require(is_finite, Refusal::Number)
    }
}

fn check_view(view: &View, room: &mut Room) -> Result<(), Refusal> {
    let is_finite = view.camera.is_none_or(is_camera) && view.viewport.is_none_or(is_place);
    require(is_finite, Refusal::Number)?;
    (view.camera).map_or(Ok(()), |_| take(&mut room.camera_views, Refusal::Structure))
}

fn check_state(state: &RenderState) -> Result<(), Refusal> {
    let lights = state.lighting.iter().flat_map(|it| &it.lights);
    let fits = state.clip_planes.len() <= RenderState::MAX_CLIP_PLANES
        && lights.clone().count() <= Lighting::MAX_LIGHTS
        && state.depth_range.iter().all(|it| (0.0..=1.0).contains(it))
        && state.depth_range[0] <= state.depth_range[1];
    require(fits, Refusal::Size)?;
    let ambient = state.lighting.iter().flat_map(|it| it.ambient);
    let mut vectors = ambient.chain(lights.flat_map(|it| [it.direction, it.color]));
    let is_finite = vectors.all(|it| it.is_finite())
        && state.clip_planes.iter().all(|it| it.is_finite())
        && state.transform.is_none_or(|it| it.is_finite())
        && state.modulation.is_finite()
        && (state.fog_ceiling.iter().chain(&state.exposure)).all(|it| it.is_finite())
        && (state.fog).is_none_or(|it| (it.start + it.end + it.max_density).is_finite());
    require(is_finite, Refusal::Number)
}

fn is_place(rect: Rect) -> bool {
    Vec2::is_finite(rect.origin + rect.size)
}

fn is_camera(camera: Camera) -> bool {
    camera.origin.is_finite() && camera.angles.is_finite() && camera.fov.is_finite()
}

fn is_projection(it: &Projection) -> bool {
    let numbers = it.range.iter().flatten().chain(&it.aspect);
    (numbers.chain(it.orthographic.iter().flatten())).all(|number| number.is_finite())
        && it.camera.is_none_or(is_camera)
        && it.viewport.is_none_or(is_place)
}
