# rattler-build build --recipe packaging/recipe.yaml --channel conda-forge
context:
  version: 0.1.0

package:
  name: climseg
  version: ${{ version }}

source:
  path: ..

build:
  string: mpi_${{ mpi }}_h${{ hash }}_0
  script:
    - autoreconf --install
    - mkdir conda-build && cd conda-build
    - ../configure --prefix="$PREFIX" MPICC="$PREFIX/bin/mpicc" MAGICS_ROOT="$PREFIX/share/climseg"
    - make -j "$CPU_COUNT"
    - make install
    # Natural Earth's land, in the public domain. Magics itself cannot be installed beside this HDF5.
    - cd "$BUILD_PREFIX" && cp --parents share/magics/{50,110}m/ne_*_land.shp "$PREFIX/share/climseg"

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - autoconf
    - automake
    - magics <5
    - make
    - pkg-config
    - protobuf-c
  host:
    - ${{ mpi }}
    - hdf5 * mpi_${{ mpi }}_*
    - libnetcdf
    - onednn * omp*
    - libgomp
    - libpng
    - libtiff
    - yaml
    - libdeflate
    - zstd
    - blosc
    - jansson
    - libzip
    - protobuf-c
    - eccodes
    - cairo
    - libcurl
    - openssl
    - zlib
  run:
    - onednn * omp*

tests:
  - script:
      - $PREFIX/share/climseg/first-run.sh
      - jq --exit-status '.iou[1] >= 0.6 and .iou[2] >= 0.6' quickstart/iou.json
    requirements:
      run:
        - jq

about:
  summary: Finds tropical cyclones and atmospheric rivers in climate data
