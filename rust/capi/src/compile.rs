//! The compiler, for the Julia package alone. What goes in and comes out is private to one version,
//! so these functions are not in the header. Each `reply` is the caller's to `free`.

use std::ffi::c_void;
use std::fmt::Write;

use oneapi_compiler::{Cause, Kernel, Options, Position};

use crate::arguments::{array, give_away};
use crate::error::{Error, Status, guard};

fn trace(positions: &[Position]) -> String {
    let word = |at: &Position| format!(" {} {}", at.function, at.statement);
    positions.iter().map(word).collect()
}

/// A line for each fact, a zero byte, and the module.
fn accept(kernel: &Kernel) -> Vec<u8> {
    let mut text = format!("compiled {}", kernel.indirect);
    for parameter in &kernel.parameters {
        let (kind, offset, size) = (parameter.kind as u32, parameter.offset, parameter.size);
        let _ = write!(text, "\nparameter {kind} {offset} {size}");
    }
    for site in &kernel.sites {
        let _ = write!(
            text,
            "\nsite {} {:?}{}",
            site.id,
            site.exception,
            trace(&site.trace)
        );
    }
    let module = kernel.spirv.iter().flat_map(|word| word.to_ne_bytes());
    text.bytes().chain([0]).chain(module).collect()
}

/// A line that says who can explain and where, a zero byte, and the compiler's own message.
fn refuse(error: &oneapi_compiler::Error) -> Vec<u8> {
    let word = match error.cause {
        Cause::Refused => "refused",
        Cause::Opaque => "opaque",
        _ => "failed",
    };
    format!("{word}{}\0{error}", trace(&error.trace)).into_bytes()
}

/// Compiles typed IR. A kernel that does not compile is a reply too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_private_compile(
    text: *const u8,
    length: usize,
    float64: bool,
    float16: bool,
    local_memory: u32,
    reply: &mut *mut c_void,
    size: &mut usize,
) -> *mut Error {
    guard(|| {
        // SAFETY: the caller promises the bytes.
        let text = String::from_utf8_lossy(unsafe { array(text, length, "text") }?);
        let options = Options {
            float64,
            float16,
            local_memory,
        };
        let outcome = oneapi_compiler::compile(&text, options);
        let bytes = outcome.as_ref().map_or_else(refuse, accept);
        (*reply, *size) = (give_away(&bytes), bytes.len());
        Ok(())
    })
}

/// Gives a SPIR-V module as text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oneapi_private_disassemble(
    spirv: *const u8,
    length: usize,
    reply: &mut *mut c_void,
) -> *mut Error {
    guard(|| {
        // SAFETY: the caller promises the bytes.
        let spirv = unsafe { array(spirv, length, "spirv") }?;
        let text = oneapi_compiler::disassemble(spirv);
        let text = text.map_err(|error| Error::new(Status::BuildFailed, error))?;
        *reply = give_away(text.as_bytes());
        Ok(())
    })
}
