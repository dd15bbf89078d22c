// The plugin's exports: the functions through which a UR loader asks for its table. They work out
// the loader's release from where it puts the slices.
#include <stdio.h>
#include <string.h>

#include "adapter.h"
#include "release.h"
#include "report.h"
#include "stand_aside.h"

// Null where the build lacked the headers.
extern const release_t release_202503 __attribute__((weak)), release_202600 __attribute__((weak)),
    release_202601 __attribute__((weak)), release_202602 __attribute__((weak));
static const release_t *const releases[] = {&release_202503, &release_202600, &release_202601,
                                            &release_202602};

#define GETTER_NAME(name) "urGet" #name "ProcAddrTable",
static const char *const getter_names[] = {SLICES(GETTER_NAME)};

// The release that `release_table` is filled for.
static const release_t *served;

// The loader that is asking. It asks on one thread, and for each slice once.
static struct {
  entry_point_t *slices[SLICE_COUNT];  // null until it has asked
  ur_api_version_t version;
  const release_t *release;  // once only one fits, and as long as it does
  bool is_declined;
  void *hidden;  // see stand_aside.h
} loader;

// ---- Entry points that no file defines ----

static ur_result_t refuse_slot(size_t slot) {
  const char *name = served->function_names[slot];
  return FAIL(UNSUPPORTED_FEATURE, "%s is not supported", name ? name : "an unlisted function");
}

// One function for each slot, which stands in for any signature: the caller removes the arguments.
// clang-format off
#define SIXTEEN(X, high) X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) \
  X(high##6) X(high##7) X(high##8) X(high##9) X(high##a) X(high##b) X(high##c) X(high##d)  \
  X(high##e) X(high##f)
#define EACH_SLOT(X) SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3)       \
  SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) SIXTEEN(X, 0x8)          \
  SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) SIXTEEN(X, 0xc) SIXTEEN(X, 0xd)          \
  SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
#define DEFINE_REFUSAL(slot) static ur_result_t refuse_##slot(void) { return refuse_slot(slot); }
#define LIST_REFUSAL(slot) (entry_point_t)refuse_##slot,
EACH_SLOT(DEFINE_REFUSAL)
static const entry_point_t refusals[RELEASE_MAX_SLOTS] = {EACH_SLOT(LIST_REFUSAL)};
// clang-format on

// ---- Releases ----

// Null if the release has no such slice.
static const slice_start_t *find_start(const release_t *release, slice_t slice) {
  const slice_start_t *start = release->starts;
  while (start->slice != SLICE_COUNT && start->slice != slice) start++;
  return start->slice == slice ? start : NULL;
}

static ptrdiff_t slot_asked_for(slice_t slice) {
  uintptr_t bytes = (uintptr_t)loader.slices[slice] - (uintptr_t)loader.slices[SLICE_Adapter];
  return (ptrdiff_t)bytes / (ptrdiff_t)sizeof(entry_point_t);
}

static bool fits_loader(const release_t *release) {
  for (slice_t slice = 0; slice < SLICE_COUNT; slice++) {
    const slice_start_t *start = find_start(release, slice);
    if (loader.slices[slice] && (!start || start->slot != slot_asked_for(slice))) return false;
  }
  return release->version == loader.version;
}

// Copies from `table`, or zeros if that is null, into each slice that the loader has asked for.
static void write_slices(const entry_point_t *table) {
  for (const slice_start_t *start = loader.release->starts; start->slice != SLICE_COUNT; start++) {
    entry_point_t *slice = loader.slices[start->slice];
    for (uint32_t slot = start->slot; slice && slot < start[1].slot; slot++) {
      *slice++ = table ? table[slot] : NULL;
    }
  }
}

// False if a loader of another release, in the same process, has handles that point to the table.
static bool serve(const release_t *release) {
  if (served != release) {
    if (served && the_adapter.handle.references) return false;
    served = release;
    memcpy(release_table, refusals, sizeof refusals);
    release->fill(release_table);
  }
  loader.release = release;
  write_slices(release_table);
  return true;
}

