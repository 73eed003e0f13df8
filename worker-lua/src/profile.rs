//! `lua_profile`: the time and memory of each addon, or of each file.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::vm::Usage;

const ROW_LIMIT: usize = 40;

/// The lines of the table, the costliest first.
pub(crate) fn table(usage: Vec<Usage>, by_file: bool, frames: u64) -> Vec<String> {
    let mut totals = BTreeMap::<String, (Duration, usize)>::new();
    for it in usage {
        let total = totals
            .entry(if by_file { it.file } else { it.addon })
            .or_default();
        *total = (total.0 + it.time, total.1 + it.memory);
    }
    let mut rows: Vec<_> = totals.into_iter().collect();
    rows.sort_by_key(|&(_, total)| std::cmp::Reverse(total));
    let rest = rows.split_off(ROW_LIMIT.min(rows.len()));
    if !rest.is_empty() {
        let (times, bytes) = (rest.iter().map(|it| it.1.0), rest.iter().map(|it| it.1.1));
        rows.push((format!("{} others", rest.len()), (times.sum(), bytes.sum())));
    }
    let subject = if by_file { "file" } else { "addon" };
    let header = format!("ms/frame  total ms       KiB  {subject}, over {frames} frames");
    let lines = rows.into_iter().map(|(name, (time, bytes))| {
        let total = time.as_secs_f64() * 1000.0;
        let (each, kilobytes) = (total / frames.max(1) as f64, bytes >> 10);
        format!("{each:8.3} {total:9.0} {kilobytes:9}  {name}")
    });
    [header].into_iter().chain(lines).collect()
}
