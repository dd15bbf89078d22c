/* Tactus: one small C ABI over CUDA, HIP, Level Zero, OpenCL and the host.
 *
 * This header is the reference. These rules hold for every function in it:
 *
 * - No init call is needed, and every call is thread-safe.
 * - A call that fails returns a status, sets the calling thread's tac_error_message(), and leaves
 *   its `out_` parameters and its objects as they were.
 * - A null or wrong-kind handle gives TAC_ERROR_INVALID_HANDLE. Any other null pointer that is not
 *   called optional gives TAC_ERROR_INVALID_ARGUMENT.
 * - Set `struct_size` to sizeof the struct, for inputs and for results, and zero what you do not
 *   use. A struct shorter than in its first release is TAC_ERROR_INVALID_ARGUMENT. Fields that
 *   the caller is too old to know count as zero. Fields that this library is too old to know, and
 *   reserved ones, must be zero in an input (else TAC_ERROR_UNSUPPORTED), and are zeroed in a
 *   result.
 * - A list function stores up to `capacity` items and always reports the full count. With a
 *   capacity of 0 the array may be null.
 * - Objects are born with one reference. Releasing never waits for the device and never cancels
 *   work: what is in flight stays alive until it is done. Releasing null does nothing.
 * - Every time is in nanoseconds of the host's CLOCK_MONOTONIC_RAW.
 * - In the child of a fork that came after first use, every call gives TAC_ERROR_FORKED.
 */
#ifndef TACTUS_TACTUS_H
#define TACTUS_TACTUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TAC_API __attribute__((visibility("default")))

#define TAC_VERSION_MAJOR 1
#define TAC_VERSION_MINOR 1
#define TAC_VERSION_PATCH 0

typedef struct tac_device tac_device_t;
typedef struct tac_program tac_program_t;
typedef struct tac_kernel tac_kernel_t;
typedef struct tac_queue tac_queue_t;
typedef struct tac_event tac_event_t;
typedef struct tac_graph tac_graph_t;
typedef struct tac_observer tac_observer_t;
typedef struct tac_pool tac_pool_t;
typedef struct tac_physical tac_physical_t;
typedef struct tac_buffer tac_buffer_t;

/* ---- Limits. Past one, a call gives TAC_ERROR_LIMIT at once. -------------------------------- */

#define TAC_MAX_WAIT_COUNT 1048576U   /* events in one wait list */
#define TAC_MAX_ARG_COUNT 1024U       /* arguments of one launch */
#define TAC_MAX_ARG_BYTES 32764U      /* their values together; a device may allow less */
#define TAC_MAX_GRAPH_NODES 16777216U /* commands and joins in one graph */
#define TAC_MAX_HOST_CALLS 4096U      /* host functions and callbacks that run at once */
#define TAC_MAX_RANGE_DEPTH 4096U     /* open ranges of one thread or queue */
/* Unfinished commands that Tactus tracks on one lane of a queue: those with an event or a live
 * dependency, and those it holds back. At this depth an enqueue waits for the device; if the lane
 * is waiting for a host event, which only the caller can signal, it is refused instead. A driver
 * may apply its own back-pressure sooner, and other calls on that queue then wait too. */
#define TAC_MAX_QUEUE_DEPTH 16384U

/* ---- Status and errors ---------------------------------------------------------------------- */

typedef enum tac_status_t {
  TAC_OK = 0,
  TAC_NOT_READY = 1, /* still pending, or a wait timed out */
  TAC_ERROR_INVALID_ARGUMENT = 2,
  TAC_ERROR_INVALID_HANDLE = 3,
  TAC_ERROR_INVALID_STATE = 4, /* not now: the queue is recording, the graph is final, ... */
  TAC_ERROR_INVALID_SELECTOR = 5,
  TAC_ERROR_INVALID_IMAGE = 6,  /* garbage, cut off, or for another kind of device */
  TAC_ERROR_INVALID_LAUNCH = 7, /* sizes that the kernel or the device cannot run */
  TAC_ERROR_BUILD_FAILED = 8,   /* the message ends with the build log */
  TAC_ERROR_NOT_FOUND = 9,
  TAC_ERROR_UNSUPPORTED = 10,
  TAC_ERROR_UNAVAILABLE = 11, /* a time that was not taken, or a driver that is not there */
  TAC_ERROR_OUT_OF_HOST_MEMORY = 12,
  TAC_ERROR_OUT_OF_DEVICE_MEMORY = 13,
  TAC_ERROR_LIMIT = 14,
  TAC_ERROR_CANCELLED = 15,   /* not run, because an event that it waited for failed */
  TAC_ERROR_DEVICE_LOST = 16, /* for good; its objects can still be released */
  TAC_ERROR_DRIVER = 17,      /* any other failure of a native call */
  TAC_ERROR_FORKED = 18
} tac_status_t;

/* The library's version, as "major.minor.patch". */
TAC_API const char *tac_version(void);

/* The enumerator's name, such as "TAC_ERROR_LIMIT". Never null. */
TAC_API const char *tac_status_name(tac_status_t status);

/* Why this thread's last failed call failed: the cause, and any native call with its code. Never
 * null. Valid until the thread's next call into Tactus. */
TAC_API const char *tac_error_message(void);

/* The driver's own code for that failure, or 0. */
TAC_API int64_t tac_error_native_code(void);

/* The time now: one host clock read, on the clock of every device. Cannot fail. */
TAC_API uint64_t tac_time_now_ns(void);

/* ---- Devices. They live as long as the process, and so do the strings that describe them. --- */

typedef enum tac_device_type_t {
  TAC_DEVICE_CPU = 1,
  TAC_DEVICE_GPU = 2,
  TAC_DEVICE_FPGA = 3,
  TAC_DEVICE_OTHER = 4
} tac_device_type_t;

/* Bits of tac_device_info_t.capabilities. */
#define TAC_CAP_HOST_MEMORY (1ULL << 0)    /* TAC_MEMORY_HOST can be allocated */
#define TAC_CAP_SHARED_MEMORY (1ULL << 1)  /* TAC_MEMORY_SHARED can be allocated */
#define TAC_CAP_SYSTEM_MEMORY (1ULL << 2)  /* kernels can use memory from malloc */
#define TAC_CAP_UNIFIED_MEMORY (1ULL << 3) /* the device's memory is physically the host's */
/* The host and a running kernel see each other's atomic accesses to TAC_MEMORY_HOST. */
#define TAC_CAP_CONCURRENT_HOST_ACCESS (1ULL << 4)
#define TAC_CAP_CONCURRENT_KERNELS (1ULL << 5) /* kernels of different lanes can overlap */
#define TAC_CAP_COOPERATIVE_LAUNCH (1ULL << 6)
#define TAC_CAP_QUEUE_PRIORITY (1ULL << 7)     /* elsewhere a priority is accepted and ignored */
#define TAC_CAP_DEVICE_SUBMIT_TIME (1ULL << 8) /* all of tac_submit_time_t, not only HOST_CLOCK */
#define TAC_CAP_NATIVE_GRAPHS (1ULL << 9)      /* elsewhere the loader replays graphs */
#define TAC_CAP_LINK (1ULL << 10)              /* TAC_PROGRAM_COMPILE_ONLY and tac_program_link */
#define TAC_CAP_SPEC_CONSTANTS (1ULL << 11)
#define TAC_CAP_PROGRAM_GLOBALS (1ULL << 12)
#define TAC_CAP_WRAP_NATIVE (1ULL << 13)     /* the tac_*_wrap functions */
#define TAC_CAP_FAULT_DETECTION (1ULL << 14) /* a faulting kernel loses only its device */
#define TAC_CAP_FP16 (1ULL << 15)
#define TAC_CAP_FP64 (1ULL << 16)
#define TAC_CAP_ATOMIC_INT64 (1ULL << 17)
/* Load, store, exchange, compare-exchange, add, sub, min and max on that type, natively or by a
 * compare-exchange loop. */
