// A program of named cases, each run on an in-order and on an out-of-order queue.
// Usage: PROGRAM [CASE...]
#pragma once
#include <algorithm>
#include <numeric>
#include <string>

#include "check.hpp"

namespace syclex = sycl::ext::oneapi::experimental;

namespace cases {

struct Case {
  const char *name;
  void (*body)(sycl::queue &);
};

inline std::vector<Case> all;
inline int failures;

inline void expect(bool held, const char *condition, int line) {
  if (held) return;
  std::printf("  line %d: expected %s\n", line, condition);
  failures++;
}

// Whether `action` throws a SYCL exception with that code.
template <class F>
bool throws(sycl::errc code, F action) {
  try {
    action();
  } catch (const sycl::exception &error) {
    if (error.code() != code) std::printf("  another exception: %s\n", error.what());
    return error.code() == code;
  }
  return false;
}

inline std::vector<int> ramp(size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

// Device memory that frees itself.
template <class T>
struct OnDevice {
  sycl::queue queue;
  size_t count;
  T *data;

  OnDevice(sycl::queue &queue, const std::vector<T> &values)
      : queue(queue), count(values.size()), data(sycl::malloc_device<T>(count, queue)) {
    queue.copy(values.data(), data, count).wait();
  }
  OnDevice(const OnDevice &) = delete;
  ~OnDevice() {
    sycl::free(data, queue);
  }
  size_t bytes() const {
    return count * sizeof(T);
  }
  // After all of the queue's work.
  std::vector<T> read() {
    std::vector<T> values(count);
    queue.wait_and_throw();
    queue.copy(data, values.data(), count).wait();
    return values;
  }
};

inline int run(int argc, char **argv) {
  return check::run(argv[0], [&](sycl::device device) {
    int ran = 0;
    for (const Case &each : all) {
      if (argc > 1 && !std::count(argv + 1, argv + argc, std::string(each.name))) continue;
      std::printf("%s\n", each.name);
      for (const auto &properties :
           {sycl::property_list{sycl::property::queue::in_order{}}, sycl::property_list{}}) {
        try {
          sycl::queue queue(device, check::rethrow, properties);
          each.body(queue);
          queue.wait_and_throw();
        } catch (const std::exception &error) {
          std::printf("  exception: %s\n", error.what());
          failures++;
        }
      }
      ran++;
    }
    return check::verdict(ran && !failures, "%d cases, %d failures", ran, failures);
  });
}

}  // namespace cases

#define CASE(name)                                                                  \
  static void name(sycl::queue &q);                                                 \
  static const bool name##_is_listed = (cases::all.push_back({#name, name}), true); \
  static void name(sycl::queue &q)

#define EXPECT(...) cases::expect((__VA_ARGS__), #__VA_ARGS__, __LINE__)
