# The back end above its device layer. The tests compile the same files against an emulator.
set(portable_sources
    availability.cpp
    priority_passes.cpp
    stream.cpp
    dynamic_priority.cu
    ensemble.cu
    fair_tree.cu
    maui_passes.cu
    order.cu
    queue.cu
    score.cu
    slice_map.cu
    slot_search.cu
    steered_ensemble.cu
    usage.cu)
list(TRANSFORM portable_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_property(GLOBAL PROPERTY FAIRWARP_CUDA_PORTABLE_SOURCES ${portable_sources})

if(FAIRWARP_CUDA)
  add_library(fairwarp_cuda OBJECT ${portable_sources} device/primitives.cu device/runtime.cu)
  # Slurm rounds after every operation. Kernels call the constexpr parts of the standard library.
  target_compile_options(
    fairwarp_cuda
    PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-fmad=false;--expt-relaxed-constexpr;-lineinfo>"
            "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-ffp-contract=off,-Wall,-Wextra>")
  target_link_libraries(fairwarp_cuda PUBLIC ${FAIRWARP_CUDART} Threads::Threads ${CMAKE_DL_LIBS} rt)
else()
  add_library(fairwarp_cuda OBJECT absent/backend.cpp)
endif()
target_link_libraries(fairwarp_cuda PUBLIC fairwarp_kernels)
