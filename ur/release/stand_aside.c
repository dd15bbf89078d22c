#include "stand_aside.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend.h"

// The dynamic linker gives all plugins of a process the same one, though each is opened on its own.
__asm__(
    ".pushsection .bss\n"
    ".type tactus_ur_has_explained, @gnu_unique_object\n"
    ".size tactus_ur_has_explained, 1\n"
    "tactus_ur_has_explained: .zero 1\n"
    ".popsection");
extern atomic_bool tactus_ur_has_explained __attribute__((visibility("default")));

// Null unless it is another's adapter.
static void *open_adapter(const char *path) {
  void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  if (!library || !dlsym(library, "tactus_ur_has_explained")) return library;
  dlclose(library);
  return NULL;
}

// Looks where the loader would have: beside itself, and on the library path.
static void *open_hidden(const void *caller) {
  char name[64];
  char path[PATH_MAX];
  snprintf(name, sizeof name, "libur_adapter_%s.so.0", backend.name);
  // A forced list that names the file twice has the other adapter already.
  const char *listed = secure_getenv("UR_ADAPTERS_FORCE_LOAD");
  if (listed) listed = strstr(listed, name);
  if (listed && strstr(listed + 1, name)) return NULL;

  Dl_info loader;
  const char *slash = dladdr(caller, &loader) ? strrchr(loader.dli_fname, '/') : NULL;
  if (slash) {
    snprintf(path, sizeof path, "%.*s/%s", (int)(slash - loader.dli_fname), loader.dli_fname, name);
  }
  void *library = slash ? open_adapter(path) : NULL;
  return library ? library : open_adapter(name);
}

// No logger exists this early, and the loader drops an adapter without a word.
void *stand_aside(const char *reason, const void *caller) {
  if (!atomic_exchange(&tactus_ur_has_explained, true)) {
    fprintf(stderr, "tactus: SYCL runs without Tactus: %s\n", reason);
  }
  return open_hidden(caller);
}

ur_result_t stand_aside_get_no_adapter(UNUSED uint32_t capacity,
                                       UNUSED ur_adapter_handle_t *out_adapters,
                                       uint32_t *out_count) {
  if (out_count) *out_count = 0;
  return UR_RESULT_SUCCESS;
}

// urPlatformGet as the old loaders call it.
static ur_result_t get_no_platform(UNUSED ur_adapter_handle_t *adapters,
                                   UNUSED uint32_t adapter_count, UNUSED uint32_t capacity,
                                   UNUSED ur_platform_handle_t *out_platforms,
                                   uint32_t *out_count) {
  if (out_count) *out_count = 0;
  return UR_RESULT_SUCCESS;
}

// An old loader hands its client a null adapter for each library that declines. So it gets an
// adapter, which has no platform.
static void fill_for_old_loader(slice_t slice, entry_point_t *table) {
  static const entry_point_t global[] = {
      (entry_point_t)urAdapterGet, (entry_point_t)urAdapterRelease, (entry_point_t)urAdapterRetain,
      (entry_point_t)urAdapterGetLastError, (entry_point_t)urAdapterGetInfo};
  if (slice == SLICE_Global) memcpy(table, global, sizeof global);
  if (slice == SLICE_Platform) table[0] = (entry_point_t)get_no_platform;
}

ur_result_t stand_aside_fill(void *hidden, const char *getter, slice_t slice, bool is_old,
                             ur_api_version_t version, entry_point_t *table) {
  if (hidden) {
    ur_result_t (*get)(ur_api_version_t, void *) = dlsym(hidden, getter);
    return get ? get(version, table) : UR_RESULT_SUCCESS;
  }
  if (is_old) {
    fill_for_old_loader(slice, table);
    return UR_RESULT_SUCCESS;
  }
  if (slice == SLICE_Adapter) table[0] = (entry_point_t)stand_aside_get_no_adapter;
  return UR_RESULT_ERROR_UNSUPPORTED_VERSION;
}
