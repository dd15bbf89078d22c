// The results are read from GoogleTest's lines, since a process that crashes writes no file.
#include "suite_run.h"

#include <libgen.h>
#include <limits.h>

#include "failure.h"
#include "json_text.h"
#include "part.h"

enum { MAX_STARTS = 20 };

// Objects by the names of cases, since some run twice.
typedef struct {
  json_t *passed, *skipped, *failed;
  char *filter;  // leaves out the groups that have ended, and the cases that have crashed
} suite_t;

static void leave_out(suite_t *suite, const char *name, int length, const char *ending) {
  char *longer = text_format("%s%.*s%s:", suite->filter, length, name, ending);
  free(suite->filter);
  suite->filter = longer;
}

static void add_failure(suite_t *suite, const char *name, const char *output, const char *end,
                        const char *ending) {
  char *text = text_format("%.*s%s", (int)(end - output), output, ending);
  json_object_set_new(suite->failed, name, part_tail(text));
  free(text);
}

// Returns whether the output ends inside a case, which then has failed with the process's `ending`.
static bool read_cases(suite_t *suite, const char *output, const char *ending) {
  static const char start[] = "[ RUN      ] ";
  char name[256] = "";
  for (const char *at = output; (at = strstr(at, start));) {
    at += strlen(start);
    const int group = (int)strcspn(name, ".");
    if (*name && strncmp(name, at, (size_t)group + 1) != 0) leave_out(suite, name, group, ".*");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(at, "\n"), at);
    at += strlen(name);
    // The verdict is the 13 characters before the name's next place, as in "[       OK ] NAME (".
    char *wanted = text_format(" ] %s (", name);
    const char *found = strstr(at, wanted);
    free(wanted);
    if (!found) {
      add_failure(suite, name, at + (*at == '\n'), at + strlen(at), ending);
      leave_out(suite, name, (int)strlen(name), "");
      return true;
    }
    const char *verdict = found - strlen("[       OK");
    if (strncmp(verdict, "[       OK", 10) == 0) {
      json_object_set_new(suite->passed, name, json_true());
    } else if (strncmp(verdict, "[  SKIPPED", 10) == 0) {
      json_object_set_new(suite->skipped, name, json_true());
    } else {
      add_failure(suite, name, at + 1, verdict > at ? verdict : at + 1, "");
    }
    at = found;
  }
  return false;
}

static char *suite_path(void) {
  char self[PATH_MAX];
  if (!realpath("/proc/self/exe", self)) die(EXIT_FAILED, "cannot find this program's folder");
  return text_format("%s/tactus-cts", dirname(self));
}

json_t *suite_run(void) {
  suite_t suite = {json_object(), json_object(), json_object(), text_format("--gtest_filter=-")};
  char *path = suite_path();
  json_t *result = json_object();
  bool passed = true;
  bool goes_on = true;
  for (int starts = 0; goes_on && starts < MAX_STARTS; starts++) {
    char *arguments[] = {"tactus-cts",           "--gtest_color=no", "--gtest_brief=0",
                         "--gtest_print_time=1", suite.filter,       NULL};
    part_t part = part_run(path, arguments, true);
    goes_on = read_cases(&suite, part.output, part.ending);
    passed = passed && part.succeeded;
    json_object_set_new(result, "ending", json_text(part.ending));
    if (!part.succeeded) json_object_set_new(result, "last_output", part_tail(part.output));
    part_free(&part);
  }
  json_t *skipped = json_array();
  for (void *each = json_object_iter(suite.skipped); each;
       each = json_object_iter_next(suite.skipped, each)) {
    json_array_append_new(skipped, json_text(json_object_iter_key(each)));
  }
  passed = passed && json_object_size(suite.passed) > 0 && json_object_size(suite.failed) == 0;
  json_object_update_new(result, json_pack("{sb sI so so}", "passed", passed, "passed_cases",
                                           (json_int_t)json_object_size(suite.passed),
                                           "skipped_cases", skipped, "failed_cases", suite.failed));
  json_decref(suite.passed);
  json_decref(suite.skipped);
  free(suite.filter);
  free(path);
  return result;
}
