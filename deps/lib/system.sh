# Finds what the machine already has. Each `find_*` prints a prefix, or fails. None changes anything.

# Prints the first library whose name matches an extended regular expression, in the dynamic linker's order.
system_library() {
    local folders folder file
    IFS=: read -ra folders <<<"${LD_LIBRARY_PATH:-}"
    for folder in "${folders[@]}"; do
        for file in "${folder:-.}"/lib*; do
            [[ ${file##*/} =~ ^$1$ ]] && printf '%s\n' "$file" && return
        done
    done
    file=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null | sed -En "s/^\s+($1) .* => //p") || return
    [[ $file ]] && printf '%s\n' "${file%%$'\n'*}"
}

# The prefix above a file's bin or lib folder; without either, the file's own folder.
prefix_of() {
    local file
    file=$(realpath --canonicalize-existing --quiet -- "$1") || return
    if [[ $file =~ ^(.+)/(bin|lib|lib64)/ ]]; then
        printf '%s\n' "${BASH_REMATCH[1]}"
    else
        dirname -- "$file"
    fi
}

# The prefix of the library that a variable names. The variable is obeyed even if it is wrong:
# the library that reads it says why it cannot be loaded.
find_chosen() {
    local library
    library=$(setting "$1")
    [[ $library ]] && { prefix_of "$library" || dirname -- "$library"; }
}

# A `julia` on the PATH may lead back to deps/julia, which refuses to run under this variable.
probe_julia() { _ONEAPI_PROBING_JULIA=1 "$@" </dev/null 2>/dev/null; }

is_suitable_julia() {
    local series
    series=$(pins julia) && series=${series#*=} && series=${series%%=*}
    [[ $(probe_julia "$1" --version) == "julia version ${series%.*}."* ]]
}

find_julia() {
    local programs program prefix known=$cache/env/julia
    mapfile -t programs < <(type -aP julia)
    for program in "${programs[@]}" "${HOME:-}"/.julia/juliaup/julia-*/bin/julia; do
        is_suitable_julia "$program" || continue
        prefix=$(prefix_of "$program")
        if [[ ! -d $prefix/share/julia ]]; then
            # A version manager's shim. Asking it starts Julia, so an earlier answer is preferred.
            if is_suitable_julia "$known/bin/julia"; then
                prefix=$(realpath -- "$known")
            else
                prefix=$(probe_julia "$program" --startup-file=no -e 'print(dirname(Sys.BINDIR))') || continue
            fi
        fi
        printf '%s\n' "$prefix"
        return
    done
    return 1
}

# The versions that rust/llvm takes.
find_llvm() {
    local library
    library=$(system_library 'libLLVM(-(1[89]|2[01])\.so(\.1)?|\.so\.(1[89]|2[01])\.1)') &&
        prefix_of "$library"
}

find_libdevice() {
    local toolkit
    for toolkit in "${CUDA_HOME:-}" /usr/local/cuda; do
        [[ $toolkit && -f $toolkit/nvvm/libdevice/libdevice.10.bc ]] && realpath -- "$toolkit" && return
    done
    return 1
}

find_spirv_tools() {
    local program
    program=$(type -P spirv-val) && have spirv-as && prefix_of "$program"
}

# Only the pinned version will do: another may format differently.
find_fatou() {
    local program pin
    pin=$(pins fatou)
    program=$(type -P fatou) && [[ $program == /*/bin/fatou ]] &&
        [[ $("$program" --version) == "fatou ${pin#*==}" ]] && printf '%s\n' "${program%/bin/fatou}"
}

find_headers() {
    local prefix
    for prefix in /usr/local /usr; do
        [[ -f $prefix/include/level_zero/ze_api.h ]] && printf '%s\n' "$prefix" && return
    done
    return 1
}

# WSL shows every GPU as /dev/dxg.
has_intel_gpu() {
    local node
    for node in /dev/dri/renderD* /dev/dxg; do
        [[ -w $node ]] || continue
        [[ $node == /dev/dxg || $(<"/sys/class/drm/${node##*/}/device/vendor") == 0x8086 ]] || continue
        system_library 'libze_intel_gpu\.so\.1' >/dev/null && return
    done 2>/dev/null
    return 1
}

has_nvidia_gpu() {
    [[ -w /dev/nvidiactl || -w /dev/dxg ]] && system_library 'libcuda\.so\.1' >/dev/null
}
