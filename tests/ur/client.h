// A Unified Runtime client on oneAPI's loader, with the one plugin that the environment names.
#ifndef TACTUS_TESTS_UR_CLIENT_H_
#define TACTUS_TESTS_UR_CLIENT_H_

#include <stdbool.h>

#include <ur_api.h>

#include "conformance/kernels/suite.h"
#include "harness.h"

#define OK(call) REQUIRE_EQ(call, UR_RESULT_SUCCESS)
#define FAILS(call, code) CHECK_EQ(call, UR_RESULT_ERROR_##code)

// The answer to a ur*GetInfo query; the arguments are those before the size.
#define QUERY(type, function, ...)                           \
  ({                                                         \
    type answer_;                                            \
    OK(function(__VA_ARGS__, sizeof(type), &answer_, NULL)); \
    answer_;                                                 \
  })

typedef struct client_t {
  ur_adapter_handle_t adapter;
  ur_device_handle_t devices[2];
  ur_context_handle_t context;
  ur_queue_handle_t queues[2];  // in order, one for each device
  uint32_t device_count;
  ur_program_handle_t suite;  // built on first use
  ur_kernel_handle_t kernels[8];
  uint32_t kernel_count;
} client_t;

// A new context on the first 1 or 2 devices.
client_t client_open(uint32_t device_count);
// Finishes the queues, and releases everything.
void client_close(client_t *client);

// Zeroed host USM.
uint32_t *client_allocate_words(client_t *client, size_t count);

// An unbuilt program of the suite's kernels, for the simulated drivers.
ur_program_handle_t client_create_suite(client_t *client,
                                        const ur_program_properties_t *properties);
// A kernel of the suite, which the client owns.
ur_kernel_handle_t client_kernel(client_t *client, const char *name);

// Launches `items` work-items with the local size left open. `out_event` is optional.
void client_launch(ur_queue_handle_t queue, ur_kernel_handle_t kernel, size_t items,
                   ur_event_handle_t *out_event);

// Holds the queue's later work until client_open_gate(), after which it writes 42 to `out`
// (optional). The gate is freed by client_open_gate().
kernel_gate *client_shut_gate(client_t *client, ur_queue_handle_t queue, uint32_t *out);
void client_open_gate(client_t *client, ur_queue_handle_t queue, kernel_gate *gate);

bool client_is_complete(ur_event_handle_t event);

#endif  // TACTUS_TESTS_UR_CLIENT_H_
