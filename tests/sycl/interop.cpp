// Native code beside SYCL, and the extensions that libraries use. The native functions are looked
// up at run time, so that the one program serves every backend.
#include <dlfcn.h>

#include <sycl/ext/oneapi/experimental/async_alloc/async_alloc.hpp>
#include <sycl/ext/oneapi/experimental/async_alloc/memory_pool.hpp>

#include "cases.hpp"

using cases::OnDevice;
using sycl::backend;
using Ints = std::vector<int>;

constexpr size_t kCount = 256;

template <class Result = int, class... Arguments>
static Result call(const char *library, const char *name, Arguments... arguments) {
  void *function = dlsym(dlopen(library, RTLD_NOW), name);
  if (!function) throw std::runtime_error(std::string("there is no ") + name);
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}
#define CUDA(name, ...) call("libcuda.so.1", #name, __VA_ARGS__)
#define OPENCL(name, ...) call<decltype(name(__VA_ARGS__))>("libOpenCL.so.1", #name, __VA_ARGS__)

using Accessor = sycl::accessor<int, 1, sycl::access::mode::read_write>;

// Sets the first half of a buffer to `value`, by the backend's own means.
static void fill_half(const sycl::interop_handle &handle, const Accessor &data, int value) {
  if (handle.get_backend() == backend::opencl) {
    EXPECT(OPENCL(clEnqueueFillBuffer, handle.get_native_queue<backend::opencl>(),
                  handle.get_native_mem<backend::opencl>(data)[0], &value, sizeof value, size_t{0},
                  kCount / 2 * sizeof value, 0U, nullptr, nullptr) == CL_SUCCESS);
  } else {
    EXPECT(CUDA(cuMemsetD32Async, handle.get_native_mem<backend::ext_oneapi_cuda>(data), value,
                kCount / 2, handle.get_native_queue<backend::ext_oneapi_cuda>()) == 0);
  }
}

static void fill(sycl::queue &q, sycl::buffer<int> &buffer, int value) {
  q.submit([&](sycl::handler &h) { h.fill(Accessor(buffer, h), value); });
}

static bool has_halves(sycl::buffer<int> &buffer, int first, int second) {
  const sycl::host_accessor seen(buffer);
  Ints expected(kCount, second);
  std::fill_n(expected.begin(), kCount / 2, first);
  return std::equal(expected.begin(), expected.end(), seen.begin());
}

CASE(native_command) {
  sycl::buffer<int> buffer(kCount);
  fill(q, buffer, 1);
  q.submit([&](sycl::handler &h) {
    const Accessor data(buffer, h);
    h.ext_codeplay_enqueue_native_command(
        [=](const sycl::interop_handle &handle) { fill_half(handle, data, 7); });
  });
  EXPECT(has_halves(buffer, 7, 1));
}

CASE(native_work_in_host_task) {
  sycl::buffer<int> buffer(kCount);
  fill(q, buffer, 2);
  q.submit([&](sycl::handler &h) {
    const Accessor data(buffer, h);
    h.host_task([=](const sycl::interop_handle &handle) {
      fill_half(handle, data, 8);
      if (handle.get_backend() == backend::opencl) {
        OPENCL(clFinish, handle.get_native_queue<backend::opencl>());
      } else {
        EXPECT(call("libcuda.so.1", "cuCtxSynchronize") == 0);
      }
    });
  });
  EXPECT(has_halves(buffer, 8, 2));
}

// It is reported, and the queue goes on.
CASE(native_code_that_throws) {
  auto fail = [](const sycl::interop_handle &) { throw std::runtime_error("no such routine"); };
  for (const bool is_host_task : {true, false}) {
    std::string what;
    try {
      q.submit([&](sycl::handler &h) {
        is_host_task ? h.host_task(fail) : h.ext_codeplay_enqueue_native_command(fail);
      });
      q.wait_and_throw();
    } catch (const std::exception &error) {
      what = error.what();
    }
    EXPECT(what.find(is_host_task ? "no such routine" : "ADAPTER_SPECIFIC") != std::string::npos);
    EXPECT(OnDevice<int>(q, {3}).read() == Ints{3});
  }
}

CASE(host_task_keeps_its_exception) {
  q.submit([](sycl::handler &h) {
    h.host_task([](const sycl::interop_handle &) { throw std::range_error("its own type"); });
  });
  bool is_kept = false;
  try {
    q.wait_and_throw();
  } catch (const std::range_error &) {
    is_kept = true;
  }
  EXPECT(is_kept);
}

CASE(async_allocation) {
  OnDevice<int> out(q, Ints(2, 1));
  syclex::memory_pool pool(
      q.get_context(), q.get_device(), sycl::usm::alloc::device,
      syclex::properties{syclex::zero_init{}, syclex::initial_threshold{1 << 22}});
  void *plain = syclex::async_malloc(q, sycl::usm::alloc::device, sizeof(int));
  void *zeroed = syclex::async_malloc_from_pool(q, 4096, pool);
  EXPECT(pool.get_used_size_current() == 4096 && pool.get_threshold() == 1 << 22);
  q.ext_oneapi_submit_barrier();
  q.memcpy(out.data, plain, sizeof(int), q.fill(static_cast<int *>(plain), 5, 1));
  q.memcpy(out.data + 1, zeroed, sizeof(int));
  q.ext_oneapi_submit_barrier();
  syclex::async_free(q, plain);
  syclex::async_free(q, zeroed);
  EXPECT(out.read() == Ints{5, 0});
  EXPECT(pool.get_used_size_current() == 0);
}

