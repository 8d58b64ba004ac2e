# Installs pinned packages into the cache.
#
# A conda prefix cannot be moved, so it is built in place, at store/<component>-<digest of its pins>,
# and counts only once its `.complete` mark is there. Whoever holds the lock may throw an unmarked
# prefix away; a marked one never changes, so readers take no lock.

# Prints the component's packages, from deps/pins.
pins() {
    local component machine packages here
    here=$(uname -m)
    while read -r component machine packages; do
        if [[ $component == "$1" && ($machine == "$here" || $machine == any) ]]; then
            printf '%s\n' "$packages"
            return
        fi
    done <"$root/deps/pins"
    return 1
}

# stored COMPONENT INSTALLER prints the component's prefix, after `INSTALLER PREFIX PACKAGE...` if need be.
stored() {
    local component=$1 installer=$2 packages prefix
    read -ra packages <<<"$(pins "$component")"
    prefix=$cache/store/$component-$(digest <<<"${packages[*]}")
    [[ -e $prefix/.complete ]] || install_once "$component" "$installer" "$prefix" "${packages[@]}"
    printf '%s\n' "$prefix"
}

# The installer inherits the lock, so even one that outlives a killed script works alone.
install_once() (
    local component=$1 installer=$2 prefix=$3
    { mkdir -p "$cache/store" && : >>"$prefix.lock"; } 2>/dev/null ||
        die "cannot install $component: $cache is not writable. Set ONEAPI_CACHE_DIR to a folder that is."
    exec 9>>"$prefix.lock"
    if ! flock --nonblock 9; then
        say "waiting for another set-up to install $component"
        flock 9
    fi
    [[ -e $prefix/.complete ]] && return
    say "installing $component into $cache"
    rm -rf "$prefix"
    if ! quietly "$installer" "${@:3}"; then
        rm -rf "$prefix"
        die "$component was not installed. Mend what is reported above and run the command again."
    fi
    : >"$prefix/.complete"
)

# Points env/<component>, where the libraries look, at a prefix. A rename replaces the link in one step.
link() {
    local link=$cache/env/$1 prefix=$2
    [[ $link -ef $prefix ]] && return
    mkdir -p "$cache/env" && ln -sfn "$prefix" "$link.$$" && mv -T "$link.$$" "$link"
}

conda_client() {
    local client
    # A client that is set up as a shell function is on no PATH, but leaves one of these variables.
    for client in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
        command -v "$client" && return
    done
    return 1
}

# The installers. Each runs as a condition, where `set -e` is off, and so checks every step.

from_conda() {
    local prefix=$1 client
    client=$(conda_client) ||
        die "found no conda client to fetch ${*:2}. Install micromamba (https://mamba.readthedocs.io), mamba or conda, and put it on the PATH."
    # Prefixes share the client's package cache, which not every client guards.
    flock "$cache/store/conda.lock" \
        "$client" create --yes --prefix "$prefix" --override-channels --channel conda-forge "${@:2}"
}

pip_install() {
    local python=python3
    if ! python3 -m pip --version &>/dev/null; then
        python=$(stored pip from_conda)/bin/python || return
    fi
    PIP_ROOT_USER_ACTION=ignore PIP_REQUIRE_VIRTUALENV=0 PIP_USER=0 "$python" -m pip install \
        --disable-pip-version-check "$@"
}

# For a wheel that holds a native program, which needs no Python once it is unpacked.
from_pypi() {
    pip_install --no-deps --only-binary :all: --ignore-requires-python --target "$1" "${@:2}"
}

# Unpacks libze-dev's headers with package lists of its own: this needs no root and leaves the system alone.
headers_from_apt() {
    local prefix=$1 work=$1/apt
    local apt=(apt-get -q -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")
    mkdir -p "$work/lists/partial" "$work/cache" && cd "$work" || return
    # One source that does not answer fails the update; the download tells whether that mattered.
    "${apt[@]}" update
    "${apt[@]}" download libze-dev && dpkg-deb --extract libze-dev_*.deb files &&
        mv files/usr/include "$prefix/include" && cd "$prefix" && rm -rf "$work"
}

from_apt_or_conda() {
    have apt-get && (headers_from_apt "$1") && return
    rm -rf "$1" && from_conda "$@"
}
