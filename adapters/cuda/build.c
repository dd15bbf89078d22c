#include "build.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "image.h"
#include "stream/program.h"

enum { MAX_JIT_OPTIONS = 8, LOG_BYTES = 64 * 1024, MAX_REGISTERS = 255 };

// One run of the compiler or linker, which keeps pointers into this until it ends.
typedef struct {
  unsigned count;
  CUjit_option keys[MAX_JIT_OPTIONS];
  void *values[MAX_JIT_OPTIONS];
  char notes[1024];
  char remarks[LOG_BYTES];
  char errors[LOG_BYTES];
  char log[1024 + 2 * LOG_BYTES];  // those three, joined
} jit_t;

// ---- Options and logs.

static void set_option(jit_t *jit, CUjit_option key, uintptr_t value) {
  unsigned i = 0;
  while (i < jit->count && jit->keys[i] != key) i++;
  if (i == jit->count) jit->count++;
  jit->keys[i] = key;
  jit->values[i] = (void *)value;
}

// Returns the next word of `*text` and its length, which is 0 at the end, and moves past it.
static const char *next_word(const char **text, int *out_length) {
  static const char separators[] = " \t\r\n=";
  const char *word = *text + strspn(*text, separators);
  *out_length = (int)strcspn(word, separators);
  *text = word + *out_length;
  return word;
}

static bool is_option(const char *word, int length, const char *name) {
  const size_t dashes = strspn(word, "-");
  return (size_t)length == dashes + strlen(name) && !strncmp(word + dashes, name, strlen(name));
}

static tac_status_t read_register_count(jit_t *jit, const char **text) {
  int length;
  const char *word = next_word(text, &length);
  char *end;
  const unsigned long count = strtoul(word, &end, 10);
  if (end != word + length || count < 1 || count > MAX_REGISTERS) {
    return ADAPTER_FAIL(TAC_ERROR_BUILD_FAILED, "maxrregcount is '%.*s': it must be from 1 to %d",
                        length, word, MAX_REGISTERS);
  }
  set_option(jit, CU_JIT_MAX_REGISTERS, count);
  return TAC_OK;
}

static tac_status_t read_options(jit_t *jit, const char *text) {
  int length;
  for (const char *word = next_word(&text, &length); length; word = next_word(&text, &length)) {
    if (length == 3 && !strncmp(word, "-O", 2) && word[2] >= '0' && word[2] <= '4') {
      set_option(jit, CU_JIT_OPTIMIZATION_LEVEL, (uintptr_t)(word[2] - '0'));
    } else if (is_option(word, length, "g")) {
      set_option(jit, CU_JIT_GENERATE_DEBUG_INFO, 1);
    } else if (is_option(word, length, "lineinfo")) {
      set_option(jit, CU_JIT_GENERATE_LINE_INFO, 1);
    } else if (is_option(word, length, "maxrregcount")) {
      TRY(read_register_count(jit, &text));
    } else {
      text += strcspn(text, " \t\r\n");  // its value
      const size_t used = strlen(jit->notes);
      snprintf(jit->notes + used, sizeof jit->notes - used, "ignored the option '%.*s'\n",
               (int)(text - word), word);
    }
  }
  return TAC_OK;
}

static tac_status_t start_jit(jit_t *jit, const char *options) {
  if (!jit) return ADAPTER_OUT_OF_MEMORY("the build log");
  set_option(jit, CU_JIT_INFO_LOG_BUFFER, (uintptr_t)jit->remarks);
  set_option(jit, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, LOG_BYTES - 1);
  set_option(jit, CU_JIT_ERROR_LOG_BUFFER, (uintptr_t)jit->errors);
  set_option(jit, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, LOG_BYTES - 1);
  return read_options(jit, options);
}

static const char *log_of(jit_t *jit) {
  snprintf(jit->log, sizeof jit->log, "%s%s%s%s", jit->notes, jit->remarks,
           *jit->remarks && *jit->errors ? "\n" : "", jit->errors);
  return jit->log;
}

static tac_status_t check(jit_t *jit, CUresult result, const void *slot) {
  if (result == CUDA_SUCCESS) return TAC_OK;
  // The linker has no code of its own for a symbol that is missing or defined twice.
  if (*jit->errors && vendor_status(result) == TAC_ERROR_DRIVER) {
    return adapter_loader->fail(TAC_ERROR_BUILD_FAILED, result, "the program did not link: %s\n%s",
                                driver_describe(result, slot).text, log_of(jit));
  }
  return program_fail(result, slot, log_of(jit));
}

#define JIT_CALL(jit, field, ...) check(jit, driver.field(__VA_ARGS__), &driver.field)

