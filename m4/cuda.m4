# CLIMSEG_CUDA_PART(VARIABLE, GIVEN, HEADER, OTHER-PREFIXES)
# Sets VARIABLE to the folder that holds HEADER, or to nothing, and VARIABLE_libraries to the folder of
# libraries beside it. GIVEN is the option's value: a prefix, yes or no.
AC_DEFUN([CLIMSEG_CUDA_PART], [
    $1= $1_libraries=
    AS_CASE([$2], [no], [cuda_prefixes=], [yes], [cuda_prefixes="$4 $cuda_prefix /usr /usr/local"],
            [cuda_prefixes=$2])
    for cuda_place in $cuda_prefixes; do
        for cuda_folder in "$cuda_place/include" "$cuda_place"/include/*-linux-gnu "$cuda_place"/targets/*/include; do
            test -f "$cuda_folder/$3" || continue
            $1=$(cd "$cuda_folder" && pwd)
            for cuda_folder in "$$1/../lib" "$$1/../lib64"; do
                test -d "$cuda_folder" && $1_libraries=$(cd "$cuda_folder" && pwd)
            done
            AS_CASE([$$1], [/usr/include*], [], [CUDA_CPPFLAGS="$CUDA_CPPFLAGS -isystem $$1"])
            break 2
        done
    done
])

# CLIMSEG_CUDA_TRY(HEADER, CONDITION, IF-NOT)
AC_DEFUN([CLIMSEG_CUDA_TRY], [
    cuda_cppflags=$CPPFLAGS CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS"
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <$1>
        _Static_assert($2, "too old");]])], [], [$3])
    CPPFLAGS=$cuda_cppflags
])

# CLIMSEG_CUDA_CODE: turns CUDA_ARCHS into nvcc's flags, and tries them. By default there is machine code for
# A100 and H100, and PTX from which the driver makes that for any other chip that the toolkit knows.
AC_DEFUN([CLIMSEG_CUDA_CODE], [
    AS_IF([test -n "$CUDA_ARCHS"], [
        for cuda_arch in $CUDA_ARCHS; do
            CUDA_CODE="$CUDA_CODE -gencode=arch=compute_$cuda_arch,code=\\\"sm_$cuda_arch,compute_$cuda_arch\\\""
        done
        cuda_code_summary="for $CUDA_ARCHS"
    ], [
        cuda_oldest=$("$NVCC" --list-gpu-arch 2>/dev/null | grep -x 'compute_7.' | sort | head -n 1)
        CUDA_CODE='-gencode=arch=compute_80,code=\"sm_80,sm_90,compute_80\"'
        test -n "$cuda_oldest" && CUDA_CODE="$CUDA_CODE -gencode=arch=$cuda_oldest,code=$cuda_oldest"
        cuda_code_summary="for sm_80 and sm_90, with PTX"
    ])
    echo '@%:@include <cuda_bf16.h>
        __global__ void kernel(const __grid_constant__ int value) {}' >conftest.cu
    AS_IF([eval "\"\$NVCC\" $NVCCFLAGS $CUDA_CODE -fatbin -o conftest.fatbin conftest.cu" >&AS_MESSAGE_LOG_FD 2>&1],
          [], [cuda_lacks="$NVCC cannot compile (it needs a g++ that it supports; see config.log)"])
    rm -f conftest.cu conftest.fatbin
])

