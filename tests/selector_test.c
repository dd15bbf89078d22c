#include "format/selector.h"

#include <stdio.h>
#include <string.h>

#include "harness.h"

#define VARIABLE "TACTUS_DEVICE_SELECTOR"
#define ALL "L0 L1 O0 O1 C0 C1 H0"

typedef struct {
  const char *label;
  const char *backend;
  selector_type_t type;
  uint32_t path[SELECTOR_MAX_DEPTH];
  size_t depth;
} device_t;

// Each list ends with an empty entry.
static const device_t usual_devices[] = {
    {"L0", "level_zero", SELECTOR_GPU, {0}, 1},
    {"L0.0", "level_zero", SELECTOR_GPU, {0, 0}, 2},
    {"L0.1", "level_zero", SELECTOR_GPU, {0, 1}, 2},
    {"L0.1.0", "level_zero", SELECTOR_GPU, {0, 1, 0}, 3},
    {"L1", "level_zero", SELECTOR_GPU, {1}, 1},
    {"O0", "opencl", SELECTOR_CPU, {0}, 1},
    {"O1", "opencl", SELECTOR_GPU, {1}, 1},
    {"C0", "cuda", SELECTOR_GPU, {0}, 1},
    {"C1", "cuda", SELECTOR_GPU, {1}, 1},
    {"H0", "hip", SELECTOR_GPU, {0}, 1},
    {0},
};
static const device_t other_devices[] = {
    {"host", "host", SELECTOR_CPU, {0}, 1},
    {"A0", "Acme_npu", SELECTOR_FPGA, {0}, 1},
    {"A1", "Acme_npu", SELECTOR_OTHER, {1}, 1},
    {0},
};
static const char *const present[] = {"Acme_npu"};

static selector_t *parse(const char *text) {
  selector_t *selector;
  char message[512] = "stale";
  selector_result_t result =
      selector_parse(VARIABLE, text, present, 1, &selector, message, sizeof message);
  CHECK_STR_EQ(message, "");
  REQUIRE_EQ(result, SELECTOR_OK);
  return selector;
}

static void selects_among(const device_t *devices, const char *text, const char *expected) {
  selector_t *selector = parse(text);
  char labels[128] = "";
  for (const device_t *device = devices; device->label; device++) {
    if (!selector_matches(selector, device->backend, device->type, device->path, device->depth)) {
      continue;
    }
    CHECK(selector_may_match_backend(selector, device->backend));
    size_t used = strlen(labels);
    snprintf(labels + used, sizeof labels - used, "%s%s", used ? " " : "", device->label);
  }
  if (!CHECK_STR_EQ(labels, expected)) FAIL_CHECK("for '%s'", text ? text : "(unset)");
  selector_free(selector);
}

static void selects(const char *text, const char *expected) {
  selects_among(usual_devices, text, expected);
}

static void is_refused(const char *text, const char *expected) {
  selector_t *selector;
  char message[512];
  CHECK_EQ(selector_parse(VARIABLE, text, present, 1, &selector, message, sizeof message),
           SELECTOR_INVALID);
  CHECK(selector == NULL);
  CHECK_STR_CONTAINS(message, VARIABLE ": ");
  CHECK_STR_CONTAINS(message, expected);
  selector_free(selector);
}

static bool opens(const char *text, const char *backend) {
  selector_t *selector = parse(text);
  bool may_match = selector_may_match_backend(selector, backend);
  selector_free(selector);
  return may_match;
}

TEST_CASE(selector, selects_all_roots_by_default) {
  selects(NULL, ALL);
  selects("", ALL);
  selects(" \r\n", ALL);
  selects("\"\"", ALL);
  selects("*:*", ALL);
}

TEST_CASE(selector, selects_by_type_and_index) {
  selects("*:gpu", "L0 L1 O1 C0 C1 H0");
  selects("opencl:gpu,cpu", "O0 O1");
  selects("*:0", "L0 O0 C0 H0");
  selects("cuda:0;cuda:1", "C0 C1");
  selects("cuda:1,0,gpu;cuda:1", "C0 C1");
  selects("opencl:1;!opencl:cpu", "O1");
  selects_among(other_devices, "*:fpga", "A0");
  selects_among(other_devices, "*:cpu,gpu,fpga", "host A0");
}

TEST_CASE(selector, exclusions_win) {
  selects("!*:cpu", "L0 L1 O1 C0 C1 H0");
  selects("!cuda:*", "L0 L1 O0 O1 H0");
  selects("cuda:*;!cuda:0", "C1");
  selects("cuda:0;!*:gpu", "");
  selects("!cuda:0,1;!opencl:*", "L0 L1 H0");
}

TEST_CASE(selector, selects_sub_devices) {
  selects("level_zero:0.*", "L0.0 L0.1");
  selects("level_zero:0,0.1", "L0 L0.1");
  selects("*:*.*", "L0.0 L0.1");
  selects("*:*.*.*", "L0.1.0");
  selects("level_zero:0.1.0", "L0.1.0");
  selects("level_zero:0.*;!level_zero:0.0", "L0.1");
  selects("level_zero:0.*,1;!level_zero:0", "L1");
  selects("!level_zero:0.0", ALL);
}

TEST_CASE(selector, matching_nothing_is_no_error) {
  selects("!*:*", "");
  selects("*:4321", "");
  selects("*:4294967295", "");
  selects("*:fpga", "");
  selects("offload:*", "");
  selects("!offload:*", ALL);
}

