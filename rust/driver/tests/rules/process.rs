//! The driver in a process: its start, its settings, its handles, its faults and its end.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use oneapi_testkit::{Environment, WITHOUT_LOADER, isolated, isolated_each};

use crate::programs::module_taking;
use crate::session::*;
use crate::{LEGACY, NULL, on_device, on_null_directly};

const AUTO: (&str, &str) = ("ONEAPI_DEVICE", "auto");
const NO_CARD: (&str, &str) = ("CUDA_VISIBLE_DEVICES", "-1");
const FAULT: &str = "ONEAPI_PORTABLE_FAULT";
const PROFILE: &str = "ONEAPI_PORTABLE_PROFILE";

#[track_caller]
fn has_no_device(environment: Environment, words: &str) {
    isolated(environment, || {
        let (z, mut count) = (Session::of_driver(), 7);
        z.ok(ze!(z, zeDeviceGet(z.driver, &mut count, null_mut())));
        assert_eq!(count, 0);
        assert!(z.description().contains(words), "{}", z.description());
    });
}

#[test]
fn with_no_device_the_driver_says_why() {
    const CPU: (&str, &str) = ("ONEAPI_DEVICE", "cpu");
    const LIBRARY: &str = "ONEAPI_LLVM_LIBRARY";
    has_no_device(&[("ONEAPI_DEVICE", "intel")], "ONEAPI_DEVICE is intel");
    has_no_device(
        &[("ONEAPI_DEVICE", "gpu")],
        "takes auto, intel, cuda, cpu or null",
    );
    has_no_device(
        &[CPU, (LIBRARY, "/absent/libLLVM.so")],
        "/absent/libLLVM.so",
    );
    has_no_device(&[CPU, (LIBRARY, "libm.so.6")], "run `deps/setup llvm`");
    has_no_device(&[AUTO, NO_CARD, (LIBRARY, "/absent")], "no CPU device");
    has_no_device(
        &[NULL, (FAULT, "zeMalloc:1:UNKNOWN")],
        "zeMalloc, which is no function",
    );
    has_no_device(
        &[NULL, (FAULT, "zeMemFree:1:SUCCESS")],
        "SUCCESS, which is no failure",
    );
}

