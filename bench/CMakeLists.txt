find_package(benchmark REQUIRED)

set(sources history_sweeps.cpp lsf_sweeps.cpp memory_sweeps.cpp priority_sweeps.cpp slot_sweeps.cpp)
add_executable(fairwarp_sweeps ${sources})
target_link_libraries(fairwarp_sweeps PRIVATE fairwarp_bench_cases fairwarp_scheduler fairwarp_cuda
                                              benchmark::benchmark_main)

# It brings its own cuda back end, in place of fairwarp_cuda.
add_executable(fairwarp_host_share host_share.cpp)
target_link_libraries(fairwarp_host_share PRIVATE fairwarp_apps)
