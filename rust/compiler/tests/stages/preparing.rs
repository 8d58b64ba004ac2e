//! The passes: what is simplified away, and what is refused with which trace.

use oneapi_compiler::{Cause, Options, Position};

use crate::{CAPABLE, bytes, prepared, store, text};

fn at(function: usize, statement: usize) -> Position {
    Position {
        function,
        statement,
    }
}

#[track_caller]
fn assert_refused(statements: &str, cause: Cause, trace: &[Position]) {
    let error = prepared(statements).expect_err("a refusal");
    assert_eq!((error.cause, &error.trace[..]), (cause, trace));
}

#[test]
fn a_refusal_comes_with_its_callers() {
    let calls = "nop | invoke t1 f1 | return c7 | f1 0 | nop | nop";
    assert_refused(
        &format!("{calls} | refuse"),
        Cause::Refused,
        &[at(1, 3), at(0, 2)],
    );
    let recursive = format!("{calls} | invoke t1 f1 | return %3");
    assert_refused(&recursive, Cause::Recursion, &[at(1, 3), at(0, 2)]);
}

#[test]
fn a_refusal_behind_a_loop_invariant_condition_is_dropped() {
    let looping = "nop | phi t2 1:c5 5:%2 | unless %2 7 | eq_int t2 a1 c1 | unless %4 2";
    prepared(&format!("{looping} | return c7 | refuse")).unwrap();
}

#[test]
fn an_opaque_value_may_be_passed_on_but_not_used() {
    prepared("invoke t0 f1 c0 | return c7 | f1 1 | return a0").unwrap();
    assert_refused("add_int t1 c0 a1 | return c7", Cause::Opaque, &[at(0, 1)]);
}

#[test]
fn float64_is_refused_only_where_it_is_used() {
    let compile = |rest: &str| {
        let text = text(&format!("nop | sitofp t7 a1 | fptosi t1 %2 | {rest}"));
        oneapi_compiler::compile(
            &text,
            Options {
                float64: false,
                ..CAPABLE
            },
        )
    };
    compile(&store("a1", 4)).unwrap();
    let error = compile(&store("%3", 4)).unwrap_err();
    assert_eq!((error.cause, error.trace), (Cause::Float64, vec![at(0, 2)]));
}

#[test]
fn float64_is_moved_as_an_integer_on_a_device_without_it() {
    let chosen = "bitcast t7 a1 | bitcast t7 c2 | eq_int t2 a1 c1 | ifelse t7 %3 %1 %2";
    let text = text(&format!("{chosen} | {}", store("%4", 5)));
    let options = Options {
        float64: false,
        ..CAPABLE
    };
    let module = bytes(&oneapi_compiler::compile(&text, options).unwrap());
    oneapi_testkit::validate(&module);
    let listing = oneapi_compiler::disassemble(&module).unwrap();
    assert!(listing.contains("OpSelect") && !listing.contains("Float"));
}

#[test]
fn an_object_may_not_outlive_its_iteration() {
    let looping = |kept: &str| {
        let body = "new t9 a1 | getfield t1 %2 c2 c5 | eq_int t2 %4 c1 | unless %5 2";
        format!("new t9 c1 | phi t9 1:%1 6:{kept} | {body} | return c7")
    };
    prepared(&looping("%1")).unwrap();
    assert_refused(&looping("%3"), Cause::Escape, &[at(0, 3)]);
}

#[test]
fn a_pointer_has_one_address_space() {
    let pointers = "new t9 a1 | bitcast t10 %1 | getfield t3 a0 c2 c5 | bitcast t10 %3";
    let choose = |other: &str| {
        let chosen = format!("eq_int t2 a1 c1 | ifelse t10 %5 %2 {other}");
        format!("{pointers} | {chosen} | pointerset t10 %6 a1 c2 c2 | return c7")
    };
    prepared(&choose("%2")).unwrap();
    assert_refused(&choose("%4"), Cause::MixedSpaces, &[at(0, 6)]);

    let laundered =
        "bitcast t1 %2 | xor_int t1 %5 a1 | bitcast t10 %6 | pointerset t10 %7 a1 c2 c2";
    assert_refused(
        &format!("{pointers} | {laundered} | return c7"),
        Cause::MixedSpaces,
        &[at(0, 7)],
    );
}

#[test]
fn device_primitives_check_their_operands() {
    assert_refused(
        "local_memory t15 a1 | return c7",
        Cause::LocalSize,
        &[at(0, 1)],
    );
    assert_refused(
        "local_memory t15 c8 | return c7",
        Cause::LocalSize,
        &[at(0, 1)],
    );
    let private = "new t9 a1 | bitcast t10 %1 | atomic_add t1 %2 a1 | return c7";
    assert_refused(private, Cause::Atomic, &[at(0, 3)]);
}

#[test]
fn a_kernel_pays_for_checks_only_where_a_throw_precedes_a_barrier() {
    let barriers = |statements: String| {
        let listing = prepared(&statements).unwrap().graph.to_string();
        listing.matches("Barrier").count()
    };
    let (divide, wait) = ("checked_sdiv_int t1 c4 a1", "barrier t6 c6");
    assert_eq!(barriers(format!("{wait} | {divide} | return c7")), 1);
    // The check shares the barrier. The other one clears the flag.
    assert_eq!(barriers(format!("{divide} | {wait} | return c7")), 2);
}
