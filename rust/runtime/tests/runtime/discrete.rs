//! The runtime on a driver that behaves as Intel's does for a discrete card.

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{mem, ptr, thread};

use oneapi_runtime::*;
use oneapi_testkit::{assemble, isolated, isolated_each};

use crate::rig::*;

const DISCRETE: (&str, &str) = ("ONEAPI_PORTABLE_PROFILE", "discrete");
const OLD_DISCRETE: (&str, &str) = ("ONEAPI_PORTABLE_PROFILE", "discrete-24.52");
/// The imitation protects the host's own memory, so it needs the CPU's engine or none.
const CPU: (&str, &str) = ("ONEAPI_DEVICE", "cpu");
const PAGE: usize = 64 << 10;

/// The kernel `k(words*)`, with these declarations and this body.
fn module_of(declarations: &str, body: &str) -> Vec<u8> {
    assemble(&format!(
        r#"OpCapability Addresses
        OpCapability Kernel
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        %void = OpTypeVoid
        %word = OpTypeInt 32 0
        %zero = OpConstant %word 0
        %one = OpConstant %word 1
        %words = OpTypePointer CrossWorkgroup %word
        %type = OpTypeFunction %void %words
        {declarations}
        %k = OpFunction %void None %type
        %x = OpFunctionParameter %words
        %body = OpLabel
        {body}
        OpReturn
        OpFunctionEnd"#
    ))
}

fn kernel_of(rig: &Rig, spirv: &[u8], more: &[Parameter]) -> Result<KernelId> {
    let parameters = [&[Parameter::Memory(0, Access::Update)], more].concat();
    rig.create_kernel(rig.create_module(0, spirv)?, c"k", &parameters, false)
}

/// Stops threads as Julia's collector does: each faults on one page, and waits in the handler.
mod safepoint {
    use super::*;

    const THREADS: usize = 3;
    static ADDRESS: AtomicUsize = AtomicUsize::new(0);
    static STOPPED: AtomicUsize = AtomicUsize::new(0);

    extern "C" fn stop(_: c_int, _: *mut libc::siginfo_t, _: *mut c_void) {
        STOPPED.fetch_add(1, SeqCst);
        while STOPPED.load(SeqCst) < THREADS {
            thread::yield_now();
        }
        // SAFETY: the page is this module's.
        unsafe { libc::mprotect(ADDRESS.load(SeqCst) as _, PAGE, libc::PROT_READ) };
    }

    pub fn install() {
        // SAFETY: the mapping is new, and the handler has the signature that the flag says.
        unsafe {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            let page = libc::mmap(ptr::null_mut(), PAGE, libc::PROT_NONE, flags, -1, 0);
            ADDRESS.store(page.expose_provenance(), SeqCst);
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = stop as extern "C" fn(_, _, _) as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGSEGV, &action, ptr::null_mut());
        }
    }

    pub fn stop_all_threads() {
        // SAFETY: the handler makes the page readable.
        let touch = || unsafe { (ADDRESS.load(SeqCst) as *const u8).read_volatile() };
        thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(touch))));
        assert_eq!(STOPPED.load(SeqCst), THREADS);
    }

    /// Without the alternate stack, no handler can run after a stack overflow.
    pub fn survives_a_stack_overflow() -> bool {
        // SAFETY: with a null new action the call only reads.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(libc::SIGSEGV, ptr::null(), &mut action);
            action.sa_flags & libc::SA_ONSTACK != 0
        }
    }
}

#[test]
fn the_programs_page_faults_and_the_drivers_each_reach_their_own_handler() {
    isolated_each(&[&[CPU, DISCRETE], &[CPU, OLD_DISCRETE]], || {
        safepoint::install();
        let rig = Rig::with(|_| {});
        let stream = rig.stream();
        let (shared, _) = (rig.try_memory(stream, MemoryKind::Shared, PAGE as u64)).unwrap();
        rig.write(stream, shared, 5).unwrap();
        rig.add(stream, shared, 1);
        assert_eq!(rig.read(stream, shared), 6);
        assert!(safepoint::survives_a_stack_overflow());
        safepoint::stop_all_threads();
    });
}

#[test]
fn a_hang_ends_short_waits_and_queries() {
    let hang = (
        "ONEAPI_PORTABLE_FAULT",
        "zeCommandListAppendLaunchKernel:1:DEVICE_LOST",
    );
    for by_query in [false, true] {
        with_defaults(&[NULL_DEVICE, DISCRETE, hang], |rig| {
            let (cell, stream) = (rig.cell_of(MemoryKind::Host, 0), rig.stream());
            rig.add(stream, cell, 1);
            let access = || rig.host_access(None, cell, Access::Read);
            let point = match access() {
                Err(Error::WouldBlock(point)) => point,
                other => return assert_eq!(other, Err(Error::DeviceLost)),
            };
            eventually(|| match by_query {
                true => access() == Err(Error::DeviceLost),
                false => rig.wait(point, Duration::from_millis(20)) == Err(Error::DeviceLost),
            });
        });
    }
}

#[test]
fn a_second_process_finds_its_module_in_the_cache() {
    let folder = tempfile::tempdir().unwrap();
    let cache = ("_CACHE", folder.path().to_str().unwrap());
    for hits in [0, 1] {
        isolated(&[NULL_DEVICE, cache], || {
            let folder = std::env::var_os("_CACHE").map(Into::into);
            let rig = Rig::with(|settings| settings.cache_dir = folder);
            assert_eq!(rig.stats().cache_hits, hits);
        });
    }
}

