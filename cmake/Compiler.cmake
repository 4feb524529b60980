# The settings that every target shares, as the interface library fairwarp_options.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# The command and the shared library are linked from the same objects. Since no symbol of theirs can
# be replaced at run time, they are inlined and called as directly as in a plain program.
if((FAIRWARP_LIBRARY OR FAIRWARP_PYTHON) AND NOT DEFINED CMAKE_POSITION_INDEPENDENT_CODE)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
endif()
if(CMAKE_POSITION_INDEPENDENT_CODE)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
endif()

add_library(fairwarp_options INTERFACE)
target_include_directories(fairwarp_options INTERFACE ${PROJECT_SOURCE_DIR})
# Slurm rounds after every operation, so a fused multiply-add would change priorities.
target_compile_options(
  fairwarp_options
  INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-Wall;-Wextra;-Wshadow;-Wconversion>"
            "$<$<COMPILE_LANGUAGE:CXX>:-Wno-sign-conversion;-Wno-missing-field-initializers>")

# g++ 12 sees overlapping copies in `"text" + std::string()`, and reads of an empty std::optional's
# value, where there are none (its bugs 105329 and 80635).
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(fairwarp_options
                         INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict;-Wno-maybe-uninitialized>")
endif()

# clang finds a deprecated call inside libstdc++ 12's std::stable_sort. And `|` between conditions is
# meant: it spares a branch.
target_compile_options(
  fairwarp_options
  INTERFACE "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations;-Wno-bitwise-instead-of-logical>")

# Node bitmaps are counted all the time, and every x86-64 CPU since 2008 has the instruction.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(fairwarp_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-mpopcnt>)
endif()

if(FAIRWARP_SANITIZER STREQUAL "address")
  set(sanitizer_flags -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_definitions(fairwarp_options INTERFACE FAIRWARP_SANITIZES_ADDRESSES)
elseif(FAIRWARP_SANITIZER STREQUAL "thread")
  set(sanitizer_flags -fsanitize=thread)
  target_compile_definitions(fairwarp_options INTERFACE FAIRWARP_SANITIZES_THREADS)
elseif(FAIRWARP_SANITIZER)
  message(FATAL_ERROR "FAIRWARP_SANITIZER is '${FAIRWARP_SANITIZER}'; use address or thread")
endif()
target_compile_options(fairwarp_options INTERFACE ${sanitizer_flags})
target_link_options(fairwarp_options INTERFACE ${sanitizer_flags})
