// The CUDA C++ side of time_loop.cpp, as a library that it opens. A failure gives NaN.
#include <cmath>

#include "time_loop.hpp"

namespace {

constexpr int block = 256;

template <class Function>
__global__ void for_each_cell(Function function) {
  function(int(blockIdx.x * blockDim.x + threadIdx.x));
}

// Wide loads, a grid that just fills the device, shuffles, and one atomic for each block.
__global__ void dot(const double2 *x, const double2 *y, long count, double *out) {
  double sum = 0;
  for (long i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    double2 a = x[i], b = y[i];
    sum += a.x * b.x + a.y * b.y;
  }
  __shared__ double sums[block / 32];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < block / 32; warp++) sum += sums[warp];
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

extern "C" double twin_dot(const double *x, const double *y, long count, double *sum) {
  static int units = 0;
  if (!units) cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0);
  cudaMemsetAsync(sum, 0, sizeof *sum, stream());
  dot<<<units * 8, block, 0, stream()>>>(reinterpret_cast<const double2 *>(x),
                                         reinterpret_cast<const double2 *>(y), count / 2, sum);
  return read_back(sum);
}
