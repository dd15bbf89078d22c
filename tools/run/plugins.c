#include "plugins.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"
#include "failure.h"
#include "options.h"
#include "process.h"

// Replaces the UR loader's discovery, and turns off the adapters that are built into it.
#define FORCED "UR_ADAPTERS_FORCE_LOAD"
// Folders that its discovery tries first, for one file of each backend.
#define SEARCHED "UR_ADAPTERS_SEARCH_PATH"

static char *plugin_path(const char *folder, const char *backend) {
  return text_format("%s/libur_adapter_%s.so.0", folder, backend);
}

static const char *const backends[] = {"opencl", "level_zero", "hip", "cuda"};

// Counts the plugins in `folder`, and puts each first in the list `variable` (optional).
static int list_plugins(const char *folder, const char *variable) {
  int count = 0;
  for (size_t i = 0; i < COUNT_OF(backends); i++) {
    char *path = plugin_path(folder, backends[i]);
    if (access(path, R_OK) == 0) {
      if (variable) process_prepend_variable(variable, path, ',');
      count++;
    }
    free(path);
  }
  return count;
}

// Otherwise oneAPI's sycl.conf hides the OpenCL and Level Zero devices that are not Intel's.
static void allow_every_vendor(void) {
  setenv("SYCL_DEVICE_ALLOWLIST", "", 0);
}

static void keep_forced_list(void) {
  if (strstr(setting_get_whole(FORCED), "/tactus/ur")) {
    allow_every_vendor();
  } else {
    fputs("tactus: " FORCED
          " is set and names no plugin of Tactus, so SYCL programs will not use "
          "Tactus\n",
          stderr);
  }
}

bool plugins_place(bool all_backends) {
  if (setting_get(FORCED).length) {
    keep_forced_list();
    return true;
  }
  char *folder = process_library_path(all_backends ? "tactus/ur" : "tactus/ur-added");
  bool usable = true;
  if (!list_plugins(folder, NULL)) {
    fprintf(stderr, "tactus: no UR plugins in %s, so SYCL programs will not use Tactus\n", folder);
  } else if (strpbrk(folder, ":,")) {
    fprintf(stderr, "tactus: oneAPI cannot load plugins from %s: the path has ':' or ','\n",
            folder);
    usable = false;
  } else if (all_backends) {
    unsetenv(FORCED);  // a blank one
    list_plugins(folder, FORCED);
    allow_every_vendor();
  } else {
    unsetenv(FORCED);
    process_prepend_variable(SEARCHED, folder, ',');
  }
  free(folder);
  return usable;
}
