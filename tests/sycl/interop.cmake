# Native code beside SYCL, and the extensions. The simulated CUDA and HIP run no kernels.
add_sycl_program(interop)
set(everywhere async_allocation native_code_that_throws)
set(updates whole_graph_update graph_parameter_and_range_update)
set(native native_command native_work_in_host_task)
add_sycl_test(interop_alone alone ./interop ${everywhere} ${native} ${updates}
  opencl_buffer host_task_keeps_its_exception)
add_sycl_test(interop_on_simulated_cuda simulated cuda
  env ONEAPI_DEVICE_SELECTOR=cuda:* ./interop ${everywhere} ${native}
  async_allocation_in_graph cuda_native_command_in_graph)
add_sycl_test(interop_on_simulated_hip simulated hip
  env ONEAPI_DEVICE_SELECTOR=hip:* ./interop ${everywhere})
add_sycl_test(interop_on_simulated_level_zero simulated level_zero
  env ONEAPI_DEVICE_SELECTOR=level_zero:* ./interop ${everywhere} ${updates} async_allocation_in_graph)
