# Decides where each component comes from: a variable, then the system, then the pinned build.

source "$root/deps/lib/store.sh"
source "$root/deps/lib/system.sh"
source "$root/deps/lib/libraries.sh"
source "$root/deps/lib/onemkl.sh"

# found_or_stored COMPONENT FINDER INSTALLER
found_or_stored() {
    local component=$1 prefix
    if prefix=$("$2"); then
        # What the system has is found without the link, so a read-only cache is no obstacle.
        link "$component" "$prefix" 2>/dev/null || true
    else
        prefix=$(stored "$component" "$3")
        link "$component" "$prefix" ||
            die "cannot link $component in $cache. Set ONEAPI_CACHE_DIR to a folder that you can write to."
    fi
    printf '%s\n' "$prefix"
}

# Prints the prefix of a component, after installing it if need be.
provide() {
    case $1 in
    julia) found_or_stored julia find_julia from_conda ;;
    device) provide_device ;;
    llvm) find_chosen ONEAPI_LLVM_LIBRARY || found_or_stored llvm find_llvm from_conda ;;
    libdevice) find_chosen ONEAPI_LIBDEVICE || found_or_stored libdevice find_libdevice from_conda ;;
    # The tests need the pinned builds of these two: older loaders have no leak checker.
    loader | pocl) found_or_stored "$1" false from_conda ;;
    spirv-tools) found_or_stored spirv-tools find_spirv_tools from_conda ;;
    fatou) found_or_stored fatou find_fatou from_pypi ;;
    headers) found_or_stored headers find_headers from_apt_or_conda ;;
    libraries) libraries ;;
    # A toolkit's are used with no set-up, so whoever asks for these has none that works.
    nvidia-libraries) found_or_stored "$1" false from_conda ;;
    onemkl) provide_onemkl ;;
    esac
}

# Sets up what the device that ONEAPI_DEVICE chooses needs. Julia brings its own LLVM.
provide_device() {
    local device
    device=$(setting ONEAPI_DEVICE)
    if [[ ${device,,} == auto || -z $device ]]; then
        device=cpu
        has_nvidia_gpu && device=cuda
        has_intel_gpu && device=intel
    fi
    case ${device,,} in
    intel) find_chosen ONEAPI_LOADER_LIBRARY || system_library 'libze_loader\.so\.1' || provide loader ;;
    cuda) provide libdevice ;;
    cpu | null) ;;
    *) die "ONEAPI_DEVICE is set to \"$ONEAPI_DEVICE\", but it takes auto, intel, cuda, cpu or null" ;;
    esac >/dev/null
}
