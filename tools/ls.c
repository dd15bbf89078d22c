// `tactus ls`: the devices, and why each missing backend is missing.
#include "commands.h"
#include "devices.h"
#include "failure.h"
#include "output.h"

// The names of the bits of each mask, lowest first.
static const char *const capabilities[] = {"host_memory",
                                           "shared_memory",
                                           "system_memory",
                                           "unified_memory",
                                           "concurrent_host_access",
                                           "concurrent_kernels",
                                           "cooperative_launch",
                                           "queue_priority",
                                           "device_submit_time",
                                           "native_graphs",
                                           "link",
                                           "spec_constants",
                                           "program_globals",
                                           "wrap_native",
                                           "fault_detection",
                                           "fp16",
                                           "fp64",
                                           "atomic_int64",
                                           "atomic_float32",
                                           "atomic_float64",
                                           "generic_addresses",
                                           "error_correction",
                                           "native_commands",
                                           "recorded_native_commands",
                                           "virtual_memory",
                                           "default_queue",
                                           "current_device",
                                           "rounded_divide",
                                           "native_buffers",
                                           NULL};
static const char *const formats[] = {"ptx",         "cubin", "fatbin",   "amd_code_object",
                                      "amd_bundle",  "spirv", "opencl_c", "native",
                                      "host_object", NULL};
static const char *const orders[] = {"relaxed", "acquire", "release", "acq_rel", "seq_cst", NULL};
static const char *const scopes[] = {"work_item", "sub_group", "work_group",
                                     "device",    "system",    NULL};

static json_t *name_bits(uint64_t mask, const char *const *names) {
  json_t *list = json_array();
  for (size_t bit = 0; names[bit]; bit++) {
    if (mask >> bit & 1) json_array_append_new(list, json_string(names[bit]));
  }
  return list;
}

static json_t *describe_fully(tac_device_t *device) {
  tac_device_info_t info = device_info(device);
  json_t *object = device_describe(device);
#define TEXT(field) json_object_set_new(object, #field, json_text(info.field))
#define NUMBER(field) json_object_set_new(object, #field, json_integer((json_int_t)info.field))
#define BITS(field, names) json_object_set_new(object, #field, name_bits(info.field, names))
  TEXT(vendor);
  TEXT(architecture);
  TEXT(device_version);
  TEXT(platform_name);
  TEXT(pci_address);
  json_object_set_new(object, "parent",
                      info.parent ? json_text(device_info(info.parent).id) : json_null());
  NUMBER(memory_bytes);
  NUMBER(max_allocation_bytes);
  NUMBER(local_memory_bytes);
  NUMBER(compute_units);
  NUMBER(clock_mhz);
  NUMBER(max_group_size);
  NUMBER(timer_resolution_ns);
  BITS(capabilities, capabilities);
  BITS(image_formats, formats);
  BITS(atomic_orders, orders);
  BITS(atomic_scopes, scopes);
  BITS(fence_orders, orders);
  BITS(fence_scopes, scopes);
  bool is_exact = tac_device_check_exact_times(device) == TAC_OK;
  json_object_set_new(object, "times", json_string(is_exact ? "exact" : "bracket"));
  json_object_set_new(object, "bracket_reason",
                      is_exact ? json_null() : json_text(tac_error_message()));
  return object;
}

static void print_devices(const json_t *devices) {
  if (!json_array_size(devices)) {
    puts("No device matches the selector.");
    return;
  }
  table_t table = table_start(
      "lllrrll", (const char *[]){"DEVICE", "TYPE", "NAME", "UNITS", "MEMORY", "TIMES", "DRIVER"});
  size_t index;
  json_t *device;
  json_array_foreach(devices, index, device) {
    table_add(&table, "%s", text_at(device, "id"));
    table_add(&table, "%s", text_at(device, "type"));
    table_add(&table, "%s", text_at(device, "name"));
    table_add(&table, "%.0f", number_at(device, "compute_units"));
    table_add(&table, "%.1f GiB", number_at(device, "memory_bytes") / (1 << 30));
    table_add(&table, "%s", text_at(device, "times"));
    table_add(&table, "%s", text_at(device, "driver_version"));
  }
  table_finish(&table, stdout);
}

// A row for each item that has a reason.
static void print_reasons(const char *heading, const json_t *items, const char *key,
                          const char *reason_key) {
  table_t table = table_start("ll", (const char *[]){heading, "REASON"});
  size_t index;
  json_t *item;
  json_array_foreach(items, index, item) {
    if (!*text_at(item, reason_key)) continue;
    table_add(&table, "%s", text_at(item, key));
    table_add(&table, "%s", text_at(item, reason_key));
  }
  table_finish_apart(&table, stdout);
}

static int ls_main(int argc, char **argv) {
  const char *selector = NULL;
  bool json;
  options_parse(&ls_command, (option_t[]){OPTION_DEVICE(&selector), {0}}, argc, argv, &json);

  tac_device_t **devices = devices_select(selector);
  json_t *listed = json_array();
  for (size_t i = 0; devices[i]; i++) json_array_append_new(listed, describe_fully(devices[i]));
  free(devices);
  json_t *unavailable = devices_unavailable(selector);
  json_t *result = allocated(json_pack("{so so}", "devices", listed, "unavailable", unavailable));
  if (json) {
    output_json(stdout, result);
  } else {
    print_devices(listed);
    print_reasons("NO EXACT TIMES", listed, "id", "bracket_reason");
    print_reasons("UNAVAILABLE", unavailable, "backend", "reason");
  }
  json_decref(result);
  return EXIT_OK;
}

const command_t ls_command = {
    .name = "ls",
    .summary = "List the devices, and why each missing backend is missing",
    .main = ls_main,
};
