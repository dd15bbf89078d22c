// Test cases written in C and run by GoogleTest, whose flags, filters and XML output all apply.
//
//   TEST_CASE(pool, reuses_a_released_slot) {
//     pool_t *pool = pool_create();
//     REQUIRE(pool != NULL);
//     CHECK_EQ(pool_size(pool), 0);
//   }
//
// The library supplies main(). A program that registers cases at run time defines its own, which
// calls test_register() and then test_main().
//
// Every macro evaluates its arguments once, and works in helper functions and on any thread while
// the case runs. REQUIRE and SKIP do not return and run no clean-up: on the case's thread they end
// the case, on another they end that thread. On a thread that the test does not own, use CHECK.
#ifndef TACTUS_CONFORMANCE_HARNESS_HARNESS_H_
#define TACTUS_CONFORMANCE_HARNESS_HARNESS_H_

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*test_body_t)(void *context);

// Adds the case `suite`.`name`, which runs body(context). Call it before test_main(). The strings
// are copied; `context` stays the caller's. Filters give ':', '-', '*' and '?' a meaning, so names
// are best without them.
void test_register(const char *suite, const char *name, test_body_t body, void *context);

// Runs the cases that the command line selects, and returns the exit status.
int test_main(int argc, char **argv);

// Whether a check of the running case has failed, on any thread.
bool test_has_failed(void);

// Has `after_case` run after every case, however that ends, and `after_run` when all have passed.
// There is one of each, and they may use CHECK.
void test_set_clean_up(void (*after_case)(void), void (*after_run)(void));

// Defines a case and registers it when the program is loaded.
#define TEST_CASE(suite, name)                                                    \
  static void test_body_##suite##_##name(void *test_context);                     \
  __attribute__((constructor)) static void test_register_##suite##_##name(void) { \
    test_register(#suite, #name, test_body_##suite##_##name, NULL);               \
  }                                                                               \
  static void test_body_##suite##_##name(__attribute__((unused)) void *test_context)

// A failed CHECK fails the case and goes on. Each yields whether it held. The comparisons take
// integers of any width and sign, and compare their mathematical values.
#define CHECK(condition) test_check(__FILE__, __LINE__, #condition, (condition))
#define CHECK_EQ(left, right) TEST_COMPARE(TEST_EQ, #left " == " #right, left, right)
#define CHECK_NE(left, right) TEST_COMPARE(TEST_NE, #left " != " #right, left, right)
#define CHECK_LE(left, right) TEST_COMPARE(TEST_LE, #left " <= " #right, left, right)
#define CHECK_LT(left, right) TEST_COMPARE(TEST_LT, #left " < " #right, left, right)
// A NULL string fails these two.
#define CHECK_STR_EQ(text, expected) test_check_str_eq(__FILE__, __LINE__, #text, text, expected)
#define CHECK_STR_CONTAINS(text, part) \
  test_check_str_contains(__FILE__, __LINE__, #text, text, part)
// Fails the case with a printf-style message, and goes on.
#define FAIL_CHECK(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)

// A failed REQUIRE fails the case and ends it.
#define REQUIRE(condition) \
  ((condition) ? (void)0 : (FAIL_CHECK("Expected %s", #condition), test_end()))
#define REQUIRE_EQ(left, right) TEST_END_UNLESS(CHECK_EQ(left, right))
#define REQUIRE_NE(left, right) TEST_END_UNLESS(CHECK_NE(left, right))
#define REQUIRE_LE(left, right) TEST_END_UNLESS(CHECK_LE(left, right))
#define REQUIRE_LT(left, right) TEST_END_UNLESS(CHECK_LT(left, right))
#define REQUIRE_STR_EQ(text, expected) TEST_END_UNLESS(CHECK_STR_EQ(text, expected))
#define REQUIRE_STR_CONTAINS(text, part) TEST_END_UNLESS(CHECK_STR_CONTAINS(text, part))

// Ends the case as skipped, with a printf-style reason. An earlier failure still fails it.
#define SKIP(...) test_skip(__FILE__, __LINE__, __VA_ARGS__)

// What the macros are made of, for building further ones.

typedef __int128 test_integer_t;  // Holds every int64_t and every uint64_t.
typedef enum { TEST_EQ, TEST_NE, TEST_LE, TEST_LT } test_relation_t;

#define TEST_COMPARE(relation, expression, left, right) \
  test_check_integers(__FILE__, __LINE__, expression, relation, left, right)
#define TEST_END_UNLESS(held) ((held) ? (void)0 : test_end())

bool test_check(const char *file, int line, const char *expression, bool held);
bool test_check_integers(const char *file, int line, const char *expression,
                         test_relation_t relation, test_integer_t left, test_integer_t right);
bool test_check_str_eq(const char *file, int line, const char *expression, const char *text,
                       const char *expected);
bool test_check_str_contains(const char *file, int line, const char *expression, const char *text,
                             const char *part);
__attribute__((format(printf, 3, 4))) void test_fail(const char *file, int line, const char *format,
                                                     ...);
__attribute__((format(printf, 3, 4), noreturn)) void test_skip(const char *file, int line,
                                                               const char *format, ...);
__attribute__((noreturn)) void test_end(void);

#ifdef __cplusplus
}
#endif

#endif  // TACTUS_CONFORMANCE_HARNESS_HARNESS_H_
