// Statuses, listing and selecting devices, and what a device says of itself.
#include <ctype.h>
#include <time.h>

#include "support.h"

DEVICE_CASE(library, names_its_version_and_statuses, 0) {
  (void)device;
  char version[32];
  snprintf(version, sizeof version, "%d.%d.%d", TAC_VERSION_MAJOR, TAC_VERSION_MINOR,
           TAC_VERSION_PATCH);
  CHECK_STR_EQ(tac_version(), version);
  CHECK_STR_EQ(tac_status_name(TAC_OK), "TAC_OK");
  CHECK_STR_EQ(tac_status_name(TAC_ERROR_LIMIT), "TAC_ERROR_LIMIT");
  for (tac_status_t status = TAC_NOT_READY; status <= TAC_ERROR_FORKED; status++) {
    CHECK_STR_CONTAINS(tac_status_name(status), "TAC_");
    CHECK_NE(strcmp(tac_status_name(status), tac_status_name(status - 1)), 0);
  }
  CHECK(tac_status_name((tac_status_t)9999) != NULL);
}

static void fail_differently(void *unused, uint32_t index) {
  (void)unused, (void)index;
  CHECK_STR_EQ(tac_error_message(), "");
  CHECK_ERROR(tac_queue_flush(NULL), TAC_ERROR_INVALID_HANDLE, "queue");
}

DEVICE_CASE(library, keeps_an_error_message_for_each_thread, 0) {
  tac_kernel_t *kernel = NULL;
  CHECK_STATUS(tac_kernel_create(suite_program(device), "absent_one", &kernel),
               TAC_ERROR_NOT_FOUND);
  run_threads(1, fail_differently, NULL);
  CHECK_STR_CONTAINS(tac_error_message(), "absent_one");
  CHECK_STATUS(tac_queue_flush(NULL), TAC_ERROR_INVALID_HANDLE);
  CHECK_EQ(tac_error_native_code(), 0);
}

static uint64_t raw_clock_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  return (uint64_t)now.tv_sec * SECONDS + (uint64_t)now.tv_nsec;
}

DEVICE_CASE(library, tells_the_time_of_the_raw_monotonic_clock, 0) {
  tac_queue_t *queue = make_queue(device, 0);
  for (int i = 0; i < 1000; i++) {
    uint64_t before = raw_clock_ns();
    uint64_t now = tac_time_now_ns();
    REQUIRE_LE(before, now);
    REQUIRE_LE(now, raw_clock_ns());
  }
  uint64_t before = raw_clock_ns();
  tac_times_t tag = times_of(enqueue_tag(queue, NO_WAITS));
  CHECK_ORDERED(tag, before, raw_clock_ns());
}

static bool is_selected(tac_device_t *device, const char *format, const char *part) {
  char selector[128];
  snprintf(selector, sizeof selector, format, part);
  tac_device_t *devices[256];
  uint32_t count = 0;
  REQUIRE_OK(tac_device_list(selector, COUNT_OF(devices), devices, &count));
  uint32_t found = 0;
  for (uint32_t i = 0; i < count && i < COUNT_OF(devices); i++) found += devices[i] == device;
  CHECK_LE(found, 1);
  return found;
}

DEVICE_CASE(selector, finds_a_device_by_its_id_however_typed, 0) {
  const char *id = device_info(device).id;
  CHECK(find_device(id) == device);
  CHECK(is_selected(device, " %s ;\r\n", id));
  CHECK(is_selected(device, "[%s]", id));
  CHECK(is_selected(device, "\"%s\"", id));
  CHECK(is_selected(device, "%1$s;%1$s", id));
  char *upper = keep_buffer(strdup(id));
  for (char *letter = upper; *letter; letter++) *letter = (char)toupper(*letter);
  CHECK(is_selected(device, "%s", upper));
}

DEVICE_CASE(selector, an_exclusion_wins, 0) {
  CHECK(!is_selected(device, "%1$s;!%1$s", device_info(device).id));
  CHECK(!is_selected(device, "!*:*%s", ""));
}

DEVICE_CASE(selector, picks_by_type, 0) {
  tac_device_info_t info = device_info(device);
  tac_device_t *root = info.parent ? info.parent : device;
  CHECK_EQ(is_selected(root, "%s:cpu", info.backend), info.type == TAC_DEVICE_CPU);
  CHECK_EQ(is_selected(root, "%s:gpu", info.backend), info.type == TAC_DEVICE_GPU);
}

