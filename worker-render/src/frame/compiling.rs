//! Bounds the pipelines that scripts have compiled, since each stalls its frame.

use super::plan::{Plan, Shape, Step};
use super::run::Run;
use crate::gpu::pipelines::{PipelineKey, Pipelines, Target};
use crate::scene::Scene;

const MAX_IN_A_FRAME: usize = 64;
/// For a run that no later one makes up for.
const MAX_AT_ONCE: usize = 1024;
const MAX_IN_ALL: usize = 8192;
/// More than this many are not left to the next realm.
const MAX_INHERITED: usize = 1024;

/// The pipelines that have been compiled for scripts.
#[derive(Default)]
pub struct Compiled(Vec<PipelineKey>);

impl Compiled {
    /// Makes room for the next realm.
    pub fn reset(&mut self, pipelines: &Pipelines) {
        if self.0.len() > MAX_INHERITED {
            self.0.drain(..).for_each(|key| pipelines.forget(&key));
        }
    }

    /// Compiles what scripts' draws need, and leaves out those that need too much. A later frame
    /// gets further. The last `overlay_steps` are the renderer's own.
    pub fn ration(&mut self, plan: &mut Plan, scene: &Scene, run: Run, overlay_steps: usize) {
        let is_final = run.is_complete || run.survey.is_lasting || run.shown.is_none();
        let room = [MAX_IN_A_FRAME, MAX_AT_ONCE][usize::from(is_final)];
        let (most, before) = (MAX_IN_ALL.min(self.0.len() + room), plan.steps.len());
        let (mut format, mut last, mut realms) = (None, None, overlay_steps..before);
        plan.steps.retain(|step| {
            let shape = match (realms.next(), step) {
                (_, Step::Begin(place, _)) => {
                    format = Some(place.color.texture().format());
                    return true;
                }
                (Some(_), Step::Draw(_, shape)) => shape,
                _ => return true,
            };
            let paint = shape.paint();
            let material = &scene.assets.materials[paint.material];
            let is_usual = || {
                [false, true]
                    .map(|it| material.state(it))
                    .contains(&paint.state)
            };
            let is_scripted = !matches!(shape, Shape::Mesh(_))
                || material.name.is_empty()
                || run.survey.has_state && !is_usual();
            let Some(format) = format.filter(|_| is_scripted) else {
                return true;
            };
            let key = PipelineKey {
                shader: paint.shader,
                state: paint.state,
                target: Target::flat(format),
                sampling: scene.sampling(paint, Target::flat(format)),
            };
            if last != Some(key) && !scene.pipelines.has(&key) {
                if self.0.len() == most {
                    return false;
                }
                self.0.push(key);
                scene.pipelines.get(&key);
                runtime::beat();
            }
            last = Some(key);
            true
        });
        plan.allow(plan.steps.len() == before);
    }
}
