//! What a profile shows.

use serde_json::Value;

use crate::rig::*;

#[test]
fn a_profile_shows_kernels_batches_reasons_and_waits_and_changes_no_result() {
    with_defaults(&[], |rig| {
        let (cell, first, second) = (rig.cell(0), rig.stream(), rig.stream());
        let gate = rig.gate(first);
        rig.begin_profile(0).unwrap();
        fails_with(rig.begin_profile(0), "already being profiled");
        rig.add(first, cell, 1 + 32 + 3);
        rig.flush(first).unwrap();
        rig.add(first, cell, 2);
        rig.step(second, cell, cell, 10, 0);
        assert!(rig.is_stream_held(second));
        assert!(rig.is_held(|_| rig.end_profile(0)));
        gate.open();
        let profile = rig.block_on(|_| rig.end_profile(0)).unwrap();
        assert_eq!(rig.read(second, cell), 380);
        fails_with(rig.end_profile(0).map(drop), "not being profiled");

        let table = profile.table();
        let row: Vec<_> = table.lines().nth(2).unwrap().split_whitespace().collect();
        assert_eq!(
            [row[0], row[2], row[6]],
            ["100.0%", "39", "step"],
            "{table}"
        );
        let reasons = "1 batch full, 1 flushed, 1 needed by another stream, 2 not batched";
        assert!(
            table.contains(reasons) && table.contains("1 between streams"),
            "{table}"
        );

        let trace: Value = serde_json::from_str(&profile.chrome_trace()).unwrap();
        let of_kind = |category: &'static str| {
            let events = trace["traceEvents"].as_array().unwrap().iter();
            events.filter(move |event| event["cat"] == category)
        };
        let names = |category| {
            of_kind(category)
                .map(|e| e["name"].as_str().unwrap())
                .collect::<Vec<_>>()
        };
        let batches = [
            "batch of 32: batch full",
            "batch of 3: flushed",
            "batch of 2: needed by another stream",
        ];
        assert_eq!(names("batch"), batches);
        assert!(names("wait").contains(&"host waits"));
        let time = |event: &Value, key: &str| event[key].as_f64().unwrap();
        let mut runs: Vec<_> = of_kind("operation").collect();
        runs.sort_by(|a, b| time(a, "ts").total_cmp(&time(b, "ts")));
        assert_eq!(runs.len(), 39);
        assert_ne!(runs[37]["tid"], runs[38]["tid"]);
        assert!(runs.is_sorted_by(|a, b| time(a, "ts") + time(a, "dur") <= time(b, "ts") + 0.01));
    });
}

#[test]
fn a_profile_works_on_every_kind_of_lane_and_ends_its_stamping() {
    for environment in [&[][..], &[LEGACY]] {
        with_defaults(environment, |rig| {
            let (cell, stream) = (
                rig.cell(0),
                rig.stream_of(oneapi_runtime::StreamKind::Queue),
            );
            rig.begin_profile(0).unwrap();
            rig.add(stream, cell, 2);
            rig.add(rig.stream(), cell, 20);
            assert_eq!(rig.read(stream, cell), 22);
            assert!(
                rig.block_on(|_| rig.end_profile(0))
                    .unwrap()
                    .table()
                    .contains("[copy]")
            );
            assert_eq!(rig.submissions_of(|| rig.add(stream, cell, 1)), 1);
        });
    }
}
