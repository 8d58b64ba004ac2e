//! The native binary: the engine's own, wrapped so that a foreign or damaged one never reaches it.
//!
//! It is a header of five little-endian `u64`s (magic, the device's fingerprint, a checksum of the
//! rest, the large-buffer flag, the length of the SPIR-V), the SPIR-V, and the engine's bytes.

#![forbid(unsafe_code)]

use std::hash::{DefaultHasher, Hasher};

use oneapi_engines::Properties;

use super::{ModuleSource, words};
use crate::refusal::{Result, refuse, require};

const MAGIC: u64 = u64::from_le_bytes(*b"zePort01");

/// Guards against accidents, not attackers. Another Rust release may hash differently, which only
/// makes older binaries foreign.
fn checksum(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

/// Equal for devices that take each other's binaries.
pub fn fingerprint(device: &Properties) -> u64 {
    checksum(format!("{MAGIC} {} {}", env!("CARGO_PKG_VERSION"), device.identity).as_bytes())
}

pub(super) fn pack(source: &ModuleSource, binary: &[u8], device: &Properties) -> Vec<u8> {
    let lengths = [
        source.large_buffers.into(),
        size_of_val(&source.spirv[..]) as u64,
    ];
    let mut body = lengths.map(u64::to_le_bytes).concat();
    body.extend(source.spirv.iter().flat_map(|word| word.to_ne_bytes()));
    body.extend(binary);
    let header = [MAGIC, fingerprint(device), checksum(&body)].map(u64::to_le_bytes);
    [header.as_flattened(), &body].concat()
}

pub(super) fn unpack<'a>(
    mut bytes: &'a [u8],
    device: &Properties,
) -> Result<(ModuleSource, &'a [u8])> {
    require!(
        take(&mut bytes) == Some(MAGIC),
        ZE_RESULT_ERROR_INVALID_NATIVE_BINARY,
        "the binary was not made by this driver"
    );
    require!(
        take(&mut bytes) == Some(fingerprint(device)),
        ZE_RESULT_ERROR_INVALID_NATIVE_BINARY,
        "the binary was made for another device or version"
    );
    let Some(contents) = unpack_body(bytes) else {
        refuse!(
            ZE_RESULT_ERROR_INVALID_NATIVE_BINARY,
            "the binary is damaged"
        );
    };
    Ok(contents)
}

fn unpack_body(mut bytes: &[u8]) -> Option<(ModuleSource, &[u8])> {
    take(&mut bytes).filter(|&sum| sum == checksum(bytes))?;
    let large_buffers = take(&mut bytes)? != 0;
    let length = take(&mut bytes)?;
    let (spirv, binary) = bytes.split_at_checked(length as usize)?;
    Some((
        ModuleSource {
            spirv: words(spirv)?,
            large_buffers,
        },
        binary,
    ))
}

fn take(bytes: &mut &[u8]) -> Option<u64> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(u64::from_le_bytes(*first))
}
