#include "contents.h"

#include <math.h>

#include "failure.h"
#include "output.h"
#include "reader.h"
#include "trace/names.h"
#include "trace/short_name.h"

enum {
  ALL_BINS = 1 << 18,  // Shared out among the groups.
  FEWEST_BINS = 64,
  MOST_BINS = 8192,
  MOST_RANGE_NAMES = 10000,  // A program may number its ranges.
};

// Names and track numbers hold within one file.
typedef struct {
  contents_t *contents;
  period_t period;
  json_t *groups[GROUP_OTHER + 1];  // From a name to a place in the contents.
  json_t *tracks;
  json_t *full_names;
  json_int_t commands, failed;
} reading_t;

// Grows an array of `count` items whenever that is a power of two.
static void *with_room(void *items, size_t count, size_t size) {
  return count & (count - 1) ? items : allocated(realloc(items, (count ? 2 * count : 1) * size));
}

// The key's number in the table. A new key gets `next`.
static size_t number_of(json_t *table, const char *key, size_t next) {
  const json_t *known = json_object_get(table, key);
  if (known) return (size_t)json_integer_value(known);
  json_object_set_new(table, key, allocated(json_integer((json_int_t)next)));
  return next;
}

static size_t bins_for_each(const contents_t *contents) {
  size_t bins = ALL_BINS / contents->group_count;
  if (bins < FEWEST_BINS) return FEWEST_BINS;
  return bins > MOST_BINS ? MOST_BINS : bins;
}

static size_t find_group(reading_t *reading, group_kind_t kind, const char *name) {
  contents_t *contents = reading->contents;
  json_t *table = reading->groups[kind];
  if (kind == GROUP_RANGE && json_object_size(table) >= MOST_RANGE_NAMES &&
      !json_object_get(table, name)) {
    name = "(other ranges)";
  }
  size_t index = number_of(table, name, contents->group_count);
  if (index < contents->group_count) return index;
  contents->groups = with_room(contents->groups, contents->group_count++, sizeof(group_t));
  contents->groups[index] = (group_t){.kind = kind, .name = allocated(strdup(name))};
  return index;
}

// Within what sums of two can hold.
static int64_t whole(double number) {
  return llround(fmax(-0x1p61, fmin(number, 0x1p61)));
}

static size_t find_track(reading_t *reading, const json_t *event) {
  contents_t *contents = reading->contents;
  int64_t pid = whole(number_at(event, "pid"));
  char key[48];
  snprintf(key, sizeof key, "%jx.%jx", (intmax_t)pid, (intmax_t)whole(number_at(event, "tid")));
  size_t index = number_of(reading->tracks, key, contents->track_count);
  if (index < contents->track_count) return index;
  contents->tracks = with_room(contents->tracks, contents->track_count++, sizeof(track_t));
  contents->tracks[index] = (track_t){pid, NO_DEVICE};
  return index;
}

// ---- Events ----

// A lane's or a stream's name starts with its device's id.
static void name_track(reading_t *reading, const json_t *event, const char *name) {
  const char *blank = strchr(name, ' ');
  if (!blank || (strncmp(blank, " queue ", 7) != 0 && strncmp(blank, " stream ", 8) != 0)) return;
  json_t *devices = reading->contents->devices;
  json_t *id = allocated(json_stringn(name, (size_t)(blank - name)));
  size_t device = 0;
  while (device < json_array_size(devices) && !json_equal(id, json_array_get(devices, device)))
    device++;
  if (device == json_array_size(devices)) json_array_append(devices, id);
  json_decref(id);
  size_t track = find_track(reading, event);
  reading->contents->tracks[track].device = (int)device;
}

static void add_note(contents_t *contents, char *note) {
  json_object_set_new(contents->notes, note, json_null());
  free(note);
}

static void read_metadata(reading_t *reading, const json_t *event) {
  contents_t *contents = reading->contents;
  const char *name = text_at(event, "name");
  const json_t *args = json_object_get(event, "args");
  if (strcmp(name, "thread_name") == 0) {
    name_track(reading, event, text_at(args, "name"));
  } else if (strcmp(name, "kernel_name") == 0) {
    json_object_set(reading->full_names, text_at(args, "name"), json_object_get(args, "full_name"));
  } else if (strcmp(name, "cuda_not_seen") == 0) {
    add_note(contents, text_format("CUDA work that did not go through Tactus is missing: %s",
                                   text_at(args, "reason")));
  } else if (strcmp(name, "bracket_times") == 0) {
    size_t track = find_track(reading, event);
    const char *device = json_string_value(
        json_array_get(contents->devices, (size_t)contents->tracks[track].device));
    add_note(contents,
             text_format("times on %s are brackets, which add some microseconds to each kernel: %s",
                         device ? device : "a device", text_at(args, "reason")));
  }
}

static size_t group_of(reading_t *reading, const json_t *event, const char *category) {
  if (strcmp(category, "kernel") == 0)
    return find_group(reading, GROUP_KERNEL, text_at(event, "name"));
  if (strcmp(category, "range") == 0)
    return find_group(reading, GROUP_RANGE, text_at(event, "name"));
  if (strcmp(category, "fill") == 0) return find_group(reading, GROUP_COPY, category);
  if (strcmp(category, "copy") != 0) return find_group(reading, GROUP_OTHER, category);
  const json_t *args = json_object_get(event, "args");
  char name[64] = "copy";
  if (*text_at(args, "from"))
    snprintf(name, sizeof name, "%s to %s", text_at(args, "from"), text_at(args, "to"));
  for (char *letter = name; *letter; letter++) *letter = (char)(*letter & 0x80 ? '?' : *letter);
  return find_group(reading, GROUP_COPY, name);
}

