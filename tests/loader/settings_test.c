// Each environment variable of the loader, also as people type it and as scripts leave it.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sandbox.h"

// What may stand before and after a value.
static const char *const paddings[][2] = {{"", ""},        {" ", "\t "}, {"", "\r"},
                                          {"", "\r\n"},    {"\"", "\""}, {" '", "'\r"},
                                          {"\uFEFF", "\n"}};

static void set_padded(const char *variable, const char *value, size_t row) {
  setenv(variable, format_text("%s%s%s", paddings[row][0], value, paddings[row][1]), 1);
}

#define PADDED_CASE(name) SANDBOX_CASES(settings, name, COUNT_OF(paddings))

PADDED_CASE(the_selector_is_ours_and_else_oneapis) {
  use_fake("acme");
  set_padded("ONEAPI_DEVICE_SELECTOR", "Native_CPU:*", row);
  CHECK_STR_EQ(listed(NULL), "host:0");
  set_padded("TACTUS_DEVICE_SELECTOR", "ACME:0", row);
  CHECK_STR_EQ(listed(NULL), "acme:0");
  CHECK_STR_EQ(listed("host:0"), "host:0");
  set_padded("TACTUS_DEVICE_SELECTOR", "", row);
  CHECK_STR_EQ(listed(NULL), "host:0");
}

SANDBOX_CASE(settings, a_bad_selector_names_its_variable) {
  setenv("ONEAPI_DEVICE_SELECTOR", "hip", 1);
  CHECK_STR_CONTAINS(listed(NULL), "error: ONEAPI_DEVICE_SELECTOR: in 'hip'");
  setenv("TACTUS_DEVICE_SELECTOR", "host:0", 1);
  CHECK_STR_EQ(listed(NULL), "host:0");
  setenv("TACTUS_DEVICE_SELECTOR", "host:foo", 1);
  CHECK_STR_CONTAINS(listed(NULL), "error: TACTUS_DEVICE_SELECTOR: in 'host:foo'");
}

PADDED_CASE(the_adapter_path_has_several_folders) {
  install_fake("first", "one");
  install_fake("with a blank", "two");
  const char *root = sandbox_folder();
  set_padded("TACTUS_ADAPTER_PATH", format_text("%s/first/ :: %s/with a blank:", root, root), row);
  CHECK_STR_EQ(listed("one:*;two:*"), "one:0 two:0");
  CHECK_STR_EQ(reasons_for("one:*", "TACTUS_ADAPTER_PATH"), "");
}

SANDBOX_CASE(settings, a_bad_folder_is_named_and_the_rest_are_searched) {
  const char *file = install_fake("adapters", "acme");
  const char *root = sandbox_folder();
  setenv("TACTUS_ADAPTER_PATH",
         format_text("%s/absent:~/lib:%s:/%05000d:%s/adapters", root, file, 0, root), 1);
  CHECK_STR_EQ(listed("acme:*"), "acme:0");
  const char *reasons = reasons_for("acme:*", "TACTUS_ADAPTER_PATH");
  CHECK_STR_CONTAINS(reasons, "/absent' was not searched: No such file");
  CHECK_STR_CONTAINS(reasons, "'~/lib' was not searched: it is not an absolute path");
  CHECK_STR_CONTAINS(reasons, "acme.so' was not searched: Not a directory");
  CHECK_STR_CONTAINS(reasons, "000' was not searched: File name too long");
}

// TAC_SUBMIT_TIME_DEFAULT if the queue is refused.
static tac_submit_time_t strategy_of_queue(tac_device_t *device, tac_submit_time_t asked) {
  tac_queue_desc_t desc = {.struct_size = sizeof desc, .submit_time = asked};
  tac_queue_info_t info = {.struct_size = sizeof info};
  tac_queue_t *queue = NULL;
  if (tac_queue_create(device, &desc, &queue) != TAC_OK) return TAC_SUBMIT_TIME_DEFAULT;
  CHECK_EQ(tac_queue_get_info(queue, &info), TAC_OK);
  CHECK_EQ(tac_queue_release(queue), TAC_OK);
  return info.submit_time;
}

