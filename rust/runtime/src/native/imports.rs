//! Redirects one shared library's calls of a function that it imports.
//!
//! A library makes such a call through a *slot*, which the dynamic linker fills with the function's
//! address as one of the library's relocations says. Writing another address there changes that
//! library's calls, and nobody else's.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Release};
use std::{ptr, slice};

use libc::{Elf64_Phdr, Elf64_Rela, Elf64_Sym, PROT_READ, PROT_WRITE, dl_phdr_info};

// The tags of an ELF file's dynamic section.
const DT_NULL: usize = 0;
const DT_PLTRELSZ: usize = 2;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_JMPREL: usize = 23;

/// Makes the library that holds the address `inside` call `replacement` in place of `name`. Says
/// whether it does now.
///
/// # Safety
/// The library stays loaded, and `replacement` is a function that can stand in for `name`.
pub unsafe fn redirect(inside: usize, name: &CStr, replacement: usize) -> bool {
    let Some(library) = SharedObject::holding(inside) else {
        return false;
    };
    let slots = library.slots(name);
    // SAFETY: the slots are the library's, and the caller vouches for the replacement.
    !slots.is_empty() && (slots.iter()).all(|&slot| unsafe { library.write(slot, replacement) })
}

/// A library that stays loaded.
struct SharedObject {
    base: usize,
    headers: Vec<Elf64_Phdr>,
}

impl SharedObject {
    fn holding(address: usize) -> Option<Self> {
        unsafe extern "C" fn note(info: *mut dl_phdr_info, _: usize, all: *mut c_void) -> c_int {
            // SAFETY: the linker describes a library, and `all` is the vector below.
            unsafe {
                let headers = slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
                let (base, headers) = ((*info).dlpi_addr as usize, headers.to_vec());
                (*all.cast::<Vec<SharedObject>>()).push(SharedObject { base, headers });
            }
            0
        }
        let mut all = Vec::<Self>::new();
        // SAFETY: the callback is given the vector that it expects.
        unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut all).cast()) };
        (all.into_iter()).find(|it| it.segments(libc::PT_LOAD).any(|at| at.contains(&address)))
    }

    fn segments(&self, kind: u32) -> impl Iterator<Item = Range<usize>> {
        let headers = self.headers.iter().filter(move |it| it.p_type == kind);
        headers.map(|header| {
            let start = self.base + header.p_vaddr as usize;
            start..start + header.p_memsz as usize
        })
    }

    /// The value of a tag in the dynamic section.
    fn entry(&self, tag: usize) -> Option<usize> {
        let section = self.segments(libc::PT_DYNAMIC).next()?;
        let start = ptr::with_exposed_provenance::<[usize; 2]>(section.start);
        // SAFETY: the section is mapped, and is made of such pairs.
        let entries = unsafe { slice::from_raw_parts(start, section.len() / 16) };
        let mut entries = entries.iter().take_while(|entry| entry[0] != DT_NULL);
        entries.find(|entry| entry[0] == tag).map(|entry| entry[1])
    }

    /// The table that a tag points to. Some linkers have added the base to it, and some have not.
    fn table<T>(&self, tag: usize) -> Option<*const T> {
        let place = self.entry(tag)?;
        let base = if place < self.base { self.base } else { 0 };
        Some(ptr::with_exposed_provenance(base + place))
    }

    fn relocations(&self, table: usize, size: usize) -> &[Elf64_Rela] {
        match (self.table(table), self.entry(size)) {
            // SAFETY: the dynamic section gives the place and size of a mapped table.
            (Some(start), Some(bytes)) => unsafe {
                slice::from_raw_parts(start, bytes / size_of::<Elf64_Rela>())
            },
            _ => &[],
        }
    }

    fn slots(&self, name: &CStr) -> Vec<usize> {
        let symbols = self.table::<Elf64_Sym>(DT_SYMTAB);
        let Some((symbols, names)) = symbols.zip(self.table::<c_char>(DT_STRTAB)) else {
            return Vec::new();
        };
        // SAFETY: a relocation names a symbol of the table, which names a string of the other.
        let is_wanted = |relocation: &&Elf64_Rela| unsafe {
            let symbol = &*symbols.add((relocation.r_info >> 32) as usize);
            CStr::from_ptr(names.add(symbol.st_name as usize)) == name
        };
        let calls = self.relocations(DT_JMPREL, DT_PLTRELSZ);
        let all = calls.iter().chain(self.relocations(DT_RELA, DT_RELASZ));
        let wanted = all.filter(is_wanted);
        wanted.map(|it| self.base + it.r_offset as usize).collect()
    }

    /// Writes a slot, which the linker may have made read-only after filling it.
    unsafe fn write(&self, slot: usize, value: usize) -> bool {
        // SAFETY: the slot is an aligned word of the library's data, and its page stays readable.
        unsafe {
            let size = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let is_sealed = (self.segments(libc::PT_GNU_RELRO))
                .any(|sealed| (sealed.start..sealed.end / size * size).contains(&slot));
            let page = ptr::with_exposed_provenance_mut(slot / size * size);
            let allow = |access| !is_sealed || libc::mprotect(page, size, access) == 0;
            if !allow(PROT_READ | PROT_WRITE) {
                return false;
            }
            AtomicUsize::from_ptr(ptr::with_exposed_provenance_mut(slot)).store(value, Release);
            allow(PROT_READ)
        }
    }
}
