//! Proxies: the small programs in a material that change its parameters before it is drawn.

use std::f64::consts::TAU;

use formats::keyvalues::KeyValues;
use formats::text;
use glam::{Affine2, DVec2, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use super::values::{Value, Values};

const MAX_PROXIES: usize = 128;
/// What the PlayerColor proxy gives an entity that has no colour of its own.
pub const PLAYER_COLOR: Vec3 = Vec3::new(62.0 / 255.0, 88.0 / 255.0, 106.0 / 255.0);

/// What proxies know of the frame.
#[derive(Debug, Clone, Copy, Default)]
pub struct Moment {
    pub time: f64,
    /// Where the player looks from.
    pub eye: Vec3,
}

/// What one proxy works from.
struct Call {
    inputs: [Vec4; 4],
    moment: Moment,
    /// Tells proxies apart, so that each has noise of its own.
    seed: u64,
}

impl Call {
    fn numbers(&self) -> [f32; 4] {
        self.inputs.map(|input| input.x)
    }

    /// The same throughout a frame, and in every run.
    fn dice(&self) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.seed ^ self.moment.time.to_bits())
    }
}

type Formula = fn(&Call) -> Value;
/// A setting's key, and its value where it is absent.
type Settings = &'static [(&'static str, f32)];

const ONE: Settings = &[("srcvar1", 0.0)];
const TWO: Settings = &[("srcvar1", 0.0), ("srcvar2", 0.0)];
const LOWEST: (&str, f32) = ("minval", f32::MIN);
const HIGHEST: (&str, f32) = ("maxval", f32::MAX);

#[rustfmt::skip]
const KINDS: &[(&str, Settings, Formula)] = &[
    ("add", TWO, |it| Value::Vector(it.inputs[0] + it.inputs[1])),
    ("subtract", TWO, |it| Value::Vector(it.inputs[0] - it.inputs[1])),
    ("multiply", TWO, |it| Value::Vector(it.inputs[0] * it.inputs[1])),
    ("divide", TWO, divide),
    ("equals", ONE, |it| Value::Vector(it.inputs[0])),
    ("abs", ONE, |it| Value::Vector(it.inputs[0].abs())),
    ("frac", ONE, |it| Value::Vector(it.inputs[0].fract())),
    ("int", ONE, |it| Value::Vector(it.inputs[0].trunc())),
    ("clamp", &[ONE[0], ("min", 0.0), ("max", 1.0)], |it| between(it.inputs[0], it, 1)),
    ("exponential", &[ONE[0], ("scale", 1.0), ("offset", 0.0)], exponential),
    ("wrapminmax", &[ONE[0], ("minval", 0.0), ("maxval", 1.0)], wrap),
    ("lessorequal", &[TWO[0], TWO[1], ("lessequalvar", 0.0), ("greatervar", 0.0)], less_or_equal),
    ("selectfirstifnonzero", TWO, first_if_not_zero),
    ("currenttime", &[], |it| Value::Number(it.moment.time as f32)),
    ("linearramp", &[("rate", 1.0), ("initialvalue", 0.0)], ramp),
    ("sine", &[("sineperiod", 1.0), ("sinemin", 0.0), ("sinemax", 1.0), ("timeoffset", 0.0)], sine),
    ("uniformnoise", &[("minval", 0.0), ("maxval", 1.0)], uniform_noise),
    ("gaussiannoise", &[("mean", 0.0), ("halfwidth", 1.0), LOWEST, HIGHEST], gaussian_noise),
    ("texturescroll", &[("texturescrollrate", 1.0), ("texturescrollangle", 0.0), ("texturescale", 1.0)], scroll),
    ("texturetransform", &[("centervar", 0.5), ("scalevar", 1.0), ("rotatevar", 0.0), ("translatevar", 0.0)], transform),
    ("matrixrotate", &[("angle", 0.0)], |it| Value::Transform(Affine2::from_angle(it.inputs[0].x.to_radians()))),
    ("animatedtexture", &[("animatedtextureframerate", 15.0)], frame),
    ("animatedoffsettexture", &[("animatedtextureframerate", 15.0)], frame),
    ("animatedentitytexture", &[("animatedtextureframerate", 15.0)], frame),
    ("playerposition", &[("scale", 0.002)], |it| Value::Vector(it.moment.eye.xyzz() * it.inputs[0].x)),
    // Entities share their materials, so these give the usual values.
    ("entityrandom", &[("scale", 1.0)], |it| Value::Vector(it.inputs[0] / 2.0)),
    ("playercolor", &[], |_| Value::Vector(PLAYER_COLOR.extend(1.0))),
    ("playerweaponcolor", &[], |_| Value::Vector(Vec4::new(0.3, 1.8, 2.1, 1.0))),
];

