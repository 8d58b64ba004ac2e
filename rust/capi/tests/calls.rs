//! The boundary itself: a C program, bad pointers and codes, and what a launch costs the heap.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::path::Path;
use std::process::Command;
use std::ptr::{null, null_mut};
use std::sync::Barrier;

use oneapi_runtime::{NativeHandles, Stats};
use oneapi_testkit::{CountingAllocator, Environment, allocations, assemble, driver_path};
use oneapi_testkit::{isolated, isolated_each};
use oneapirs::device::*;
use oneapirs::error::*;
use oneapirs::kernel::*;
use oneapirs::library::*;
use oneapirs::memory::*;
use oneapirs::numerics::*;
use oneapirs::process::*;
use oneapirs::stream::*;
use oneapirs::wait::*;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const SAXPY: &str = include_str!("../../../examples/c/saxpy.spvasm");
const NULL_DEVICE: &[(&str, &str)] = &[("ONEAPI_DEVICE", "null"), ("ONEAPI_BATCH_TIMEOUT_US", "0")];

/// Frees a call's result, and gives its status and message.
fn outcome(error: *mut Error) -> (Status, String) {
    // SAFETY: a call returns null or an error that we own, and its message lives as long.
    unsafe {
        let error = (!error.is_null()).then(|| Box::from_raw(error));
        let message = CStr::from_ptr(oneapi_error_message(error.as_deref()));
        (
            oneapi_error_status(error.as_deref()),
            message.to_string_lossy().into(),
        )
    }
}

#[track_caller]
fn result_of<T>(call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> *mut Error) -> T {
    let mut result = MaybeUninit::uninit();
    assert_eq!(
        outcome(call(Some(&mut result))),
        (Status::Success, "no error".into())
    );
    // SAFETY: a call that succeeds writes its result.
    unsafe { result.assume_init() }
}

fn submissions() -> u64 {
    // SAFETY: the size is the struct's own.
    let read = |to: Option<&mut MaybeUninit<_>>| unsafe {
        oneapi_stats(to.unwrap().as_mut_ptr(), size_of::<Stats>())
    };
    result_of(read).submissions
}

#[test]
fn the_c_example_builds_without_warnings_and_gets_the_right_answer() {
    isolated(&[], || {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let (folder, driver) = (tempfile::tempdir().unwrap(), driver_path());
        let (program, spirv) = (folder.path().join("saxpy"), folder.path().join("saxpy.spv"));
        std::fs::write(&spirv, assemble(SAXPY)).unwrap();
        let built = Command::new("cc")
            .args([
                "-std=c11",
                "-Wall",
                "-Wextra",
                "-Wpedantic",
                "-Werror",
                "-I",
            ])
            .arg(root.join("include"))
            .arg(root.join("../../examples/c/saxpy.c"))
            .arg(driver.with_file_name("liboneapirs.so"))
            .arg("-o")
            .arg(&program)
            .status();
        assert!(built.unwrap().success());

        for loader in [
            std::env::var("ONEAPI_LOADER_LIBRARY").unwrap_or_default(),
            String::new(),
        ] {
            let mut command = Command::new(&program);
            if loader.is_empty() {
                command.env_remove("ZE_ENABLE_ALT_DRIVERS");
            }
            let output = command
                .arg(&spirv)
                .env("ONEAPI_LOADER_LIBRARY", loader)
                .output()
                .unwrap();
            let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(
                text.contains("1000 of 1000 right, after 100 launches"),
                "{text}"
            );
            assert!(output.status.success() && !text.contains("LEAK"), "{text}");
        }
    });
}

#[test]
fn launches_allocate_nothing_and_3200_take_100_submissions() {
    isolated(NULL_DEVICE, || {
        let spirv = assemble(SAXPY);
        let parameter = |kind, offset, size| oneapi_parameter_t { kind, offset, size };
        let parameters = [
            parameter(ONEAPI_PARAMETER_MEMORY, 0, 0),
            parameter(ONEAPI_PARAMETER_MEMORY, 0, 0),
            parameter(ONEAPI_PARAMETER_VALUE, 8, 4),
            parameter(ONEAPI_PARAMETER_VALUE, 8, 8),
        ];
        let stream = result_of(|out| oneapi_stream_create(0, 0, 0, out));
        let progress = Some(&mut oneapi_progress_t::default());
        let memory = result_of(|out| oneapi_memory_allocate(stream, 0, 8, 8, out, None, progress));
        // SAFETY: each pointer goes with its own length.
        let kernel = unsafe {
            let module =
                result_of(|out| oneapi_module_create(0, spirv.as_ptr().cast(), spirv.len(), out));
            let name = c"saxpy".as_ptr();
            result_of(|out| oneapi_kernel_create(module, name, parameters.as_ptr(), 4, false, out))
        };
        let one = Some(&oneapi_extent_t { x: 1, y: 1, z: 1 });
        let launch = |value| {
            let block = [memory, value];
            // SAFETY: the block has 16 bytes.
            let error = unsafe {
                oneapi_kernel_launch(stream, kernel, one, one, block.as_ptr().cast(), 16)
            };
            assert!(error.is_null());
        };
        (0..=64).for_each(launch);
        let before = submissions();
        assert_eq!(allocations(|| (0..3200).for_each(launch)), 0);
        assert_eq!(submissions() - before, 100);
        assert!(oneapi_shutdown(u64::MAX));
    });
}

