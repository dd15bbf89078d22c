// Kernels, programs and graphs.
#define SYCL_EXT_ONEAPI_BACKEND_CUDA_EXPERIMENTAL 1
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cassert>
#include <sycl/backend/opencl.hpp>
#include <sycl/ext/oneapi/experimental/backend/cuda.hpp>

#include "cases.hpp"

using cases::OnDevice;
using cases::ramp;

CASE(default_work_groups) {
  OnDevice hits(q, std::vector<int>(100003 * 3));
  int *data = hits.data;
  q.parallel_for(sycl::range<2>(100003, 3), [=](sycl::item<2> i) {
     data[i.get_linear_id()]++;
   }).wait();
  q.parallel_for(sycl::range<3>(7, 11, 13), [=](sycl::item<3> i) {
     data[i.get_linear_id()]++;
   }).wait();
  q.parallel_for(sycl::range<1>(0), [=](sycl::id<1>) { data[0] = -1; }).wait();
  std::vector<int> expected(hits.count, 1);
  std::fill_n(expected.begin(), 7 * 11 * 13, 2);
  EXPECT(hits.read() == expected);
}

// CUDA allows 65535 groups in two of its dimensions, and no group size divides these ranges.
CASE(large_prime_ranges) {
  for (sycl::range<3> range : {sycl::range<3>(2, 65537, 2), {100003, 1, 3}, {1, 65536, 1}}) {
    OnDevice out(q, std::vector<int>(range.size(), -1));
    q.parallel_for(range, [=, data = out.data](sycl::item<3> i) {
      data[i.get_linear_id()] += i.get_range() == range ? int(i.get_linear_id()) + 1 : -1;
    });
    EXPECT(out.read() == ramp(range.size()));
  }
}

CASE(global_offsets) {
  OnDevice out(q, std::vector<int>(8 * 16, -1));
  int *data = out.data;
  q.parallel_for(sycl::nd_range<2>({4, 8}, {2, 4}, {3, 5}), [=](sycl::nd_item<2> i) {
    data[i.get_global_id(0) * 16 + i.get_global_id(1)] = int(i.get_offset()[1]);
  });
  std::vector<int> seen = out.read();
  for (int i = 0; i < 8 * 16; i++) {
    EXPECT(seen[i] == (i / 16 >= 3 && i / 16 < 7 && i % 16 >= 5 && i % 16 < 13 ? 5 : -1));
  }
}

static void reverse_groups(sycl::queue &q, int *data, size_t group, size_t padding) {
  q.submit([&](sycl::handler &h) {
     sycl::local_accessor<char> odd(3 + padding, h);
     sycl::local_accessor<long> wide(group, h);
     h.parallel_for(sycl::nd_range<1>(256, group), [=](sycl::nd_item<1> i) {
       size_t me = i.get_local_id(0);
       wide[me] = data[i.get_global_id(0)];
       if (me == 0) odd[2 + padding] = 1;
       sycl::group_barrier(i.get_group());
       data[i.get_global_id(0)] = int(wide[group - 1 - me]) * odd[2 + padding];
     });
   }).wait();
}

CASE(local_memory) {
  size_t most = q.get_device().get_info<sycl::info::device::local_mem_size>();
  for (auto [group, padding] : {std::pair<int, size_t>{16, 0}, {128, 100}, {32, most * 3 / 4}}) {
    OnDevice values(q, ramp(256));
    reverse_groups(q, values.data, group, padding);
    std::vector<int> out = values.read();
    for (int i = 0; i < 256; i++) EXPECT(out[i] == (i ^ (group - 1)));
  }
}

CASE(bad_launches_throw_and_harm_nothing) {
  OnDevice values(q, ramp(256));
  EXPECT(cases::throws(sycl::errc::nd_range, [&] { reverse_groups(q, values.data, 100, 0); }));
  EXPECT(cases::throws(sycl::errc::runtime, [&] { reverse_groups(q, values.data, 16, 1 << 30); }));
  EXPECT(values.read() == ramp(256));
}

struct FixedGroups {
  int *data;
  [[sycl::reqd_work_group_size(2, 8)]] void operator()(sycl::nd_item<2> i) const {
    data[i.get_global_linear_id()] = int(i.get_local_range(1));
  }
};

