/* Kernels for the host backend. A host program is a shared object, built by any C or C++ compiler
 * with GNU attributes (`cc -shared -fPIC`) and linked to nothing of Tactus:
 *
 *   #include <tactus/host_kernel.h>
 *
 *   TAC_HOST_KERNEL(scale, TAC_HOST_POINTER(float *, values), TAC_HOST_VALUE(float, factor)) {
 *     values[item->global_id[0]] *= factor;
 *   }
 *   TAC_HOST_PROGRAM;
 *
 * The body runs once per work-item and sees its parameters and `item`. Work-groups run in parallel
 * and in any order. The items of one group take turns on one thread and change over only at
 * barriers, so an item must not spin on another of its group. An item may use 64 KiB of stack.
 *
 * The structs are the ABI: each begins with its size and only ever grows at its end, and tables
 * hold pointers so that their elements can grow too. The macros are one way to fill them in. */
#ifndef TACTUS_HOST_KERNEL_H
#define TACTUS_HOST_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One work-item. Dimensions that the launch does not use have id 0 and size 1. */
typedef struct tac_host_item_t {
  uint32_t struct_size;
  uint32_t dimensions;
  uint64_t global_id[3]; /* Includes the offset. */
  uint64_t global_size[3];
  uint64_t global_offset[3];
  uint64_t group_id[3];
  uint64_t group_count[3];
  uint32_t local_id[3];
  uint32_t local_size[3];
  void *local_memory; /* The group's block, aligned to 128 bytes and not initialised. */
  void (*barrier)(const struct tac_host_item_t *item);
} tac_host_item_t;

enum {
  TAC_HOST_PARAMETER_VALUE = 0,
  TAC_HOST_PARAMETER_POINTER = 1,
  TAC_HOST_PARAMETER_LOCAL = 2 /* Passed as a uint32_t byte offset into `local_memory`. */
};

/* The one struct that never grows. */
typedef struct tac_host_parameter_t {
  uint32_t kind;
  uint32_t size;
  uint32_t alignment;
} tac_host_parameter_t;

typedef struct tac_host_kernel_t {
  uint32_t struct_size;
  uint32_t parameter_count;
  const tac_host_parameter_t *parameters;
  const char *name;
  /* `arguments[i]` points to the value of parameter i, aligned as that parameter asks. */
  void (*entry)(const tac_host_item_t *item, void *const *arguments);
  uint32_t required_local_size[3]; /* All 0 if any size will do. */
} tac_host_kernel_t;

typedef struct tac_host_global_t {
  uint32_t struct_size;
  const char *name;
  void *address;
  uint64_t size;
} tac_host_global_t;

/* What a program exports, under the name TAC_HOST_PROGRAM_SYMBOL. Each table is [begin, end). */
typedef struct tac_host_program_t {
  uint32_t struct_size;
  const tac_host_kernel_t *const *kernels_begin;
  const tac_host_kernel_t *const *kernels_end;
  const tac_host_global_t *const *globals_begin;
  const tac_host_global_t *const *globals_end;
} tac_host_program_t;

#define TAC_HOST_PROGRAM_SYMBOL "tac_host_program_v1"

/* Returns once every item of the group has called it or ended. Their writes are then visible. */
static inline void tac_host_barrier(const tac_host_item_t *item) {
  item->barrier(item);
}

/* Parameters. A local one is a pointer in the kernel and a size in bytes at the launch. */
#define TAC_HOST_VALUE(type, name) (VALUE, type, type, name)
#define TAC_HOST_POINTER(type, name) (POINTER, type, type, name)
#define TAC_HOST_LOCAL(type, name) (LOCAL, uint32_t, type, name)

/* TAC_HOST_KERNEL(name, up to 16 parameters) { body } */
#define TAC_HOST_KERNEL(...) TAC_HOST_KERNEL_SIZED(0, 0, 0, __VA_ARGS__)

/* The same, for a kernel that runs only in work-groups of x by y by z items. */
#define TAC_HOST_KERNEL_SIZED(x, y, z, ...) \
  TAC_HOST_NAMED_(x, y, z, TAC_HOST_FIRST_(__VA_ARGS__, ~), __VA_ARGS__)

/* Lets the host find a variable of the program by name: `TAC_HOST_GLOBAL(counter);` */
#define TAC_HOST_GLOBAL(name)                                                                     \
  static const tac_host_global_t tac_global_##name = {sizeof(tac_host_global_t), #name,           \
                                                      (void *)&(name), sizeof(name)};             \
  static const tac_host_global_t *tac_listed_global_##name TAC_HOST_LISTED_("tac_host_globals") = \
      &tac_global_##name

/* Exports the kernels and globals of all the program's files. Write it in one of them. */
#define TAC_HOST_PROGRAM                                                             \
  const tac_host_program_t tac_host_program_v1 = {                                   \
      sizeof(tac_host_program_t), __start_tac_host_kernels, __stop_tac_host_kernels, \
      __start_tac_host_globals, __stop_tac_host_globals}

/* Nothing below is for direct use. The linker gathers the tables from two named sections. */

extern const tac_host_program_t tac_host_program_v1 __attribute__((visibility("default")));

