AC_PREREQ([2.69])
AC_INIT([climseg], [0.1.0])
AC_CONFIG_SRCDIR([core/net/graph.h])
AC_CONFIG_AUX_DIR([autotools])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# Autoconf clears away core dumps with `rm -f core`, which fails on the folder of that name.
rm () {
    for climseg_name; do
        shift
        test "$climseg_name" = core || set -- "$@" "$climseg_name"
    done
    command rm "$@"
}

AC_PROG_CC
AC_PROG_CPP
: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB
AC_PATH_TOOL([PKG_CONFIG], [pkg-config])
AC_CHECK_TOOL([NM], [nm], [false])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make the compiler's warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR_CFLAGS=-Werror])
AC_SUBST([WERROR_CFLAGS])

AC_OPENMP
AS_IF([test "$ac_cv_prog_c_openmp" = unsupported || test "$enable_openmp" = no],
      [CLIMSEG_MISSING([OpenMP], [gcc], [set CC to a compiler that has it])])

# The parallel HDF5 comes before netCDF, whose flags may lead to a serial one.
CLIMSEG_MPI
CLIMSEG_LIBRARY([hdf5], [parallel HDF5], [hdf5-mpich hdf5-openmpi hdf5], [-lhdf5], [hdf5.h], [H5Pset_fapl_mpio],
                [H5_VERS_MAJOR . H5_VERS_MINOR . H5_VERS_RELEASE], [libhdf5-mpich-dev])
CLIMSEG_LIBRARY([netcdf], [netCDF-C], [netcdf], [-lnetcdf], [netcdf.h], [nc_def_var_deflate], [],
                [libnetcdf-dev])
CLIMSEG_LIBRARY([dnnl], [oneDNN], [], [-ldnnl], [dnnl.h], [dnnl_primitive_execute],
                [DNNL_VERSION_MAJOR . DNNL_VERSION_MINOR . DNNL_VERSION_PATCH], [libdnnl-dev])
AS_CASE([$dnnl_version], [0.* | 1.* | 2.@<:@0-5@:>@.*],
        [CLIMSEG_MISSING([oneDNN 2.6 or later (not $dnnl_version)], [libdnnl-dev], [give --with-dnnl=DIR])])
CLIMSEG_LIBRARY([png], [libpng], [libpng], [-lpng], [png.h], [png_create_write_struct],
                [PNG_LIBPNG_VER_STRING], [libpng-dev])
CLIMSEG_LIBRARY([cairo], [cairo], [], [-lcairo], [cairo/cairo.h], [cairo_show_text], [], [libcairo2-dev])
CLIMSEG_LIBRARY([tiff], [libtiff], [libtiff-4], [-ltiff], [tiffio.h], [TIFFOpen], [], [libtiff-dev])
CLIMSEG_LIBRARY([yaml], [libyaml], [yaml-0.1], [-lyaml], [yaml.h], [yaml_parser_parse], [], [libyaml-dev])
CLIMSEG_LIBRARY([deflate], [libdeflate], [libdeflate], [-ldeflate], [libdeflate.h],
                [libdeflate_alloc_decompressor], [LIBDEFLATE_VERSION_STRING], [libdeflate-dev])
CLIMSEG_LIBRARY([jansson], [Jansson], [jansson], [-ljansson], [jansson.h], [json_loadb], [JANSSON_VERSION],
                [libjansson-dev])
CLIMSEG_LIBRARY([zip], [libzip], [libzip], [-lzip], [zip.h], [zip_open_from_source], [LIBZIP_VERSION], [libzip-dev])

# Only climseg-model links these.
climseg_common_libs=$DEPENDENCY_LIBS
CLIMSEG_LIBRARY([curl], [libcurl], [libcurl], [-lcurl], [curl/curl.h], [curl_easy_perform], [LIBCURL_VERSION],
                [libcurl4-openssl-dev])
CLIMSEG_LIBRARY([crypto], [libcrypto], [libcrypto], [-lcrypto], [openssl/sha.h], [SHA256], [], [libssl-dev])
AC_SUBST([FETCH_LIBS], ["${DEPENDENCY_LIBS@%:@"$climseg_common_libs"}"])
DEPENDENCY_LIBS=$climseg_common_libs

CLIMSEG_LIBRARY([zstd], [Zstandard], [libzstd], [-lzstd], [zstd.h], [ZSTD_decompress],
                [ZSTD_VERSION_MAJOR . ZSTD_VERSION_MINOR . ZSTD_VERSION_RELEASE], [libzstd-dev], [optional])
