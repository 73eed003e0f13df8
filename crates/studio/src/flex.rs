//! Faces: the rules that turn flex controllers into the weights of flexes.

use formats::mdl::{self, FlexStep, raw};

use crate::joint::{ramp, unit};
use crate::sequence::finite;

const STACK_DEPTH: usize = 32;

#[derive(Debug, Clone)]
pub struct FlexController {
    pub name: String,
    pub group: String,
    pub min: f32,
    pub max: f32,
}

#[derive(Debug, Clone)]
pub struct Face {
    pub controllers: Vec<FlexController>,
    /// How many flexes the rules give weights to.
    pub flexes: usize,
    rules: Vec<mdl::FlexRule>,
}

struct Stack {
    values: [f32; STACK_DEPTH],
    depth: usize,
}

impl Stack {
    fn push(&mut self, value: f32) -> Option<()> {
        *self.values.get_mut(self.depth)? = value;
        self.depth += 1;
        Some(())
    }

    /// The deepest first.
    fn pop_many(&mut self, count: usize) -> Option<&[f32]> {
        self.depth = self.depth.checked_sub(count)?;
        Some(&self.values[self.depth..][..count])
    }

    fn pop<const N: usize>(&mut self) -> Option<[f32; N]> {
        self.pop_many(N)?.try_into().ok()
    }
}

impl Face {
    pub(crate) fn new(face: &mdl::Face) -> Self {
        let controller = |it: &mdl::FlexController| FlexController {
            name: it.name.to_string(),
            group: it.group.to_string(),
            min: finite(it.min),
            max: finite(it.max),
        };
        Self {
            controllers: face.controllers.iter().map(controller).collect(),
            flexes: face.flexes.len(),
            rules: face.rules.clone(),
        }
    }

    pub fn controller(&self, name: &str) -> Option<usize> {
        (self.controllers.iter()).position(|it| it.name.eq_ignore_ascii_case(name))
    }

    /// Runs the rules. One that misuses its stack gives zero.
    pub(crate) fn weigh(&self, controllers: &[f32], weights: &mut [f32]) {
        weights.fill(0.0);
        for rule in &self.rules {
            let mut stack = Stack {
                values: [0.0; STACK_DEPTH],
                depth: 0,
            };
            let steps = rule.steps.iter().filter(|&&step| step != FlexStep::Ignored);
            let result = steps.copied().try_for_each(|step| {
                let value = self.run(step, &mut stack, controllers, weights)?;
                stack.push(value)
            });
            weights[rule.flex] = result.map_or(0.0, |()| finite(stack.values[0]));
        }
    }

    fn run(
        &self,
        step: FlexStep,
        stack: &mut Stack,
        values: &[f32],
        weights: &[f32],
    ) -> Option<f32> {
        // Some steps find a controller's number on the stack.
        let numbered = |number: f32| Some(number as usize).filter(|_| number >= 0.0);
        let part = |controller: usize| {
            let FlexController { min, max, .. } = self.controllers.get(controller)?;
            Some(unit((values.get(controller)? - min) / (max - min)))
        };
        let mut pair = |join: fn(f32, f32) -> f32| stack.pop().map(|[a, b]| join(a, b));
        Some(match step {
            FlexStep::Constant(value) => value,
            FlexStep::Controller(controller) => *values.get(controller)?,
            FlexStep::Flex(flex) => weights[flex],
            FlexStep::Add => pair(|a, b| a + b)?,
            FlexStep::Subtract => pair(|a, b| a - b)?,
            FlexStep::Multiply => pair(|a, b| a * b)?,
            FlexStep::Divide => pair(|a, b| if b > 0.0001 { a / b } else { 0.0 })?,
            FlexStep::Max => pair(f32::max)?,
            FlexStep::Min => pair(f32::min)?,
            FlexStep::Negate => -stack.pop::<1>()?[0],
            FlexStep::TwoWayLow(controller) => unit(-*values.get(controller)?),
            FlexStep::TwoWayHigh(controller) => unit(*values.get(controller)?),
            FlexStep::NWay(controller) => {
                let [start, peak, tail, end, chooser] = stack.pop()?;
                let at = *values.get(numbered(chooser)?)?;
                let on = if at > start {
                    ramp(
                        raw::Ramp {
                            start,
                            peak,
                            tail,
                            end,
                        },
                        at,
                    )
                } else {
                    0.0
                };
                on * values.get(controller)?
            }
            FlexStep::Combine(count) => stack.pop_many(count)?.iter().product(),
            FlexStep::Dominate(count) => {
                let over: f32 = stack.pop_many(count)?.iter().product();
                stack.pop::<1>()?[0] * (1.0 - over)
            }
            FlexStep::LowerEyelid(meeting) | FlexStep::UpperEyelid(meeting) => {
                let [gaze, _blink, closed] = stack.pop()?;
                let up = numbered(gaze)
                    .and_then(part)
                    .map_or(0.0, |it| 2.0 * it - 1.0);
                let (meeting, closed) = (part(meeting)?, part(numbered(closed)?)?);
                match step {
                    FlexStep::LowerEyelid(_) => (1.0 - up.max(0.0)) * (1.0 - meeting) * closed,
                    _ => (1.0 + up.min(0.0)) * meeting * closed,
                }
            }
            FlexStep::Ignored => return None,
        })
    }
}