DEVICE_CASE(selector, no_match_is_an_error_only_for_the_best, 0) {
  char selector[64];
  snprintf(selector, sizeof selector, "%s:4321", device_info(device).backend);
  uint32_t count = 7;
  CHECK_OK(tac_device_list(selector, 0, NULL, &count));
  CHECK_EQ(count, 0);
  tac_device_t *best = NULL;
  CHECK_ERROR(tac_device_get_best(selector, &best), TAC_ERROR_NOT_FOUND, selector);
  CHECK_OK(tac_device_get_best(device_info(device).id, &best));
  CHECK(best == device);
}

DEVICE_CASE(selector, a_bad_one_is_explained, 0) {
  static const char *const rows[][2] = {{"level_zero:gpu:0", "level_zero:0"},
                                        {"hip", "hip:*"},
                                        {"level-zero:gpu", "level_zero"},
                                        {"cuda:foo", "foo"},
                                        {"!cuda:*;*:gpu", "last"},
                                        {"cuda:-1", "-1"}};
  for (size_t i = 0; i < COUNT_OF(rows); i++) {
    uint32_t count = 7;
    tac_device_t *best = device;
    const char *selector = rows[i][0];
    const char *part = rows[i][1];
    CHECK_ERROR(tac_device_list(selector, 0, NULL, &count), TAC_ERROR_INVALID_SELECTOR, part);
    CHECK_ERROR(tac_device_get_best(selector, &best), TAC_ERROR_INVALID_SELECTOR, part);
    CHECK_ERROR(tac_device_list_unavailable(selector, 0, sizeof(tac_unavailable_t), NULL, &count),
                TAC_ERROR_INVALID_SELECTOR, part);
    CHECK(count == 7 && best == device);
  }
}

DEVICE_CASE(devices, a_list_is_cut_to_its_capacity_and_the_best_is_a_gpu, 0) {
  uint32_t count = 0;
  uint32_t count_again = 0;
  REQUIRE_OK(tac_device_list(NULL, 0, NULL, &count));
  tac_device_t **devices = make_buffer((count + 1) * sizeof *devices);
  REQUIRE_OK(tac_device_list(NULL, count - 1, devices, &count_again));
  CHECK_EQ(count_again, count);
  CHECK(devices[count - 1] == NULL);
  REQUIRE_OK(tac_device_list(NULL, count + 1, devices, &count_again));
  CHECK(devices[count - 1] != NULL && devices[count] == NULL);
  tac_device_t *best = NULL;
  REQUIRE_OK(tac_device_get_best(NULL, &best));
  if (device_info(device).type == TAC_DEVICE_GPU) CHECK_EQ(device_info(best).type, TAC_DEVICE_GPU);
  CHECK(best == devices[0] || device_info(best).type == TAC_DEVICE_GPU);
}

DEVICE_CASE(devices, what_is_unavailable_has_a_reason, 0) {
  tac_unavailable_t items[32];
  uint32_t count = 0;
  const char *id = device_info(device).id;
  CHECK_ERROR(tac_device_list_unavailable(id, 1, sizeof *items - 1, items, &count),
              TAC_ERROR_INVALID_ARGUMENT, "stride");
  REQUIRE_OK(tac_device_list_unavailable(NULL, COUNT_OF(items), sizeof *items, items, &count));
  for (uint32_t i = 0; i < count && i < COUNT_OF(items); i++)
    CHECK(*items[i].backend && *items[i].reason);
}

DEVICE_CASE(devices, describe_themselves, 0) {
  tac_device_info_t info = device_info(device);
  const char *strings[] = {info.id,
                           info.backend,
                           info.name,
                           info.vendor,
                           info.architecture,
                           info.device_version,
                           info.driver_version,
                           info.extensions,
                           info.platform_name,
                           info.platform_vendor,
                           info.platform_version,
                           info.pci_address};
  for (size_t i = 0; i < COUNT_OF(strings); i++) REQUIRE(strings[i] != NULL);
  CHECK(*info.name != '\0');
  CHECK(strncmp(info.id, info.backend, strlen(info.backend)) == 0);
  CHECK(info.type >= TAC_DEVICE_CPU && info.type <= TAC_DEVICE_OTHER);
  CHECK_EQ(info.parent != NULL, strchr(info.id, '.') != NULL);
  CHECK(info.name == device_info(device).name);
}

