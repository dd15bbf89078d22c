// Any text gives either a selector whose answers agree, or a one-line message.
#include <stdlib.h>
#include <string.h>

#include "expect.h"
#include "format/selector.h"

#define VARIABLE "SELECTOR"

static const char *const backends[] = {"acme", "cuda", "level_zero", "host"};

static void check_answers(const selector_t *selector, const char *backend) {
  static const uint32_t path[SELECTOR_MAX_DEPTH] = {0, 1, 0};
  if (selector_may_match_backend(selector, backend)) {
    (void)selector_matches(selector, backend, SELECTOR_CPU, path, SELECTOR_MAX_DEPTH);
    return;
  }
  for (size_t depth = 1; depth <= SELECTOR_MAX_DEPTH; depth++) {
    expect(!selector_matches(selector, backend, SELECTOR_GPU, path, depth));
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size);
  selector_t *selector;
  char message[512];
  selector_result_t result =
      selector_parse(VARIABLE, text, backends, 1, &selector, message, sizeof message);
  free(text);
  if (result == SELECTOR_OK) {
    expect(message[0] == '\0');
    for (size_t i = 0; i < sizeof backends / sizeof *backends; i++) {
      check_answers(selector, backends[i]);
    }
  } else {
    expect(selector == NULL && strstr(message, VARIABLE ": ") == message);
    for (const char *byte = message; *byte; byte++) expect(*byte >= ' ' && *byte <= '~');
  }
  selector_free(selector);
  return 0;
}
