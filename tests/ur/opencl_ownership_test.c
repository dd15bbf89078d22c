// References to OpenCL objects that a client hands over, on Intel's CPU runtime.
#include <CL/cl.h>
#include <dlfcn.h>
#include <sched.h>

#include "client.h"

#define CL(function) ((__typeof__(&(function)))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #function))

// Tactus drops its own reference on a thread of its own, so a leak shows as a test that never ends.
#define AWAIT_LAST_REFERENCE(function, object, query)                                  \
  for (cl_uint count_ = 0; count_ != 1; sched_yield()) {                               \
    REQUIRE_EQ(CL(function)(object, query, sizeof count_, &count_, NULL), CL_SUCCESS); \
  }

TEST_CASE(ownership, a_reference_is_dropped_if_and_only_if_it_was_handed_over) {
  client_t client = client_open(1);
  ur_native_handle_t context;
  ur_native_handle_t device;
  OK(urContextGetNativeHandle(client.context, &context));
  OK(urDeviceGetNativeHandle(client.devices[0], &device));
  for (int is_owned = 0; is_owned < 2; is_owned++) {
    cl_command_queue native_queue = CL(clCreateCommandQueueWithProperties)(
        (cl_context)context, (cl_device_id)device, NULL, NULL);
    cl_event native_event = CL(clCreateUserEvent)((cl_context)context, NULL);
    cl_mem native_buffer = CL(clCreateBuffer)((cl_context)context, 0, 64, NULL, NULL);
    REQUIRE_EQ(CL(clSetUserEventStatus)(native_event, CL_COMPLETE), CL_SUCCESS);
    if (is_owned) {
      CL(clRetainCommandQueue)(native_queue);
      CL(clRetainEvent)(native_event);
      CL(clRetainMemObject)(native_buffer);
    }
    ur_queue_handle_t queue;
    ur_event_handle_t event;
    ur_mem_handle_t buffer;
    OK(urQueueCreateWithNativeHandle(
        (ur_native_handle_t)native_queue, client.context, client.devices[0],
        &(ur_queue_native_properties_t){.isNativeHandleOwned = is_owned}, &queue));
    OK(urEventCreateWithNativeHandle(
        (ur_native_handle_t)native_event, client.context,
        &(ur_event_native_properties_t){.isNativeHandleOwned = is_owned}, &event));
    OK(urMemBufferCreateWithNativeHandle(
        (ur_native_handle_t)native_buffer, client.context,
        &(ur_mem_native_properties_t){.isNativeHandleOwned = is_owned}, &buffer));
    OK(urEventWait(1, &event));
    OK(urMemRelease(buffer));
    OK(urEventRelease(event));
    OK(urQueueRelease(queue));

    AWAIT_LAST_REFERENCE(clGetCommandQueueInfo, native_queue, CL_QUEUE_REFERENCE_COUNT);
    AWAIT_LAST_REFERENCE(clGetEventInfo, native_event, CL_EVENT_REFERENCE_COUNT);
    AWAIT_LAST_REFERENCE(clGetMemObjectInfo, native_buffer, CL_MEM_REFERENCE_COUNT);
    CHECK_EQ(CL(clReleaseCommandQueue)(native_queue), CL_SUCCESS);
    CHECK_EQ(CL(clReleaseEvent)(native_event), CL_SUCCESS);
    CHECK_EQ(CL(clReleaseMemObject)(native_buffer), CL_SUCCESS);
  }
  client_close(&client);
}
