//! What the user is told when NVRTC cannot be had. spirv-cuda's tests use a real one.

use oneapi_nvrtc::{Error, Nvrtc};
use oneapi_settings::Settings;

fn refusal(library: Option<&str>, newest: u32) -> Error {
    let lookup = |name: &str| {
        library
            .filter(|_| name == "ONEAPI_NVRTC_LIBRARY")
            .map(Into::into)
    };
    Nvrtc::find(&Settings::from_lookup(lookup).unwrap(), newest)
        .err()
        .unwrap()
}

#[test]
fn with_no_usable_library_the_message_says_what_to_install() {
    // No library that is looked for is this old, whatever the machine has.
    let message = refusal(None, 11).to_string();
    for remedy in ["deps/setup nvrtc", "cuda-nvrtc", "ONEAPI_NVRTC_LIBRARY"] {
        assert!(message.contains(remedy), "{message}");
    }
}

#[test]
fn a_named_library_that_is_not_nvrtc_is_an_error_and_no_other_is_tried() {
    for (library, reason) in [
        ("/no/such/libnvrtc.so", "No such file"),
        ("libm.so.6", "nvrtcVersion"),
    ] {
        let message = refusal(Some(library), 13).to_string();
        assert!(
            message.contains(library) && message.contains(reason),
            "{message}"
        );
    }
}
