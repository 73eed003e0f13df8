//! What the viewer's command, keys and mouse change.

use glam::{Vec2, Vec3};
use shm_protocol::input::Input;
use studio::Layer;
use tier::convars::parse_number;

use super::Viewer;

const DEGREES_A_COUNT: f32 = 0.2;
const STEPS_A_SLIDER: f32 = 10.0;
pub(super) const KEYS: [&str; 2] = [
    "mouse: orbit   wheel: zoom   p: pause",
    "left, right: sequence   up, down: choose   - =: change",
];
const USAGE: &str = "usage: model sequence NAME | pose NAME VALUE | flex NAME VALUE | skin N | body N \
    | view YAW [PITCH [ZOOM [HEIGHT]]] | gaze X Y Z | strip N | list";

/// A pose parameter or a flex controller.
pub(super) struct Slider<'a> {
    pub name: &'a str,
    pub value: f32,
    range: [f32; 2],
}

impl Viewer {
    /// The pose parameters, then the flex controllers.
    pub(super) fn sliders(&self) -> impl Iterator<Item = Slider<'_>> {
        let model = self.animator.model();
        let parameters = model.parameters.iter().zip(self.animator.parameters());
        let parameters = parameters.map(|(it, value)| (&it.name, *value, [it.start, it.end]));
        let flexes = model.face.controllers.iter().zip(&self.animator.flexes);
        let all = parameters.chain(flexes.map(|(it, value)| (&it.name, *value, [0.0, 1.0])));
        all.map(|(name, value, range)| Slider { name, value, range })
    }

    fn slide(&mut self, slider: usize, value: f32) {
        match slider.checked_sub(self.animator.model().parameters.len()) {
            Some(flex) => self.animator.flexes[flex] = value.clamp(0.0, 1.0),
            None => self.animator.set_parameter(slider, value),
        }
        self.cells.clear();
    }

    fn play(&mut self, sequence: usize) {
        let upper = crate::animation::upper_half(self.animator.model(), sequence);
        self.animator.base = Layer::new(sequence);
        self.animator.layers[0] = upper.map_or(Layer::OFF, Layer::new);
        self.cells.clear();
    }

    /// Takes the words after `model`, and returns the lines to print.
    pub fn set(&mut self, words: &[String]) -> Result<Vec<String>, String> {
        let model = self.animator.model().clone();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let number = |word: &str| parse_number(word).filter(|it| it.abs() < 1e9).ok_or(USAGE);
        let lacks = |name| {
            format!(
                "{} has no {} {name}; `model list` in its console names them",
                model.name, words[0]
            )
        };
        match words[..] {
            ["sequence", name] => {
                let numbered = name.parse().ok().filter(|&it| it < model.sequences.len());
                let found = model.sequence(name).or(model.select(name, 0)).or(numbered);
                self.play(found.ok_or_else(|| lacks(name))?);
            }
            ["pose", name, value] => {
                self.slide(
                    model.parameter(name).ok_or_else(|| lacks(name))?,
                    number(value)?,
                );
            }
            ["flex", name, value] => {
                let flex = model.face.controller(name).ok_or_else(|| lacks(name))?;
                self.slide(model.parameters.len() + flex, number(value)?);
            }
            ["skin", skin] => self.skin = number(skin)? as u16,
            ["body", body] => self.body = number(body)? as u32,
            ["strip", count] => self.strip = (number(count)? as usize).min(super::LONGEST_STRIP),
            ["gaze", x, y, z] => {
                self.animator.view_target = Some(Vec3::new(number(x)?, number(y)?, number(z)?))
            }
            ["view", ref values @ ..] if (1..=4).contains(&values.len()) => {
                let places = [
                    &mut self.orbit.x,
                    &mut self.orbit.y,
                    &mut self.zoom,
                    &mut self.height,
                ];
                for (place, value) in places.into_iter().zip(values) {
                    *place = number(value)?;
                }
            }
            ["list"] => {
                let sequences = (model.sequences.iter().enumerate())
                    .map(|(number, it)| format!("{number} {} {}", it.name, it.activity));
                let sliders = self
                    .sliders()
                    .map(|it| format!("{}: {} to {}", it.name, it.range[0], it.range[1]));
                return Ok(sequences.chain(sliders).collect());
            }
            _ => return Err(USAGE.into()),
        }
        self.cells.clear();
        Ok(Vec::new())
    }

    pub fn input(&mut self, input: &Input) {
        let key = match *input {
            Input::Mouse(counts) if counts.is_finite() => {
                return self.orbit += counts * Vec2::new(-DEGREES_A_COUNT, DEGREES_A_COUNT);
            }
            Input::Key(key, true) | Input::Repeat(key) => key.name(),
            _ => return,
        };
        let step = |at: usize, count: usize, is_back| {
            (at + if is_back { count.max(1) - 1 } else { 1 }) % count.max(1)
        };
        match key {
            "leftarrow" | "rightarrow" => {
                let count = self.animator.model().sequences.len();
                self.play(step(self.animator.base.sequence, count, key == "leftarrow"));
            }
            "uparrow" | "downarrow" => {
                self.slider = step(self.slider, self.sliders().count(), key == "uparrow")
            }
            "-" | "=" => {
                let way = if key == "-" { -1.0 } else { 1.0 };
                let moved =
                    |it: Slider| it.value + way * (it.range[1] - it.range[0]) / STEPS_A_SLIDER;
                let value = self.sliders().nth(self.slider).map(moved);
                value.inspect(|&value| self.slide(self.slider, value));
            }
            "mwheelup" => self.zoom *= 1.15,
            "mwheeldown" => self.zoom /= 1.15,
            "p" => self.is_paused ^= true,
            _ => {}
        }
    }
}
