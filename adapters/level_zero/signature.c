#include "signature.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <tactus/tactus.h>

enum { HEADER_WORDS = 5, ID_BOUND_WORD = 3 };
enum {
  OP_ENTRY_POINT = 15,    // model, function, name
  OP_TYPE_INT = 21,       // id, bits
  OP_TYPE_FLOAT = 22,     // id, bits
  OP_TYPE_POINTER = 32,   // id, storage class
  OP_TYPE_FUNCTION = 33,  // id, result, parameters
  OP_FUNCTION = 54,       // result, id, control, type
};
enum { STORAGE_FUNCTION = 7 };  // A struct that is passed by value is a pointer of this class.

static int compare_names(const void *first, const void *second) {
  return strcmp(((const signature_t *)first)->name, ((const signature_t *)second)->name);
}

// Finds or adds it. NULL if memory ran out.
static signature_t *signature_of(signatures_t *all, const char *name, size_t name_bytes) {
  signature_t *wanted = calloc(1, sizeof *wanted + name_bytes + 1);
  if (!wanted) return NULL;
  wanted->name = memcpy(wanted + 1, name, name_bytes);
  signature_t **node = tsearch(wanted, &all->tree, compare_names);
  if (!node || *node != wanted) free(wanted);
  return node ? *node : NULL;
}

signature_t signatures_find(const signatures_t *all, const char *name) {
  const signature_t key = {.name = name};
  signature_t *const *node = tfind(&key, &all->tree, compare_names);
  return node ? **node : key;
}

static void signature_destroy(void *signature) {
  free(((signature_t *)signature)->arg_bytes);
  free(signature);
}

void signatures_clear(signatures_t *all) {
  tdestroy(all->tree, signature_destroy);
}

// ---- SPIR-V.

typedef struct {
  const uint32_t *words;
  size_t word_count;
  size_t id_count;
  const uint32_t **definitions;  // For each id, its instruction if that is a type or a function.
} module_t;

static uint32_t opcode_of(const uint32_t *instruction) {
  return *instruction & 0xffff;
}

static uint32_t length_of(const uint32_t *instruction) {
  return *instruction >> 16;
}

// The instruction after `previous`, or the first if that is NULL. NULL unless it is whole.
static const uint32_t *next_instruction(const module_t *module, const uint32_t *previous) {
  const size_t at =
      previous ? (size_t)(previous - module->words) + length_of(previous) : HEADER_WORDS;
  if (at >= module->word_count) return NULL;
  const uint32_t length = length_of(&module->words[at]);
  return length > 0 && length <= module->word_count - at ? &module->words[at] : NULL;
}

// Keeps only instructions that have all the operands that are read here.
static void note_definition(module_t *module, const uint32_t *instruction) {
  const uint32_t opcode = opcode_of(instruction);
  const bool is_type = opcode >= OP_TYPE_INT && opcode <= OP_TYPE_FUNCTION;
  if (!is_type && opcode != OP_FUNCTION) return;
  if (length_of(instruction) < (is_type ? 3U : 5U)) return;
  const uint32_t id = instruction[is_type ? 1 : 2];
  if (id < module->id_count) module->definitions[id] = instruction;
}

// NULL unless an instruction with that opcode defines the id.
static const uint32_t *look_up(const module_t *module, uint32_t id, uint32_t opcode) {
  const uint32_t *found = id < module->id_count ? module->definitions[id] : NULL;
  return found && opcode_of(found) == opcode ? found : NULL;
}

static uint32_t bytes_of(const module_t *module, uint32_t type) {
  const uint32_t *pointer = look_up(module, type, OP_TYPE_POINTER);
  if (pointer) return pointer[2] == STORAGE_FUNCTION ? 0 : sizeof(void *);
  const uint32_t *scalar = look_up(module, type, OP_TYPE_INT);
  if (!scalar) scalar = look_up(module, type, OP_TYPE_FLOAT);
  const uint32_t bits = scalar ? scalar[2] : 0;
  return bits == 8 || bits == 16 || bits == 32 || bits == 64 ? bits / 8 : 0;
}