CLIMSEG_LIBRARY([blosc], [Blosc], [blosc], [-lblosc], [blosc.h], [blosc_cbuffer_validate],
                [BLOSC_VERSION_STRING], [libblosc-dev], [optional])
CLIMSEG_LIBRARY([eccodes], [ecCodes], [], [-leccodes], [eccodes.h], [codes_handle_new_from_message],
                [ECCODES_VERSION_STR], [libeccodes-dev], [optional])
AS_IF([test "$eccodes_summary" = no], [eccodes_summary='no; GRIB files need libeccodes-dev'])
AC_ARG_ENABLE([zarr], [AS_HELP_STRING([--disable-zarr], [refuse Zarr stores])], [], [enable_zarr=yes])
AS_IF([test "$enable_zarr" = yes], [AC_DEFINE([WITH_ZARR], [1], [Whether Zarr stores are read.])])
# ONNX needs protobuf-c's compiler as well as its library.
AC_ARG_VAR([PROTOC_C], [protobuf-c's compiler])
AC_PATH_PROG([PROTOC_C], [protoc-c], [], [${with_protobuf_c:+$with_protobuf_c/bin:}$PATH])
# conda-forge's has only a plugin, for the protoc beside it.
AS_IF([test -z "$PROTOC_C"], [
    AC_PATH_PROG([protoc_plugin], [protoc-gen-c], [], [${with_protobuf_c:+$with_protobuf_c/bin:}$PATH])
    AS_IF([test -x "${protoc_plugin%-gen-c}"], [PROTOC_C="${protoc_plugin%-gen-c} --plugin=$protoc_plugin"])])
AS_IF([test -z "$PROTOC_C" && test "$with_protobuf_c" != no], [
    AS_IF([test "${with_protobuf_c:-yes}" != yes],
          [CLIMSEG_MISSING([protoc-c], [protobuf-c-compiler], [set PROTOC_C])])
    with_protobuf_c=no])
CLIMSEG_LIBRARY([protobuf_c], [protobuf-c], [libprotobuf-c], [-lprotobuf-c], [protobuf-c/protobuf-c.h],
                [protobuf_c_message_unpack], [PROTOBUF_C_VERSION], [libprotobuf-c-dev], [optional])
AM_CONDITIONAL([HAVE_PROTOBUF_C], [test "$protobuf_c_summary" != no])
AS_IF([test "$protobuf_c_summary" = no],
      [protobuf_c_summary='no; ONNX files need libprotobuf-c-dev and protobuf-c-compiler'])
CLIMSEG_RUN_PATHS([run_paths], [$DEPENDENCY_LIBS $FETCH_LIBS])
AC_SUBST([DEPENDENCY_CPPFLAGS])
AC_SUBST([DEPENDENCY_LIBS], ["$DEPENDENCY_LIBS -lm -ldl$run_paths"])

AC_ARG_VAR([MAGICS_ROOT], [the prefix of Magics, whose share/magics has the coastlines])
AC_DEFINE_UNQUOTED([MAPS_PREFIX], ["${MAGICS_ROOT:-/usr}"], [Where to look for coastlines before /usr.])

AS_IF([test -n "$climseg_missing"], [AC_MSG_ERROR([these were not found (config.log says why):$climseg_missing
On Debian: apt-get install$climseg_packages])])

AC_ARG_VAR([CMOCKA_LIBS], [linker flags for cmocka, which the tests use])
: "${CMOCKA_LIBS:=-lcmocka}"
AC_CHECK_HEADER([cmocka.h], [cmocka_summary=yes], [cmocka_summary='no; `make check` needs libcmocka-dev'], [
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
])

CLIMSEG_CUDA
CLIMSEG_NVTX

# A program that cannot run here cannot print its man page.
AM_CONDITIONAL([MAN_PAGES], [test "$cross_compiling" = no])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

cat <<SUMMARY

$PACKAGE_STRING will be built with

  compiler    $CC $CFLAGS
  OpenMP      ${OPENMP_CFLAGS:-yes}
  MPI         $mpi_summary
  launcher    $MPIEXEC
  HDF5        $hdf5_summary
  netCDF      $netcdf_summary
  Zstandard   $zstd_summary
  Blosc       $blosc_summary
  Zarr        $enable_zarr
  ecCodes     $eccodes_summary
  protobuf-c  $protobuf_c_summary
  oneDNN      $dnnl_summary
  CUDA        $cuda_summary
  NVTX        $nvtx_summary
  cmocka      $cmocka_summary
  prefix      $prefix

SUMMARY
