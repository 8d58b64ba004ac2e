//! Links an object file into the process.
//!
//! Each object gets a JIT of its own, so that names never clash and dropping it frees everything.
//! What the object calls is looked up in the C library's own files, because a program such as Julia
//! may export functions of the same names that round differently.

use std::ffi::{CStr, CString, c_int};
use std::ptr::null_mut;
use std::sync::LazyLock;

use libloading::Library;

use crate::api::{Api, Definition, Raw, Wanted};
use crate::{Error, Llvm};

const EXPORTED_AND_CALLABLE: [u8; 2] = [1 | 4, 0];

/// The last one converts Float16 on processors that cannot.
static LIBRARIES: LazyLock<Vec<Library>> = LazyLock::new(|| {
    // SAFETY: these are the system's own libraries, which run nothing of note when they load.
    let open = |name| unsafe { Library::new(name) }.ok();
    ["libm.so.6", "libmvec.so.1", "libgcc_s.so.1"]
        .into_iter()
        .filter_map(open)
        .collect()
});

fn resolve(name: &CStr) -> Option<u64> {
    // SAFETY: only the address is taken.
    let find = |library: &Library| unsafe { library.get::<Raw>(name) }.ok().map(|at| at.addr());
    LIBRARIES
        .iter()
        .find_map(find)
        .map(|address| address as u64)
}

/// The symbols of glibc's vector maths for SSE and AVX2 that loaded code can call on this host.
pub fn vector_maths() -> Vec<String> {
    const UNARY: &str = "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp10 exp2 \
                         expm1 log log10 log1p log2 sin sinh tan tanh";
    let unary = UNARY.split(' ').map(|name| ("v", name));
    let functions = unary.chain([("vv", "atan2"), ("vv", "pow")]);
    let symbols = functions.flat_map(|(operands, name)| {
        [("bN4", "f"), ("bN2", ""), ("dN8", "f"), ("dN4", "")]
            .map(|(variant, suffix)| format!("_ZGV{variant}{operands}_{name}{suffix}"))
    });
    let exists =
        |symbol: &String| CString::new(&**symbol).is_ok_and(|name| resolve(&name).is_some());
    symbols.filter(exists).collect()
}

/// Defines those of the `wanted` symbols that the libraries have.
unsafe extern "C" fn generate(
    _generator: Raw,
    api: Raw,
    _state: Raw,
    _kind: c_int,
    dylib: Raw,
    _flags: c_int,
    wanted: *const Wanted,
    count: usize,
) -> Raw {
    // SAFETY: `api` was registered by `load` and is static, and LLVM passes `count` names. A
    // definition takes a reference to its name, and the dylib takes the definitions.
    unsafe {
        let api = &*api.cast::<Api>();
        let define = |index| {
            let name = (*wanted.add(index)).name;
            let address = resolve(CStr::from_ptr((api.LLVMOrcSymbolStringPoolEntryStr)(name)))?;
            (api.LLVMOrcRetainSymbolStringPoolEntry)(name);
            Some(Definition {
                name,
                address,
                flags: EXPORTED_AND_CALLABLE,
            })
        };
        let found: Vec<_> = (0..count).filter_map(define).collect();
        if found.is_empty() {
            return null_mut();
        }
        (api.LLVMOrcJITDylibDefine)(
            dylib,
            (api.LLVMOrcAbsoluteSymbols)(found.as_ptr(), found.len()),
        )
    }
}

/// A loaded object. Dropping it unmaps its code and data.
pub struct Code {
    api: &'static Api,
    jit: Raw,
}

// SAFETY: LLVM's JIT locks its own state, and belongs to no thread.
unsafe impl Send for Code {}
// SAFETY: as above.
unsafe impl Sync for Code {}

impl Llvm {
    /// Loads what [`Self::compile`] made for [`Self::host`], in this process or another.
    pub fn load(&'static self, object: &[u8]) -> Result<Code, Error> {
        let (api, mut jit) = (&self.api, null_mut());
        // SAFETY: the JIT is used only if it was made. It takes the generator and the buffer.
        unsafe {
            api.check((api.LLVMOrcCreateLLJIT)(&mut jit, null_mut()))
                .map_err(Error::Load)?;
            let code = Code { api, jit };
            let dylib = (api.LLVMOrcLLJITGetMainJITDylib)(jit);
            let this = std::ptr::from_ref(api).cast_mut().cast();
            let generator =
                (api.LLVMOrcCreateCustomCAPIDefinitionGenerator)(generate, this, null_mut());
            (api.LLVMOrcJITDylibAddGenerator)(dylib, generator);
            let added = (api.LLVMOrcLLJITAddObjectFile)(jit, dylib, api.buffer(object));
            api.check(added).map(|()| code).map_err(Error::Load)
        }
    }
}

impl Code {
    /// The address of a function or variable. It is valid for as long as `self` lives.
    pub fn address(&self, symbol: &str) -> Result<usize, Error> {
        let name = CString::new(symbol).map_err(|error| Error::Load(error.to_string()))?;
        let (api, mut address) = (self.api, 0);
        // SAFETY: the JIT is live, and the name is a C string.
        unsafe {
            api.check((api.LLVMOrcLLJITLookup)(
                self.jit,
                &mut address,
                name.as_ptr(),
            ))
        }
        .map(|()| address as usize)
        .map_err(Error::Load)
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: the JIT is owned. If freeing fails, there is nothing more to do.
        let _ = unsafe { self.api.check((self.api.LLVMOrcDisposeLLJIT)(self.jit)) };
    }
}
