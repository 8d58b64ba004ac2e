//! Damaged SPIR-V gets a build log, and never reaches a compiler that would crash on it.

use oneapi_testkit::{WITHOUT_LOADER, assemble, is_cpu_chosen, isolated, setup, validate};

use crate::programs::{BUILD_FAILURE, build};
use crate::session::*;
use crate::{NULL, on_null};

#[test]
fn truncated_or_damaged_spirv_never_upsets_the_reader() {
    isolated(&[NULL, WITHOUT_LOADER], || {
        let (z, spirv) = (&Session::new(), assemble(KERNELS));
        for length in (1..spirv.len()).step_by(3) {
            z.refused(build(z, &spirv[..length]), BUILD_FAILURE, "");
        }
        let mut state = 1_u64;
        let mut random = |bound: usize| {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % bound
        };
        for _ in 0..1500 {
            let mut damaged = spirv.clone();
            (0..=random(3)).for_each(|_| damaged[random(spirv.len() / 2) * 2] = random(256) as u8);
            let result = build(z, &damaged);
            if result != ZE_RESULT_SUCCESS {
                z.refused(result, BUILD_FAILURE, "");
            }
        }
    });
}

/// The usual kernels, and a function that uses what they do not.
fn sound() -> String {
    const FLOATS: &str = "%f32 = OpTypeFloat 32\n%half = OpConstant %f32 0.5\n%of_nothing =";
    const FUNCTION: &str = "
        %other = OpFunction %void None %of_array
        %other_x = OpFunctionParameter %global
        %90 = OpLabel
        %91 = OpExtInst %f32 %std fmax %half %half
        %92 = OpFOrdLessThan %bool %91 %half
        OpBranchConditional %92 %93 %95
        %93 = OpLabel
        %94 = OpAtomicIAdd %u64 %other_x %group %local_fence %one
        OpBranch %95
        %95 = OpLabel
        %96 = OpPhi %u64 %zero %90 %94 %93
        OpStore %other_x %96
        OpReturn
        OpFunctionEnd";
    const PREAMBLE: &str =
        "OpCapability Int64Atomics\n%std = OpExtInstImport \"OpenCL.std\"\nOpMemoryModel";
    let kernels = KERNELS.replace("OpMemoryModel", PREAMBLE);
    kernels.replace("%of_nothing =", FLOATS) + FUNCTION
}

/// Each is some sound text, what takes its place, and a part of the log. The null device has no
/// compiler and no validator, so it is the driver's own checks that refuse them.
#[track_caller]
fn refused(damages: &[(&str, &str, &str)]) {
    on_null(|z| {
        let text = sound();
        validate(&assemble(&text));
        z.ok(build(z, &assemble(&text)));
        for (sound, damaged, words) in damages {
            let spirv = assemble(&text.replace(sound, damaged));
            z.refused(build(z, &spirv), BUILD_FAILURE, words);
        }
    });
}

#[test]
fn a_misused_id_is_refused() {
    refused(&[
        (
            "%14 = OpLoad %u64 %13",
            "%14 = OpLoad %u64 %15",
            "before its definition",
        ),
        (
            "%14 = OpLoad %u64 %13",
            "%14 = OpLoad %one %13",
            "which is no Type",
        ),
        (
            "%14 = OpLoad %u64 %13",
            "%14 = OpLoad %u32 %13",
            "OpLoad of id",
        ),
        (
            "OpStore %21 %one",
            "OpStore %13 %one",
            "outside its function",
        ),
        ("OpStore %21 %one", "OpStore %21 %u64", "which is no Value"),
        ("OpBranch %71", "OpBranch %one", "which is no Label"),
        (
            "OpIAdd %u64 %41 %eight",
            "OpIAdd %u64 %41 %second",
            "OpIAdd of id",
        ),
        (
            "%padded_value %zero %second",
            "%padded_value %zero %group",
            "AccessChain of id",
        ),
        (
            "%idle = OpFunction %void None %of_nothing",
            "%idle = OpFunction %void None %of_array",
            "OpFunction of id",
        ),
        (
            "%72 = OpLoad %u64 %count_x Volatile",
            "%72 = OpPhi %u64 %zero %70",
            "OpPhi of id",
        ),
    ]);
}

#[test]
fn an_instruction_out_of_its_place_is_refused() {
    const ORDER: &str = "out of order";
    refused(&[
        ("%void =", "OpCapability Int8\n%void =", ORDER),
        ("%96 =", "%late = OpConstant %u64 7\n%96 =", ORDER),
        ("%96 =", "%early = OpIAdd %u64 %one %one\n%96 =", ORDER),
        ("%94 =", "%late = OpVariable %u64_in Function\n%94 =", ORDER),
        (
            "%other_x = OpFunctionParameter %global\n        %90 = OpLabel",
            "%90 = OpLabel\n%other_x = OpFunctionParameter %global",
            ORDER,
        ),
    ]);
}