static ur_result_t pass_on(slice_t slice) {
  return stand_aside_fill(loader.hidden, getter_names[slice], slice, loader.slices[SLICE_Global],
                          loader.version, loader.slices[slice]);
}

static void describe_difference(slice_t slice, bool is_second, char *text, size_t capacity) {
  FILE *stream = fmemopen(text, capacity, "w");
  if (!stream) return;
  fputs("its plugins serve oneAPI", stream);
  const char *separator = " ";
  for (size_t i = 0; i < COUNT_OF(releases); i++) {
    if (!releases[i]) continue;
    fprintf(stream, "%s%s", separator, releases[i]->name);
    separator = ", ";
  }
  if (is_second) {
    fprintf(stream, ", one in each process, and this one has %s already", served->name);
  } else if (slice == SLICE_Global) {
    fputs(", and this release is older than 2025.3", stream);
  } else {
    fprintf(stream, ", and this release is another (Unified Runtime %d.%d, %s at entry %td)",
            UR_MAJOR_VERSION(loader.version), UR_MINOR_VERSION(loader.version), getter_names[slice],
            slot_asked_for(slice));
  }
  fclose(stream);
}

// Takes back what the loader has been given, and answers all its calls anew, that for `last` last.
static ur_result_t decline(slice_t last, entry_point_t *table, bool is_second, const void *caller) {
  char reason[256] = "";
  describe_difference(last, is_second, reason, sizeof reason);
  loader.slices[last] = NULL;
  if (loader.release) write_slices(NULL);
  loader.is_declined = true;
  loader.hidden = stand_aside(reason, caller);
  for (slice_t slice = 0; slice < SLICE_COUNT; slice++) {
    if (loader.slices[slice]) pass_on(slice);
  }
  loader.slices[last] = table;
  return pass_on(last);
}

static ur_result_t get_adapter_if_served(uint32_t capacity, ur_adapter_handle_t *out_adapters,
                                         uint32_t *out_count) {
  return loader.release && !loader.is_declined
             ? urAdapterGet(capacity, out_adapters, out_count)
             : stand_aside_get_no_adapter(capacity, out_adapters, out_count);
}

// A loader with one adapter copies each slice at once, so this one cannot wait until the release is
// known. It is the same in all.
static void fill_first_slice(entry_point_t *table) {
  static const entry_point_t first[] = {(entry_point_t)get_adapter_if_served,
                                        (entry_point_t)urAdapterRelease,
                                        (entry_point_t)urAdapterRetain,
                                        (entry_point_t)urAdapterGetLastError,
                                        (entry_point_t)urAdapterGetInfo,
                                        (entry_point_t)urAdapterSetLoggerCallback,
                                        (entry_point_t)urAdapterSetLoggerCallbackLevel};
  memcpy(table, first, sizeof first);
}

static ur_result_t get_slice(slice_t slice, ur_api_version_t version, entry_point_t *table,
                             const void *caller) {
  if (!table) return UR_RESULT_ERROR_INVALID_NULL_POINTER;
  if (slice == SLICE_Adapter || slice == SLICE_Global) memset(&loader, 0, sizeof loader);
  loader.slices[slice] = table;
  loader.version = version;
  if (loader.is_declined) return pass_on(slice);

  const release_t *release = NULL;
  int fitting = 0;
  for (size_t i = 0; i < COUNT_OF(releases); i++) {
    if (!releases[i] || !fits_loader(releases[i])) continue;
    release = releases[i];
    fitting++;
  }
  if (fitting == 0 || (fitting == 1 && !serve(release))) {
    return decline(slice, table, fitting == 1, caller);
  }
  if (slice == SLICE_Adapter) fill_first_slice(table);
  return UR_RESULT_SUCCESS;
}

#define DEFINE_GETTER(name)                                                       \
  __attribute__((visibility("default")))                                          \
  ur_result_t urGet##name##ProcAddrTable(ur_api_version_t version, void *table);  \
  ur_result_t urGet##name##ProcAddrTable(ur_api_version_t version, void *table) { \
    return get_slice(SLICE_##name, version, table, __builtin_return_address(0));  \
  }
SLICES(DEFINE_GETTER)
