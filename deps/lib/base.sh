# What every script starts from: strict mode, the checkout, the cache, and messages.
# Messages go to stderr, so that stdout holds only what the caller asked for.

set -euo pipefail
shopt -s inherit_errexit nullglob

root=$(CDPATH='' cd -P -- "${BASH_SOURCE[0]%/*}/../.." && pwd)

say() { printf 'oneAPIRs: %s\n' "$*" >&2; }

die() {
    say "$@"
    exit 1
}

# quietly COMMAND... keeps what a command prints in a log, which is shown only if the command fails.
# Meanwhile a terminal has one line of progress.
quietly() (
    local file log owner=$BASHPID progress='' status=0
    # The log has no name from the start, so nothing is left behind however the script ends.
    file=$(mktemp) && exec {log}>>"$file" && rm "$file" || exit
    if [[ -t 2 && ${TERM:-dumb} != dumb ]]; then
        show_progress "/dev/fd/$log" "$owner" >&2 &
        progress=$!
    fi
    ("$@") </dev/null >&"$log" 2>&1 || status=$?
    if [[ $progress ]]; then
        { kill "$progress" && wait "$progress"; } 2>/dev/null || true
        printf '\r\e[K' >&2
    fi
    ((status == 0)) || cat "/dev/fd/$log" >&2
    exit "$status"
)

# show_progress LOG PROCESS rewrites one line with the time taken and the log's last line, for as long
# as the process lives.
show_progress() {
    local start=$SECONDS latest
    while kill -0 "$2" 2>/dev/null; do
        latest=$(awk 'NF { $1 = $1; last = $0 } END { print last }' "$1")
        printf '\r\e[K  %d s  %.60s' $((SECONDS - start)) "${latest//[^[:print:]]/}"
        sleep 0.2
    done
}

have() { command -v "$1" >/dev/null; }

# A short name for the text on stdin.
digest() { sha256sum | cut -c1-12; }

# Prints a variable as rust/settings reads it: without the spaces and the quotes around it.
setting() {
    local text=${!1:-} trimmed='^[[:space:]]*(.*[^[:space:]])?[[:space:]]*$'
    [[ $text =~ $trimmed ]] && text=${BASH_REMATCH[1]}
    if [[ $text == \"*\" || $text == \'*\' ]]; then
        [[ ${text:1:-1} =~ $trimmed ]] && text=${BASH_REMATCH[1]}
    fi
    printf '%s' "$text"
}

# The same folder as `Settings::cache_dir`.
cache_folder() {
    local folder
    if folder=$(setting ONEAPI_CACHE_DIR) && [[ $folder ]]; then
        :
    elif folder=$(setting XDG_CACHE_HOME) && [[ $folder ]]; then
        folder+=/oneAPIRs
    elif folder=$(setting HOME) && [[ $folder ]]; then
        folder+=/.cache/oneAPIRs
    else
        die "there is no home folder to keep a cache in. Set ONEAPI_CACHE_DIR to a folder that you can write to."
    fi
    realpath --canonicalize-missing -- "$folder"
}

# Makes the path in a variable absolute, for the programs that are started in other folders.
anchor() {
    local path
    path=$(setting "$1")
    [[ -z $path || $path == /* ]] || export "$1=$PWD/$path"
}

anchor ONEAPI_CACHE_DIR
anchor ONEAPI_LIBRARY_DIR
cache=$(cache_folder)
