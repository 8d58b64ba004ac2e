# Builds the shim through which rust/numerics calls oneMKL: against the machine's oneAPI toolkit, if its
# setvars.sh has been sourced, and otherwise against Intel's wheels.

provide_onemkl() {
    local source=$root/rust/numerics/onemkl/shim.cpp mkl=${MKLROOT:-} sycl=${CMPLR_ROOT:-} prefix
    have "${CXX:-g++}" || die "oneMKL is called through C++, and there is no ${CXX:-g++}. Install it, or set CXX."
    if ! [[ -f $mkl/include/oneapi/mkl/dft.hpp && -f $sycl/include/sycl/sycl.hpp ]]; then
        pins onemkl-wheels >/dev/null || die "Intel has no oneMKL for $(uname -m)."
        mkl=$(stored onemkl-wheels onemkl_from_pypi)
        sycl=$mkl
    fi
    prefix=$cache/store/onemkl-$(digest <<<"$mkl $sycl $(<"$source")")
    [[ -e $prefix/.complete ]] || install_once onemkl build_shim "$prefix" "$source" "$mkl" "$sycl"
    link onemkl "$prefix" || die "cannot link onemkl in $cache."
    printf '%s\n' "$prefix"
}

# These wheels hold only headers and libraries, which pip leaves out of a --target.
onemkl_from_pypi() {
    pip_install --only-binary :all: --ignore-installed --no-compile --no-cache-dir --no-warn-conflicts \
        --prefix "$1" "${@:2}"
}

# build_shim PREFIX SOURCE MKL SYCL
build_shim() {
    local prefix=$1 source=$2 mkl=$3 sycl=$4 name found libraries=()
    # The wheels have no links without a version.
    for name in sycl mkl_sycl_{blas,lapack,dft} mkl_{intel_ilp64,sequential,core}; do
        found=({"$mkl","$sycl"}/lib/"lib$name".so.[0-9]*)
        ((${#found[@]})) || die "there is no lib$name in $mkl or $sycl."
        libraries+=("${found[0]}")
    done
    mkdir -p "$prefix" && cp "$source" "$prefix/shim.cpp" && ln -s "$sycl" "$prefix/sycl" || return
    # An old-style run path also serves the libraries that these load in turn.
    "${CXX:-g++}" -std=c++17 -O1 -Wall -fPIC -shared -DMKL_ILP64 -DSYCL_DISABLE_FSYCL_SYCLHPP_WARNING \
        -isystem "$mkl/include" -isystem "$sycl/include" -o "$prefix/liboneapirs_onemkl.so" "$source" \
        -Wl,--no-as-needed,--no-undefined,--disable-new-dtags "-Wl,-rpath,$mkl/lib:$sycl/lib" "${libraries[@]}"
}
