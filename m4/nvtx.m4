# CLIMSEG_NVTX: finds the NVTX 3 headers, which need no library and no CUDA. The CUDA toolkit and Nsight
# Systems each hold a copy. Sets NVTX_CPPFLAGS and nvtx_summary.
AC_DEFUN([CLIMSEG_NVTX], [
    AC_ARG_WITH([nvtx], [AS_HELP_STRING([--with-nvtx=yes|no|check|DIR],
        [ranges for Nsight Systems; DIR has include/nvtx3 @<:@check@:>@])], [], [with_nvtx=check])
    AC_MSG_CHECKING([for NVTX])
    nvtx_summary=no
    AS_CASE([$with_nvtx],
        [no], [nvtx_places=],
        [yes | check], [
            nsys_folder=$(dirname "$(readlink -f "$(command -v nsys)" 2>/dev/null)")
            nvcc_folder=$(dirname "$(readlink -f "$(command -v nvcc)" 2>/dev/null)")
            nvtx_places="$nsys_folder/nvtx $nsys_folder/../target-linux-*/nvtx $with_cuda $CUDA_HOME
                $nvcc_folder/.. /usr/local/cuda /usr"],
        [nvtx_places=$with_nvtx])
    for nvtx_prefix in $nvtx_places; do
        test -f "$nvtx_prefix/include/nvtx3/nvToolsExt.h" || continue
        nvtx_summary=$(cd "$nvtx_prefix/include/nvtx3" && pwd -P)
        NVTX_CPPFLAGS="-idirafter ${nvtx_summary%/*}"
        AC_DEFINE([HAVE_NVTX], [1], [Define to 1 if the NVTX 3 headers were found.])
        break
    done
    AC_SUBST([NVTX_CPPFLAGS])
    AC_MSG_RESULT([$nvtx_summary])
    AS_CASE([$nvtx_summary:$with_nvtx],
        [no:no], [],
        [no:check], [nvtx_summary="no; put nsys on the PATH, or give --with-nvtx=DIR"],
        [no:*], [AC_MSG_ERROR([no include/nvtx3/nvToolsExt.h; put nsys on the PATH, or give --with-nvtx=DIR])])
])
