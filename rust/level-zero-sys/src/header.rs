//! Checks the declarations against `ze_api.h` and `ze_ddi.h`, by compiling static assertions.
//!
//! A name that an old header lacks is passed over, but only if it is listed here as newer.
//! `test/dry-gpu` gives the prefix of current headers in `_ONEAPI_CURRENT_HEADERS`, and then none is.

use std::process::Command;

use crate::api::ENTRIES;
use crate::constants::VALUES;
use crate::result::NAMES;
use crate::structures::LAYOUTS;
use crate::*;

/// What the header of Debian 12, for API 1.4, lacks.
const NEWER: &[&str] = &[
    "ZE_API_VERSION_1_6",
    "ZE_API_VERSION_1_7",
    "ZE_API_VERSION_1_9",
    "ZE_COMMAND_LIST_FLAG_IN_ORDER",
    "ZE_COMMAND_QUEUE_FLAG_IN_ORDER",
    "ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME",
    "ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME",
    "ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES",
    "ze_kernel_max_group_size_properties_ext_t",
    "zeCommandListHostSynchronize",
    "zeCommandListImmediateAppendCommandListsExp",
    "zeDriverGetLastErrorDescription",
];

/// Each name, with a condition in C that must hold for it.
fn claims() -> Vec<(&'static str, String)> {
    let limits = [
        ("ZE_MAX_DEVICE_NAME", ZE_MAX_DEVICE_NAME as u32),
        ("ZE_MAX_EXTENSION_NAME", ZE_MAX_EXTENSION_NAME as u32),
        ("ZE_SUBGROUPSIZE_COUNT", ZE_SUBGROUPSIZE_COUNT as u32),
    ];
    let results = NAMES.iter().map(|&(name, result)| (name, result.0));
    let values = VALUES.iter().copied().chain(limits).chain(results);
    let mut claims: Vec<_> = values
        .map(|(name, value)| (name, format!("{name} == {value}")))
        .collect();
    for (name, text) in [
        (
            "ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME",
            ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME,
        ),
        (
            "ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME",
            ZE_KERNEL_MAX_GROUP_SIZE_PROPERTIES_EXT_NAME,
        ),
        (
            "ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME",
            ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME,
        ),
    ] {
        claims.push((name, format!("__builtin_strcmp({name}, {text:?}) == 0")));
    }
    for &(name, size, fields) in LAYOUTS {
        claims.push((name, format!("sizeof({name}) == {size}")));
        for (field, offset, size) in fields {
            let field = field.trim_start_matches("r#");
            claims.push((name, format!("offsetof({name}, {field}) == {offset}")));
            claims.push((name, format!("sizeof((({name}*)0)->{field}) == {size}")));
        }
    }
    for entry in ENTRIES {
        let table = format!("{:?}", entry.table);
        let owner = if table == "Global" {
            ""
        } else {
            table.trim_end_matches("Exp")
        };
        let member = &entry.name["ze".len() + owner.len()..];
        let snake = table.chars().flat_map(|c| {
            c.is_uppercase()
                .then_some('_')
                .into_iter()
                .chain(c.to_lowercase())
        });
        let table: String = snake.collect();
        claims.push((
            entry.name,
            format!(
                "offsetof(ze{table}_dditable_t, pfn{member}) == {} * sizeof(void*)",
                entry.slot
            ),
        ));
    }
    claims
}

#[test]
fn declarations_agree_with_the_header() {
    let current = std::env::var_os("_ONEAPI_CURRENT_HEADERS");
    let newer = if current.is_some() { &[] } else { NEWER };
    let prefix = current.map_or_else(|| oneapi_testkit::setup("headers"), Into::into);
    let include = prefix.join("include/level_zero");
    let header = std::fs::read_to_string(include.join("ze_api.h")).unwrap();
    let mut source = String::from("#include <stddef.h>\n#include \"ze_ddi.h\"\n");
    for (name, claim) in claims() {
        if header.contains(name) || !newer.contains(&name) {
            source += &format!("_Static_assert({claim}, {claim:?});\n");
        }
    }
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&file, source).unwrap();
    let output = Command::new("cc")
        .arg("-fsyntax-only")
        .arg("-I")
        .arg(include)
        .arg(file.path())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn a_result_is_read_and_shown_by_its_name() {
    for text in [
        "ZE_RESULT_ERROR_DEVICE_LOST",
        "ERROR_DEVICE_LOST",
        "device_lost",
    ] {
        assert_eq!(
            ze_result_t::from_name(text),
            Some(ZE_RESULT_ERROR_DEVICE_LOST)
        );
    }
    assert_eq!(ze_result_t::from_name("LOST"), None);
    assert_eq!(ze_result_t(1).to_string(), "ZE_RESULT_NOT_READY");
    assert_eq!(ze_result_t(0xabc).to_string(), "Level Zero result 0xabc");
}
