// Native commands: a function of the client puts a library's work on a queue, or into a command
// buffer.
#include <semaphore.h>
#include <stdlib.h>

#include "buffer.h"
#include "command_buffer.h"
#include "device.h"
#include "exception.h"
#include "native_scope.h"
#include "queue.h"
#include "report.h"

// One call of the client's function.
typedef struct call_t {
  ur_device_handle_t device;
  ur_queue_handle_t queue;  // null while recording
  ur_exp_enqueue_native_command_function_t enqueue;
  ur_exp_command_buffer_native_command_function_t record;
  void *user_data;
  bool is_direct;  // called as a host task is, and not as a command
  bool threw;
  char what[512];
} call_t;

static void call_client(void *data) {
  const call_t *call = data;
  if (call->queue) {
    call->enqueue(call->queue, call->user_data);
  } else {
    call->record(call->user_data);
  }
}

static ur_result_t result_of(const call_t *call) {
  if (!call->threw) return UR_RESULT_SUCCESS;
  // For a native command, the SYCL runtime throws without the cause. It does print warnings.
  if (!call->is_direct) report_log(UR_LOGGER_LEVEL_WARN, "a native command threw: %s", call->what);
  report_cause("the program's native code threw: %s", call->what);
  return report_as_adapter_specific();
}

// What it enqueued before it threw is still in order, so the command does not fail.
static tac_status_t call_in_scope(const tac_native_target_t *target, void *data) {
  call_t *call = data;
  const native_scope_t scope = {call->device, call->queue, target};
  const native_scope_t *outer = native_scope_set(&scope);
  call->threw = exception_catch(call_client, call, call->what, sizeof call->what);
  native_scope_set(outer);
  return TAC_OK;
}

// Tactus calls the function of a command that it holds back later, but the client's data lives only
// until the entry point returns. So that waits until the function has run, or never will.
typedef struct awaited_call_t {
  call_t call;
  sem_t is_over;
  handle_t users;
} awaited_call_t;

static void leave(awaited_call_t *awaited) {
  if (!handle_release(&awaited->users)) return;
  sem_destroy(&awaited->is_over);
  free(awaited);
}

static tac_status_t call_and_wake(const tac_native_target_t *target, void *data) {
  awaited_call_t *awaited = data;
  tac_status_t status = call_in_scope(target, &awaited->call);
  sem_post(&awaited->is_over);
  return status;
}

static void on_end(UNUSED tac_event_t *event, UNUSED tac_status_t result, void *data) {
  awaited_call_t *awaited = data;
  sem_post(&awaited->is_over);
  leave(awaited);
}

static void await(awaited_call_t *awaited, tac_event_t *event) {
  if (sem_trywait(&awaited->is_over) == 0) return;
  handle_retain(&awaited->users);
  if (tac_event_on_complete(event, on_end, awaited) == TAC_OK) {
    while (sem_wait(&awaited->is_over) != 0) {
    }
  } else {
    handle_release(&awaited->users);
    tac_event_wait(1, &event, TAC_WAIT_FOREVER);
  }
}

static ur_result_t enqueue(const target_t *target, const call_t *call) {
  awaited_call_t *awaited = malloc(sizeof *awaited);
  if (!awaited) return OUT_OF_MEMORY("a native command");
  awaited->call = *call;
  sem_init(&awaited->is_over, 0, 0);
  handle_init(&awaited->users);
  const tac_native_command_t native = {
      .struct_size = sizeof native, .function = call_and_wake, .user_data = awaited};
  tac_event_t *event;
  ur_result_t result =
      command_enqueue(target, (command_t){.kind = TAC_COMMAND_NATIVE, .native = &native}, &event);
  if (result == UR_RESULT_SUCCESS) {
    await(awaited, event);
    tac_event_release(event);
    result = result_of(&awaited->call);
    if (result != UR_RESULT_SUCCESS && target->out_event) {
      urEventRelease(*target->out_event);
      *target->out_event = NULL;
    }
  }
  leave(awaited);
  return result;
}

ur_result_t urEnqueueNativeCommandExp(
    ur_queue_handle_t queue, ur_exp_enqueue_native_command_function_t function, void *user_data,
    uint32_t buffer_count, const ur_mem_handle_t *buffers,
    UNUSED const ur_exp_enqueue_native_command_properties_t *properties, ENQUEUE_PARAMETERS) {
  call_t call = {
      .device = queue->device, .queue = queue, .enqueue = function, .user_data = user_data};
  // The SYCL runtime brings every host task with an interop handle here, without events. That may
  // run for long and use its queue, so it must not hold the queue as a command does. What it puts
  // on the queue's own native handle is in order all the same.
  if (!wait_count && !out_event) {
    RETURN_IF_FAILED(from_tactus(tac_device_make_current(queue->device->tactus, 0)));
    call.is_direct = true;
    call.threw = exception_catch(call_client, &call, call.what, sizeof call.what);
    return result_of(&call);
  }
  // A driver's buffer object stands for one address, which must never change.
  buffer_use_t use =
      device_has(queue->device, TAC_CAP_NATIVE_BUFFERS) ? BUFFER_FOR_GOOD : BUFFER_FOR_KERNEL;
  for (uint32_t i = 0; i < buffer_count; i++) {
    RETURN_IF_FAILED(buffer_place(buffers[i], queue->device, use));
  }
  if (buffer_count) buffers_hold(queue->context);
  ur_result_t result = enqueue(QUEUE_TARGET(queue, ENQUEUE_NATIVE_EXP, false), &call);
  if (buffer_count) buffers_let_go(queue->context);
  return result;
}

// Whichever command buffer the function asks, it gets the graph that Tactus has for the node.
ur_result_t urCommandBufferAppendNativeCommandExp(
    ur_exp_command_buffer_handle_t commands,
    ur_exp_command_buffer_native_command_function_t function, void *user_data,
    UNUSED ur_exp_command_buffer_handle_t child, uint32_t sync_point_count,
    const sync_point_t *sync_points, sync_point_t *out_sync_point) {
  call_t call = {.device = commands->device, .record = function, .user_data = user_data};
  const tac_native_command_t native = {.struct_size = sizeof native,
                                       .flags = TAC_NATIVE_BUILDS_GRAPH,
                                       .function = call_in_scope,
                                       .user_data = &call};
  const target_t target = {.command_buffer = commands,
                           .sync_point_count = sync_point_count,
                           .sync_points = sync_points,
                           .out_sync_point = out_sync_point};
  RETURN_IF_FAILED(
      command_buffer_append(&target, (command_t){.kind = TAC_COMMAND_NATIVE, .native = &native}));
  return result_of(&call);
}

ur_result_t urCommandBufferGetNativeHandleExp(UNUSED ur_exp_command_buffer_handle_t commands,
                                              ur_native_handle_t *out_native) {
  const native_scope_t *scope = native_scope_get();
  if (!scope || scope->queue) {
    return FAIL(UNSUPPORTED_FEATURE, "a graph has a native handle only inside its native commands");
  }
  *out_native = (ur_native_handle_t)scope->target->graph;
  return UR_RESULT_SUCCESS;
}
