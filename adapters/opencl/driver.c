#include "driver.h"

#include <ctype.h>
#include <string.h>

ocl_driver_t ocl;

// What NVIDIA's runtime answers, to any call, once a kernel has faulted.
#define CL_ILLEGAL_ACCESS_NV (-9999)

#define ERRORS(X)                                                     \
  X(CL_BUILD_PROGRAM_FAILURE, TAC_ERROR_BUILD_FAILED)                 \
  X(CL_COMPILER_NOT_AVAILABLE, TAC_ERROR_UNSUPPORTED)                 \
  X(CL_COMPILE_PROGRAM_FAILURE, TAC_ERROR_BUILD_FAILED)               \
  X(CL_DEVICE_NOT_AVAILABLE, TAC_ERROR_UNAVAILABLE)                   \
  X(CL_DEVICE_NOT_FOUND, TAC_ERROR_UNAVAILABLE)                       \
  X(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, TAC_ERROR_DRIVER)   \
  X(CL_ILLEGAL_ACCESS_NV, TAC_ERROR_DEVICE_LOST)                      \
  X(CL_INVALID_ARG_INDEX, TAC_ERROR_INVALID_ARGUMENT)                 \
  X(CL_INVALID_ARG_SIZE, TAC_ERROR_INVALID_ARGUMENT)                  \
  X(CL_INVALID_ARG_VALUE, TAC_ERROR_INVALID_ARGUMENT)                 \
  X(CL_INVALID_BINARY, TAC_ERROR_INVALID_IMAGE)                       \
  X(CL_INVALID_BUFFER_SIZE, TAC_ERROR_OUT_OF_DEVICE_MEMORY)           \
  X(CL_INVALID_BUILD_OPTIONS, TAC_ERROR_BUILD_FAILED)                 \
  X(CL_INVALID_COMMAND_QUEUE, TAC_ERROR_DRIVER)                       \
  X(CL_INVALID_COMPILER_OPTIONS, TAC_ERROR_BUILD_FAILED)              \
  X(CL_INVALID_CONTEXT, TAC_ERROR_DRIVER)                             \
  X(CL_INVALID_DEVICE, TAC_ERROR_DRIVER)                              \
  X(CL_INVALID_EVENT, TAC_ERROR_DRIVER)                               \
  X(CL_INVALID_EVENT_WAIT_LIST, TAC_ERROR_DRIVER)                     \
  X(CL_INVALID_GLOBAL_OFFSET, TAC_ERROR_INVALID_LAUNCH)               \
  X(CL_INVALID_GLOBAL_WORK_SIZE, TAC_ERROR_INVALID_LAUNCH)            \
  X(CL_INVALID_KERNEL, TAC_ERROR_DRIVER)                              \
  X(CL_INVALID_KERNEL_ARGS, TAC_ERROR_INVALID_ARGUMENT)               \
  X(CL_INVALID_KERNEL_DEFINITION, TAC_ERROR_DRIVER)                   \
  X(CL_INVALID_KERNEL_NAME, TAC_ERROR_NOT_FOUND)                      \
  X(CL_INVALID_LINKER_OPTIONS, TAC_ERROR_BUILD_FAILED)                \
  X(CL_INVALID_MEM_OBJECT, TAC_ERROR_INVALID_ARGUMENT)                \
  X(CL_INVALID_OPERATION, TAC_ERROR_DRIVER)                           \
  X(CL_INVALID_PLATFORM, TAC_ERROR_DRIVER)                            \
  X(CL_INVALID_PROGRAM, TAC_ERROR_DRIVER)                             \
  X(CL_INVALID_PROGRAM_EXECUTABLE, TAC_ERROR_INVALID_STATE)           \
  X(CL_INVALID_PROPERTY, TAC_ERROR_DRIVER)                            \
  X(CL_INVALID_QUEUE_PROPERTIES, TAC_ERROR_UNSUPPORTED)               \
  X(CL_INVALID_SAMPLER, TAC_ERROR_INVALID_ARGUMENT)                   \
  X(CL_INVALID_SPEC_ID, TAC_ERROR_INVALID_ARGUMENT)                   \
  X(CL_INVALID_VALUE, TAC_ERROR_DRIVER)                               \
  X(CL_INVALID_WORK_DIMENSION, TAC_ERROR_INVALID_LAUNCH)              \
  X(CL_INVALID_WORK_GROUP_SIZE, TAC_ERROR_INVALID_LAUNCH)             \
  X(CL_INVALID_WORK_ITEM_SIZE, TAC_ERROR_INVALID_LAUNCH)              \
  X(CL_LINKER_NOT_AVAILABLE, TAC_ERROR_UNSUPPORTED)                   \
  X(CL_LINK_PROGRAM_FAILURE, TAC_ERROR_BUILD_FAILED)                  \
  X(CL_MEM_COPY_OVERLAP, TAC_ERROR_INVALID_ARGUMENT)                  \
  X(CL_MEM_OBJECT_ALLOCATION_FAILURE, TAC_ERROR_OUT_OF_DEVICE_MEMORY) \
  X(CL_OUT_OF_HOST_MEMORY, TAC_ERROR_OUT_OF_HOST_MEMORY)              \
  X(CL_OUT_OF_RESOURCES, TAC_ERROR_DRIVER)                            \
  X(CL_PLATFORM_NOT_FOUND_KHR, TAC_ERROR_UNAVAILABLE)                 \
  X(CL_PROFILING_INFO_NOT_AVAILABLE, TAC_ERROR_UNAVAILABLE)

typedef struct {
  const char *name;
  cl_int error;
  tac_status_t status;
} meaning_t;

static meaning_t meaning_of(cl_int error) {
#define MEANING(error, status) {#error, error, status},
  static const meaning_t meanings[] = {ERRORS(MEANING)};
  for (size_t i = 0; i < sizeof meanings / sizeof *meanings; i++) {
    if (meanings[i].error == error) return meanings[i];
  }
  return (meaning_t){"an unknown error", error, TAC_ERROR_DRIVER};
}

const char *ocl_error_name(cl_int error) {
  return meaning_of(error).name;
}

tac_status_t ocl_fail(const char *call, cl_int error) {
  meaning_t meaning = meaning_of(error);
  return adapter_loader->fail(meaning.status, error, "%s gave %s (%d)", call, meaning.name, error);
}

unsigned ocl_parse_version(const char *text) {
  static const char prefix[] = "OpenCL ";
  if (strncmp(text, prefix, strlen(prefix)) != 0) return 0;
  const unsigned char *number = (const unsigned char *)text + strlen(prefix);
  if (!isdigit(number[0]) || number[1] != '.' || !isdigit(number[2])) return 0;
  return (unsigned)((number[0] - '0') * 100 + (number[2] - '0') * 10);
}

tac_status_t ocl_driver_load(void) {
#define REQUIRED(name) SYMBOL_REQUIRED(ocl, name)
#define OPTIONAL(name) SYMBOL_OPTIONAL(ocl, name)
  static const symbol_t symbols[] = {OCL_SYMBOLS(REQUIRED, OPTIONAL)};
  static const char *const sonames[] = {"libOpenCL.so.1", NULL};
  return symbols_load(sonames, symbols, sizeof symbols / sizeof *symbols, NULL);
}
