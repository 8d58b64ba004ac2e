//! Emitting: valid SPIR-V, and the table by which the runtime launches it.

use oneapi_compiler::{Exception, Kernel, Options, ParameterKind::*};

use crate::{CAPABLE, PRELUDE, bytes, compiled, store, text};

fn table(kernel: &Kernel) -> Vec<(oneapi_compiler::ParameterKind, u32, u32)> {
    let parameters = kernel.parameters.iter();
    parameters.map(|p| (p.kind, p.offset, p.size)).collect()
}

fn listing(kernel: &Kernel) -> String {
    oneapi_compiler::disassemble(&bytes(kernel)).unwrap()
}

#[test]
fn only_what_is_used_is_passed_or_named() {
    assert_eq!(table(&compiled(&text("return c7"))), []);
    let storing = compiled(&text(&store("a1", 1)));
    assert_eq!(
        table(&storing),
        [(Value, 24, 8), (Pointer, 0, 8), (Writes, 16, 8)]
    );
    assert!(!storing.indirect);
}

/// What a kernel does with its arrays, whose pointers are `%1` and `%2`.
fn accesses(statements: &str) -> Vec<oneapi_compiler::ParameterKind> {
    let pointers = "getfield t3 a0 c2 c5 | getfield t3 a1 c2 c5";
    let program = text(&format!("{pointers} | {statements}")).replace("argument t1", "argument t5");
    let kinds = table(&compiled(&program))
        .into_iter()
        .map(|(kind, ..)| kind);
    kinds
        .filter(|kind| matches!(kind, Reads | Writes | Uses | Atomics))
        .collect()
}

#[test]
fn each_array_is_named_with_what_is_done_to_it() {
    let load = "pointerref t1 %2 c2 c4";
    let copy = format!("{load} | pointerset t3 %1 %3 c2 c4 | return c7");
    assert_eq!(accesses(&copy), [Writes, Reads]);
    let scatter = format!("{load} | pointerset t3 %1 c2 %3 c4 | return c7");
    assert_eq!(accesses(&scatter), [Writes, Reads]);
    let in_place = format!("{load} | pointerset t3 %2 %3 c3 c4 | return c7");
    assert_eq!(accesses(&in_place), [Uses]);
    let counting = format!("{load} | atomic_add t1 %1 %3 | return c7");
    assert_eq!(accesses(&counting), [Uses, Reads, Atomics]);
    let forged = format!("{load} | bitcast t3 %3 | pointerset t3 %4 c2 c2 c4 | return c7");
    assert_eq!(accesses(&forged), [Uses, Uses]);
}

#[test]
fn a_store_through_either_of_two_arrays_writes_both() {
    let choice = "pointerref t1 %2 c2 c4 | eq_int t2 %3 c2 | ifelse t3 %4 %1 %2";
    let storing = format!("{choice} | pointerset t3 %5 c2 c2 c4 | return c7");
    assert_eq!(accesses(&storing), [Writes, Uses]);
}

#[test]
fn a_pointer_from_memory_or_from_an_integer_is_indirect() {
    let loaded = "getfield t3 a0 c2 c5 | pointerref t3 %1 c2 c4";
    for source in [loaded, "nop | bitcast t3 a1"] {
        let storing = format!("{source} | pointerset t3 %2 a1 c2 c4 | return c7");
        assert!(compiled(&text(&storing)).indirect);
    }
}

#[test]
fn many_scalars_are_passed_as_one_copy() {
    let fields: String = (0..100).map(|i| format!(" t1@{}", 8 * i)).collect();
    let prelude = PRELUDE.replace(
        "argument t1 24",
        &format!("t20 struct 800{fields}\nargument t20 24"),
    );
    let statements = format!(
        "get_global_id t1 c1 | getfield t1 a1 %1 c6 | {}",
        store("%2", 3)
    );
    let kernel = compiled(&text(&statements).replace(PRELUDE, &prelude));
    assert_eq!(table(&kernel)[0], (Value, 24, 800));
    assert!(listing(&kernel).contains("ByVal"));
}

#[test]
fn a_throw_stores_its_site_and_returns() {
    let kernel = compiled(&text("checked_udiv_int t1 c4 a1 | throw 2 0"));
    let mut faults: Vec<_> = kernel
        .sites
        .iter()
        .map(|s| (s.trace[0].statement, s.exception))
        .collect();
    faults.sort_by_key(|fault| fault.0);
    assert_eq!(
        faults,
        [(1, Exception::DivideError), (2, Exception::Thrown)]
    );
    assert!(table(&kernel).contains(&(oneapi_compiler::ParameterKind::Fault, 0, 8)));
    let listing = listing(&kernel);
    assert!(!listing.contains("OpUnreachable"));
    assert!(
        kernel
            .sites
            .iter()
            .all(|site| listing.contains(&site.id.to_string()))
    );
}

#[test]
fn capabilities_are_declared_only_when_needed() {
    let plain = listing(&compiled(&text(&store("a1", 1))));
    assert!(
        !plain.contains("Float") && plain.contains("ContractionOff"),
        "{plain}"
    );
    let rich = listing(&compiled(
        &(PRELUDE.to_owned() + include_str!("../programs/values.ir")),
    ));
    for capability in ["Float16", "Float64", "Int64Atomics"] {
        assert!(
            rich.contains(&format!("OpCapability {capability}")),
            "{rich}"
        );
    }
}

#[test]
fn float16_is_converted_by_hand_on_a_device_without_it() {
    let text = PRELUDE.to_owned() + include_str!("../programs/values.ir");
    let kernel = oneapi_compiler::compile(
        &text,
        Options {
            float16: false,
            ..CAPABLE
        },
    )
    .unwrap();
    oneapi_testkit::validate(&bytes(&kernel));
    assert!(!listing(&kernel).contains("Float16"));
}

#[test]
fn the_same_text_gives_the_same_module() {
    let text = PRELUDE.to_owned() + include_str!("../programs/barriers.ir");
    assert_eq!(compiled(&text), compiled(&text));
}
