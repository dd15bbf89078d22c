// Right times from drivers with wrong clocks and stamps.
#include "fixture.h"

#define HOUR_NS INT64_C(3600000000000)

// A wrong clock or stamp would be put in order by a shift, so the shift is what gives it away.
static void check_follows(const tac_times_t *times, uint64_t before_ns, uint64_t earlier_end_ns) {
  CHECK_LE(before_ns, times->submit_ns);
  CHECK_LE(times->submit_ns, times->start_ns);
  CHECK_LE(earlier_end_ns, times->start_ns);
  CHECK_LE(times->start_ns, times->end_ns);
  CHECK_LE(times->end_ns, tac_time_now_ns());
  CHECK_LE(times->shift_ns, times->uncertainty_ns);
  CHECK_LT(times->uncertainty_ns, 500000000);
}

// A tag, a kernel, and then each command that does nothing: behind the kernel, and waiting for it
// from another queue.
static void check_timeline(const fixture_t *fixture, uint32_t flags) {
  const tac_queue_desc_t desc = {.struct_size = sizeof desc, .flags = flags | TAC_QUEUE_PROFILING};
  tac_queue_t *queue = NULL;
  REQUIRE_OK(tac_queue_create(fixture->device, &desc, &queue));
  uint64_t before_ns = tac_time_now_ns();
  tac_event_t *first = NULL;
  tac_event_t *later[5] = {0};
  REQUIRE_OK(tac_queue_tag(queue, 0, NULL, &first));
  tac_event_t *kernel = fixture_spin(fixture, queue);
  REQUIRE_OK(tac_queue_tag(queue, 0, NULL, &later[0]));
  REQUIRE_OK(tac_queue_marker(queue, 0, NULL, &later[1]));
  REQUIRE_OK(tac_queue_barrier(queue, 0, NULL, &later[2]));
  REQUIRE_OK(tac_queue_marker(fixture->queue, 1, &kernel, &later[3]));
  REQUIRE_OK(tac_queue_barrier(fixture->queue, 1, &kernel, &later[4]));

  tac_times_t tag = fixture_take_times(first);
  tac_times_t work = fixture_take_times(kernel);
  check_follows(&tag, before_ns, 0);
  check_follows(&work, before_ns, tag.end_ns);
  CHECK_LT(100000, work.end_ns - work.start_ns);
  for (size_t i = 0; i < sizeof later / sizeof *later; i++) {
    tac_times_t times = fixture_take_times(later[i]);
    check_follows(&times, before_ns, work.end_ns);
    CHECK_EQ(times.start_ns, times.end_ns);
  }
  REQUIRE_OK(tac_queue_release(queue));
}

static const fixture_t *check_timelines(void) {
  const fixture_t *fixture = fixture_open();
  check_timeline(fixture, 0);
  check_timeline(fixture, TAC_QUEUE_OUT_OF_ORDER);
  return fixture;
}

static void calibrate(const fixture_t *fixture) {
  tac_clock_info_t clock = {.struct_size = sizeof clock};
  REQUIRE_OK(tac_device_get_clock(fixture->device, &clock));
}

TEST_CASE(times, with_zero_marker_stamps) {
  layer.markers = MARKERS_ZERO;
  check_timelines();
}

TEST_CASE(times, with_stale_marker_stamps) {
  layer.markers = MARKERS_STALE;
  check_timelines();
}

TEST_CASE(times, with_early_marker_stamps) {
  layer.markers = MARKERS_EARLY;
  check_timelines();
}

TEST_CASE(times, on_a_clock_of_the_drivers_own) {
  layer.timer = TIMER_FAILS;
  layer.clock_offset_ns = 500000 * HOUR_NS;
  check_timelines();
}

TEST_CASE(times, on_such_a_clock_with_no_queued_stamp) {
  layer.timer = TIMER_FAILS;
  layer.clock_offset_ns = HOUR_NS;
  layer.no_queued_stamp = true;
  check_timelines();
}

TEST_CASE(times, come_from_a_timer_that_works) {
  layer.timer = TIMER_RIGHT;
  layer.clock_offset_ns = HOUR_NS;
  const fixture_t *fixture = check_timelines();
  long reads = layer.timer_reads;
  calibrate(fixture);
  CHECK_LT(reads, layer.timer_reads);
}