#[test]
fn launches_are_not_batched_where_a_batch_would_overtake() {
    for (profile, batches) in [(DISCRETE, true), (OLD_DISCRETE, false)] {
        with_defaults(&[CPU, profile], |rig| {
            let (cell, stream) = (rig.cell(0), rig.stream());
            let gate = rig.gate(stream);
            let submissions = rig.submissions_of(|| rig.add(stream, cell, 100));
            assert_eq!(submissions < 100, batches);
            gate.open();
            assert_eq!(rig.read(stream, cell), 100);
        });
    }
}

#[test]
fn a_small_copy_does_not_wait_inside_the_driver() {
    with_batching(&[CPU, DISCRETE], |rig| {
        let (cell, pinned) = (rig.cell(0), rig.cell_of(MemoryKind::Host, 0));
        let stream = rig.stream();
        let gate = rig.gate(stream);
        rig.write(stream, cell, 1).unwrap();
        rig.write(stream, cell, 2).unwrap();
        rig.add(stream, cell, 3);
        rig.copy(stream, (pinned, 0), (cell, 0), 8).unwrap();
        assert!(rig.is_held(|progress| rig.download(stream, &mut [0; 8], (cell, 0), progress)));
        gate.open();
        assert_eq!(rig.read(stream, pinned), 5);
    });
}

#[test]
fn a_download_passes_unrelated_work_in_the_shared_hardware_queue() {
    with_defaults(&[CPU, DISCRETE], |rig| {
        let (cell, busy, reader) = (rig.cell(7), rig.stream(), rig.stream());
        rig.gate(busy);
        assert_eq!(rig.read(reader, cell), 7);
        rig.add(reader, cell, 1);
        assert!(rig.is_stream_held(reader));
    });
}

#[test]
fn modules_are_built_with_correctly_rounded_division() {
    let spirv = module_of(
        "%float = OpTypeFloat 32",
        "%bits = OpLoad %word %x
        %value = OpBitcast %float %bits
        %quotient = OpFDiv %float %value %value
        %result = OpBitcast %word %quotient
        OpStore %x %result",
    );
    with_defaults(&[NULL_DEVICE, DISCRETE], |rig| {
        kernel_of(rig, &spirv, &[]).unwrap();
    });
}

#[test]
fn atomics_on_host_memory_are_refused_where_the_device_has_none() {
    let spirv = module_of("", "%old = OpAtomicIAdd %word %x %one %zero %one");
    for (profile, has_them) in [(DISCRETE, false), (("ONEAPI_PORTABLE_PROFILE", ""), true)] {
        with_defaults(&[CPU, profile], |rig| {
            let stream = rig.stream();
            let count_up = |kernel, kind| {
                let cell = rig.cell_of(kind, 0);
                (rig.call(stream, kernel, [cell.into()])).map(|()| rig.read(stream, cell))
            };
            let kernel = kernel_of(rig, &spirv, &[Parameter::Atomics(0)]).unwrap();
            assert_eq!(count_up(kernel, MemoryKind::Device), Ok(1));
            assert_eq!(count_up(kernel, MemoryKind::Shared), Ok(1));
            if has_them {
                return assert_eq!(count_up(kernel, MemoryKind::Host), Ok(1));
            }
            fails_with(
                count_up(kernel, MemoryKind::Host),
                "Keep that array in device or shared",
            );
            let undeclared = kernel_of(rig, &spirv, &[]).unwrap();
            fails_with(
                count_up(undeclared, MemoryKind::Host),
                "zeKernelSetArgumentValue",
            );
            fails_with(
                kernel_of(rig, &spirv, &[Parameter::Atomics(8)]),
                "that it does not use",
            );
        });
    }
}

#[test]
fn a_lack_of_memory_shows_when_it_is_allocated() {
    isolated(&[NULL_DEVICE, DISCRETE], || {
        let [rival, rig] = [(); 2].map(|()| Rig::with(|_| {}));
        let over_half = rig.properties(0).unwrap().memory / 8 * 5;
        rival.memory(rival.stream(), over_half);
        for kind in [MemoryKind::Device, MemoryKind::Shared] {
            let refused = rig.try_memory(rig.stream(), kind, over_half);
            assert!(matches!(refused, Err(Error::OutOfMemory(_))), "{refused:?}");
        }
    });
}

#[test]
fn all_local_memory_can_be_had_and_more_is_refused_with_the_limit() {
    for profile in [DISCRETE, ("ONEAPI_PORTABLE_PROFILE", "")] {
        with_defaults(&[CPU, profile], |rig| {
            let with_local_array = |bytes: u32| {
                let declarations = format!(
                    "%length = OpConstant %word {}
                    %array = OpTypeArray %word %length
                    %local = OpTypePointer Workgroup %array
                    %element = OpTypePointer Workgroup %word
                    %tile = OpVariable %local Workgroup",
                    bytes / 4
                );
                let body = "%index = OpLoad %word %x
                    %place = OpInBoundsAccessChain %element %tile %index
                    OpStore %place %one
                    %value = OpLoad %word %place
                    OpStore %x %value";
                kernel_of(rig, &module_of(&declarations, body), &[])
            };
            let (limit, cell) = (rig.properties(0).unwrap().local_memory, rig.cell(0));
            let stream = rig.stream();
            (rig.call(stream, with_local_array(limit).unwrap(), [cell.into()])).unwrap();
            assert_eq!(rig.read(stream, cell), 1);
            fails_with(with_local_array(limit + 4), &format!("has only {limit}"));
        });
    }
}
