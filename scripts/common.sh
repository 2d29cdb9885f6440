# shellcheck shell=bash
# What the scripts share: finding nvcc, and building in a folder.
#
#   RINGMD_BUILD       the build folder (default: build/ in the checkout)
#   RINGMD_CONFIGURE   more arguments for configure, such as --enable-werror
#   RINGMD_CPU_ONLY=1  build without the GPU kernels
#   NVCC, CUDA_HOME    the CUDA compiler, or the toolkit that holds it

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
build=$(realpath -m "${RINGMD_BUILD:-$root/build}")
own_toolkit=$root/build-nvcc
read -r -a configure_arguments <<<"${RINGMD_CONFIGURE:-}"

say() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    say "$@"
    exit 1
}

# quietly COMMAND...: shows the command's output only if it fails, and leaves standard input unread.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) && return
    printf '%s\n' "$output" >&2
    return 1
}

# locked FOLDER COMMAND...: runs the command while no other script holds the folder.
locked() {
    local folder=$1
    shift
    { flock 9 && "$@" 9<&-; } 9<"$folder"
}

cpu_only() {
    [[ ${RINGMD_CPU_ONLY:-0} != 0 ]]
}

# Prints the path of the CUDA compiler; fails if there is none.
find_nvcc() {
    if [[ -n ${NVCC:-} ]]; then
        command -v "$NVCC"
    else
        command -v nvcc || command -v "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc" || command -v "$own_toolkit/bin/nvcc"
    fi
}

# Once there is a configure, make keeps it up to date.
generate_configure() {
    [[ -x $root/configure && -f $root/Makefile.in ]] || quietly autoreconf --install "$root"
}

# configure_folder FOLDER ARGUMENT...: configures, unless that was done with the same arguments and libraries.
configure_folder() {
    local folder=$1 wanted
    shift
    wanted="$* cmocka=$(pkg-config --modversion cmocka 2>/dev/null || true)"
    [[ -f $folder/Makefile && -f $folder/configured-with && $(<"$folder/configured-with") == "$wanted" ]] && return
    say "building in $folder"
    rm -f "$folder/configured-with"
    (cd "$folder" && quietly "$root/configure" "$@" && quietly make clean) || return
    printf '%s\n' "$wanted" >"$folder/configured-with"
}

# prepare FOLDER ARGUMENT...: makes the folder ready for make.
prepare() {
    mkdir -p "$1"
    locked "$root" generate_configure || die "autoreconf failed"
    locked "$1" configure_folder "$@" "${configure_arguments[@]}" || die "configure failed; see $1/config.log"
}

# compile FOLDER [TARGET]...
compile() {
    locked "$1" quietly make -j "$(nproc)" -C "$@" || die "the build in $1 failed"
}

# Brings $build/ringmd up to date, with the GPU kernels wherever there is an nvcc.
build_program() {
    local nvcc
    if cpu_only; then
        prepare "$build" --without-cuda
    elif nvcc=$(find_nvcc); then
        prepare "$build" "NVCC=$(realpath -s "$nvcc")"
    else
        prepare "$build"
    fi
    compile "$build"
}
