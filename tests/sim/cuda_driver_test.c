// What the simulated CUDA driver shares with the real one. The cases use the driver API alone, so
// running them without scripts/with-sim checks the model against NVIDIA's driver.
#include <cuda.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "conformance/kernels/suite.h"
#include "files.h"
#include "harness.h"

#define CU(call) REQUIRE_EQ(call, CUDA_SUCCESS)

enum { LARGE_BYTES = 8 << 20 };

static CUmodule module;
static CUstream stream, other_stream;
static CUfunction gate_kernel, store_kernel;
static kernel_gate *gate;
static uint32_t *pinned;
static CUdeviceptr on_device;

static void load_suite(void) {
  file_t image = file_read(getenv("TACTUS_SUITE_IMAGE"));
  CU(cuModuleLoadData(&module, image.data));
  free(image.data);
  CU(cuModuleGetFunction(&gate_kernel, module, "gate"));
  CU(cuModuleGetFunction(&store_kernel, module, "store"));
}

static void set_up(void) {
  if (module) return;
  CUcontext context;
  CU(cuInit(0));
  CU(cuDevicePrimaryCtxRetain(&context, 0));
  CU(cuCtxSetCurrent(context));
  CU(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  CU(cuStreamCreate(&other_stream, CU_STREAM_NON_BLOCKING));
  CU(cuMemAllocHost((void **)&gate, sizeof *gate));
  CU(cuMemAllocHost((void **)&pinned, LARGE_BYTES));
  CU(cuMemAlloc(&on_device, LARGE_BYTES));
  load_suite();
}

static CUdeviceptr address(const void *pointer) {
  return (uintptr_t)pointer;
}

static void close_gate(void) {
  set_up();
  *gate = (kernel_gate){0};
  void *nowhere = NULL;
  uint32_t value = 0;
  CU(cuLaunchKernel(gate_kernel, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&gate, &nowhere, &value},
                    NULL));
}

static void open_gate(void) {
  __atomic_store_n(&gate->open, 1, __ATOMIC_SEQ_CST);
  CU(cuStreamSynchronize(stream));
  CHECK(!gate->gave_up);
}

static void *open_gate_soon(void *unused) {
  usleep(20000);
  __atomic_store_n(&gate->open, 1, __ATOMIC_SEQ_CST);
  return unused;
}

// Checks that `call` succeeds, and returns only once the work before it on `stream` is done.
#define CHECK_WAITS(call)                                               \
  do {                                                                  \
    close_gate();                                                       \
    pthread_t opener;                                                   \
    REQUIRE_EQ(pthread_create(&opener, NULL, open_gate_soon, NULL), 0); \
    CHECK_EQ(call, CUDA_SUCCESS);                                       \
    CHECK(__atomic_load_n(&gate->open, __ATOMIC_SEQ_CST));              \
    pthread_join(opener, NULL);                                         \
    open_gate();                                                        \
  } while (0)

TEST_CASE(cuda_driver, copies_that_may_wait_do) {
  static char pageable[LARGE_BYTES];
  CHECK_WAITS(cuMemcpyAsync(address(pageable), on_device, 4, stream));
  CHECK_WAITS(cuMemcpyAsync(on_device, address(pageable), LARGE_BYTES, stream));
  CHECK_WAITS(cuMemcpyAsync(address(pinned), address(pinned + 1), 4, stream));
}

