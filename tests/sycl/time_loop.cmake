add_sycl_program(time_loop -O2)
add_sycl_test(time_loop alone ./time_loop 1)

# Its twin is for a machine with an NVIDIA GPU, and is built only when asked for.
find_program(TACTUS_NVCC nvcc PATHS /usr/local/cuda/bin)
if(TACTUS_NVCC)
  set(twin "${CMAKE_CURRENT_SOURCE_DIR}/time_loop_twin.cu")
  add_custom_command(OUTPUT time_loop_twin.so DEPENDS "${twin}" time_loop.hpp
    COMMAND "${TACTUS_NVCC}" -O3 -arch=all-major -shared -Xcompiler -fPIC "${twin}"
      -o time_loop_twin.so
    VERBATIM)
  add_custom_target(sycl_time_loop_twin DEPENDS time_loop_twin.so)
endif()
