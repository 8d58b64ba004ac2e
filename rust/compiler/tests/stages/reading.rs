//! Reading and checking: malformed text is an error that says what is wrong.

use oneapi_compiler::typed::Program;

use crate::{PRELUDE, text};

#[track_caller]
fn assert_rejected(text: &str, reason: &str) {
    let message = Program::read(text).expect_err(reason).to_string();
    assert!(message.contains(reason), "{message}");
}

#[test]
fn bad_statements_are_named() {
    for (statements, reason) in [
        (
            "frobnicate t1",
            "expected a statement, found \"frobnicate\"",
        ),
        ("add_int t1 a1 | return c7", "add_int takes 2 operands"),
        ("add_int t99 a1 a1 | return c7", "a known `t` label"),
        ("return c99", "a known `c` label"),
        ("return c7 c7", "the end of the line"),
        ("return a2", "%1 uses something that does not exist"),
        ("return %0", "a statement's number"),
        ("goto 2", "%1 leads out of the function"),
        ("nop", "%1 leads out of the function"),
        ("throw 2 0", "%1 names no statement"),
        ("invoke t1 f1 | return c7", "%1 calls no function"),
        ("invoke t1 f0 a1 | return c7", "%1 calls no function"),
        ("return c7 | f1 0", "f1 is empty"),
    ] {
        assert_rejected(&text(statements), reason);
    }
}

#[test]
fn a_value_must_be_defined_on_every_path_to_its_use() {
    for statements in [
        "add_int t1 %1 a1 | return c7",
        "nop | return %1",
        "eq_int t2 a1 c1 | unless %1 4 | add_int t1 a1 a1 | return %3",
        "eq_int t2 a1 c1 | unless %1 4 | add_int t1 a1 a1 | phi t1 2:%3 3:%3 | return c7",
    ] {
        assert_rejected(&text(statements), "which some path has not defined");
    }
    let sound = "eq_int t2 a1 c1 | unless %1 4 | add_int t1 a1 a1 | phi t1 2:a1 3:%3 | return %4";
    Program::read(&text(sound)).unwrap();
}

#[test]
fn impossible_types_are_rejected() {
    for kind in [
        "int 3",
        "float 1",
        "struct 8 t1@1",
        "struct 8 t1@4294967295",
        "union 4 t1",
        "union 8",
        "union 16 t8 t2",
    ] {
        assert_rejected(
            &format!("{PRELUDE}t20 {kind}"),
            "t20 has an impossible layout",
        );
    }
    assert_rejected(&format!("{PRELUDE}t20 struct 0 t20"), "a known `t` label");
}

#[test]
fn the_header_is_checked() {
    let sound = text("return c7");
    assert_rejected("", "the kernel needs a name");
    assert_rejected(&sound.replace("kernel test", "kernel a-b"), "needs a name");
    assert_rejected(&sound.replace("f0 2", "f0 3"), "no entry function");
    assert_rejected(&sound.replace("t1 24", "t1 4294967295"), "too far");
    assert_rejected(
        &sound.replace("t2 bool", "t3 bool"),
        "line 4: expected the next item",
    );
}
