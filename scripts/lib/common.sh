# shellcheck shell=bash
# What every script needs. Source it first.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export PG_CONFIG=${PG_CONFIG:-pg_config}

# Programs that Debian lacks. They are not under $HOME because a server that root
# starts runs as another account, and must be able to read them.
# shellcheck disable=SC2034
tools=${SCHEMA_REGISTRY_TOOLS:-/opt/schema_registry}

# Compilers for the benchmarks' peers, where the machine has none of its own.
PATH=$PATH:$tools/go/bin:$tools/rust/bin

# Prints the comment that opens the calling script, and exits.
usage() {
    sed -n '2,/^$/s/^# \?//p' "$0"
    exit "$1"
}

[ "${1-}" != --help ] || usage 0

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

server_major() {
    "$PG_CONFIG" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/'
}

# Usage: make_in DIRECTORY [ARGUMENT...]
make_in() {
    make --silent --no-print-directory -j "$(nproc)" -C "$@"
}

# Fills a directory with links to the sources, so that a build with other flags can
# run there and leave the ordinary one alone.
link_sources() {
    local file
    mkdir -p "$1"
    find "$1" -type l -delete
    (cd "$root" && find Makefile ./*.control packaging scripts/import-confluent sql src test/fuzz bench/peers \
        -type f ! -name '*.[od]') |
        while read -r file; do
            [[ $file != */* || -d $1/${file%/*} ]] || mkdir -p "$1/${file%/*}"
            ln -s "$root/$file" "$1/$file"
        done
}