/// The keys that can name where a proxy's result goes.
const RESULTS: [&str; 3] = [
    "resultvar",
    "texturescrollvar",
    "animatedtextureframenumvar",
];

fn divide(call: &Call) -> Value {
    let [dividend, divisor, ..] = call.inputs;
    let is_zero = divisor.cmpeq(Vec4::ZERO);
    Value::Vector(Vec4::select(is_zero, dividend, dividend / divisor))
}

/// Clamps between two inputs, the first of them at `limits`, in either order.
fn between(value: Vec4, call: &Call, limits: usize) -> Value {
    let (a, b) = (call.inputs[limits], call.inputs[limits + 1]);
    Value::Vector(value.max(a.min(b)).min(a.max(b)))
}

fn exponential(call: &Call) -> Value {
    let [value, scale, offset, _] = call.numbers();
    Value::Number(scale * (value + offset).exp())
}

fn wrap(call: &Call) -> Value {
    let [value, min, max, _] = call.numbers();
    let wrapped = (max > min).then(|| (value - min).rem_euclid(max - min));
    Value::Number(min + wrapped.unwrap_or(0.0))
}

fn less_or_equal(call: &Call) -> Value {
    let [a, b, less, greater] = call.inputs;
    Value::Vector(if a.x <= b.x { less } else { greater })
}

fn first_if_not_zero(call: &Call) -> Value {
    Value::Vector(call.inputs[usize::from(call.inputs[0].xyz() == Vec3::ZERO)])
}

fn ramp(call: &Call) -> Value {
    let [rate, start, ..] = call.numbers();
    Value::Number(start + (f64::from(rate) * call.moment.time) as f32)
}

fn sine(call: &Call) -> Value {
    let [period, min, max, offset] = call.numbers();
    let period = if period == 0.0 { 1.0 } else { period };
    let turns = (call.moment.time - f64::from(offset)) / f64::from(period);
    Value::Number(min + (max - min) * ((turns * TAU).sin() as f32 + 1.0) / 2.0)
}

fn uniform_noise(call: &Call) -> Value {
    let [min, max, ..] = call.numbers();
    Value::Number(min + (max - min) * call.dice().f32())
}

fn gaussian_noise(call: &Call) -> Value {
    let ([mean, deviation, ..], mut dice) = (call.numbers(), call.dice());
    let normal = (-2.0 * (1.0 - dice.f64()).ln()).sqrt() * (dice.f64() * TAU).cos();
    between(Vec4::splat(mean + deviation * normal as f32), call, 2)
}

fn scroll(call: &Call) -> Value {
    let [rate, angle, scale, _] = call.numbers().map(f64::from);
    let offset = (DVec2::from_angle(angle.to_radians()) * rate * call.moment.time).fract_gl();
    let scaled = Affine2::from_scale(Vec2::splat(scale as f32));
    Value::Transform(Affine2::from_translation(offset.as_vec2()) * scaled)
}

fn transform(call: &Call) -> Value {
    let [center, scale, angle, shift] = call.inputs.map(Vec4Swizzles::xy);
    let placed = Affine2::from_scale_angle_translation(scale, angle.x.to_radians(), center + shift);
    Value::Transform(placed * Affine2::from_translation(-center))
}

