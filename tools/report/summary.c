#include "summary.h"

#include <math.h>

#include "failure.h"
#include "idle.h"
#include "output.h"

enum { RANGES_SHOWN = 10 };

// ---- JSON ----

static json_int_t rounded(double number) {
  return llround(fmax(-0x1p62, fmin(number, 0x1p62)));
}

// NULL for a trace of version 1.0, which does not say.
static const char *time_kind(const group_t *group) {
  if (group->exact_count && group->bracket_count) return "mixed";
  if (group->exact_count) return "exact";
  return group->bracket_count ? "bracket" : NULL;
}

static json_t *describe_group(group_t *group) {
  json_t *object = allocated(json_pack(
      "{ss sI sI sI sI}", "name", group->name, "count", (json_int_t)group->count, "total_ns",
      rounded(group->total_ns), "median_ns", rounded(spread_median(&group->durations)), "p99_ns",
      rounded(spread_percentile(&group->durations, 99))));
  if (group->kind == GROUP_KERNEL) {
    json_object_update_new(
        object, json_pack("{sI ss? ss}", "median_queued_ns", rounded(spread_median(&group->queued)),
                          "times", time_kind(group), "full_name", group->full_name));
  } else if (group->kind == GROUP_COPY) {
    json_int_t rate = group->total_ns > 0 ? rounded(group->bytes / group->total_ns * 1e9) : 0;
    json_object_update_new(object, json_pack("{sI sI ss?}", "bytes", rounded(group->bytes),
                                             "bytes_per_second", rate, "times", time_kind(group)));
  }
  return object;
}

static int by_falling_total(const void *left, const void *right) {
  const group_t *a = left;
  const group_t *b = right;
  return a->total_ns == b->total_ns ? strcmp(a->name, b->name)
                                    : (a->total_ns < b->total_ns) * 2 - 1;
}

static json_t *describe_groups(contents_t *contents, group_kind_t kind) {
  json_t *list = allocated(json_array());
  for (size_t i = 0; i < contents->group_count; i++) {
    group_t *group = &contents->groups[i];
    if (group->kind == kind && group->count) json_array_append_new(list, describe_group(group));
  }
  return list;
}

void summary_describe(contents_t *contents, json_t *result) {
  contents_finish(contents);
  json_t *devices = idle_describe(contents);  // While the groups are where the spans say.
  if (contents->group_count)
    qsort(contents->groups, contents->group_count, sizeof(group_t), by_falling_total);
  json_t *notes = json_array();
  const char *note;
  json_t *unused;
  json_object_foreach(contents->notes, note, unused)
      json_array_append_new(notes, json_string(note));
  json_object_update_new(
      result,
      allocated(json_pack(
          "{sO so so so so so}", "traces", contents->traces, "kernels",
          describe_groups(contents, GROUP_KERNEL), "copies", describe_groups(contents, GROUP_COPY),
          "ranges", describe_groups(contents, GROUP_RANGE), "devices", devices, "notes", notes)));
  contents_free(contents);
}

// ---- Tables ----

static void add_count_and_total(table_t *table, const json_t *group) {
  table_add(table, "%.0f", number_at(group, "count"));
  table_add_duration(table, number_at(group, "total_ns"));
  table_add_duration(table, number_at(group, "median_ns"));
}

static void add_kernel(table_t *table, const json_t *kernel) {
  add_count_and_total(table, kernel);
  table_add_duration(table, number_at(kernel, "p99_ns"));
  table_add_duration(table, number_at(kernel, "median_queued_ns"));
  table_add(table, "%s", text_at(kernel, "name"));
}

static void add_bytes(table_t *table, double bytes, const char *suffix) {
  static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
  size_t unit = 0;
  for (; unit < 4 && bytes >= 1000; unit++) bytes /= 1000;
  table_add(table, "%.4g %s%s", bytes, units[unit], suffix);
}

static void add_copy(table_t *table, const json_t *copy) {
  add_count_and_total(table, copy);
  add_bytes(table, number_at(copy, "bytes"), "");
  add_bytes(table, number_at(copy, "bytes_per_second"), "/s");
  table_add(table, "%s", text_at(copy, "name"));
}

static void add_range(table_t *table, const json_t *range) {
  add_count_and_total(table, range);
  table_add(table, "%s", text_at(range, "name"));
}

