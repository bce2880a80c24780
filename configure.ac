AC_PREREQ([2.69])
AC_INIT([climseg], [0.1.0])
AC_CONFIG_SRCDIR([src/net/graph.h])
AC_CONFIG_AUX_DIR([autotools])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_OPENMP
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([MPI], [mpich])
PKG_CHECK_MODULES([HDF5], [hdf5-mpich])
PKG_CHECK_MODULES([SUPPORT], [libpng libtiff-4 yaml-0.1 libcjson zlib libdeflate])
PKG_CHECK_MODULES([CMOCKA], [cmocka])
AC_SUBST([DEPENDENCY_CPPFLAGS], ["$MPI_CFLAGS $HDF5_CFLAGS $SUPPORT_CFLAGS"])
AC_SUBST([DEPENDENCY_LIBS], ["$HDF5_LIBS -lnetcdf -lmpich $SUPPORT_LIBS -ldnnl -lm -ldl"])

AC_PATH_PROGS([MPIEXEC], [mpiexec.mpich mpiexec], [mpiexec])

CLIMSEG_CUDA

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
