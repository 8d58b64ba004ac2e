//! Input that is too large or too deep is an error that states the limit.

use oneapi_compiler::{Cause, limits};

use crate::{CAPABLE, PRELUDE, compiled, text};

#[track_caller]
fn assert_passes_limit(text: &str, expected: usize) {
    match oneapi_compiler::compile(text, CAPABLE).map_err(|error| error.cause) {
        Err(Cause::TooLarge { limit, .. }) => assert_eq!(limit, expected),
        other => panic!("{other:?}"),
    }
}

/// Types that each hold `copies` of the one before.
fn nested_types(levels: usize, copies: usize) -> String {
    let level = |t: usize| format!("t{t} struct 0{}\n", format!(" t{}", t - 1).repeat(copies));
    PRELUDE.to_owned() + &(20..20 + levels).map(level).collect::<String>()
}

/// Functions that each call the next `copies` times.
fn nested_calls(levels: usize, copies: usize) -> String {
    let level = |f| {
        format!(
            "{} return c7 | f{f} 0 |",
            format!("invoke t6 f{f} |").repeat(copies)
        )
    };
    text(&((1..levels).map(level).collect::<String>() + "return c7"))
}

#[test]
fn types_are_bounded_in_depth_and_breadth() {
    assert_passes_limit(&nested_types(100, 1), limits::TYPE_DEPTH);
    assert_passes_limit(&nested_types(40, 2), limits::VALUE_SCALARS);
}

#[test]
fn calls_are_bounded_in_depth_and_breadth() {
    compiled(&nested_calls(limits::CALL_DEPTH, 1));
    assert_passes_limit(&nested_calls(limits::CALL_DEPTH + 1, 1), limits::CALL_DEPTH);
    assert_passes_limit(&nested_calls(60, 2), limits::WORK);
}

#[test]
fn a_long_chain_of_branches_needs_no_stack() {
    let divisions = |count| text(&("checked_udiv_int t1 c4 a1 |".repeat(count) + "return c7"));
    let kernel = oneapi_compiler::compile(&divisions(5000), CAPABLE).unwrap();
    assert_eq!(kernel.sites.len(), 5000);
    assert_passes_limit(&divisions(limits::BLOCKS / 2), limits::BLOCKS);
}

#[test]
fn text_is_bounded() {
    assert_passes_limit(&" ".repeat(limits::TEXT_BYTES + 1), limits::TEXT_BYTES);
}
