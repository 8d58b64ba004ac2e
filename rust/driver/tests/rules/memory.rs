//! The rules for allocating, freeing, copying and filling.

use std::os::unix::process::ExitStatusExt;
use std::ptr::null_mut;

use oneapi_testkit::{assemble, isolated_output};

use crate::session::*;
use crate::{NULL, on_device, on_null, on_null_directly};

const GIB: usize = 1 << 30;

fn allocate(
    z: &Session,
    bytes: usize,
    alignment: usize,
    relaxed: bool,
    out: *mut *mut std::ffi::c_void,
) -> ze_result_t {
    let limits = ze_relaxed_allocation_limits_exp_desc_t {
        flags: ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE,
        ..Default::default()
    };
    let pNext = if relaxed {
        (&raw const limits).cast()
    } else {
        std::ptr::null()
    };
    ze!(
        z,
        zeMemAllocDevice(
            z.context,
            &ze_device_mem_alloc_desc_t {
                pNext,
                ..Default::default()
            },
            bytes,
            alignment,
            z.device,
            out
        )
    )
}

#[test]
fn sizes_and_alignments_have_limits() {
    on_null_directly(|z| {
        let attempt =
            |bytes, alignment, relaxed| allocate(z, bytes, alignment, relaxed, &mut null_mut());
        z.refused(attempt(0, 0, false), "UNSUPPORTED_SIZE", "empty");
        z.refused(
            attempt(4 * GIB + 1, 0, false),
            "UNSUPPORTED_SIZE",
            "relaxed-limits",
        );
        z.refused(attempt(8, 24, false), "UNSUPPORTED_ALIGNMENT", "24");
        z.refused(
            attempt(8, 1 << 17, false),
            "UNSUPPORTED_ALIGNMENT",
            "131072",
        );
        z.refused(
            attempt(usize::MAX, 0, true),
            "OUT_OF_DEVICE_MEMORY",
            "do not fit",
        );
        let all = z.allocate(|out| allocate(z, 16 * GIB, 0, true, out));
        z.refused(attempt(1, 0, false), "OUT_OF_DEVICE_MEMORY", "do not fit");
        z.ok(z.free(all));
        z.device_memory(4 * GIB);
    });
}

#[test]
fn a_kernel_needs_a_build_flag_for_more_than_4_gib() {
    on_null(|z| {
        let large = z.allocate(|out| allocate(z, 4 * GIB + 1, 0, true, out));
        z.refused(
            z.set(z.kernel("affine"), 0, large),
            "UNSUPPORTED_SIZE",
            "-ze-opt-greater-than-4GB",
        );
        let flags = c"-O2 -ze-opt-greater-than-4GB-buffer-required";
        let module = z
            .try_module(ZE_MODULE_FORMAT_IL_SPIRV, &assemble(KERNELS), flags)
            .unwrap();
        let reloaded = z
            .try_module(ZE_MODULE_FORMAT_NATIVE, &z.native_binary(module), c"")
            .unwrap();
        z.ok(z.set(z.kernel_of(module, "affine"), 0, large));
        z.ok(z.set(z.kernel_of(reloaded, "affine"), 0, large));
    });
}

#[test]
fn an_allocation_is_aligned_and_known_by_any_of_its_addresses() {
    on_device(|z| {
        let device = z.allocate(|out| allocate(z, 16, 1 << 16, false, out));
        let host = z.allocate(|out| {
            ze!(
                z,
                zeMemAllocHost(z.context, &Default::default(), 16, 4096, out)
            )
        });
        assert_eq!((device.0 % (1 << 16), host.0 % 4096), (0, 0));
        let kind_at = |address| {
            let (mut properties, mut owner) = Default::default();
            z.ok(ze!(
                z,
                zeMemGetAllocProperties(z.context, address, &mut properties, &mut owner)
            ));
            (properties.r#type, owner == z.device)
        };
        assert_eq!(kind_at(device.at(15)), (ZE_MEMORY_TYPE_DEVICE, true));
        assert_eq!(kind_at(z.array(&[0]).at(0)), (ZE_MEMORY_TYPE_SHARED, true));
        assert_eq!(kind_at(host.at(0)), (ZE_MEMORY_TYPE_HOST, false));
        assert_eq!(kind_at(host.at(16)), (ZE_MEMORY_TYPE_UNKNOWN, false));
        let (mut base, mut bytes) = (null_mut(), 0);
        z.ok(ze!(
            z,
            zeMemGetAddressRange(z.context, device.at(9), &mut base, &mut bytes)
        ));
        assert_eq!((base, bytes), (device.at(0), 16));
    });
}

#[test]
fn memory_is_freed_once_and_by_its_first_address() {
    on_null(|z| {
        let x = z.device_memory(16);
        z.refused(z.free(Array(x.0 + 8)), "INVALID_ARGUMENT", "interior");
        z.refused(
            ze!(z, zeContextDestroy(z.context)),
            "HANDLE_OBJECT_IN_USE",
            "1 allocations",
        );
        z.ok(z.free(x));
        z.refused(z.free(x), "INVALID_ARGUMENT", "was freed");
    });
}

#[test]
fn copies_and_fills_keep_within_their_memory_and_their_pattern() {
    on_null_directly(|z| {
        let (x, y, list) = (z.device_memory(64), z.device_memory(128), z.regular());
        z.refused(
            z.copy(list, x.at(1), y.at(0), 64),
            "INVALID_SIZE",
            "past the end",
        );
        z.refused(
            z.copy(list, y.at(0), x.at(0), usize::MAX),
            "INVALID_SIZE",
            "past the end",
        );
        z.refused(
            z.copy(list, x.at(0), y.at(0), 0),
            "UNSUPPORTED_SIZE",
            "empty",
        );
        z.refused(
            z.copy(list, y.at(63), y.at(0), 64),
            "OVERLAPPING_REGIONS",
            "overlap",
        );
        z.ok(z.copy(list, y.at(64), y.at(0), 64));
        z.refused(
            z.fill(list, x.at(0), &[0; 3], 6),
            "INVALID_SIZE",
            "power of two",
        );
        z.refused(
            z.fill(list, x.at(0), &[0; 32], 64),
            "INVALID_SIZE",
            "up to 16",
        );
        z.refused(
            z.fill(list, x.at(0), &[0; 4], 6),
            "INVALID_SIZE",
            "whole number",
        );
        z.refused(
            z.fill(list, x.at(2), &[0; 4], 8),
            "UNSUPPORTED_ALIGNMENT",
            "not aligned",
        );
        z.refused(
            z.fill(list, x.at(60), &[0; 4], 8),
            "INVALID_SIZE",
            "past the end",
        );
        z.refused(
            z.fill(list, [0_u8; 4].as_mut_ptr().cast(), &[0], 4),
            "INVALID_ARGUMENT",
            "not allocated",
        );
    });
}

#[test]
fn the_host_faults_on_the_null_devices_memory() {
    let output = isolated_output(&[NULL], || {
        // SAFETY: this only changes a limit of this process, so that it leaves no core file.
        unsafe {
            libc::setrlimit(
                libc::RLIMIT_CORE,
                &libc::rlimit {
                    rlim_cur: 0,
                    rlim_max: 0,
                },
            )
        };
        Session::new().device_memory(8).read::<1>();
    });
    if let Some(output) = output {
        assert_eq!(output.status.signal(), Some(libc::SIGSEGV));
    }
}
