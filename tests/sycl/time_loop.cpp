// time_loop [ROUNDS [TWIN]]: whole SYCL programs, until their results are on the host. TWIN is the
// library built from time_loop_twin.cu; with it, the same in CUDA C++ takes turns with them.
// Without it the sizes are small, and the results are held against the host's.
#include "time_loop.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "check.hpp"

using Side = std::function<double()>;

static double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

// Returns whether the two agree.
static bool compare(const char *name, long rounds, const Side &ours, const Side &theirs) {
  std::vector<double> times[2], ratios;
  double results[2] = {ours(), theirs()};
  bool agree = true;
  for (long round = 0; round < rounds; round++) {
    for (long turn = round; turn < round + 2; turn++) {
      double start = check::now_ns();
      results[turn % 2] = turn % 2 ? theirs() : ours();
      times[turn % 2].push_back((check::now_ns() - start) / 1e3);
    }
    ratios.push_back(times[0].back() / times[1].back());
    agree = agree && std::abs(results[0] - results[1]) <= 1e-4 * std::abs(results[1]);
  }
  std::printf("  %-44s %9.1f us beside %9.1f us  %.3fx%s\n", name, median(times[0]),
              median(times[1]), median(ratios), agree ? "" : "  WRONG");
  return agree;
}

// With a local size, as in CUDA C++; or over a plain range, for which libsycl does more work.
static bool compare_loops(sycl::queue &q, bool has_local_size, long rounds, void *twin) {
  const int steps = twin ? 1000 : 50;
  constexpr int floats = wave::field_count * wave::cells;
  float *memory = sycl::malloc_device<float>(floats, q);
  q.fill(memory, 0.0F, floats).wait();
  const bool is_in_order = q.is_in_order();
  sycl::event last;
  auto launch = [&](auto function) {
    auto submit = [&](auto range, auto kernel) {
      if (is_in_order) {
        q.parallel_for(range, kernel);
      } else {
        last = q.parallel_for(range, last, kernel);
      }
    };
    if (has_local_size) {
      submit(sycl::nd_range<1>(wave::cells, wave::group_size),
             [=](sycl::nd_item<1> item) { function(int(item.get_global_id(0))); });
    } else {
      submit(sycl::range<1>(wave::cells), [=](sycl::id<1> i) { function(int(i[0])); });
    }
  };
  auto read = [&](const float *from) {
    float value;
    q.memcpy(&value, from, sizeof value, last).wait();
    return value;
  };
  bool agree = true;
  for (int interval : {50, 1}) {
    Side theirs = [&] {
      if (twin) {
        using Solve = double(float *, int, int);
        return reinterpret_cast<Solve *>(dlsym(twin, "twin_solve"))(memory, steps, interval);
      }
      std::vector<float> own(floats);
      auto loop = [](auto function) {
        for (int i = 0; i < wave::cells; i++) function(i);
      };
      return wave::solve(wave::split(own.data()), steps, interval, loop,
                         [](const float *from) { return *from; });
    };
    std::string name = std::string(is_in_order ? "in order" : "out of order") +
                       (has_local_size ? ", nd_range" : ", range") + ", read back every " +
                       std::to_string(interval);
    agree &= compare(
        name.c_str(), rounds,
        [&] { return wave::solve(wave::split(memory), steps, interval, launch, read); }, theirs);
  }
  sycl::free(memory, q);
  return agree;
}

static bool compare_dots(sycl::queue &q, long rounds, void *twin) {
  const long count = twin ? wave::dot_items : 1024;
  double *x = sycl::malloc_device<double>(2 * count + 1, q);
  double *y = x + count;
  double *sum = y + count;
  q.parallel_for(sycl::range<1>(2 * count), [=](sycl::id<1> i) { x[i] = double(i % 4); }).wait();
  Side ours = [&] {
    auto reduction = sycl::reduction(sum, sycl::plus<double>(),
                                     sycl::property::reduction::initialize_to_identity());
    q.parallel_for(sycl::range<1>(count), reduction,
                   [=](sycl::id<1> i, auto &partial) { partial += x[i] * y[i]; });
    double value;
    q.memcpy(&value, sum, sizeof value).wait();
    return value;
  };
  auto theirs = [&](bool is_tuned) {
    using Dot = double(const double *, const double *, long, double *, bool);
    return twin ? reinterpret_cast<Dot *>(dlsym(twin, "twin_dot"))(x, y, count, sum, is_tuned)
                : 3.5 * double(count);
  };
  bool agree =
      compare("dot product, beside a tuned kernel", 5 * rounds, ours, [&] { return theirs(true); });
  agree &= compare("dot product, beside libsycl's loop", 5 * rounds, ours,
                   [&] { return theirs(false); });
  sycl::free(x, q);
  return agree;
}

int main(int argc, char **argv) {
  return check::run("time_loop", [&](const sycl::device &device) {
    const long rounds = check::arg(argc, argv, 1, 11);
    void *twin = argc > 2 ? dlopen(argv[2], RTLD_NOW) : nullptr;
    if (argc > 2 && !twin) throw std::runtime_error(dlerror());
    sycl::queue in_order(device, check::rethrow, sycl::property::queue::in_order{});
    sycl::queue out_of_order(device, check::rethrow);
    bool agree = compare_loops(in_order, true, rounds, twin);
    agree &= compare_loops(in_order, false, rounds, twin);
    agree &= compare_loops(out_of_order, true, rounds, twin);
    if (device.has(sycl::aspect::fp64)) agree &= compare_dots(in_order, rounds, twin);
    return check::verdict(agree, "time_loop: %ld rounds beside %s", rounds,
                          twin ? "CUDA C++" : "the host");
  });
}