#[test]
fn a_feature_that_is_not_declared_or_not_a_kernels_is_refused() {
    const INT8: &str = "OpCapability Int8";
    refused(&[
        (
            "OpIMul",
            "OpMatrixTimesMatrix",
            "needs the capability Matrix",
        ),
        (
            "BuiltIn GlobalInvocationId",
            "BuiltIn FragCoord",
            "needs the capability Shader",
        ),
        (INT8, "OpCapability Geometry", "only shaders have"),
        (
            INT8,
            "OpCapability AtomicFloat32AddEXT",
            "needs the extension",
        ),
        (
            "OpMemoryModel",
            "%set = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel",
            "unknown instruction set",
        ),
    ]);
}

#[test]
fn operands_of_the_wrong_type_are_refused() {
    refused(&[
        ("fmax %half %half", "fmax %half %one", "OpExtInst of id"),
        ("fmax %half %half", "fmax %half %90", "OpExtInst of id"),
        ("fmax %half %half", "s_max %half %half", "OpExtInst of id"),
        (
            "%local_fence %one",
            "%local_fence %half",
            "OpAtomicIAdd of id",
        ),
        ("%other_x %group", "%other_x %half", "OpAtomicIAdd of id"),
        ("OpStore %other_x", "OpCopyMemory %other_x", "OpCopyMemory"),
        (
            "OpConvertPtrToU",
            "OpSatConvertSToU",
            "OpSatConvertSToU of id",
        ),
        (
            "OpConvertPtrToU %u64",
            "OpBitcast %local",
            "OpBitcast of id",
        ),
        (
            "OpConvertPtrToU",
            "OpCompositeConstruct",
            "OpCompositeConstruct of id",
        ),
        ("OpConvertPtrToU", "OpAll", "OpAll of id"),
        ("OpConvertPtrToU", "OpIsNan", "OpIsNan of id"),
        ("OpConvertPtrToU", "OpCopyObject", "OpCopyObject of id"),
        (
            "OpIAdd %u64 %41 %eight",
            "OpShiftLeftLogical %u64 %41 %half",
            "OpShiftLeftLogical of id",
        ),
    ]);
}

#[test]
fn a_decoration_that_does_not_fit_is_refused() {
    refused(&[
        (
            "BuiltIn GlobalInvocationId",
            "BuiltIn WorkDim",
            "type of WorkDim",
        ),
        (
            "OpExecutionMode %mirror",
            "OpExecutionMode %other",
            "no entry point",
        ),
        (
            "OpDecorate %global_id Constant",
            "OpGroupMemberDecorate %one %pair 0",
            "no decoration group",
        ),
        ("%global_id BuiltIn", "%one BuiltIn", "no variable"),
        (
            "%global_id Constant",
            "%global_id Alignment 24",
            "power of two",
        ),
    ]);
}

#[test]
fn impossible_control_flow_is_refused() {
    refused(&[
        ("OpStore %other_x %96", "OpStore %other_x %94", "every path"),
        ("%zero %90 %94 %93", "%94 %90 %94 %93", "every path"),
        ("%zero %90 %94 %93", "%94 %93", "predecessors"),
        ("%74 %71 %75", "%74 %70 %75", "first block"),
    ]);
}

#[test]
fn what_the_parser_cannot_take_is_refused() {
    // 43 is `OpConstant`.
    refused(&[(
        "%half =",
        "%odd = OpSpecConstantOp %u32 !43 !0\n%half =",
        "impossible operands",
    )]);
}

#[test]
fn the_cpu_engine_has_rarer_damage_refused_by_the_validator() {
    // The other engines have no compiler that crashes, and so no validator.
    if is_cpu_chosen() {
        setup("spirv-tools");
    }
    isolated(&[], || {
        let z = &Session::new();
        z.ok(build(z, &assemble(&sound())));
        let narrowed = sound().replace("%92 =", "%odd = OpBitcast %u8 %one\n%92 =");
        let words = if is_cpu_chosen() { "not valid" } else { "" };
        z.refused(build(z, &assemble(&narrowed)), BUILD_FAILURE, words);
    });
}

#[test]
fn a_comma_in_a_kernels_name_is_taken_or_explained() {
    isolated(&[], || {
        let z = &Session::new();
        let result = build(z, &assemble(&KERNELS.replace("\"affine\"", "\"aff,ine\"")));
        if result != ZE_RESULT_SUCCESS {
            z.refused(result, BUILD_FAILURE, "comma");
        }
    });
}