static void add_device(table_t *table, const json_t *device) {
  table_add(table, "%s", text_at(device, "id"));
  table_add_duration(table, number_at(device, "span_ns"));
  table_add(table, "%.1f%%", 100 * number_at(device, "busy_fraction"));
  table_add_duration(table, number_at(device, "host_late_ns"));
  table_add_duration(table, number_at(device, "work_waiting_ns"));
}

static void add_gaps(table_t *table, const json_t *device) {
  size_t index;
  const json_t *gap;
  json_array_foreach(json_object_get(device, "gaps"), index, gap) {
    table_add(table, "%s", text_at(device, "id"));
    table_add_duration(table, number_at(gap, "duration_ns"));
    table_add_duration(table, number_at(gap, "start_ns") - number_at(device, "start_ns"));
    table_add(table, "%s", text_at(gap, "cause"));
    table_add(table, "%s", text_at(gap, "range"));
    table_add(table, "%s", text_at(gap, "before"));
  }
}

static void print_tables(const json_t *result, FILE *file) {
  static const struct {
    const char *key;
    size_t most;
    void (*add)(table_t *table, const json_t *item);
    const char *alignments;
    const char *headings[6];
  } tables[] = {
      {"kernels",
       SIZE_MAX,
       add_kernel,
       "rrrrrl",
       {"COUNT", "TOTAL", "MEDIAN", "P99", "QUEUED", "KERNEL"}},
      {"copies",
       SIZE_MAX,
       add_copy,
       "rrrrrl",
       {"COUNT", "TOTAL", "MEDIAN", "BYTES", "BANDWIDTH", "COPY"}},
      {"ranges", RANGES_SHOWN, add_range, "rrrl", {"COUNT", "TOTAL", "MEDIAN", "RANGE"}},
      {"devices",
       SIZE_MAX,
       add_device,
       "lrrrr",
       {"DEVICE", "FIRST TO LAST", "BUSY", "HOST LATE", "WORK WAITING"}},
      {"devices",
       SIZE_MAX,
       add_gaps,
       "lrrlll",
       {"DEVICE", "IDLE GAP", "AT", "CAUSE", "HOST WAS IN", "ENDED BY"}},
  };
  for (size_t t = 0; t < sizeof tables / sizeof *tables; t++) {
    const json_t *items = json_object_get(result, tables[t].key);
    table_t table = table_start(tables[t].alignments, tables[t].headings);
    for (size_t i = 0; i < json_array_size(items) && i < tables[t].most; i++)
      tables[t].add(&table, json_array_get(items, i));
    table_finish_apart(&table, file);
  }
}

static void print_trace(const json_t *trace, const char *prefix, FILE *file) {
  fprintf(file, "%s%.0f commands in %s", prefix, number_at(trace, "commands"),
          text_at(trace, "path"));
  if (number_at(trace, "failed") > 0)
    fprintf(file, ", and %.0f that failed", number_at(trace, "failed"));
  if (json_is_true(json_object_get(trace, "cut_off"))) fputs("; the file is cut off", file);
  if (number_at(trace, "damaged_lines") > 0)
    fprintf(file, "; %.0f damaged lines were passed over", number_at(trace, "damaged_lines"));
  fputc('\n', file);
}

static void print_time_kinds(const json_t *kernels, const char *prefix, FILE *file) {
  size_t exact = 0;
  size_t unknown = 0;
  size_t index;
  const json_t *kernel;
  json_array_foreach(kernels, index, kernel) {
    exact += strcmp(text_at(kernel, "times"), "exact") == 0;
    unknown += !*text_at(kernel, "times");
  }
  size_t count = json_array_size(kernels);
  if (unknown == count) return;
  if (exact == count) {
    fprintf(file, "%skernel times are exact\n", prefix);
  } else {
    fprintf(file, "%s%zu of %zu kernels have bracket times\n", prefix, count - exact - unknown,
            count);
  }
}

void summary_print(const json_t *result, const char *prefix, FILE *file) {
  size_t index;
  const json_t *item;
  json_array_foreach(json_object_get(result, "traces"), index, item)
      print_trace(item, prefix, file);
  print_time_kinds(json_object_get(result, "kernels"), prefix, file);
  json_array_foreach(json_object_get(result, "notes"), index, item) {
    char *note = text_format("%s%s", prefix, json_string_value(item));
    fprintf(file, "%s\n", text_disarm(note));
    free(note);
  }
  print_tables(result, file);
}
