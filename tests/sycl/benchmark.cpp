// benchmark [ROUNDS]: what a submit costs the host, on the default device and each adapter of it.
// The measures take turns, so that all see the same load; each figure is the median of its rounds.
#include <dlfcn.h>

#include <algorithm>
#include <functional>
#include <string>

#include "check.hpp"

constexpr int batch = 200;  // few enough for a driver to take without waiting for the device

struct Measure {
  std::string adapter, name;
  std::function<void()> submit, finish, begin = [] {};
  std::vector<double> rounds_us = {};

  void run() {
    begin();
    submit();  // the first after a wait also wakes the driver
    double start = check::now_ns();
    for (int i = 0; i < batch; i++) submit();
    rounds_us.push_back((check::now_ns() - start) / batch / 1e3);
    finish();
  }
  double median_us() {
    std::sort(rounds_us.begin(), rounds_us.end());
    return rounds_us[rounds_us.size() / 2];
  }
};

// A function of the CUDA driver that throws if it fails.
template <class... Parameters>
static auto cuda_function(const char *name) {
  static void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  auto function = reinterpret_cast<int (*)(Parameters...)>(dlsym(driver, name));
  return [=](Parameters... arguments) {
    if (!function || function(arguments...) != 0) throw std::runtime_error(name);
  };
}

static Measure raw_cuda_launch() {
  using P = void *;
  P context, module, kernel, stream;
  auto set_context = cuda_function<P>("cuCtxSetCurrent");
  auto synchronize = cuda_function<P>("cuStreamSynchronize");
  auto launch = cuda_function<P, int, int, int, int, int, int, int, P, P, P>("cuLaunchKernel");
  cuda_function<P *, int>("cuDevicePrimaryCtxRetain")(&context, 0);
  set_context(context);
  cuda_function<P *, const char *>("cuModuleLoadData")(
      &module, ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry empty() { ret; }");
  cuda_function<P *, P, const char *>("cuModuleGetFunction")(&kernel, module, "empty");
  cuda_function<P *, int>("cuStreamCreate")(&stream, 1);
  set_context(nullptr);
  // The context is current only during this measure: a SYCL program has none.
  return {"driver", "raw launch",
          [=] { launch(kernel, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr); },
          [=] {
            synchronize(stream);
            set_context(nullptr);
          },
          [=] { set_context(context); }};
}

static void add_measures(const sycl::device &device, std::vector<Measure> &measures) {
  namespace property = sycl::property::queue;
  auto add = [&](const char *name, const sycl::property_list &properties, bool barrier) {
    sycl::queue q(device, check::rethrow, properties);
    measures.push_back({check::is_on_tactus(device) ? "tactus" : "other", name,
                        [=]() mutable {
                          q.single_task([] {});
                          if (barrier) q.ext_oneapi_submit_barrier();
                        },
                        [=]() mutable { q.wait_and_throw(); }});
  };
  add("in-order kernel", {property::in_order{}}, false);
  add("profiled kernel", {property::in_order{}, property::enable_profiling{}}, false);
  add("out-of-order kernel + barrier", {}, true);
}

int main(int argc, char **argv) {
  return check::run("benchmark", [&](sycl::device first) {
    const long rounds = check::arg(argc, argv, 1, 101);
    std::vector<Measure> measures;
    if (first.get_backend() == sycl::backend::ext_oneapi_cuda)
      measures.push_back(raw_cuda_launch());
    for (const sycl::device &device : sycl::device::get_devices()) {
      // The same device may be listed through a second adapter.
      using sycl::info::device::name;
      if (device.get_info<name>() == first.get_info<name>()) add_measures(device, measures);
    }
    for (long round = 0; round < rounds; round++) {
      for (Measure &measure : measures) measure.run();
    }
    for (Measure &measure : measures) {
      std::printf("  %-7s %-30s %6.2f us", measure.adapter.c_str(), measure.name.c_str(),
                  measure.median_us());
      for (Measure &base : measures) {
        if (measure.adapter != "tactus" || base.adapter == "tactus") continue;
        if (base.adapter == "driver" || base.name == measure.name) {
          std::printf("  %.2fx %s", measure.median_us() / base.median_us(), base.adapter.c_str());
        }
      }
      std::puts("");
    }
    return check::verdict(true, "benchmark: %ld rounds of %d submits", rounds, batch);
  });
}
