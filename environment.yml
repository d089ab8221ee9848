# What `make demo` and `make test` need, for a Linux that is not Debian or one of its derivatives.
name: llscope
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Any version from 18 to 22 will do, if all of these have the same.
  - llvmdev=22
  - llvm-tools=22
  - clang=22
  - clangxx=22
  - lld=22
  - compiler-rt=22
  - binutils
  - cmake>=3.20
  - make
  - ninja
  - libsqlite
  - libutf8proc
  - libxml2-devel
  - protobuf-c
  - xxhash
  - zlib
  - zstd
  # Only the report needs this.
  - nodejs>=20
  # Only the tests need these.
  - ccache
  - cmocka
  - gcc
  - gdb
  - git
  - groff
  - gxx
  - llvm-openmp
  - openssl
  - patch
  - pip
  - pkgconf
  - python>=3.11
  - setuptools
  - wheel
