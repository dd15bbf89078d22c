#include "device/cupti.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/process.h"
#include "base/settings.h"
#include "device/device.h"

static const exact_module_t *_Atomic module;

bool cupti_serves(const tac_device_t *device) {
  return strcmp(device->info.backend, "cuda") == 0;
}

const exact_module_t *cupti_module(bool may_load) {
  if (module) return module;
  char path[PATH_MAX + 32];
  (void)snprintf(path, sizeof path, "%s/" EXACT_MODULE_FILE, process_loader_folder());
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | (may_load ? 0 : RTLD_NOLOAD));
  if (library) module = dlsym(library, EXACT_MODULE_SYMBOL);
  return module;
}

exact_ticket_t *cupti_begin_hiding(const tac_device_t *device) {
  bool may_be_traced = cupti_serves(device) && setting_is_on(SETTING_TRACE) && cupti_module(false);
  return may_be_traced ? module->begin(NULL, 0) : NULL;
}

void cupti_end_hiding(exact_ticket_t *ticket) {
  if (!ticket) return;
  module->end();
  module->release(ticket);
}