#[test]
fn without_an_nvidia_card_auto_tries_the_cpu_and_says_so() {
    isolated(&[AUTO, NO_CARD], || {
        let (z, mut count, mut device) = (Session::of_driver(), 1, Default::default());
        z.ok(ze!(z, zeDeviceGet(z.driver, &mut count, &mut device)));
        let (description, mut properties) = (z.description(), ze_device_properties_t::default());
        assert!(description.starts_with("no NVIDIA device"), "{description}");
        z.ok(ze!(z, zeDeviceGetProperties(device, &mut properties)));
        assert_eq!(properties.r#type, ZE_DEVICE_TYPE_CPU);
    });
}

#[test]
fn it_works_with_no_loader_and_when_the_loader_wraps_its_handles() {
    isolated_each(
        &[&[WITHOUT_LOADER], &[("ZE_ENABLE_LOADER_INTERCEPT", "1")]],
        || {
            let z = &Session::new();
            let (x, stream) = (z.array(&[1]), z.immediate());
            z.ok(z.launch(stream, z.affine(z.kernel("affine"), x, 2, 3)));
            z.finish(stream);
            assert_eq!(x.read(), [5]);
        },
    );
}

#[test]
fn null_stale_and_foreign_handles_and_pointers_are_refused() {
    on_null_directly(|z| {
        let (stale, [event]) = (z.regular(), z.events());
        z.ok(z.destroy_list(stale));
        let successor = z.regular();
        let close = |handle| ze!(z, zeCommandListClose(ze_command_list_handle_t(handle)));
        z.refused(close(null_mut()), "INVALID_NULL_HANDLE", "is null");
        z.refused(close(stale.0), "INVALID_ARGUMENT", "is stale");
        z.refused(z.destroy_list(stale), "INVALID_ARGUMENT", "is stale");
        z.refused(
            close(event.0),
            "INVALID_ARGUMENT",
            "not a handle of that kind",
        );
        for forged in [
            successor.0.wrapping_add(1),
            successor.0.wrapping_add(2),
            successor.0.wrapping_add(1 << 32),
            successor.0.wrapping_add(1 << 22),
        ] {
            z.refused(close(forged), "INVALID_ARGUMENT", "command list handle");
        }
        z.refused(
            ze!(z, zeDeviceGetStatus(ze_device_handle_t(z.context.0))),
            "INVALID_ARGUMENT",
            "device handle",
        );
        z.refused(
            ze!(
                z,
                zeContextCreate(z.driver, null(), &mut Default::default())
            ),
            "INVALID_NULL_POINTER",
            "ze_context_desc_t",
        );
        z.refused(
            ze!(z, zeCommandListAppendWaitOnEvents(successor, 1, null())),
            "INVALID_NULL_POINTER",
            "ze_event_handle_t",
        );
        let untyped = ze_context_desc_t {
            stype: 0,
            ..Default::default()
        };
        z.refused(
            ze!(
                z,
                zeContextCreate(z.driver, &untyped, &mut Default::default())
            ),
            "INVALID_ARGUMENT",
            "stype",
        );
        z.close(successor);
    });
}

/// The API version, and whether the extension for appending lists is announced.
fn abilities(z: &Session) -> (ze_api_version_t, bool) {
    let (mut version, mut count, mut extensions) =
        (0, 8, [ze_driver_extension_properties_t::default(); 8]);
    z.ok(ze!(z, zeDriverGetApiVersion(z.driver, &mut version)));
    z.ok(ze!(
        z,
        zeDriverGetExtensionProperties(z.driver, &mut count, extensions.as_mut_ptr())
    ));
    // SAFETY: each name ends in a zero.
    let mut names = extensions[..count as usize]
        .iter()
        .map(|extension| unsafe { CStr::from_ptr(extension.name.as_ptr()) });
    (
        version,
        names.any(|name| name == ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME),
    )
}

#[test]
fn a_profile_takes_away_what_it_says() {
    let doubles = || module_taking("OpCapability Float64", "", "%parameter = OpTypeFloat 64");
    isolated(&[NULL], || {
        let z = &Session::new();
        assert_eq!(abilities(z), (ZE_API_VERSION_1_9, true));
        z.try_module(ZE_MODULE_FORMAT_IL_SPIRV, &doubles(), c"")
            .unwrap();
    });
    isolated(&[(PROFILE, "iris-xe")], || {
        let z = &Session::new();
        let (mut module, mut compute) = Default::default();
        z.ok(ze!(z, zeDeviceGetModuleProperties(z.device, &mut module)));
        z.ok(ze!(z, zeDeviceGetComputeProperties(z.device, &mut compute)));
        assert_eq!(
            (
                module.flags & ZE_DEVICE_MODULE_FLAG_FP64,
                compute.maxTotalGroupSize
            ),
            (0, 512)
        );
        assert_eq!(z.max_items(z.kernel("idle")), 512);
        z.refused(
            z.try_module(ZE_MODULE_FORMAT_IL_SPIRV, &doubles(), c"")
                .unwrap_err(),
            "MODULE_BUILD_FAILURE",
            "Float64",
        );
    });
    isolated(&[NULL, (PROFILE, "no-batching")], || {
        let z = &Session::new();
        assert_eq!(abilities(z), (ZE_API_VERSION_1_9, false));
        z.refused(
            z.append_list(z.immediate(), z.regular(), NO_EVENT),
            "UNSUPPORTED_FEATURE",
            "append a list",
        );
    });
    isolated(&[NULL, LEGACY], || {
        let z = &Session::new();
        assert_eq!(abilities(z), (ZE_API_VERSION_1_3, false));
        z.refused(
            ze!(z, zeCommandListHostSynchronize.unwrap()(z.immediate(), 0)),
            "UNSUPPORTED_FEATURE",
            "API 1.3",
        );
    });
}

#[test]
fn an_injected_fault_fails_one_call_which_does_nothing() {
    isolated(
        &[(FAULT, "zeCommandListAppendMemoryFill:2:OUT_OF_HOST_MEMORY")],
        || {
            let z = &Session::new();
            let (x, stream) = (z.array(&[0; 3]), z.immediate());
            z.ok(z.fill(stream, x.at(0), &[1], 1));
            z.refused(
                z.fill(stream, x.at(8), &[2], 1),
                "OUT_OF_HOST_MEMORY",
                FAULT,
            );
            z.ok(z.fill(stream, x.at(16), &[3], 1));
            z.finish(stream);
            assert_eq!(x.read(), [1, 0, 3]);
        },
    );
}

#[test]
fn a_lost_device_stays_lost_wakes_waiters_and_can_be_cleaned_up() {
    isolated(&[(FAULT, "zeDeviceGetStatus:1:DEVICE_LOST")], || {
        let z = &Session::new();
        let (x, stream, [done]) = (z.array(&[0]), z.immediate(), z.events());
        let gate = z.gate(stream);
        z.ok(z.launch_with(stream, z.affine(z.kernel("affine"), x, 1, 1), 1, done, &[]));
        let lost = |result| z.refused(result, "DEVICE_LOST", "the device was lost");
        std::thread::scope(|scope| {
            scope.spawn(|| lost(ze!(z, zeEventHostSynchronize(done, FOR_EVER))));
            lost(ze!(z, zeDeviceGetStatus(z.device)));
        });
        lost(ze!(z, zeDeviceGetStatus(z.device)));
        lost(ze!(z, zeEventHostSignal(gate)));
        lost(z.barrier(stream, NO_EVENT, &[]));
        z.ok(z.free(x));
    });
}

#[test]
fn the_signal_handlers_are_left_as_they_were() {
    extern "C" fn own(_: i32) {
        std::process::abort();
    }
    let handlers = || {
        let handler = |signal| {
            // SAFETY: this only reads a handler, into a structure for which zeroes are valid.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, null(), &mut action);
                action.sa_sigaction
            }
        };
        (1..32).map(handler).collect::<Vec<_>>()
    };
    isolated(&[], || {
        // SAFETY: the handler is async-signal-safe.
        unsafe { libc::signal(libc::SIGFPE, own as *const () as usize) };
        let (before, z) = (handlers(), &Session::new());
        let (module, stream) = (z.module(), z.immediate());
        z.ok(z.launch(stream, z.kernel_of(module, "idle")));
        z.finish(stream);
        assert_eq!(handlers(), before);
    });
}

