/* The plugin ABI: what libtactus_adapter_<backend>.so gives the loader.
 *
 * The loader owns the semantics: handles, argument checks, event state, out-of-order scheduling,
 * barriers, host functions, graph recording, clock calibration and keeping objects alive. An
 * adapter only translates. Its rules:
 *
 *  1. Export tac_adapter_handshake and nothing else. Do not link to the loader.
 *  2. Touch no driver before `enumerate`, and none from a destructor of the library, when it may
 *     be gone. Never unload a driver.
 *  3. Report a failure with `return loader->fail(...)`, leaving nothing behind. Never print or
 *     abort. Use TAC_ERROR_DEVICE_LOST only when the device will never work again, and give only
 *     the cause: the loader says that it is lost.
 *  4. Any slot may be called from any thread, and at the same time as any other, except that
 *     `submit` calls on one lane, and all calls on one graph, come one at a time. Leave the
 *     thread's driver state (its current context or device) as it was.
 *  5. Arguments have been checked against the device and kernel info that the adapter gave.
 *     Pointers passed to a slot are valid only during the call.
 *  6. Do not wait for earlier work of the device, except where a slot says so.
 *  7. Nothing is destroyed or freed while work that uses it is in flight, unless the device is
 *     lost.
 *  8. Structs and tables start with their size and only grow. Read and write no field past it.
 */
#ifndef TACTUS_ADAPTER_H
#define TACTUS_ADAPTER_H

#include "tactus.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Changes only if this ABI is replaced; growth is by struct_size. */
#define TAC_ADAPTER_ABI_VERSION 1U

/* Each adapter defines these structs for itself. */
typedef struct tac_adapter_device tac_adapter_device_t;
typedef struct tac_adapter_program tac_adapter_program_t;
typedef struct tac_adapter_kernel tac_adapter_kernel_t;
typedef struct tac_adapter_lane tac_adapter_lane_t; /* runs its commands strictly in order */
typedef struct tac_adapter_event tac_adapter_event_t;
typedef struct tac_adapter_graph tac_adapter_graph_t;
typedef struct tac_adapter_node tac_adapter_node_t;
typedef struct tac_adapter_physical tac_adapter_physical_t;
typedef struct tac_adapter_buffer tac_adapter_buffer_t;

/* What the loader offers an adapter. It lives as long as the process. */
typedef struct tac_adapter_loader_t {
  uint32_t struct_size;
  uint32_t abi_version;
  /* Sets this thread's error message, of any length, and returns `status`. Name the cause, the
   * native call and its code. */
  tac_status_t (*fail)(tac_status_t status, int64_t native_code, const char *format, ...)
      __attribute__((format(printf, 3, 4)));
  /* One line for TACTUS_LOG. */
  void (*log)(const char *format, ...) __attribute__((format(printf, 1, 2)));
  uint64_t (*time_now_ns)(void);
} tac_adapter_loader_t;

/* ---- Devices -------------------------------------------------------------------------------- */

#define TAC_ADAPTER_HOST_CLOCK 0x1U /* stamps are time_now_ns() values; no clock_sample needed */
#define TAC_ADAPTER_PEER_WAITS 0x2U /* lanes can wait for events of the platform's devices */
#define TAC_ADAPTER_CHOOSES_LOCAL_SIZE 0x4U /* a launch may arrive with local_size all zeros */
/* Shared memory migrates page by page, or not at all, so the loader may carve up an allocation. */
#define TAC_ADAPTER_SHARED_BY_PAGE 0x8U
#define TAC_ADAPTER_UPDATES_LAUNCH 0x10U /* graph_update takes another kernel and sizes too */
#define TAC_ADAPTER_GRAPH_TAGS 0x20U     /* graph_add takes a TAG, and `submit` its `tags` */
/* Launches in a row run faster as a chain that graph_set_launches refills, so the loader batches
 * them. Set it only where that has been measured, and where a launch never has to wait. */
#define TAC_ADAPTER_BATCHES 0x40U
/* A lane takes only about a thousand commands, and a submit that waits for room holds up other
 * threads' calls. The loader then stays below that. */
#define TAC_ADAPTER_SHALLOW_LANES 0x80U
/* A launch, copy or fill has stamps of its own start and end, not those of markers around it. */
#define TAC_ADAPTER_EXACT_STAMPS 0x100U
/* memory_free of device memory waits for no work and stalls none, so the loader need not wait for
 * an idle moment to give some back. */
#define TAC_ADAPTER_FREES_BESIDE_WORK 0x200U

