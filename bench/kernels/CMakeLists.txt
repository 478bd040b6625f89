add_executable(bench_kernels decode_works.c main.c signal_works.c works.c)
target_link_libraries(bench_kernels PRIVATE hs_yardsticks hs_kernels)
set_target_properties(bench_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