TEST_CASE(cuda_driver, a_small_pageable_source_is_read_at_once) {
  close_gate();
  uint32_t source = 42;
  CU(cuMemcpyAsync(on_device, address(&source), 4, stream));
  source = 43;
  CU(cuMemcpyAsync(address(pinned), on_device, 4, stream));
  CHECK_EQ(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
  open_gate();
  CHECK_EQ(pinned[0], source - 1);
}

TEST_CASE(cuda_driver, freeing_waits_for_the_device) {
  set_up();
  CUdeviceptr memory;
  CU(cuMemAlloc(&memory, LARGE_BYTES));
  CHECK_WAITS(cuMemFree(memory));
}

TEST_CASE(cuda_driver, the_default_stream_and_blocking_ones_wait_for_each_other) {
  CUstream blocking;
  CUevent gated;
  set_up();
  CU(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
  CU(cuEventCreate(&gated, CU_EVENT_DISABLE_TIMING));
  for (int turn = 0; turn < 2; turn++) {
    CUstream first = turn ? NULL : blocking;
    CUstream second = turn ? blocking : CU_STREAM_LEGACY;
    close_gate();
    CU(cuEventRecord(gated, stream));
    CU(cuStreamWaitEvent(first, gated, 0));
    CU(cuMemsetD32Async(address(pinned), 1, 1, first));
    CU(cuMemsetD32Async(address(pinned), 2, 1, second));
    CU(cuMemsetD32Async(on_device, 0, 1, other_stream));
    CU(cuStreamSynchronize(other_stream));
    CHECK_EQ(cuStreamQuery(second), CUDA_ERROR_NOT_READY);
    open_gate();
    CU(cuStreamSynchronize(second));
    CHECK_EQ(pinned[0], 2);
  }
  CU(cuEventDestroy(gated));
  CU(cuStreamDestroy(blocking));
}

TEST_CASE(cuda_driver, waiting_streams_hold_up_an_event_unless_it_follows_a_download) {
  enum { STREAM_COUNT = 64 };
  CUstream waiting[STREAM_COUNT];
  CUevent gated;
  CUevent probes[2];
  set_up();
  CU(cuEventCreate(&gated, CU_EVENT_DISABLE_TIMING));
  for (size_t i = 0; i < 2; i++) CU(cuEventCreate(&probes[i], CU_EVENT_DEFAULT));
  for (size_t i = 0; i < STREAM_COUNT; i++) CU(cuStreamCreate(&waiting[i], CU_STREAM_NON_BLOCKING));
  CU(cuMemsetD32Async(on_device, 0, 1, waiting[0]));
  CU(cuCtxSynchronize());
  close_gate();
  CU(cuEventRecord(gated, stream));
  for (size_t i = 1; i < STREAM_COUNT; i++) {
    CU(cuStreamWaitEvent(waiting[i], gated, 0));
    CU(cuMemsetD32Async(on_device + 4 * i, 0, 1, waiting[i]));
  }
  CU(cuEventRecord(probes[0], waiting[0]));
  CU(cuMemcpyAsync(address(pinned), on_device, 4, other_stream));
  CU(cuEventRecord(probes[1], other_stream));
  for (int i = 0; i < 2000 && cuEventQuery(probes[1]) == CUDA_ERROR_NOT_READY; i++) usleep(1000);
  CHECK_EQ(cuEventQuery(probes[1]), CUDA_SUCCESS);
  CHECK_EQ(cuEventQuery(probes[0]), CUDA_ERROR_NOT_READY);
  open_gate();
  CU(cuCtxSynchronize());
  for (size_t i = 0; i < STREAM_COUNT; i++) CU(cuStreamDestroy(waiting[i]));
  for (size_t i = 0; i < 2; i++) CU(cuEventDestroy(probes[i]));
  CU(cuEventDestroy(gated));
}

TEST_CASE(cuda_driver, elapsed_time_needs_two_finished_timed_records) {
  close_gate();
  CUevent first;
  CUevent second;
  CUevent untimed;
  float ms = -1;
  CU(cuEventCreate(&first, CU_EVENT_DEFAULT));
  CU(cuEventCreate(&second, CU_EVENT_DEFAULT));
  CU(cuEventCreate(&untimed, CU_EVENT_DISABLE_TIMING));
  CHECK_EQ(cuEventQuery(first), CUDA_SUCCESS);
  CHECK_EQ(cuEventElapsedTime(&ms, first, second), CUDA_ERROR_INVALID_HANDLE);
  CU(cuEventRecord(first, other_stream));
  CU(cuEventRecord(second, stream));
  CU(cuEventRecord(untimed, stream));
  CU(cuEventSynchronize(first));
  CHECK_EQ(cuEventElapsedTime(&ms, first, second), CUDA_ERROR_NOT_READY);
  open_gate();
  CHECK_EQ(cuEventElapsedTime(&ms, first, untimed), CUDA_ERROR_INVALID_HANDLE);
  CU(cuEventElapsedTime(&ms, second, first));
  CHECK(ms < 0);
}

TEST_CASE(cuda_driver, a_wait_keeps_the_record_that_it_saw) {
  close_gate();
  CUevent event;
  CUstream third;
  CU(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  CU(cuStreamCreate(&third, CU_STREAM_NON_BLOCKING));
  CU(cuEventRecord(event, stream));
  CU(cuStreamWaitEvent(other_stream, event, 0));
  CU(cuMemsetD32Async(on_device, 0, 1, other_stream));
  CU(cuEventRecord(event, third));
  CU(cuEventSynchronize(event));
  CU(cuEventDestroy(event));
  CHECK_EQ(cuStreamQuery(other_stream), CUDA_ERROR_NOT_READY);
  open_gate();
  CU(cuStreamSynchronize(other_stream));
}

TEST_CASE(cuda_driver, ranges_are_checked) {
  set_up();
  CHECK_EQ(cuMemsetD32Async(on_device + 2, 0, 1, stream), CUDA_ERROR_INVALID_VALUE);
  CHECK_EQ(cuMemsetD8Async(on_device, 0, LARGE_BYTES + 1, stream), CUDA_ERROR_INVALID_VALUE);
  CHECK_EQ(cuMemcpyAsync(on_device + 1, address(pinned), LARGE_BYTES, stream),
           CUDA_ERROR_INVALID_VALUE);
  CHECK_EQ(cuMemFree(on_device + 256), CUDA_ERROR_INVALID_VALUE);
}

TEST_CASE(cuda_driver, arguments_can_be_packed) {
  set_up();
  struct {
    uint32_t *out;
    uint32_t value;
  } packed = {pinned, 7};
  size_t size = sizeof packed.out + sizeof packed.value;
  void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                   CU_LAUNCH_PARAM_END};
  CU(cuLaunchKernel(store_kernel, 2, 1, 1, 3, 1, 1, 0, stream, NULL, extra));
  CU(cuStreamSynchronize(stream));
  CHECK_EQ(pinned[5], 7);
  CHECK_EQ(cuLaunchKernel(store_kernel, 1, 1, 1, 1025, 1, 1, 0, stream, NULL, extra),
           CUDA_ERROR_INVALID_VALUE);

  size_t offset;
  CU(cuFuncGetParamInfo(store_kernel, 1, &offset, &size));
  CHECK_EQ(offset, 8);
  CHECK_EQ(size, 4);
  CHECK_EQ(cuFuncGetParamInfo(store_kernel, 2, &offset, &size), CUDA_ERROR_INVALID_VALUE);
}

TEST_CASE(cuda_driver, a_graph_update_affects_only_later_launches) {
  set_up();
  uint32_t *out = pinned;
  uint32_t value = 1;
  const CUDA_KERNEL_NODE_PARAMS store = {.func = store_kernel,
                                         .gridDimX = 1,
                                         .gridDimY = 1,
                                         .gridDimZ = 1,
                                         .blockDimX = 1,
                                         .blockDimY = 1,
                                         .blockDimZ = 1,
                                         .kernelParams = (void *[]){&out, &value}};
  CUgraph graph;
  CUgraphNode nodes[2];
  CUgraphExec executable;
  CU(cuGraphCreate(&graph, 0));
  CU(cuGraphAddKernelNode(&nodes[0], graph, NULL, 0, &store));
  CHECK_EQ(cuGraphAddEmptyNode(&nodes[1], graph, (CUgraphNode[]){nodes[0], nodes[0]}, 2),
           CUDA_ERROR_INVALID_VALUE);
  CU(cuGraphInstantiate(&executable, graph, 0));
  pinned[0] = pinned[1] = 0;
  close_gate();
  CU(cuGraphLaunch(executable, stream));
  out++;
  value++;
  CU(cuGraphExecKernelNodeSetParams(executable, nodes[0], &store));
  CU(cuGraphLaunch(executable, stream));
  open_gate();
  CHECK_EQ(pinned[0], 1);
  CHECK_EQ(pinned[1], 2);
  CU(cuGraphExecDestroy(executable));
  CU(cuGraphDestroy(graph));
}