/// The frame's number wraps where it is used. The period keeps its precision, and is a multiple of
/// most frame counts.
fn frame(call: &Call) -> Value {
    const PERIOD: f64 = 720_720.0 * 16.0;
    let frames = f64::from(call.inputs[0].x) * call.moment.time;
    Value::Number(frames.rem_euclid(PERIOD).floor() as f32)
}

/// `$name`, or one of its parts: `$name[1]`.
#[derive(Debug, Clone)]
struct Variable {
    name: Box<str>,
    part: Option<usize>,
}

impl Variable {
    fn parse(written: &str) -> Self {
        let written = written.trim().to_ascii_lowercase();
        let (name, part) = written.split_once('[').unwrap_or((&written, ""));
        Self {
            name: name.into(),
            part: text::integer(part).map(|part| part.clamp(0, 3) as usize),
        }
    }

    /// Colours and opacity start at 1 without being declared.
    fn whole(&self, values: &Values) -> Option<Vec4> {
        let is_tint = ["color", "tint", "$alpha"].map(|word| self.name.contains(word));
        (values.vector(&self.name)).or(is_tint.contains(&true).then_some(Vec4::ONE))
    }

    fn read(&self, values: &Values) -> Option<Vec4> {
        let whole = self.whole(values)?;
        Some(self.part.map_or(whole, |part| Vec4::splat(whole[part])))
    }

    fn write(&self, values: &mut Values, value: Value) {
        let number = match value {
            Value::Number(number) => number,
            Value::Vector(vector) => vector.x,
            Value::Transform(_) | Value::Text(_) => 0.0,
        };
        let value = match (self.part, values.get(&self.name), value) {
            (Some(part), ..) => {
                let mut whole = self.whole(values).unwrap_or_default();
                whole[part] = number;
                Value::Vector(whole)
            }
            (_, Some(Value::Vector(_)), Value::Transform(scrolled)) => {
                Value::Vector(scrolled.translation.extend(0.0).extend(0.0))
            }
            (.., value) => value,
        };
        values.set(&self.name, value);
    }
}

#[derive(Debug, Clone)]
pub struct Proxy {
    formula: Formula,
    /// Each a constant, unless it names a variable that has a value.
    inputs: [(f32, Option<Variable>); 4],
    result: Variable,
}

impl Proxy {
    pub fn is_known(name: &str) -> bool {
        KINDS.iter().any(|kind| kind.0 == name)
    }

    /// The tint that a PlayerColor proxy writes to, which each instance can then supply itself.
    pub fn player_tint((name, settings): &(String, KeyValues)) -> Option<&'static str> {
        let result = settings
            .text("resultvar")
            .filter(|_| name == "playercolor")?;
        (["$color", "$color2"].into_iter()).find(|tint| result.eq_ignore_ascii_case(tint))
    }

    /// Leaves out those that are unknown, have nowhere to put their result, or tint each player.
    pub fn list(written: &[(String, KeyValues)]) -> Vec<Self> {
        let shared = written.iter().filter(|it| Self::player_tint(it).is_none());
        let known = shared.filter_map(|it| Self::parse(&it.0, &it.1));
        known.take(MAX_PROXIES).collect()
    }

    /// Whether it only supplies the value that holds until a script's proxy sets another.
    pub fn stands_in_for_a_script(name: &str) -> bool {
        ["playercolor", "playerweaponcolor"].contains(&name)
    }

    fn parse(name: &str, written: &KeyValues) -> Option<Self> {
        let &(_, settings, formula) = KINDS.iter().find(|kind| kind.0 == name)?;
        let input = |number: usize| {
            let &(key, default) = settings.get(number)?;
            let text = written.text(key).unwrap_or_default();
            Some(match text::number(text) {
                Some(constant) => (constant, None),
                None => (default, (!text.is_empty()).then(|| Variable::parse(text))),
            })
        };
        Some(Self {
            formula,
            inputs: std::array::from_fn(|number| input(number).unwrap_or((0.0, None))),
            result: Variable::parse(RESULTS.iter().find_map(|key| written.text(key))?),
        })
    }

    pub fn run(&self, values: &mut Values, moment: Moment, seed: u64) {
        let inputs = self.inputs.each_ref().map(|(constant, variable)| {
            let value = variable.as_ref().and_then(|it| it.read(values));
            value.unwrap_or(Vec4::splat(*constant))
        });
        let result = (self.formula)(&Call {
            inputs,
            moment,
            seed,
        });
        self.result.write(values, result);
    }
}

