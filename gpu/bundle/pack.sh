#!/bin/bash
# Packs the built programs, the GPU tests and their libraries into one archive that runs from any folder.
# `make gpu-bundle` calls it in the build folder: pack.sh SOURCE MPIEXEC ARCHIVE
set -euo pipefail

source=$1 launcher=$(readlink -f "$(command -v "$2")") archive=$3
readonly MOST_MIB=50

for tool in patchelf xz; do
    command -v "$tool" >/dev/null || {
        echo "$0: error: $tool is not installed; on Debian, install patchelf and xz-utils" >&2
        exit 1
    }
done
proxy=$(dirname "$launcher")/hydra_pmi_proxy
[[ -x $proxy ]] || {
    echo "$0: error: $launcher is not MPICH's launcher; the bundle needs a build on MPICH" >&2
    exit 1
}

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
top=$stage/climseg-gpu
mkdir -p "$top"/{bin,lib,peer,standin}
cp climseg-{data,eval,events,predict,train} tests/gpu/test_{nccl,ranks,steps} "$proxy" "$top/bin"
cp "$launcher" "$top/bin/mpiexec"
cp tests/gpu/standin/libcuda.so.1 "$top/standin"
ln -s libcuda.so.1 "$top/standin/libcudnn.so.9"
ln -s libcuda.so.1 "$top/standin/libnccl.so.2"
cp "$source"/tests/peer/{cgnet,deeplab,tiramisu,time_step}.py "$top/peer"
cp "$source"/gpu/bundle/{compare,same_scores}.py "$top/peer"
cp "$source"/gpu/bundle/{run,stages}.sh "$top"

# The C and C++ runtimes must be the target's own, since its driver is built on them.
system='^(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util|stdc\+\+|gcc_s)\.so.*)$'
ldd "$top"/bin/* | awk '$2 == "=>" { print $1, $3 }' | sort -u | while read -r name path; do
    [[ ${name##*/} =~ $system ]] || cp "$path" "$top/lib/$name"
done

strip --strip-debug "$top"/bin/* "$top/standin/libcuda.so.1"
# A path of their own keeps these libraries from Python and NVIDIA's tools, as LD_LIBRARY_PATH would not.
for file in "$top"/bin/* "$top"/lib/* "$top/standin/libcuda.so.1"; do
    # shellcheck disable=SC2016 # the loader expands it
    patchelf --set-rpath '$ORIGIN/../lib' "$file"
done

tar --create --directory "$stage" --owner=0 --group=0 --sort=name climseg-gpu | xz -T0 -3 >"$stage/archive"
mib=$((($(stat --format=%s "$stage/archive") + 1048575) / 1048576))
((mib <= MOST_MIB)) || {
    echo "$0: error: the bundle takes $mib MiB, and the limit is $MOST_MIB" >&2
    exit 1
}
mv "$stage/archive" "$archive"
echo "$archive: $mib MiB. On the GPU machine: tar xf $archive && climseg-gpu/run.sh"
echo "Where xz is not installed, unpack it with: python3 -m tarfile -e $archive"
