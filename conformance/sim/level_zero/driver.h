// The simulated Level Zero driver, which the real loader opens: what its files share.
//
// It follows the specification, and Intel's driver where that is harsher. What the specification
// forbids is logged as a misuse, and fails. It is like a current driver, of version 1.15; with
// TACTUS_SIM_LEVEL_ZERO=1.4 it is like one of 2022.
#ifndef TACTUS_SIM_LEVEL_ZERO_DRIVER_H
#define TACTUS_SIM_LEVEL_ZERO_DRIVER_H

#include <level_zero/ze_api.h>
#include <level_zero/zes_api.h>
#include <stdlib.h>
#include <string.h>

#include "sim_driver.h"

enum {
  SUBSLICE_COUNT = 4,
  SUBSLICE_GROUPS = 4,
  SUB_GROUP_SIZE = 16,
  MAX_GROUP_SIZE = 1024,
  LOCAL_MEMORY_BYTES = 64 << 10,
};
#define DEVICE_MEMORY_BYTES ((size_t)6 << 30)
#define MAX_ALLOCATION_BYTES (((size_t)4 << 30) - 8192)  // unless the limit is relaxed

// From later versions than that of the oldest headers.
enum { QUEUE_IN_ORDER = 1 << 1, QUEUE_COPY_OFFLOAD = 1 << 2, LIST_IN_ORDER = 1 << 3 };
#define ERROR_ADDRESS_NOT_FOUND ((ze_result_t)0x78000021)
ze_result_t zeCommandListHostSynchronize(ze_command_list_handle_t hCommandList, uint64_t timeout);
// zesInit and zesDriverGetDeviceByUuidExp.
ze_result_t management_start(uint32_t flags);
ze_result_t management_find_device(zes_driver_handle_t driver, ze_device_uuid_t uuid,
                                   zes_device_handle_t *out_device, ze_bool_t *out_is_part,
                                   uint32_t *out_part);

bool driver_is_current(void);

// Returns from the function unless `call` succeeds.
#define TRY(call)                                 \
  do {                                            \
    const ze_result_t tried = (call);             \
    if (tried != ZE_RESULT_SUCCESS) return tried; \
  } while (0)

// Returns ZE_RESULT_ERROR_`error` from the function unless `condition` holds.
#define VALID(condition, error) TRY((condition) ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_##error)

