//! The functions of LLVM's C API that this crate calls, and ownership of what they return.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use libloading::Library;

/// Any of LLVM's opaque references.
pub type Raw = *mut c_void;
type Text = *const c_char;
type Message = *mut c_char;

/// `LLVMOrcCLookupSetElement`.
#[repr(C)]
pub struct Wanted {
    pub name: Raw,
    pub flags: c_int,
}

/// `LLVMOrcCSymbolMapPair`.
#[repr(C)]
pub struct Definition {
    pub name: Raw,
    pub address: u64,
    pub flags: [u8; 2],
}

type Generator =
    unsafe extern "C" fn(Raw, Raw, Raw, c_int, Raw, c_int, *const Wanted, usize) -> Raw;

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Api {
            /// Fails with the name of a function that `library` lacks.
            pub fn new(library: &'static Library) -> Result<Self, &'static str> {
                // SAFETY: the signatures are those of LLVM's headers, and the library stays loaded.
                unsafe {
                    Ok(Self {
                        $($name: *library.get(stringify!($name)).map_err(|_| stringify!($name))?,)*
                    })
                }
            }
        }
    };
}

functions! {
    LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);
    LLVMGetDefaultTargetTriple() -> Message;
    LLVMGetHostCPUName() -> Message;
    LLVMGetHostCPUFeatures() -> Message;
    LLVMDisposeMessage(Message);
    LLVMGetErrorMessage(Raw) -> Message;
    LLVMDisposeErrorMessage(Message);

    LLVMContextCreate() -> Raw;
    LLVMContextDispose(Raw);
    LLVMContextSetDiagnosticHandler(Raw, unsafe extern "C" fn(Raw, Raw), Raw);
    LLVMGetDiagInfoSeverity(Raw) -> c_int;
    LLVMGetDiagInfoDescription(Raw) -> Message;

    LLVMCreateMemoryBufferWithMemoryRangeCopy(*const u8, usize, Text) -> Raw;
    LLVMGetBufferStart(Raw) -> *const u8;
    LLVMGetBufferSize(Raw) -> usize;
    LLVMDisposeMemoryBuffer(Raw);

    LLVMParseIRInContext(Raw, Raw, *mut Raw, *mut Message) -> c_int;
    LLVMGetBitcodeModuleInContext2(Raw, Raw, *mut Raw) -> c_int;
    LLVMVerifyModule(Raw, c_int, *mut Message) -> c_int;
    LLVMLinkModules2(Raw, Raw) -> c_int;
    LLVMSetTarget(Raw, Text);
    LLVMSetModuleDataLayout(Raw, Raw);
    LLVMGetFirstFunction(Raw) -> Raw;
    LLVMGetNextFunction(Raw) -> Raw;
    LLVMIsDeclaration(Raw) -> c_int;
    LLVMGetLinkage(Raw) -> c_int;
    LLVMSetLinkage(Raw, c_int);

    LLVMGetTargetFromTriple(Text, *mut Raw, *mut Message) -> c_int;
    LLVMCreateTargetMachine(Raw, Text, Text, Text, c_int, c_int, c_int) -> Raw;
    LLVMDisposeTargetMachine(Raw);
    LLVMCreateTargetDataLayout(Raw) -> Raw;
    LLVMDisposeTargetData(Raw);
    LLVMTargetMachineEmitToMemoryBuffer(Raw, Raw, c_int, *mut Message, *mut Raw) -> c_int;

    LLVMCreatePassBuilderOptions() -> Raw;
    LLVMDisposePassBuilderOptions(Raw);
    LLVMRunPasses(Raw, Text, Raw, Raw) -> Raw;

    LLVMOrcCreateLLJIT(*mut Raw, Raw) -> Raw;
    LLVMOrcDisposeLLJIT(Raw) -> Raw;
    LLVMOrcLLJITGetMainJITDylib(Raw) -> Raw;
    LLVMOrcLLJITAddObjectFile(Raw, Raw, Raw) -> Raw;
    LLVMOrcLLJITLookup(Raw, *mut u64, Text) -> Raw;
    LLVMOrcCreateCustomCAPIDefinitionGenerator(Generator, Raw, Raw) -> Raw;
    LLVMOrcJITDylibAddGenerator(Raw, Raw);
    LLVMOrcJITDylibDefine(Raw, Raw) -> Raw;
    LLVMOrcAbsoluteSymbols(*const Definition, usize) -> Raw;
    LLVMOrcSymbolStringPoolEntryStr(Raw) -> Text;
    LLVMOrcRetainSymbolStringPoolEntry(Raw);
}

impl Api {
    /// # Safety
    /// `message` must be null, or a message of LLVM's that the caller owns.
    pub unsafe fn take_message(&self, message: Message) -> String {
        if message.is_null() {
            return String::new();
        }
        // SAFETY: the caller's promise.
        unsafe {
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            (self.LLVMDisposeMessage)(message);
            text
        }
    }

    /// # Safety
    /// `error` must be null, or an `LLVMErrorRef` that the caller owns.
    pub unsafe fn check(&self, error: Raw) -> Result<(), String> {
        if error.is_null() {
            return Ok(());
        }
        // SAFETY: the caller's promise. Asking for the message consumes the error.
        unsafe {
            let message = (self.LLVMGetErrorMessage)(error);
            let text = CStr::from_ptr(message).to_string_lossy().into_owned();
            (self.LLVMDisposeErrorMessage)(message);
            Err(text)
        }
    }

    /// A copy of `bytes`, for a call that takes ownership of its buffer.
    pub fn buffer(&self, bytes: &[u8]) -> Raw {
        let copy = self.LLVMCreateMemoryBufferWithMemoryRangeCopy;
        // SAFETY: the pointer and length are those of one slice.
        unsafe { copy(bytes.as_ptr(), bytes.len(), c"kernel".as_ptr()) }
    }
}

/// An object that is disposed of when this is dropped.
pub struct Owned {
    pub raw: Raw,
    dispose: unsafe extern "C" fn(Raw),
}

impl Owned {
    /// # Safety
    /// The caller must own `raw`, and `dispose` must be the function that frees it.
    pub unsafe fn new(raw: Raw, dispose: unsafe extern "C" fn(Raw)) -> Self {
        Self { raw, dispose }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: promised to `new`.
        unsafe { (self.dispose)(self.raw) }
    }
}
