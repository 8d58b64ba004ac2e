//! Damaged SPIR-V gets a build log, and never reaches a compiler that would crash on it.

use oneapi_testkit::{WITHOUT_LOADER, assemble, isolated, validate};

use crate::programs::{BUILD_FAILURE, build};
use crate::session::*;
use crate::{NULL, on_device, on_null};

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

/// The usual kernels, and one that uses what they do not.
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
    const ENTRY: &str = "OpEntryPoint Kernel %other \"other\"\nOpExecutionMode";
    let kernels = (KERNELS.replace("OpMemoryModel", PREAMBLE)).replace("OpExecutionMode", ENTRY);
    kernels.replace("%of_nothing =", FLOATS) + FUNCTION
}

/// Each is some sound text, what takes its place, and a part of the log. Even the null device,
/// which compiles nothing, refuses them.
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
            "is no value",
        ),
        (
            "%14 = OpLoad %u64 %13",
            "%14 = OpLoad %one %13",
            "is no type",
        ),
        ("%14 = OpLoad %u64 %13", "%14 = OpLoad %u32 %13", "OpLoad:"),
        ("OpStore %21 %one", "OpStore %13 %one", "is no value"),
        ("OpStore %21 %one", "OpStore %21 %u64", "is no value"),
        ("OpBranch %71", "OpBranch %one", "is no later block"),
        (
            "OpIAdd %u64 %41 %eight",
            "OpIAdd %u64 %41 %second",
            "OpIAdd:",
        ),
        (
            "%padded_value %zero %second",
            "%padded_value %zero %group",
            "AccessChain:",
        ),
        (
            "%idle = OpFunction %void None %of_nothing",
            "%idle = OpFunction %void None %of_array",
            "OpFunction:",
        ),
        (
            "%72 = OpLoad %u64 %count_x Volatile",
            "%72 = OpPhi %u64 %zero %70",
            "OpPhi lacks",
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
        ("OpIMul", "OpMatrixTimesMatrix", "OpMatrixTimesMatrix"),
        (
            "BuiltIn GlobalInvocationId",
            "BuiltIn FragCoord",
            "FragCoord",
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
            "instruction set GLSL",
        ),
    ]);
}

#[test]
fn operands_of_the_wrong_type_are_refused() {
    refused(&[
        ("fmax %half %half", "fmax %half %one", "OpExtInst:"),
        ("fmax %half %half", "fmax %half %90", "OpExtInst:"),
        ("fmax %half %half", "s_max %half %half", "OpExtInst:"),
        ("%local_fence %one", "%local_fence %half", "OpAtomicIAdd:"),
        ("%other_x %group", "%other_x %half", "OpAtomicIAdd:"),
        ("OpStore %other_x", "OpCopyMemory %other_x", "OpCopyMemory"),
        ("OpConvertPtrToU", "OpSatConvertSToU", "OpSatConvertSToU:"),
        ("OpConvertPtrToU %u64", "OpBitcast %local", "do not fit"),
        (
            "OpConvertPtrToU",
            "OpCompositeConstruct",
            "OpCompositeConstruct:",
        ),
        ("OpConvertPtrToU", "OpAll", "OpAll:"),
        ("OpConvertPtrToU", "OpIsNan", "OpIsNan:"),
        ("OpConvertPtrToU", "OpCopyObject", "OpCopyObject:"),
        (
            "OpIAdd %u64 %41 %eight",
            "OpShiftLeftLogical %u64 %41 %half",
            "OpShiftLeftLogical:",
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
            "OpExecutionMode %one",
            "no entry point",
        ),
        (
            "OpDecorate %global_id Constant",
            "OpGroupMemberDecorate %one %pair 0",
            "no decoration group",
        ),
        ("%global_id BuiltIn", "%one BuiltIn", "Input variable"),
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
        ("%zero %90 %94 %93", "%94 %90 %94 %93", "is no value"),
        ("%zero %90 %94 %93", "%94 %93", "predecessors"),
        ("%74 %71 %75", "%74 %70 %75", "is no later block"),
    ]);
}

#[test]
fn what_the_parser_cannot_take_is_refused() {
    // 43 is `OpConstant`.
    refused(&[(
        "%half =",
        "%odd = OpSpecConstantOp %u32 !43 !0\n%half =",
        "impossible operation",
    )]);
}

#[test]
fn the_device_that_compiles_refuses_damage_too() {
    on_device(|z| {
        z.ok(build(z, &assemble(&sound())));
        let narrowed = sound().replace("%92 =", "%odd = OpBitcast %u8 %one\n%92 =");
        z.refused(build(z, &assemble(&narrowed)), BUILD_FAILURE, "OpBitcast");
    });
}

#[test]
fn a_kernels_name_may_hold_any_text() {
    on_device(|z| {
        let spirv = assemble(&KERNELS.replace("\"affine\"", r#""a,f f@i\"n\\é""#));
        let module = z
            .try_module(ZE_MODULE_FORMAT_IL_SPIRV, &spirv, c"")
            .unwrap();
        let (x, stream, kernel) = (
            z.array(&[5]),
            z.immediate(),
            z.kernel_of(module, r#"a,f f@i"n\é"#),
        );
        z.ok(z.launch(stream, z.affine(kernel, x, 2, 1)));
        z.finish(stream);
        assert_eq!(x.read(), [11]);
    });
}