typedef struct tac_adapter_device_desc_t {
  uint32_t struct_size;
  uint32_t flags; /* TAC_ADAPTER_* */
  tac_adapter_device_t *device;
  tac_adapter_device_t *parent; /* of a sub-device, which comes after its parent; else null */
  /* The loader fills in id, backend and parent, and reads a null string as "". A limit of 0 is not
   * checked. */
  const tac_device_info_t *info;
  /* If not null, the device keeps its index but is listed as unavailable, for this reason. */
  const char *unavailable_reason;
  /* The counter behind clock samples and event stamps. The loader masks, unwraps and scales it. */
  uint64_t ticks_per_second;
  uint32_t sample_bits; /* valid bits of a clock sample, 1 to 64 */
  uint32_t stamp_bits;  /* of an event's stamps: the low bits of that counter. 0 if it has none */
} tac_adapter_device_desc_t;

/* The counter read `ticks` at some host time from earliest_ns to latest_ns. */
typedef struct tac_adapter_clock_sample_t {
  uint32_t struct_size;
  uint32_t reserved;
  uint64_t ticks;
  uint64_t earliest_ns;
  uint64_t latest_ns;
} tac_adapter_clock_sample_t;

/* ---- Programs and kernels ------------------------------------------------------------------- */

/* The adapter owns the strings and the array, until the object is destroyed. */
typedef struct tac_adapter_program_desc_t {
  uint32_t struct_size;
  uint32_t reserved;
  tac_adapter_program_t *program;
  void *native;
  const char *log;          /* optional */
  const char *kernel_names; /* optional; separated by ';' */
} tac_adapter_program_desc_t;

typedef struct tac_adapter_kernel_desc_t {
  uint32_t struct_size;
  uint32_t reserved;
  tac_adapter_kernel_t *kernel;
  void *native;
  const tac_kernel_info_t *info; /* the loader fills in name and program */
  /* Optional: each argument's size, or 0 where unknown. The loader checks values and pointers
   * against it; a local argument passes if the size is that of an offset or a pointer. */
  const uint32_t *arg_bytes;
} tac_adapter_kernel_desc_t;

/* ---- Commands ------------------------------------------------------------------------------- */

/* All three dimensions are filled in: unused ones have size 1 and offset 0. No size is 0. */
typedef struct tac_adapter_launch_t {
  tac_adapter_kernel_t *kernel;
  const tac_arg_t *args; /* packed, whatever the caller's stride: each is 16 bytes, for ever */
  uint64_t global_size[3];
  uint64_t global_offset[3];
  uint32_t local_size[3];
  uint32_t dimensions;
  uint32_t arg_count;
  uint32_t shared_block_bytes;
  uint32_t flags; /* TAC_LAUNCH_* */
  uint32_t reserved;
} tac_adapter_launch_t;

/* Pitches are never 0, and no extent is. A contiguous region arrives as one row. The kinds are
 * those of this platform's allocations; TAC_MEMORY_UNKNOWN is anything else: pageable host memory,
 * or memory that the program got from the driver itself. */
typedef struct tac_adapter_copy_t {
  void *destination;
  const void *source;
  size_t row_bytes, rows, slices;
  size_t destination_row_pitch, destination_slice_pitch;
  size_t source_row_pitch, source_slice_pitch;
  tac_memory_kind_t destination_kind, source_kind;
} tac_adapter_copy_t;

/* As a copy. The pattern has any size and the destination any alignment, but a pattern that only
 * repeats a shorter one arrives as that one. */
typedef struct tac_adapter_fill_t {
  void *destination;
  const void *pattern;
  size_t pattern_bytes;
  size_t row_bytes, rows, row_pitch;
  tac_memory_kind_t destination_kind;
  uint32_t reserved;
} tac_adapter_fill_t;

typedef struct tac_adapter_prefetch_t {
  const void *pointer; /* into shared memory */
  size_t bytes;
} tac_adapter_prefetch_t;

/* With TAC_CAP_NATIVE_COMMANDS. Call the function once, between the waits and the signal, with the
 * device current and the lane's native handle. Keep what it enqueues in order with the lane's other
 * commands, hold no lock meanwhile, and return a failure of its own as it is. */
typedef struct tac_adapter_native_t {
  tac_native_function_t function;
  void *user_data;
  uint32_t flags; /* TAC_NATIVE_* */
  uint32_t reserved;
} tac_adapter_native_t;

/* `kind` is LAUNCH, COPY, FILL, PREFETCH, GRAPH, NATIVE or MARKER, which only waits and signals.
 * Give TAC_ERROR_UNSUPPORTED for a kind that you do not know. */
