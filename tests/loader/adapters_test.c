// Which adapter files are found, opened and refused.
#include <elf.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox.h"

#define PATH_VARIABLE "TACTUS_ADAPTER_PATH"

// The backend has no device and says why, and those before and after it in the list still work.
static void check_skipped(const char *backend, const char *reason) {
  install_fake("adapters", "zz_sound");
  search_only("adapters");
  const char *selector = format_text("host:*;%s:*;zz_sound:*", backend);
  CHECK_STR_EQ(listed(selector), "host:0 zz_sound:0");
  CHECK_STR_CONTAINS(reasons_for(selector, backend), reason);
}

static const char *const flaws[][2] = {
    {"declining", "declined this loader's adapter ABI version, 1"},
    {"other_abi", "is for adapter ABI version 2, not 1"},
    {"unsized_table", "short or incomplete: it has no enumerate"},
    {"short_table", "short or incomplete: it has no event_get_stamps"},
    {"no_driver", "libfake.so.1 is missing"},
    {"silent", "libtactus_adapter_silent.so failed, and gave no reason"},
    {"no_device", "reports no device"},
    {"null_list", "describes its device 0 only in part"},
    {"null_device", "describes its device 0 only in part"},
    {"short_device", "describes its device 0 only in part"},
    {"null_info", "describes its device 0 only in part"},
    {"unsized_info", "describes its device 0 only in part"},
};

SANDBOX_CASES(adapters, a_flawed_one_is_skipped, COUNT_OF(flaws)) {
  install_fake("adapters", flaws[row][0]);
  check_skipped(flaws[row][0], flaws[row][1]);
}

static const char *const required_slots[] = {
    "enumerate",     "memory_allocate", "memory_free", "program_build",   "program_destroy",
    "kernel_create", "kernel_destroy",  "lane_create", "lane_destroy",    "submit",
    "event_create",  "event_destroy",   "event_query", "event_get_stamps"};

SANDBOX_CASES(adapters, a_null_required_slot_is_named, COUNT_OF(required_slots)) {
  const char *backend = format_text("null_slot_%zu", row);
  install_fake("adapters", backend);
  check_skipped(backend, format_text("it has no %s\n", required_slots[row]));
}

SANDBOX_CASE(adapters, slots_past_an_older_table_are_not_read) {
  uint64_t bytes = 0;
  CHECK_EQ(tac_device_get_free_memory(use_fake("older"), &bytes), TAC_ERROR_UNSUPPORTED);
}

SANDBOX_CASE(adapters, a_newer_table_works) {
  uint64_t bytes = 0;
  CHECK_EQ(tac_device_get_free_memory(use_fake("newer"), &bytes), TAC_OK);
  CHECK_EQ(bytes, 42);
}

SANDBOX_CASE(adapters, a_truncated_one_is_skipped) {
  enum { CUTS = 32 };
  file_t whole = file_read(FAKE_ADAPTER);
  for (size_t i = 0; i <= CUTS; i++) {
    file_write(adapter_path("adapters", format_text("cut%zu", i)), whole.data,
               (whole.bytes - 1) * i * i / CUTS / CUTS);
  }
  free(whole.data);
  for (size_t i = 0; i <= CUTS; i++) check_skipped(format_text("cut%zu", i), "is cut off");
}

SANDBOX_CASE(adapters, other_files_are_skipped) {
  static const char script[] = "INPUT(libc.so.6)\n";
  file_write(adapter_path("adapters", "text"), script, strlen(script));
  REQUIRE_EQ(mkdir(adapter_path("adapters", "folder"), 0700), 0);
  REQUIRE_EQ(mkfifo(adapter_path("adapters", "pipe"), 0600), 0);
  REQUIRE_EQ(symlink("gone", adapter_path("adapters", "dangling")), 0);
  REQUIRE_EQ(symlink(NOT_AN_ADAPTER, adapter_path("adapters", "library")), 0);
  file_t foreign = file_read(FAKE_ADAPTER);
  ((Elf64_Ehdr *)foreign.data)->e_machine = EM_SPARCV9;
  file_write(adapter_path("adapters", "foreign"), foreign.data, foreign.bytes);
  free(foreign.data);

  check_skipped("text", "not a shared library");
  check_skipped("folder", "not a shared library");
  check_skipped("pipe", "not a shared library");
  check_skipped("dangling", "No such file");
  check_skipped("library", "is not an adapter");
  check_skipped("foreign", "libtactus_adapter_foreign.so");
}

static const char *const bad_names[] = {"my-npu", "Acme", "", "acme.1",
                                        "thirty_two_characters_of_a_name_"};

SANDBOX_CASES(adapters, a_badly_named_one_is_reported, COUNT_OF(bad_names)) {
  const char *path = install_fake("adapters", bad_names[row]);
  search_only("adapters");
  CHECK_STR_CONTAINS(reasons_for("host:*", PATH_VARIABLE),
                     format_text("%s is not used: a backend's name is", path));
}

