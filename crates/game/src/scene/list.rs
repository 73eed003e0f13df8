//! The draw list in progress, and the realm's own copy of the render state.
//!
//! Between frames, scripts can still draw to render targets. That makes a list of its own.

use draw_list::{Budget, Cost, Refusal, limit};
use glam::{Affine3A, UVec2, Vec2};
use shm_protocol::scene::{
    Camera, Draw, Frame, MaterialId, Mesh, Projection, Rect, RenderState, TargetId, ToRender, View,
};
use shm_protocol::spare;

use super::Scene;

/// Half of the largest message.
const LIST_BYTES: usize = 8 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
enum Phase {
    #[default]
    Closed,
    BetweenFrames,
    InFrame,
}

#[derive(Debug)]
struct PushedCamera {
    projection: Projection,
    outer_transform: Option<Affine3A>,
    /// The number of targets at the time, and the viewport that it replaced.
    outer_viewport: (usize, Rect),
}

/// What a callback found, and must leave behind.
#[derive(Debug, Default)]
struct Scope {
    state: RenderState,
    scissor: Option<Rect>,
    viewport: Option<Rect>,
    targets: usize,
    cameras: usize,
    matrices: usize,
}

#[derive(Debug, Default)]
pub(super) struct List {
    pub screen: [u32; 2],
    phase: Phase,
    is_world_finished: bool,
    /// Never empty while it is open.
    frame: Frame,
    left: Cost,
    bytes_left: usize,
    /// How many commands have come since the last shape.
    since_shape: usize,
    state: RenderState,
    /// What the renderer will have at the end of the list.
    recorded: RenderState,
    scissor: Option<Rect>,
    /// Of the present target. `None` is the whole of it.
    viewport: Option<Rect>,
    /// Each with the viewport that it replaced.
    targets: Vec<(Option<TargetId>, Option<Rect>)>,
    cameras: Vec<PushedCamera>,
    matrices: Vec<Option<Affine3A>>,
    scopes: Vec<Scope>,
}

impl List {
    pub fn is_open(&self) -> bool {
        self.phase != Phase::Closed
    }

    fn push(&mut self, command: Draw) {
        self.since_shape += 1;
        if let Some(view) = self.frame.views.last_mut() {
            view.commands.push(command);
        }
    }

    fn floor(&self, depth: fn(&Scope) -> usize) -> usize {
        self.scopes.last().map_or(0, depth)
    }
}

impl Scene {
    /// What scripts may spend, and the size of the screen, from the next list on.
    pub(crate) fn configure(&mut self, budget: Budget, screen: [u32; 2]) {
        (self.resources.ledger.budget, self.list.screen) = (budget, screen);
    }

    fn open(&mut self, phase: Phase) {
        self.make_way();
        (self.list.phase, self.list.frame.views) = (phase, spare::list());
        (self.list.left, self.list.bytes_left) = (self.resources.ledger.budget.frame, LIST_BYTES);
    }

    fn close(&mut self) -> Frame {
        self.list.phase = Phase::Closed;
        let time = self.list.frame.time;
        let views = std::mem::take(&mut self.list.frame.views);
        Frame { time, views }
    }

    pub(crate) fn begin_frame(&mut self, time: f64) {
        if self.list.is_open() {
            let frame = self.close();
            if (frame.commands()).any(|it| matches!(it, Draw::PushTarget(..))) {
                self.queue.paint(frame);
            }
        }
        self.open(Phase::InFrame);
        self.list.frame.time = time;
        self.list.is_world_finished = false;
    }

    pub(crate) fn begin_view(&mut self, camera: Option<Camera>) {
        self.list.recorded = RenderState::default();
        self.list.frame.views.push(View {
            camera,
            viewport: None,
            commands: spare::list(),
        });
    }

    /// Gives the view in progress another camera, from its start.
    pub(crate) fn aim_view(&mut self, camera: Option<Camera>) {
        if let Some(view) = self.list.frame.views.last_mut() {
            view.camera = camera;
        }
    }

    pub(crate) fn finish_world(&mut self) {
        if !std::mem::replace(&mut self.list.is_world_finished, true) {
            self.list.push(Draw::Finish);
        }
    }

    pub(crate) fn is_world_finished(&self) -> bool {
        self.list.is_world_finished
    }

    pub(crate) fn end_frame(&mut self) {
        let frame = self.close();
        self.queue
            .show(frame)
            .into_iter()
            .for_each(ToRender::recycle);
    }