#define TAC_CAP_ATOMIC_FLOAT32 (1ULL << 18)
#define TAC_CAP_ATOMIC_FLOAT64 (1ULL << 19)
#define TAC_CAP_GENERIC_ADDRESSES (1ULL << 20) /* one pointer type for global and local memory */
#define TAC_CAP_ERROR_CORRECTION (1ULL << 21)
#define TAC_CAP_NATIVE_COMMANDS (1ULL << 22)          /* tac_queue_native_command */
#define TAC_CAP_RECORDED_NATIVE_COMMANDS (1ULL << 23) /* and in graphs too */
#define TAC_CAP_VIRTUAL_MEMORY (1ULL << 24)           /* tac_virtual_* and tac_physical_* */
#define TAC_CAP_DEFAULT_QUEUE (1ULL << 25)            /* tac_queue_wrap takes null for it */
#define TAC_CAP_CURRENT_DEVICE (1ULL << 26) /* native code needs tac_device_make_current */
#define TAC_CAP_ROUNDED_DIVIDE (1ULL << 27) /* 32-bit divide and sqrt can be correctly rounded */
#define TAC_CAP_NATIVE_BUFFERS (1ULL << 28) /* tac_buffer_* */

/* Memory orders and scopes, as bits. A stronger or wider one implies those below it. */
#define TAC_ORDER_RELAXED 0x01U
#define TAC_ORDER_ACQUIRE 0x02U
#define TAC_ORDER_RELEASE 0x04U
#define TAC_ORDER_ACQ_REL 0x08U
#define TAC_ORDER_SEQ_CST 0x10U
#define TAC_SCOPE_WORK_ITEM 0x01U
#define TAC_SCOPE_SUB_GROUP 0x02U
#define TAC_SCOPE_WORK_GROUP 0x04U
#define TAC_SCOPE_DEVICE 0x08U
#define TAC_SCOPE_SYSTEM 0x10U

/* Program image formats. One bit each, so that a device can list those it takes. */
typedef enum tac_image_format_t {
  TAC_IMAGE_DETECT = 0, /* tell from the content and the device */
  TAC_IMAGE_PTX = 0x001,
  TAC_IMAGE_CUBIN = 0x002,
  TAC_IMAGE_FATBIN = 0x004,
  TAC_IMAGE_AMD_CODE_OBJECT = 0x008,
  TAC_IMAGE_AMD_BUNDLE = 0x010,
  TAC_IMAGE_SPIRV = 0x020,
  TAC_IMAGE_OPENCL_C = 0x040,
  TAC_IMAGE_NATIVE = 0x080,     /* what tac_program_get_binary gives on Level Zero and OpenCL */
  TAC_IMAGE_HOST_OBJECT = 0x100 /* a shared object written against host_kernel.h */
} tac_image_format_t;

/* Strings are never null. A number that the driver does not tell is 0. */
typedef struct tac_device_info_t {
  uint32_t struct_size;
  tac_device_type_t type;
  const char *id;      /* "cuda:0", "level_zero:0.1"; never depends on the selector */
  const char *backend; /* "cuda" */
  const char *name;
  const char *vendor;
  const char *architecture;   /* "sm_90", "gfx90a", or "" */
  const char *device_version; /* "9.0", "OpenCL 3.0 ..." */
  const char *driver_version;
  const char *extensions; /* the driver's own, separated by blanks, or "" */
  const char *platform_name;
  const char *platform_vendor;
  const char *platform_version;
  const char *pci_address; /* "0000:3b:00.0", or "" */
  tac_device_t *parent;    /* of a sub-device, else null */
  uint64_t capabilities;   /* TAC_CAP_* */
  uint64_t memory_bytes;
  uint64_t max_allocation_bytes;
  uint64_t local_memory_bytes; /* the most that one work-group can have */
  uint64_t constant_memory_bytes;
  uint64_t cache_bytes;
  uint64_t max_group_count[3];
  uint32_t max_group_size; /* work-items in a work-group */
  uint32_t max_group_extent[3];
  uint32_t sub_group_sizes[8]; /* ascending; unused entries are 0 */
  uint32_t max_arg_bytes;
  uint32_t platform_index; /* within the backend; a platform's devices share a native context */
  uint32_t vendor_id;
  uint32_t device_id;
  uint32_t ip_version; /* Intel's architecture number */
  uint32_t compute_units;
  uint32_t clock_mhz;
  uint32_t memory_clock_mhz;
  uint32_t memory_bus_bits;
  uint32_t cache_line_bytes;
  uint32_t allocation_alignment; /* of every allocation, in bytes */
  uint32_t timer_resolution_ns;
  uint32_t image_formats; /* tac_image_format_t bits */
  uint32_t atomic_orders; /* TAC_ORDER_* */
  uint32_t atomic_scopes; /* TAC_SCOPE_* */
  uint32_t fence_orders;
  uint32_t fence_scopes;
  uint8_t uuid[16];
  uint32_t max_group_registers; /* 32-bit registers for one work-group */
  /* Since 1.1: how an Intel GPU's execution units are arranged. */
  uint32_t slice_count;
  uint32_t subslices_per_slice;
  uint32_t units_per_subslice;
  uint32_t threads_per_unit;
  uint32_t unit_simd_width;
  uint32_t reserved;
} tac_device_info_t;

/* The devices that `selector` picks, such as "cuda:0" or "*:gpu"; "*:*" gives all. A null selector
 * means TACTUS_DEVICE_SELECTOR, else ONEAPI_DEVICE_SELECTOR, else all. Adapters that it excludes
 * are not opened. No match is not an error. Errors: INVALID_SELECTOR. */
TAC_API tac_status_t tac_device_list(const char *selector, uint32_t capacity,
                                     tac_device_t **out_devices, uint32_t *out_count);

/* The best of those devices: the first GPU, by a backend other than OpenCL if there is one; else
 * the first of any type.
 * Errors: INVALID_SELECTOR; NOT_FOUND if the selector matched none. */
TAC_API tac_status_t tac_device_get_best(const char *selector, tac_device_t **out_device);

typedef struct tac_unavailable_t {
  const char *backend;
  const char *reason;
} tac_unavailable_t;

/* Each backend, adapter file or single device that `selector` cannot have, and why. `stride` is
 * sizeof(tac_unavailable_t). Errors: INVALID_SELECTOR. */
TAC_API tac_status_t tac_device_list_unavailable(const char *selector, uint32_t capacity,
                                                 uint32_t stride, tac_unavailable_t *out_items,
                                                 uint32_t *out_count);

TAC_API tac_status_t tac_device_get_info(tac_device_t *device, tac_device_info_t *out_info);

/* Errors: UNSUPPORTED where the driver does not tell. */
TAC_API tac_status_t tac_device_get_free_memory(tac_device_t *device, uint64_t *out_bytes);

/* Whether kernels on `device` can use the device memory of `peer`, once that is enabled. */
TAC_API tac_status_t tac_device_can_access_peer(tac_device_t *device, tac_device_t *peer,
                                                bool *out_can_access);

/* Turns that access on or off; doing so twice is fine. Errors: UNSUPPORTED. */
TAC_API tac_status_t tac_device_set_peer_access(tac_device_t *device, tac_device_t *peer,
                                                bool enabled);