TEST_CASE(selector, knows_the_host_and_present_adapters) {
  selects_among(other_devices, "host:0", "host");
  selects_among(other_devices, "Native_CPU:*", "host");
  selects_among(other_devices, "!native_cpu:cpu", "A0 A1");
  selects_among(other_devices, "acme_NPU:1", "A1");
  is_refused("absent:*", "unknown backend 'absent'");
}

TEST_CASE(selector, ignores_how_it_was_typed_or_saved) {
  selects("cuda:GPU", "C0 C1");
  selects(" CUDA : 0 ,\t1 ; Level_Zero : 0 . 1 ; ! cuda : 1 ", "L0.1 C0");
  selects("cuda:0;\r\nhip:0\r\n", "C0 H0");
  const char *const spellings[] = {
      "[cuda:0]",           "cuda:0;",      "cuda:0,",
      "cuda:0\n",           "cuda:0;\r\n",  "'cuda:0'",
      "\"cuda:0\"",         "`cuda:0`",     "(cuda:0)",
      "{cuda:0}",           "<cuda:0>",     "cuda:00",
      "\u201Ccuda:0\u201D", "\uFEFFcuda:0", "\uFEFF\" [cuda:0;] \";\r\n"};
  for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) selects(spellings[i], "C0");
}

TEST_CASE(selector, says_what_was_meant) {
  is_refused("level_zero:gpu:0", "did you mean 'level_zero:0'");
  is_refused("hip", "did you mean 'hip:*'");
  is_refused("!hip", "did you mean '!hip:*'");
  is_refused("gpu", "did you mean '*:gpu'");
  is_refused("level-zero:gpu", "did you mean 'level_zero'");
  is_refused("LevelZero:gpu", "did you mean 'level_zero'");
  is_refused("ext_oneapi_cuda:*", "did you mean 'cuda'");
  is_refused("acme-npu:*", "did you mean 'Acme_npu'");
  is_refused("cuda:0,hip:0", "joined by ';'");
}

TEST_CASE(selector, names_the_offending_part) {
  is_refused("hip:0;cuda:foo", "in 'cuda:foo': 'foo' is not a device");
  is_refused("cuda:", "in 'cuda:': a device is missing");
  is_refused(":0", "in ':0': no backend");
  is_refused("cuda:-1", "'-1' is not a device");
  is_refused("cuda:0 1", "'0 1' is not a device");
  is_refused("cuda:0.", "'0.' is not a device");
  is_refused("*:0,,2", "in '*:0,,2': a device is missing");
  is_refused("*:*.0", "only '*' may follow '*' in '*.0'");
  is_refused("*:0.1.2.3", "'0.1.2.3' has more than three parts");
  is_refused("level_zero:gpu.*", "'gpu.*' joins a type");
  is_refused("!cuda:*;*:gpu", "in '*:gpu': terms with '!' must come last");
  is_refused("cuda:0;;hip:0", "an empty term");
  is_refused("cuda:4294967296", "'4294967296' is too large");
  is_refused("cuda:18446744073709551616", "too large");
  is_refused("!", "expected backend:devices");
  is_refused("\"cuda:0", "unknown backend '\"cuda'");
  is_refused("cuda:\u00A00\n1", "'\\xC2\\xA00\\x0A1'");
  is_refused("cuda:%s%n", "'%s%n'");
}

TEST_CASE(selector, tells_which_adapters_to_open) {
  CHECK(opens(NULL, "cuda"));
  CHECK(opens("*:gpu", "cuda"));
  CHECK(opens("native_cpu:*", "host"));
  CHECK(opens("!cuda:*", "hip"));
  CHECK(opens("!cuda:0,gpu,*.*", "cuda"));
  CHECK(!opens("hip:*", "cuda"));
  CHECK(!opens("hip:*;!cuda:0", "cuda"));
  CHECK(!opens("!cuda:*", "cuda"));
  CHECK(!opens("cuda:0;!*:*", "cuda"));
  CHECK(!opens("offload:*", "offload"));
}

TEST_CASE(selector, takes_64_kib_and_no_more) {
  static char text[65536 + 2];
  size_t size = (size_t)snprintf(text, sizeof text, "cuda:1");
  while (size < 65536) size += (size_t)snprintf(text + size, sizeof text - size, ",1");
  selects(text, "C1");
  text[size] = '1';
  is_refused(text, "64 KiB");
  memset(text, 'x', size);
  text[size] = '\0';
  is_refused(text, "xxx...': expected backend:devices");
}

TEST_CASE(selector, keeps_no_argument) {
  char text[] = "cuda:0";
  selector_t *selector = parse(text);
  memset(text, 0, sizeof text);
  CHECK(selector_may_match_backend(selector, "cuda"));
  selector_free(selector);
}

TEST_CASE(selector, cuts_the_message_to_its_buffer) {
  selector_t *selector;
  char message[7];
  CHECK_EQ(
      selector_parse("ONEAPI_DEVICE_SELECTOR", "hip", NULL, 0, &selector, message, sizeof message),
      SELECTOR_INVALID);
  CHECK_STR_EQ(message, "ONEAPI");
  CHECK_EQ(selector_parse(VARIABLE, "hip", NULL, 0, &selector, NULL, 0), SELECTOR_INVALID);
}