// ---- With kernels

CASE(whole_graph_update) {
  OnDevice<int> data(q, Ints(4));
  auto record = [&](int *target, size_t count, int value) {
    syclex::command_graph graph(q);
    graph.begin_recording(q);
    q.parallel_for(count, [=](size_t i) { target[i] += value; });
    graph.end_recording();
    return graph;
  };
  auto executable = record(data.data, 1, 1).finalize(syclex::property::graph::updatable());
  q.ext_oneapi_graph(executable);
  executable.update(record(data.data + 1, 2, 10));
  q.ext_oneapi_graph(executable);
  EXPECT(data.read() == Ints{1, 10, 10, 0});
}

class Store;

CASE(graph_parameter_and_range_update) {
  OnDevice<int> first(q, Ints(4));
  OnDevice<int> second(q, Ints(4));
  syclex::command_graph graph(q);
  int *target = first.data;
  syclex::dynamic_parameter<int *> parameter(graph, target);
  auto node = graph.add([&](sycl::handler &h) {
    h.set_arg(0, parameter);
    h.parallel_for<Store>(sycl::nd_range<1>(2, 1), [=](sycl::nd_item<1> item) {
      target[item.get_global_id(0)] = static_cast<int>(item.get_local_range(0));
    });
  });
  auto executable = graph.finalize(syclex::property::graph::updatable());
  q.ext_oneapi_graph(executable);
  parameter.update(second.data);
  node.update_nd_range(sycl::nd_range<1>(4, 2));
  executable.update(node);
  q.ext_oneapi_graph(executable);
  EXPECT(first.read() == Ints{1, 1, 0, 0} && second.read() == Ints(4, 2));
}

// ---- On OpenCL

static cl_uint references(cl_mem memory) {
  cl_uint count = 0;
  OPENCL(clGetMemObjectInfo, memory, cl_mem_info{CL_MEM_REFERENCE_COUNT}, sizeof count, &count,
         nullptr);
  return count;
}

CASE(opencl_buffer) {
  Ints values(kCount, 3);
  const size_t bytes = kCount * sizeof(int);
  cl_context context = sycl::get_native<backend::opencl>(q.get_context());
  cl_mem memory = OPENCL(clCreateBuffer, context, cl_mem_flags{CL_MEM_COPY_HOST_PTR}, bytes,
                         values.data(), nullptr);
  cl_command_queue queue = sycl::get_native<backend::opencl>(q);
  {
    auto buffer = sycl::make_buffer<backend::opencl, int>(memory, q.get_context());
    q.submit([&](sycl::handler &h) {
       const Accessor data(buffer, h);
       h.parallel_for(kCount, [=](size_t i) { data[i] *= 2; });
     }).wait();
    OPENCL(clEnqueueReadBuffer, queue, memory, cl_bool{CL_TRUE}, size_t{0}, bytes, values.data(),
           0U, nullptr, nullptr);
    EXPECT(values == Ints(kCount, 6));
  }
  while (references(memory) > 1) q.wait();
  OPENCL(clReleaseMemObject, memory);
  OPENCL(clReleaseCommandQueue, queue);
  OPENCL(clReleaseContext, context);
}

// ---- On CUDA

CASE(cuda_native_command_in_graph) {
  OnDevice<int> data(q, Ints(2));
  int *word = data.data;
  syclex::command_graph graph(q);
  graph.begin_recording(q);
  const sycl::event set = q.submit([&](sycl::handler &h) {
    h.ext_codeplay_enqueue_native_command([=](const sycl::interop_handle &handle) {
      CUstream stream = handle.get_native_queue<backend::ext_oneapi_cuda>();
      CUgraph native = handle.ext_codeplay_get_native_graph<backend::ext_oneapi_cuda>();
      const int relaxed = 2;
      EXPECT(CUDA(cuStreamBeginCaptureToGraph, stream, native, nullptr, nullptr, size_t{0},
                  relaxed) == 0);
      EXPECT(CUDA(cuMemsetD32Async, word, 6, size_t{1}, stream) == 0);
      EXPECT(CUDA(cuStreamEndCapture, stream, &native) == 0);
    });
  });
  q.copy(word, word + 1, 1, set);
  graph.end_recording();
  auto executable = graph.finalize();
  EXPECT(data.read() == Ints{0, 0});
  q.ext_oneapi_graph(executable);
  EXPECT(data.read() == Ints{6, 6});
}

// The SYCL runtime serves a graph's allocations from virtual memory.
CASE(async_allocation_in_graph) {
  OnDevice<int> out(q, Ints(1));
  sycl::queue ordered(q.get_context(), q.get_device(), sycl::property::queue::in_order());
  syclex::command_graph graph(ordered);
  graph.begin_recording(ordered);
  auto *scratch =
      static_cast<int *>(syclex::async_malloc(ordered, sycl::usm::alloc::device, sizeof(int)));
  ordered.memset(scratch, 1, sizeof(int));
  ordered.copy(scratch, out.data, 1);
  syclex::async_free(ordered, scratch);
  graph.end_recording();
  auto executable = graph.finalize();
  q.ext_oneapi_graph(executable);
  EXPECT(out.read() == Ints{0x01010101});
}

int main(int argc, char **argv) {
  return cases::run(argc, argv);
}