static bool add_entry_point(signatures_t *all, const module_t *module, const uint32_t *entry) {
  if (length_of(entry) < 4) return true;
  const uint32_t *function = look_up(module, entry[2], OP_FUNCTION);
  const uint32_t *type = function ? look_up(module, function[4], OP_TYPE_FUNCTION) : NULL;
  const uint32_t count = type ? length_of(type) - 3 : 0;
  if (count == 0 || count > TAC_MAX_ARG_COUNT) return true;
  const size_t name_bytes =
      strnlen((const char *)&entry[3], (length_of(entry) - 3) * sizeof *entry);
  signature_t *signature = signature_of(all, (const char *)&entry[3], name_bytes);
  uint32_t *sizes = signature ? reallocarray(signature->arg_bytes, count, sizeof *sizes) : NULL;
  if (!sizes) return false;
  for (uint32_t i = 0; i < count; i++) sizes[i] = bytes_of(module, type[3 + i]);
  signature->arg_bytes = sizes;
  signature->arg_count = count;
  return true;
}

bool signatures_add_spirv(signatures_t *all, const void *image, size_t image_bytes) {
  module_t module = {.words = image, .word_count = image_bytes / sizeof(uint32_t)};
  if (module.word_count <= HEADER_WORDS) return true;
  // Compilers number ids closely, so a bound beyond the image's size is not worth the memory.
  const size_t bound = module.words[ID_BOUND_WORD];
  module.id_count = bound < module.word_count ? bound : module.word_count;
  module.definitions = calloc(module.id_count + 1, sizeof *module.definitions);
  if (!module.definitions) return false;
  for (const uint32_t *at = NULL; (at = next_instruction(&module, at));) {
    note_definition(&module, at);
  }
  bool is_complete = true;
  for (const uint32_t *at = NULL; is_complete && (at = next_instruction(&module, at));) {
    if (opcode_of(at) == OP_ENTRY_POINT) is_complete = add_entry_point(all, &module, at);
  }
  free(module.definitions);
  return is_complete;
}

// ---- Intel's binaries. They describe their kernels in YAML, with one key on each line.

// Whether the line's key starts with `key`, and its value with `value`.
static bool says(const char *line, const char *key, const char *value) {
  line += strspn(line, " -");
  if (strncmp(line, key, strlen(key)) != 0) return false;
  line += strlen(key);
  return strncmp(line + strspn(line, " "), value, strlen(value)) == 0;
}

static const char *next_line(const char *line) {
  line = strchrnul(line, '\n');
  return line + (*line != '\0');
}

// A surface has 32-bit offsets. Images and samplers have surfaces too, but other address spaces.
static bool is_buffer_surface(const char *line) {
  return (says(line, "addrmode:", "stateful") || says(line, "addrmode:", "bindless")) &&
         (says(next_line(line), "addrspace:", "global") ||
          says(next_line(line), "addrspace:", "constant"));
}

bool signatures_add_binary(signatures_t *all, const char *image, size_t image_bytes) {
  static const char section[] = "\nkernels:\n";
  static const char opening[] = "  - name:";
  const char *line = memmem(image, image_bytes, section, strlen(section));
  if (!line) return true;
  signature_t *kernel = NULL;
  for (line += strlen(section); *line == ' '; line = next_line(line)) {
    if (strncmp(line, opening, strlen(opening)) == 0) {
      const char *name = line + strlen(opening);
      name += strspn(name, " '");
      kernel = signature_of(all, name, strcspn(name, "'\n"));
      if (!kernel) return false;
    } else if (kernel) {
      kernel->prints |=
          says(line, "has_printf_calls:", "true") || says(line, "arg_type:", "printf_buffer");
      kernel->has_narrow_offsets |= is_buffer_surface(line);
    }
  }
  return true;
}
