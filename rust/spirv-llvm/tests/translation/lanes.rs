//! What the CPU's vector code guesses about its lanes never changes a result, even at the ends of
//! an integer's range.

use crate::sheet::Sheet;
use crate::tools::{Program, address, assemble, translate};

const ITEMS: u64 = 59;

/// Whether an item's `a` and `b`, which have `bits` bits, pass the comparison `name`.
fn compare(name: &str, bits: u32, a: u64, b: u64) -> bool {
    let (a, b) = (a << (64 - bits), b << (64 - bits));
    match name {
        "IEqual" => a == b,
        "INotEqual" => a != b,
        "ULessThan" => a < b,
        "UGreaterThanEqual" => a >= b,
        "SLessThanEqual" => a as i64 <= b as i64,
        _ => a as i64 > b as i64,
    }
}

/// Numbers near zero and near the ends of the signed and the unsigned range.
fn edges(bits: u32) -> impl Iterator<Item = u64> + Clone {
    let near = |edge: u64| [-45, -20, -9, -1, 0, 3, 16].map(|by| edge.wrapping_add_signed(by));
    [0, 1 << (bits - 1)].into_iter().flat_map(near)
}

/// A sheet whose items have one word of memory each, and the names of the two words before those.
fn sheet() -> (Sheet, [String; 2]) {
    let mut sheet = Sheet::default();
    sheet.add("to_i64 CopyObject *i64");
    let words = sheet.add("to_i64 Bitcast %all");
    let inputs = [-2, -1].map(|index| {
        let place = sheet.add(&format!("to_i64 PtrAccessChain {words} i64:{index}"));
        sheet.add(&format!("i64 Load {place}"))
    });
    (sheet, inputs)
}

fn store(sheet: &mut Sheet, value: &str) {
    let place = sheet.add("to_i64 Bitcast %memory");
    sheet.add(&format!("- Store {place} {value}"));
}

fn run(program: &Program, inputs: [u64; 2]) -> Vec<u64> {
    let mut memory = [&inputs[..], &[0; ITEMS as usize]].concat();
    program.run(
        "sheet",
        &[address(&mut memory) + 16, 8],
        [1; 3],
        [ITEMS as u32, 1, 1],
    );
    memory.split_off(2)
}

#[test]
fn a_guard_stops_exactly_the_items_that_fail_it() {
    let names =
        "IEqual INotEqual ULessThan UGreaterThanEqual SLessThanEqual SGreaterThan".split(' ');
    let sides = [
        (64, 1, 0),
        (32, -3, 0),
        (16, 1, -2),
        (8, 1, 1),
        (64, 0, 1 << 58),
    ]
    .into_iter()
    .cycle();
    for (name, (bits, left, right)) in names.cycle().zip(sides).take(30) {
        let (mut sheet, inputs) = sheet();
        let [a, b] = [(&inputs[0], left), (&inputs[1], right)].map(|(start, stride): (_, i64)| {
            let steps = sheet.add(&format!("i64 IMul %id i64:{stride}"));
            let sum = sheet.add(&format!("i64 IAdd {steps} {start}"));
            sheet.add(&format!("i{bits} UConvert {sum}"))
        });
        // After a store, the items of a vector can no longer just start again.
        let old = sheet.add("to_i64 Bitcast %memory");
        let old = sheet.add(&format!("i64 Load {old}"));
        let once = sheet.add(&format!("i64 IAdd {old} i64:1"));
        store(&mut sheet, &once);
        let guard = sheet.add(&format!("bool {name} {a} {b}"));
        sheet.return_if(&guard);
        let twice = sheet.add(&format!("i64 IAdd {once} i64:1"));
        store(&mut sheet, &twice);

        let program = Program::new(&sheet.text());
        for (a, b) in edges(bits).flat_map(|a| edges(bits).map(move |b| (a, b))) {
            let at = |start: u64, stride: i64, id: u64| {
                start.wrapping_add(id.wrapping_mul(stride as u64))
            };
            let stores = |id| 2 - u64::from(compare(name, bits, at(a, left, id), at(b, right, id)));
            let expected: Vec<_> = (0..ITEMS).map(stores).collect();
            assert_eq!(
                run(&program, [a, b]),
                expected,
                "{name} on {bits} bits, from {a} and {b}"
            );
        }
    }
}