typedef struct tac_clock_info_t {
  uint32_t struct_size;
  uint32_t reserved;
  uint64_t calibration_count;
  uint64_t uncertainty_ns;        /* at the last calibration */
  int64_t drift_ppb;              /* how much faster than the host's the device's clock runs */
  uint64_t drift_uncertainty_ppb; /* shrinks as calibrations grow further apart */
} tac_clock_info_t;

/* Calibrates the device's clock against the host's now, and says how well it is known. */
TAC_API tac_status_t tac_device_get_clock(tac_device_t *device, tac_clock_info_t *out_info);

/* Whether the device can give its kernels exact times. On CUDA, asking takes CUPTI as
 * TAC_QUEUE_EXACT_TIMES does. Errors: UNAVAILABLE, and the message says why. */
TAC_API tac_status_t tac_device_check_exact_times(tac_device_t *device);

/* An event, without times, that completes once all work enqueued so far on any queue of the device
 * has ended, well or not. */
TAC_API tac_status_t tac_device_marker(tac_device_t *device, tac_event_t **out_event);

/* Waits for that work, then gives the driver back what Tactus keeps: native objects for reuse,
 * released programs, and the free memory of all the device's pools.
 * Errors: INVALID_STATE inside a host function. */
TAC_API tac_status_t tac_device_trim(tac_device_t *device);

/* ---- Memory: plain pointers ----------------------------------------------------------------- */

typedef enum tac_memory_kind_t {
  TAC_MEMORY_UNKNOWN = 0, /* not from tac_memory_allocate */
  TAC_MEMORY_DEVICE = 1,  /* for kernels and copies only */
  TAC_MEMORY_HOST = 2,    /* pinned host memory that kernels can use */
  TAC_MEMORY_SHARED = 3   /* migrates between host and device */
} tac_memory_kind_t;

/* From the device's pool. `alignment` is 0 or a power of two; at least 256 is always given.
 * Errors: INVALID_ARGUMENT for 0 bytes; UNSUPPORTED kind; OUT_OF_DEVICE_MEMORY,
 * OUT_OF_HOST_MEMORY. */
TAC_API tac_status_t tac_memory_allocate(tac_device_t *device, tac_memory_kind_t kind, size_t bytes,
                                         size_t alignment, void **out_pointer);

/* Frees an allocation, or null. First waits for the earlier work of its device, since a pointer can
 * hide inside any argument; but not for work that waits for a host event, and not at all in a host
 * function or callback. Whatever it leaves running can still use the memory.
 * Errors: INVALID_ARGUMENT unless `pointer` is the start of a live allocation. */
TAC_API tac_status_t tac_memory_free(void *pointer);

/* The same without waiting. The memory is used again only when the earlier work of all the devices
 * of its platform has ended. While much waits so, an allocation may wait for that work. */
TAC_API tac_status_t tac_memory_free_later(void *pointer);

typedef struct tac_memory_info_t {
  uint32_t struct_size;
  tac_memory_kind_t kind;
  tac_device_t *device;
  void *base;
  size_t bytes;
} tac_memory_info_t;

/* The allocation that holds `pointer`. For any other pointer: TAC_MEMORY_UNKNOWN and zeros. */
TAC_API tac_status_t tac_memory_get_info(const void *pointer, tac_memory_info_t *out_info);

/* The same, and also for what the program got from the driver of `device` itself, as by cudaMalloc.
 * Such memory works in every copy and fill, and stays the program's to free. */
TAC_API tac_status_t tac_device_get_memory_info(tac_device_t *device, const void *pointer,
                                                tac_memory_info_t *out_info);

typedef enum tac_advice_t {
  TAC_ADVICE_DEFAULT = 0, /* takes back all earlier advice */
  TAC_ADVICE_READ_MOSTLY = 1,
  TAC_ADVICE_PREFER_DEVICE = 2,
  TAC_ADVICE_PREFER_HOST = 3,
  TAC_ADVICE_ACCESSED_BY_DEVICE = 4
} tac_advice_t;

/* A hint about a range of shared memory. It does nothing for other kinds, or where the driver has
 * no use for it. Errors: INVALID_ARGUMENT if the range is not inside one allocation. */
TAC_API tac_status_t tac_memory_advise(tac_device_t *device, const void *pointer, size_t bytes,
                                       tac_advice_t advice);

/* ---- Pools: freed memory is kept for the next allocation, up to a bound --------------------- */

typedef struct tac_pool_desc_t {
  uint32_t struct_size;
  tac_memory_kind_t kind;
  uint64_t max_bytes; /* the most that it takes from the driver; 0 for no limit */
  /* Free memory beyond this goes back to the driver, when that stalls no work. 0 is the default:
   * a sixteenth of the device's memory, up to 320 MiB. */
  uint64_t keep_bytes;
} tac_pool_desc_t;

/* A pool for tac_queue_allocate. Its allocations keep it alive. Errors: UNSUPPORTED kind. */
TAC_API tac_status_t tac_pool_create(tac_device_t *device, const tac_pool_desc_t *desc,
                                     tac_pool_t **out_pool);

/* The device's own pool, which serves whoever names none. It is retained for the caller. */
TAC_API tac_status_t tac_device_get_pool(tac_device_t *device, tac_memory_kind_t kind,
                                         tac_pool_t **out_pool);
TAC_API tac_status_t tac_pool_retain(tac_pool_t *pool);
TAC_API tac_status_t tac_pool_release(tac_pool_t *pool);

typedef struct tac_pool_info_t {
  uint32_t struct_size;
  tac_memory_kind_t kind;
  tac_device_t *device;
  uint64_t max_bytes;
  uint64_t keep_bytes;
  uint64_t reserved_bytes; /* what it has from the driver */
  uint64_t used_bytes;     /* of that, in live allocations */
  uint64_t peak_reserved_bytes;
  uint64_t peak_used_bytes;
} tac_pool_info_t;

TAC_API tac_status_t tac_pool_get_info(tac_pool_t *pool, tac_pool_info_t *out_info);
TAC_API tac_status_t tac_pool_set_keep_bytes(tac_pool_t *pool, uint64_t keep_bytes);

/* Gives the driver back free memory that no work can still use, down to `keep_bytes`. The driver
 * may wait for running kernels to take it. */
TAC_API tac_status_t tac_pool_trim(tac_pool_t *pool, uint64_t keep_bytes);

/* ---- Virtual memory: addresses and the memory behind them, apart ----------------------------
 *
 * All of these need TAC_CAP_VIRTUAL_MEMORY (else TAC_ERROR_UNSUPPORTED). Sizes, offsets and
 * addresses are multiples of the granularity (else TAC_ERROR_INVALID_ARGUMENT). A mapped range is
 * TAC_MEMORY_DEVICE, and a copy, fill or kernel may span mappings that adjoin. */

typedef enum tac_access_t {
  TAC_ACCESS_NONE = 0,
  TAC_ACCESS_READ = 1,
  TAC_ACCESS_READ_WRITE = 2
} tac_access_t;

/* The least granularity, and the one that is fastest. */
TAC_API tac_status_t tac_virtual_get_granularity(tac_device_t *device, size_t *out_minimum,
                                                 size_t *out_recommended);

/* Reserves addresses, at `hint` if that is not null and is free. */
TAC_API tac_status_t tac_virtual_reserve(tac_device_t *device, const void *hint, size_t bytes,
                                         void **out_pointer);

/* Errors: INVALID_ARGUMENT unless it is the start of a reservation; INVALID_STATE while any of it
 * is mapped. */
TAC_API tac_status_t tac_virtual_free(void *pointer);

/* Device memory that has no address. Its mappings keep it alive. Errors: OUT_OF_DEVICE_MEMORY. */
TAC_API tac_status_t tac_physical_create(tac_device_t *device, size_t bytes,
                                         tac_physical_t **out_physical);
