//! From IR text to an object file or to assembly.

use std::cell::RefCell;
use std::ffi::{CString, c_int};
use std::ptr::null_mut;

use crate::api::{Api, Owned, Raw};
use crate::{Error, Llvm, Machine};

const SEVERITY_ERROR: c_int = 0;
const VERIFIER_RETURNS_STATUS: c_int = 2;
const LEVEL_DEFAULT: c_int = 2;
const RELOCATION_PIC: c_int = 2;
const CODE_MODEL_DEFAULT: c_int = 0;
const FILE_ASSEMBLY: c_int = 0;
const FILE_OBJECT: c_int = 1;
const LINKAGE_EXTERNAL: c_int = 0;
const LINKAGE_ON_DEMAND: c_int = 3;
const LINKAGE_INTERNAL: c_int = 8;

impl Llvm {
    /// Runs `passes`, which are in the syntax of `opt -passes`, and gives an object file.
    pub fn compile(&self, ir: &str, passes: &str, machine: &Machine) -> Result<Vec<u8>, Error> {
        self.build(ir, None, passes, machine, FILE_OBJECT)
            .map_err(Error::Compile)
    }

    /// Like [`Self::compile`], but gives assembly. The functions that the module uses from
    /// `library`, which is bitcode, are linked in first.
    pub fn assembly(
        &self,
        ir: &str,
        library: Option<&[u8]>,
        passes: &str,
        machine: &Machine,
    ) -> Result<String, Error> {
        let text = self
            .build(ir, library, passes, machine, FILE_ASSEMBLY)
            .map_err(Error::Compile)?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    fn build(
        &self,
        ir: &str,
        library: Option<&[u8]>,
        passes: &str,
        machine: &Machine,
        file: c_int,
    ) -> Result<Vec<u8>, String> {
        let diagnostics = Diagnostics {
            api: &self.api,
            errors: RefCell::default(),
        };
        let build = Build::new(&diagnostics, machine)?;
        let module = build.parse(ir)?;
        if let Some(library) = library {
            module.link(library)?;
        }
        module.optimise(passes)?;
        module.emit(file)
    }
}

/// Collects the errors of one context. With no handler, LLVM would end the process at the first.
struct Diagnostics<'a> {
    api: &'a Api,
    errors: RefCell<Vec<String>>,
}

impl Diagnostics<'_> {
    unsafe extern "C" fn handle(info: Raw, this: Raw) {
        // SAFETY: `this` was registered by a `Build` that borrows it, and `info` is LLVM's.
        unsafe {
            let Diagnostics { api, errors } = &*this.cast::<Diagnostics>();
            if (api.LLVMGetDiagInfoSeverity)(info) == SEVERITY_ERROR {
                let text = api.take_message((api.LLVMGetDiagInfoDescription)(info));
                errors.borrow_mut().push(text);
            }
        }
    }

    /// Fails if a call gave a `status` other than zero, or reported an error on the side.
    fn outcome(&self, status: c_int, message: String) -> Result<(), String> {
        let errors = self.errors.take();
        match status == 0 && errors.is_empty() {
            true => Ok(()),
            false => Err(message + &errors.join("\n")),
        }
    }
}

/// A context, which owns the modules that are read in it, and the machine that they are for.
struct Build<'a> {
    api: &'a Api,
    diagnostics: &'a Diagnostics<'a>,
    context: Owned,
    machine: Owned,
    triple: CString,
}

fn c_string(text: &str) -> Result<CString, String> {
    CString::new(text).map_err(|error| error.to_string())
}

impl<'a> Build<'a> {
    fn new(diagnostics: &'a Diagnostics<'a>, machine: &Machine) -> Result<Self, String> {
        let (api, triple) = (diagnostics.api, c_string(&machine.triple)?);
        let (cpu, features) = (c_string(&machine.cpu)?, c_string(&machine.features)?);
        let (mut target, mut message) = (null_mut(), null_mut());
        // SAFETY: the strings outlive the calls, and `diagnostics` outlives the context.
        unsafe {
            if (api.LLVMGetTargetFromTriple)(triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(api.take_message(message));
            }
            let machine = (api.LLVMCreateTargetMachine)(
                target,
                triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                LEVEL_DEFAULT,
                RELOCATION_PIC,
                CODE_MODEL_DEFAULT,
            );
            let machine = Owned::new(machine, api.LLVMDisposeTargetMachine);
            let context = Owned::new((api.LLVMContextCreate)(), api.LLVMContextDispose);
            let this = std::ptr::from_ref(diagnostics).cast_mut().cast();
            (api.LLVMContextSetDiagnosticHandler)(context.raw, Diagnostics::handle, this);
            Ok(Self {
                api,
                diagnostics,
                context,
                machine,
                triple,
            })
        }
    }