#define TAC_HOST_LISTED_(table) __attribute__((used, section(table)))
#define TAC_HOST_BOUND_ __attribute__((weak, visibility("hidden")))
extern const tac_host_kernel_t *const __start_tac_host_kernels[] TAC_HOST_BOUND_;
extern const tac_host_kernel_t *const __stop_tac_host_kernels[] TAC_HOST_BOUND_;
extern const tac_host_global_t *const __start_tac_host_globals[] TAC_HOST_BOUND_;
extern const tac_host_global_t *const __stop_tac_host_globals[] TAC_HOST_BOUND_;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of lists. */
/* clang-format off */
#define TAC_HOST_NAMED_(...) TAC_HOST_DEFINE_(__VA_ARGS__)
#define TAC_HOST_DEFINE_(x, y, z, name, ...)                                                       \
  static void tac_body_##name(const tac_host_item_t *item TAC_HOST_EACH_(DECLARE, __VA_ARGS__));     \
  static void tac_entry_##name(const tac_host_item_t *item, void *const *arguments) {                \
    arguments += TAC_HOST_COUNT_(__VA_ARGS__);                                                     \
    (void)arguments;                                                                               \
    tac_body_##name(item TAC_HOST_EACH_(PASS, __VA_ARGS__));                                       \
  }                                                                                                \
  static const tac_host_parameter_t tac_parameters_##name[] = {                                      \
      TAC_HOST_EACH_(DESCRIBE, __VA_ARGS__) {0, 0, 0}};                                            \
  static const tac_host_kernel_t tac_kernel_##name = {                                               \
      sizeof(tac_host_kernel_t), TAC_HOST_COUNT_(__VA_ARGS__), tac_parameters_##name, #name,         \
      tac_entry_##name, {x, y, z}};                                                                \
  static const tac_host_kernel_t *tac_listed_kernel_##name TAC_HOST_LISTED_("tac_host_kernels") =    \
      &tac_kernel_##name;                                                                          \
  static void tac_body_##name(                                                                     \
      const tac_host_item_t *item __attribute__((unused)) TAC_HOST_EACH_(DECLARE, __VA_ARGS__))

/* What is made of one parameter; `n` is its place counted from the last, which is 1. */
#define TAC_HOST_DECLARE_(n, kind, passed, type, name) , type name
#define TAC_HOST_DESCRIBE_(n, kind, passed, type, name) \
  {TAC_HOST_PARAMETER_##kind, sizeof(passed), __alignof__(passed)},
#define TAC_HOST_PASS_(n, kind, passed, type, name) \
  , TAC_HOST_PASS_##kind##_(type, *(passed const *)arguments[-n])
#define TAC_HOST_PASS_VALUE_(type, value) value
#define TAC_HOST_PASS_POINTER_(type, value) value
#define TAC_HOST_PASS_LOCAL_(type, offset) (type)(void *)((char *)item->local_memory + offset)

/* Applies TAC_HOST_<verb>_ to each parameter of the list (kernel name, parameters...). */
#define TAC_HOST_EACH_(verb, ...) \
  TAC_HOST_JOIN_(TAC_HOST_EACH_, TAC_HOST_COUNT_(__VA_ARGS__))(TAC_HOST_##verb##_, __VA_ARGS__, ~)
#define TAC_HOST_FIRST_(first, ...) first
#define TAC_HOST_JOIN_(a, b) TAC_HOST_PASTE_(a, b)
#define TAC_HOST_PASTE_(a, b) a##b
#define TAC_HOST_COUNT_(...) \
  TAC_HOST_PICK_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define TAC_HOST_PICK_(name, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) count
#define TAC_HOST_OPEN_(...) __VA_ARGS__
#define TAC_HOST_CALL_(m, ...) m(__VA_ARGS__)
#define TAC_HOST_ONE_(m, n, parameter) TAC_HOST_CALL_(m, n, TAC_HOST_OPEN_ parameter)
#define TAC_HOST_EACH_0(m, ...)
#define TAC_HOST_EACH_1(m, k, p, ...) TAC_HOST_ONE_(m, 1, p) TAC_HOST_EACH_0(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_2(m, k, p, ...) TAC_HOST_ONE_(m, 2, p) TAC_HOST_EACH_1(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_3(m, k, p, ...) TAC_HOST_ONE_(m, 3, p) TAC_HOST_EACH_2(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_4(m, k, p, ...) TAC_HOST_ONE_(m, 4, p) TAC_HOST_EACH_3(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_5(m, k, p, ...) TAC_HOST_ONE_(m, 5, p) TAC_HOST_EACH_4(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_6(m, k, p, ...) TAC_HOST_ONE_(m, 6, p) TAC_HOST_EACH_5(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_7(m, k, p, ...) TAC_HOST_ONE_(m, 7, p) TAC_HOST_EACH_6(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_8(m, k, p, ...) TAC_HOST_ONE_(m, 8, p) TAC_HOST_EACH_7(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_9(m, k, p, ...) TAC_HOST_ONE_(m, 9, p) TAC_HOST_EACH_8(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_10(m, k, p, ...) TAC_HOST_ONE_(m, 10, p) TAC_HOST_EACH_9(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_11(m, k, p, ...) TAC_HOST_ONE_(m, 11, p) TAC_HOST_EACH_10(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_12(m, k, p, ...) TAC_HOST_ONE_(m, 12, p) TAC_HOST_EACH_11(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_13(m, k, p, ...) TAC_HOST_ONE_(m, 13, p) TAC_HOST_EACH_12(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_14(m, k, p, ...) TAC_HOST_ONE_(m, 14, p) TAC_HOST_EACH_13(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_15(m, k, p, ...) TAC_HOST_ONE_(m, 15, p) TAC_HOST_EACH_14(m, k, __VA_ARGS__)
#define TAC_HOST_EACH_16(m, k, p, ...) TAC_HOST_ONE_(m, 16, p) TAC_HOST_EACH_15(m, k, __VA_ARGS__)
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef __cplusplus
}
#endif

#endif /* TACTUS_HOST_KERNEL_H */
