// Cases that pass, fail and skip on purpose. harness_test.sh checks what is reported for each.
#include <pthread.h>
#include <stdint.h>

#include "harness.h"

TEST_CASE(sample, passes) {
  int evaluations = 0;
  REQUIRE_EQ(++evaluations, 1);
  CHECK_NE(-1, UINT64_MAX);
  CHECK_LT(INT64_MIN, 0U);
  CHECK_LE(evaluations, 1);
  CHECK_STR_EQ("tactus", "tactus");
  CHECK_STR_CONTAINS("tactus", "act");
  CHECK(!test_has_failed());
}

TEST_CASE(sample, checks_go_on) {
  CHECK_EQ(INT64_MIN, UINT64_MAX);
  CHECK_NE(1, 1);
  CHECK_LE(2, 1);
  CHECK_LT(1, 1);
  CHECK_STR_EQ("tactus", "tact");
  CHECK_STR_CONTAINS(NULL, "needle");
  CHECK(!test_has_failed());
}

static void *require_too_much(void *pointer) {
  REQUIRE(pointer != NULL);
  FAIL_CHECK("unreachable");
  return NULL;
}

TEST_CASE(sample, require_in_helper) {
  require_too_much(NULL);
  FAIL_CHECK("unreachable");
}

TEST_CASE(sample, require_on_thread) {
  pthread_t thread;
  REQUIRE_EQ(pthread_create(&thread, NULL, require_too_much, NULL), 0);
  REQUIRE_EQ(pthread_join(thread, NULL), 0);
  FAIL_CHECK("the case went on");
}

TEST_CASE(sample, skips) {
  SKIP("needs %d devices", 2);
  FAIL_CHECK("unreachable");
}

static void show_context(void *context) {
  FAIL_CHECK("context is %s", (const char *)context);
}

int main(int argc, char **argv) {
  test_register("sample", "registered/host_0", show_context, "mine");
  return test_main(argc, argv);
}
