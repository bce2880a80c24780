# CLIMSEG_RUN_PATHS(VARIABLE, LIBS)
# Flags that make a program remember the folders that it is linked from, beyond the system's own.
AC_DEFUN([CLIMSEG_RUN_PATHS], [
    $1=
    for flag in $2 $LDFLAGS $(echo ":$LIBRARY_PATH" | sed 's/:/ -L/g'); do
        AS_CASE([$cross_compiling:${flag%/}],
            [yes:* | *:-L/lib | *:-L/lib64 | *:-L/usr/lib | *:-L/usr/lib64 | *:-L/usr/lib/*-linux-gnu | */stubs], [],
            [*:-L/*], [AS_CASE(["$$1 "], [*",${flag@%:@-L} "*], [], [$1="$$1 -Wl,-rpath,${flag@%:@-L}"])])
    done
])

# CLIMSEG_TRY_FLAGS(CFLAGS, LIBS, HEADER, FUNCTION, IF-IT-LINKS)
# Libraries found earlier come first, as they do in the build. One that brings a second MPI links too, but
# crashes at its first call, so it only sets climseg_two_mpis.
AC_DEFUN([CLIMSEG_TRY_FLAGS], [
    climseg_cppflags=$CPPFLAGS climseg_libs=$LIBS
    CLIMSEG_RUN_PATHS([run_paths], [$DEPENDENCY_LIBS $2])
    CPPFLAGS="$DEPENDENCY_CPPFLAGS $1 $CPPFLAGS" LIBS="-Wl,--no-as-needed $DEPENDENCY_LIBS $2 $LIBS$run_paths"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <$3>]],
                                    [[void (*volatile used)(void) = (void (*)(void))$4; return !used;]])], [
        set -- $(climseg_mpis_of ./conftest$EXEEXT)
        AS_IF([test $[#] -gt 1], [climseg_two_mpis="$[1] and $[2]"], [$5])])
    CPPFLAGS=$climseg_cppflags LIBS=$climseg_libs
])

# CLIMSEG_MACRO_VALUE(VARIABLE, HEADER, MACROS)
# What the preprocessor makes of MACROS, without quotes and spaces: "MAJOR . MINOR" gives 2.6.
AC_DEFUN([CLIMSEG_MACRO_VALUE], [
    $1=$(printf '@%:@include <%s>\nclimseg_value %s\n' '$2' '$3' |
        $CPP $DEPENDENCY_CPPFLAGS $CPPFLAGS -P - 2>/dev/null | sed -n 's/^climseg_value//p' | tr -d '" ')
])

# CLIMSEG_MISSING(WHAT, DEBIAN-PACKAGE, OTHER-REMEDY)
# Notes a missing part, so that configure can name them all at once.
AC_DEFUN([CLIMSEG_MISSING], [
    climseg_missing="$climseg_missing
  $1: install $2, or $3"
    climseg_packages="$climseg_packages $2"
])

# CLIMSEG_LIBRARY(KEY, NAME, PKG-CONFIG-MODULES, LIBS, HEADER, FUNCTION, VERSION-MACROS, DEBIAN-PACKAGE,
#                 [OPTIONAL])
# Looks under --with-KEY=DIR alone if that is given. Otherwise it tries $KEY_ROOT and $KEY_DIR, as environment
# modules set them, then pkg-config, then the compiler's own paths. Adds to DEPENDENCY_CPPFLAGS and
# DEPENDENCY_LIBS, and sets KEY_summary. An optional one defines HAVE_KEY, and must be found only if
# --with-KEY names a place.
AC_DEFUN([CLIMSEG_LIBRARY], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [the prefix of $2])], [], [with_$1=yes])
    AC_MSG_CHECKING([for $2])
    $1_summary=no climseg_two_mpis=
    for place in given root dir $3 plain; do
        found_cflags= found_libs="$4" found_prefix= found_where="from the compiler's paths"
        AS_CASE([$place:$with_$1],
            [*:no | given:yes], [continue],
            [given:*], [found_prefix=$with_$1],
            [root:yes], [found_prefix=$[]m4_toupper([$1])_ROOT; test -n "$found_prefix" || continue],
            [dir:yes], [found_prefix=$[]m4_toupper([$1])_DIR; test -n "$found_prefix" || continue],
            [plain:yes], [],
            [*:yes], [
                ${PKG_CONFIG:-false} --exists $place 2>/dev/null || continue
                found_cflags=$($PKG_CONFIG --cflags $place) found_libs=$($PKG_CONFIG --libs $place)
                found_where="from pkg-config ($place)"],
            [continue])
        AS_IF([test -n "$found_prefix"], [
            test -f "$found_prefix/include/$5" || continue
            found_prefix=$(cd "$found_prefix" && pwd)
            found_cflags=-I$found_prefix/include found_where="in $found_prefix"
            for folder in "$found_prefix/lib" "$found_prefix/lib64"; do
                test -d "$folder" || continue
                # By its path, since the folder of an earlier library may hold another copy.
                file=$folder/lib$(echo '$4' | sed 's/^-l//').so
                test ! -f "$file" || found_libs=$file
                found_libs="-L$folder $found_libs"
            done])
        CLIMSEG_TRY_FLAGS([$found_cflags], [$found_libs], [$5], [$6], [$1_summary=])
        test -z "$$1_summary" && break
    done
    AS_IF([test -z "$$1_summary"], [
        DEPENDENCY_CPPFLAGS="$DEPENDENCY_CPPFLAGS $found_cflags" DEPENDENCY_LIBS="$DEPENDENCY_LIBS $found_libs"
        CLIMSEG_MACRO_VALUE([$1_version], [$5], [$7])
        $1_summary="${$1_version:-yes}, $found_where"
        m4_ifval([$9], [AC_DEFINE(m4_toupper([HAVE_$1]), [1], [Whether $2 is there.])])
    ], [test -n "$climseg_two_mpis"], [
        AC_MSG_RESULT([built for another MPI])
        AC_MSG_ERROR([this $2 was built for another MPI: a program would load both $climseg_two_mpis.
Give --with-$1=DIR one that was built with $MPICC, or set MPICC to the mpicc that built it.])
    ], [m4_ifval([$9], [test "$with_$1" != yes && test "$with_$1" != no], [true])],
       [CLIMSEG_MISSING([$2], [$8], [give its prefix with --with-$1=DIR])])
    AC_MSG_RESULT([$$1_summary])
])