DEVICE_CASE(devices, have_limits_that_agree, 0) {
  tac_device_info_t info = device_info(device);
  CHECK_LT(0, info.compute_units);
  CHECK_LT(0, info.max_allocation_bytes);
  CHECK_LE(info.max_allocation_bytes, info.memory_bytes);
  CHECK_LE(KERNEL_FIXED_SIZE, info.max_group_size);
  CHECK_EQ(__builtin_popcount(info.allocation_alignment), 1);
  CHECK_NE(info.image_formats, 0);
  for (int d = 0; d < 3; d++) CHECK_LT(0, info.max_group_extent[d]);
  for (size_t i = 1; i < COUNT_OF(info.sub_group_sizes) && info.sub_group_sizes[i]; i++) {
    CHECK_LT(info.sub_group_sizes[i - 1], info.sub_group_sizes[i]);
  }
  if (device_has(device, TAC_CAP_CONCURRENT_HOST_ACCESS))
    CHECK(device_has(device, TAC_CAP_HOST_MEMORY));
}

DEVICE_CASE(devices, a_stronger_order_or_wider_scope_implies_the_weaker, 0) {
  tac_device_info_t info = device_info(device);
  const uint32_t orders[] = {info.atomic_orders, info.fence_orders};
  const uint32_t scopes[] = {info.atomic_scopes, info.fence_scopes};
  for (int i = 0; i < 2; i++) {
    CHECK(orders[i] & TAC_ORDER_RELAXED);
    CHECK(scopes[i] & TAC_SCOPE_WORK_GROUP);
    // Only a run of ones from the lowest bit shares no bit with its successor.
    CHECK_EQ(orders[i] & (orders[i] + 1), 0);
    CHECK_EQ(scopes[i] & (scopes[i] + 1), 0);
  }
}

DEVICE_CASE(devices, tell_their_free_memory_or_say_that_they_cannot, 0) {
  uint64_t bytes = 0;
  tac_status_t status = tac_device_get_free_memory(device, &bytes);
  if (status != TAC_OK) {
    CHECK_ERROR(status, TAC_ERROR_UNSUPPORTED, "memory");
    return;
  }
  CHECK_LT(0, bytes);
  CHECK_LE(bytes, device_info(device).memory_bytes);
}

DEVICE_CASE(devices, calibrate_their_clock, 0) {
  tac_clock_info_t first = {.struct_size = sizeof first};
  tac_clock_info_t second = first;
  REQUIRE_OK(tac_device_get_clock(device, &first));
  REQUIRE_OK(tac_device_get_clock(device, &second));
  CHECK_LE(first.calibration_count, second.calibration_count);
  CHECK_LT(second.uncertainty_ns, SECONDS);
  // No crystal is a tenth of a percent off, but a tick rounded to whole nanoseconds is.
  CHECK_LE(llabs(second.drift_ppb), second.drift_uncertainty_ppb + 1000000);
}

GATED_CASE(devices, a_marker_waits_for_every_queue, 0) {
  for (int held = 0; held < 2; held++) {
    uint32_t *words = make_words(device, 2);
    gate_t *gate = make_gate(device, gate_kind);
    tac_queue_t *queues[2];
    queues[0] = make_queue(device, TAC_QUEUE_OUT_OF_ORDER);
    queues[1] = make_queue(device, 0);
    launch_gated_store(queues[held], gate, words, 42, NULL);
    REQUIRE_OK(launch_update(queues[1 - held], words + 1, 5, NO_WAITS, NULL));
    tac_event_t *marker = NULL;
    REQUIRE_OK(tac_device_marker(device, &marker));
    CHECK_PENDING(keep_event(marker));
    gate_open(gate);
    REQUIRE_OK(wait_for(marker));
    CHECK_BYTES(device, words, ((uint32_t[]){42, 5}), 8);
  }
}

DEVICE_CASE(devices, trimming_waits_and_leaves_all_usable, 0) {
  tac_queue_t *queue = make_queue(device, TAC_QUEUE_PROFILING);
  tac_event_t *spin = enqueue_spin(queue, 2 * MILLISECONDS, NO_WAITS);
  REQUIRE_OK(tac_device_trim(device));
  CHECK_OK(tac_event_query(spin));
  tac_times_t later = times_of(enqueue_tag(queue, AFTER(spin)));
  CHECK_FOLLOWS(later, times_of(spin), true);
}
