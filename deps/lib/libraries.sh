# Builds the Rust libraries. A stamp records the sources that they were built from and the files that
# came of it, so that finding nothing to do takes milliseconds and needs no cargo.

libraries_sources() {
    cd "$root" || return
    printf '%s\n' "${RUSTFLAGS:-}"
    find Cargo.toml Cargo.lock rust -regex 'rust/[^/]*/\(tests\|benches\|examples\)' -prune -o -type f -print0 |
        LC_ALL=C sort -z | xargs -0 cksum
}

libraries_built() { find "$1" -maxdepth 1 -name 'lib*.so' -printf '%f %s %T@\n' | LC_ALL=C sort; }

# The crates that make a shared library, as cargo's options.
library_crates() {
    local manifest
    for manifest in "$root"/rust/*/Cargo.toml; do
        if grep -q '^crate-type.*"cdylib"' "$manifest"; then
            sed -En '0,/^name = "(.*)"/s//--package=\1/p' "$manifest"
        fi
    done
}

# Prints cargo's path. rustup's folder is on the PATH only after a new login.
find_cargo() {
    type -P cargo || type -P "${CARGO_HOME:-${HOME:-}/.cargo}/bin/cargo" ||
        die "found no cargo to build the Rust libraries. Install Rust (https://rustup.rs) and try again, install an archive made by deps/package, or set ONEAPI_LIBRARY_DIR to a folder that holds built ones."
}

# build_libraries TARGET [OPTION...] has cargo build them into TARGET/release.
build_libraries() {
    local crates cargo
    mapfile -t crates < <(library_crates)
    cargo=$(find_cargo)
    say "building the Rust libraries"
    (cd "$root" && quietly "$cargo" build --release --lib --target-dir "$@" "${crates[@]}") ||
        die "the Rust libraries did not build."
}

# Prints the folder of the libraries, after bringing them up to date.
libraries() {
    local folder stamp sources
    folder=$(setting ONEAPI_LIBRARY_DIR)
    if [[ $folder ]]; then
        [[ -d $folder ]] || die "ONEAPI_LIBRARY_DIR is set to \"$folder\", which is not a folder."
        realpath -- "$folder"
        return
    fi
    # An archive from deps/package brings its own.
    if [[ -f $root/lib/liboneapirs.so ]]; then
        printf '%s\n' "$root/lib"
        return
    fi
    folder=$root/target/release
    stamp=$folder/libraries.stamp
    sources=$(libraries_sources | digest)
    if [[ $(library_crates) ]] && ! [[ -f $stamp && $(<"$stamp") == "$sources $(libraries_built "$folder")" ]]; then
        build_libraries target
        printf '%s\n' "$sources $(libraries_built "$folder")" >"$stamp.$$"
        mv "$stamp.$$" "$stamp"
    fi
    printf '%s\n' "$folder"
}
