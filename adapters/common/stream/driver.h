// The stream adapter serves any driver that is made of in-order streams and of events that give the
// time between them. It is compiled once for each, against that adapter's own vendor.h, which has:
//
//   driver_*_t       the native handle, result and enumeration types
//   DRIVER_SYMBOLS   the driver's functions, each under the name by which this folder calls it
//   DRIVER_FACTS     the device attributes, likewise
//   DRIVER_*         constants
//   vendor_*()       the calls that differ in more than their name; most are declared below
#ifndef TACTUS_ADAPTERS_COMMON_STREAM_DRIVER_H_
#define TACTUS_ADAPTERS_COMMON_STREAM_DRIVER_H_

#include "support.h"
#include "symbols.h"
#include "vendor.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `field`.
#define DRIVER_FIELD(field, name) __typeof__(&(name)) field;
typedef struct {
  DRIVER_SYMBOLS(DRIVER_FIELD, DRIVER_FIELD)
} driver_t;

// Filled by driver_load(), and constant from then on.
extern driver_t driver __attribute__((visibility("hidden")));

// Opens the first of `sonames` that loads. See symbols_load().
tac_status_t driver_resolve(const char *const *sonames, size_t *out_index);
// Of a member of `driver`.
const char *driver_symbol_name(const void *slot);

// Resolves the driver, and starts it.
tac_status_t driver_load(const char *const *sonames, size_t *out_index);

// ---- Errors. `slot` is the member of `driver` that was called.

typedef struct {
  char text[256];
} driver_failure_t;

// Names the native call and its result.
driver_failure_t driver_describe(driver_result_t result, const void *slot);

// Reports the failure under the status that `result` stands for.
__attribute__((cold, noinline)) tac_status_t driver_fail(driver_result_t result, const void *slot);

// Reports that the device is lost because the program has reset it.
__attribute__((cold, noinline)) tac_status_t driver_fail_reset(void);

static inline tac_status_t driver_check(driver_result_t result, const void *slot) {
  return result == DRIVER_SUCCESS ? TAC_OK : driver_fail(result, slot);
}

// As driver_check(), for a query: pending work is TAC_NOT_READY, with no message.
static inline tac_status_t driver_check_ready(driver_result_t result, const void *slot) {
  if (result != DRIVER_NOT_READY) return driver_check(result, slot);
  vendor_forget(result);
  return TAC_NOT_READY;
}

// As driver_check(), where `harmless` is no failure.
static inline tac_status_t driver_check_unless(driver_result_t harmless, driver_result_t result,
                                               const void *slot) {
  if (result != harmless) return driver_check(result, slot);
  vendor_forget(result);
  return TAC_OK;
}

// For a clean-up, which cannot fail: logs, and leaves the thread's error message alone.
__attribute__((noinline)) void driver_ignore(driver_result_t result, const void *slot);

#define DRIVER_CALL(field, ...) driver_check(driver.field(__VA_ARGS__), &driver.field)
#define DRIVER_QUERY(field, ...) driver_check_ready(driver.field(__VA_ARGS__), &driver.field)
#define DRIVER_CALL_UNLESS(harmless, field, ...) \
  driver_check_unless(harmless, driver.field(__VA_ARGS__), &driver.field)
#define DRIVER_CLEAN_UP(field, ...) driver_ignore(driver.field(__VA_ARGS__), &driver.field)

static inline driver_address_t driver_address(const void *pointer) {
  return (driver_address_t)(uintptr_t)pointer;
}

// ---- What the vendors' functions take.

// A launch in the driver's terms.
typedef struct {
  driver_function_t function;
  unsigned grid[3];
  unsigned block[3];
  unsigned shared_bytes;
  void **parameters;
} driver_launch_t;

// `rows` of `count` elements of 1, 2 or 4 bytes. The destination and the pitch are aligned to them.
typedef struct {
  void *destination;
  size_t count, rows, row_pitch;
  unsigned element_bytes;
  unsigned value;
} driver_set_t;

// Where a new node goes.
typedef struct {
  driver_graph_t graph;
  driver_context_t context;
  const driver_node_t *dependencies;
  size_t dependency_count;
} driver_place_t;