// As VALID, and logs a misuse with a printf-style text.
#define DEMAND(condition, error, ...) \
  TRY((condition) ? ZE_RESULT_SUCCESS : (sim_misuse(__VA_ARGS__), ZE_RESULT_ERROR_##error))

// Checks the type of a structure, which must be there.
#define TYPED(structure, type) \
  DEMAND((structure) && (structure)->stype == (type), INVALID_ARGUMENT, "the stype is not " #type)

// Declares `name`, the object of type `type` behind a handle.
// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `name` make a declaration.
#define GET(type, name, handle)               \
  type *name = sim_handle_get(handle, #type); \
  VALID(name, INVALID_NULL_HANDLE)
// NOLINTEND(bugprone-macro-parentheses)

// Opens every entry point: counts the call, and returns an injected fault.
#define BEGIN()                                           \
  static sim_function this_function = {.name = __func__}; \
  TRY(call_begin(&this_function))

ze_result_t call_begin(sim_function *function);

// The rule of every function that lists: sets *count, and returns how many items to write.
uint32_t list_count(uint32_t *count, const void *items, uint32_t available);

// For objects that only one thread may use at a time. Follow a success with exclusive_end().
ze_result_t exclusive_begin(atomic_bool *in_use, const char *what);
void exclusive_end(atomic_bool *in_use);

// ---- Devices and contexts.

typedef struct device {
  ze_device_handle_t handle;
  unsigned index;             // among all, sub-devices too
  const struct device *root;  // itself, unless it is a sub-device
  sim_device *hardware;       // a sub-device shares its root's
} device;

void devices_create(void);
bool device_reaches(const device *from, const device *to);
// Whether what was made for `owner` may be used on `user`.
bool device_covers(const device *owner, const device *user);
const device *device_of_hardware(const sim_device *hardware);
// `set` has a bit for the index of each device.
bool device_any_is_lost(unsigned set);
bool device_migrates_by_page(const device *asked);
uint64_t device_stamp_mask(const device *of);
// Checks the ordinal and index of a queue, and describes its group.
ze_result_t device_queue_group(const device *of, uint32_t ordinal, uint32_t index,
                               ze_command_queue_group_properties_t *out_group);

ze_result_t driver_check(ze_driver_handle_t handle);

// Never freed, so that what was made in it can still be compared with it.
typedef struct context {
  struct context *next;
} context;

// ---- Memory.

// Memory that a command uses, as it was when the command was appended.
typedef struct memory_use {
  const void *pointer;
  uint64_t id;  // 0 for pageable memory
  sim_memory_kind kind;
  bool is_large;  // its allocation is past the usual limit
} memory_use;

// Checks that `user` can reach the range, and that it stays inside its allocation.
ze_result_t memory_check(const context *in, const device *user, const void *pointer, size_t bytes,
                         memory_use *out_use);
// For a word inside a kernel's argument: if it points to memory, that must be resident.
ze_result_t memory_check_indirect(const device *user, const void *pointer,
                                  ze_kernel_indirect_access_flags_t allowed);
// Logs a misuse and returns false if it has been freed.
bool memory_is_live(const memory_use *use);
// Logs a misuse and fails if the range is mapped for less than that.
ze_result_t memory_check_access(const void *pointer, size_t bytes, bool writes);

// ---- Events.

// Commands keep it alive, so that destroying it early is only a misuse.
typedef struct event {
  _Atomic size_t references;
  ze_event_handle_t handle;
  struct event_pool *pool;  // valid while the handle is
  uint32_t index;
  bool is_timed, reaches_host;
  sim_signal *signal;
  _Atomic(sim_device *) signaller;  // the last device that was told to signal it
  atomic_bool promised;             // a submitted command will signal it
  _Atomic size_t dependents;        // submitted commands that wait for it and have not ended
  bool has_stamps;                  // these three are published by `signal`
  ze_kernel_timestamp_result_t stamps;
  _Atomic(char *) printed;  // by its kernel, and not yet written out
  // That of the immediate list that last signalled it, until it is seen complete or is reset.
  _Atomic(sim_signal *) list_is_gone;
} event;

// Gives a reference to an event that `user` may use.
ze_result_t event_take(ze_event_handle_t handle, const context *in, const device *user,
                       event **out_event);
// NULL is ignored.
void event_release(event *released);
// `list_is_gone` is NULL for a regular list.
void event_note_list(event *signalled, sim_signal *list_is_gone);

// Adds to text that starts out as NULL, and writes it to stdout.
void printed_add(_Atomic(char *) *printed, const char *text);
void printed_write(_Atomic(char *) *printed);

// ---- Commands and lists.

// The first member of a block from command_create. Immutable once appended.
typedef struct command {
  _Atomic size_t references;
  sim_command_kind kind;
  void (*run)(const struct command *self);        // NULL for a marker
  void (*on_submit)(const struct command *self);  // optional
  char *printf_buffer;                            // of a kernel that prints
  bool joins;                                     // it waits for all earlier commands
  bool blocks_host;                               // an immediate list waits for it
  event *signal, *reset;
  event **waits;
  uint32_t wait_count;
} command;

// A zeroed block of `size` bytes, with one reference.
void *command_create(size_t size, sim_command_kind kind, void (*run)(const command *self));
void command_release(command *released);

typedef struct engine engine;

typedef struct command_list {
  _Atomic size_t references;  // its handle, and each of its submitted commands until that ends
  const context *owner;
  const device *target;
  uint32_t ordinal;
  ze_command_queue_group_properties_t group;
  atomic_bool in_use;
  engine *immediate;  // NULL for a regular list, which keeps its commands below
  command **commands;
  size_t count, capacity;
  bool closed;
  bool is_in_order, offloads_copies;
  sim_signal *is_gone;           // of an immediate list
  _Atomic(char *) printed;       // by kernels with no event, and not yet written out
  _Atomic size_t pattern_count;  // of its fills, which a reset does not release
} command_list;

void list_release(command_list *released);

// Takes over the command, also when it fails.
ze_result_t list_append(command_list *list, command *appended, ze_event_handle_t signal,
                        uint32_t wait_count, ze_event_handle_t *waits);

// The copies that went to a copy engine. Tests get it from zeDriverGetExtensionFunctionAddress.
uint64_t simCopyEngineCount(void);

// ---- Engines: they start commands in order, and let them overlap. One thread submits at a time.

engine *engine_create(const device *on);
void engine_destroy(engine *destroyed);
ze_result_t engine_submit(engine *to, command_list *list, command *submitted);
ze_result_t engine_wait(engine *waited, uint64_t timeout_ns);

ze_result_t wait_to_result(sim_wait_result result);

#endif
