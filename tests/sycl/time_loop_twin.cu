// The CUDA C++ side of time_loop.cpp, as a library that it opens. A failure gives NaN.
#include <cmath>

#include "time_loop.hpp"

namespace {

constexpr int block = wave::group_size;

template <class Function>
__global__ void for_each_cell(Function function) {
  function(int(blockIdx.x * blockDim.x + threadIdx.x));
}

__device__ double product(double a, double b) {
  return a * b;
}

__device__ double product(double2 a, double2 b) {
  return a.x * b.x + a.y * b.y;
}

template <class Item, int unrolled>
__global__ void dot(const Item *x, const Item *y, long count, double *out) {
  double sum = 0;
#pragma unroll unrolled
  for (long i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    sum += product(x[i], y[i]);
  }
  __shared__ double sums[32];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (unsigned warp = 1; warp < blockDim.x / 32; warp++) sum += sums[warp];
  atomicAdd(out, sum);
}

cudaStream_t stream() {
  static cudaStream_t made;
  if (!made) cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking);
  return made;
}

template <class T>
T read_back(const T *from) {
  T value;
  cudaMemcpyAsync(&value, from, sizeof value, cudaMemcpyDeviceToHost, stream());
  return cudaStreamSynchronize(stream()) == cudaSuccess ? value : T(NAN);
}

}  // namespace

extern "C" double twin_solve(float *memory, int steps, int interval) {
  auto launch = [](auto function) {
    for_each_cell<<<wave::cells / block, block, 0, stream()>>>(function);
  };
  double total = wave::solve(wave::split(memory), steps, interval, launch, read_back<float>);
  return cudaGetLastError() == cudaSuccess ? total : NAN;
}

// The tuned kernel has wide loads and a grid that fills the device. The other has the loop and the
// grid that libsycl's header gives every reduction.
extern "C" double twin_dot(const double *x, const double *y, long count, double *sum,
                           bool is_tuned) {
  static int units = 0;
  if (!units) cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0);
  cudaMemsetAsync(sum, 0, sizeof *sum, stream());
  if (is_tuned) {
    dot<double2, 2><<<units * 8, block, 0, stream()>>>(
        reinterpret_cast<const double2 *>(x), reinterpret_cast<const double2 *>(y), count / 2, sum);
  } else {
    dot<double, 1><<<units, 1024, 0, stream()>>>(x, y, count, sum);
  }
  return read_back(sum);
}
