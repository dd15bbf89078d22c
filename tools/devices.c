#include "devices.h"

#include <string.h>

#include "failure.h"
#include "output.h"

static void require(tac_status_t status) {
  if (status == TAC_OK) return;
  die(status == TAC_ERROR_INVALID_SELECTOR ? EXIT_USAGE : EXIT_FAILED, "%s", tac_error_message());
}

tac_device_t **devices_select(const char *selector) {
  uint32_t count = 0;
  require(tac_device_list(selector, 0, NULL, &count));
  tac_device_t **devices = allocated(calloc(count + 1, sizeof *devices));
  require(tac_device_list(selector, count, devices, &count));
  return devices;
}

json_t *devices_unavailable(const char *selector) {
  uint32_t count = 0;
  require(tac_device_list_unavailable(selector, 0, sizeof(tac_unavailable_t), NULL, &count));
  tac_unavailable_t *items = allocated(calloc(count + 1, sizeof *items));
  require(tac_device_list_unavailable(selector, count, sizeof *items, items, &count));
  json_t *list = allocated(json_array());
  for (const tac_unavailable_t *item = items; item->backend; item++) {
    json_array_append_new(list, json_pack("{so so}", "backend", json_text(item->backend), "reason",
                                          json_text(item->reason)));
  }
  free(items);
  return list;
}

void devices_die_of_none(const char *selector) {
  json_t *unavailable = devices_unavailable(selector);
  size_t index;
  json_t *item;
  json_array_foreach(unavailable, index, item) {
    const char *reason = text_at(item, "reason");
    if (strncmp(reason, "excluded", strlen("excluded")) == 0) continue;
    fprintf(stderr, "tactus: %s: %s\n", text_at(item, "backend"), reason);
  }
  json_decref(unavailable);
  die(EXIT_FAILED, "no device matches the selector; 'tactus ls --device \"*:*\"' lists them all");
}

tac_device_info_t device_info(tac_device_t *device) {
  tac_device_info_t info = {.struct_size = sizeof info};
  require(tac_device_get_info(device, &info));
  return info;
}

json_t *device_describe(tac_device_t *device) {
  static const char *const types[] = {"other", "cpu", "gpu", "fpga"};
  tac_device_info_t info = device_info(device);
  return allocated(
      json_pack("{so so ss so so}", "id", json_text(info.id), "backend", json_text(info.backend),
                "type", types[info.type <= TAC_DEVICE_FPGA ? info.type : 0], "name",
                json_text(info.name), "driver_version", json_text(info.driver_version)));
}

void device_note_failure(json_t *description, const char *what) {
  char *text = text_format("%s: %s", what, failure_message());
  json_array_append_new(json_object_get(description, "errors"), json_text(text));
  free(text);
}

void device_print_heading(const json_t *description) {
  const char *driver = text_at(description, "driver_version");
  progress_clear();
  printf("%s  %s%s%s\n", text_at(description, "id"), text_at(description, "name"),
         *driver ? ", driver " : "", driver);
}

void device_print_errors(const json_t *description) {
  size_t index;
  json_t *error;
  json_array_foreach(json_object_get(description, "errors"), index, error) {
    printf("ERROR: %s\n", json_string_value(error));
  }
  putchar('\n');
}