typedef struct tac_adapter_command_t {
  uint32_t struct_size;
  tac_command_kind_t kind;
  union {
    tac_adapter_launch_t launch;
    tac_adapter_copy_t copy;
    tac_adapter_fill_t fill;
    tac_adapter_prefetch_t prefetch;
    tac_adapter_graph_t *graph;
    tac_adapter_native_t native;
  } as;
} tac_adapter_command_t;

/* The lane's earlier work and the waits have all ended, and this thread may block. */
#define TAC_SUBMIT_MAY_BLOCK 0x1U
/* Comes with one marker, just before the lane's native handle is handed out. From that marker on,
 * keep the lane's commands in order with native work too. */
#define TAC_SUBMIT_LANE_SHARED 0x2U

typedef struct tac_adapter_submit_t {
  uint32_t struct_size;
  uint32_t flags; /* TAC_SUBMIT_* */
  const tac_adapter_command_t *command;
  tac_adapter_event_t *const *waits; /* wrapped, or submitted: one for each other lane at most */
  uint32_t wait_count;
  /* Other than HOST_CLOCK only with a timed `signal` and TAC_CAP_DEVICE_SUBMIT_TIME. */
  tac_submit_time_t submit_time;
  /* Optional. Completes when the command has ended and its writes are visible to the host. It is
   * new, or it has completed and so has all that waited for it: reset it here if need be. The
   * loader may reuse it as soon as it completes, so do not keep it to order later commands. */
  tac_adapter_event_t *signal;
  /* Since 1.1, for a GRAPH that has tags: null, or a timed event for each, in the order of adding,
   * to be signalled like a MARKER's at its place in this replay and in no later one. */
  tac_adapter_event_t *const *tags;
} tac_adapter_submit_t;

/* ---- Lanes and events ----------------------------------------------------------------------- */

#define TAC_LANE_WRAP 0x1U /* use `native`, which may be null, and never destroy it */

/* Any lane may be given timed events. */
typedef struct tac_adapter_lane_desc_t {
  uint32_t struct_size;
  uint32_t flags; /* TAC_LANE_* */
  tac_priority_t priority;
  uint32_t reserved;
  void *native;
} tac_adapter_lane_desc_t;

#define TAC_STAMPS_HAVE_SUBMIT 0x1U

/* Raw counter values, zeroed before the call. A marker's start and end are equal, and are no
 * earlier than the end of the work before it. */
typedef struct tac_adapter_stamps_t {
  uint32_t struct_size;
  uint32_t flags; /* TAC_STAMPS_* */
  uint64_t submit_ticks;
  uint64_t start_ticks;
  uint64_t end_ticks;
  uint64_t error_ns; /* beyond the timer's resolution, such as float rounding */
} tac_adapter_stamps_t;

/* ---- The table ------------------------------------------------------------------------------ */

