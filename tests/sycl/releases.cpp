// Goes through the entry points that differ among oneAPI's releases, with one kernel.
// With --list it prints a line for each device instead.
#include <cstring>
#include <thread>

#include "check.hpp"

namespace syclex = sycl::ext::oneapi::experimental;

constexpr size_t count = 64, group = 8;

// Has an argument of each kind. Adds `addend` and the reverse of each group of `source` to `out`.
struct Reverse {
  sycl::accessor<int, 1, sycl::access_mode::read> source;
  sycl::local_accessor<int> scratch;
  int *out;
  int addend;

  void operator()(sycl::nd_item<1> item) const {
    size_t me = item.get_local_id(0);
    scratch[me] = source[item.get_global_id(0)];
    sycl::group_barrier(item.get_group());
    out[item.get_global_id(0)] += scratch[group - 1 - me] + addend;
  }
};

// One queue with its memory, which counts what it expects.
struct Client {
  sycl::queue queue;
  sycl::buffer<int> source{sycl::range<1>(count)};
  int *out = sycl::malloc_shared<int>(count, queue);
  int launches = 0, addends = 0;

  explicit Client(const sycl::device &device)
      : queue(device, check::rethrow, sycl::property::queue::in_order{}) {
    sycl::host_accessor values(source);
    for (size_t i = 0; i < count; i++) values[i] = int(i), out[i] = 0;
  }

  void launch(int addend, const sycl::kernel_bundle<sycl::bundle_state::executable> *bundle = {}) {
    queue.submit([&](sycl::handler &h) {
      if (bundle) h.use_kernel_bundle(*bundle);
      h.parallel_for(sycl::nd_range<1>(count, group),
                     Reverse{{source, h}, {group, h}, out, addend});
    });
    launches++;
    addends += addend;
  }

  int wrong_values() {
    queue.wait_and_throw();
    int wrong = 0;
    for (size_t i = 0; i < count; i++) wrong += out[i] != launches * int(i ^ (group - 1)) + addends;
    return wrong;
  }
};

static int run(const sycl::device &device) {
  Client first(device), second(device);
  first.queue.prefetch(first.out, count * sizeof(int));
  std::thread other([&] {
    for (int i = 0; i < 200; i++) second.launch(-i);
  });
  for (int i = 0; i < 200; i++) first.launch(i);
  other.join();

  sycl::context context = first.queue.get_context();
  auto linked = sycl::link(sycl::compile(sycl::get_kernel_bundle<sycl::bundle_state::input>(
      context, {device}, {sycl::get_kernel_id<Reverse>()})));
  first.launch(1000, &linked);
  int wrong = first.wrong_values() + second.wrong_values();

  // Intel's adapter has no graphs on this CPU.
  if (check::is_on_tactus(device)) {
    syclex::command_graph graph(context, device,
                                {syclex::property::graph::assume_buffer_outlives_graph{}});
    graph.begin_recording(first.queue);
    first.launch(7);
    graph.end_recording();
    first.queue.ext_oneapi_graph(graph.finalize());
    wrong += first.wrong_values();
  }
  return check::verdict(wrong == 0, "%d wrong values", wrong);
}

int main(int argc, char **argv) {
  if (argc != 2 || std::strcmp(argv[1], "--list") != 0) return check::run("releases", run);
  for (const sycl::device &device : sycl::device::get_devices()) {
    std::printf("%s on %s\n", device.is_gpu() ? "gpu" : "cpu",
                check::is_on_tactus(device) ? "Tactus" : "another adapter");
  }
  return 0;
}
