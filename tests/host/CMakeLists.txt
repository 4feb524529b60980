find_package(ZLIB REQUIRED)

set(sources
    files/whole_file_test.cpp
    generator_test.cpp
    settings/key_table_test.cpp
    workload/history_test.cpp
    workload/load_workload_test.cpp
    text/line_reader_test.cpp
    text/slurm_text_test.cpp
    formats/swf_test.cpp)
fairwarp_test(host_tests LABEL host SOURCES ${sources}
              LIBRARIES fairwarp_host fairwarp_cuda ZLIB::ZLIB)
add_subdirectory(formats/slurm/machine)
add_subdirectory(formats/slurm/queue)
add_subdirectory(formats/slurm/accounting)
