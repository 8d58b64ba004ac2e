//! What users may write in each variable, and what they are told otherwise.

use std::time::Duration;

use oneapi_settings::{DeviceChoice, Error, MemoryLimit, Settings};

fn with(variable: &str, value: &str) -> Result<Settings, Error> {
    Settings::from_lookup(|name| (name == variable).then(|| value.into()))
}

#[test]
fn a_switch_takes_every_usual_spelling() {
    let batching = |text| with("ONEAPI_COMMAND_BATCHING", text).unwrap().batching;
    for text in ["0", "false", "OFF", " No ", "\"0\"", "' off '", "0\r"] {
        assert!(!batching(text), "{text:?}");
    }
    for text in ["1", "True", "on", "YES", "", "  ", "\"\""] {
        assert!(batching(text), "{text:?}");
    }
}

#[test]
fn a_bad_value_names_the_variable_and_what_it_takes() {
    assert_eq!(
        with("ONEAPI_DEVICE", "gpu").unwrap_err().to_string(),
        "ONEAPI_DEVICE is set to \"gpu\", but it takes auto, intel, cuda, cpu or null"
    );
    for (variable, value) in [
        ("ONEAPI_MEMORY_POOL", "2"),
        ("ONEAPI_MEMORY_POOL", "\"1"),
        ("ONEAPI_BATCH_TIMEOUT_US", "-1"),
        ("ONEAPI_EVENT_REUSE", "3"),
        ("ONEAPI_MEMORY_LIMIT", "101%"),
        ("ONEAPI_MEMORY_LIMIT", "1,5GB"),
        ("ONEAPI_MEMORY_LIMIT", "0"),
        ("ONEAPI_MEMORY_LIMIT", "inf"),
        ("ONEAPI_PORTABLE_FAULT", "zeInit:0:UNKNOWN"),
    ] {
        let message = with(variable, value).unwrap_err().to_string();
        assert!(message.starts_with(variable), "{message}");
    }
}

#[test]
fn the_memory_limit_takes_bytes_units_and_percentages() {
    let limit = |text| with("ONEAPI_MEMORY_LIMIT", text).unwrap().memory_limit;
    assert_eq!(limit("4096"), Some(MemoryLimit::Bytes(4096)));
    assert_eq!(limit("512mib"), Some(MemoryLimit::Bytes(512 << 20)));
    assert_eq!(limit("1.5 GB"), Some(MemoryLimit::Bytes(1_500_000_000)));
    assert_eq!(limit("25 %").unwrap().of(4096), 1024);
}

#[test]
fn a_zero_timeout_turns_the_timer_off() {
    let timeout = |text| with("ONEAPI_BATCH_TIMEOUT_US", text).unwrap().batch_timeout;
    assert_eq!(timeout("0"), None);
    assert_eq!(timeout(""), Some(Duration::from_millis(1)));
    assert_eq!(timeout("250"), Some(Duration::from_micros(250)));
}

#[test]
fn words_are_read_in_any_case() {
    let settings = with("ONEAPI_DEVICE", "'NULL'").unwrap();
    assert_eq!(settings.device, DeviceChoice::Null);
}

#[test]
fn the_cache_follows_the_base_directory_specification() {
    let cache = |variable| with(variable, "/a").unwrap().cache_dir;
    assert_eq!(cache("HOME"), Some("/a/.cache/oneAPIRs".into()));
    assert_eq!(cache("XDG_CACHE_HOME"), Some("/a/oneAPIRs".into()));
    assert_eq!(cache("ONEAPI_CACHE_DIR"), Some("/a".into()));
    assert_eq!(cache("UNRELATED"), None);
}
