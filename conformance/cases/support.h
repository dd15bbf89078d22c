// What several files of cases share.
#ifndef TACTUS_CONFORMANCE_CASES_SUPPORT_H_
#define TACTUS_CONFORMANCE_CASES_SUPPORT_H_

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device_case.h"

// Both kinds of queue: FOR_EACH_ORDER(flags) make_queue(device, flags).
#define FOR_EACH_ORDER(flags) for (uint32_t flags = 0; (flags) <= TAC_QUEUE_OUT_OF_ORDER; (flags)++)

// TACTUS_CTS_SEED, else 1. The seeded cases follow it.
uint64_t suite_seed(void);
// `quick` times TACTUS_CTS_LENGTH, else times 1. The cases that loop follow it.
uint32_t suite_length(uint32_t quick);
// A number below `bound`. Any `state` will do as a seed.
uint32_t random_below(uint64_t *state, uint32_t bound);

// A pageable buffer in which nearby bytes differ.
uint8_t *make_pattern(size_t bytes, uint64_t seed);
// The kinds of memory that the device has, with TAC_MEMORY_UNKNOWN for pageable memory.
uint32_t list_memory_kinds(tac_device_t *device, tac_memory_kind_t out_kinds[4]);
// Memory of such a kind, which starts as a copy of `content`.
uint8_t *make_memory_with(tac_device_t *device, tac_memory_kind_t kind, const void *content,
                          size_t bytes);
// Compares memory of any kind with host memory, and names the first byte that differs.
#define CHECK_BYTES(device, memory, expected, bytes) \
  check_bytes(__FILE__, __LINE__, device, memory, expected, bytes)
bool check_bytes(const char *file, int line, tac_device_t *device, const void *memory,
                 const void *expected, size_t bytes);

// `later` started no earlier than `earlier` ended: exactly on one device, and else within their
// uncertainties.
#define CHECK_FOLLOWS(later, earlier, on_one_device) \
  CHECK_LE((earlier).end_ns,                         \
           (later).start_ns +                        \
               ((on_one_device) ? 0 : (earlier).uncertainty_ns + (later).uncertainty_ns))

tac_kernel_info_t kernel_info(tac_kernel_t *kernel);
tac_queue_info_t queue_info(tac_queue_t *queue);
tac_graph_info_t graph_info(tac_graph_t *graph);
bool queue_is_idle(tac_queue_t *queue);
// Runs the program's kernel `store` and checks its result.
void check_store_runs(tac_device_t *device, tac_program_t *program);
// A graph into which the queue is recording.
tac_graph_t *make_recording(tac_queue_t *queue);
// The graph's DOT text, which belongs to the case.
char *dot_of(tac_graph_t *graph);

#endif  // TACTUS_CONFORMANCE_CASES_SUPPORT_H_
