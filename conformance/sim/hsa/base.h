// What the parts of the stand-in share. HIP calls in from its exit handlers, so no global of any of
// them is ever destroyed.
#ifndef TACTUS_SIM_HSA_BASE_H
#define TACTUS_SIM_HSA_BASE_H

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string>

constexpr hsa_status_t kOk = HSA_STATUS_SUCCESS;
constexpr hsa_status_t kInvalid = HSA_STATUS_ERROR_INVALID_ARGUMENT;
constexpr size_t kPoolBytes = 8ULL << 30, kLocalBytes = 64 << 10, kPageBytes = 4096;
enum : uint64_t { kCpu = 1, kGpu };  // the agents

[[noreturn]] inline void die(const std::string &why) {
  fprintf(stderr, "sim: misuse: HSA: %s\n", why.c_str());
  abort();
}

inline hsa_status_t unanswered(const char *what, int attribute) {
  fprintf(stderr, "sim: HSA has no answer for %s attribute %#x\n", what, attribute);
  return kInvalid;
}

inline uint64_t now_ns() {
  timespec now;
  clock_gettime(CLOCK_BOOTTIME, &now);
  return uint64_t(now.tv_sec) * 1000000000 + uint64_t(now.tv_nsec);
}

template <class T>
hsa_status_t put(void *out, const T &value) {
  memcpy(out, &value, sizeof value);
  return kOk;
}

template <class T>
T &object(auto handle) {
  return *reinterpret_cast<T *>(handle.handle);
}

inline uint64_t handle_of(const void *pointer) {
  return reinterpret_cast<uint64_t>(pointer);
}

#endif  // TACTUS_SIM_HSA_BASE_H
