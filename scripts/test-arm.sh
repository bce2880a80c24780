#!/bin/bash
# Cross-compiles for aarch64 in build-arm/, and compares the back ends under qemu-user. It needs Debian's
# gcc-aarch64-linux-gnu and qemu-user, and no root. The emulator says nothing about speed.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"
root=$TOOLS/arm64 triplet=aarch64-linux-gnu

# Arm's packages are only unpacked, as several cannot be installed beside the host's.
if [[ ! -f $root/.unpacked ]]; then
    mkdir -p "$root"/apt/{lists,archives}/partial
    touch "$root/apt/status"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$root/apt"
        -o Dir::State::status="$root/apt/status" -o Dir::Cache="$root/apt" -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update || true
    "${apt[@]}" install --yes --download-only --no-install-recommends libmpich-dev libhdf5-mpich-dev libnetcdf-dev \
        libdnnl-dev libpng-dev libtiff-dev libyaml-dev libdeflate-dev libjansson-dev libzip-dev libcairo2-dev \
        libssl-dev libcmocka-dev
    find "$root/apt/archives" -name '*.deb' -exec dpkg-deb --extract {} "$root" \;
    find "$root" -type l -lname '/*' -printf '%l\0%p\0' | xargs -0 -n 2 sh -c "ln -sfn \"$root\$0\" \"\$1\""
    touch "$root/.unpacked"
fi

libraries=$root/usr/lib/$triplet
build "$TREE/build-arm" --host=$triplet --enable-werror --without-cuda --with-hdf5="$libraries/hdf5/mpich" \
    CC="$triplet-gcc --sysroot=$root" CFLAGS=-O2 CPPFLAGS="-I$root/usr/include/$triplet/mpich" \
    LDFLAGS="-L$libraries -Wl,-rpath-link,$libraries:$root/lib/$triplet" LIBS=-lmpich
export QEMU_LD_PREFIX=$root
qemu-aarch64 "$TREE/build-arm/climseg-train" --dry-run | grep '^Backend: cpu (NEON'
check "$TREE/build-arm" LOG_COMPILER=qemu-aarch64 check_PROGRAMS="$(echo tests/engine/test_{operations,peer,shares})" \
    TESTS="$(echo tests/engine/test_{operations,peer,shares})"