#[cfg(test)]
mod tests {
    use formats::vmt;

    use super::*;

    fn after(time: f64, proxies: &str) -> Values {
        let text = format!("a {{ $a 6 $b -4 $zero 0 $v \"[1 2 3]\" Proxies {{ {proxies} }} }}");
        let material = vmt::Material::parse(text.as_bytes(), |_| None::<&[u8]>).unwrap();
        let mut values = Values::of(&material);
        let moment = Moment {
            time,
            ..Moment::default()
        };
        for proxy in Proxy::list(&material.proxies) {
            proxy.run(&mut values, moment, 1);
        }
        values
    }

    #[test]
    fn numbers_follow_their_formulas() {
        for (name, settings, expected) in [
            ("Add", "srcVar1 $a srcVar2 $b", 2.0),
            ("Subtract", "srcVar1 $a srcVar2 $B", 10.0),
            ("Multiply", "srcVar1 $a srcVar2 \"$v[2]\"", 18.0),
            ("Divide", "srcVar1 $a srcVar2 $b", -1.5),
            ("Divide", "srcVar1 $a srcVar2 $zero", 6.0),
            ("Abs", "srcVar1 $b", 4.0),
            ("Frac", "srcVar1 -1.25", -0.25),
            ("Int", "srcVar1 -1.75", -1.0),
            ("Clamp", "srcVar1 $a min 5 max 1", 5.0),
            ("Exponential", "srcVar1 $b offset 4 scale 3", 3.0),
            ("WrapMinMax", "srcVar1 $b minVal 1 maxVal 4", 2.0),
            (
                "LessOrEqual",
                "srcVar1 $a srcVar2 $b lessEqualVar $a greaterVar $b",
                -4.0,
            ),
            ("SelectFirstIfNonZero", "srcVar1 $zero srcVar2 $a", 6.0),
            ("CurrentTime", "", 2.5),
            ("LinearRamp", "rate $a initialValue 1", 16.0),
            ("Sine", "sinePeriod 10 sineMin 2 sineMax 8", 8.0),
            ("Sine", "sinePeriod 10 timeOffset 5", 0.0),
            ("UniformNoise", "minVal 3 maxVal 3", 3.0),
            ("GaussianNoise", "mean 100 maxVal 7", 7.0),
            ("AnimatedTexture", "", 37.0),
        ] {
            let values = after(2.5, &format!("{name} {{ {settings} resultVar $out }}"));
            let found = values.number("$out").unwrap();
            assert!((found - expected).abs() < 1e-5, "{name} gave {found}");
        }
    }

    #[test]
    fn parts_of_vectors_and_transforms_are_written() {
        let values = after(
            2.5,
            "Equals { srcVar1 $a resultVar \"$color[1]\" }
             TextureScroll { textureScrollVar $v textureScrollRate .1 textureScrollAngle 180 }
             TextureScroll { textureScrollVar $scroll textureScrollRate .5 textureScale 2 }
             TextureTransform { rotateVar 90 translateVar $v resultVar $turn }",
        );
        assert_eq!(values.tint("$color").to_array(), [1.0, 6.0, 1.0]);
        let moved = |name| values.transform(name).unwrap().transform_point2(Vec2::X);
        assert!(moved("$scroll").abs_diff_eq(Vec2::new(2.25, 0.0), 1e-5));
        assert!(moved("$turn").abs_diff_eq(Vec2::new(1.75, 1.0), 1e-5));
    }
}
