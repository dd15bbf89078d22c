// The layer's entry points.
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

#include "layer_parts.h"

#define EXPORT __attribute__((visibility("default")))

layer_t layer;

// For programs that do not link the layer: the worst of all GPU drivers at once.
static void pose_as_gpu(void) {
  layer.as_gpu = true;
  layer.hidden_svm = ~(cl_device_svm_capabilities)CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
  layer.starts_only_when_flushed = true;
  layer.markers = MARKERS_ZERO;
  layer.timer = TIMER_FAILS;
  layer.clock_offset_ns = INT64_C(1) << 60;
}

EXPORT cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                             size_t *param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value && param_value_size < sizeof version) return CL_INVALID_VALUE;
  if (param_value) memcpy(param_value, &version, sizeof version);
  if (param_value_size_ret) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

EXPORT cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                          cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch) {
  static cl_icd_dispatch table;
  const cl_uint count = sizeof table / sizeof(void *);
  if (num_entries < count) return CL_INVALID_VALUE;
  if (getenv("TACTUS_TEST_OPENCL_AS_GPU")) pose_as_gpu();
  if (getenv("TACTUS_TEST_OPENCL_EARLY")) layer.kernel_offset_ns = -1000000000;
  table = *target_dispatch;
  layer_add_hollow(&table);
  layer_add_arguments(&table);
  layer_add_quirks(&table);
  layer_add_faults(&table);
  *num_entries_ret = count;
  *layer_dispatch = &table;
  return CL_SUCCESS;
}
