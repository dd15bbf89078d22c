// The only code that knows GoogleTest.
#include "shim.h"

#include <gtest/gtest.h>

namespace {

class Case : public testing::Test {
 public:
  Case(test_body_t body, void *context) : body_(body), context_(context) {}

 private:
  void TestBody() override {
    harness_run_body(body_, context_);
  }

  test_body_t body_;
  void *context_;
};

}  // namespace

void test_register(const char *suite, const char *name, test_body_t body, void *context) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): GoogleTest owns the factory.
  testing::RegisterTest(suite, name, nullptr, nullptr, __FILE__, __LINE__,
                        [=] { return new Case(body, context); });
}

int shim_run_cases(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}

void shim_report_failure(const char *file, int line, const char *message) {
  GTEST_MESSAGE_AT_(file, line, message, testing::TestPartResult::kNonFatalFailure);
}

void shim_report_skip(const char *file, int line, const char *reason) {
  GTEST_MESSAGE_AT_(file, line, reason, testing::TestPartResult::kSkip);
}
