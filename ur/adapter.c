#include "adapter.h"

#include "report.h"

struct ur_adapter_handle_t_ the_adapter = {.handle.table = release_table};

ur_result_t urAdapterGet(uint32_t capacity, ur_adapter_handle_t *out_adapters,
                         uint32_t *out_count) {
  if (out_count) *out_count = 1;
  if (!out_adapters) return UR_RESULT_SUCCESS;
  if (capacity == 0) return FAIL(INVALID_SIZE, "no room for an adapter");
  *out_adapters = &the_adapter;
  return handle_retain(&the_adapter.handle);
}

ur_result_t urAdapterRetain(ur_adapter_handle_t adapter) {
  return handle_retain(&adapter->handle);
}

// The last release comes at exit, when drivers may be gone: only the client's logger is dropped.
ur_result_t urAdapterRelease(ur_adapter_handle_t adapter) {
  if (!handle_release(&adapter->handle)) return UR_RESULT_SUCCESS;
  return urAdapterSetLoggerCallback(adapter, NULL, NULL, UR_LOGGER_LEVEL_QUIET);
}

ur_result_t urAdapterGetInfo(ur_adapter_handle_t adapter, ur_adapter_info_t query, size_t capacity,
                             void *out_value, size_t *out_bytes) {
  answer_t answer = {capacity, out_value, out_bytes};
  switch (query) {
  case UR_ADAPTER_INFO_BACKEND:
    return ANSWER(answer, ur_backend_t, backend.id);
  case UR_ADAPTER_INFO_REFERENCE_COUNT:
    return ANSWER(answer, uint32_t, adapter->handle.references);
  case UR_ADAPTER_INFO_VERSION:
    return ANSWER(answer, uint32_t, TAC_VERSION_MAJOR);
  default:
    return REFUSE_QUERY(query);
  }
}
