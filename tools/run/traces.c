#include "traces.h"

#include <errno.h>
#include <glob.h>
#include <math.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "failure.h"
#include "output.h"
#include "report/summary.h"

static char *absolute_pattern(span_t name) {
  int length = (int)name.length;
  if (length == 0 || (length == 1 && *name.text == '-'))
    die(EXIT_USAGE, "the trace needs a file name");
  if (*name.text == '/') return text_format("%.*s", length, name.text);
  char *folder = getcwd(NULL, 0);
  if (!folder) die(EXIT_FAILED, "cannot find the working folder: %s", strerror(errno));
  char *escaped = allocated(calloc(2, strlen(folder) + 1));
  for (char *from = folder, *to = escaped; *from; *to++ = *from++) {
    if (*from == '%') *to++ = '%';
  }
  char *pattern = text_format("%s/%.*s", escaped, length, name.text);
  free(escaped);
  free(folder);
  return pattern;
}

static void close_file(traces_t *traces, bool is_unwanted) {
  if (is_unwanted && traces->file.is_new) unlink(traces->path);
  trace_file_close(&traces->file);
  free(traces->path);
  traces->path = NULL;
}

// A file without "%p" stays open, so that all the command's processes add to it, also one after
// another.
bool traces_prepare(traces_t *traces, span_t name) {
  *traces = (traces_t){.pattern = absolute_pattern(name), .start_ns = tac_time_now_ns()};
  char *process = text_format("%d", getpid());
  traces->path = allocated(trace_path_expand(traces->pattern, process));
  free(process);
  char *shown = allocated(trace_path_expand(traces->pattern, "%p"));
  bool is_open = trace_file_open(&traces->file, traces->path);
  if (is_open) {
    if (strcmp(traces->path, shown) != 0) close_file(traces, true);
  } else if (trace_file_lacks_room(errno)) {
    trace_file_warn(shown, errno);
    free(traces->path);
    free(traces->pattern);
  } else {
    die(EXIT_USAGE, "cannot write the trace '%s': %s%s", shown, trace_file_explain(errno),
        errno == EEXIST ? "; --trace takes a file name before the command" : "");
  }
  free(shown);
  return is_open;
}

// Where there is no room to begin, the command's own processes find that too, and say so.
void traces_begin(traces_t *traces, bool has_started) {
  traces->has_begun = has_started && (!traces->path || trace_file_begin(&traces->file));
  if (traces->path && !traces->has_begun) close_file(traces, !has_started);
  if (has_started) return;
  free(traces->pattern);
  traces->pattern = NULL;
}

// A file from before the last boot may have later times than ours, so its age counts too.
static bool may_be_ours(const traces_t *traces, const char *path) {
  struct stat facts;
  time_t elapsed = (time_t)((tac_time_now_ns() - traces->start_ns) / 1000000000);
  return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0 &&
         facts.st_mtime >= time(NULL) - elapsed - 60;
}

static void read_file(const traces_t *traces, const char *path, contents_t *contents) {
  if (!may_be_ours(traces, path)) return;
  if (!contents_read(contents, path, (period_t){(double)traces->start_ns, INFINITY})) {
    fprintf(stderr, "tactus: %s\n", failure_message());
    return;
  }
  size_t last = json_array_size(contents->traces) - 1;
  const json_t *trace = json_array_get(contents->traces, last);
  if (number_at(trace, "commands") + number_at(trace, "failed") == 0)
    json_array_remove(contents->traces, last);
}

static void read_files(const traces_t *traces, contents_t *contents) {
  const char *pattern = traces->pattern;
  char *escaped = allocated(calloc(2, strlen(pattern) + 1));
  for (char *to = escaped; *pattern; *to++ = *pattern++) {
    if (strchr("*?[\\", *pattern)) *to++ = '\\';
  }
  char *wildcard = allocated(trace_path_expand(escaped, "[0-9]*"));
  glob_t found = {0};
  glob(wildcard, 0, NULL, &found);
  for (size_t i = 0; i < found.gl_pathc; i++) read_file(traces, found.gl_pathv[i], contents);
  globfree(&found);
  free(wildcard);
  free(escaped);
}

void traces_finish(traces_t *traces, json_t *result) {
  if (traces->path) {
    trace_file_mend(&traces->file);
    close_file(traces, false);
  }
  contents_t contents;
  contents_init(&contents);
  if (traces->pattern) read_files(traces, &contents);
  summary_describe(&contents, result);
  free(traces->pattern);
}