TAC_API tac_status_t tac_physical_retain(tac_physical_t *physical);
TAC_API tac_status_t tac_physical_release(tac_physical_t *physical);

/* Errors: INVALID_ARGUMENT unless the range is reserved and not mapped, and the memory has those
 * bytes; UNSUPPORTED where the driver cannot map a part of the memory, or map it twice. The memory
 * may be of any device of the platform that reserved the range. */
TAC_API tac_status_t tac_virtual_map(void *pointer, size_t bytes, tac_physical_t *physical,
                                     size_t offset, tac_access_t access);

/* These take whole mappings, one or several that adjoin. Work that uses them must have ended. */
TAC_API tac_status_t tac_virtual_unmap(void *pointer, size_t bytes);
TAC_API tac_status_t tac_virtual_set_access(void *pointer, size_t bytes, tac_access_t access);

/* Of the mapping that holds `pointer`. Errors: INVALID_ARGUMENT if there is none. */
TAC_API tac_status_t tac_virtual_get_access(const void *pointer, tac_access_t *out_access);

/* ---- Programs and kernels ------------------------------------------------------------------- */

#define TAC_PROGRAM_COMPILE_ONLY 0x1U /* an input for tac_program_link; it has no kernels */

typedef struct tac_spec_constant_t {
  uint32_t id;
  uint32_t bytes;
  const void *value;
} tac_spec_constant_t;

typedef struct tac_program_desc_t {
  uint32_t struct_size;
  uint32_t flags;    /* TAC_PROGRAM_* */
  const void *image; /* copied. Text needs no NUL, and may have a BOM and CRLF line ends */
  size_t image_bytes;
  const char *options; /* for the driver's compiler; optional */
  const tac_spec_constant_t *constants;
  uint32_t constant_count;
  uint32_t constant_stride; /* sizeof(tac_spec_constant_t) */
  tac_image_format_t format;
  uint32_t reserved;
} tac_program_desc_t;

/* Builds a program for one device. Errors: INVALID_IMAGE; BUILD_FAILED; UNSUPPORTED for a flag or
 * constants that the device lacks the capability for. */
TAC_API tac_status_t tac_program_build(tac_device_t *device, const tac_program_desc_t *desc,
                                       tac_program_t **out_program);

/* Links compile-only programs of one device. `options` is optional.
 * Errors: INVALID_ARGUMENT for other programs; BUILD_FAILED. */
TAC_API tac_status_t tac_program_link(uint32_t count, tac_program_t *const *programs,
                                      const char *options, tac_program_t **out_program);

/* The driver unloads a released program at the device's next build, link or trim. */
TAC_API tac_status_t tac_program_retain(tac_program_t *program);
TAC_API tac_status_t tac_program_release(tac_program_t *program);

/* The strings live as long as the program. */
typedef struct tac_program_info_t {
  uint32_t struct_size;
  uint32_t flags;
  tac_device_t *device;
  const char *options;
  const char *log;
  const char *kernel_names; /* separated by ';'. Null where the driver does not tell */
} tac_program_info_t;

TAC_API tac_status_t tac_program_get_info(tac_program_t *program, tac_program_info_t *out_info);

/* An image that tac_program_build takes for this device. It lives as long as the program.
 * Errors: UNSUPPORTED where the driver gives none, as for a wrapped CUDA module. */
TAC_API tac_status_t tac_program_get_binary(tac_program_t *program, const void **out_image,
                                            size_t *out_bytes);

/* The address of a program's global variable, for copies and kernel arguments. `out_bytes` is
 * optional. Errors: NOT_FOUND; UNSUPPORTED without TAC_CAP_PROGRAM_GLOBALS. */
TAC_API tac_status_t tac_program_get_global(tac_program_t *program, const char *name,
                                            void **out_pointer, size_t *out_bytes);

/* A kernel keeps its program alive. It has no mutable state: any threads may launch it at once.
 * Errors: NOT_FOUND; INVALID_STATE for a compile-only program. */
TAC_API tac_status_t tac_kernel_create(tac_program_t *program, const char *name,
                                       tac_kernel_t **out_kernel);
TAC_API tac_status_t tac_kernel_retain(tac_kernel_t *kernel);
TAC_API tac_status_t tac_kernel_release(tac_kernel_t *kernel);

#define TAC_UNKNOWN_COUNT UINT32_MAX

typedef struct tac_kernel_info_t {
  uint32_t struct_size;
  uint32_t arg_count; /* or TAC_UNKNOWN_COUNT; then the caller must get it right */
  const char *name;
  tac_program_t *program; /* not retained */
  uint32_t max_group_size;
  uint32_t preferred_group_size;   /* the ceiling when a launch gives no local size */
  uint32_t required_group_size[3]; /* zeros if any will do */
  uint32_t sub_group_size;
  uint32_t required_sub_group_size; /* 0 if any will do */
  uint32_t register_count;
  uint64_t local_memory_bytes; /* declared in the kernel, without its local arguments */
  uint64_t private_memory_bytes;
} tac_kernel_info_t;

TAC_API tac_status_t tac_kernel_get_info(tac_kernel_t *kernel, tac_kernel_info_t *out_info);

/* A good local size that divides `global_size`. Both arrays have `dimensions` entries.
 * Errors: INVALID_LAUNCH if there is none. */
TAC_API tac_status_t tac_kernel_suggest_local_size(tac_kernel_t *kernel, uint32_t dimensions,
                                                   const uint64_t *global_size,
                                                   uint32_t *out_local_size);

/* How many work-groups of that size a cooperative launch can have. Errors: UNSUPPORTED. */
TAC_API tac_status_t tac_kernel_get_max_cooperative_groups(tac_kernel_t *kernel,
                                                           uint32_t group_size,
                                                           size_t local_memory_bytes,
                                                           uint32_t *out_count);

/* ---- Queues --------------------------------------------------------------------------------- */

#define TAC_QUEUE_OUT_OF_ORDER 0x1U /* only wait lists, barriers and tags order its commands */
#define TAC_QUEUE_PROFILING 0x2U    /* every event has times */
/* With TAC_QUEUE_PROFILING: exact times on CUDA too, where they can be had. They come from CUPTI,
 * which serves one client in a process, so no other profiler of CUDA works there afterwards. */
#define TAC_QUEUE_EXACT_TIMES 0x4U

typedef enum tac_priority_t {
  TAC_PRIORITY_NORMAL = 0,
  TAC_PRIORITY_LOW = 1, /* on CUDA and HIP the same as NORMAL, which is their lowest */
  TAC_PRIORITY_HIGH = 2
} tac_priority_t;

/* Where an event's submit time comes from. The last two need TAC_CAP_DEVICE_SUBMIT_TIME. A command
 * that Tactus holds back, behind a host event for example, always gets the host clock's. */
typedef enum tac_submit_time_t {
  TAC_SUBMIT_TIME_DEFAULT = 0,    /* TACTUS_SUBMIT_TIME where the device has it, else HOST_CLOCK */
  TAC_SUBMIT_TIME_HOST_CLOCK = 1, /* a host clock read inside the enqueue call */
  TAC_SUBMIT_TIME_EVENT_DEPENDENCY = 2, /* a marker on another stream, which the work waits for */
  TAC_SUBMIT_TIME_SECONDARY_STREAM = 3  /* that marker with no dependency: it races with the work */
} tac_submit_time_t;

typedef struct tac_queue_desc_t {
  uint32_t struct_size;
  uint32_t flags; /* TAC_QUEUE_* */
  tac_priority_t priority;
  tac_submit_time_t submit_time;
} tac_queue_desc_t;

