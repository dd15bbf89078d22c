// Device code for NVIDIA without the SYCL runtime and most of its headers, so that it compiles
// quickly. The library keeps the lists of images that it would register.
#include <algorithm>
#include <sycl/detail/device_global_map.hpp>
#include <sycl/ext/oneapi/device_global/device_global.hpp>

namespace syclex = sycl::ext::oneapi::experimental;

syclex::device_global<int, decltype(syclex::properties{syclex::device_image_scope})> scoped;

template <class Name, class Body>
[[clang::sycl_kernel]] void kernel(const Body &body) {
  body();
}

#ifdef __SYCL_DEVICE_ONLY__
#define ON_DEVICE(value) (value)
#else
#define ON_DEVICE(value) 0
#endif

void use_kernels(int *out) {
  kernel<class Row>([=]() [[sycl::reqd_work_group_size(1, 1, 64)]] {
    *out = ON_DEVICE(__nvvm_read_ptx_sreg_tid_x());
  });
  kernel<class Box>([=]() [[sycl::reqd_work_group_size(2, 4, 8)]] { *out = ON_DEVICE(scoped); });
  kernel<class Plane>([=]() [[sycl::reqd_work_group_size(2, 16)]] { *out = 1; });
}

#ifndef __SYCL_DEVICE_ONLY__

void sycl::detail::device_global_map::add(const void *, const char *) {}

extern "C" {
void *image_lists[8];

void __sycl_register_lib(void *list) {
  *std::find(image_lists, image_lists + 7, nullptr) = list;
}

void __sycl_unregister_lib(void *) {}
}

#endif
