//! What the client costs in a frame, from two of its status objects.

use std::time::Instant;

use bench::session::{Session, number, pause, workers};
use serde_json::Value;

pub const FPS: f64 = 60.0;
const SECONDS: f64 = 3.0;
/// However slow a software rasteriser is, a sample has so many presented frames.
const DRAWN_FRAMES: f64 = 6.0;

pub struct Sample {
    before: Value,
    pub after: Value,
    seconds: f64,
}

impl Sample {
    pub fn take(session: &mut Session) -> Self {
        let (before, start) = (session.status(), Instant::now());
        pause(SECONDS);
        let wanted = number(&before["frames_presented"]) + DRAWN_FRAMES;
        let after = session.until("frames are drawn", |it| {
            number(&it["frames_presented"]) >= wanted
        });
        let pids = |it| Vec::from_iter(workers(it).iter().map(|it| it["pid"].as_u64()));
        assert_eq!(
            pids(&before),
            pids(&after),
            "a worker was replaced: {after}"
        );
        Self {
            seconds: start.elapsed().as_secs_f64(),
            before,
            after,
        }
    }

    /// The one whose total is in the middle.
    pub fn median(mut samples: Vec<Self>) -> Self {
        samples.sort_by(|a, b| a.total_ms().total_cmp(&b.total_ms()));
        samples.swap_remove(samples.len() / 2)
    }

    fn rise(&self, key: &str) -> f64 {
        number(&self.after[key]) - number(&self.before[key])
    }

    /// Over the workers whose names start so.
    fn cost(&self, name: &str, key: &str) -> f64 {
        let sum = |status| -> f64 {
            let named = workers(status)
                .iter()
                .filter(|it| it["name"].as_str().is_some_and(|it| it.starts_with(name)));
            named.map(|it| number(&it["costs"][key])).sum()
        };
        sum(&self.after) - sum(&self.before)
    }

    /// Net and the mixer work by the clock, and the others for each frame that the game realm makes.
    pub fn per_frame(&self, name: &str, key: &str) -> f64 {
        let is_clocked = matches!(name, "net" | "audio" | "fetch");
        let frames = if is_clocked {
            self.seconds * FPS
        } else {
            self.rise("game_frames")
        };
        self.cost(name, key) / frames
    }

    pub fn per_drawn_frame(&self, key: &str) -> f64 {
        self.cost("render", key) / self.rise("frames_presented")
    }

    /// A software rasteriser skips frames, so drawing counts as if each were drawn.
    pub fn cpu_ms(&self, name: &str) -> f64 {
        match name {
            "broker" => self.rise("broker_cpu_ms") / (self.seconds * FPS),
            "render" => {
                self.per_frame(name, "cpu_ms") - self.per_frame(name, "drawing_cpu_ms")
                    + self.per_drawn_frame("drawing_cpu_ms")
            }
            _ => self.per_frame(name, "cpu_ms"),
        }
    }

    pub fn total_ms(&self) -> f64 {
        let all = ["net", "lua", "render", "audio", "fetch", "broker"];
        all.map(|it| self.cpu_ms(it)).iter().sum()
    }

    pub fn of_all(&self, key: &str) -> f64 {
        ["net", "lua", "render", "audio"]
            .map(|it| self.per_frame(it, key))
            .iter()
            .sum()
    }

    pub fn net_bytes_per_second(&self) -> f64 {
        self.cost("net", "net_bytes") / self.seconds
    }

    pub fn game_fps(&self) -> f64 {
        self.rise("game_frames") / self.seconds
    }
}

/// One of a worker's sets of percentiles. It is null where there is none.
pub fn percentiles<'a>(status: &'a Value, name: &str, key: &str) -> &'a Value {
    let worker = workers(status).iter().find(|it| it["name"] == name);
    worker.map_or(&Value::Null, |it| &it["costs"][key])
}
