//! A kernel has a bound on its work only if every loop is sure to end.

use crate::tools::Program;

/// The cost of a loop whose `%i` starts at `first`, becomes `next`, and goes on while `test` holds.
/// `%n` is an argument, and `inside` stands between the loop's first and last block.
fn cost(first: &str, next: &str, test: &str, inside: &str) -> Option<u32> {
    let text = format!(
        "OpCapability Addresses\nOpCapability Kernel\nOpCapability Int64
        OpMemoryModel Physical64 OpenCL\nOpEntryPoint Kernel %k \"k\"
        %void = OpTypeVoid\n%bool = OpTypeBool\n%u64 = OpTypeInt 64 0
        %words = OpTypePointer CrossWorkgroup %u64\n%signature = OpTypeFunction %void %words %u64
        %zero = OpConstant %u64 0\n%one = OpConstant %u64 1\n%two = OpConstant %u64 2
        %limit = OpConstant %u64 101
        %k = OpFunction %void None %signature
        %x = OpFunctionParameter %words\n%n = OpFunctionParameter %u64
        %start = OpLabel\nOpBranch %header
        %header = OpLabel\n%i = OpPhi %u64 {first} %start %next %latch
        %stays = {test}\nOpBranchConditional %stays %body %end
        %body = OpLabel\n{inside}
        %latch = OpLabel\nOpStore %x %i Volatile\n%next = {next}\nOpBranch %header
        %end = OpLabel\nOpReturn\nOpFunctionEnd"
    );
    Some(Program::new(&text).kernel("k").cost).filter(|&cost| cost != u32::MAX)
}

const STEP: &str = "OpIAdd %u64 %i %one";
const BELOW: &str = "OpULessThan %bool %i %limit";
const PLAIN: &str = "OpBranch %latch";

fn inner_loop(limit: &str) -> String {
    format!(
        "OpBranch %inner\n%inner = OpLabel\n%j = OpPhi %u64 %zero %body %later %inner
        OpStore %x %j Volatile\n%later = OpIAdd %u64 %j %one\n%again = OpINotEqual %bool %later {limit}
        OpBranchConditional %again %inner %latch"
    )
}

#[test]
fn a_loop_that_counts_to_a_constant_costs_all_of_its_rounds() {
    assert!(cost("%zero", STEP, BELOW, PLAIN).unwrap() >= 101 * 3);
    assert!(cost("%zero", STEP, BELOW, &inner_loop("%limit")).unwrap() >= 101 * 101 * 3);
}

#[test]
fn any_other_loop_has_no_bound() {
    for (first, next, test, inside) in [
        ("%n", STEP, BELOW, PLAIN),
        ("%zero", "OpIAdd %u64 %i %n", BELOW, PLAIN),
        ("%zero", "OpLoad %u64 %x Volatile", BELOW, PLAIN),
        ("%zero", STEP, "OpULessThan %bool %i %n", PLAIN),
        (
            "%zero",
            "OpIAdd %u64 %i %two",
            "OpINotEqual %bool %i %limit",
            PLAIN,
        ),
        ("%zero", STEP, BELOW, &inner_loop("%n")),
    ] {
        assert_eq!(
            cost(first, next, test, inside),
            None,
            "{first}, {next}, {test}"
        );
    }
}