#[test]
fn exiting_with_work_running_queued_and_held_is_clean() {
    let exit_busy = |steps: u64, launches: u32| {
        let z = &Session::new();
        let (kernel, running, held, [done]) =
            (z.kernel("count"), z.immediate(), z.immediate(), z.events());
        let x = z.array(&[0]);
        z.ok(z.set(kernel, 0, x));
        z.ok(z.set(kernel, 1, steps));
        z.gate(held);
        z.ok(z.launch(held, kernel));
        for _ in 0..launches {
            z.ok(z.fill(running, x.at(0), &[0], 8));
            z.ok(z.launch(running, kernel));
        }
        z.ok(z.barrier(running, done, &[]));
        let _ = ze!(z, zeEventHostSynchronize(done, 1_000_000));
        std::process::exit(3);
    };
    // Behind a kernel that never ends, CUDA's queue would fill up and block the next append.
    for (steps, launches) in [(1000, 2000), (u64::MAX, 100)] {
        if let Some(output) =
            oneapi_testkit::isolated_output(&[WITHOUT_LOADER], || exit_busy(steps, launches))
        {
            assert!(
                output.status.code() == Some(3) && output.stderr.is_empty(),
                "{steps}: {output:?}"
            );
        }
    }
}

#[test]
fn a_wait_for_running_work_times_out() {
    on_device(|z| {
        let (kernel, stream, [done]) = (z.kernel("count"), z.immediate(), z.events());
        let x = z.allocate(|out| ze!(z, zeMemAllocHost(z.context, &Default::default(), 8, 0, out)));
        // SAFETY: the memory is the host's, and the kernel reads it anew at each step.
        let store = |value: u64| unsafe { x.at(0).cast::<u64>().write_volatile(value) };
        store(0);
        z.ok(z.set(kernel, 0, x));
        z.ok(z.set(kernel, 1, 1_u64 << 62));
        z.ok(z.launch_with(stream, kernel, 1, done, &[]));
        assert_eq!(
            ze!(z, zeEventHostSynchronize(done, 2_000_000)),
            ZE_RESULT_NOT_READY
        );
        while z.query(done) == ZE_RESULT_NOT_READY {
            store(1 << 62);
        }
    });
}
