cmake_minimum_required(VERSION 3.25)
project(
  fairwarp
  VERSION 0.2.0
  DESCRIPTION "The scheduling kernel of a batch system"
  LANGUAGES CXX)

option(FAIRWARP_TESTS "Build the tests and benchmarks" OFF)
set(FAIRWARP_SANITIZER "" CACHE STRING "address (with undefined behaviour), thread, or empty")
option(FAIRWARP_COMMAND "Build the command" ${PROJECT_IS_TOP_LEVEL})
option(FAIRWARP_PYTHON "Build the Python module; pip sets this" OFF)
# The tests link the engine directly, so a build for debugging them needs no shared library.
set(library_default ON)
if(FAIRWARP_TESTS AND CMAKE_BUILD_TYPE STREQUAL "Debug")
  set(library_default OFF)
endif()
option(FAIRWARP_LIBRARY "Build libfairwarp; with the command, also what installs both" ${library_default})

include(cmake/Compiler.cmake)
include(cmake/Cuda.cmake)
include(cmake/InstallBundle.cmake)

# Each layer includes only from those before it.
add_subdirectory(kernels)
add_subdirectory(host)
add_subdirectory(scheduler)
add_subdirectory(apps/library)
if(FAIRWARP_COMMAND)
  add_subdirectory(apps/cli)
endif()
if(FAIRWARP_PYTHON)
  add_subdirectory(python)
endif()
if(FAIRWARP_LIBRARY AND FAIRWARP_COMMAND)
  add_subdirectory(packaging)
endif()

if(FAIRWARP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