CASE(required_work_group_size) {
  OnDevice out(q, std::vector<int>(64));
  auto launch = [&](sycl::range<2> group) {
    q.parallel_for(sycl::nd_range<2>({4, 16}, group), FixedGroups{out.data});
  };
  launch({2, 8});
  EXPECT(cases::throws(sycl::errc::nd_range, [&] { launch({4, 4}); }));
  EXPECT(out.read() == std::vector<int>(64, 8));
}

template <size_t Z, size_t Y, size_t X>
static void check_required_size(sycl::queue &q) {
  OnDevice out(q, std::vector<int>(2 * Z * Y * X));
  q.parallel_for(sycl::nd_range<3>({2 * Z, Y, X}, {Z, Y, X}),
                 [data = out.data](sycl::nd_item<3> i) [[sycl::reqd_work_group_size(Z, Y, X)]] {
                   data[i.get_global_linear_id()] =
                       int(i.get_group(0) * Z * Y * X + i.get_local_linear_id());
                 });
  EXPECT(out.read() == ramp(out.count));
}

CASE(required_sizes_in_three_dimensions) {
  check_required_size<2, 4, 8>(q);
  check_required_size<1, 1, 64>(q);
}

CASE(too_large_a_group_is_named_as_the_cause) {
  size_t most = q.get_device().get_info<sycl::info::device::max_work_group_size>();
  sycl::range<2> group(most / 32, 64);
  std::string thrown;
  try {
    q.parallel_for(sycl::nd_range<2>(group, group), [](sycl::nd_item<2>) {});
  } catch (const sycl::exception &error) {
    if (error.code() == sycl::errc::nd_range) thrown = error.what();
  }
  std::printf("  %s\n", thrown.c_str());
  EXPECT(thrown.find(std::to_string(most)) != thrown.npos);
}

CASE(large_arguments_and_hidden_pointers) {
  struct Large {
    int values[400];
  } large;
  std::iota(large.values, large.values + 400, 0);
  OnDevice out(q, std::vector<int>(400));
  int **table = sycl::malloc_shared<int *>(2, q), *addend = sycl::malloc_host<int>(1, q);
  table[0] = out.data, table[1] = addend, *addend = 0;
  q.parallel_for(400, [=](sycl::id<1> i) { table[0][i] = large.values[i] + *table[1]; });
  EXPECT(out.read() == ramp(400));
  sycl::free(table, q);
  sycl::free(addend, q);
}

// More than a CPU's driver says that it takes.
CASE(arguments_of_4800_bytes) {
  std::array<int, 1200> values;
  sycl::device device = q.get_device();
  if (device.is_gpu() && device.get_info<sycl::info::device::max_parameter_size>() < 5000) return;
  std::iota(values.begin(), values.end(), 0);
  OnDevice out(q, std::vector<int>(values.size()));
  q.parallel_for(sycl::nd_range<1>(values.size(), 8), [=, data = out.data](sycl::nd_item<1> i) {
    data[i.get_global_id(0)] = values[i.get_global_id(0)];
  });
  EXPECT(out.read() == ramp(values.size()));
}

CASE(usm_2d_fills) {
  OnDevice memory(q, std::vector<int>(8 * 4, -1));
  q.ext_oneapi_fill2d(memory.data + 1, 8, 7, 4, 3).wait();
  q.ext_oneapi_memset2d(memory.data + 6, 8 * sizeof(int), 0, sizeof(int), 4);
  std::vector<int> out = memory.read();
  for (int i = 0; i < 32; i++) {
    EXPECT(out[i] == (i % 8 == 6 ? 0 : i < 24 && i % 8 >= 1 && i % 8 < 5 ? 7 : -1));
  }
}

CASE(buffers_in_kernels) {
  std::vector<int> values = ramp(1024);
  {
    sycl::buffer whole(values);
    sycl::buffer part(whole, sycl::id<1>(256), sycl::range<1>(256));
    sycl::buffer<int> empty(0);
    auto negate = [&](sycl::buffer<int> &buffer, size_t first, size_t count) {
      q.submit([&](sycl::handler &h) {
        sycl::accessor data(buffer, h, sycl::range<1>(count), sycl::id<1>(first));
        sycl::accessor none(empty, h);
        h.parallel_for(count, [=](sycl::id<1> i) { data[i] = -data[i] + int(none.size()); });
      });
    };
    negate(part, 0, 256);
    EXPECT(sycl::host_accessor(whole, sycl::read_only)[300] == -300);
    whole.get_host_access()[1000] = 5;
    negate(whole, 900, 124);
  }
  for (int i = 0; i < 1024; i++) {
    EXPECT(values[i] == (i == 1000 ? -5 : i >= 900 || i / 256 == 1 ? -i : i));
  }
}