TEST_CASE(times, ignore_a_timer_on_another_clock) {
  layer.timer = TIMER_ANOTHER_CLOCK;
  layer.clock_offset_ns = HOUR_NS;
  const fixture_t *fixture = check_timelines();
  long reads = layer.timer_reads;
  calibrate(fixture);
  CHECK_LT(0, reads);
  CHECK_EQ(layer.timer_reads, reads);
}

TEST_CASE(times, that_were_never_written_are_unavailable) {
  const fixture_t *fixture = fixture_open();
  layer.kernel_stamps_unwritten = true;
  tac_event_t *event = fixture_spin(fixture, fixture->queue);
  tac_times_t times = {.struct_size = sizeof times};
  REQUIRE_OK(tac_event_wait(1, &event, FIXTURE_PATIENCE_NS));
  CHECK_EQ(tac_event_get_times(event, &times), TAC_ERROR_UNAVAILABLE);
  REQUIRE_OK(tac_event_release(event));
  layer.kernel_stamps_unwritten = false;
  check_timeline(fixture, 0);
}

TEST_CASE(times, of_a_start_before_submit_are_shifted_and_say_so) {
  const fixture_t *fixture = fixture_open();
  const int64_t early_ns = 2000000000;
  fixture_take_times(fixture_spin(fixture, fixture->queue));
  layer.kernel_offset_ns = -early_ns;
  uint64_t before_ns = tac_time_now_ns();
  tac_event_t *event = fixture_spin(fixture, fixture->queue);
  void *native = NULL;
  cl_ulong start = 0;
  cl_ulong end = 0;
  REQUIRE_OK(tac_event_get_native(event, &native));
  REQUIRE_OK(tac_event_wait(1, &event, FIXTURE_PATIENCE_NS));
  clGetEventProfilingInfo(native, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
  clGetEventProfilingInfo(native, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);

  tac_times_t times = fixture_take_times(event);
  uint64_t elapsed_ns = tac_time_now_ns() - before_ns;
  uint64_t duration_ns = times.end_ns - times.start_ns;
  CHECK_LE(times.submit_ns, times.start_ns);
  CHECK_LE(early_ns, times.shift_ns + elapsed_ns + times.uncertainty_ns);
  CHECK_LE((end - start) * 99, duration_ns * 100);
  CHECK_LE(duration_ns * 100, (end - start) * 101);
}

TEST_CASE(times, of_a_copy_span_all_its_pieces_and_are_exact) {
  enum { ROWS = 200 };
  const fixture_t *fixture = fixture_open();
  static char rows[2][2 * ROWS];
  const tac_copy_t copy = {.struct_size = sizeof copy,
                           .destination = rows[0],
                           .source = rows[1],
                           .row_bytes = 1,
                           .rows = ROWS,
                           .slices = 1,
                           .destination_row_pitch = 2};
  tac_event_t *event = NULL;
  void *last = NULL;
  cl_ulong start = 0;
  cl_ulong end = 0;
  REQUIRE_OK(tac_queue_copy_strided(fixture->queue, &copy, 0, NULL, &event));
  REQUIRE_OK(tac_event_wait(1, &event, FIXTURE_PATIENCE_NS));
  REQUIRE_OK(tac_event_get_native(event, &last));
  clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
  clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
  tac_times_t times = fixture_take_times(event);
  CHECK_LT(end - start + 10UL * ROWS, times.end_ns - times.start_ns);
  CHECK_EQ(times.kind, TAC_TIME_EXACT);
  CHECK_EQ(fixture_take_times(fixture_spin(fixture, fixture->queue)).kind, TAC_TIME_EXACT);
}

TEST_CASE(times, of_nvidias_driver_are_not_called_exact) {
  LAYER_ANSWER(CL_DEVICE_VENDOR_ID, cl_uint, 0x10de);
  tac_device_info_t info;
  CHECK_EQ(tac_device_check_exact_times(fixture_device(&info)), TAC_ERROR_UNAVAILABLE);
}
