//! The boundary with C. All of the driver's trust in its callers' pointers is placed here.
//!
//! An entry point is a safe Rust function whose pointers are [`In`] or [`Out`]. Those can be made
//! only by the wrapper that [`Export`] puts around it, from what a caller passed under the terms of
//! the specification: null, or good for the count that goes with it, until the call returns.

mod export;

use std::ffi::{CStr, c_char, c_void};

use level_zero_sys::*;

pub use export::{Export, Name};

use crate::refusal::{self, Result, require};

/// A pointer that the driver reads through.
pub struct In<T>(*const T);

/// A pointer that the driver writes through.
pub struct Out<T>(*mut T);

fn non_null<T>(pointer: *const T) -> Result<()> {
    require!(
        !pointer.is_null(),
        ZE_RESULT_ERROR_INVALID_NULL_POINTER,
        "a pointer to {} is null",
        std::any::type_name::<T>()
            .rsplit(':')
            .next()
            .unwrap_or_default()
    );
    Ok(())
}

impl<T> In<T> {
    pub fn address(&self) -> usize {
        self.0.expose_provenance()
    }

    pub fn optional(&self) -> Option<&T> {
        // SAFETY: see the module.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    pub fn get(&self) -> Result<&T> {
        // SAFETY: see the module.
        non_null(self.0).map(|()| unsafe { &*self.0 })
    }

    /// `count` is the one that the caller gave for this pointer.
    #[inline]
    pub fn slice(&self, count: usize) -> Result<&[T]> {
        if count == 0 {
            return Ok(&[]);
        }
        require!(
            count <= isize::MAX as usize / size_of::<T>(),
            ZE_RESULT_ERROR_INVALID_SIZE,
            "no array is {count} long"
        );
        // SAFETY: see the module.
        non_null(self.0).map(|()| unsafe { std::slice::from_raw_parts(self.0, count) })
    }
}

impl In<c_void> {
    pub fn bytes(self) -> In<u8> {
        In(self.0.cast())
    }
}

impl In<c_char> {
    pub fn text(&self) -> Result<&CStr> {
        // SAFETY: see the module.
        non_null(self.0).map(|()| unsafe { CStr::from_ptr(self.0) })
    }
}

impl<T: Structure> In<T> {
    /// The descriptor, if its `stype` is right.
    pub fn descriptor(&self) -> Result<&T> {
        let descriptor = self.get()?;
        check_stype::<T>(descriptor.stype()).map(|()| descriptor)
    }

    /// The structure of type `E` in the descriptor's `pNext` chain.
    pub fn extension<E: Structure>(&self) -> Option<&E> {
        // SAFETY: see the module; the `stype` says that it is an `E`.
        unsafe { find::<E>(self.0.cast()).cast::<E>().as_ref() }
    }
}

impl In<ze_module_desc_t> {
    /// The module's bytes and its build flags.
    pub fn contents(&self) -> Result<(&[u8], &CStr)> {
        let desc = self.descriptor()?;
        let input = In(desc.pInputModule);
        let input = std::ptr::from_ref(input.slice(desc.inputSize)?);
        let constants = In(desc.pConstants)
            .optional()
            .map_or(0, |constants| constants.numConstants);
        require!(
            constants == 0,
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "specialisation constants are not supported"
        );
        // SAFETY: what a descriptor points to lives as long as the descriptor.
        Ok(unsafe { (&*input, string(desc.pBuildFlags).unwrap_or_default()) })
    }
}

impl In<ze_kernel_desc_t> {
    pub fn name(&self) -> Result<&CStr> {
        let name = self.descriptor()?.pKernelName;
        // SAFETY: what a descriptor points to lives as long as the descriptor.
        non_null(name).map(|()| unsafe { CStr::from_ptr(name) })
    }
}

/// # Safety
/// `text` is null, or a C string that lives for `'a`.
unsafe fn string<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: promised by the caller.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// # Safety
/// `link` is null or starts a chain of structures.
unsafe fn find<E: Structure>(mut link: *const ze_base_desc_t) -> *const ze_base_desc_t {
    // SAFETY: promised by the caller.
    while let Some(base) = unsafe { link.as_ref() }.filter(|base| base.stype != E::STYPE) {
        link = base.pNext.cast();
    }
    link
}

fn check_stype<T: Structure>(stype: ze_structure_type_t) -> Result<()> {
    let is_variant = (T::STYPE, stype)
        == (
            ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
            ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2,
        );
    require!(
        stype == T::STYPE || is_variant,
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "a structure's stype is {stype:#x}, and should be {:#x}",
        T::STYPE
    );
    Ok(())
}

impl<T> Out<T> {
    pub fn address(&self) -> usize {
        self.0.expose_provenance()
    }

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn set(self, value: T) -> Result<()> {
        self.set_with(|| Ok(value))
    }

    /// Makes the value only if there is somewhere to put it.
    pub fn set_with(self, make: impl FnOnce() -> Result<T>) -> Result<()> {
        non_null(self.0)?;
        let value = make()?;
        // SAFETY: see the module.
        unsafe { self.0.write(value) };
        Ok(())
    }

    pub fn set_if_wanted(self, value: T) {
        if !self.is_null() {
            // SAFETY: see the module.
            unsafe { self.0.write(value) };
        }
    }

    /// The two-call protocol: with no array or a count of zero, gives the count; else fills as many
    /// elements as there are and fit, each by `fill`.
    pub fn list_with<N, V>(
        self,
        count: Out<N>,
        values: impl ExactSizeIterator<Item = V>,
        fill: impl Fn(Self, V) -> Result<()>,
    ) -> Result<()>
    where
        N: Copy + TryFrom<usize> + TryInto<usize>,
    {
        non_null(count.0)?;
        // SAFETY: see the module.
        let room = (!self.is_null()).then(|| unsafe { *count.0 });
        let room = room.and_then(|room| room.try_into().ok()).unwrap_or(0);
        let length = if room == 0 {
            values.len()
        } else {
            values.len().min(room)
        };
        for (index, value) in values.take(room).enumerate() {
            fill(Self(self.0.wrapping_add(index)), value)?;
        }
        let Ok(length) = N::try_from(length) else {
            refusal::refuse!(
                ZE_RESULT_ERROR_INVALID_SIZE,
                "{length} elements are too many to count"
            );
        };
        count.set(length)
    }

    /// As [`Self::list_with`], for plain values.
    pub fn list<N>(self, count: Out<N>, values: impl ExactSizeIterator<Item = T>) -> Result<()>
    where
        N: Copy + TryFrom<usize> + TryInto<usize>,
    {
        self.list_with(count, values, Self::set)
    }
}

impl<T: Structure> Out<T> {
    /// Writes properties, which may depend on the caller's `stype`. That and `pNext` are kept.
    pub fn fill(&self, properties: impl FnOnce(ze_structure_type_t) -> T) -> Result<()> {
        non_null(self.0)?;
        let base = self.0.cast::<ze_base_desc_t>();
        // SAFETY: see the module; every structure starts like the base.
        unsafe {
            let header = base.read();
            check_stype::<T>(header.stype)?;
            self.0.write(properties(header.stype));
            base.write(header);
        }
        Ok(())
    }

    /// The structure of type `E` in the `pNext` chain, or null.
    pub fn extension<E: Structure>(&self) -> Out<E> {
        // SAFETY: see the module.
        Out(unsafe { find::<E>(self.0.cast()) }.cast_mut().cast())
    }
}