CASE(reductions) {
  constexpr long count = 100001;
  long *sum = sycl::malloc_shared<long>(1, q);
  int largest = *sum = 0;
  q.parallel_for(sycl::range<1>(count), sycl::reduction(sum, sycl::plus<>()),
                 [](sycl::id<1> i, auto &total) { total += long(i[0]); })
      .wait();
  {
    sycl::buffer result(&largest, sycl::range<1>(1));
    q.submit([&](sycl::handler &h) {
      h.parallel_for(sycl::nd_range<1>(4096, 64), sycl::reduction(result, h, sycl::maximum<>()),
                     [](sycl::nd_item<1> i, auto &most) { most.combine(int(i.get_global_id(0))); });
    });
  }
  EXPECT(*sum == count * (count - 1) / 2 && largest == 4095);
  sycl::free(sum, q);
}

CASE(streams) {
  int capture = memfd_create("stream", 0), saved = dup(STDOUT_FILENO);
  dup2(capture, STDOUT_FILENO);
  q.submit([](sycl::handler &h) {
    sycl::stream out(1024, 64, h);
    h.single_task([=] { out << "the answer is " << 42 << sycl::endl; });
  });
  q.wait();
  std::fflush(stdout);
  dup2(saved, STDOUT_FILENO);
  char text[64] = "";
  EXPECT(pread(capture, text, sizeof text - 1, 0) > 0 && std::string(text) == "the answer is 42\n");
  close(capture);
  close(saved);
}

constexpr sycl::specialization_id<int> factor(2);

CASE(specialization_constants) {
  OnDevice out(q, std::vector<int>(3));
  for (int i = 0; i < 3; i++) {
    q.submit([&, data = out.data](sycl::handler &h) {
      if (i) h.set_specialization_constant<factor>(10 * i);
      h.single_task(
          [=](sycl::kernel_handler k) { data[i] = k.get_specialization_constant<factor>(); });
    });
  }
  EXPECT(out.read() == std::vector<int>{2, 10, 20});
}

class Doubler;

CASE(compile_and_link) {
  OnDevice values(q, ramp(64));
  sycl::kernel_id id = sycl::get_kernel_id<Doubler>();
  auto input =
      sycl::get_kernel_bundle<sycl::bundle_state::input>(q.get_context(), {q.get_device()}, {id});
  for (auto bundle : {sycl::link(sycl::compile(input)), sycl::build(input)}) {
    sycl::kernel kernel = bundle.get_kernel(id);
    EXPECT(kernel.get_info<sycl::info::kernel_device_specific::work_group_size>(q.get_device()) >=
           64);
    EXPECT(kernel.get_info<sycl::info::kernel_device_specific::max_sub_group_size>(q.get_device()) >
           1);
    q.submit([&, data = values.data](sycl::handler &h) {
       h.use_kernel_bundle(bundle);
       h.parallel_for<Doubler>(sycl::nd_range<1>(64, 8),
                               [=](sycl::nd_item<1> i) { data[i.get_global_id(0)] *= 2; });
     }).wait();
  }
  EXPECT(values.read()[63] == 4 * 63);
}

CASE(graphs) {
  OnDevice left(q, std::vector<int>(32, 1)), right(q, std::vector<int>(32, 1));
  std::vector<int> totals(32);
  sycl::buffer<int> total(totals.begin(), totals.end());
  total.set_write_back(false);
  auto add = [&](int *data, int addend, sycl::event after) {
    return q.parallel_for(32, after, [=](sycl::id<1> i) { data[i] += addend; });
  };
  {
    syclex::command_graph graph(q, {syclex::property::graph::assume_buffer_outlives_graph{}});
    graph.begin_recording(q);
    sycl::event filled = q.fill(left.data, 2, 32);
    sycl::event copied = q.copy(left.data, right.data, 32, filled);
    std::vector<sycl::event> added = {add(left.data, 10, copied), add(right.data, 100, copied)};
    q.submit([&, a = left.data, b = right.data](sycl::handler &h) {
      sycl::accessor sum(total, h);
      h.depends_on(added);
      h.parallel_for(32, [=](sycl::id<1> i) { sum[i] += a[i] + b[i]; });
    });
    graph.end_recording();
    auto executable = graph.finalize();
    EXPECT(left.read()[0] == 1);
    for (int i = 0; i < 3; i++) q.ext_oneapi_graph(executable);
    q.wait_and_throw();
  }
  EXPECT(sycl::host_accessor(total)[31] == 3 * (12 + 102));
}

