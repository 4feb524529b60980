# All that builds fairwarp without root, for any Linux with glibc 2.28 or later. See docs/installing.md.
name: fairwarp
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake >=3.25
  # nvcc 13.0 takes no g++ after 15.
  - gxx_linux-64 =14
  - ninja
  - patchelf >=0.18
  - pip
  - sysroot_linux-64 =2.28
  - cli11
  - fmt
  - libabseil
  # Later versions move and then replace the interface of Boost.Process that Debian 12 has.
  - libboost-devel <1.86
  - libhwy
  - libiconv
  - muparser
  - nlohmann_json
  - nlopt
  - tbb-devel
  - tomlplusplus
  - yaml-cpp
  - zlib