    /// For the engine's own drawing, which is never refused.
    pub(crate) fn commands(&mut self) -> Option<&mut Vec<Draw>> {
        if self.list.state != self.list.recorded {
            self.list.recorded.clone_from(&self.list.state);
            (self.list).push(Draw::State(spare::boxed(self.list.state.clone())));
        }
        Some(&mut self.list.frame.views.last_mut()?.commands)
    }

    /// The part of its budget that the list in progress has used, from 0 to 1.
    pub fn spent(&self) -> f64 {
        let (all, left) = (self.resources.ledger.budget.frame, self.list.left);
        let draws = left.draws as f64 / all.draws as f64;
        let vertices = left.vertices as f64 / all.vertices as f64;
        match self.list.is_open() {
            true => (1.0 - draws.min(vertices)).max(0.0),
            false => 0.0,
        }
    }

    /// Whether drawing now would reach anything.
    pub fn is_drawing(&self) -> bool {
        self.list.phase == Phase::InFrame || self.current_target().is_some()
    }

    /// Draws with the present state, if [`Self::is_drawing`].
    pub fn record(&mut self, command: Draw) -> Result<(), Refusal> {
        if !self.is_drawing() {
            return Ok(());
        }
        if self.list.state != self.list.recorded {
            self.append(Draw::State(spare::boxed(self.list.state.clone())))?;
            self.list.recorded.clone_from(&self.list.state);
        }
        self.append(command)
    }

    /// Draws a sprite, a beam or the like. Those that follow each other become one mesh.
    pub fn record_shape(&mut self, material: MaterialId, mesh: Mesh) -> Result<(), Refusal> {
        if !self.is_drawing() || mesh.vertices.is_empty() {
            return Ok(());
        }
        self.record(Draw::Mesh(material, mesh))?;
        let list = &mut self.list;
        let commands = list.frame.views.last_mut().map(|it| &mut it.commands);
        let Some(commands) = commands else {
            return Ok(());
        };
        if let [.., Draw::Mesh(before, earlier), Draw::Mesh(_, later)] = &mut commands[..]
            && list.since_shape == 1
            && (*before, earlier.is_lines) == (material, later.is_lines)
            && earlier.vertices.len() + later.vertices.len() <= limit::MESH_VERTICES
        {
            earlier.vertices.append(&mut later.vertices);
            commands.pop().into_iter().for_each(Draw::recycle);
        }
        list.since_shape = 0;
        Ok(())
    }

    pub(super) fn append(&mut self, command: Draw) -> Result<(), Refusal> {
        if !self.list.is_open() {
            self.open(Phase::BetweenFrames);
            self.begin_view(None);
        }
        (self.resources.ledger).charge(&command, &mut self.list.left)?;
        let bytes_left = (self.list.bytes_left).checked_sub(draw_list::wire_size(&command));
        self.list.bytes_left = bytes_left.ok_or(Refusal::Bytes)?;
        self.list.push(command);
        Ok(())
    }

    /// For what is drawn next. Nothing is sent until then.
    pub fn state(&mut self) -> &mut RenderState {
        &mut self.list.state
    }

    pub fn set_scissor(&mut self, scissor: Option<Rect>) -> Result<(), Refusal> {
        if scissor != self.list.scissor {
            self.append(Draw::Scissor(scissor))?;
            self.list.scissor = scissor;
        }
        Ok(())
    }

    /// `None` for the screen.
    pub fn current_target(&self) -> Option<TargetId> {
        self.list.targets.last()?.0
    }

    pub fn viewport(&self) -> Rect {
        self.list.viewport.unwrap_or_else(|| Rect {
            origin: Vec2::ZERO,
            size: UVec2::from(self.target_size(self.current_target())).as_vec2(),
        })
    }

    pub fn set_viewport(&mut self, viewport: Rect) -> Result<(), Refusal> {
        self.append(Draw::Viewport(viewport))?;
        self.list.viewport = Some(viewport);
        Ok(())
    }

    pub fn push_target(
        &mut self,
        id: Option<TargetId>,
        viewport: Option<Rect>,
    ) -> Result<(), Refusal> {
        room_on(self.list.targets.len())?;
        self.append(Draw::PushTarget(id, viewport))?;
        let outer = std::mem::replace(&mut self.list.viewport, viewport);
        self.list.targets.push((id, outer));
        Ok(())
    }

    pub fn pop_target(&mut self) -> Result<(), Refusal> {
        let floor = self.list.floor(|scope| scope.targets);
        self.list.viewport = pop_above(&mut self.list.targets, floor)?.1;
        self.list.push(Draw::PopTarget);
        Ok(())
    }

