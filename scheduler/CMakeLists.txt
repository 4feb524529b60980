find_package(absl REQUIRED)
find_package(muparser REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(fairwarp_scheduler STATIC ${sources})
target_link_libraries(
  fairwarp_scheduler
  PUBLIC fairwarp_host absl::btree absl::flat_hash_map absl::flat_hash_set absl::node_hash_map
  PRIVATE absl::strings muparser::muparser)