typedef struct tac_adapter_t {
  uint32_t struct_size;
  uint32_t abi_version; /* TAC_ADAPTER_ABI_VERSION */

  /* -- Required -- */

  /* Called once. Opens the driver and lists its devices, without making contexts. Everything that
   * it returns lives as long as the process. A failure's message says why the backend is missing.
   */
  tac_status_t (*enumerate)(const tac_adapter_device_desc_t *const **out_devices,
                            uint32_t *out_count);

  /* `alignment` is a power of two, no larger than the device's allocation_alignment. These two may
   * wait for the device. */
  tac_status_t (*memory_allocate)(tac_adapter_device_t *device, tac_memory_kind_t kind,
                                  size_t bytes, size_t alignment, void **out_pointer);
  tac_status_t (*memory_free)(tac_adapter_device_t *device, tac_memory_kind_t kind, void *pointer);

  /* The format is one of the device's, never DETECT, and the image's headers stay within its bytes.
   * The image lives as long as the program, is aligned for any type and is followed by a NUL. Text
   * has no BOM and no CR. Options are never null, and constants are packed. The program slots may
   * wait for the device. */
  tac_status_t (*program_build)(tac_adapter_device_t *device, const tac_program_desc_t *desc,
                                tac_adapter_program_desc_t *out_desc);
  void (*program_destroy)(tac_adapter_program_t *program);

  /* With `native` not null, wraps it. Kernels are destroyed before their program. One kernel may be
   * submitted to several lanes at once. */
  tac_status_t (*kernel_create)(tac_adapter_program_t *program, const char *name, void *native,
                                tac_adapter_kernel_desc_t *out_desc);
  void (*kernel_destroy)(tac_adapter_kernel_t *kernel);

  tac_status_t (*lane_create)(tac_adapter_device_t *device, const tac_adapter_lane_desc_t *desc,
                              tac_adapter_lane_t **out_lane, void **out_native);
  /* Its events may outlive it. */
  void (*lane_destroy)(tac_adapter_lane_t *lane);

  /* Enqueues one command, blocking only as back-pressure. If it would have to wait (a copy of
   * pageable memory, say), enqueue nothing and return TAC_NOT_READY: the loader then submits it
   * again from another thread, with TAC_SUBMIT_MAY_BLOCK. A MARKER without waits never has to
   * wait. After a failure `signal` is destroyed. */
  tac_status_t (*submit)(tac_adapter_lane_t *lane, const tac_adapter_submit_t *submit);

  /* The loader pools events, and uses each on any lane of its device. */
  tac_status_t (*event_create)(tac_adapter_device_t *device, bool timed,
                               tac_adapter_event_t **out_event);
  void (*event_destroy)(tac_adapter_event_t *event);
  /* TAC_OK, TAC_NOT_READY (without `fail`), or DEVICE_LOST. Any other error is the query's own,
   * and it will be tried again. Polling alone must be enough for the event to complete. */
  tac_status_t (*event_query)(tac_adapter_event_t *event);
  /* For a completed, timed event, after at least one clock sample. TAC_NOT_READY means ask again
   * shortly. Where the driver gave no time, fail with UNAVAILABLE. */
  tac_status_t (*event_get_stamps)(tac_adapter_event_t *event, tac_adapter_stamps_t *out_stamps);

  /* -- Optional: null where the device's capabilities and flags do not call for them -- */

  /* Called before anything but peer queries uses the device, until it succeeds. Calls for one
   * adapter come one at a time. */
  tac_status_t (*device_open)(tac_adapter_device_t *device, tac_native_device_t *out_native);
  tac_status_t (*device_get_free_memory)(tac_adapter_device_t *device, uint64_t *out_bytes);
  /* For two different devices of one platform. */
  tac_status_t (*device_can_access_peer)(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                         bool *out_can_access);
  tac_status_t (*device_set_peer_access)(tac_adapter_device_t *device, tac_adapter_device_t *peer,
                                         bool enabled);

  /* One pair, as narrow as it can honestly be. Calls for one device come one at a time, in short
   * bursts, and never from an enqueue. It may poll, but not for ever: if the device is too busy to
   * answer within about a second, return TAC_NOT_READY. */
  tac_status_t (*clock_sample)(tac_adapter_device_t *device,
                               tac_adapter_clock_sample_t *out_sample);

  /* For a range of shared memory. */
  tac_status_t (*memory_advise)(tac_adapter_device_t *device, const void *pointer, size_t bytes,
                                tac_advice_t advice);

  /* The result must not need its inputs to stay alive. */
  tac_status_t (*program_link)(tac_adapter_device_t *device, uint32_t count,
                               tac_adapter_program_t *const *programs, const char *options,
                               tac_adapter_program_desc_t *out_desc);
  tac_status_t (*program_wrap)(tac_adapter_device_t *device, void *native,
                               tac_adapter_program_desc_t *out_desc);
  /* The adapter owns the binary. Calls for one program come one at a time, until one succeeds. With
   * no slot, or on UNSUPPORTED, the loader hands out the image that the program was built from. */
  tac_status_t (*program_get_binary)(tac_adapter_program_t *program, const void **out_image,
                                     size_t *out_bytes);
  tac_status_t (*program_get_global)(tac_adapter_program_t *program, const char *name,
                                     void **out_pointer, size_t *out_bytes);
  tac_status_t (*kernel_get_max_cooperative_groups)(tac_adapter_kernel_t *kernel,
                                                    uint32_t group_size, size_t local_memory_bytes,
                                                    uint32_t *out_count);

  tac_status_t (*lane_flush)(tac_adapter_lane_t *lane);
  /* As event_query, for all the work on the lane. Without it, or on UNSUPPORTED (which needs no
   * `fail`), the loader submits a marker. */
  tac_status_t (*lane_query)(tac_adapter_lane_t *lane);

  /* A wrapped event is only queried, waited for and destroyed. */
  tac_status_t (*event_wrap)(tac_adapter_device_t *device, void *native,
                             tac_adapter_event_t **out_event);
  /* Of a submitted event: the handle that completes with it. */
  void *(*event_get_native)(tac_adapter_event_t *event);

  /* Native graphs. Nodes arrive after their dependencies, each of which is named once; a MARKER is
   * an empty join. TAC_ERROR_UNSUPPORTED from any of these makes the loader replay the graph
   * itself. A replay is submitted after the previous one, which is on the same lane, or among its
   * waits, or has ended. */
  tac_status_t (*graph_create)(tac_adapter_device_t *device, tac_adapter_graph_t **out_graph);
  tac_status_t (*graph_add)(tac_adapter_graph_t *graph, const tac_adapter_command_t *command,
                            uint32_t dependency_count, tac_adapter_node_t *const *dependencies,
                            tac_adapter_node_t **out_node);
  tac_status_t (*graph_finalize)(tac_adapter_graph_t *graph);
  /* The same launch with other arguments. Replays already submitted must keep the old ones. */
  tac_status_t (*graph_update)(tac_adapter_graph_t *graph, tac_adapter_node_t *node,
                               const tac_adapter_command_t *command);
  void (*graph_destroy)(tac_adapter_graph_t *graph);

  /* -- Optional, since 1.1. An older loader never calls them. -- */

  /* graph_update for `count` launch nodes at once, each to any launch. After a failure the graph
   * is only destroyed. */
  tac_status_t (*graph_set_launches)(tac_adapter_graph_t *graph, uint32_t count,
                                     tac_adapter_node_t *const *nodes,
                                     const tac_adapter_command_t *const *commands);
  /* With TAC_CAP_RECORDED_NATIVE_COMMANDS. Calls the function now, and gives its work as a final
   * graph, which `submit` and graph_add then take as a GRAPH command. */
  tac_status_t (*graph_capture)(tac_adapter_device_t *device, const tac_adapter_native_t *native,
                                tac_adapter_graph_t **out_graph);

  /* Where one command can end abnormally while the device works on. event_query gives TAC_OK for
   * such an event, and this then fails with the cause. It is called once for each event that has
   * ended, perhaps under a lock, so it must not block. */
  tac_status_t (*event_get_result)(tac_adapter_event_t *event);

  /* With TAC_CAP_CURRENT_DEVICE: the one exception to rule 4. `flags` are TAC_CURRENT_*. */
  tac_status_t (*device_make_current)(tac_adapter_device_t *device, uint32_t flags);

  /* What the driver knows of a pointer: fills in kind, base and bytes, and for device memory its
   * owner. All are zeroed before the call, and stay so for memory that it does not know. */
  tac_status_t (*memory_identify)(tac_adapter_device_t *device, const void *pointer,
                                  tac_memory_info_t *out_info, tac_adapter_device_t **out_owner);

  /* A native kernel's name, from malloc, and its native program, or null if the driver does not
   * tell that. program_wrap must then take null. */
  tac_status_t (*kernel_identify)(tac_adapter_device_t *device, void *native, char **out_name,
                                  void **out_program);

  /* With TAC_CAP_VIRTUAL_MEMORY. The loader keeps the books: each range is one whole reservation
   * or one whole mapping, and physical memory outlives its mappings. */
  tac_status_t (*virtual_get_granularity)(tac_adapter_device_t *device, size_t *out_minimum,
                                          size_t *out_recommended);
  tac_status_t (*virtual_reserve)(tac_adapter_device_t *device, const void *hint, size_t bytes,
                                  void **out_pointer);
  tac_status_t (*virtual_free)(tac_adapter_device_t *device, void *pointer, size_t bytes);
  tac_status_t (*physical_create)(tac_adapter_device_t *device, size_t bytes,
                                  tac_adapter_physical_t **out_physical);
  void (*physical_destroy)(tac_adapter_device_t *device, tac_adapter_physical_t *physical);
  tac_status_t (*virtual_map)(tac_adapter_device_t *device, void *pointer, size_t bytes,
                              tac_adapter_physical_t *physical, size_t offset, tac_access_t access);
  tac_status_t (*virtual_unmap)(tac_adapter_device_t *device, void *pointer, size_t bytes);
  tac_status_t (*virtual_set_access)(tac_adapter_device_t *device, void *pointer, size_t bytes,
                                     tac_access_t access);

  /* With TAC_CAP_NATIVE_BUFFERS. Given a pointer and its bytes, fills in `*native`; given that,
   * fills in the other two. */
  tac_status_t (*buffer_create)(tac_adapter_device_t *device, void **native, void **pointer,
                                size_t *bytes, tac_adapter_buffer_t **out_buffer);
  void (*buffer_destroy)(tac_adapter_buffer_t *buffer);
} tac_adapter_t;

/* Returns the adapter's table, which lives as long as the process, or null to decline a loader of
 * another abi_version. The backend's name is the one in the file's name. */
TAC_API const tac_adapter_t *tac_adapter_handshake(const tac_adapter_loader_t *loader);

#ifdef __cplusplus
}
#endif

#endif /* TACTUS_ADAPTER_H */
