//! Whole modules: their tables, layouts, parameters and control flow.

use std::sync::LazyLock;

use spirv_llvm::nvptx::relay;
use spirv_llvm::symbol;

use crate::tools::{FEATURES, Program, address, ptx};

static PTX: LazyLock<String> = LazyLock::new(|| ptx(FEATURES));

fn entry(symbol: &str) -> &'static str {
    let found = PTX
        .split(".entry ")
        .find(|entry| entry.starts_with(&format!("{symbol}(")));
    found.unwrap_or_else(|| panic!("no {symbol} in {}", *PTX))
}

#[test]
fn tables_packed_structs_values_calls_and_local_memory_work_together() {
    let program = Program::new(&FEATURES.replace("%f32 0x1.000246p+128", "%f32 3"));
    // A record is a byte and then a word, which says where the item takes its value from.
    let mut records = [5_000_000_000_u64, 7]
        .map(|selector| [&[9][..], &selector.to_le_bytes()].concat())
        .concat();
    let (mut out, exponent) = ([100_u32; 2], u64::from(2_f32.to_bits()) << 32);
    program.run(
        "scale! Z",
        &[address(&mut out), address(&mut records), exponent, 4],
        [1; 3],
        [2, 1, 1],
    );
    assert_eq!(out, [100 + 9_f32.to_bits(), 101]);
}

#[test]
fn phis_take_their_values_all_at_once() {
    for items in [1, 16] {
        let mut answer = [0_u32];
        Program::new(FEATURES).run("swaps", &[address(&mut answer)], [1; 3], [items, 1, 1]);
        assert_eq!(answer, [1]);
    }
}

#[test]
fn a_constant_expression_is_computed_where_it_is_used() {
    let expressions = "%third = OpSpecConstantOp %local_i32 InBoundsPtrAccessChain %tile %zero %two
        %five = OpSpecConstantOp %i32 IAdd %two %three
        %global_id = OpVariable";
    let text = FEATURES
        .replace("%global_id = OpVariable", expressions)
        .replace(
            "OpStore %answer %difference",
            "OpStore %third %five %back = OpLoad %i32 %third OpStore %answer %back",
        );
    let mut answer = [0_u32];
    Program::new(&text).run("swaps", &[address(&mut answer)], [1; 3], [1; 3]);
    assert_eq!(answer, [5]);
}

#[test]
fn a_private_array_may_be_larger_than_the_stack() {
    let declarations = "%count = OpConstant %i32 4000000 %last = OpConstant %i32 3999999
        %huge = OpTypeArray %i32 %count
        %own_huge = OpTypePointer Function %huge
        %own_i32 = OpTypePointer Function %i32
        %byte =";
    let uses = "%index = OpLoad %i32 %answer
        %far = OpAccessChain %own_i32 %array %index OpStore %far %three
        %same = OpAccessChain %own_i32 %array %last
        %back = OpLoad %i32 %same OpStore %answer %back";
    let text = FEATURES
        .replace("%byte =", declarations)
        .replace(
            "%before = OpLabel",
            "%before = OpLabel %array = OpVariable %own_huge Function",
        )
        .replace("OpStore %answer %difference", uses);
    let mut answer = [3_999_999_u32];
    Program::new(&text).run("swaps", &[address(&mut answer)], [1; 3], [1; 3]);
    assert_eq!(answer, [3]);
}

#[test]
fn on_a_card_a_struct_is_passed_by_value_and_local_memory_as_an_offset() {
    let (parameters, _) = entry(&symbol("scale! Z")).split_once(')').unwrap();
    let parameters: Vec<&str> = parameters.split(".param ").skip(1).collect();
    assert!(parameters[2].starts_with(".align 4 .b8") && parameters[2].contains("[8]"));
    assert!(parameters[3].starts_with(".u32"));
}

#[test]
fn address_spaces_are_kept() {
    for access in ["st.shared", "ld.shared", "ld.global", "atom.global.add"] {
        assert!(
            entry(&symbol("scale! Z")).contains(access),
            "no {access} in {}",
            *PTX
        );
    }
}

#[test]
fn a_kernel_reads_its_position_and_then_waits_once_before_any_global_memory() {
    let (before, after) = entry(&symbol("scale! Z"))
        .split_once("griddepcontrol.wait")
        .unwrap();
    assert!(before.contains("%tid.x") && !before.contains("ld.global"));
    assert!(after.contains("ld.global") && !after.contains("griddepcontrol.wait"));
}

#[test]
fn a_kernel_that_only_returns_still_waits() {
    let (head, _) = FEATURES.split_once("%before = OpLabel").unwrap();
    let empty = ptx(&format!("{head}%before = OpLabel\nOpReturn\nOpFunctionEnd"));
    let (_, swaps) = empty.split_once(&symbol("swaps")).unwrap();
    let (swaps, _) = swaps.split_once("ret;").unwrap();
    assert!(swaps.contains("griddepcontrol.wait"), "{swaps}");
}

#[test]
fn a_kernel_with_plain_arguments_has_a_reader_that_takes_them_from_memory() {
    assert!(!PTX.contains(&relay::reader("scale! Z")));
    assert!(!entry(relay::WRITER).contains(".local"));
    let (before, after) = entry(&relay::reader("swaps"))
        .split_once("griddepcontrol.wait")
        .unwrap();
    assert!(
        before.contains("ld.global.u64") && after.contains("st.global"),
        "{}",
        *PTX
    );
}

#[test]
fn different_names_have_different_symbols() {
    let symbols = ["a!", "aZ21", "a_", "a?", "α", "a\"\n"].map(symbol);
    for (index, symbol) in symbols.iter().enumerate() {
        assert!(
            symbol
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        );
        assert!(!symbols[..index].contains(symbol));
    }
}

#[test]
fn a_loop_that_folds_truths_builds_for_a_card() {
    let fold = "%all = OpPhi %bool %true %before %both %loop
        %next = OpIAdd %i32 %turn %one
        %bytes = OpBitcast %global_i8 %answer
        %place = OpPtrAccessChain %global_i8 %bytes %turn
        %flag = OpLoad %i8 %place
        %low = OpBitwiseAnd %i8 %flag %bit
        %set = OpIEqual %bool %low %bit
        %both = OpLogicalAnd %bool %all %set";
    let declarations = "%true = OpConstantTrue %bool %bit = OpConstant %i8 1
        %global_i8 = OpTypePointer CrossWorkgroup %i8 %byte =";
    let text = FEATURES
        .replace("%byte =", declarations)
        .replace(
            "%before = OpLabel",
            "%before = OpLabel %count = OpLoad %i32 %answer",
        )
        .replace("%next = OpIAdd %i32 %turn %one", fold)
        .replace("%bool %next %two", "%bool %next %count")
        .replace("OpISub %i32 %a %b", "OpSelect %i32 %both %one %two");
    assert!(ptx(&text).contains("ld.global.u8"));
}
