# The simulated Level Zero driver hands SPIR-V to Intel's CPU runtime, so it runs kernels too.
foreach(program atomics event_order profiling_tag kernels globals)
  add_sycl_test(${program}_on_simulated_level_zero simulated level_zero ./${program})
endforeach()
add_sycl_test(benchmark_on_simulated_level_zero simulated level_zero ./benchmark 1)