PADDED_CASE(the_submit_time_is_for_queues_that_do_not_choose) {
  static const struct {
    const char *value;
    tac_submit_time_t strategy;
  } spellings[] = {
      {"", TAC_SUBMIT_TIME_HOST_CLOCK},
      {"host-clock", TAC_SUBMIT_TIME_HOST_CLOCK},
      {"event-dependency", TAC_SUBMIT_TIME_EVENT_DEPENDENCY},
      {"EVENT_DEPENDENCY", TAC_SUBMIT_TIME_EVENT_DEPENDENCY},
      {"Secondary Stream", TAC_SUBMIT_TIME_SECONDARY_STREAM},
  };
  tac_device_t *device = use_fake("acme");
  for (size_t i = 0; i < COUNT_OF(spellings); i++) {
    set_padded("TACTUS_SUBMIT_TIME", spellings[i].value, row);
    CHECK_EQ(strategy_of_queue(device, TAC_SUBMIT_TIME_DEFAULT), spellings[i].strategy);
    CHECK_EQ(strategy_of_queue(device, TAC_SUBMIT_TIME_HOST_CLOCK), TAC_SUBMIT_TIME_HOST_CLOCK);
  }
  tac_device_t *host = NULL;  // It has only the one strategy.
  REQUIRE_EQ(tac_device_get_best("host:0", &host), TAC_OK);
  CHECK_EQ(strategy_of_queue(host, TAC_SUBMIT_TIME_DEFAULT), TAC_SUBMIT_TIME_HOST_CLOCK);

  set_padded("TACTUS_SUBMIT_TIME", "event", row);
  CHECK_EQ(strategy_of_queue(device, TAC_SUBMIT_TIME_DEFAULT), TAC_SUBMIT_TIME_DEFAULT);
  CHECK_STR_EQ(tac_error_message(),
               "TACTUS_SUBMIT_TIME is 'event'; use host-clock, event-dependency or "
               "secondary-stream");
}

// What loading one broken adapter prints.
static file_t log_of_loading(const char *value) {
  if (value) setenv("TACTUS_LOG", value, 1);
  REQUIRE(freopen("log", "w", stderr));
  install_fake("adapters", "no_driver");
  search_only("adapters");
  CHECK_STR_EQ(listed("no_driver:*;host:*"), "host:0");
  fflush(stderr);
  return file_read("log");
}

static const char *const on[] = {"1", "1\r", " ON ", "True", "\"yes\"", "debug"};
static const char *const off[] = {NULL, "", " \r", "0", "0\r\n", "OFF", " No", "'false'"};

SANDBOX_CASES(settings, the_log_explains_loading, COUNT_OF(on)) {
  file_t log = log_of_loading(on[row]);
  CHECK_STR_CONTAINS(log.data, format_text("tactus: found %s/adapters/", sandbox_folder()));
  CHECK_STR_CONTAINS(log.data, "libfake.so.1 is missing\n");
  CHECK_STR_CONTAINS(log.data, "tactus: host: 1 device");
  CHECK(!strstr(log.data, "gave no reason"));
  free(log.data);
}

SANDBOX_CASES(settings, nothing_is_printed_unasked, COUNT_OF(off)) {
  file_t log = log_of_loading(off[row]);
  CHECK_STR_EQ(log.data, "");
  free(log.data);
}

static tac_status_t try_queue(void) {
  tac_queue_t *queue = NULL;
  tac_status_t status = tac_queue_create(use_fake("acme"), NULL, &queue);
  if (status == TAC_OK) CHECK_EQ(tac_queue_release(queue), TAC_OK);
  return status;
}

PADDED_CASE(a_blank_trace_is_none) {
  set_padded("TACTUS_TRACE", "", row);
  CHECK_EQ(try_queue(), TAC_OK);
  CHECK(!is_loaded("libtactus_trace.so"));
}

#ifdef HAS_TRACE_MODULE
PADDED_CASE(the_trace_goes_to_its_file) {
  set_padded("TACTUS_TRACE", "My Trace.json", row);
  CHECK_EQ(try_queue(), TAC_OK);
  CHECK_EQ(access("My Trace.json", R_OK), 0);
}
#endif

SANDBOX_CASE(settings, an_unwritable_trace_is_refused) {
  setenv("TACTUS_TRACE", "absent/trace.json", 1);
  CHECK_EQ(try_queue(), TAC_ERROR_INVALID_ARGUMENT);
  CHECK_STR_CONTAINS(tac_error_message(), "TACTUS_TRACE");
}