SANDBOX_CASE(adapters, the_first_of_a_name_wins) {
  const char *first = install_fake("first", "acme");
  const char *second = install_fake("second", "acme");
  const char *root = sandbox_folder();
  setenv(PATH_VARIABLE, format_text("%s/first:%s/second:%s/first/", root, root, root), 1);
  CHECK_STR_EQ(listed("acme:*"), "acme:0");
  CHECK(is_loaded(first) && !is_loaded(second));
  CHECK_STR_EQ(reasons_for("acme:*", "acme"),
               format_text("%s is not used: %s comes first\n", second, first));
}

SANDBOX_CASE(adapters, the_path_comes_before_the_loaders_folder) {
  tac_device_info_t info = {.struct_size = sizeof info};
  CHECK_EQ(tac_device_get_info(use_fake("host"), &info), TAC_OK);
  CHECK_STR_CONTAINS(info.name, "does nothing");
}

SANDBOX_CASE(adapters, one_under_two_names_is_opened_once) {
  REQUIRE_EQ(symlink(install_fake("adapters", "acme"), adapter_path("adapters", "alias")), 0);
  check_skipped("alias", "is another name for");
  CHECK_STR_EQ(listed("acme:*;alias:*"), "acme:0");
}

SANDBOX_CASE(adapters, those_past_the_limit_are_reported) {
  for (int i = 0; i < 60; i++) file_write(adapter_path("adapters", format_text("a%d", i)), "", 0);
  search_only("adapters");
  CHECK_STR_EQ(listed("host:*"), "host:0");
  CHECK_STR_CONTAINS(reasons_for("host:*", PATH_VARIABLE),
                     "adapter_a59.so is not used: the limit is 64 backends");
}

static const char *const relative_paths[] = {NULL, "", ":", "::/", ".", "./", "adapters", " . "};

SANDBOX_CASES(adapters, none_comes_from_the_working_directory, COUNT_OF(relative_paths)) {
  const char *planted[] = {install_fake(".", "host"), install_fake(".", "acme"),
                           install_fake("adapters", "host")};
  const char *path = relative_paths[row];
  if (path) setenv(PATH_VARIABLE, path, 1);
  CHECK_STR_EQ(listed("host:*"), "host:0");
  CHECK_STR_CONTAINS(listed("acme:*"), "unknown backend 'acme'");
  for (size_t i = 0; i < COUNT_OF(planted); i++) CHECK(!is_loaded(planted[i]));
  if (path && strpbrk(path, ".a")) {
    CHECK_STR_CONTAINS(reasons_for("host:*", PATH_VARIABLE), "not an absolute path");
  }
}

SANDBOX_CASE(adapters, an_excluded_one_is_not_opened) {
  const char *path = install_fake("adapters", "acme");
  search_only("adapters");
  const char *const selectors[] = {"host:*", "acme:*;!acme:*", "!*:*"};
  for (size_t i = 0; i < COUNT_OF(selectors); i++) {
    CHECK(!strstr(listed(selectors[i]), "acme"));
    CHECK_STR_EQ(reasons_for(selectors[i], "acme"), "excluded by the device selector\n");
  }
  CHECK(!is_loaded(path));
  CHECK_STR_EQ(listed("acme:*"), "acme:0");
  CHECK(is_loaded(path));
}

SANDBOX_CASE(adapters, one_may_list_devices_while_it_starts) {
  use_fake("reentrant");
  CHECK_STR_EQ(listed("host:*;reentrant:*"), "host:0 reentrant:0");
}

static void *find_device(void *out_device) {
  CHECK_EQ(tac_device_get_best("acme:*", out_device), TAC_OK);
  return NULL;
}

SANDBOX_CASE(adapters, threads_that_start_at_once_open_it_once) {
  enum { THREADS = 8 };
  install_fake("adapters", "acme");
  search_only("adapters");
  pthread_t threads[THREADS];
  tac_device_t *devices[THREADS] = {0};
  for (int i = 0; i < THREADS; i++) {
    REQUIRE_EQ(pthread_create(&threads[i], NULL, find_device, &devices[i]), 0);
  }
  for (int i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
    CHECK(devices[i] && devices[i] == devices[0]);
  }
}

SANDBOX_CASE(device_list, an_unusable_device_keeps_its_index) {
  use_fake("family");
  CHECK_STR_EQ(listed("family:*"), "family:0 family:2");
  CHECK_STR_EQ(listed("family:1"), "");
  CHECK_STR_EQ(reasons_for("family:1", "family"), "it has no pointers\n");
  CHECK_STR_EQ(listed("family:gpu"), "family:2");
  CHECK_STR_EQ(listed("family:*.*"), "family:2.0");
}

static const char *best(const char *selector) {
  tac_device_t *device = NULL;
  if (tac_device_get_best(selector, &device) != TAC_OK) return tac_error_message();
  tac_device_info_t info = {.struct_size = sizeof info};
  CHECK_EQ(tac_device_get_info(device, &info), TAC_OK);
  return info.id;
}

SANDBOX_CASE(device_list, the_best_is_a_gpu_by_its_own_driver) {
  install_fake("adapters", "opencl");
  use_fake("family");
  CHECK_STR_EQ(best("opencl:*;host:*;family:*"), "family:2");
  CHECK_STR_EQ(best("opencl:*;host:*;family:0"), "opencl:0");
  CHECK_STR_EQ(best("family:0;host:*"), "host:0");
  CHECK_STR_CONTAINS(best("host:7\r\n"), "matched none (the device selector is 'host:7')");
}
