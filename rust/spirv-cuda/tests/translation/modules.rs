//! Whole modules: their tables, layouts, parameters and control flow.

use std::sync::LazyLock;

use oneapi_nvrtc::Target;
use spirv_cuda::{relay, symbol, translate};

use crate::tools::{assemble, compile, ptx};

pub const FEATURES: &str = include_str!("features.spvasm");

static PTX: LazyLock<String> = LazyLock::new(|| ptx(FEATURES));

fn entry(name: &str) -> &'static str {
    let found = PTX
        .split(".entry ")
        .find(|entry| entry.starts_with(&symbol(name)));
    found.unwrap_or_else(|| panic!("no {name} in {}", *PTX))
}

#[test]
fn a_module_builds_for_the_oldest_card_and_for_hopper() {
    for capability in [75, 90] {
        assert!(compile(FEATURES, Target::Cubin(capability)).starts_with(b"\x7fELF"));
    }
}

#[test]
fn a_table_keeps_its_padding_and_the_payload_of_a_nan() {
    let source = translate(&assemble(FEATURES)).unwrap();
    assert!(source.contains("= {0xab, 0x7f800123, 0x0, 0x0};"));
}

#[test]
fn a_struct_is_passed_by_value_and_local_memory_as_an_offset() {
    let (parameters, _) = entry("scale! Z").split_once(')').unwrap();
    let parameters: Vec<&str> = parameters.split(".param ").skip(1).collect();
    assert!(parameters[2].starts_with(".align 4 .b8") && parameters[2].contains("[8]"));
    assert!(parameters[3].starts_with(".u32"));
}

#[test]
fn address_spaces_are_recovered() {
    for access in ["st.shared", "ld.shared", "ld.global", "atom.global.add"] {
        assert!(
            entry("scale! Z").contains(access),
            "no {access} in {}",
            *PTX
        );
    }
}

#[test]
fn phis_take_their_values_all_at_once() {
    let moves = entry("swaps")
        .lines()
        .filter(|line| line.contains("mov.u32"));
    let stored: Vec<&str> = moves.filter_map(|line| line.rsplit(' ').next()).collect();
    assert_eq!(stored, ["1;"], "{}", entry("swaps"));
}

#[test]
fn a_kernel_reads_its_position_and_then_waits_once_before_any_global_memory() {
    let (before, after) = entry("scale! Z").split_once("griddepcontrol.wait").unwrap();
    assert!(before.contains("%tid.x") && !before.contains(".global"));
    assert!(after.contains("ld.global") && !after.contains("griddepcontrol.wait"));
}

#[test]
fn the_wait_comes_before_a_loop_and_before_a_bare_return() {
    let source = translate(&assemble(FEATURES)).unwrap();
    let (_, swaps) = source.rsplit_once("__forceinline__ void").unwrap();
    let (entry_block, rest) = swaps.split_once("goto").unwrap();
    assert!(entry_block.contains("follow_previous_grid") && !rest.contains("follow_previous_grid"));

    let (head, _) = FEATURES.split_once("%before = OpLabel").unwrap();
    let empty = ptx(&format!("{head}%before = OpLabel\nOpReturn\nOpFunctionEnd"));
    let (_, swaps) = empty.split_once(&symbol("swaps")).unwrap();
    let (swaps, _) = swaps.split_once("ret;").unwrap();
    assert!(swaps.contains("griddepcontrol.wait"), "{swaps}");
}

#[test]
fn a_kernel_with_plain_arguments_has_a_twin_that_reads_them_from_memory() {
    let has = |name: &str| PTX.contains(&format!(".entry {name}("));
    assert!(has(relay::SYMBOL) && !has(&relay::twin("scale! Z")));
    let (_, twin) = PTX.split_once(&relay::twin("swaps")).unwrap();
    let (before, after) = twin.split_once("griddepcontrol.wait").unwrap();
    assert!(
        before.contains("ld.global.u64") && after.contains("\tst."),
        "{twin}"
    );
}

#[test]
fn different_names_have_different_symbols() {
    let symbols = ["a!", "aZ21", "a_", "a?", "α"].map(symbol);
    for (index, symbol) in symbols.iter().enumerate() {
        assert!(
            symbol
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        );
        assert!(!symbols[..index].contains(symbol));
    }
}
