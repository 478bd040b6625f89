# Every folder but cpu, cuda and bench may hold a family of kernels, whose files are found by their place.
file(GLOB host_sources CONFIGURE_DEPENDS */*.c)
list(FILTER host_sources EXCLUDE REGEX "/cuda/[^/]*$|/cpu/(panel|tally).c$")
file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/panel.c cpu/tally.c */cpu/*.c)
file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cu */cuda/*.cu)
set(avx512_sources cpu/panel.c iir/cpu/filter_both_ways.c fir/cpu/correlate_by_taps.c fir/cpu/mask_block.c)

h5sweep_layer(kernels SOURCES ${host_sources} cuda/driver.c USES hs_base)

# The CPU's kernels are written once, over the vectors of cpu/vector.h, and compiled for each instruction set.
# -fopenmp-simd honours `#pragma omp simd` and brings no threads.
function(h5sweep_cpu_build name flags)
    add_library(hs_cpu_${name} OBJECT ${ARGN})
    target_link_libraries(hs_cpu_${name} PRIVATE hs_base)
    target_compile_options(hs_cpu_${name} PRIVATE -fopenmp-simd ${flags})
    target_sources(hs_kernels PRIVATE $<TARGET_OBJECTS:hs_cpu_${name}>)
endfunction()

h5sweep_cpu_build(portable "" ${cpu_sources})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    h5sweep_cpu_build(avx2 "-DHS_CPU_AVX2;-mavx2;-mfma" ${cpu_sources})
    h5sweep_cpu_build(avx512 "-DHS_CPU_AVX512;-mavx512f;-mavx512dq;-mfma" ${avx512_sources})
    set_property(SOURCE ${host_sources} APPEND PROPERTY COMPILE_DEFINITIONS HS_HAS_AVX2)
endif()

if(NOT H5SWEEP_HAS_CUDA)
    target_sources(hs_kernels PRIVATE cuda/absent.c)
    return()
endif()

target_sources(hs_kernels PRIVATE cuda/context.c cuda/device.c cuda/memory.c cuda/queue.c cuda/spares.c
               ${cuda_sources})
set_property(SOURCE ${host_sources} APPEND PROPERTY COMPILE_DEFINITIONS HS_HAS_CUDA)
target_link_libraries(hs_kernels PUBLIC ${CMAKE_DL_LIBS})
target_include_directories(hs_kernels SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_compile_options(hs_kernels PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-exceptions>)

# "80-real;90" is spelled "sm_80 sm_90 compute_90".
set(spelled ${CMAKE_CUDA_ARCHITECTURES})
list(TRANSFORM spelled REPLACE "^([0-9]+[a-z]?)$" "sm_\\1 compute_\\1")
list(TRANSFORM spelled REPLACE "^(.*)-real$" "sm_\\1")
list(TRANSFORM spelled REPLACE "^(.*)-virtual$" "compute_\\1")
list(JOIN spelled " " spelled)
set_property(SOURCE cuda/device.c PROPERTY COMPILE_DEFINITIONS "HS_GPU_ARCHITECTURES=\"${spelled}\"")

if(H5SWEEP_BENCH)
    h5sweep_layer(yardsticks SOURCES bench/yardsticks.cu USES hs_kernels)
endif()
