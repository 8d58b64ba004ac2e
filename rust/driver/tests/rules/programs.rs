//! The rules for modules, native binaries, kernels and their arguments.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use oneapi_testkit::{assemble, validate};

use crate::session::*;
use crate::{on_device, on_null};

pub const BUILD_FAILURE: &str = "MODULE_BUILD_FAILURE";
const WRONG_SIZE: &str = "INVALID_KERNEL_ARGUMENT_SIZE";

/// A module whose kernel `k` takes one `%parameter`.
pub fn module_taking(capabilities: &str, decorations: &str, types: &str) -> Vec<u8> {
    assemble(&format!(
        "OpCapability Addresses\nOpCapability Kernel\nOpCapability Int64\nOpCapability Int8\n{capabilities}
        OpMemoryModel Physical64 OpenCL\nOpEntryPoint Kernel %k \"k\"\n{decorations}
        %void = OpTypeVoid\n%u8 = OpTypeInt 8 0\n%u32 = OpTypeInt 32 0\n%u64 = OpTypeInt 64 0\n{types}
        %signature = OpTypeFunction %void %parameter
        %k = OpFunction %void None %signature\n%p = OpFunctionParameter %parameter
        %start = OpLabel\nOpReturn\nOpFunctionEnd"
    ))
}

pub fn build(z: &Session, spirv: &[u8]) -> ze_result_t {
    z.try_module(ZE_MODULE_FORMAT_IL_SPIRV, spirv, c"")
        .err()
        .unwrap_or(ZE_RESULT_SUCCESS)
}

#[test]
fn a_module_names_its_kernels() {
    on_null(|z| {
        validate(&assemble(KERNELS));
        let (module, mut count, mut names) = (z.module(), 0, [null(); 2]);
        z.ok(ze!(
            z,
            zeModuleGetKernelNames(module, &mut count, null_mut())
        ));
        assert_eq!(count as usize, KERNELS.matches("OpEntryPoint").count());
        z.ok(ze!(
            z,
            zeModuleGetKernelNames(module, &mut 2, names.as_mut_ptr())
        ));
        // SAFETY: the names are C strings that live as long as the module.
        let names = names.map(|name| unsafe { CStr::from_ptr(name) });
        assert_eq!(names, [c"affine", c"indirect"]);
        let desc = ze_kernel_desc_t {
            pKernelName: c"absent".as_ptr(),
            ..Default::default()
        };
        z.refused(
            ze!(z, zeKernelCreate(module, &desc, &mut Kernel::default())),
            "INVALID_KERNEL_NAME",
            "absent",
        );
    });
}

#[test]
fn a_native_binary_runs_like_its_source() {
    on_device(|z| {
        let binary = z.native_binary(z.module());
        let module = z.try_module(ZE_MODULE_FORMAT_NATIVE, &binary, c"").unwrap();
        let (x, stream, kernel) = (z.array(&[5]), z.immediate(), z.kernel_of(module, "affine"));
        z.refused(z.set(kernel, 1, 0_u32), WRONG_SIZE, "takes 8 bytes");
        z.ok(z.launch(stream, z.affine(kernel, x, 2, 1)));
        z.finish(stream);
        assert_eq!(x.read(), [11]);
    });
}

#[test]
fn a_foreign_or_damaged_native_binary_is_refused() {
    on_null(|z| {
        let binary = z.native_binary(z.module());
        let refused = |bytes: &[u8], words| {
            z.refused(
                z.try_module(ZE_MODULE_FORMAT_NATIVE, bytes, c"")
                    .unwrap_err(),
                "INVALID_NATIVE_BINARY",
                words,
            );
        };
        for (place, words) in [
            (0, "not made by this driver"),
            (8, "another device"),
            (32, "damaged"),
            (binary.len() - 1, "damaged"),
        ] {
            let mut changed = binary.clone();
            changed[place] ^= 1;
            refused(&changed, words);
        }
        (1..binary.len())
            .step_by(7)
            .for_each(|length| refused(&binary[..length], "binary"));
    });
}

#[test]
fn a_failed_build_gives_a_log() {
    on_null(|z| {
        let spirv = assemble(KERNELS);
        let desc = ze_module_desc_t {
            inputSize: spirv.len() - 4,
            pInputModule: spirv.as_ptr(),
            ..Default::default()
        };
        let (mut module, mut log, mut length) = Default::default();
        z.refused(
            ze!(
                z,
                zeModuleCreate(z.context, z.device, &desc, &mut module, &mut log)
            ),
            BUILD_FAILURE,
            "damaged",
        );
        z.ok(ze!(
            z,
            zeModuleBuildLogGetString(log, &mut length, null_mut())
        ));
        let mut text = vec![1_u8; length];
        z.ok(ze!(
            z,
            zeModuleBuildLogGetString(log, &mut length, text.as_mut_ptr().cast())
        ));
        assert_eq!(
            CStr::from_bytes_with_nul(&text).unwrap().to_str().unwrap(),
            z.description()
        );
        z.ok(ze!(z, zeModuleBuildLogDestroy(log)));
    });
}

