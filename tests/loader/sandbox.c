#include "sandbox.h"

#include <dlfcn.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/settings.h"

enum { PATIENCE_SECONDS = 60, MAX_ITEMS = 128 };

static const char folder_pattern[] = "/tmp/tactus-loading-XXXXXX";
static char root[sizeof folder_pattern];

// Reached however the body ends.
static void leave(void) {
  exit(test_has_failed());
}

static void enter(void (*body)(size_t row), size_t row) {
  static const char *const variables[] = {SETTING_SELECTOR,     SETTING_ONEAPI_SELECTOR,
                                          SETTING_ADAPTER_PATH, SETTING_SUBMIT_TIME,
                                          SETTING_LOG,          SETTING_TRACE};
  test_set_clean_up(leave, NULL);
  alarm(PATIENCE_SECONDS);
  for (size_t i = 0; i < COUNT_OF(variables); i++) unsetenv(variables[i]);
  REQUIRE_EQ(chdir(root), 0);
  body(row);
  leave();
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts, (void)kind, (void)place;
  return remove(path);
}

void sandbox_run(void (*body)(size_t row), size_t row) {
  if (test_has_failed()) return;  // The child would inherit the failure.
  memcpy(root, folder_pattern, sizeof root);
  REQUIRE(mkdtemp(root));
  fflush(NULL);
  pid_t child = fork();
  if (child == 0) enter(body, row);
  int status = -1;
  CHECK_EQ(waitpid(child, &status, 0), child);
  if (status != 0) FAIL_CHECK("Row %zu ended with the wait status 0x%x", row, (unsigned)status);
  CHECK_EQ(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

const char *format_text(const char *format, ...) {
  static char arena[1 << 20];
  static size_t used;
  char *text = arena + used;
  va_list arguments;
  va_start(arguments, format);
  used += (size_t)vsnprintf(text, sizeof arena - used, format, arguments) + 1;
  va_end(arguments);
  REQUIRE_LT(used, sizeof arena);
  return text;
}

const char *sandbox_folder(void) {
  return root;
}

const char *adapter_path(const char *folder, const char *backend) {
  mkdir(folder, 0700);
  return format_text("%s/%s/libtactus_adapter_%s.so", root, folder, backend);
}

const char *install_fake(const char *folder, const char *backend) {
  const char *path = adapter_path(folder, backend);
  if (access(path, F_OK) == 0) return path;  // It may be loaded.
  file_t adapter = file_read(FAKE_ADAPTER);
  file_write(path, adapter.data, adapter.bytes);
  free(adapter.data);
  return path;
}

void search_only(const char *folder) {
  setenv(SETTING_ADAPTER_PATH, format_text("%s/%s", root, folder), 1);
}

tac_device_t *use_fake(const char *backend) {
  install_fake("adapters", backend);
  search_only("adapters");
  tac_device_t *device = NULL;
  REQUIRE_EQ(tac_device_get_best(format_text("%s:0", backend), &device), TAC_OK);
  return device;
}

bool is_loaded(const char *path) {
  return dlopen(path, RTLD_NOW | RTLD_NOLOAD) != NULL;
}

const char *listed(const char *selector) {
  tac_device_t *devices[MAX_ITEMS];
  uint32_t count = 0;
  if (tac_device_list(selector, MAX_ITEMS, devices, &count) != TAC_OK) {
    return format_text("error: %s", tac_error_message());
  }
  REQUIRE_LE(count, MAX_ITEMS);
  const char *ids = "";
  for (uint32_t i = 0; i < count; i++) {
    tac_device_info_t info = {.struct_size = sizeof info};
    REQUIRE_EQ(tac_device_get_info(devices[i], &info), TAC_OK);
    ids = format_text("%s%s%s", ids, i > 0 ? " " : "", info.id);
  }
  return ids;
}

const char *reasons_for(const char *selector, const char *backend) {
  tac_unavailable_t items[MAX_ITEMS];
  uint32_t count = 0;
  REQUIRE_EQ(tac_device_list_unavailable(selector, MAX_ITEMS, sizeof *items, items, &count),
             TAC_OK);
  REQUIRE_LE(count, MAX_ITEMS);
  const char *reasons = "";
  for (uint32_t i = 0; i < count; i++) {
    if (strcmp(items[i].backend, backend) != 0) continue;
    reasons = format_text("%s%s\n", reasons, items[i].reason);
  }
  return reasons;
}
