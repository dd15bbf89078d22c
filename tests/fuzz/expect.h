// How a fuzz target reports a finding.
#ifndef TACTUS_TESTS_FUZZ_EXPECT_H_
#define TACTUS_TESTS_FUZZ_EXPECT_H_

#include <stdbool.h>
#include <stdlib.h>

static inline void expect(bool condition) {
  if (!condition) abort();
}

#endif  // TACTUS_TESTS_FUZZ_EXPECT_H_
