//! Modules, kernels and launches.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use oneapi_runtime::{Access, KernelInfo, Parameter, Shape};

use crate::arguments::{array, invalid, required, text, write_sized};
use crate::error::{Error, guard};
use crate::process::{runtime, runtime_without_guard};
use crate::stream::oneapi_stream_t;

/// Names a built module.
pub type oneapi_module_t = u64;
/// Names a kernel.
pub type oneapi_kernel_t = u64;

/// Passes `size` bytes at `offset`.
pub const ONEAPI_PARAMETER_VALUE: u32 = 0;
/// Passes the device address at `offset`.
pub const ONEAPI_PARAMETER_POINTER: u32 = 1;
/// Passes nothing, but uses the `oneapi_memory_t` at `offset`, unless that is 0.
pub const ONEAPI_PARAMETER_USES: u32 = 2;
/// Uses the `oneapi_memory_t` at `offset`, and passes its address.
pub const ONEAPI_PARAMETER_MEMORY: u32 = 3;
/// Passes the address of the launch's 64-bit fault word. A kernel fails by storing a non-zero site.
pub const ONEAPI_PARAMETER_FAULT: u32 = 4;
/// Passes the address of the stream's print buffer: bytes claimed and capacity as two `uint32_t`,
/// then the records.
pub const ONEAPI_PARAMETER_OUTPUT: u32 = 5;
/// Passes a `uint64_t` that differs for each launch.
pub const ONEAPI_PARAMETER_SEED: u32 = 6;
/// Passes local memory, of as many bytes as the `uint64_t` at `offset`.
pub const ONEAPI_PARAMETER_LOCAL: u32 = 7;
/// Passes nothing, but says that the kernel uses atomic operations on the `oneapi_memory_t` at
/// `offset`, which another parameter uses. Some devices then refuse host memory there.
pub const ONEAPI_PARAMETER_ATOMICS: u32 = 8;

/// Added to `ONEAPI_PARAMETER_USES` or `_MEMORY`: the kernel does not change that memory. Launches
/// that only read do not wait for one another, and spoil nothing there if they fail.
pub const ONEAPI_PARAMETER_READ_ONLY: u32 = 256;
/// Added to `ONEAPI_PARAMETER_USES` or `_MEMORY`: the kernel does not read that memory, so its other
/// results do not depend on it.
pub const ONEAPI_PARAMETER_WRITE_ONLY: u32 = 512;
/// Added to the handle, in an argument block, of a `ONEAPI_PARAMETER_WRITE_ONLY` parameter: this
/// launch writes every byte of the allocation, and so makes spoiled memory sound again.
pub const ONEAPI_MEMORY_OVERWRITTEN: u64 = 0x8000_0000_0000_0000;
const _: () = assert!(ONEAPI_MEMORY_OVERWRITTEN == oneapi_runtime::OVERWRITES);

/// One step from a launch's argument block to a kernel's arguments.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct oneapi_parameter_t {
    /// An `ONEAPI_PARAMETER_`.
    pub kind: u32,
    /// Bytes into the block.
    pub offset: u32,
    /// The size of a value. Other kinds ignore it.
    pub size: u32,
}

fn parameter(
    &oneapi_parameter_t { kind, offset, size }: &oneapi_parameter_t,
) -> Result<Parameter, Error> {
    let names_memory = |bare| matches!(bare, ONEAPI_PARAMETER_USES | ONEAPI_PARAMETER_MEMORY);
    let modes = [
        (kind ^ ONEAPI_PARAMETER_READ_ONLY, Access::Read),
        (kind ^ ONEAPI_PARAMETER_WRITE_ONLY, Access::Write),
    ];
    let mode = modes.into_iter().find(|&(bare, _)| names_memory(bare));
    let (bare, access) = mode.unwrap_or((kind, Access::Update));
    Ok(match bare {
        ONEAPI_PARAMETER_VALUE => Parameter::Value { offset, size },
        ONEAPI_PARAMETER_POINTER => Parameter::Pointer(offset),
        ONEAPI_PARAMETER_USES => Parameter::Uses(offset, access),
        ONEAPI_PARAMETER_MEMORY => Parameter::Memory(offset, access),
        ONEAPI_PARAMETER_FAULT => Parameter::Fault,
        ONEAPI_PARAMETER_OUTPUT => Parameter::Output,
        ONEAPI_PARAMETER_SEED => Parameter::Seed,
        ONEAPI_PARAMETER_LOCAL => Parameter::Local(offset),
        ONEAPI_PARAMETER_ATOMICS => Parameter::Atomics(offset),
        _ => return Err(invalid(format!("{kind} is not a kind of parameter"))),
    })
}