static bool only_orders(const char *category) {
  return strcmp(category, "marker") == 0 || strcmp(category, "barrier") == 0 ||
         strcmp(category, "tag") == 0 || strcmp(category, "host function") == 0;
}

static void read_span(reading_t *reading, const json_t *event, const char *category) {
  contents_t *contents = reading->contents;
  const json_t *args = json_object_get(event, "args");
  int64_t start_ns = whole(number_at(event, "ts") * 1000);
  int64_t duration_ns = whole(fmax(number_at(event, "dur"), 0) * 1000);
  int64_t queued_ns = whole(fmax(number_at(args, "queued_ns"), 0));
  size_t index = group_of(reading, event, category);
  group_t *group = &contents->groups[index];
  reading->commands += group->kind != GROUP_RANGE;
  group->count++;
  group->total_ns += (double)duration_ns;
  group->bytes += number_at(args, "bytes");
  group->exact_count += strcmp(text_at(args, "times"), "exact") == 0;
  group->bracket_count += strcmp(text_at(args, "times"), "bracket") == 0;
  spread_add(&group->durations, (double)duration_ns, bins_for_each(contents));
  if (group->kind == GROUP_KERNEL)
    spread_add(&group->queued, (double)queued_ns, bins_for_each(contents));
  if (only_orders(category)) return;
  spans_add(&contents->spans,
            (timed_span_t){start_ns - queued_ns, start_ns, start_ns + duration_ns,
                           (uint32_t)find_track(reading, event), (uint32_t)index});
}

static void read_event(void *state, const json_t *event) {
  reading_t *reading = state;
  const char *phase = text_at(event, "ph");
  const char *category = text_at(event, "cat");
  if (strcmp(phase, "M") == 0) read_metadata(reading, event);
  double start_ns = number_at(event, "ts") * 1000;
  if (start_ns < reading->period.since_ns || start_ns > reading->period.until_ns) return;
  if (strcmp(phase, "X") == 0) read_span(reading, event, category);
  reading->failed += strcmp(category, "failed") == 0;
}

// ---- Files ----

void contents_init(contents_t *contents) {
  *contents = (contents_t){.traces = allocated(json_array()),
                           .devices = allocated(json_array()),
                           .notes = allocated(json_object())};
}

bool contents_read(contents_t *contents, const char *path, period_t period) {
  reading_t reading = {.contents = contents,
                       .period = period,
                       .tracks = allocated(json_object()),
                       .full_names = allocated(json_object())};
  for (size_t kind = 0; kind <= GROUP_OTHER; kind++)
    reading.groups[kind] = allocated(json_object());
  size_t first_group = contents->group_count;
  trace_condition_t condition;
  bool ok = trace_read(path, read_event, &reading, &condition);
  if (ok) {
    json_array_append_new(
        contents->traces,
        json_pack("{so sI sI sb sI}", "path", json_text(path), "commands", reading.commands,
                  "failed", reading.failed, "cut_off", condition.is_cut_off, "damaged_lines",
                  (json_int_t)condition.damaged_lines));
  }
  for (size_t i = first_group; i < contents->group_count; i++) {
    group_t *group = &contents->groups[i];
    const char *full_name =
        group->kind == GROUP_KERNEL ? text_at(reading.full_names, group->name) : "";
    group->full_name = allocated(strdup(*full_name ? full_name : group->name));
  }
  for (size_t kind = 0; kind <= GROUP_OTHER; kind++) json_decref(reading.groups[kind]);
  json_decref(reading.tracks);
  json_decref(reading.full_names);
  return ok;
}

static void absorb(const contents_t *contents, group_t *group, group_t *other) {
  group->count += other->count;
  group->exact_count += other->exact_count;
  group->bracket_count += other->bracket_count;
  group->total_ns += other->total_ns;
  group->bytes += other->bytes;
  spread_absorb(&group->durations, &other->durations, bins_for_each(contents));
  spread_absorb(&group->queued, &other->queued, bins_for_each(contents));
  other->count = 0;
}

// A trace of version 1.0 has full names alone, and two files may use one short name differently.
static void give_short_name(names_t *names, group_t *group) {
  bool is_usable = strlen(group->name) <= SHORT_NAME_BYTES &&
                   !json_object_get(names->full_names, group->name) &&
                   strncmp(group->name, "_Z", 2) != 0;
  if (is_usable && !names_find(names, group->full_name))
    names_add(names, group->full_name, group->name);
  const char *name = names_find(names, group->full_name);
  if (!name) name = names_choose(names, group->full_name, true);
  free(group->name);
  group->name = allocated(name ? strdup(name) : NULL);
}

void contents_finish(contents_t *contents) {
  names_t names = {0};
  json_t *firsts = allocated(json_object());
  for (size_t i = 0; i < contents->group_count; i++) {
    group_t *group = &contents->groups[i];
    char *key = text_format("%d%s", (int)group->kind, group->full_name);
    size_t first = number_of(firsts, key, i);
    free(key);
    if (first != i) absorb(contents, &contents->groups[first], group);
    if (group->kind == GROUP_KERNEL) give_short_name(&names, group);
  }
  json_decref(firsts);
  names_free(&names);
}

void contents_free(contents_t *contents) {
  for (size_t i = 0; i < contents->group_count; i++) {
    group_t *group = &contents->groups[i];
    free(group->name);
    free(group->full_name);
    spread_free(&group->durations);
    spread_free(&group->queued);
  }
  free(contents->groups);
  free(contents->tracks);
  spans_free(&contents->spans);
  json_decref(contents->traces);
  json_decref(contents->devices);
  json_decref(contents->notes);
}
