//! Every form of a bounds check lets through exactly the items that it should.
//!
//! A CPU's compiler turns them into the bounds of its loops, which is easy to get wrong.

use oneapi_testkit::{assemble, isolated};

use crate::session::*;

type Test = fn(i64, i64) -> bool;

const TESTS: [(&str, Test); 7] = [
    ("SLessThanEqual", |a, b| a <= b),
    ("SLessThan", |a, b| a < b),
    ("SGreaterThanEqual", |a, b| a >= b),
    ("ULessThanEqual", |a, b| a as u64 <= b as u64),
    ("ULessThan", |a, b| (a as u64) < b as u64),
    ("IEqual", |a, b| a == b),
    ("INotEqual", |a, b| a != b),
];

/// A kernel that sets `x[i, j]`, of four rows, if `test(i + offset, m)` and `test(j + offset, n)`.
fn guarded(test: &str, offset: i64) -> Vec<u8> {
    let offset = offset as u64;
    assemble(&format!(
        "OpCapability Addresses
        OpCapability Kernel
        OpCapability Int64
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k \"k\" %global_id
        OpDecorate %global_id BuiltIn GlobalInvocationId
        OpDecorate %global_id Constant
        %void = OpTypeVoid
        %bool = OpTypeBool
        %u64 = OpTypeInt 64 0
        %ids = OpTypeVector %u64 3
        %ids_in = OpTypePointer Input %ids
        %global = OpTypePointer CrossWorkgroup %u64
        %signature = OpTypeFunction %void %global %u64 %u64
        %one = OpConstant %u64 1
        %four = OpConstant %u64 4
        %offset = OpConstant %u64 {offset}
        %global_id = OpVariable %ids_in Input
        %k = OpFunction %void None %signature
        %x = OpFunctionParameter %global
        %m = OpFunctionParameter %u64
        %n = OpFunctionParameter %u64
        %start = OpLabel
        %id = OpLoad %ids %global_id
        %i = OpCompositeExtract %u64 %id 0
        %j = OpCompositeExtract %u64 %id 1
        %row = OpIAdd %u64 %i %offset
        %column = OpIAdd %u64 %j %offset
        %row_passes = Op{test} %bool %row %m
        %column_passes = Op{test} %bool %column %n
        %passes = OpLogicalAnd %bool %row_passes %column_passes
        OpBranchConditional %passes %work %end
        %work = OpLabel
        %before = OpIMul %u64 %j %four
        %index = OpIAdd %u64 %before %i
        %element = OpInBoundsPtrAccessChain %global %x %index
        OpStore %element %one
        OpBranch %end
        %end = OpLabel
        OpReturn
        OpFunctionEnd"
    ))
}

#[test]
fn a_check_on_two_ids_lets_through_exactly_the_items_that_pass() {
    isolated(&[], || {
        let z = &Session::new();
        let stream = z.immediate();
        for ((name, test), offset) in TESTS
            .into_iter()
            .flat_map(|test| [-1, 0, 1].map(|offset| (test, offset)))
        {
            let module = z.try_module(ZE_MODULE_FORMAT_IL_SPIRV, &guarded(name, offset), c"");
            let kernel = z.kernel_of(module.unwrap(), "k");
            z.ok(ze!(z, zeKernelSetGroupSize(kernel, 2, 2, 1)));
            for (m, n) in [i64::MIN, -1, 0, 1, 2, 3, 4, i64::MAX]
                .into_iter()
                .flat_map(|m| [-1, 0, 1, 2].map(|n| (m, n)))
            {
                let x = z.array(&[0; 8]);
                z.ok(z.launch_with(
                    stream,
                    z.affine(kernel, x, m as u64, n as u64),
                    2,
                    NO_EVENT,
                    &[],
                ));
                z.ok(ze!(
                    z,
                    zeCommandListHostSynchronize.unwrap()(stream, FOR_EVER)
                ));
                let passes =
                    |index: i64| test(index % 4 + offset, m) && test(index / 4 + offset, n);
                let expected = std::array::from_fn(|index| passes(index as i64).into());
                assert_eq!(
                    x.read::<8>(),
                    expected,
                    "{name} of id + {offset} with {m} and {n}"
                );
            }
        }
    });
}
