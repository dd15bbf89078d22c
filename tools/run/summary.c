#include "summary.h"

#include <errno.h>
#include <glob.h>
#include <math.h>
#include <sys/stat.h>
#include <time.h>

#include "failure.h"
#include "output.h"
#include "samples.h"
#include "trace/file.h"

typedef struct {
  char *name;
  double total_ns;
  samples_t durations, queued;
} kernel_t;

typedef struct {
  uint64_t start_ns;
  json_t *indices;  // From a name to its place in `kernels`.
  kernel_t *kernels;
  size_t count;
} summary_t;

static kernel_t *find_kernel(summary_t *summary, const char *name) {
  const json_t *index = json_object_get(summary->indices, name);
  if (index) return &summary->kernels[json_integer_value(index)];
  json_object_set_new(summary->indices, name, json_integer((json_int_t)summary->count));
  summary->kernels = allocated(realloc(summary->kernels, (summary->count + 1) * sizeof(kernel_t)));
  summary->kernels[summary->count] = (kernel_t){.name = allocated(strdup(name))};
  return &summary->kernels[summary->count++];
}

// Returns whether the line is a span of this run.
static bool read_line(summary_t *summary, const char *line) {
  static const char span[] = "{\"ph\":\"X\"";
  if (strncmp(line, span, strlen(span)) != 0) return false;
  json_t *event = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL);
  bool is_ours = number_at(event, "ts") * 1000 >= (double)summary->start_ns;
  if (is_ours && strcmp(text_at(event, "cat"), "kernel") == 0) {
    kernel_t *kernel = find_kernel(summary, text_at(event, "name"));
    double duration_ns = round(number_at(event, "dur") * 1000);
    kernel->total_ns += duration_ns;
    samples_add(&kernel->durations, duration_ns);
    samples_add(&kernel->queued, number_at(json_object_get(event, "args"), "queued_ns"));
  }
  json_decref(event);
  return is_ours;
}

// A file from before the last boot may have later times than ours, so its age counts too.
static bool may_be_ours(const summary_t *summary, const char *path) {
  struct stat facts;
  time_t elapsed = (time_t)((tac_time_now_ns() - summary->start_ns) / 1000000000);
  return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) &&
         facts.st_mtime >= time(NULL) - elapsed - 60;
}

static void read_file(summary_t *summary, const char *path, json_t *traces) {
  if (!may_be_ours(summary, path)) return;
  FILE *file = fopen(path, "re");
  if (!file) {
    fprintf(stderr, "tactus: cannot read the trace '%s': %s\n", path, strerror(errno));
    return;
  }
  json_int_t commands = 0;
  char *line = NULL;
  size_t capacity = 0;
  while (getline(&line, &capacity, file) > 0) commands += read_line(summary, line);
  free(line);
  fclose(file);
  if (!commands) return;
  json_array_append_new(traces,
                        json_pack("{so sI}", "path", json_text(path), "commands", commands));
}

static void read_files(summary_t *summary, const char *pattern, json_t *traces) {
  char *escaped = allocated(calloc(2, strlen(pattern) + 1));
  for (char *to = escaped; *pattern; *to++ = *pattern++) {
    if (strchr("*?[\\", *pattern)) *to++ = '\\';
  }
  char *wildcard = allocated(trace_path_expand(escaped, "[0-9]*"));
  glob_t found = {0};
  glob(wildcard, 0, NULL, &found);
  for (size_t i = 0; i < found.gl_pathc; i++) read_file(summary, found.gl_pathv[i], traces);
  globfree(&found);
  free(wildcard);
  free(escaped);
}

static int by_falling_total(const void *left, const void *right) {
  double difference = ((const kernel_t *)right)->total_ns - ((const kernel_t *)left)->total_ns;
  return (difference > 0) - (difference < 0);
}

void summary_read(const char *pattern, uint64_t start_ns, json_t *result) {
  summary_t summary = {.start_ns = start_ns, .indices = allocated(json_object())};
  json_t *traces = json_array();
  json_t *kernels = json_array();
  if (pattern) read_files(&summary, pattern, traces);
  if (summary.count) qsort(summary.kernels, summary.count, sizeof(kernel_t), by_falling_total);
  for (size_t i = 0; i < summary.count; i++) {
    kernel_t *kernel = &summary.kernels[i];
    json_int_t count = (json_int_t)kernel->durations.count;
    json_int_t p99_ns = llround(samples_percentile(&kernel->durations, 99));
    json_array_append_new(
        kernels, json_pack("{ss sI sI sI sI sI}", "name", kernel->name, "count", count, "total_ns",
                           llround(kernel->total_ns), "median_ns",
                           llround(samples_finish(&kernel->durations)), "p99_ns", p99_ns,
                           "median_queued_ns", llround(samples_finish(&kernel->queued))));
    free(kernel->name);
  }
  free(summary.kernels);
  json_decref(summary.indices);
  json_object_set_new(result, "traces", traces);
  json_object_set_new(result, "kernels", kernels);
}

void summary_print(const json_t *result, FILE *file) {
  size_t index;
  json_t *item;
  const json_t *traces = json_object_get(result, "traces");
  if (!json_array_size(traces))
    fputs("tactus: the trace is empty: no command ran on Tactus\n", file);
  json_array_foreach(traces, index, item) {
    fprintf(file, "tactus: %.0f commands in %s\n", number_at(item, "commands"),
            text_at(item, "path"));
  }
  const json_t *kernels = json_object_get(result, "kernels");
  if (!json_array_size(kernels)) return;
  table_t table = table_start(
      "rrrrrl", (const char *[]){"COUNT", "TOTAL", "MEDIAN", "P99", "QUEUED", "KERNEL"});
  json_array_foreach(kernels, index, item) {
    table_add(&table, "%.0f", number_at(item, "count"));
    table_add_duration(&table, number_at(item, "total_ns"));
    table_add_duration(&table, number_at(item, "median_ns"));
    table_add_duration(&table, number_at(item, "p99_ns"));
    table_add_duration(&table, number_at(item, "median_queued_ns"));
    table_add(&table, "%s", text_at(item, "name"));
  }
  table_finish(&table, file);
}
