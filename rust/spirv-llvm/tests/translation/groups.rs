//! Group and sub-group instructions agree with a model, in groups whose last sub-group is short.

use crate::sheet::Sheet;
use crate::tools::{Program, address};

const ITEMS: usize = 77;
const GROUPS: usize = 3;

/// What the item with a global id contributes: `%x` in the lines below.
fn own(id: usize) -> u64 {
    (id as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Each item's result of `line`, an `i64` or a `bool`. Items for which `leaves` holds return first.
fn results(line: &str, leaves: &str) -> Vec<u64> {
    let mut sheet = Sheet::default();
    let x = sheet.add("i64 IMul %id i64:11400714819323198485");
    let is_negative = sheet.add(&format!("bool SLessThan {x} i64:0"));
    let name = |line: &str| line.replace("%x", &x).replace("%negative", &is_negative);
    sheet.return_if(&name(leaves));
    let mut result = sheet.add(&name(line));
    if line.starts_with("bool") {
        result = sheet.add(&format!("i64 Select {result} i64:1 i64:0"));
    }
    let place = sheet.add("to_i64 Bitcast %memory");
    sheet.add(&format!("- Store {place} {result}"));
    sheet.add("to_i64 CopyObject *i64");
    let mut results = vec![0; GROUPS * ITEMS];
    let arguments = [address(&mut results), 8];
    Program::new(&sheet.text()).run(
        "sheet",
        &arguments,
        [GROUPS as u32, 1, 1],
        [ITEMS as u32, 1, 1],
    );
    results
}

/// `model` takes what the items of a team of `size` contribute, and an item's index among them.
fn check(line: &str, size: usize, leave: bool, model: impl Fn(&[u64], usize) -> u64) {
    let mut expected = vec![0; GROUPS * ITEMS];
    let ids: Vec<usize> = (0..GROUPS * ITEMS).collect();
    for team in ids.chunks(ITEMS).flat_map(|group| group.chunks(size)) {
        let team: Vec<usize> = team
            .iter()
            .copied()
            .filter(|&id| !leave || own(id) >> 63 == 0)
            .collect();
        let values: Vec<u64> = team.iter().map(|&id| own(id)).collect();
        team.iter()
            .enumerate()
            .for_each(|(index, &id)| expected[id] = model(&values, index));
    }
    assert_eq!(
        results(line, if leave { "%negative" } else { "bool:false" }),
        expected,
        "{line}"
    );
}

fn sum(values: &[u64]) -> u64 {
    values.iter().fold(0, |sum, &x| sum.wrapping_add(x))
}

#[test]
fn reductions_and_scans_cover_their_scope_and_pass_over_items_that_have_returned() {
    for (scope, size, leave) in [(2, ITEMS, false), (3, 32, false), (3, 32, true)] {
        let line = |name, kind| format!("i64 Group{name} i32:{scope} {kind} %x");
        check(&line("IAdd", "Reduce"), size, leave, |all, _| sum(all));
        check(&line("IAdd", "InclusiveScan"), size, leave, |all, i| {
            sum(&all[..=i])
        });
        check(&line("SMax", "ExclusiveScan"), size, leave, |all, i| {
            all[..i].iter().map(|&x| x as i64).max().unwrap_or(i64::MIN) as u64
        });
    }
}

#[test]
fn broadcasts_and_votes_reach_every_item() {
    check(
        "i64 GroupBroadcast i32:2 %x i32:70",
        ITEMS,
        false,
        |all, _| all[70],
    );
    check("i64 SubgroupShuffleINTEL %x i32:11", 32, false, |all, _| {
        all[11]
    });
    check(
        "i64 GroupNonUniformBroadcastFirst i32:3 %x",
        32,
        true,
        |all, _| all[0],
    );
    check("bool GroupNonUniformElect i32:3", 32, true, |_, i| {
        (i == 0).into()
    });
    check("bool GroupAny i32:3 %negative", 32, true, |_, _| 0);
    check("bool GroupAny i32:2 %negative", ITEMS, false, |_, _| 1);
    check("bool GroupAll i32:3 %negative", 32, false, |_, _| 0);
    check(
        "bool GroupNonUniformAllEqual i32:3 %negative",
        32,
        true,
        |_, _| 1,
    );
}