# CLIMSEG_CUDA: finds nvcc and the headers of CUDA, cuDNN and NCCL. No library is linked: the programs load
# them when they first need a GPU. Sets the conditionals HAVE_CUDA and HAVE_NCCL, CUDA_CPPFLAGS and
# cuda_summary.
AC_DEFUN([CLIMSEG_CUDA], [
    AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda=yes|no|check|DIR],
        [the GPU back end; DIR is the CUDA toolkit @<:@check@:>@])], [], [with_cuda=check])
    AC_ARG_WITH([cudnn], [AS_HELP_STRING([--with-cudnn=DIR], [the prefix of cuDNN])], [], [with_cudnn=yes])
    AC_ARG_WITH([nccl], [AS_HELP_STRING([--with-nccl=no|DIR], [the prefix of NCCL])], [], [with_nccl=yes])
    AC_ARG_VAR([NVCC], [the CUDA compiler])
    AC_ARG_VAR([NVCCFLAGS], [its flags, such as -ccbin g++-12])
    AC_ARG_VAR([CUDA_ARCHS], [compute capabilities to compile for, such as "70 90"])
    AC_MSG_CHECKING([for CUDA])
    cuda_lacks= cuda_nccl= CUDA_CPPFLAGS= CUDA_CODE=
    AS_CASE([$with_cuda],
        [no], [cuda_lacks="not wanted"],
        [yes | check], [
            for cuda_nvcc in "$NVCC" "${CUDA_HOME:+$CUDA_HOME/bin/nvcc}" nvcc /usr/local/cuda/bin/nvcc; do
                NVCC=$(command -v "$cuda_nvcc") && break
            done],
        [NVCC=$(cd "$with_cuda" 2>/dev/null && echo "$PWD/bin/nvcc")])
    AS_IF([test -z "$cuda_lacks" && test ! -x "$NVCC"],
          [cuda_lacks="no nvcc; load the CUDA module, or give --with-cuda=DIR"])

    AS_IF([test -z "$cuda_lacks"], [
        cuda_prefix=$(dirname "$(dirname "$(readlink -f "$NVCC")")")
        BIN2C=$(PATH=$cuda_prefix/bin:$PATH command -v bin2c) || cuda_lacks="the toolkit has no bin2c"
        CLIMSEG_CUDA_PART([cuda_cudnn], [$with_cudnn], [cudnn.h], [$CUDNN_ROOT $CUDNN_HOME $CUDNN_DIR])
        CLIMSEG_CUDA_PART([cuda_nccl], [$with_nccl], [nccl.h], [$NCCL_ROOT $NCCL_HOME $NCCL_DIR])
        CLIMSEG_CUDA_PART([cuda_toolkit], [yes], [cuda.h], [])
        test -n "$cuda_cudnn" || cuda_lacks="no cudnn.h; load the cuDNN module, or give --with-cudnn=DIR"])
    AS_IF([test -z "$cuda_lacks"], [
        CLIMSEG_CUDA_TRY([cudnn.h], [CUDNN_VERSION >= 90200],
                         [cuda_lacks="cuDNN 9.2 or later is needed; give --with-cudnn=DIR"])
        CLIMSEG_CUDA_TRY([cuda.h], [CUDA_VERSION >= 12000],
                         [cuda_lacks="CUDA 12 or later is needed; give --with-cuda=DIR"])
        AS_IF([test -n "$cuda_nccl"], [CLIMSEG_CUDA_TRY([nccl.h], [NCCL_VERSION_CODE >= 2700], [cuda_nccl=])])])
    AS_IF([test -z "$cuda_lacks"], [CLIMSEG_CUDA_CODE])

    AS_IF([test -z "$cuda_lacks"], [
        cuda_version=$("$NVCC" --version | sed -n 's/.*release \(@<:@0-9.@:>@*\).*/\1/p')
        cuda_summary="$cuda_version in $cuda_prefix, $cuda_code_summary"
        AC_DEFINE([HAVE_CUDA], [1], [Define to 1 if the GPU back end is built.])
        AC_DEFINE_UNQUOTED([CUDA_ARCHS], ["$CUDA_ARCHS"], [The chips that were asked for, if any.])
        AC_DEFINE_UNQUOTED([CS_CUDNN_FOLDER], ["$cuda_cudnn_libraries"], [Where to look for cuDNN last.])
        AS_IF([test -n "$cuda_nccl"], [
            cuda_summary="$cuda_summary; cuDNN and NCCL"
            AC_DEFINE([HAVE_NCCL], [1], [Define to 1 if NCCL's header was found.])
            AC_DEFINE_UNQUOTED([CS_NCCL_FOLDER], ["$cuda_nccl_libraries"], [Where to look for NCCL last.])
        ], [
            cuda_summary="$cuda_summary; cuDNN, but no NCCL (--with-nccl=DIR)"
            AS_CASE([$with_nccl], [yes | no], [], [AC_MSG_ERROR([--with-nccl=$with_nccl: no usable nccl.h])])])
    ], [
        cuda_summary="no ($cuda_lacks)" CUDA_CPPFLAGS=])
    AC_MSG_RESULT([$cuda_summary])
    AS_CASE([$with_cuda:$cuda_lacks], [*: | no:* | check:*], [], [AC_MSG_ERROR([--with-cuda: $cuda_lacks])])

    AC_SUBST([BIN2C])
    AC_SUBST([CUDA_CODE])
    AC_SUBST([CUDA_CPPFLAGS])
    AM_CONDITIONAL([HAVE_CUDA], [test -z "$cuda_lacks"])
    AM_CONDITIONAL([HAVE_NCCL], [test -z "$cuda_lacks" && test -n "$cuda_nccl"])
])
