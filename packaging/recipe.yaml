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
    - ../configure --prefix="$PREFIX" MPICC="$PREFIX/bin/mpicc" MAGICS_ROOT="$PREFIX"
    - make -j "$CPU_COUNT"
    - make install

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - autoconf
    - automake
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
    # Its coastlines
    - magics <5

tests:
  - script:
      - $PREFIX/share/climseg/first-run.sh
      - jq --exit-status '.iou[1] >= 0.6 and .iou[2] >= 0.6' quickstart/iou.json
    requirements:
      run:
        - jq

about:
  summary: Finds tropical cyclones and atmospheric rivers in climate data
