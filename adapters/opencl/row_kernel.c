#include "row_kernel.h"

#include "buffer.h"
#include "device.h"
#include "kernel.h"
#include "program.h"

// With fewer rows, or longer ones, the commands cost little beside the kernel or the copying.
#define MIN_ROWS 256
#define MAX_ROW_BYTES 65536
#define GROUP_SIZE 64
#define MAX_GROUPS 16384
#define PIECE_BYTES 16

// Each work-item copies pieces of PIECE_BYTES, or of what is left of a row.
static const char source[] =
    "kernel void copy_rows(global uchar *to, global const uchar *from, ulong8 shape) {\n"
    "  ulong row_bytes = shape.s0, rows = shape.s1, per_row = shape.s2, pieces = shape.s3;\n"
    "  for (ulong piece = get_global_id(0); piece < pieces; piece += get_global_size(0)) {\n"
    "    ulong line = piece / per_row, x = piece % per_row * 16, y = line % rows, z = line / "
    "rows;\n"
    "    global uchar *out = to + x + y * shape.s4 + z * shape.s5;\n"
    "    global const uchar *in = from + x + y * shape.s6 + z * shape.s7;\n"
    "    if (x + 16 <= row_bytes) vstore16(vload16(0, in), 0, out);\n"
    "    else for (ulong i = 0; i < row_bytes - x; i++) out[i] = in[i];\n"
    "  }\n"
    "}\n";

static bool can_reach(const tac_adapter_device_t *device, const void *pointer,
                      tac_memory_kind_t kind) {
  const ocl_platform_t *platform = device->platform;
  if (ocl_buffer_find(pointer).buffer) return false;  // Its rows may start at any offset.
  if (kind == TAC_MEMORY_UNKNOWN && !ocl_device_can(device, TAC_CAP_SYSTEM_MEMORY)) return false;
  if (!device->uses_usm) return true;  // SVM belongs to the whole context.
  cl_device_id owner = NULL;
  return platform->clGetMemAllocInfoINTEL(platform->context, pointer, CL_MEM_ALLOC_DEVICE_INTEL,
                                          sizeof owner, &owner, NULL) == CL_SUCCESS &&
         (!owner || owner == device->id);
}

static bool suits(const tac_adapter_device_t *device, const tac_adapter_copy_t *copy) {
  return copy->rows * copy->slices >= MIN_ROWS && copy->row_bytes <= MAX_ROW_BYTES &&
         device->info.image_formats & TAC_IMAGE_OPENCL_C &&
         device->info.max_group_extent[0] >= GROUP_SIZE &&
         can_reach(device, copy->destination, copy->destination_kind) &&
         can_reach(device, copy->source, copy->source_kind);
}

// Lanes may build at the same time, rather than wait for each other. The first to finish wins.
static tac_status_t build(tac_adapter_device_t *device) {
  const tac_program_desc_t desc = {.struct_size = sizeof desc,
                                   .image = source,
                                   .image_bytes = sizeof source - 1,
                                   .options = "",
                                   .format = TAC_IMAGE_OPENCL_C};
  tac_adapter_program_desc_t program = {.struct_size = sizeof program};
  tac_adapter_kernel_desc_t kernel = {.struct_size = sizeof kernel};
  TRY(ocl_program_build(device, &desc, &program));
  tac_status_t status = ocl_kernel_create(program.program, "copy_rows", NULL, &kernel);
  if (status == TAC_OK) {
    tac_adapter_kernel_t *none = NULL;
    if (atomic_compare_exchange_strong(&device->row_kernel.kernel, &none, kernel.kernel))
      return TAC_OK;
    ocl_kernel_destroy(kernel.kernel);
  }
  ocl_program_destroy(program.program);
  return status;
}

tac_status_t ocl_row_kernel_find(const ocl_sequence_t *sequence, const tac_adapter_copy_t *copy,
                                 tac_adapter_kernel_t **out_kernel) {
  tac_adapter_device_t *device = sequence->device;
  *out_kernel = NULL;
  if (device->row_kernel.refused || !suits(device, copy)) return TAC_OK;
  tac_status_t status = TAC_OK;
  if (!device->row_kernel.kernel) status = sequence->may_block ? build(device) : TAC_NOT_READY;
  if (status == TAC_ERROR_BUILD_FAILED) {
    adapter_loader->log("\"%s\" cannot build the kernel for strided copies, so they go row by row",
                        device->info.name);
    device->row_kernel.refused = true;
    return TAC_OK;
  }
  *out_kernel = device->row_kernel.kernel;
  return status;
}

tac_status_t ocl_row_kernel_copy(ocl_sequence_t *sequence, tac_adapter_kernel_t *kernel,
                                 const tac_adapter_copy_t *copy) {
  uint64_t per_row = (copy->row_bytes + PIECE_BYTES - 1) / PIECE_BYTES;
  uint64_t pieces = per_row * copy->rows * copy->slices;
  uint64_t groups = (pieces + GROUP_SIZE - 1) / GROUP_SIZE;
  const cl_ulong8 shape = {{copy->row_bytes, copy->rows, per_row, pieces,
                            copy->destination_row_pitch, copy->destination_slice_pitch,
                            copy->source_row_pitch, copy->source_slice_pitch}};
  const tac_arg_t args[] = {{TAC_ARG_POINTER, 0, copy->destination},
                            {TAC_ARG_POINTER, 0, copy->source},
                            {TAC_ARG_VALUE, sizeof shape, &shape}};
  const tac_adapter_launch_t launch = {
      .kernel = kernel,
      .args = args,
      .arg_count = sizeof args / sizeof *args,
      .dimensions = 1,
      .global_size = {(groups < MAX_GROUPS ? groups : MAX_GROUPS) * GROUP_SIZE, 1, 1},
      .local_size = {GROUP_SIZE, 1, 1},
  };
  return ocl_kernel_launch(sequence, &launch);
}
