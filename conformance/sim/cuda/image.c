#include "image.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// This byte of padding in an ELF header is 1 if the linker put another part after the file.
enum { CONTINUES = EI_NIDENT - 1 };

static const uint32_t fatbin_magic = 0xBA55ED50;

CUresult error_log_from_options(unsigned count, const CUjit_option *options, void **values,
                                error_log *out_log) {
  *out_log = (error_log){0};
  VALID(count == 0 || (options && values));
  for (unsigned i = 0; i < count; i++) {
    VALID(options[i] < CU_JIT_NUM_OPTIONS);
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER) out_log->text = values[i];
    if (options[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES) values[i] = NULL;
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) {
      out_log->capacity = (unsigned)(uintptr_t)values[i];
      out_log->out_length = &values[i];
      values[i] = NULL;
    }
  }
  return CUDA_SUCCESS;
}

static CUresult refuse(const error_log *log, CUresult result, const char *reason) {
  if (log->text && log->capacity > 0) {
    (void)snprintf(log->text, log->capacity, "error: %s", reason);
    *log->out_length = as_pointer(strlen(log->text));
  }
  return result;
}

// Anything that is no binary is PTX to the real driver, which reads it up to its NUL.
static CUresult check_kind(const char *image, const error_log *log) {
  static const char reason[] = "a simulated device runs only host shared objects";
  if (strncmp(image, ELFMAG, SELFMAG) == 0) {
    return image[EI_CLASS] == ELFCLASS64 ? CUDA_SUCCESS
                                         : refuse(log, CUDA_ERROR_INVALID_IMAGE, reason);
  }
  if (strncmp(image, (const char *)&fatbin_magic, sizeof fatbin_magic) == 0) {
    return refuse(log, CUDA_ERROR_NO_BINARY_FOR_GPU, reason);
  }
  return refuse(log, strstr(image, ".version") ? CUDA_ERROR_INVALID_PTX : CUDA_ERROR_INVALID_IMAGE,
                reason);
}

// Linkers put the section table last, or as for a cubin, the segment table.
static size_t part_size(const char *part) {
  Elf64_Ehdr header;
  memcpy(&header, part, sizeof header);
  const size_t sections_end = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
  const size_t segments_end = header.e_phoff + (size_t)header.e_phnum * header.e_phentsize;
  const size_t end = sections_end > segments_end ? sections_end : segments_end;
  return end > sizeof header ? end : sizeof header;
}

static CUresult load_part(const char *part, const error_log *log, loaded_image *loaded) {
  if (loaded->part_count == IMAGE_MAX_PARTS) {
    return refuse(log, CUDA_ERROR_INVALID_IMAGE, "too many inputs");
  }
  char *clean = sim_duplicate(part, part_size(part));
  clean[CONTINUES] = 0;
  char reason[256];
  tac_host_module *module = tac_host_module_load(clean, part_size(part), reason, sizeof reason);
  free(clean);
  if (!module) return refuse(log, CUDA_ERROR_INVALID_IMAGE, reason);
  loaded->parts[loaded->part_count++] = module;
  return CUDA_SUCCESS;
}

CUresult image_load(const void *image, const error_log *log, loaded_image *out_loaded) {
  *out_loaded = (loaded_image){0};
  TRY(check_kind(image, log));
  for (const char *part = image;; part += part_size(part)) {
    const CUresult result = load_part(part, log, out_loaded);
    if (result != CUDA_SUCCESS) image_unload(out_loaded);
    if (result != CUDA_SUCCESS || !part[CONTINUES]) return result;
  }
}

void image_unload(loaded_image *loaded) {
  while (loaded->part_count > 0) tac_host_module_unload(loaded->parts[--loaded->part_count]);
}

// ---- The linker. It joins its inputs, and resolves no symbol between them.

typedef struct linker {
  error_log log;  // the caller keeps the options alive
  char *output;
  size_t size;
  size_t last_part;  // its offset
} linker;

CUresult cuLinkCreate_v2(unsigned numOptions, CUjit_option *options, void **optionValues,
                         CUlinkState *stateOut) {
  BEGIN(NEEDS_CONTEXT);
  linker created = {0};
  VALID(stateOut);
  TRY(error_log_from_options(numOptions, options, optionValues, &created.log));
  *stateOut =
      sim_handle_create(SIM_OBJECT_OTHER, "link state", sim_duplicate(&created, sizeof created));
  return CUDA_SUCCESS;
}

static void append(linker *self, const char *input, size_t size) {
  if (self->output) self->output[self->last_part + CONTINUES] = 1;
  self->output = sim_reallocate(self->output, self->size + size);
  memcpy(self->output + self->size, input, size);
  self->last_part = self->size;
  self->size += size;
}

CUresult cuLinkAddData_v2(CUlinkState state, CUjitInputType type, void *data, size_t size,
                          const char *name, unsigned numOptions, CUjit_option *options,
                          void **optionValues) {
  BEGIN(NEEDS_CONTEXT);
  (void)name;
  linker *self = sim_handle_get(state, "link state");
  if (!self) return CUDA_ERROR_INVALID_HANDLE;
  error_log unused;
  TRY(error_log_from_options(numOptions, options, optionValues, &unused));
  VALID(data && size > 0 && type < CU_JIT_NUM_INPUT_TYPES);
  TRY(check_kind(data, &self->log));
  for (const char *part = data;; part += part_size(part)) {
    const size_t left = size - (size_t)(part - (const char *)data);
    if (left < sizeof(Elf64_Ehdr) || left < part_size(part)) {
      return refuse(&self->log, CUDA_ERROR_INVALID_IMAGE, "the input is cut off");
    }
    append(self, part, part_size(part));
    if (!part[CONTINUES]) return CUDA_SUCCESS;
  }
}

CUresult cuLinkComplete(CUlinkState state, void **cubinOut, size_t *sizeOut) {
  BEGIN(NEEDS_CONTEXT);
  linker *self = sim_handle_get(state, "link state");
  if (!self) return CUDA_ERROR_INVALID_HANDLE;
  VALID(cubinOut && self->output);
  loaded_image trial;
  TRY(image_load(self->output, &self->log, &trial));
  image_unload(&trial);
  *cubinOut = self->output;
  if (sizeOut) *sizeOut = self->size;
  return CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState state) {
  BEGIN(NEEDS_INIT);
  linker *self = sim_handle_destroy(state, "link state");
  if (!self) return CUDA_ERROR_INVALID_HANDLE;
  free(self->output);
  free(self);
  return CUDA_SUCCESS;
}