CASE(native_handles) {
  OnDevice memory(q, std::vector<int>(1 << 16));
  int seen = 0;
  if (q.get_backend() == sycl::backend::opencl) {
    constexpr auto opencl = sycl::backend::opencl;
    EXPECT(sycl::make_device<opencl>(sycl::get_native<opencl>(q.get_device())) == q.get_device());
    auto context = sycl::make_context<opencl>(sycl::get_native<opencl>(q.get_context()));
    auto filled = sycl::get_native<opencl>(q.fill(memory.data, 7, memory.count));
    sycl::make_queue<opencl>(sycl::get_native<opencl>(q), context)
        .copy(memory.data + 9999, &seen, 1, sycl::make_event<opencl>(filled, context))
        .wait();
  } else if (q.get_backend() == sycl::backend::ext_oneapi_level_zero) {
    constexpr auto level_zero = sycl::backend::ext_oneapi_level_zero;
    using Fill = int(void *, int *, const int *, size_t, size_t, void *, uint32_t, void *);
    auto fill = reinterpret_cast<Fill *>(
        dlsym(dlopen("libze_loader.so.1", RTLD_NOW), "zeCommandListAppendMemoryFill"));
    auto list = std::get<ze_command_list_handle_t>(sycl::get_native<level_zero>(q));
    const int seven = 7;
    EXPECT(fill(list, memory.data, &seven, sizeof seven, memory.bytes(), nullptr, 0, nullptr) == 0);
    q.copy(memory.data + 9999, &seen, 1).wait();
  } else {
    constexpr auto cuda = sycl::backend::ext_oneapi_cuda;
    auto symbol = [](const char *name) { return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name); };
    auto fill = reinterpret_cast<int (*)(int *, int, size_t, CUstream)>(symbol("cuMemsetD32Async"));
    EXPECT(sycl::make_device<cuda>(sycl::get_native<cuda>(q.get_device())) == q.get_device());
    EXPECT(fill(memory.data, 7, memory.count, sycl::get_native<cuda>(q)) == 0);
    q.copy(memory.data + 9999, &seen, 1).wait();
  }
  EXPECT(seen == 7);
}

// As dpctl does. The SYCL runtime passes no program with the kernel.
CASE(native_kernels) {
  constexpr auto opencl = sycl::backend::opencl;
  if (q.get_backend() != opencl) return;
  void *library = dlopen("libOpenCL.so.1", RTLD_NOW);
#define CL(function) reinterpret_cast<decltype(&function)>(dlsym(library, #function))
  const char *source = "kernel void mark(global int *cell, int value) { *cell = value; }";
  cl_program program = CL(clCreateProgramWithSource)(sycl::get_native<opencl>(q.get_context()), 1,
                                                     &source, nullptr, nullptr);
  EXPECT(CL(clBuildProgram)(program, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS);
  auto kernel =
      sycl::make_kernel<opencl>(CL(clCreateKernel)(program, "mark", nullptr), q.get_context());
  CL(clReleaseProgram)(program);
  EXPECT(kernel.get_info<sycl::info::kernel::function_name>() == "mark");

  OnDevice cell(q, std::vector<int>(1));
  auto launch = [&](auto... args) {
    q.submit(
        [&](sycl::handler &h) { h.set_args(args...), h.parallel_for(sycl::range<1>(1), kernel); });
  };
  EXPECT(cases::throws(sycl::errc::runtime, [&] { launch(cell.data); }));
  launch(cell.data, 42);
  EXPECT(cell.read()[0] == 42);
}

// The process does not survive this on every device, so it is not among the cases.
static int fail_an_assertion(sycl::device device) {
  sycl::queue q(device, check::rethrow);
  q.parallel_for(4, [](sycl::id<1> i) { assert(i[0] != 2 && "item two objects"); });
  q.wait_and_throw();
  return 0;
}

int main(int argc, char **argv) {
  if (argc == 2 && std::string(argv[1]) == "--assert")
    return check::run("assert", fail_an_assertion);
  return cases::run(argc, argv);
}
