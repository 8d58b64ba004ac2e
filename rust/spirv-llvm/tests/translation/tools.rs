//! From a module's text to code that runs here, or to PTX.

use std::sync::LazyLock;

use oneapi_llvm::{Code, Llvm, Machine};
use spirv_llvm::cpu::{self, Host, Kernel, Shape};
use spirv_llvm::nvptx::{self, Architecture};
use spirv_llvm::{Error, symbol};

pub const FEATURES: &str = include_str!("features.spvasm");

static LLVM: LazyLock<&Llvm> =
    LazyLock::new(|| Llvm::open(None, &[oneapi_testkit::llvm()]).unwrap());
static HOST: LazyLock<Host> =
    LazyLock::new(|| Host::new(&LLVM.host().features, oneapi_llvm::vector_maths()));
static LIBDEVICE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    std::fs::read(oneapi_testkit::setup("libdevice").join("nvvm/libdevice/libdevice.10.bc"))
        .unwrap()
});

pub fn assemble(text: &str) -> Vec<u32> {
    words(&oneapi_testkit::assemble(text))
}

pub fn words(bytes: &[u8]) -> Vec<u32> {
    let (words, _) = bytes.as_chunks();
    words.iter().copied().map(u32::from_le_bytes).collect()
}

pub fn translate(spirv: &[u32]) -> Result<String, Error> {
    cpu::translate(spirv, &HOST).map(|translation| translation.ir)
}

/// Only the translator may refuse a module: LLVM must take whatever that passes.
pub fn object(spirv: &[u32]) -> Result<Vec<u8>, Error> {
    let translation = cpu::translate(spirv, &HOST)?;
    let object = LLVM.compile(&translation.ir, &translation.passes, &LLVM.host());
    Ok(object.unwrap_or_else(|error| panic!("{error}")))
}

/// As above.
pub fn ptx_for(spirv: &[u32], capability: u32) -> Result<String, Error> {
    let architecture = Architecture::for_card(capability).unwrap();
    let translation = nvptx::translate(spirv, architecture)?;
    let machine = Machine {
        triple: nvptx::TRIPLE.into(),
        cpu: architecture.name(),
        features: nvptx::FEATURES.into(),
    };
    let library = nvptx::needs_libdevice(&translation).then(|| &LIBDEVICE[..]);
    let ptx = LLVM.assembly(&translation.ir, library, &translation.passes, &machine);
    Ok(nvptx::mend(&ptx.unwrap_or_else(|error| panic!("{error}"))))
}

pub fn ptx(text: &str) -> String {
    ptx_for(&assemble(text), 90).unwrap_or_else(|error| panic!("{error}"))
}

/// A piece of memory that is aligned for anything.
#[repr(C, align(128))]
#[derive(Clone, Copy, PartialEq)]
pub struct Line(pub [u8; 128]);

pub fn memory(bytes: usize) -> Vec<Line> {
    vec![Line([0; 128]); bytes.div_ceil(128)]
}

pub fn address<T>(items: &mut [T]) -> u64 {
    items.as_mut_ptr().expose_provenance() as u64
}

/// A module that is loaded on the CPU.
pub struct Program(Code);

impl Program {
    pub fn new(text: &str) -> Self {
        let object = object(&assemble(text)).unwrap_or_else(|error| panic!("{error}"));
        Self(LLVM.load(&object).unwrap())
    }

    pub fn kernel(&self, name: &str) -> Kernel {
        // SAFETY: the symbol names a `Kernel`.
        unsafe { *(self.0.address(&symbol(name)).unwrap() as *const Kernel) }
    }

    /// Runs a kernel whose arguments take a word each, and stay within their memory. The scratch
    /// memory is full of rubbish, and has room for a little more in local memory.
    pub fn run(&self, name: &str, arguments: &[u64], groups: [u32; 3], items: [u32; 3]) {
        let kernel = self.kernel(name);
        let count = |sizes: [u32; 3]| sizes.iter().map(|&size| u64::from(size)).product();
        let mut scratch = memory(kernel.scratch_bytes(count(items), [4096].into_iter()) as usize);
        scratch.fill(Line([0xa5; 128]));
        let (shape, scratch) = (Shape { groups, items }, scratch.as_mut_ptr().cast());
        // Two calls, so that one starts among the groups.
        for (first, end) in [(0, count(groups) / 2), (count(groups) / 2, count(groups))] {
            // SAFETY: the code is loaded, and each test gives its kernel the arguments that it takes.
            unsafe { kernel.run(arguments.as_ptr().cast(), &shape, first, end, scratch) };
        }
    }
}