/// A call's result, with the retries that it asks for, or else its status.
fn attempt<T>(
    mut call: impl FnMut(Option<&mut MaybeUninit<T>>) -> *mut Error,
) -> Result<T, Status> {
    let mut result = MaybeUninit::uninit();
    let mut error = call(Some(&mut result));
    // SAFETY: the error is null or ours, and a call that succeeds writes its result.
    unsafe {
        while oneapi_retry(Some(&mut error)) {
            error = call(Some(&mut result));
        }
        match outcome(error).0 {
            Status::Success => Ok(result.assume_init()),
            status => Err(status),
        }
    }
}

#[test]
fn a_shutdown_outlasts_the_calls_that_other_threads_are_inside() {
    let environments: [Environment; 3] = [
        &[("ONEAPI_DEVICE", "cpu")],
        &[("ONEAPI_DEVICE", "null")],
        &[("ONEAPI_DEVICE", "null"), ("ONEAPI_MEMORY_POOL", "0")],
    ];
    isolated_each(&environments, || {
        let (spirv, data) = (assemble(SAXPY), vec![0u8; 1 << 20]);
        let stream = result_of(|out| oneapi_stream_create(0, 0, 0, out));
        let allocate = |size| {
            let mut at = oneapi_progress_t::default();
            attempt(|out| oneapi_memory_allocate(stream, 0, size, 8, out, None, Some(&mut at)))
        };
        let free = |memory| attempt(|_| oneapi_memory_free(memory));
        let rounds: [&(dyn Fn() -> Result<(), Status> + Sync); 5] = [
            &|| {
                let (words, size) = (spirv.as_ptr().cast(), spirv.len());
                // SAFETY: the pointer goes with its length.
                let module = attempt(|out| unsafe { oneapi_module_create(0, words, size, out) })?;
                attempt(|_| oneapi_module_destroy(module))
            },
            &|| free(allocate(64)?),
            &|| free(allocate(8 << 20)?).and_then(|()| attempt(|_| oneapi_device_trim(0))),
            &|| {
                let (to, mut at) = (allocate(data.len() as u64)?, oneapi_progress_t::default());
                let (from, size) = (data.as_ptr().cast(), data.len());
                // SAFETY: as above.
                attempt::<()>(|_| unsafe {
                    oneapi_memory_upload(stream, to, 0, from, size, Some(&mut at))
                })?;
                free(to)
            },
            &|| {
                let other = attempt(|out| oneapi_stream_create(0, 0, 0, out))?;
                let event = attempt(|out| oneapi_stream_record_event(other, out))?;
                attempt::<()>(|_| oneapi_event_destroy(event))?;
                attempt(|_| oneapi_stream_destroy(other))
            },
        ];
        let under_way = &Barrier::new(rounds.len() + 1);
        std::thread::scope(|scope| {
            for round in rounds {
                scope.spawn(move || {
                    let first = round();
                    under_way.wait();
                    assert_eq!(first, Ok(()));
                    let refusal = std::iter::repeat_with(round).find_map(Result::err);
                    let is_due =
                        matches!(refusal, Some(Status::InvalidState | Status::InvalidHandle));
                    assert!(is_due, "{refusal:?}");
                });
            }
            under_way.wait();
            std::thread::sleep(std::time::Duration::from_millis(20));
            assert!(oneapi_shutdown(u64::MAX));
        });
    });
}

#[test]
fn bad_pointers_and_codes_are_errors() {
    isolated(NULL_DEVICE, || {
        let stream = result_of(|out| oneapi_stream_create(0, 0, 0, out));
        let (mut slot, mut progress) = (MaybeUninit::uninit(), oneapi_progress_t::default());
        // SAFETY: every pointer is null, or is refused for its size before it is read.
        let calls = unsafe {
            [
                (
                    oneapi_stream_create(0, 0, 0, None),
                    "`stream` must not be null",
                ),
                (
                    oneapi_stream_create(0, 3, 0, Some(&mut slot)),
                    "3 is not a kind of stream",
                ),
                (
                    oneapi_stream_synchronize(stream, 0, None),
                    "`progress` must not be null",
                ),
                (
                    oneapi_stream_synchronize(stream, 2, Some(&mut progress)),
                    "are not flags",
                ),
                (
                    oneapi_module_create(0, null(), 20, Some(&mut slot)),
                    "`spirv` cannot point",
                ),
                (
                    oneapi_memory_fill(stream, 0, 0, c"".as_ptr().cast(), usize::MAX, 1),
                    "cannot point",
                ),
                (
                    oneapi_kernel_launch(stream, 0, None, None, null(), 0),
                    "`items` must not be null",
                ),
                (oneapi_stats(null_mut(), 8), "cannot point"),
            ]
        };
        for (error, words) in calls {
            let (status, message) = outcome(error);
            assert!(
                status == Status::InvalidArgument && message.contains(words),
                "{message}"
            );
        }
        assert_eq!(outcome(oneapi_memory_free(stream)).0, Status::InvalidHandle);
        assert!(oneapi_shutdown(u64::MAX));
        assert_eq!(outcome(oneapi_stream_flush(stream)).0, Status::InvalidState);
    });
}

