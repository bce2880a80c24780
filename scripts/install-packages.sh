#!/bin/bash
# Installs what is missing of the Debian packages that climseg needs to build, to test, or to lint.
# It fails where it cannot: on another system, and without root or sudo.
set -euo pipefail

build=(gcc libc6-dev make autoconf automake pkgconf mpich libmpich-dev libhdf5-mpich-dev libnetcdf-dev libdnnl-dev
    libpng-dev libtiff-dev libyaml-dev libdeflate-dev libzstd-dev libblosc-dev libjansson-dev libzip-dev
    libprotobuf-c-dev protobuf-c-compiler libeccodes-dev
    libcairo2-dev libssl-dev libplplot-data libmagics++-data) # libnetcdf-dev brings one of the rival packages of libcurl
test=(libcmocka-dev g++ gfortran locales git jq procps iproute2 bsdutils man-db netcdf-bin hdf5-tools patchelf xz-utils
    slurmctld slurmd slurm-client munge libpmix-dev libdw1 chromium fonts-dejavu-core
    python3 python3-pip python3-setuptools python3-wheel python3-numpy python3-scipy python3-h5py python3-netcdf4 python3-xarray python3-pil)
lint=(clang clang-format clang-tidy libomp-dev libclang-rt-dev shellcheck)

case ${1:-} in
build) wanted=("${build[@]}") ;;
test) wanted=("${build[@]}" "${test[@]}") ;;
lint) wanted=("${build[@]}" "${test[@]}" "${lint[@]}") ;;
*)
    echo "usage: $0 build|test|lint" >&2
    exit 2
    ;;
esac
command -v apt-get >/dev/null || exit 1

missing=()
for package in "${wanted[@]}"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
        missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
if ((EUID != 0)); then
    # On a cluster sudo is often there, but not for users.
    if ! sudo --non-interactive true 2>/dev/null && ! [[ -t 0 && " $(id -Gn) " =~ \ (sudo|admin|wheel)\  ]]; then
        echo "Only root can install ${#missing[@]} missing Debian packages, such as ${missing[0]}." >&2
        exit 1
    fi
    as_root=(sudo "${as_root[@]}")
fi

echo "Installing ${missing[*]}"
apt=("${as_root[@]}" apt-get -qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0)
# One unreachable source need not be one of those that hold these packages.
"${apt[@]}" update || true
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
