add_library(test_deferred STATIC deferred_backend.c packed_memory.c)
target_link_libraries(test_deferred PUBLIC hs_kernels)

add_library(test_oracle STATIC oracle.c samples.c)
target_link_libraries(test_oracle PUBLIC hs_base PkgConfig::CHECK PkgConfig::MPFR)

find_package(ZLIB REQUIRED)
add_library(test_streams STATIC streams.c)
target_link_libraries(test_streams PUBLIC test_oracle PkgConfig::DEFLATE ZLIB::ZLIB)

add_library(test_kernel_suite STATIC rig.c test_fir.c test_iir.c test_integers.c test_memory.c test_pointwise.c test_rolling.c test_spectra.c
    test_histogram.c test_order.c test_sums.c test_taper.c test_trend.c test_weights.c)
target_link_libraries(test_kernel_suite PUBLIC test_oracle hs_kernels)
target_sources(test_kernel_suite PRIVATE test_decode.c)
target_link_libraries(test_kernel_suite PUBLIC test_streams)

h5sweep_check(inflate SOURCES test_inflate.c USES test_streams)
h5sweep_check(totals SOURCES test_totals.c USES test_oracle hs_kernels)
h5sweep_check(fft SOURCES test_fft.c USES test_oracle hs_kernels)
h5sweep_check(deferred_backend SOURCES test_deferred_backend.c USES test_deferred)
if(H5SWEEP_HAS_CUDA)
    h5sweep_check(spares SOURCES test_spares.c USES hs_kernels)
    target_include_directories(test_spares SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
endif()
foreach(backend portable avx2 avx512 deferred gpu)
    h5sweep_check(kernels_${backend} SOURCES test_kernels.c USES test_kernel_suite test_deferred)
    target_compile_definitions(test_kernels_${backend} PRIVATE BACKEND="${backend}")
endforeach()
set_tests_properties(kernels_gpu PROPERTIES LABELS gpu)