/// A count along each dimension.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct oneapi_extent_t {
    /// The dimension that varies fastest.
    pub x: u64,
    /// The second.
    pub y: u64,
    /// The third.
    pub z: u64,
}

#[inline]
fn counts(extent: Option<&oneapi_extent_t>, name: &str) -> Result<[u64; 3], Error> {
    required(extent, name).map(|&oneapi_extent_t { x, y, z }| [x, y, z])
}

/// Builds SPIR-V for a device, or loads the result of an earlier build from the disk cache.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_module_create(
    device: u32,
    spirv: *const c_void,
    size: usize,
    module: Option<&mut MaybeUninit<oneapi_module_t>>,
) -> *mut Error {
    guard(|| {
        let module = required(module, "module")?;
        // SAFETY: the crate's contract.
        let spirv = unsafe { array(spirv.cast(), size, "spirv") }?;
        module.write(runtime()?.create_module(device, spirv)?.into());
        Ok(())
    })
}

/// Lets go of a module. Its kernels keep working.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_module_destroy(module: oneapi_module_t) -> *mut Error {
    guard(|| Ok(runtime()?.destroy_module(module.into())?))
}

/// Makes a kernel of a module's entry point. `indirect` must be set if it reaches memory other than
/// through its pointer arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_kernel_create(
    module: oneapi_module_t,
    name: *const c_char,
    parameters: *const oneapi_parameter_t,
    count: usize,
    indirect: bool,
    kernel: Option<&mut MaybeUninit<oneapi_kernel_t>>,
) -> *mut Error {
    guard(|| {
        let kernel = required(kernel, "kernel")?;
        // SAFETY: the crate's contract.
        let (name, given) =
            unsafe { (text(name, "name")?, array(parameters, count, "parameters")?) };
        let parameters = given.iter().map(parameter).collect::<Result<Vec<_>, _>>()?;
        kernel.write(
            runtime()?
                .create_kernel(module.into(), name, &parameters, indirect)?
                .into(),
        );
        Ok(())
    })
}

/// What a kernel needs of a launch. `size` is `sizeof *info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_kernel_info(
    kernel: oneapi_kernel_t,
    info: *mut KernelInfo,
    size: usize,
) -> *mut Error {
    guard(|| {
        let needs = runtime()?.kernel_info(kernel.into())?;
        // SAFETY: the crate's contract.
        unsafe { write_sized(needs, info, size) }
    })
}

/// Lets go of a kernel. Launches and graphs keep what they need.
#[unsafe(no_mangle)]
pub extern "C" fn oneapi_kernel_destroy(kernel: oneapi_kernel_t) -> *mut Error {
    guard(|| Ok(runtime()?.destroy_kernel(kernel.into())?))
}

/// Launches `groups` of `items`, with the arguments that the kernel's parameters pick from `block`,
/// after the uses of their memory that it conflicts with. With null `groups`, `items` is the range to
/// cover, the runtime chooses groups that suit the device, and the kernel must ignore the surplus.
/// A zero count runs nothing. May answer that it would block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_kernel_launch(
    stream: oneapi_stream_t,
    kernel: oneapi_kernel_t,
    groups: Option<&oneapi_extent_t>,
    items: Option<&oneapi_extent_t>,
    block: *const c_void,
    size: usize,
) -> *mut Error {
    guard(|| {
        let items = counts(items, "items")?;
        let shape = match groups {
            None => Shape::Covering(items),
            Some(_) => Shape::Exact {
                groups: counts(groups, "groups")?,
                items,
            },
        };
        // SAFETY: the crate's contract.
        let block = unsafe { array(block.cast(), size, "block") }?;
        Ok(runtime_without_guard()?.launch(stream.into(), kernel.into(), shape, block)?)
    })
}
