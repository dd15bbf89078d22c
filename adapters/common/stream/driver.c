#include "driver.h"

#include <stdio.h>
#include <string.h>

tac_status_t driver_load(const char *const *sonames, size_t *out_index) {
  TRY(driver_resolve(sonames, out_index));
  const driver_result_t result = driver.init(0);
  if (result == DRIVER_SUCCESS) return TAC_OK;
  const bool found_none = result == DRIVER_NO_DEVICE || result == DRIVER_INVALID_DEVICE;
  return adapter_loader->fail(TAC_ERROR_UNAVAILABLE, result, "the driver %s: %s",
                              found_none ? "found no device" : "did not start",
                              driver_describe(result, &driver.init).text);
}

driver_failure_t driver_describe(driver_result_t result, const void *slot) {
  const char *called = driver_symbol_name(slot);
  const char *name = NULL;
  const char *meaning = NULL;
  vendor_explain(result, &name, &meaning);
  vendor_forget(result);
  if (!name) name = "error";
  const bool says_more = meaning && strcmp(meaning, name) != 0;

  driver_failure_t failure;
  const int unversioned = (int)strcspn(called, "_");
  snprintf(failure.text, sizeof failure.text, "%.*s gave %s (%d)%s%s", unversioned, called, name,
           (int)result, says_more ? ", " : "", says_more ? meaning : "");
  return failure;
}

tac_status_t driver_fail(driver_result_t result, const void *slot) {
  return adapter_loader->fail(vendor_status(result), result, "%s",
                              driver_describe(result, slot).text);
}

tac_status_t driver_fail_reset(void) {
  return ADAPTER_FAIL(TAC_ERROR_DEVICE_LOST, "the program reset it with " DRIVER_RESET_CALLS
                                             ", which destroyed all that Tactus had there");
}

void driver_ignore(driver_result_t result, const void *slot) {
  if (result == DRIVER_SUCCESS) return;
  adapter_loader->log("while cleaning up, %s", driver_describe(result, slot).text);
}

tac_status_t driver_check_node(driver_result_t result, const void *slot) {
  if (result != DRIVER_INVALID_VALUE) return driver_check(result, slot);
  return adapter_loader->fail(TAC_ERROR_UNSUPPORTED, result,
                              "the driver's graphs cannot hold this command: %s",
                              driver_describe(result, slot).text);
}
