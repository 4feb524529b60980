# All of libfairwarp but its choice of cuda back end. The command and the tests link this.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fairwarp_engine STATIC ${sources})
target_include_directories(fairwarp_engine PUBLIC include)
target_compile_definitions(fairwarp_engine PRIVATE FAIRWARP_VERSION="${PROJECT_VERSION}")
target_link_libraries(fairwarp_engine PUBLIC fairwarp_scheduler)
# It opens namespaces for the C functions, which must not reach the other files.
set_source_files_properties(c_interface.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(NOT FAIRWARP_LIBRARY)
  return()
endif()

add_library(fairwarp_library SHARED $<TARGET_OBJECTS:fairwarp_engine>)
add_library(fairwarp::fairwarp ALIAS fairwarp_library)
target_link_libraries(fairwarp_library PRIVATE fairwarp_engine fairwarp_cuda)
target_include_directories(fairwarp_library
                           INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# Hidden visibility alone would still export the standard library's templates.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(fairwarp_library PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
# The soname's number follows fairwarp.h, which only ever grows, and not the release.
set_target_properties(
  fairwarp_library
  PROPERTIES OUTPUT_NAME fairwarp
             EXPORT_NAME fairwarp
             SOVERSION 1
             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
             LINK_DEPENDS ${exports})