#[test]
fn widening_multiplying_clamping_and_dividing_an_id_give_each_item_its_own_result() {
    type Model = fn(u64, u64) -> u64;
    let cases: [(&[&str], Model); 7] = [
        (
            &[
                "i32 UConvert %a",
                "i64 UConvert %last",
                "i64 IMul %last i64:3528531795",
                "i32 UConvert %last",
                "i64 UConvert %last",
            ],
            |a, _| (a as u32).wrapping_mul(3_528_531_795).into(),
        ),
        (
            &[
                "i32 UConvert %a",
                "i64 UConvert %last",
                "i64 IMul %last %last",
                "i64 ShiftRightLogical %last i64:32",
                "i32 UConvert %last",
                "i64 UConvert %last",
            ],
            |a, _| u64::from(a as u32).pow(2) >> 32,
        ),
        (&["i32 UConvert %a", "i64 SConvert %last"], |a, _| {
            a as i32 as u64
        }),
        (&["i32 UConvert %a", "i64 UConvert %last"], |a, _| {
            (a as u32).into()
        }),
        (&["i64 s_max %a %b"], |a, b| (a as i64).max(b as i64) as u64),
        (&["i64 UDiv %a %b"], |a, b| a / b.max(1)),
        (&["i64 SDiv %a %b"], |a, b| {
            (a as i64)
                .checked_div(b as i64)
                .map_or(a, |quotient| quotient as u64)
        }),
    ];
    for (lines, model) in cases {
        let (mut sheet, [start, b]) = sheet();
        let a = sheet.add(&format!("i64 IAdd %id {start}"));
        let name = |line: &str, last: &str| {
            line.replace("%a", &a)
                .replace("%b", &b)
                .replace("%last", last)
        };
        let result = lines
            .iter()
            .fold(String::new(), |last, line| sheet.add(&name(line, &last)));
        // A branch on the result makes the vector code rely on its guess.
        let is_small = sheet.add(&format!("bool SLessThan {result} i64:2"));
        sheet.return_if(&is_small);
        store(&mut sheet, &result);

        let (program, edges) = (Program::new(&sheet.text()), edges(32).chain(edges(64)));
        for (a, b) in edges
            .clone()
            .flat_map(|a| edges.clone().map(move |b| (a, b)))
        {
            let results = (0..ITEMS).map(|id| model(a.wrapping_add(id), b));
            let expected: Vec<_> = results
                .map(|x| if (x as i64) < 2 { 0 } else { x })
                .collect();
            assert_eq!(
                run(&program, [a, b]),
                expected,
                "{lines:?} from {a}, with {b}"
            );
        }
    }
}

#[test]
fn an_opening_guard_ends_a_row_only_where_no_later_item_passes() {
    let names = "ULessThan UGreaterThanEqual SLessThanEqual SGreaterThan".split(' ');
    for (name, id_is_left) in names.flat_map(|name| [(name, true), (name, false)]) {
        for bound in [0, 7, 8, 30, ITEMS, u64::MAX] {
            let mut sheet = Sheet::default();
            let operands = match id_is_left {
                true => format!("%id i64:{bound}"),
                false => format!("i64:{bound} %id"),
            };
            let guard = sheet.add(&format!("bool {name} {operands}"));
            sheet.return_if(&guard);
            sheet.add("to_i64 CopyObject *i64");
            store(&mut sheet, "i64:1");

            let returns = |id| match id_is_left {
                true => compare(name, 64, id, bound),
                false => compare(name, 64, bound, id),
            };
            let expected: Vec<_> = (0..ITEMS).map(|id| u64::from(!returns(id))).collect();
            let stored = run(&Program::new(&sheet.text()), [0, 0]);
            assert_eq!(stored, expected, "{name} {operands}");
        }
    }
}

/// Unless `%share` is zero, the item at `(x, y, z)` stores `(y + z) / %share + x % (%share + 4)`.
fn dividing_sheet(width: u64, height: u64) -> String {
    let mut sheet = Sheet::default();
    let [y, z] = [1, 2].map(|axis| sheet.add(&format!("i64 CompositeExtract %ids {axis}")));
    let is_zero = sheet.add("bool IEqual %share i64:0");
    sheet.return_if(&is_zero);
    let sum = sheet.add(&format!("i64 IAdd {y} {z}"));
    let shared = sheet.add(&format!("i64 UDiv {sum} %share"));
    let period = sheet.add("i64 IAdd %share i64:4");
    let own = sheet.add(&format!("i64 UMod %id {period}"));
    let result = sheet.add(&format!("i64 IAdd {shared} {own}"));
    let mut index = z;
    for (size, id) in [(height, y.as_str()), (width, "%id")] {
        let before = sheet.add(&format!("i64 IMul {index} i64:{size}"));
        index = sheet.add(&format!("i64 IAdd {before} {id}"));
    }
    sheet.add("to_i64 CopyObject *i64");
    let words = sheet.add("to_i64 Bitcast %all");
    let place = sheet.add(&format!("to_i64 PtrAccessChain {words} {index}"));
    sheet.add(&format!("- Store {place} {result}"));
    sheet.text()
}

#[test]
fn a_division_that_a_row_shares_is_done_once_and_never_traps() {
    let (groups, items, [width, height, depth]) = ([2, 3, 2], [11, 2, 3], [22, 6, 6]);
    let text = dividing_sheet(width, height);
    assert_eq!(
        translate(&assemble(&text)).unwrap().matches("udiv").count(),
        1
    );
    let program = Program::new(&text);
    for divisor in [3, 0] {
        let mut memory = vec![u64::MAX; (width * height * depth) as usize];
        program.run("sheet", &[address(&mut memory), divisor], groups, items);
        for (found, i) in memory.into_iter().zip(0..) {
            let (x, y, z) = (i % width, i / width % height, i / width / height);
            let expected = (y + z).checked_div(divisor).map(|shared| shared + x % 7);
            assert_eq!(found, expected.unwrap_or(u64::MAX));
        }
    }
}
