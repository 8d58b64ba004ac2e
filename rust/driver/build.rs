//! Keeps the library loaded: Intel's loader closes drivers at exit, while our threads still run.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