/* A null `desc` gives an in-order queue. Errors: UNSUPPORTED submit time; INVALID_ARGUMENT for a
 * bad TACTUS_SUBMIT_TIME, TACTUS_BATCH or TACTUS_TRACE. */
TAC_API tac_status_t tac_queue_create(tac_device_t *device, const tac_queue_desc_t *desc,
                                      tac_queue_t **out_queue);
TAC_API tac_status_t tac_queue_retain(tac_queue_t *queue);
TAC_API tac_status_t tac_queue_release(tac_queue_t *queue);

typedef struct tac_queue_info_t {
  uint32_t struct_size;
  uint32_t flags;
  tac_priority_t priority;
  tac_submit_time_t submit_time; /* never DEFAULT */
  tac_device_t *device;
  uint64_t id;            /* unique in the process, from 1 */
  tac_graph_t *recording; /* or null; not retained */
} tac_queue_info_t;

TAC_API tac_status_t tac_queue_get_info(tac_queue_t *queue, tac_queue_info_t *out_info);

/* Starts what Tactus or the driver may be batching. Waits and queries do this by themselves, and
 * otherwise it happens within 200 us. Call it before you synchronize through the driver itself. */
TAC_API tac_status_t tac_queue_flush(tac_queue_t *queue);

/* Waits for the work enqueued before the call. Reports, once, the first command since the last
 * finish that failed after its enqueue had succeeded.
 * Errors: DEVICE_LOST; INVALID_STATE while recording, or in one of the queue's host functions. */
TAC_API tac_status_t tac_queue_finish(tac_queue_t *queue);

/* True only if all work enqueued so far has ended, native work on its handle too. It does not wait
 * for that work; on OpenCL, asking about native work can take up to 10 ms. */
TAC_API tac_status_t tac_queue_is_idle(tac_queue_t *queue, bool *out_idle);

/* ---- Commands -------------------------------------------------------------------------------
 *
 * Each command starts after the events of its wait list, which may belong to any queue, device or
 * backend. If one of them fails, the command is not run and fails with TAC_ERROR_CANCELLED; the
 * queue's later commands still run. (If the cause is the loss of another device of the same
 * platform, the driver may have run it all the same.) `out_event` is optional, and no event is made
 * without it. Descriptors, argument values and patterns are copied. Memory that a command reads or
 * writes must stay valid until it ends. Enqueueing waits for the device only as back-pressure
 * (TAC_MAX_QUEUE_DEPTH). Errors of all commands: DEVICE_LOST, LIMIT. */

typedef enum tac_command_kind_t {
  TAC_COMMAND_LAUNCH = 1,
  TAC_COMMAND_COPY = 2,
  TAC_COMMAND_FILL = 3,
  TAC_COMMAND_PREFETCH = 4,
  TAC_COMMAND_HOST_FUNCTION = 5,
  TAC_COMMAND_MARKER = 6,
  TAC_COMMAND_BARRIER = 7,
  TAC_COMMAND_TAG = 8,
  TAC_COMMAND_GRAPH = 9,
  TAC_COMMAND_NATIVE = 10
} tac_command_kind_t;

typedef enum tac_arg_kind_t {
  TAC_ARG_VALUE = 1,   /* `bytes` bytes at `value` */
  TAC_ARG_POINTER = 2, /* `value` is the pointer itself, and may be null; `bytes` is ignored */
  /* `bytes` of work-group memory. On CUDA and HIP the kernel receives a 32-bit offset into its
   * dynamic shared block. */
  TAC_ARG_LOCAL = 3
} tac_arg_kind_t;

typedef struct tac_arg_t {
  tac_arg_kind_t kind;
  uint32_t bytes;
  const void *value;
} tac_arg_t;

#define TAC_LAUNCH_COOPERATIVE 0x1U /* all work-groups run at once, and can wait for each other */

/* Entries past `dimensions` are ignored. Index 0 varies fastest. */
typedef struct tac_launch_t {
  uint32_t struct_size;
  uint32_t flags; /* TAC_LAUNCH_* */
  tac_kernel_t *kernel;
  const tac_arg_t *args;
  uint32_t arg_count;
  uint32_t arg_stride;     /* sizeof(tac_arg_t) */
  uint32_t dimensions;     /* 1 to 3 */
  uint32_t local_size[3];  /* divides global_size; all zeros to have one chosen */
  uint64_t global_size[3]; /* in work-items. With a 0 nothing runs, but order and event are kept */
  /* CUDA and HIP have no offsets of their own. There a non-zero one launches the program's kernel
   * `<name>_with_offset`, which takes three uint32_t by value as one more argument. */
  uint64_t global_offset[3];
  /* CUDA and HIP: reserved at the start of the dynamic shared block, before local arguments. */
  uint64_t shared_block_bytes;
} tac_launch_t;

/* Errors: INVALID_LAUNCH for bad sizes; INVALID_ARGUMENT for a wrong argument count or size, or a
 * kernel of another device; UNSUPPORTED. */
TAC_API tac_status_t tac_queue_launch(tac_queue_t *queue, const tac_launch_t *launch,
                                      uint32_t wait_count, tac_event_t *const *waits,
                                      tac_event_t **out_event);

/* Copies between any memory of the queue's platform and any host memory, pageable too.
 * Errors: INVALID_ARGUMENT if the ranges overlap or one runs past the end of its allocation;
 * UNSUPPORTED for device memory of another platform. */
TAC_API tac_status_t tac_queue_copy(tac_queue_t *queue, void *destination, const void *source,
                                    size_t bytes, uint32_t wait_count, tac_event_t *const *waits,
                                    tac_event_t **out_event);

/* `slices` of `rows` of `row_bytes`. Pitches are in bytes, and 0 means tightly packed. With a
 * `row_bytes` of 0 nothing is copied; otherwise `rows` and `slices` are at least 1. */
typedef struct tac_copy_t {
  uint32_t struct_size;
  uint32_t reserved;
  void *destination;
  const void *source;
  size_t row_bytes, rows, slices;
  size_t destination_row_pitch, destination_slice_pitch;
  size_t source_row_pitch, source_slice_pitch;
} tac_copy_t;

/* The two regions may interleave, but must not share a byte. */
TAC_API tac_status_t tac_queue_copy_strided(tac_queue_t *queue, const tac_copy_t *copy,
                                            uint32_t wait_count, tac_event_t *const *waits,
                                            tac_event_t **out_event);

/* Repeats a pattern of any size over `bytes`, which must be a multiple of it. The destination is
 * any memory that a copy takes. */
TAC_API tac_status_t tac_queue_fill(tac_queue_t *queue, void *destination, const void *pattern,
                                    size_t pattern_bytes, size_t bytes, uint32_t wait_count,
                                    tac_event_t *const *waits, tac_event_t **out_event);

/* Rows as in a copy. Each starts the pattern anew, and `row_bytes` is a multiple of it. */
typedef struct tac_fill_t {
  uint32_t struct_size;
  uint32_t reserved;
  void *destination;
  const void *pattern;
  size_t pattern_bytes;
  size_t row_bytes, rows;
  size_t row_pitch; /* 0 means tightly packed */
} tac_fill_t;

TAC_API tac_status_t tac_queue_fill_strided(tac_queue_t *queue, const tac_fill_t *fill,
                                            uint32_t wait_count, tac_event_t *const *waits,
                                            tac_event_t **out_event);

/* Moves shared memory towards the queue's device. For other memory it only keeps order. */
TAC_API tac_status_t tac_queue_prefetch(tac_queue_t *queue, const void *pointer, size_t bytes,
                                        uint32_t wait_count, tac_event_t *const *waits,
                                        tac_event_t **out_event);