#[test]
fn a_plan_has_a_handle_like_any_other() {
    isolated(NULL_DEVICE, || {
        let transform = oneapi_transform_t {
            lengths: [8, 0, 0],
            inner: 1,
            outer: 1,
            kind: ONEAPI_FOURIER_FORWARD,
            is_double: false,
            in_place: true,
        };
        let plan = result_of(|out| oneapi_plan_create(0, Some(&transform), out));
        let stream = result_of(|out| oneapi_stream_create(0, 0, 0, out));
        let destroy = |handle| outcome(oneapi_plan_destroy(handle)).0;
        assert_eq!([0, 1, stream].map(destroy), [Status::InvalidHandle; 3]);
        assert_eq!(
            [plan, plan].map(destroy),
            [Status::Success, Status::InvalidHandle]
        );
        assert!(oneapi_shutdown(u64::MAX));
    });
}

#[test]
fn an_older_or_newer_struct_gets_what_it_has_room_for() {
    isolated(NULL_DEVICE, || {
        let mut words = [u64::MAX; 32];
        for size in [8, 31 * 8] {
            // SAFETY: the array is longer than either size.
            assert!(unsafe { oneapi_stats(words.as_mut_ptr().cast(), size) }.is_null());
            assert_eq!(words.iter().position(|&word| word != 0), Some(size / 8));
        }
        assert!(oneapi_shutdown(u64::MAX));
    });
}

#[test]
fn a_bad_setting_is_an_error_that_names_it() {
    isolated(&[("ONEAPI_MEMORY_POOL", "maybe")], || {
        let (status, message) = outcome(oneapi_set_pool(true));
        assert_eq!(status, Status::NoDevice);
        assert!(
            message.starts_with("ONEAPI_MEMORY_POOL is set to \"maybe\""),
            "{message}"
        );
    });
}

#[test]
fn a_panic_stops_at_the_boundary() {
    let (status, message) = outcome(guard(|| panic!("index {} is out of range", 3)));
    assert_eq!(status, Status::Internal);
    assert_eq!(message, "a bug in oneAPIRs: index 3 is out of range");
}

#[test]
fn a_library_gets_its_data_and_addresses_and_can_fail() {
    use std::ffi::{c_char, c_void};

    unsafe extern "C" fn store(
        data: *const c_void,
        addresses: *const u64,
        _: *const NativeHandles,
        _: *mut c_void,
    ) -> *const c_char {
        // SAFETY: the data and the one argument are each a word, in the host's reach.
        match unsafe { data.cast::<u64>().read() } {
            0 => return c"nothing to store".as_ptr(),
            // SAFETY: as above.
            value => unsafe { (*addresses as *mut u64).write(value) },
        }
        null()
    }

    isolated(&[("ONEAPI_DEVICE", "cpu")], || {
        let progress = &mut oneapi_progress_t::default();
        let stream = result_of(|stream| oneapi_stream_create(0, 0, 0, stream));
        let memory = result_of(|memory| {
            oneapi_memory_allocate(stream, 0, 16, 8, memory, None, Some(progress))
        });
        let argument = oneapi_argument_t {
            memory,
            offset: 8,
            size: 8,
            access: ONEAPI_ACCESS_OVERWRITE,
        };
        // SAFETY: each pointer is to a local of the size that goes with it.
        let mut store_and_read = |value: u64| unsafe {
            let (name, data, mut read) = (c"store".as_ptr(), (&raw const value).cast(), 0_u64);
            let called = oneapi_stream_call(
                stream,
                name,
                Some(store),
                data,
                8,
                &argument,
                1,
                0,
                Some(progress),
            );
            assert_eq!(outcome(called).0, Status::Success);
            loop {
                let to = (&raw mut read).cast();
                let mut error = oneapi_memory_download(stream, to, memory, 8, 8, Some(progress));
                if !oneapi_retry(Some(&mut error)) {
                    let (status, message) = outcome(error);
                    break (status, message, read);
                }
            }
        };
        assert_eq!(store_and_read(7), (Status::Success, "no error".into(), 7));
        let (status, message, _) = store_and_read(0);
        assert_eq!(
            (status, &*message),
            (Status::LibraryFailed, "store failed: nothing to store")
        );
        assert!(oneapi_shutdown(u64::MAX));
    });
}
