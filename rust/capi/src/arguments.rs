//! Checking the pointers and codes that C hands over.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;

use crate::error::{Error, Status};

#[cold]
pub fn invalid(message: impl ToString) -> Error {
    Error::new(Status::InvalidArgument, message)
}

/// A pointer that must not be null. Check results' pointers first, so that nothing made is lost.
#[inline]
pub fn required<T>(pointer: Option<T>, name: &str) -> Result<T, Error> {
    pointer.ok_or_else(|| null(name))
}

#[cold]
fn null(name: &str) -> Error {
    invalid(format!("`{name}` must not be null"))
}

fn check_array<T>(items: *const T, count: usize, name: &str) -> Result<(), Error> {
    if items.is_null() || count > isize::MAX as usize / size_of::<T>() {
        return Err(invalid(format!("`{name}` cannot point to {count} items")));
    }
    Ok(())
}

/// An array, whose pointer may be null if it is empty.
#[inline]
pub unsafe fn array<'a, T>(items: *const T, count: usize, name: &str) -> Result<&'a [T], Error> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(items, count, name)?;
    // SAFETY: the caller's pointer is valid for its count.
    Ok(unsafe { std::slice::from_raw_parts(items, count) })
}

/// A buffer to fill, whose pointer may be null if it is empty.
pub unsafe fn buffer<'a>(
    data: *mut c_void,
    size: usize,
    name: &str,
) -> Result<&'a mut [u8], Error> {
    if size == 0 {
        return Ok(&mut []);
    }
    check_array(data.cast::<u8>(), size, name)?;
    // SAFETY: the caller's pointer is valid for its size.
    Ok(unsafe { std::slice::from_raw_parts_mut(data.cast(), size) })
}

pub unsafe fn text<'a>(text: *const c_char, name: &str) -> Result<&'a CStr, Error> {
    required((!text.is_null()).then_some(()), name)?;
    // SAFETY: the caller's string ends in a NUL.
    Ok(unsafe { CStr::from_ptr(text) })
}

/// Writes as much of `value` as the caller's version of the struct has, and zeroes any more.
pub unsafe fn write_sized<T>(value: T, to: *mut T, size: usize) -> Result<(), Error> {
    check_array(to.cast::<u8>(), size, "the result")?;
    let value = MaybeUninit::new(value);
    // SAFETY: the caller's pointer is valid for its size.
    unsafe {
        to.cast::<u8>().write_bytes(0, size);
        (to.cast::<u8>()).copy_from(value.as_ptr().cast(), size.min(size_of::<T>()));
    }
    Ok(())
}

/// The meaning of a code that counts from zero.
#[inline]
pub fn choice<T: Copy>(code: u32, meanings: &[T], name: &str) -> Result<T, Error> {
    let meaning = meanings.get(code as usize).copied();
    meaning.ok_or_else(|| invalid(format!("{code} is not a {name}")))
}

/// A copy of `bytes`, and then a NUL, for the caller to `free`.
pub fn give_away(bytes: &[u8]) -> *mut c_void {
    // SAFETY: the copy goes to a new block that is longer.
    unsafe {
        let copy = libc::calloc(bytes.len() + 1, 1);
        assert!(!copy.is_null(), "out of host memory");
        copy.copy_from(bytes.as_ptr().cast(), bytes.len());
        copy
    }
}