    /// Replaces the target that this callback pushed last, or else pushes one.
    pub fn set_target(&mut self, id: Option<TargetId>) -> Result<(), Refusal> {
        self.pop_target().ok();
        self.push_target(id, None)
    }

    /// The 3D camera that was started last, with the viewport that it found.
    pub(super) fn pushed_projection(&self) -> Option<(Projection, Rect)> {
        let pushed = (self.list.cameras.iter()).rfind(|it| it.projection.camera.is_some())?;
        Some((pushed.projection, pushed.outer_viewport.1))
    }

    pub(crate) fn is_camera_pushed(&self) -> bool {
        self.pushed_projection().is_some()
    }

    /// Starts with no model matrix.
    pub fn push_camera(&mut self, projection: Projection) -> Result<(), Refusal> {
        room_on(self.list.cameras.len())?;
        self.append(Draw::PushCamera(spare::boxed(projection)))?;
        let pushed = PushedCamera {
            projection,
            outer_transform: self.list.state.transform.take(),
            outer_viewport: (self.list.targets.len(), self.viewport()),
        };
        self.list.cameras.push(pushed);
        self.list.viewport = projection.viewport.or(self.list.viewport);
        Ok(())
    }

    pub fn pop_camera(&mut self) -> Result<(), Refusal> {
        let floor = self.list.floor(|scope| scope.cameras);
        let popped = pop_above(&mut self.list.cameras, floor)?;
        let (targets, viewport) = popped.outer_viewport;
        if popped.projection.viewport.is_some() && targets == self.list.targets.len() {
            self.list.viewport = Some(viewport);
        }
        self.list.state.transform = popped.outer_transform;
        self.list.push(Draw::PopCamera);
        Ok(())
    }

    pub fn push_matrix(&mut self, matrix: Affine3A) -> Result<(), Refusal> {
        room_on(self.list.matrices.len())?;
        (self.list.matrices).push(self.list.state.transform.replace(matrix));
        Ok(())
    }

    pub fn pop_matrix(&mut self) -> Result<(), Refusal> {
        let floor = self.list.floor(|scope| scope.matrices);
        self.list.state.transform = pop_above(&mut self.list.matrices, floor)?;
        Ok(())
    }

    /// Before a callback. It cannot pop what was pushed before. Returns what ends the scope.
    pub fn begin_scope(&mut self) -> usize {
        let list = &mut self.list;
        list.scopes.push(Scope {
            state: list.state.clone(),
            scissor: list.scissor,
            viewport: list.viewport,
            targets: list.targets.len(),
            cameras: list.cameras.len(),
            matrices: list.matrices.len(),
        });
        list.scopes.len() - 1
    }

    /// Undoes whatever was left unbalanced, in inner scopes too.
    pub fn end_scope(&mut self, number: usize) {
        self.list.scopes.truncate(number + 1);
        if self.list.scopes.len() <= number {
            return;
        }
        while self.pop_camera().or_else(|_| self.pop_target()).is_ok() {}
        let scope = self.list.scopes.pop().unwrap_or_default();
        self.list.matrices.truncate(scope.matrices);
        self.list.state = scope.state;
        if std::mem::replace(&mut self.list.scissor, scope.scissor) != scope.scissor {
            self.list.push(Draw::Scissor(scope.scissor));
        }
        if std::mem::replace(&mut self.list.viewport, scope.viewport) != scope.viewport {
            self.list.push(Draw::Viewport(self.viewport()));
        }
    }

    /// Sends the list so far, to be answered with the present viewport's pixels. `false` if the
    /// renderer has too much else to take first: call again once it has.
    pub fn request_pixels(&mut self, ticket: u32, mut send: impl FnMut(&ToRender)) -> bool {
        self.send_changes(&mut send);
        let is_next = self.queue.drain(&mut send);
        if is_next {
            let frame = self.list.frame.clone();
            send(&ToRender::Read { ticket, frame });
            self.list.push(Draw::Painted);
        }
        is_next
    }
}

fn room_on(depth: usize) -> Result<(), Refusal> {
    (depth < limit::STACK).then_some(()).ok_or(Refusal::Depth)
}

fn pop_above<T>(stack: &mut Vec<T>, floor: usize) -> Result<T, Refusal> {
    let is_above = stack.len() > floor;
    stack.pop_if(|_| is_above).ok_or(Refusal::Unbalanced)
}
