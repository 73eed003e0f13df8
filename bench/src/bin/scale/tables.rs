//! The results, as the two tables of docs/performance.md.

use std::process::ExitCode;

use bench::session::number;

use crate::sample::{FPS, Sample, percentiles};

const SCENES: &str = "| Scene | Client | Net | Realms | Render | Audio | Broker | Draws | Triangles | Rings, kB | Network, kB/s |
|---|---|---|---|---|---|---|---|---|---|---|";
const FRAME_TIMES: &str = "| Scene | Median frame | 90% | 99% | Longest |\n|---|---|---|---|---|";
const TARGETS: &str = "| Comparison | Figures | Result | Target | Met |\n|---|---|---|---|---|";

#[derive(Default)]
pub struct Tables {
    scenes: Vec<String>,
    frame_times: Vec<String>,
    targets: Vec<String>,
    has_missed: bool,
}

fn add(rows: &mut Vec<String>, cells: &[String]) {
    let row = format!("| {} |", cells.join(" | "));
    eprintln!("{row}");
    rows.push(row);
}

impl Tables {
    pub fn scene(&mut self, name: &str, sample: &Sample) {
        let mut cells = vec![name.into(), format!("{:.2}", sample.total_ms())];
        let parts = ["net", "lua", "render", "audio", "broker"];
        cells.extend(parts.map(|it| format!("{:.2}", sample.cpu_ms(it))));
        let counts = [
            sample.per_drawn_frame("draws"),
            sample.per_drawn_frame("triangles"),
            sample.of_all("ring_bytes") / 1e3,
            sample.net_bytes_per_second() / 1e3,
        ];
        cells.extend(counts.map(|it| format!("{it:.0}")));
        add(&mut self.scenes, &cells);
        if sample.game_fps() < 0.9 * FPS {
            eprintln!(
                "The game realm made only {:.0} frames a second, each with more to take in.",
                sample.game_fps()
            );
        }
    }

    /// Only a GPU has any.
    pub fn frame_times(&mut self, name: &str, status: &serde_json::Value) {
        let times = percentiles(status, "render", "frame_ms");
        let cells = ["p50", "p90", "p99", "max"].map(|it| format!("{:.2} ms", number(&times[it])));
        add(
            &mut self.frame_times,
            &[&[name.into()], &cells[..]].concat(),
        );
    }

    pub fn target(
        &mut self,
        what: &str,
        figures: String,
        result: String,
        target: &str,
        is_met: bool,
    ) {
        let verdict = if is_met { "Yes" } else { "**No**" };
        add(
            &mut self.targets,
            &[what.into(), figures, result, target.into(), verdict.into()],
        );
        self.has_missed |= !is_met;
    }

    pub fn ratio(&mut self, what: &str, [ours, other]: [f64; 2], most: f64) {
        let (figures, ratio) = (format!("{ours:.2} ms against {other:.2} ms"), ours / other);
        self.target(
            what,
            figures,
            format!("{ratio:.2}x"),
            &format!("At most {most}x"),
            ratio <= most,
        );
    }

    pub fn print(&self) -> ExitCode {
        let all = [
            (SCENES, &self.scenes),
            (FRAME_TIMES, &self.frame_times),
            (TARGETS, &self.targets),
        ];
        for (heading, rows) in all.iter().filter(|it| !it.1.is_empty()) {
            println!("\n{heading}\n{}", rows.join("\n"));
        }
        ExitCode::from(u8::from(self.has_missed))
    }
}
