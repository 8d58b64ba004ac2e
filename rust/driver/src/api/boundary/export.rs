//! Wraps an entry point for C: makes its parameters, injects faults, and lets no panic out.

use std::panic::{AssertUnwindSafe, catch_unwind};

use level_zero_sys::*;

use super::{In, Out};
use crate::fault;
use crate::refusal::{Refusal, Result};

/// A parameter of an entry point, and its type in C.
pub trait FromC {
    type C;

    /// # Safety
    /// A pointer keeps to the specification; see the parent module.
    unsafe fn from_c(value: Self::C) -> Self;
}

impl<T> FromC for In<T> {
    type C = *const T;

    unsafe fn from_c(pointer: *const T) -> Self {
        Self(pointer)
    }
}

impl<T> FromC for Out<T> {
    type C = *mut T;

    unsafe fn from_c(pointer: *mut T) -> Self {
        Self(pointer)
    }
}

macro_rules! plain_parameters {
    ($($plain:ty)*) => {$(
        impl FromC for $plain {
            type C = Self;

            unsafe fn from_c(value: Self) -> Self {
                value
            }
        }
    )*};
}

plain_parameters! {
    u32 u64 usize ze_driver_handle_t ze_device_handle_t ze_context_handle_t ze_command_queue_handle_t
    ze_command_list_handle_t ze_fence_handle_t ze_event_pool_handle_t ze_event_handle_t
    ze_module_handle_t ze_module_build_log_handle_t ze_kernel_handle_t Option<zex_library_call_t>
}

/// The name of an entry point, as a type.
pub trait Name {
    const NAME: &str;
}

/// A function item that C can call once it is wrapped.
pub trait Export<Parameters> {
    type C;

    fn export<N: Name>(self) -> Self::C;
}

macro_rules! export_arities {
    ($(($($kind:ident)*))*) => {$(
        impl<F: Fn($($kind),*) -> Result<()> + Copy, $($kind: FromC),*> Export<($($kind,)*)> for F {
            type C = unsafe extern "C" fn($($kind::C),*) -> ze_result_t;

            fn export<N: Name>(self) -> Self::C {
                unsafe extern "C" fn wrapper<N: Name, F: Fn($($kind),*) -> Result<()>, $($kind: FromC),*>(
                    $($kind: $kind::C),*
                ) -> ze_result_t {
                    const { assert!(size_of::<F>() == 0) };
                    // SAFETY: `F` has no bytes and is `Copy`, and `export` was given one. The
                    // caller keeps to the specification.
                    call(N::NAME, || unsafe { std::mem::zeroed::<F>()($($kind::from_c($kind)),*) })
                }
                wrapper::<N, F, $($kind),*>
            }
        }
    )*};
}

export_arities! {
    (P) (P Q) (P Q R) (P Q R S) (P Q R S T) (P Q R S T U) (P Q R S T U V) (P Q R S T U V W)
}

/// No panic leaves here.
#[inline]
fn call(name: &'static str, body: impl FnOnce() -> Result<()>) -> ze_result_t {
    match catch_unwind(AssertUnwindSafe(|| {
        fault::check(name).and_then(|()| body())
    })) {
        Ok(Ok(())) => ZE_RESULT_SUCCESS,
        Ok(Err(refusal)) => refusal.result(),
        Err(panic) => panicked(name, &*panic).result(),
    }
}

#[cold]
fn panicked(name: &str, panic: &(dyn std::any::Any + Send)) -> Refusal {
    let text = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref().copied());
    Refusal::new(
        ZE_RESULT_ERROR_UNKNOWN,
        format_args!(
            "{name} met a bug in the driver: {}",
            text.unwrap_or("a panic")
        ),
    )
}