    /// Reads and verifies a module, since passes assume that it is valid.
    fn parse(&self, ir: &str) -> Result<Module<'_>, String> {
        let (api, buffer) = (self.api, self.api.buffer(ir.as_bytes()));
        let (mut raw, mut message) = (null_mut(), null_mut());
        // SAFETY: the parser takes the buffer, and the module is used only if it was made.
        unsafe {
            if (api.LLVMParseIRInContext)(self.context.raw, buffer, &mut raw, &mut message) != 0 {
                return Err(api.take_message(message));
            }
            let module = Module::adopt(self, raw);
            let status = (api.LLVMVerifyModule)(raw, VERIFIER_RETURNS_STATUS, &mut message);
            self.diagnostics
                .outcome(status, api.take_message(message))
                .map(|()| module)
        }
    }
}

/// A module, which lives as long as its build.
struct Module<'a> {
    build: &'a Build<'a>,
    raw: Raw,
}

impl<'a> Module<'a> {
    /// # Safety
    /// `raw` must be a module in the context of `build`.
    unsafe fn adopt(build: &'a Build<'a>, raw: Raw) -> Self {
        let api = build.api;
        // SAFETY: the caller's promise. The module copies the triple and the layout.
        unsafe {
            let layout = (api.LLVMCreateTargetDataLayout)(build.machine.raw);
            let layout = Owned::new(layout, api.LLVMDisposeTargetData);
            (api.LLVMSetTarget)(raw, build.triple.as_ptr());
            (api.LLVMSetModuleDataLayout)(raw, layout.raw);
        }
        Self { build, raw }
    }

    /// The library is read lazily, and only the functions that are called are copied.
    fn link(&self, bitcode: &[u8]) -> Result<(), String> {
        let Build {
            api,
            context,
            diagnostics,
            ..
        } = self.build;
        let mut raw = null_mut();
        // SAFETY: the library takes the buffer, and linking consumes the library.
        unsafe {
            let status =
                (api.LLVMGetBitcodeModuleInContext2)(context.raw, api.buffer(bitcode), &mut raw);
            diagnostics.outcome(status, "the library is not bitcode: ".into())?;
            Module::adopt(self.build, raw).change_linkage(LINKAGE_EXTERNAL, LINKAGE_ON_DEMAND);
            diagnostics.outcome((api.LLVMLinkModules2)(self.raw, raw), String::new())?;
        }
        self.change_linkage(LINKAGE_ON_DEMAND, LINKAGE_INTERNAL);
        Ok(())
    }

    fn change_linkage(&self, from: c_int, to: c_int) {
        let api = self.build.api;
        // SAFETY: the functions are those of a live module, and the list ends with null.
        unsafe {
            let mut function = (api.LLVMGetFirstFunction)(self.raw);
            while !function.is_null() {
                if (api.LLVMIsDeclaration)(function) == 0 && (api.LLVMGetLinkage)(function) == from
                {
                    (api.LLVMSetLinkage)(function, to);
                }
                function = (api.LLVMGetNextFunction)(function);
            }
        }
    }

    fn optimise(&self, passes: &str) -> Result<(), String> {
        let (Build { api, machine, .. }, passes) = (self.build, c_string(passes)?);
        // SAFETY: the module is live and valid, and the rest outlives the call.
        unsafe {
            let options = (api.LLVMCreatePassBuilderOptions)();
            let options = Owned::new(options, api.LLVMDisposePassBuilderOptions);
            api.check((api.LLVMRunPasses)(
                self.raw,
                passes.as_ptr(),
                machine.raw,
                options.raw,
            ))
        }
    }

    fn emit(self, file: c_int) -> Result<Vec<u8>, String> {
        let Build {
            api,
            machine,
            diagnostics,
            ..
        } = self.build;
        let (mut message, mut buffer) = (null_mut(), null_mut());
        let emit = api.LLVMTargetMachineEmitToMemoryBuffer;
        // SAFETY: the module is live and valid. The call makes a buffer even when it fails.
        unsafe {
            let status = emit(machine.raw, self.raw, file, &mut message, &mut buffer);
            let buffer = Owned::new(buffer, api.LLVMDisposeMemoryBuffer);
            diagnostics.outcome(status, api.take_message(message))?;
            let start = (api.LLVMGetBufferStart)(buffer.raw);
            Ok(std::slice::from_raw_parts(start, (api.LLVMGetBufferSize)(buffer.raw)).to_vec())
        }
    }
}
