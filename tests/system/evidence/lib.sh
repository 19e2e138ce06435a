# shellcheck shell=bash
# Sourced by the checks on the compiled code.

# shellcheck source=.ci/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../../.ci/lib.sh"
unset RINGLESS_BACKEND

# The workspace's, so that AWS-LC is built once.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
manifest=(--quiet --manifest-path tests/evidence/Cargo.toml)

# build PROFILE: sets $evidence to the program, built for this machine.
build() {
    local features=
    [[ $1 == release ]] && features=hybrids,trace
    cargo build "${manifest[@]}" --profile "$1" --features "$features"
    export evidence=$CARGO_TARGET_DIR/$1/evidence
    echo "== $1"
}

# prints PATTERN COMMAND...: it must succeed, and a line of its output must match.
prints() {
    local output
    output=$("${@:2}") || return
    echo "$output"
    grep -qE -- "$1" <<<"$output" || { echo "expected: $1" >&2 && return 1; }
}

# catches PATTERN COMMAND...: given a planted fault, it must fail, and for this reason.
catches() {
    local output
    if output=$("${@:2}" 2>&1) || ! grep -qE -- "$1" <<<"$output"; then
        printf '%s\n' "$output" "a planted fault was missed: ${*:2}" >&2
        return 1
    fi
    echo "planted fault caught: $1"
}
