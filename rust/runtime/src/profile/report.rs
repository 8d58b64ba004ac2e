//! A finished profile, as a table and as a trace.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Act, Log, SPAN_BYTES};
use crate::native::Properties;
use crate::timeline::{LaneId, Seq};

/// The trace's two processes.
const HOST: u32 = 0;
const DEVICE: u32 = 1;

/// An operation as it ran, in microseconds on the host's clock.
struct Run {
    name: String,
    lane: LaneId,
    seq: Seq,
    start: f64,
    length: f64,
}

/// What a device did while it was being profiled.
pub struct Profile {
    device: String,
    /// By lane, and in order on each.
    runs: Vec<Run>,
    log: Log,
}

fn micros(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

fn format_micros(micros: f64) -> String {
    format!("{:.2?}", Duration::from_secs_f64(micros / 1e6))
}

impl Profile {
    pub(super) fn new(mut log: Log, device: &Properties) -> Self {
        let mask = u64::MAX >> (64 - device.timestamp_bits.clamp(1, 64));
        let between = |from: u64, to: u64| {
            // The clock may wrap, and stamps of different lanes may come in either order.
            let ticks = to.wrapping_sub(from).wrapping_add(mask / 2) & mask;
            (i128::from(ticks) - i128::from(mask / 2)) as f64 * device.tick_ns as f64 / 1e3
        };
        let (mut runs, mut origin, mut offset) = (Vec::new(), None, f64::MIN);
        for span in std::mem::take(&mut log.spans) {
            let mut stamps = [[0; 8]; SPAN_BYTES as usize / 8];
            span.stamps.read(stamps.as_flattened_mut());
            let [start, end] = stamps.map(u64::from_ne_bytes);
            // An operation that never ran, as on the null device, is shown where it was recorded.
            let since_origin = match start {
                0 => f64::NAN,
                _ => between(*origin.get_or_insert(start), start),
            };
            // The clocks are lined up so that nothing starts before the host has recorded it.
            offset = offset.max(micros(span.recorded) - since_origin);
            let run = Run {
                name: span.name.to_string_lossy().into(),
                lane: span.work.lane,
                seq: span.work.seq,
                start: since_origin,
                length: if end == 0 {
                    0.0
                } else {
                    between(start, end).max(0.0)
                },
            };
            runs.push((run, micros(span.recorded)));
        }
        let place = |(run, recorded): (Run, f64)| Run {
            start: (run.start + offset).max(recorded),
            ..run
        };
        let mut runs: Vec<Run> = runs.into_iter().map(place).collect();
        runs.sort_by_key(|run| (run.lane.0, run.seq));
        log.blocks.clear();
        let device = device.name.clone();
        Self { device, runs, log }
    }

    /// Device time by kernel, dearest first, then the submissions by reason, then the waits.
    pub fn table(&self) -> String {
        let mut by_name = BTreeMap::<&str, Vec<f64>>::new();
        (self.runs.iter()).for_each(|run| by_name.entry(&run.name).or_default().push(run.length));
        let sum = |lengths: &[f64]| lengths.iter().fold(0.0, |sum, length| sum + length);
        let mut rows: Vec<_> = by_name.into_iter().collect();
        rows.sort_by(|a, b| sum(&b.1).total_cmp(&sum(&a.1)));
        let busy = rows.iter().fold(0.0, |busy, row| busy + sum(&row.1));

        let mut table = format!("Device time on {}: {}\n", self.device, format_micros(busy));
        let mut line = |[share, total, calls, mean, least, most]: [&str; 6], name: &str| {
            let columns =
                format!("{share:>7} {total:>10} {calls:>8} {mean:>10} {least:>10} {most:>10}");
            let _ = writeln!(table, "{columns}  {name}");
        };
        line(["share", "total", "calls", "mean", "least", "most"], "name");
        for (name, mut lengths) in rows {
            lengths.sort_by(f64::total_cmp);
            let (total, calls) = (sum(&lengths), lengths.len());
            let cells = [
                format!("{:.1}%", 100.0 * total / busy.max(f64::MIN_POSITIVE)),
                format_micros(total),
                calls.to_string(),
                format_micros(total / calls as f64),
                format_micros(lengths[0]),
                format_micros(lengths[calls - 1]),
            ];
            line(cells.each_ref().map(String::as_str), name);
        }
        table + &self.summary()
    }

    fn summary(&self) -> String {
        let (mut reasons, mut follows) = (BTreeMap::<&str, u64>::new(), 0);
        for (_, _, act) in &self.log.acts {
            match act {
                Act::Submit { reason, .. } => *reasons.entry(reason.words()).or_default() += 1,
                Act::Follow(_) => follows += 1,
            }
        }
        let reasons: Vec<_> = reasons
            .iter()
            .map(|(why, n)| format!("{n} {why}"))
            .collect();
        let waited: Duration = self.log.waits.values().map(|[from, to]| *to - *from).sum();
        format!(
            "Submissions: {}\nWaits: {} by the host, for {waited:.2?}; {follows} between streams\n",
            if reasons.is_empty() {
                "none".into()
            } else {
                reasons.join(", ")
            },
            self.log.waits.len(),
        )
    }

    /// JSON in Chrome's trace format, with a row for each stream on the host and on the device.
    pub fn chrome_trace(&self) -> String {
        let name_of = |pid, name| json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}});
        let mut events = vec![name_of(HOST, "host"), name_of(DEVICE, self.device.as_str())];
        for &(time, work, act) in &self.log.acts {
            let (name, category) = match act {
                Act::Submit { reason, since } => {
                    events.extend(self.batch(work.lane, since, work.seq, reason.words()));
                    (format!("submit: {}", reason.words()), "submission")
                }
                Act::Follow(other) => (format!("wait for stream {}", other.0), "wait"),
            };
            events.push(slice(HOST, work.lane, category, &name, micros(time), 0.0));
        }
        for (&(lane, _), &[from, to]) in &self.log.waits {
            events.push(slice(
                HOST,
                lane,
                "wait",
                "host waits",
                micros(from),
                micros(to - from),
            ));
        }
        let runs = self.runs.iter();
        events.extend(runs.map(|run| {
            slice(
                DEVICE,
                run.lane,
                "operation",
                &run.name,
                run.start,
                run.length,
            )
        }));
        let rows = events
            .iter()
            .filter_map(|event| Some((event["pid"].as_u64()?, event["tid"].as_u64()?)));
        for (pid, tid) in rows.collect::<std::collections::BTreeSet<_>>() {
            let name = json!({"name": format!("stream {tid}")});
            events.push(
                json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": name}),
            );
        }
        json!({"traceEvents": events}).to_string()
    }

    /// A slice around the operations of one submission, if it had several.
    fn batch(&self, lane: LaneId, since: Seq, upto: Seq, reason: &str) -> Option<Value> {
        let past = |seq| {
            self.runs
                .partition_point(|run| (run.lane.0, run.seq) <= (lane.0, seq))
        };
        let runs @ [first, .., last] = &self.runs[past(since)..past(upto)] else {
            return None;
        };
        let name = format!("batch of {}: {reason}", runs.len());
        let length = last.start + last.length - first.start;
        Some(slice(DEVICE, lane, "batch", &name, first.start, length))
    }
}

fn slice(process: u32, lane: LaneId, category: &str, name: &str, start: f64, length: f64) -> Value {
    json!({"ph": "X", "pid": process, "tid": lane.0, "cat": category, "name": name, "ts": start, "dur": length})
}