/* Runs on a thread of Tactus, never of a driver, with the signal mask of the thread that enqueued
 * it. It may block and may call Tactus, but must not wait for work that follows it. While
 * TAC_MAX_HOST_CALLS are running, those that fall due wait their turn and new ones are refused. A
 * cancelled one is never called, so free its `user_data` from tac_event_on_complete. */
typedef void (*tac_host_function_t)(void *user_data);

TAC_API tac_status_t tac_queue_host_function(tac_queue_t *queue, tac_host_function_t function,
                                             void *user_data, uint32_t wait_count,
                                             tac_event_t *const *waits, tac_event_t **out_event);

typedef struct tac_allocation_t {
  uint32_t struct_size;
  tac_memory_kind_t kind; /* with a pool, its kind or 0 */
  tac_pool_t *pool;       /* optional; of the queue's device */
  size_t bytes;
  size_t alignment; /* 0 or a power of two */
} tac_allocation_t;

/* Allocates in the queue's order. The address is known at once, and the memory is for the work that
 * follows this command. It waits only as back-pressure, when much freed memory is still in use or
 * none is left. In a graph the address is the same at every replay, and the graph owns the memory.
 * Observers are told of neither this command nor the next. Errors: as tac_memory_allocate. */
TAC_API tac_status_t tac_queue_allocate(tac_queue_t *queue, const tac_allocation_t *allocation,
                                        void **out_pointer, uint32_t wait_count,
                                        tac_event_t *const *waits, tac_event_t **out_event);

/* Frees any allocation of the queue's device in the queue's order, without waiting. All work that
 * uses it must precede this command, which frees it even if it is cancelled. Either call frees what
 * either has allocated, but only its own recording frees what a graph owns. A recorded free of
 * other memory gives that to the graph.
 * Errors: INVALID_ARGUMENT as for tac_memory_free, and for another device's memory. */
TAC_API tac_status_t tac_queue_free(tac_queue_t *queue, void *pointer, uint32_t wait_count,
                                    tac_event_t *const *waits, tac_event_t **out_event);

/* Where a native function puts its work. The handles are those of the table under Interop. */
typedef struct tac_native_target_t {
  uint32_t struct_size;
  uint32_t reserved;
  void *queue;
  void *graph; /* with TAC_NATIVE_BUILDS_GRAPH, while recording: the driver's graph */
} tac_native_target_t;

/* Enqueues native work on target->queue, with the device current, and need not wait for it. Any
 * status but TAC_OK fails the command, which still ends only after the work that was enqueued. It
 * may call Tactus, but must not wait for its own queue. */
typedef tac_status_t (*tac_native_function_t)(const tac_native_target_t *target, void *user_data);

/* While recording, the function adds its work to target->graph itself: a CUgraph, a hipGraph_t or
 * a regular ze_command_list_handle_t. Without this flag, what it puts on target->queue is captured.
 */
#define TAC_NATIVE_BUILDS_GRAPH 0x1U

typedef struct tac_native_command_t {
  uint32_t struct_size;
  uint32_t flags; /* TAC_NATIVE_* */
  tac_native_function_t function;
  void *user_data;
} tac_native_command_t;

/* Runs a library's own work, such as a cuBLAS call, as one command: in order, with an event and
 * times, and with no wait on the host. The function is called once, inside this call; but if the
 * command has to be held back, later on a thread of Tactus, and never if it is then cancelled. A
 * recording calls it at once, and its replays repeat the work without it.
 * Errors: UNSUPPORTED without the capability; the function's own. */
TAC_API tac_status_t tac_queue_native_command(tac_queue_t *queue,
                                              const tac_native_command_t *command,
                                              uint32_t wait_count, tac_event_t *const *waits,
                                              tac_event_t **out_event);

/* Completes after its wait list or, with none, after all earlier work of the queue. On an
 * out-of-order queue later work does not have to wait for it. */
TAC_API tac_status_t tac_queue_marker(tac_queue_t *queue, uint32_t wait_count,
                                      tac_event_t *const *waits, tac_event_t **out_event);

/* Waits for all earlier work of the queue and for its wait list. All later work waits for it. */
TAC_API tac_status_t tac_queue_barrier(tac_queue_t *queue, uint32_t wait_count,
                                       tac_event_t *const *waits, tac_event_t **out_event);

/* A barrier that reads the clock, on any queue, profiling or not: its start and end are equal.
 * `out_event` is required. */
TAC_API tac_status_t tac_queue_tag(tac_queue_t *queue, uint32_t wait_count,
                                   tac_event_t *const *waits, tac_event_t **out_event);

/* Replays a finalized graph of the queue's device. The event spans all of its work. Replays of one
 * graph run one after another, whatever their queues. If one of its commands fails, the rest are
 * not run and the event fails. If this call fails part way through a replay by the loader, the
 * commands before that point still run.
 * Errors: INVALID_STATE if the graph is not final, or the queue is recording. */
TAC_API tac_status_t tac_queue_launch_graph(tac_queue_t *queue, tac_graph_t *graph,
                                            uint32_t wait_count, tac_event_t *const *waits,
                                            tac_event_t **out_event);

/* ---- Events. They outlive their queue. ------------------------------------------------------ */

/* A host event: it stays pending until tac_event_signal. Work that waits for it is held back in
 * Tactus, so no device is blocked. Releasing it unsignalled fails it with TAC_ERROR_CANCELLED. */
TAC_API tac_status_t tac_event_create(tac_event_t **out_event);

/* Completes a host event with TAC_OK, or fails it with an error status. Its submit time is its
 * creation; start and end are now. Errors: INVALID_STATE the second time, or for another event;
 * INVALID_ARGUMENT for a `result` of TAC_NOT_READY. */
TAC_API tac_status_t tac_event_signal(tac_event_t *event, tac_status_t result);

TAC_API tac_status_t tac_event_retain(tac_event_t *event);
TAC_API tac_status_t tac_event_release(tac_event_t *event);

/* TAC_OK if complete, TAC_NOT_READY if pending, else why it failed. Does not wait. */
TAC_API tac_status_t tac_event_query(tac_event_t *event);

#define TAC_WAIT_FOREVER UINT64_MAX

/* Waits until all the events have ended; a long wait sleeps. Returns TAC_NOT_READY after
 * `timeout_ns`, else the status of the first that failed. */
TAC_API tac_status_t tac_event_wait(uint32_t count, tac_event_t *const *events,
                                    uint64_t timeout_ns);

typedef enum tac_time_kind_t {
  /* From stamps before and after the command, which add some microseconds to its duration. */
  TAC_TIME_BRACKET = 0,
  TAC_TIME_EXACT = 1 /* its own start and end */
} tac_time_kind_t;

/* clock before the enqueue <= submit <= start <= end <= clock after a wait for the event, and a
 * command starts no earlier than the end of any that it follows. */
typedef struct tac_times_t {
  uint32_t struct_size;
  uint32_t reserved;
  uint64_t submit_ns;
  uint64_t start_ns;
  uint64_t end_ns;
  uint64_t uncertainty_ns; /* how far the device's clock may be from the host's at this event */
  uint64_t shift_ns;       /* how far a time was moved to keep the order above; normally 0 */
  /* Since 1.1. */
  tac_time_kind_t kind;
  uint32_t reserved_2;
} tac_times_t;

/* The times are fixed once, and read the same whenever they are asked for. The first read may wait
 * for a calibration of the device's clock, but never for its work.
 * Errors: NOT_READY while pending; UNAVAILABLE if the event is not a tag, a host event or of a
 * profiling queue, or if the driver gave no time; the event's own failure. */
TAC_API tac_status_t tac_event_get_times(tac_event_t *event, tac_times_t *out_times);

