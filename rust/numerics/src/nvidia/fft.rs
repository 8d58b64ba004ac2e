//! Fourier transforms, by cuFFT.

use std::path::PathBuf;
use std::ptr::null_mut;

use oneapi_runtime::Result;
use parking_lot::{Mutex, MutexGuard};

use super::{Nvidia, Pointer, Status, call, pointer, stream};
use crate::batches::FftBatches;
use crate::library::{Library, functions};
use crate::{Kind, PreparedCall, Transform};

const FORWARD: i32 = -1;
const INVERSE: i32 = 1;

functions!(Functions -> Status {
    cufftCreate(*mut i32);
    cufftDestroy(i32);
    cufftSetAutoAllocation(i32, i32);
    cufftMakePlanMany64(i32, i32, *mut i64, *mut i64, i64, i64, *mut i64, i64, i64, i32, i64, *mut usize);
    cufftSetStream(i32, Pointer);
    cufftSetWorkArea(i32, Pointer);
    cufftXtExec(i32, Pointer, Pointer, i32);
});

pub struct Fft(Functions);

struct Plan {
    card: &'static Nvidia,
    functions: &'static Functions,
    /// A plan holds its stream and its workspace, and so serves one thread at a time.
    handle: Mutex<i32>,
}

impl Fft {
    pub fn load(folders: &[PathBuf]) -> Result<Self, String> {
        Functions::load(Library::find(
            folders,
            &["libcufft.so.12", "libcufft.so.11"],
        )?)
        .map(Self)
    }

    pub fn plan(
        &'static self,
        card: &'static Nvidia,
        transform: Transform,
    ) -> Result<PreparedCall, String> {
        let (functions, mut handle, mut workspace) = (&self.0, 0, 0);
        // SAFETY: the pointer is to a local.
        unsafe { call!(functions, cufftCreate(&mut handle)) }?;
        let plan = Plan {
            card,
            functions,
            handle: Mutex::new(handle),
        };

        let batches = FftBatches::of(&transform);
        let mut lengths: Vec<_> = transform
            .lengths()
            .iter()
            .rev()
            .map(|&n| n as i64)
            .collect();
        let (rank, lengths) = (lengths.len() as i32, lengths.as_mut_ptr());
        // With no layout given, cuFFT takes the arrays to be packed, and ignores the strides.
        let layout = if transform.inner > 1 {
            lengths
        } else {
            null_mut()
        };
        let [stride, distance, size] =
            [transform.inner, batches.distance, batches.size].map(|it| it as i64);
        // SAFETY: the handle is live, and both arrays have `rank` numbers.
        unsafe {
            call!(functions, cufftSetAutoAllocation(handle, 0))?;
            call!(
                functions,
                cufftMakePlanMany64(
                    handle,
                    rank,
                    lengths,
                    layout,
                    stride,
                    distance,
                    layout,
                    stride,
                    distance,
                    kind(&transform),
                    size,
                    &mut workspace,
                )
            )?;
        }
        let direction = match transform.kind {
            Kind::Forward | Kind::FromReal => FORWARD,
            Kind::Backward | Kind::ToReal => INVERSE,
        };
        Ok(PreparedCall::new(workspace, move |destination, at| {
            let handle = plan.lock();
            // SAFETY: the plan is ours for now, and the arrays have been checked against it.
            unsafe {
                call!(functions, cufftSetStream(*handle, stream(destination)))?;
                if workspace > 0 {
                    call!(functions, cufftSetWorkArea(*handle, pointer(at[2])))?;
                }
                batches.offsets().try_for_each(|offset| {
                    let [from, to] = [at[0], at[1]].map(|start| pointer(start.offset(offset)));
                    call!(functions, cufftXtExec(*handle, from, to, direction))
                })
            }
        }))
    }
}

impl Plan {
    fn lock(&self) -> MutexGuard<'_, i32> {
        self.handle.lock()
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        if self.card.enter().is_ok() {
            // SAFETY: each call of the plan has kept it until that work had run.
            unsafe { (self.functions.cufftDestroy)(*self.handle.get_mut()) };
        }
    }
}

/// The `cufftType` of a transform.
fn kind(transform: &Transform) -> i32 {
    let single = match transform.kind {
        Kind::Forward | Kind::Backward => 0x29,
        Kind::FromReal => 0x2a,
        Kind::ToReal => 0x2c,
    };
    if transform.double {
        single + 0x40
    } else {
        single
    }
}
