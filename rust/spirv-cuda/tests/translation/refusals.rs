//! What cannot be translated is refused, by name.

use spirv_cuda::{limits, translate};

use crate::modules::FEATURES;
use crate::sheet::kernel;
use crate::tools::assemble;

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
        &["OpAtomicIAdd", "atomic u8"],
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
fn types_have_a_limited_depth_and_size() {
    let nest = |i| format!("%t{} = OpTypeStruct %t{i}\n", i + 1);
    let nested = |depth| declaring(&(0..depth).map(nest).collect::<String>());
    assert!(translate(&assemble(&nested(limits::TYPE_DEPTH))).is_ok());
    refused(
        &nested(limits::TYPE_DEPTH + 1),
        &["OpTypeStruct", "nesting"],
    );
    let huge = "%n = OpConstant %t0 4294967295\n%a = OpTypeArray %t0 %n";
    refused(&declaring(huge), &["OpTypeArray", "size of a type"]);
}

#[test]
fn a_small_module_cannot_ask_for_a_huge_constant() {
    let double = |i| {
        let j = i + 1;
        format!("%t{j} = OpTypeStruct %t{i} %t{i}\n%c{j} = OpConstantComposite %t{j} %c{i} %c{i}\n")
    };
    let doubled: String = (0..28).map(double).collect();
    let module = declaring(&format!("%c0 = OpConstant %t0 1\n{doubled}"));
    refused(&module, &["OpConstantComposite", "size of a constant"]);
}