// Graphs take fewer kinds of memory than streams do. What they refuse is TAC_ERROR_UNSUPPORTED, so
// that the loader replays the graph itself.
tac_status_t driver_check_node(driver_result_t result, const void *slot);
#define DRIVER_ADD_NODE(field, out_node, place, ...)                              \
  driver_check_node(driver.field(out_node, (place)->graph, (place)->dependencies, \
                                 (place)->dependency_count, __VA_ARGS__),         \
                    &driver.field)

// ---- What each vendor defines. Those that act on a device are called with it current.

// These two and vendor_forget() are called from driver.c, and so call nothing of it.
tac_status_t vendor_status(driver_result_t result);
// The result's name and its meaning; either may be NULL.
void vendor_explain(driver_result_t result, const char **out_name, const char **out_meaning);

// Calls driver_load().
tac_status_t vendor_load(void);
// Completes the description of a device whose facts are read.
tac_status_t vendor_describe(tac_adapter_device_t *device);
tac_status_t vendor_context_retain(driver_device_t device, driver_context_t *out_context);
void vendor_context_release(driver_device_t device);
// A reset destroys the context's streams, events and modules, and the driver crashes on their
// handles. So a context is marked when its device is opened, and checked before each use of one.
tac_status_t vendor_context_mark(driver_context_t context, driver_mark_t *out_mark);
void vendor_context_unmark(const driver_mark_t *mark);
// Gives driver_fail_reset() once the mark has gone. Any device may be current.
tac_status_t vendor_context_check(driver_context_t context, const driver_mark_t *mark);
// The priorities of the device's own two streams, and of its low and high lanes. The others have 0.
tac_status_t vendor_priorities(int *out_own, int *out_low, int *out_high);
// Fails if a caller's stream is known not to be of `context`.
tac_status_t vendor_check_stream(driver_stream_t stream, driver_context_t context);

// A lane's own stream. The second is called with any device current.
tac_status_t vendor_take_stream(const tac_adapter_device_t *device, int priority,
                                driver_stream_t *out_stream, void **out_token);
void vendor_give_back_stream(const tac_adapter_device_t *device, driver_stream_t stream,
                             void *token);
// For an event whose stream the program may have begun to capture since.
tac_status_t vendor_query_event(driver_event_t event);
tac_status_t vendor_wait(driver_stream_t stream, driver_event_t event);

// TAC_MEMORY_UNKNOWN stands for pageable memory. The ordinal is that of device memory's owner.
tac_status_t vendor_locate(const void *pointer, tac_memory_kind_t *out_kind, int *out_ordinal);
// The allocation that holds a pointer of a kind that is known.
tac_status_t vendor_extent(const void *pointer, void **out_base, size_t *out_bytes);
// Of device or shared memory that no work uses.
tac_status_t vendor_free(const tac_adapter_device_t *device, tac_memory_kind_t kind, void *pointer);
// A strided copy has row pitches that the device takes, and slice pitches that are their multiples.
tac_status_t vendor_copy(const tac_adapter_copy_t *copy, driver_stream_t stream);
// Several rows come only with elements of up to DRIVER_STRIDED_SET_BYTES.
tac_status_t vendor_set(const driver_set_t *set, driver_stream_t stream);

tac_status_t vendor_preferred_group_size(driver_function_t function, int *out_size);
// Lets launches of `function` have this much dynamic shared memory.
tac_status_t vendor_allow_shared(driver_function_t function, int bytes);
// Stores up to TAC_MAX_ARG_COUNT sizes. Leaves `out_count` alone if they are unknown.
tac_status_t vendor_arg_bytes(const tac_adapter_program_t *program, const char *name,
                              driver_function_t function, uint32_t *out_bytes, uint32_t *out_count);
// The driver keeps the name. Leaves `out_module` alone if it is unknown.
tac_status_t vendor_identify_function(driver_function_t function, const char **out_name,
                                      driver_module_t *out_module);
// Separated by ';', from malloc. Leaves `out_names` alone if they are unknown.
tac_status_t vendor_kernel_names(const tac_adapter_program_t *program, char **out_names);

driver_kernel_node_t vendor_kernel_node(const driver_launch_t *launch);
tac_status_t vendor_add_copy(const driver_place_t *place, const tac_adapter_copy_t *copy,
                             driver_node_t *out_node);
tac_status_t vendor_add_set(const driver_place_t *place, const driver_set_t *set,
                            driver_node_t *out_node);

#endif  // TACTUS_ADAPTERS_COMMON_STREAM_DRIVER_H_
