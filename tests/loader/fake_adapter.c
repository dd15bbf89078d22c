// The null adapter, with a flaw or a feature that depends on the backend's name in its file's name.
// Under any other name it has one working device.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

const tac_adapter_t *null_adapter_handshake(const tac_adapter_loader_t *loader);

enum { MAX_DEVICES = 4 };

static const tac_adapter_t *base;
static char backend[64];
static tac_device_info_t infos[MAX_DEVICES];
static tac_adapter_device_desc_t descs[MAX_DEVICES];
static const tac_adapter_device_desc_t *devices[MAX_DEVICES];

static bool is(const char *name) {
  return strcmp(backend, name) == 0;
}

// As a driver does that is itself built on Tactus.
static tac_status_t list_devices(void) {
  __typeof__(&tac_device_list) list = dlsym(RTLD_DEFAULT, "tac_device_list");
  uint32_t count = 0;
  tac_status_t status = list("host:*;reentrant:*", 0, NULL, &count);
  return status == TAC_OK && count == 1 ? TAC_OK : ADAPTER_FAIL(TAC_ERROR_DRIVER, "no host device");
}

// A CPU, an unusable device, and a GPU with one sub-device.
static uint32_t describe_family(void) {
  infos[0].type = TAC_DEVICE_CPU;
  descs[1].unavailable_reason = "it has no pointers";
  descs[1].info = NULL;
  infos[2].type = infos[3].type = TAC_DEVICE_GPU;
  descs[3].parent = descs[2].device;
  return MAX_DEVICES;
}

static tac_status_t enumerate(const tac_adapter_device_desc_t *const **out_devices,
                              uint32_t *out_count) {
  static bool was_called;
  if (was_called) abort();
  was_called = true;
  if (is("no_driver")) return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE, "libfake.so.1 is missing");
  if (is("silent")) return TAC_ERROR_DRIVER;
  (void)base->enumerate(out_devices, out_count);
  for (size_t i = 0; i < MAX_DEVICES; i++) {
    descs[i] = ***out_devices;
    infos[i] = *descs[i].info;
    infos[i].capabilities |= TAC_CAP_DEVICE_SUBMIT_TIME;
    descs[i].info = &infos[i];
    descs[i].device = (void *)&descs[i];
    devices[i] = &descs[i];
  }
  *out_devices = is("null_list") ? NULL : devices;
  if (is("family")) *out_count = describe_family();
  if (is("opencl")) infos[0].type = TAC_DEVICE_GPU;
  if (is("no_device")) *out_count = 0;
  if (is("null_device")) devices[0] = NULL;
  if (is("short_device")) descs[0].struct_size = offsetof(tac_adapter_device_desc_t, info);
  if (is("null_info")) descs[0].info = NULL;
  if (is("unsized_info")) infos[0].struct_size = 0;
  return is("reentrant") ? list_devices() : TAC_OK;
}

static tac_status_t get_free_memory(tac_adapter_device_t *device, uint64_t *out_bytes) {
  (void)device;
  *out_bytes = 42;
  return TAC_OK;
}

// For "null_slot_N", N counts from `enumerate`.
static void clear_named_slot(tac_adapter_t *table) {
  static const char prefix[] = "null_slot_";
  if (strncmp(backend, prefix, strlen(prefix)) != 0) return;
  size_t slot = strtoul(backend + strlen(prefix), NULL, 10);
  memset((char *)table + offsetof(tac_adapter_t, enumerate) + slot * sizeof table->enumerate, 0,
         sizeof table->enumerate);
}

const tac_adapter_t *tac_adapter_handshake(const tac_adapter_loader_t *loader) {
  static struct {
    tac_adapter_t known;
    char future[256];
  } grown;
  Dl_info self;
  if (!dladdr(backend, &self)) return NULL;
  if (sscanf(strrchr(self.dli_fname, '/'), "/libtactus_adapter_%63[^.]", backend) != 1) return NULL;
  base = null_adapter_handshake(loader);
  memset(grown.future, 0xFF, sizeof grown.future);
  tac_adapter_t *table = &grown.known;
  *table = *base;
  table->enumerate = enumerate;
  table->device_get_free_memory = get_free_memory;
  clear_named_slot(table);
  if (is("other_abi")) table->abi_version++;
  if (is("unsized_table")) table->struct_size = 0;
  if (is("short_table")) table->struct_size = offsetof(tac_adapter_t, event_get_stamps);
  if (is("older")) table->struct_size = offsetof(tac_adapter_t, device_open);
  if (is("newer")) table->struct_size = sizeof grown;
  return is("declining") ? NULL : table;
}
