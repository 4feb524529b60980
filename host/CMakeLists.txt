find_package(absl REQUIRED)
find_package(Iconv REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)

# Its target has a namespace only from 0.8 on.
set(yaml_cpp $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(fairwarp_host STATIC ${sources})
target_link_libraries(
  fairwarp_host
  PUBLIC fairwarp_kernels absl::flat_hash_map absl::inlined_vector absl::time fmt::fmt
  PRIVATE absl::strings Iconv::Iconv nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus
          ${yaml_cpp} ZLIB::ZLIB)
