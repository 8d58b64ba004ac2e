//! What cannot be translated is refused, by name.

use crate::sheet::kernel;
use crate::tools::{FEATURES, assemble, translate};

#[track_caller]
fn refused(text: &str, words: &[&str]) {
    let message = translate(&assemble(text))
        .map(drop)
        .unwrap_err()
        .to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

fn declaring(declarations: &str) -> String {
    format!("OpMemoryModel Physical64 OpenCL\n%t0 = OpTypeInt 32 0\n{declarations}")
}

#[test]
fn an_unsupported_instruction_is_named() {
    refused(&kernel(&["f32 DPdx f32:1"]), &["OpDPdx", "not supported"]);
    refused(&kernel(&["i32 printf %memory"]), &["OpExtInst", "printf"]);
    refused(
        &kernel(&["i8 AtomicIAdd *i8 i32:1 i32:0 i8:1"]),
        &["OpAtomicIAdd", "8 bits"],
    );
    refused(
        &kernel(&["i32 GroupIAdd i32:1 Reduce i32:1"]),
        &["OpGroupIAdd", "Device"],
    );
    refused(&declaring("%s = OpTypeSampler"), &["OpTypeSampler"]);
    refused(
        &declaring("%wide = OpTypeInt 128 0"),
        &["OpTypeInt", "128 bits"],
    );
}

#[test]
fn only_kernels_with_64_bit_addresses_are_taken() {
    refused(
        &FEATURES.replace("Physical64", "Physical32"),
        &["Physical32"],
    );
    refused(
        &FEATURES.replace("Point Kernel", "Point GLCompute"),
        &["GLCompute"],
    );
    refused(
        &FEATURES.replace("SubgroupLocalInvocationId", "FragCoord"),
        &["FragCoord"],
    );
}

#[test]
fn types_nest_freely_but_have_a_limited_size() {
    let nest = |i| format!("%t{} = OpTypeStruct %t{i}\n", i + 1);
    assert!(
        translate(&assemble(&declaring(
            &(0..5000).map(nest).collect::<String>()
        )))
        .is_ok()
    );
    let huge = "%n = OpConstant %t0 4294967295\n%a = OpTypeArray %t0 %n";
    refused(&declaring(huge), &["OpTypeArray", "bytes in a type"]);
}

#[test]
fn a_small_module_cannot_ask_for_a_huge_constant() {
    let double = |i| {
        let j = i + 1;
        format!("%t{j} = OpTypeStruct %t{i} %t{i}\n%c{j} = OpConstantComposite %t{j} %c{i} %c{i}\n")
    };
    let doubled: String = (0..28).map(double).collect();
    let declarations =
        format!("%t0 = OpTypeStruct %i32\n%c0 = OpConstantNull %t0\n{doubled}%pair =");
    let module = kernel(&["t28 CopyObject %c28"]).replace("%pair =", &declarations);
    refused(&module, &["OpCopyObject", "scalars in a value"]);
}

#[test]
fn damage_is_laid_at_the_instruction_that_has_it() {
    for (sound, damaged, words) in [
        ("pow %base %power", "pow %base %me", ["OpExtInst", "pow"]),
        (
            "OpIAdd %i32 %turn %one",
            "OpIAdd %i32 %turn %byte",
            ["OpIAdd", "types"],
        ),
        (
            "OpIAdd %i32 %turn %one",
            "OpFAdd %i32 %turn %one",
            ["OpFAdd", "types"],
        ),
        (
            "OpIAdd %i32 %turn %one",
            "OpIAdd %i32 %turn %me",
            ["OpIAdd", "no value"],
        ),
        (
            "OpStore %cell %bits",
            "OpStore %cell %raised",
            ["OpStore", "types"],
        ),
        (
            "OpBranch %loop",
            "OpBranch %before",
            ["OpBranch", "no later block"],
        ),
        (
            "%zero %before %next %loop",
            "%zero %before",
            ["OpPhi", "predecessors"],
        ),
        (
            "%end = OpLabel",
            "%end = OpLabel OpStore %out %value",
            ["OpLoad", "every path"],
        ),
        (
            "OpLoad %f32 %member",
            "OpFunctionCall %f32 %factor %copy",
            ["OpFunctionCall", "recursion"],
        ),
        (
            "%table %me %one",
            "%table %me %two",
            ["OpInBoundsAccessChain", "out of range"],
        ),
        // 43 is `OpConstant`.
        (
            "%byte =",
            "%odd = OpSpecConstantOp %i32 !43 !0 %byte =",
            ["OpSpecConstantOp", "impossible"],
        ),
    ] {
        assert!(FEATURES.contains(sound));
        refused(&FEATURES.replace(sound, damaged), &words);
    }
}
