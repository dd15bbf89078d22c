#include "binary.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "program.h"

#define MAGIC "\1TACTUS"  // Its first byte keeps any part of it from passing for text.

typedef struct {
  char magic[sizeof MAGIC];
  uint64_t bytes;  // Of the driver's binary, which follows.
} header_t;

static bool needs_header(const unsigned char *binary, size_t bytes) {
  if (bytes >= SELFMAG && memcmp(binary, ELFMAG, SELFMAG) == 0) return false;
  return memchr(binary, '\0', bytes - 1) != NULL;
}

// `block` is room for a header, and then the driver's binary.
static void pack(unsigned char *block, size_t bytes, const void **out_image, size_t *out_bytes) {
  const header_t header = {MAGIC, bytes};
  memcpy(block, &header, sizeof header);
  size_t skipped = needs_header(block + sizeof header, bytes) ? 0 : sizeof header;
  *out_image = block + skipped;
  *out_bytes = sizeof header + bytes - skipped;
}

tac_status_t ocl_binary_unpack(const unsigned char **image, size_t *bytes) {
  if (memcmp(*image, MAGIC, *bytes < sizeof MAGIC ? *bytes : sizeof MAGIC) != 0) return TAC_OK;
  header_t header = {0};
  if (*bytes > sizeof header) memcpy(&header, *image, sizeof header);
  if (header.bytes == 0 || header.bytes > *bytes - sizeof header) {
    return ADAPTER_FAIL(TAC_ERROR_INVALID_IMAGE,
                        "the program image is cut off: its header does not fit its %zu bytes",
                        *bytes);
  }
  *image += sizeof header;
  *bytes = header.bytes;
  return TAC_OK;
}

void ocl_binary_free(ocl_binary_t *binary) {
  free(binary->block);
}

// The driver answers for all the program's devices at once: for source, those of the context.
typedef struct {
  cl_uint count;
  cl_device_id *ids;
  size_t *sizes;
  unsigned char **images;  // The driver skips null ones.
} binaries_t;

static tac_status_t read_binary(tac_adapter_program_t *program, const binaries_t *all,
                                size_t *out_bytes) {
  cl_program native = program->native;
  TRY(OCL_CALL(clGetProgramInfo, native, CL_PROGRAM_DEVICES, all->count * sizeof *all->ids,
               all->ids, NULL));
  TRY(OCL_CALL(clGetProgramInfo, native, CL_PROGRAM_BINARY_SIZES, all->count * sizeof *all->sizes,
               all->sizes, NULL));
  cl_uint own = 0;
  while (own < all->count && all->ids[own] != program->device->id) own++;
  if (own == all->count || all->sizes[own] == 0) {
    return ADAPTER_FAIL(TAC_ERROR_UNSUPPORTED, "the driver has no binary of this program");
  }
  ocl_binary_free(&program->binary);  // Of an attempt that failed.
  program->binary.block = malloc(sizeof(header_t) + all->sizes[own]);
  if (!program->binary.block) return ADAPTER_OUT_OF_MEMORY("a program's binary");
  all->images[own] = program->binary.block + sizeof(header_t);
  *out_bytes = all->sizes[own];
  return OCL_CALL(clGetProgramInfo, native, CL_PROGRAM_BINARIES, all->count * sizeof *all->images,
                  all->images, NULL);
}

tac_status_t ocl_binary_get(tac_adapter_program_t *program, const void **out_image,
                            size_t *out_bytes) {
  binaries_t all = {0};
  TRY(OCL_CALL(clGetProgramInfo, program->native, CL_PROGRAM_NUM_DEVICES, sizeof all.count,
               &all.count, NULL));
  all.ids = calloc(all.count, sizeof *all.ids);
  all.sizes = calloc(all.count, sizeof *all.sizes);
  all.images = calloc(all.count, sizeof *all.images);
  size_t bytes = 0;
  tac_status_t status = TAC_OK;
  if (!all.ids || !all.sizes || !all.images) status = ADAPTER_OUT_OF_MEMORY("a program's devices");
  if (status == TAC_OK) status = read_binary(program, &all, &bytes);
  if (status == TAC_OK) pack(program->binary.block, bytes, out_image, out_bytes);
  free(all.ids);
  free(all.sizes);
  free(all.images);
  return status;
}