/* The submit time of an event that has times, without waiting for it. Under
 * TAC_SUBMIT_TIME_HOST_CLOCK it is known at once; otherwise this gives NOT_READY while pending. */
TAC_API tac_status_t tac_event_get_submit_time(tac_event_t *event, uint64_t *out_submit_ns);

/* The times of a recorded tag within one replay. Each replay's event keeps its own, so later
 * replays do not disturb them. They may not be ready before the whole replay has ended.
 * Errors: as tac_event_get_times; INVALID_ARGUMENT if `tag` is not a tag of the graph that `replay`
 * replayed. */
TAC_API tac_status_t tac_event_get_tag_times(tac_event_t *replay, tac_event_t *tag,
                                             tac_times_t *out_times);

/* Called once, as a host function is, when the event has ended, also if it already has. The event
 * is valid during the call. */
typedef void (*tac_event_callback_t)(tac_event_t *event, tac_status_t result, void *user_data);

TAC_API tac_status_t tac_event_on_complete(tac_event_t *event, tac_event_callback_t callback,
                                           void *user_data);

/* ---- Graphs ---------------------------------------------------------------------------------
 *
 * A node is named by a recorded event: what a recording queue or tac_graph_add_* returns. It can be
 * retained, released and put in the wait lists of the same graph. It never completes, so querying
 * it, waiting for it or using it outside its graph gives TAC_ERROR_INVALID_STATE, as does an
 * ordinary event in a recorded wait list. */

TAC_API tac_status_t tac_graph_create(tac_device_t *device, tac_graph_t **out_graph);
TAC_API tac_status_t tac_graph_retain(tac_graph_t *graph);
TAC_API tac_status_t tac_graph_release(tac_graph_t *graph);

/* From now on the queue's commands are added to the graph, in the order that the queue would give
 * them, and are not run. Any number of the device's queues can record into one graph. A queue that
 * waits for a recorded event joins the recording by itself.
 * Errors: INVALID_STATE if the queue is recording or the graph is final. */
TAC_API tac_status_t tac_graph_begin_recording(tac_graph_t *graph, tac_queue_t *queue);

/* Returns all the graph's recording queues to running their commands. */
TAC_API tac_status_t tac_graph_end_recording(tac_graph_t *graph);

/* Add a node that follows exactly the given ones. `out_node` is optional, except for a tag.
 * Errors: those of the command; INVALID_STATE if the graph is final. */
TAC_API tac_status_t tac_graph_add_launch(tac_graph_t *graph, const tac_launch_t *launch,
                                          uint32_t wait_count, tac_event_t *const *waits,
                                          tac_event_t **out_node);
TAC_API tac_status_t tac_graph_add_copy(tac_graph_t *graph, const tac_copy_t *copy,
                                        uint32_t wait_count, tac_event_t *const *waits,
                                        tac_event_t **out_node);
TAC_API tac_status_t tac_graph_add_fill(tac_graph_t *graph, const tac_fill_t *fill,
                                        uint32_t wait_count, tac_event_t *const *waits,
                                        tac_event_t **out_node);
TAC_API tac_status_t tac_graph_add_host_function(tac_graph_t *graph, tac_host_function_t function,
                                                 void *user_data, uint32_t wait_count,
                                                 tac_event_t *const *waits, tac_event_t **out_node);
TAC_API tac_status_t tac_graph_add_native_command(tac_graph_t *graph,
                                                  const tac_native_command_t *command,
                                                  uint32_t wait_count, tac_event_t *const *waits,
                                                  tac_event_t **out_node);
TAC_API tac_status_t tac_graph_add_barrier(tac_graph_t *graph, uint32_t wait_count,
                                           tac_event_t *const *waits, tac_event_t **out_node);
TAC_API tac_status_t tac_graph_add_tag(tac_graph_t *graph, uint32_t wait_count,
                                       tac_event_t *const *waits, tac_event_t **out_node);

/* Ends any recording and prepares the graph for replay. A barrier leaves a node only where it
 * stands between several commands on both sides. Errors: INVALID_STATE the second time. */
TAC_API tac_status_t tac_graph_finalize(tac_graph_t *graph);

/* Gives a launch node new arguments, for the replays enqueued from now on. `arg_stride` is
 * sizeof(tac_arg_t). Errors: those of a launch; INVALID_ARGUMENT for another kind of node. */
TAC_API tac_status_t tac_graph_set_args(tac_graph_t *graph, tac_event_t *node, uint32_t arg_count,
                                        uint32_t arg_stride, const tac_arg_t *args);

/* The same for all of a launch: its kernel, sizes and arguments. */
TAC_API tac_status_t tac_graph_set_launch(tac_graph_t *graph, tac_event_t *node,
                                          const tac_launch_t *launch);

/* The same for every node at once: each takes the command of its twin in `source`, a graph of the
 * same device, recorded with the same kinds of command in the same order and with the same edges.
 * `source` need not be final, and may be released afterwards. One that has native commands must
 * not be final, and from then on serves this graph alone.
 * Errors: INVALID_ARGUMENT, naming the first node that differs; INVALID_STATE for such a source. */
TAC_API tac_status_t tac_graph_update(tac_graph_t *graph, tac_graph_t *source);

#define TAC_GRAPH_FINAL 0x1U
/* The driver replays it. Otherwise the loader does, one command after another: without
 * TAC_CAP_NATIVE_GRAPHS, or for host functions and what the driver's graphs cannot hold. It also
 * replays a graph that has tags while there is an observer. */
#define TAC_GRAPH_NATIVE 0x2U

typedef struct tac_graph_info_t {
  uint32_t struct_size;
  uint32_t flags; /* TAC_GRAPH_* */
  tac_device_t *device;
  uint64_t node_count; /* commands and joins; finalizing removes the needless joins */
  uint64_t join_count;
  uint64_t edge_count;
  uint64_t memory_bytes; /* held by Tactus for this graph, without the driver's */
} tac_graph_info_t;

TAC_API tac_status_t tac_graph_get_info(tac_graph_t *graph, tac_graph_info_t *out_info);

/* Receives text piece by piece; returns false to stop. It must not call Tactus. */
typedef bool (*tac_write_function_t)(const char *text, size_t bytes, void *user_data);

/* Writes the graph in Graphviz's DOT: a line `n3 [label="..."];` for each node, numbered in the
 * order of recording, and a line `n2 -> n3;` for each edge. Errors: CANCELLED if `write` stops. */
TAC_API tac_status_t tac_graph_write_dot(tac_graph_t *graph, tac_write_function_t write,
                                         void *user_data);

/* ---- Interop --------------------------------------------------------------------------------
 *
 *              CUDA        HIP            Level Zero               OpenCL
 *   platform   null        null           ze_driver_handle_t       cl_platform_id
 *   device     CUdevice    ordinal        ze_device_handle_t       cl_device_id
 *   context    CUcontext   null           ze_context_handle_t      cl_context
 *   queue      CUstream    hipStream_t    ze_command_list_handle_t cl_command_queue
 *   event      CUevent     hipEvent_t     ze_event_handle_t        cl_event
 *   program    CUmodule    hipModule_t    ze_module_handle_t       cl_program
 *   kernel     CUfunction  hipFunction_t  ze_kernel_handle_t       cl_kernel
 *
 * Ownership never moves. A handle that Tactus hands out is valid as long as its object. A wrapped
 * one must belong to the device's context, and outlive the wrapper and its work. The host backend
 * has no native objects: TAC_ERROR_UNSUPPORTED. */

typedef struct tac_native_device_t {
  uint32_t struct_size;
  uint32_t reserved;
  void *platform;
  void *device; /* an integer handle is cast through intptr_t */
  void *context;
} tac_native_device_t;

