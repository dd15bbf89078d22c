// What a kernel reports of itself, and its launches.
#include <stdlib.h>
#include <string.h>

#include "core/launch.h"
#include "module.h"

enum { MAX_PARAMETER_BYTES = 4096 };

static size_t round_up(size_t value, size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// Parameters are laid out as the members of a struct. Past the last, gives the end of that one.
static size_t parameter_offset(const tac_host_kernel_t *kernel, size_t index) {
  size_t offset = 0;
  for (size_t i = 0; i < kernel->parameter_count; i++) {
    offset = round_up(offset, kernel->parameters[i].alignment);
    if (i == index) break;
    offset += kernel->parameters[i].size;
  }
  return offset;
}

static int max_threads(const tac_host_kernel_t *kernel) {
  const uint32_t *required = kernel->required_local_size;
  return required[0] ? (int)(required[0] * required[1] * required[2]) : MAX_BLOCK_THREADS;
}

static int blocks_per_multiprocessor(size_t threads, size_t shared_bytes) {
  size_t blocks = MULTIPROCESSOR_THREADS / round_up(threads, WARP_SIZE);
  if (shared_bytes && SHARED_BYTES_OPT_IN / shared_bytes < blocks) {
    blocks = SHARED_BYTES_OPT_IN / shared_bytes;
  }
  return blocks < MULTIPROCESSOR_BLOCKS ? (int)blocks : MULTIPROCESSOR_BLOCKS;
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc) {
  BEGIN(NEEDS_CONTEXT);
  function *found;
  TRY(function_get(hfunc, &found));
  VALID(pi && attrib < CU_FUNC_ATTRIBUTE_MAX);
  *pi = 0;
  if (attrib == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) *pi = max_threads(found->kernel);
  if (attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) *pi = found->max_shared_bytes;
  if (attrib == CU_FUNC_ATTRIBUTE_NUM_REGS) *pi = found->register_count;
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
  BEGIN(NEEDS_CONTEXT);
  function *found;
  TRY(function_get(hfunc, &found));
  VALID(attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  VALID(value >= 0 && value <= SHARED_BYTES_OPT_IN);
  found->max_shared_bytes = value;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction hfunc) {
  BEGIN(NEEDS_INIT);
  function *found;
  TRY(function_get(hfunc, &found));
  VALID(name);
  *name = found->kernel->name;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule *hmod, CUfunction hfunc) {
  BEGIN(NEEDS_INIT);
  function *found;
  TRY(function_get(hfunc, &found));
  VALID(hmod);
  *hmod = found->module;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction func, size_t paramIndex, size_t *paramOffset,
                            size_t *paramSize) {
  BEGIN(NEEDS_INIT);
  function *found;
  TRY(function_get(func, &found));
  VALID(paramOffset && paramIndex < found->kernel->parameter_count);
  *paramOffset = parameter_offset(found->kernel, paramIndex);
  if (paramSize) *paramSize = found->kernel->parameters[paramIndex].size;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks, CUfunction func, int blockSize,
                                                     size_t dynamicSMemSize) {
  BEGIN(NEEDS_CONTEXT);
  function *found;
  TRY(function_get(func, &found));
  VALID(numBlocks && blockSize > 0);
  const bool fits =
      blockSize <= max_threads(found->kernel) && dynamicSMemSize <= (size_t)found->max_shared_bytes;
  *numBlocks = fits ? blocks_per_multiprocessor((size_t)blockSize, dynamicSMemSize) : 0;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSize(int *minGridSize, int *blockSize, CUfunction func,
                                          CUoccupancyB2DSize blockSizeToDynamicSMemSize,
                                          size_t dynamicSMemSize, int blockSizeLimit) {
  BEGIN(NEEDS_CONTEXT);
  function *found;
  TRY(function_get(func, &found));
  VALID(minGridSize && blockSize && blockSizeLimit >= 0);
  *blockSize = max_threads(found->kernel);
  if (blockSizeLimit > 0 && blockSizeLimit < *blockSize) *blockSize = blockSizeLimit;
  if (blockSizeToDynamicSMemSize) dynamicSMemSize = blockSizeToDynamicSMemSize(*blockSize);
  *minGridSize =
      MULTIPROCESSOR_COUNT * blocks_per_multiprocessor((size_t)*blockSize, dynamicSMemSize);
  return CUDA_SUCCESS;
}

// ---- Launches.

typedef struct launch {
  work base;
  CUfunction function;
  sim_device *device;
  bool cooperative;
  tac_host_launch range;
  void *arguments[];  // followed by the values that they point to
} launch;

static void run_launch(const work *base) {
  const launch *self = (const launch *)base;
  // A graph can outlive the module of one of its kernels.
  if (sim_handle_get(self->function, "function")) {
    sim_run_launch(self->device, &self->range, self->cooperative);
  } else {
    sim_device_lose(self->device);
  }
}

static CUresult check_range(const function *launched, const tac_host_launch *range,
                            bool cooperative) {
  static const uint64_t max_grid[] = {MAX_GRID_X, MAX_GRID_YZ, MAX_GRID_YZ};
  static const uint32_t max_block[] = {MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, MAX_BLOCK_Z};
  size_t threads = 1;
  for (size_t i = 0; i < 3; i++) {
    const uint32_t required = launched->kernel->required_local_size[i];
    VALID(range->group_count[i] >= 1 && range->group_count[i] <= max_grid[i]);
    VALID(range->local_size[i] >= 1 && range->local_size[i] <= max_block[i]);
    VALID(required == 0 || range->local_size[i] == required);
    threads *= range->local_size[i];
  }
  VALID(threads <= MAX_BLOCK_THREADS && range->local_bytes <= (size_t)launched->max_shared_bytes);
  const int resident =
      MULTIPROCESSOR_COUNT * blocks_per_multiprocessor(threads, range->local_bytes);
  if (cooperative && tac_host_launch_groups(range) > (uint64_t)resident) {
    return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
  }
  return CUDA_SUCCESS;
}

// Finds the packed arguments in `extra`, and checks their size against the kernel's.
static CUresult read_extra(void **extra, size_t wanted_size, const char **out_buffer) {
  const size_t *size = NULL;
  for (; (uintptr_t)extra[0] != CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
    if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) {
      *out_buffer = extra[1];
    } else {
      VALID((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
      size = extra[1];
    }
  }
  if (wanted_size == 0) return CUDA_SUCCESS;
  VALID(*out_buffer && size && *size >= wanted_size && *size <= MAX_PARAMETER_BYTES);
  return CUDA_SUCCESS;
}

// Copies the arguments from `packed` if there is one, else from `pointers`.
static launch *create_launch(const tac_host_launch *range, bool cooperative, void **pointers,
                             const char *packed) {
  const tac_host_kernel_t *kernel = range->kernel;
  const size_t count = kernel->parameter_count;
  const size_t size = sizeof(launch) + count * sizeof(void *) + TAC_HOST_MAX_ALIGNMENT +
                      parameter_offset(kernel, count);
  launch *created = work_create(size, SIM_COMMAND_KERNEL, run_launch);
  created->cooperative = cooperative;
  char *values =
      as_pointer(round_up((uintptr_t)&created->arguments[count], TAC_HOST_MAX_ALIGNMENT));
  for (size_t i = 0; i < count; i++) {
    const size_t offset = parameter_offset(kernel, i);
    created->arguments[i] =
        memcpy(values + offset, packed ? packed + offset : pointers[i], kernel->parameters[i].size);
  }
  created->base.facts = (work_facts){.type = WORK_KERNEL, .name = kernel->name};
  for (size_t i = 0; i < 3; i++) {
    created->base.facts.grid[i] = (uint32_t)range->group_count[i];
    created->base.facts.block[i] = range->local_size[i];
  }
  created->range = *range;
  created->range.arguments = created->arguments;
  return created;
}

CUresult work_create_launch(const CUDA_KERNEL_NODE_PARAMS *parameters, bool cooperative,
                            work **out_work, context **out_context) {
  function *found;
  TRY(function_get(parameters->func, &found));
  const tac_host_launch range = {
      .kernel = found->kernel,
      .local_bytes = parameters->sharedMemBytes,
      .dimensions = 3,
      .local_size = {parameters->blockDimX, parameters->blockDimY, parameters->blockDimZ},
      .group_count = {parameters->gridDimX, parameters->gridDimY, parameters->gridDimZ},
  };
  TRY(check_range(found, &range, cooperative));
  const size_t size = parameter_offset(found->kernel, found->kernel->parameter_count);
  const char *packed = NULL;
  VALID(!(parameters->kernelParams && parameters->extra));
  if (parameters->extra) TRY(read_extra(parameters->extra, size, &packed));
  VALID(size == 0 || packed || parameters->kernelParams);

  launch *created = create_launch(&range, cooperative, parameters->kernelParams, packed);
  created->function = parameters->func;
  created->device = found->owner->device;
  *out_work = &created->base;
  *out_context = found->owner;
  return CUDA_SUCCESS;
}

CUresult work_describe_launch(const work *action, CUDA_KERNEL_NODE_PARAMS *out_parameters) {
  VALID(action && action->kind == SIM_COMMAND_KERNEL && out_parameters);
  const launch *self = (const launch *)action;
  const uint32_t *grid = action->facts.grid;
  const uint32_t *block = action->facts.block;
  *out_parameters = (CUDA_KERNEL_NODE_PARAMS){
      self->function, grid[0],  grid[1],  grid[2],
      block[0],       block[1], block[2], (unsigned)self->range.local_bytes,
      NULL,           NULL,     NULL,     NULL};
  return CUDA_SUCCESS;
}

static CUresult submit_launch(const CUDA_KERNEL_NODE_PARAMS *parameters, bool cooperative,
                              CUstream handle) {
  stream *found;
  work *created;
  context *owner;
  TRY(stream_get_current(handle, &found));
  TRY(work_create_launch(parameters, cooperative, &created, &owner));
  if (owner != found->owner) {
    work_release(created);
    sim_misuse("the kernel and the stream are of different contexts");
    return CUDA_ERROR_INVALID_HANDLE;
  }
  return stream_submit(found, created);
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra) {
  BEGIN(NEEDS_CONTEXT);
  const CUDA_KERNEL_NODE_PARAMS parameters = {
      f,         gridDimX,       gridDimY,     gridDimZ, blockDimX, blockDimY,
      blockDimZ, sharedMemBytes, kernelParams, extra,    NULL,      NULL};
  return submit_launch(&parameters, false, hStream);
}

CUresult cuLaunchCooperativeKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY,
                                   unsigned gridDimZ, unsigned blockDimX, unsigned blockDimY,
                                   unsigned blockDimZ, unsigned sharedMemBytes, CUstream hStream,
                                   void **kernelParams) {
  BEGIN(NEEDS_CONTEXT);
  const CUDA_KERNEL_NODE_PARAMS parameters = {
      f,         gridDimX,       gridDimY,     gridDimZ, blockDimX, blockDimY,
      blockDimZ, sharedMemBytes, kernelParams, NULL,     NULL,      NULL};
  return submit_launch(&parameters, true, hStream);
}
