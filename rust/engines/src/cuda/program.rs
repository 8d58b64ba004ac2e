//! From a cubin or PTX to kernels, and from an argument block to CUDA's parameters.

use std::ffi::{CString, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUDA_KERNEL_NODE_PARAMS, CUfunction_attribute};
use spirv_llvm::nvptx;

use super::call::{Handle, cuda, cuda_value};
use super::context::{Card, Stream};
use super::disposal::Waste;
use super::relay::Relayed;
use crate::{Error, Kernel, KernelProperties, Parameter, ParameterKind, Program, Result};

/// Code on the card. Graphs that have named its kernels keep it loaded.
pub(super) struct Module {
    card: &'static Card,
    handle: Handle<sys::CUmod_st>,
}

impl Module {
    /// Loads a cubin, or PTX that ends in a zero byte.
    pub fn load(card: &'static Card, image: &[u8]) -> Result<Arc<Self>> {
        card.enter()?;
        // SAFETY: the image is the driver's or our own, whole, so it says where it ends.
        let handle = Handle(unsafe { cuda_value!(cuModuleLoadData(image.as_ptr().cast())) }?);
        Ok(Arc::new(Self { card, handle }))
    }

    pub fn function(self: &Arc<Self>, symbol: &str) -> Result<Function> {
        self.card.enter()?;
        let symbol = CString::new(symbol).map_err(|e| Error::Build(e.to_string()))?;
        // SAFETY: the module is live, and the symbol a C string.
        let raw = unsafe { cuda_value!(cuModuleGetFunction(self.handle.0, symbol.as_ptr())) }?;
        Ok(Function {
            handle: Handle(raw),
            module: self.clone(),
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // Each of its functions holds it, and a kernel outlives its launches.
        self.card.discard(Waste::Module(Handle(self.handle.0)));
    }
}

pub(super) struct Function {
    handle: Handle<sys::CUfunc_st>,
    pub module: Arc<Module>,
}

impl Function {
    /// No other function has this number for as long as the module is loaded.
    pub fn id(&self) -> usize {
        self.handle.0.addr()
    }

    /// Describes a launch, in the form that a graph's node takes.
    pub fn call(
        &self,
        groups: [u32; 3],
        items: [u32; 3],
        arguments: &mut [*mut c_void],
    ) -> CUDA_KERNEL_NODE_PARAMS {
        CUDA_KERNEL_NODE_PARAMS {
            func: self.handle.0,
            gridDimX: groups[0],
            gridDimY: groups[1],
            gridDimZ: groups[2],
            blockDimX: items[0],
            blockDimY: items[1],
            blockDimZ: items[2],
            sharedMemBytes: 0,
            kernelParams: arguments.as_mut_ptr(),
            extra: null_mut(),
            kern: null_mut(),
            ctx: null_mut(),
        }
    }

    fn attribute(&self, attribute: CUfunction_attribute) -> Result<u32> {
        // SAFETY: the function is live.
        unsafe { cuda_value!(cuFuncGetAttribute(attribute, self.handle.0)) }.map(i32::cast_unsigned)
    }
}

/// Launches a kernel by itself. If it `overlaps`, it is set up while the kernel before it runs.
///
/// # Safety
/// `call` must point to the function's arguments, and the kernel must be safe to run with them. One
/// that overlaps must itself wait for the grid before it, as translated kernels do.
pub(super) unsafe fn launch(
    stream: &Stream,
    call: &CUDA_KERNEL_NODE_PARAMS,
    overlaps: bool,
) -> Result<()> {
    let mut overlap = sys::CUlaunchAttribute {
        id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
        pad: [0; 4],
        value: sys::CUlaunchAttributeValue {
            programmaticStreamSerializationAllowed: 1,
        },
    };
    let config = sys::CUlaunchConfig {
        gridDimX: call.gridDimX,
        gridDimY: call.gridDimY,
        gridDimZ: call.gridDimZ,
        blockDimX: call.blockDimX,
        blockDimY: call.blockDimY,
        blockDimZ: call.blockDimZ,
        sharedMemBytes: call.sharedMemBytes,
        hStream: stream.raw(),
        attrs: &mut overlap,
        numAttrs: overlaps.into(),
    };
    // SAFETY: the caller's promise.
    unsafe {
        cuda!(cuLaunchKernelEx(
            &config,
            call.func,
            call.kernelParams,
            null_mut()
        ))
    }
}

pub(super) struct CudaProgram {
    module: Arc<Module>,
    binary: Vec<u8>,
}

impl CudaProgram {
    pub fn load(card: &'static Card, binary: &[u8]) -> Result<Self> {
        let binary = binary.to_vec();
        match Module::load(card, &binary) {
            Ok(module) => Ok(Self { module, binary }),
            Err(Error::Failed(log)) => Err(Error::Build(log)),
            Err(error) => Err(error),
        }
    }
}

impl Program for CudaProgram {
    fn binary(&self) -> Result<Vec<u8>> {
        Ok(self.binary.clone())
    }

    fn kernel(&self, name: &str, parameters: &[Parameter]) -> Result<Box<dyn Kernel>> {
        let mut kernel = CudaKernel::new(&self.module, &nvptx::symbol(name), parameters)?;
        // Asking CUDA for a function that is not there would count as an error in its tools.
        let reader = nvptx::relay::reader(name);
        if (self.binary.windows(reader.len())).any(|text| text == reader.as_bytes()) {
            kernel.relayed = Relayed::load(&self.module, &reader, &kernel).map(Box::new);
        }
        Ok(Box::new(kernel))
    }
}

pub(super) struct CudaKernel {
    pub function: Function,
    parameters: Box<[Parameter]>,
    properties: KernelProperties,
    pub relayed: Option<Box<Relayed>>,
}

impl CudaKernel {
    pub fn new(module: &Arc<Module>, symbol: &str, parameters: &[Parameter]) -> Result<Self> {
        use CUfunction_attribute::*;
        let function = module.function(symbol)?;
        let properties = KernelProperties {
            max_items: function.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            sub_group_size: 32,
            local_memory: function.attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
            private_memory: function.attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
        };
        Ok(Self {
            function,
            parameters: parameters.into(),
            properties,
            relayed: None,
        })
    }
}

impl Kernel for CudaKernel {
    fn properties(&self) -> KernelProperties {
        self.properties
    }
}

/// A launch with its kernel and its argument block.
#[derive(Clone, Copy)]
pub(super) struct BoundLaunch<'a> {
    pub kernel: &'a CudaKernel,
    pub groups: [u32; 3],
    pub items: [u32; 3],
    pub block: &'a [u8],
    /// Whether it lets the next grid be set up while it runs.
    pub early: bool,
}

/// Room for the arguments of one launch, which is kept so that launching allocates nothing.
#[derive(Default)]
pub(super) struct Arguments {
    block: Vec<u8>,
    pointers: Vec<*mut c_void>,
}

// SAFETY: the pointers lead only into `block`.
unsafe impl Send for Arguments {}

impl Arguments {
    /// Describes `work` to CUDA. The description holds until the next call.
    pub fn describe(&mut self, work: BoundLaunch) -> CUDA_KERNEL_NODE_PARAMS {
        let BoundLaunch { kernel, block, .. } = work;
        block.clone_into(&mut self.block);
        let mut local_bytes = 0_u32;
        for parameter in kernel
            .parameters
            .iter()
            .filter(|p| p.kind == ParameterKind::Local)
        {
            // The size that was asked for gives way to the offset that the kernel takes.
            let size = parameter
                .of(block)
                .first_chunk()
                .copied()
                .map_or(0, u32::from_le_bytes);
            let offset = local_bytes.next_multiple_of(nvptx::LOCAL_ALIGNMENT);
            self.block[parameter.offset..][..4].copy_from_slice(&offset.to_le_bytes());
            local_bytes = offset + size;
        }
        self.block.extend(u32::from(work.early).to_ne_bytes());
        let start = self.block.as_mut_ptr();
        let pointers = kernel
            .parameters
            .iter()
            .map(|p| start.wrapping_add(p.offset).cast());
        self.pointers.clear();
        self.pointers.extend(pointers);
        self.pointers.push(start.wrapping_add(block.len()).cast());
        CUDA_KERNEL_NODE_PARAMS {
            sharedMemBytes: local_bytes,
            ..kernel
                .function
                .call(work.groups, work.items, &mut self.pointers)
        }
    }
}
