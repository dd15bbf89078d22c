// Shared by the test programs: arguments, a clock, and the last-line protocol.
// The last line is "ok ..." (exit 0), "ok skipped: ..." (exit 0) or "FAIL ..." (exit 1).
#pragma once
#include <sycl/sycl.hpp>

#include <algorithm>
#include <chrono>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <vector>

namespace check {

inline long arg(int argc, char **argv, int i, long fallback) {
  if (i >= argc) return fallback;
  char *end;
  long v = std::strtol(argv[i], &end, 10);
  if (*end || v < 1) throw std::invalid_argument("arguments must be positive integers");
  return v;
}

inline double now_ns() {
  using namespace std::chrono;
  return duration<double, std::nano>(steady_clock::now().time_since_epoch()).count();
}

__attribute__((format(printf, 2, 3))) inline int verdict(bool ok, const char *fmt, ...) {
  std::fputs(ok ? "ok " : "FAIL ", stdout);
  va_list ap;
  va_start(ap, fmt);
  std::vprintf(fmt, ap);
  va_end(ap);
  std::puts("");
  return ok ? 0 : 1;
}

inline int skip(const char *what) {
  return verdict(true, "skipped: device lacks %s", what);
}

inline void rethrow(sycl::exception_list errors) {
  for (auto &e : errors) std::rethrow_exception(e);
}

inline bool is_on_tactus(const sycl::device &device) {
  auto extensions = device.get_info<sycl::info::device::extensions>();
  return std::count(extensions.begin(), extensions.end(), "tactus_plugin");
}

// Runs body(device) on the default device; any exception becomes a FAIL line.
template <class F>
int run(const char *name, F body) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    sycl::device dev;
    std::printf("device: %s, on %s\n", dev.get_info<sycl::info::device::name>().c_str(),
                is_on_tactus(dev) ? "Tactus" : "another adapter");
    return body(dev);
  } catch (const std::exception &e) {
    std::string what = e.what();
    for (char &c : what)
      if (c == '\n') c = ' ';
    return verdict(false, "%s: exception: %s", name, what.c_str());
  }
}

struct Stamps {
  uint64_t submit, start, end;
  explicit Stamps(const sycl::event &e)
      : submit(e.get_profiling_info<sycl::info::event_profiling::command_submit>()),
        start(e.get_profiling_info<sycl::info::event_profiling::command_start>()),
        end(e.get_profiling_info<sycl::info::event_profiling::command_end>()) {}
};

// Counts how often "a <= b" does not hold, and by how much at worst.
struct Rule {
  const char *name;
  long checked = 0, broken = 0;
  uint64_t worst = 0;
  void le(uint64_t a, uint64_t b) {
    checked++;
    if (a > b) {
      broken++;
      worst = std::max(worst, a - b);
    }
  }
  long print(const char *where) const {
    std::printf("  %-20s %-32s broken %ld/%ld worst %llu ns\n", where, name, broken, checked,
                (unsigned long long)worst);
    return broken;
  }
};

}  // namespace check
