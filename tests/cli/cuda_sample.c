// A CUDA program that knows nothing of Tactus. Usage: cuda_sample MODULE MODE
//
//   story       a copy each way, a fill, 200 kernels from two threads and a graph, in NVTX ranges
//   reset       a kernel, a reset of the device, and another
//   unfinished  a kernel, after one on another stream that is still running at exit
//   fork        an NVTX range, then a child that runs a kernel
#include <cuda.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *module_path;
static CUcontext context;
static CUfunction spin;
static CUstream stream;

static void must(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  fprintf(stderr, "cuda_sample: error %d\n", (int)result);
  _exit(9);
}

static void open_device(void) {
  static char image[1 << 22];
  FILE *file = fopen(module_path, "re");
  if (!file || fread(image, 1, sizeof image, file) == 0 || fclose(file) != 0) _exit(9);
  CUmodule module = NULL;
  must(cuInit(0));
  must(cuDevicePrimaryCtxRetain(&context, 1));
  must(cuCtxSetCurrent(context));
  must(cuModuleLoadData(&module, image));
  must(cuModuleGetFunction(&spin, module, "spin"));
  must(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
}

static void launch(CUstream on, uint64_t duration_ns) {
  must(cuLaunchKernel(spin, 1, 2, 1, 3, 1, 1, 0, on, (void *[]){&duration_ns}, NULL));
}

static void *launch_many(void *unused) {
  must(cuCtxSetCurrent(context));
  for (int i = 0; i < 100; i++) launch(stream, 1000);
  return unused;
}

static void launch_graph(void) {
  CUgraph graph = NULL;
  CUgraphExec executable = NULL;
  must(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (int i = 0; i < 3; i++) launch(stream, 1000);
  usleep(60000);  // The clock is sampled meanwhile, which must not spoil the capture.
  must(cuStreamEndCapture(stream, &graph));
  must(cuGraphInstantiate(&executable, graph, 0));
  must(cuGraphLaunch(executable, stream));
}

static void mark_in_every_way(void) {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t attributes = {
      .version = NVTX_VERSION,
      .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
      .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
      .message.registered = nvtxDomainRegisterStringA(domain, "registered")};
  nvtxRangeId_t id = nvtxRangeStartA("free");
  nvtxDomainRangePushEx(domain, &attributes);
  if (nvtxRangePushW(L"wide \u00e9\u20ac") != 1) _exit(9);
  nvtxMarkA("mark");
  nvtxRangePop();
  nvtxDomainRangePop(domain);
  nvtxRangeEnd(id);
  nvtxRangeEnd(id);
  nvtxDomainRangePop(domain);
}

static void tell_story(void) {
  static char values[4096];
  CUdeviceptr memory = 0;
  pthread_t other;
  nvtxRangePushA("story");
  must(cuMemAlloc(&memory, sizeof values));
  must(cuMemcpyHtoDAsync(memory, values, sizeof values, stream));
  must(cuMemsetD8Async(memory, 1, 16, stream));
  if (pthread_create(&other, NULL, launch_many, NULL) != 0) _exit(9);
  launch_many(NULL);
  pthread_join(other, NULL);
  launch_graph();
  mark_in_every_way();
  must(cuMemcpyDtoHAsync(values, memory, 64, stream));
  must(cuStreamSynchronize(stream));
  nvtxRangePop();
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  module_path = argv[1];
  const char *mode = argv[2];
  if (strcmp(mode, "fork") == 0) {
    nvtxMarkA("parent");
    if (fork() != 0) return wait(NULL) < 0;
  }
  open_device();
  if (strcmp(mode, "story") == 0) {
    tell_story();
    return 0;
  }
  if (strcmp(mode, "reset") == 0) {
    launch(stream, 1000);
    must(cuDevicePrimaryCtxReset(1));
    open_device();
  }
  if (strcmp(mode, "unfinished") == 0) {
    CUstream other = NULL;
    must(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
    launch(other, 20000000000);
  }
  launch(stream, 1000);
  must(cuStreamSynchronize(stream));
  return 0;
}