TAC_API tac_status_t tac_device_get_native(tac_device_t *device, tac_native_device_t *out_native);

#define TAC_CURRENT_IF_NONE 0x1U /* only if the thread has no current context */

/* Makes the device this thread's current one for native code. No other call changes that. It does
 * nothing without TAC_CAP_CURRENT_DEVICE. */
TAC_API tac_status_t tac_device_make_current(tac_device_t *device, uint32_t flags);

/* Native work put there follows the queue's earlier commands and precedes its later ones, so the
 * call waits until commands that are held back have reached the driver, and an out-of-order queue
 * runs in order from then on. Do not use the handle during an enqueue on another thread.
 * Errors: INVALID_STATE as for tac_queue_finish. */
TAC_API tac_status_t tac_queue_get_native(tac_queue_t *queue, void **out_native);

/* Errors: NOT_READY while its command is held back; UNSUPPORTED if it ran on the host alone. */
TAC_API tac_status_t tac_event_get_native(tac_event_t *event, void **out_native);
TAC_API tac_status_t tac_program_get_native(tac_program_t *program, void **out_native);
TAC_API tac_status_t tac_kernel_get_native(tac_kernel_t *kernel, void **out_native);

/* `native` must run its work in order, and so does the queue, whatever its flags. On CUDA and HIP
 * null is the default stream. `desc` is optional. */
TAC_API tac_status_t tac_queue_wrap(tac_device_t *device, void *native,
                                    const tac_queue_desc_t *desc, tac_queue_t **out_queue);

/* `native` is already recorded or enqueued. The event has no times. */
TAC_API tac_status_t tac_event_wrap(tac_device_t *device, void *native, tac_event_t **out_event);
TAC_API tac_status_t tac_program_wrap(tac_device_t *device, void *native,
                                      tac_program_t **out_program);
TAC_API tac_status_t tac_kernel_wrap(tac_program_t *program, void *native, const char *name,
                                     tac_kernel_t **out_kernel);

/* For a kernel whose program and name are not at hand: the driver is asked for them.
 * Errors: UNSUPPORTED where it does not tell. */
TAC_API tac_status_t tac_device_wrap_kernel(tac_device_t *device, void *native,
                                            tac_kernel_t **out_kernel);

/* A buffer is one piece of memory under two names: a pointer for Tactus, and a cl_mem for native
 * code. Nothing is ever copied between them. Once it is released, it lasts until the device's
 * earlier work has ended. Errors of these two: UNSUPPORTED without TAC_CAP_NATIVE_BUFFERS. */

/* Over memory that the device's kernels can use, or a wrapped buffer's. That must outlive it. */
TAC_API tac_status_t tac_buffer_create(tac_device_t *device, void *pointer, size_t bytes,
                                       tac_buffer_t **out_buffer);

/* Its pointer is device memory that works in the copies and fills of its platform, and as a
 * TAC_ARG_POINTER, at offsets that the driver allows a sub-buffer. A kernel cannot follow it from
 * inside a value or from memory. */
TAC_API tac_status_t tac_buffer_wrap(tac_device_t *device, void *native, tac_buffer_t **out_buffer);
TAC_API tac_status_t tac_buffer_retain(tac_buffer_t *buffer);
TAC_API tac_status_t tac_buffer_release(tac_buffer_t *buffer);
TAC_API tac_status_t tac_buffer_get_native(tac_buffer_t *buffer, void **out_native);
TAC_API tac_status_t tac_buffer_get_memory(tac_buffer_t *buffer, void **out_pointer,
                                           size_t *out_bytes);

/* ---- Names and ranges, for traces and other observers. Names are copied. -------------------- */

/* Names the queue in the records of the commands that are enqueued from now on. */
TAC_API tac_status_t tac_queue_set_name(tac_queue_t *queue, const char *name);

/* Open a range of this thread's time, and close its innermost one.
 * Errors: LIMIT; INVALID_STATE if none is open. */
TAC_API tac_status_t tac_range_push(const char *name);
TAC_API tac_status_t tac_range_pop(void);

/* The same for a queue. The range holds the commands that are enqueued while it is open, and adds
 * no command and no order. It is reported for each lane that ran some of them, from the first one's
 * start to the last one's end. */
TAC_API tac_status_t tac_queue_range_push(tac_queue_t *queue, const char *name);
TAC_API tac_status_t tac_queue_range_pop(tac_queue_t *queue);

/* ---- Observers: every finished command, for profilers --------------------------------------- */

typedef struct tac_command_record_t {
  uint32_t struct_size;
  tac_command_kind_t kind;
  tac_status_t result; /* the times are valid only with TAC_OK */
  uint32_t lane;       /* within its queue; the commands of one lane never overlap */
  uint64_t queue_id;
  tac_device_t *device;
  const char *kernel_name; /* of a launch, else null. Equal names are one pointer, never freed */
  uint64_t bytes;          /* of a copy, fill or prefetch */
  uint64_t thread_id;      /* the kernel's id of the thread that enqueued it */
  const tac_times_t *times;
  /* Since 1.1. These strings are never freed either. */
  const char *queue_name;     /* or null */
  const char *bracket_reason; /* why a launch has no exact times, else null */
  uint64_t global_size[3];    /* of a launch; 1 past its dimensions */
  uint32_t local_size[3];     /* zeros if the driver chose it */
  uint32_t reserved;
  tac_memory_kind_t source_kind, destination_kind; /* of a copy */
} tac_command_record_t;

/* Called for one record at a time, in order within a lane, on a thread of Tactus or inside any call
 * to it, an enqueue too: so keep it short. It must not call Tactus, except for tac_device_get_info
 * and functions that cannot fail. */
typedef void (*tac_observer_function_t)(const tac_command_record_t *record, void *user_data);

/* While any observer exists, every command that is enqueued on any queue is timed and reported. A
 * graph that the loader replays is reported command by command. */
TAC_API tac_status_t tac_observer_create(tac_observer_function_t function, void *user_data,
                                         tac_observer_t **out_observer);

typedef struct tac_range_record_t {
  uint32_t struct_size;
  uint32_t lane;
  const char *name;   /* valid during the call */
  uint64_t thread_id; /* of the thread that opened it */
  uint64_t queue_id;  /* 0 for a thread's range, which has no lane and no device */
  tac_device_t *device;
  uint64_t start_ns, end_ns;
} tac_range_record_t;

/* All its functions are called as a tac_observer_function_t is. */
typedef struct tac_observer_desc_t {
  uint32_t struct_size;
  uint32_t flags; /* TAC_OBSERVE_* */
  tac_observer_function_t on_command;
  /* Optional. A range comes after all that it holds. */
  void (*on_range)(const tac_range_record_t *record, void *user_data);
  /* Optional. With it, no wait, query or finish says that work has ended before that work has been
   * reported and this has been called. A flush, and the exit, call it too. It may block, and
   * run beside any of the three. */
  void (*on_wait)(void *user_data);
  void *user_data;
} tac_observer_desc_t;

#define TAC_OBSERVE_EXACT_TIMES 0x1U /* as TAC_QUEUE_EXACT_TIMES, for queues made from now on */

/* As tac_observer_create, for an observer that wants more than commands. */
TAC_API tac_status_t tac_observer_attach(const tac_observer_desc_t *desc,
                                         tac_observer_t **out_observer);

/* Reports every command that has finished by now; does not wait for the others. */
TAC_API tac_status_t tac_observer_flush(tac_observer_t *observer);

/* Flushes. The function is not called after this returns. */
TAC_API tac_status_t tac_observer_release(tac_observer_t *observer);

#ifdef __cplusplus
}
#endif

#endif /* TACTUS_TACTUS_H */
