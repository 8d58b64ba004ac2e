//! Lowering: what Julia's values and intrinsics become.

use oneapi_compiler::typed::Program;

use crate::{store, text};

/// The listing of the graph, before any pass has run.
fn lowered(statements: &str) -> String {
    let program = Program::read(&text(statements)).unwrap();
    oneapi_compiler::lower(&program).unwrap().to_string()
}

/// The constant that `computation` comes to, whose last statement gives an `Int`.
#[track_caller]
fn folded(computation: &str) -> i64 {
    let count = computation.split('|').count();
    let listing = lowered(&format!(
        "{computation} | {}",
        store(&format!("%{count}"), count + 1)
    ));
    let (_, stored) = listing.split_once("Store(8) Pointer@0, ").expect(&listing);
    stored
        .lines()
        .next()
        .unwrap()
        .parse::<u64>()
        .expect(&listing) as i64
}

#[test]
fn a_shift_past_the_width_shifts_everything_out() {
    assert_eq!(folded("shl_int t1 c2 c4"), 256);
    assert_eq!(folded("shl_int t1 c2 c9"), 0);
    assert_eq!(folded("lshr_int t1 c8 c8"), 0);
    assert_eq!(folded("ashr_int t1 c8 c9"), -1);
}

#[test]
fn wide_integers_carry_between_their_words() {
    let high_word = "lshr_int t13 %3 c9 | trunc_int t1 %4";
    let operands = "zext_int t13 c8 | zext_int t13 c3";
    assert_eq!(
        folded(&format!("{operands} | add_int t13 %1 %2 | {high_word}")),
        1
    );
    assert_eq!(
        folded(&format!("{operands} | sub_int t13 %2 %1 | {high_word}")),
        -1
    );
    assert_eq!(
        folded(&format!("{operands} | shl_int t13 %1 c4 | {high_word}")),
        255
    );
}

#[test]
fn the_least_integer_leaves_no_remainder_by_minus_one_and_has_no_quotient() {
    let least = "sub_int t1 c9 c2 | shl_int t1 c2 %1";
    assert_eq!(folded(&format!("{least} | checked_srem_int t1 %2 c8")), 0);
    let listing = lowered(&format!("{least} | checked_sdiv_int t1 %2 c8 | return c7"));
    assert!(
        listing.contains("branch 1 ") && listing.contains("throw DivideError"),
        "{listing}"
    );
}

#[test]
fn a_division_by_a_harmless_constant_is_not_checked() {
    assert!(!lowered("checked_sdiv_int t1 a1 c4 | return c7").contains("throw"));
}

#[test]
fn a_union_keeps_its_value_through_a_call() {
    let main = format!("invoke t8 f1 c4 | assert t1 %1 s0 | {}", store("%2", 3));
    let listing = lowered(&format!("{main} | f1 1 | narrow t8 a0 | return %1"));
    assert!(
        listing.contains("Pointer@0, 8") && !listing.contains("throw"),
        "{listing}"
    );
}

#[test]
fn a_struct_is_stored_at_julias_offsets() {
    let listing = lowered(&format!(
        "trunc_int t11 a1 | new t12 %1 a1 | {}",
        store("%2", 3)
    ));
    assert!(listing.contains("Store(1) Pointer@0, %"), "{listing}");
    assert!(listing.contains("Offset(1) Pointer@0, 8"), "{listing}");
}

#[test]
fn a_long_constant_tuple_becomes_a_table() {
    let checked = lowered("getfield t1 c10 a1 c5 | return c7");
    assert!(
        checked.contains("Constant#0") && checked.contains("throw BoundsError"),
        "{checked}"
    );
    assert!(!lowered("getfield t1 c10 a1 c6 | return c7").contains("throw"));
}

#[test]
fn only_the_live_arm_of_a_constant_branch_is_lowered() {
    assert!(!lowered("unless c6 3 | refuse | return c7").contains("refuse"));
    assert!(lowered("unless c5 3 | refuse | return c7").contains("refuse Refused"));
}
