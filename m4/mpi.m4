# CLIMSEG_MPI: takes MPI from the compiler itself (CC=mpicc, Cray's cc), or else from the flags that the
# mpicc wrapper would add. Sets MPIEXEC to that library's launcher, and mpi_summary.
AC_DEFUN([CLIMSEG_MPI], [
    AC_ARG_VAR([MPICC], [MPI's compiler wrapper, which is only asked for its flags])
    AC_ARG_VAR([MPIEXEC], [MPI's launcher, for the tests])
    # Prints the MPI libraries that a program would load. One that is not found counts too.
    climseg_mpis_of () {
        test "$cross_compiling" = yes || ldd "$[1]" 2>/dev/null | while read -r name arrow path rest; do
            AS_CASE([$name:$path],
                [libmpi*:not], [echo "$name"],
                [*mpi*:/*], [$NM -D --defined-only "$path" 2>/dev/null | grep -q ' PMPI_Comm_dup' && echo "$path"])
        done
    }
    AC_MSG_CHECKING([for MPI])
    mpi_summary=no
    AS_IF([test -z "$MPICC"], [
        CLIMSEG_TRY_FLAGS([], [], [mpi.h], [MPI_Iallreduce], [mpi_summary="through $CC" MPICC=${CC%% *}])])
    AS_IF([test "$mpi_summary" = no], [
        # On Debian the plain name may lead to Open MPI.
        AS_IF([test -z "$MPICC"], [
            MPICC=$(command -v mpicc)
            AS_CASE([$MPICC], ['' | /usr/bin/mpicc | /bin/mpicc], [MPICC=$(command -v mpicc.mpich || echo mpicc)])])
        mpi_cflags= mpi_libs=
        # Naming the linker's own folders would put them before those of --with-NAME=DIR.
        for flag in $($MPICC -show 2>/dev/null); do
            AS_CASE([$flag],
                [-L/usr/lib | -L/usr/lib64 | -L/usr/lib/*-linux-gnu], [],
                [-I* | -D*], [mpi_cflags="$mpi_cflags $flag"],
                [-L* | -l* | -Wl,*], [mpi_libs="$mpi_libs $flag"])
        done
        CLIMSEG_TRY_FLAGS([$mpi_cflags], [$mpi_libs], [mpi.h], [MPI_Iallreduce], [
            mpi_summary="from $MPICC" DEPENDENCY_CPPFLAGS=$mpi_cflags DEPENDENCY_LIBS=$mpi_libs])])
    AS_IF([test "$mpi_summary" = no], [
        CLIMSEG_MISSING([MPI], [libmpich-dev], [load its module, or set MPICC=DIR/bin/mpicc])
    ], [
        CLIMSEG_MACRO_VALUE([mpi_version], [mpi.h], [MPICH_VERSION])
        AS_CASE([$mpi_version], [MPICH_VERSION], [], [mpi_summary="MPICH $mpi_version, $mpi_summary"])
        CLIMSEG_MACRO_VALUE([mpi_version], [mpi.h], [OMPI_MAJOR_VERSION . OMPI_MINOR_VERSION . OMPI_RELEASE_VERSION])
        AS_CASE([$mpi_version], [OMPI*], [], [mpi_summary="Open MPI $mpi_version, $mpi_summary"])])
    AC_MSG_RESULT([$mpi_summary])

    AS_IF([test -z "$MPIEXEC"], [
        AS_CASE([$MPICC], [*mpicc*], [MPIEXEC=$(command -v "$(echo "$MPICC" | sed 's/\(.*\)mpicc/\1mpiexec/')")])
        MPIEXEC=${MPIEXEC:-mpiexec}])
])