#[test]
fn an_argument_has_exactly_the_size_of_its_type() {
    const BY_VALUE: &str = "OpDecorate %p FuncParamAttr ByVal";
    const POINTER: &str = "%parameter = OpTypePointer Function %value";
    let array =
        |length| format!("%n = OpConstant %u32 {length}\n%value = OpTypeArray %u64 %n\n{POINTER}");
    on_null(|z| {
        for (decorations, types, bytes) in [
            ("", "%parameter = OpTypeInt 16 0".into(), 2),
            ("", "%parameter = OpTypeVector %u32 3".into(), 16),
            ("", "%parameter = OpTypeStruct %u8 %u64 %u8".into(), 24),
            (
                "OpDecorate %parameter CPacked",
                "%parameter = OpTypeStruct %u8 %u64 %u8".into(),
                10,
            ),
            (BY_VALUE, array(5_u32), 40),
            (
                BY_VALUE,
                array(3).replace("OpConstant", "OpSpecConstant"),
                24,
            ),
        ] {
            let module = z.try_module(
                ZE_MODULE_FORMAT_IL_SPIRV,
                &module_taking("", decorations, &types),
                c"",
            );
            let kernel = z.kernel_of(module.unwrap(), "k");
            let set = |bytes| {
                ze!(
                    z,
                    zeKernelSetArgumentValue(kernel, 0, bytes, [0_u8; 64].as_ptr().cast())
                )
            };
            z.refused(set(bytes - 1), WRONG_SIZE, &format!("takes {bytes} bytes"));
            z.refused(set(bytes + 1), WRONG_SIZE, &format!("takes {bytes} bytes"));
            z.ok(set(bytes));
        }
        z.refused(
            build(z, &module_taking("", BY_VALUE, &array(257))),
            BUILD_FAILURE,
            "take 2056 bytes",
        );
        z.refused(
            build(z, &module_taking("", BY_VALUE, &array(u32::MAX))),
            BUILD_FAILURE,
            "bytes in a type",
        );
        z.refused(
            build(z, &module_taking("", "", &array(1))),
            BUILD_FAILURE,
            "a Function parameter",
        );
    });
}

#[test]
fn a_launch_needs_every_argument_and_its_memory() {
    on_null(|z| {
        let (x, kernel, list) = (z.device_memory(8), z.kernel("affine"), z.regular());
        z.refused(
            z.set(kernel, 3, 0_u64),
            "INVALID_KERNEL_ARGUMENT_INDEX",
            "takes 3",
        );
        z.refused(
            z.set(kernel, 0, &0_u64),
            "INVALID_ARGUMENT",
            "not allocated",
        );
        z.refused(
            ze!(z, zeKernelSetArgumentValue(kernel, 1, 8, null())),
            "INVALID_NULL_POINTER",
            "needs a value",
        );
        z.ok(z.set(kernel, 0, x.at(8)));
        z.refused(
            z.launch(list, kernel),
            "INVALID_ARGUMENT",
            "argument 1 was never set",
        );
        z.affine(kernel, x, 1, 1);
        z.ok(z.free(x));
        // Very likely at the same address.
        let y = z.device_memory(8);
        z.refused(
            z.launch(list, kernel),
            "INVALID_ARGUMENT",
            "argument 0 was freed",
        );
        z.ok(z.launch(list, z.affine(kernel, y, 1, 1)));
        z.ok(z.launch(list, z.affine(kernel, Array(0), 1, 1)));
    });
}

#[test]
fn local_memory_takes_a_size_that_fits() {
    on_null(|z| {
        let kernel = z.kernel("mirror");
        z.refused(
            z.set(kernel, 1, 0_u64),
            "INVALID_ARGUMENT",
            "a size and no value",
        );
        z.refused(
            ze!(z, zeKernelSetArgumentValue(kernel, 1, 0, null())),
            WRONG_SIZE,
            "from 1 to 65536",
        );
        z.refused(
            ze!(z, zeKernelSetArgumentValue(kernel, 1, 65537, null())),
            WRONG_SIZE,
            "from 1 to 65536",
        );
    });
}

#[test]
fn groups_keep_to_the_kernels_limits() {
    const WRONG_GROUP: &str = "INVALID_GROUP_SIZE_DIMENSION";
    on_null(|z| {
        let (idle, mirror) = (z.kernel("idle"), z.kernel("mirror"));
        assert_eq!(z.max_items(idle), 1024);
        for [x, y, depth] in [[0, 1, 1], [1025, 1, 1], [32, 32, 2], [u32::MAX; 3]] {
            z.refused(
                ze!(z, zeKernelSetGroupSize(idle, x, y, depth)),
                WRONG_GROUP,
                "1024 items",
            );
        }
        z.refused(
            ze!(z, zeKernelSetGroupSize(mirror, 8, 1, 1)),
            WRONG_GROUP,
            "requires a group of [4, 1, 1]",
        );
        z.refused(
            z.launch_with(z.regular(), idle, 0, NO_EVENT, &[]),
            "INVALID_GLOBAL_WIDTH_DIMENSION",
            "none",
        );
        let (mut x, mut y, mut depth) = (0, 0, 0);
        z.ok(ze!(
            z,
            zeKernelSuggestGroupSize(idle, 30, 1000, 7, &mut x, &mut y, &mut depth)
        ));
        assert_eq!([x, y, depth], [30, 8, 1]);
    });
}

#[test]
fn memory_reached_by_no_pointer_argument_needs_the_indirect_flags() {
    on_null(|z| {
        let (x, module, list) = (z.device_memory(16), z.module(), z.regular());
        let [indirect, chase, offset] =
            ["indirect", "chase", "offset"].map(|name| z.kernel_of(module, name));
        for kernel in [indirect, chase] {
            z.ok(z.set(kernel, 0, x));
            z.refused(
                z.launch(list, kernel),
                "INVALID_KERNEL_ATTRIBUTE_VALUE",
                "indirect-access flags",
            );
            z.ok(ze!(
                z,
                zeKernelSetIndirectAccess(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE)
            ));
            z.ok(z.launch(list, kernel));
        }
        z.ok(z.set(offset, 0, x));
        z.ok(z.launch(list, offset));
    });
}