// ---- Building. The device is current.

static tac_status_t add_input(jit_t *jit, CUlinkState linker, const tac_adapter_program_t *input) {
  CUjitInputType type = CU_JIT_INPUT_CUBIN;
  if (input->format == TAC_IMAGE_FATBIN) type = CU_JIT_INPUT_FATBINARY;
  if (input->format == TAC_IMAGE_PTX) type = CU_JIT_INPUT_PTX;
  const size_t bytes = input->image_bytes + (type == CU_JIT_INPUT_PTX);  // with its NUL
  return JIT_CALL(jit, link_add, linker, type, (void *)input->image, bytes, "program", 0, NULL,
                  NULL);
}

static tac_status_t keep_output(jit_t *jit, CUlinkState linker, tac_adapter_program_t *parts) {
  void *output = NULL;
  TRY(JIT_CALL(jit, link_complete, linker, &output, &parts->image_bytes));
  parts->linked = malloc(parts->image_bytes);
  if (!parts->linked) return ADAPTER_OUT_OF_MEMORY("the linked program");
  parts->image = memcpy(parts->linked, output, parts->image_bytes);
  return JIT_CALL(jit, module_load, &parts->module, parts->image, 0, NULL, NULL);
}

// Compiles the inputs, and links them into `output` if there is one.
static tac_status_t run_linker(jit_t *jit, uint32_t count, tac_adapter_program_t *const *inputs,
                               tac_adapter_program_t *output) {
  CUlinkState linker = NULL;
  TRY(JIT_CALL(jit, link_create, jit->count, jit->keys, jit->values, &linker));
  tac_status_t status = TAC_OK;
  for (uint32_t i = 0; status == TAC_OK && i < count; i++)
    status = add_input(jit, linker, inputs[i]);
  if (status == TAC_OK && output) status = keep_output(jit, linker, output);
  DRIVER_CLEAN_UP(link_destroy, linker);
  return status;
}

// Ends a build that has come to `status`.
static tac_status_t finish(tac_status_t status, jit_t *jit, tac_adapter_program_t *parts,
                           tac_adapter_program_desc_t *out_desc) {
  if (status == TAC_OK) {
    const device_facts_t *facts = &parts->device->facts;
    parts->is_silent = image_is_silent(parts->image, parts->image_bytes, parts->format,
                                       facts->major * 10 + facts->minor);
    parts->log = strdup(log_of(jit));
    if (!parts->log) status = ADAPTER_OUT_OF_MEMORY("the build log");
  }
  free(jit);
  if (status == TAC_OK) return program_create(parts, out_desc);
  program_clear(parts);
  return status;
}

// The driver hands out no unlinked code, so a compile-only program is compiled here for its errors,
// and again when it is linked.
static tac_status_t build(tac_adapter_device_t *device, const tac_program_desc_t *desc,
                          tac_adapter_program_desc_t *out_desc) {
  tac_adapter_program_t *parts = &(tac_adapter_program_t){.device = device,
                                                          .image = desc->image,
                                                          .image_bytes = desc->image_bytes,
                                                          .format = desc->format};
  jit_t *jit = calloc(1, sizeof *jit);
  tac_status_t status = start_jit(jit, desc->options);
  if (status == TAC_OK) {
    status = desc->flags & TAC_PROGRAM_COMPILE_ONLY
                 ? run_linker(jit, 1, &parts, NULL)
                 : JIT_CALL(jit, module_load, &parts->module, desc->image, jit->count, jit->keys,
                            jit->values);
  }
  return finish(status, jit, parts, out_desc);
}

static tac_status_t link_programs(tac_adapter_device_t *device, uint32_t count,
                                  tac_adapter_program_t *const *programs, const char *options,
                                  tac_adapter_program_desc_t *out_desc) {
  tac_adapter_program_t parts = {.device = device, .format = TAC_IMAGE_CUBIN};
  jit_t *jit = calloc(1, sizeof *jit);
  tac_status_t status = start_jit(jit, options ? options : "");
  if (status == TAC_OK) status = run_linker(jit, count, programs, &parts);
  return finish(status, jit, &parts, out_desc);
}

tac_status_t build_program(tac_adapter_device_t *device, const tac_program_desc_t *desc,
                           tac_adapter_program_desc_t *out_desc) {
  RETURN_ON_DEVICE(device, build(device, desc, out_desc));
}

tac_status_t build_link(tac_adapter_device_t *device, uint32_t count,
                        tac_adapter_program_t *const *programs, const char *options,
                        tac_adapter_program_desc_t *out_desc) {
  RETURN_ON_DEVICE(device, link_programs(device, count, programs, options, out_desc));
}
