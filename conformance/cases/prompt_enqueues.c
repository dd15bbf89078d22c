// No transfer makes its caller wait for earlier work, nor overtakes that, whatever its memory and
// its shape. Some drivers do such work on the calling thread.
#include "support.h"

enum { AREA = 4096 };

typedef struct {
  tac_queue_t *queue;
  uint8_t *to, *from;
  bool is_shared;
} places_t;

// Returns false once `form` is past the last.
static bool enqueue_form(const places_t *places, uint32_t form, tac_event_t **out_event) {
  static const struct {
    size_t offset, pattern_bytes, row_bytes, rows, slices;
  } forms[] = {{0, 0, 1024, 1, 1}, {0, 0, 64, 4, 1}, {1, 0, 13, 3, 1}, {0, 0, 64, 2, 2},
               {1, 0, 13, 2, 2},   {0, 1, 64, 1, 1}, {0, 4, 64, 1, 1}, {0, 1, 40, 6, 1},
               {1, 4, 40, 6, 1},   {0, 8, 64, 1, 1}, {3, 5, 55, 1, 1}};
  if (form == COUNT_OF(forms) && places->is_shared) {
    REQUIRE_OK(tac_queue_prefetch(places->queue, places->to, AREA, NO_WAITS, out_event));
    return true;
  }
  if (form >= COUNT_OF(forms)) return false;
  const __typeof__(*forms) shape = forms[form];
  uint8_t *to = places->to + shape.offset;
  const size_t pitch = shape.rows == 1 ? 0 : 127 + (shape.offset == 0);
  const tac_fill_t fill = {sizeof fill,     0,          to,   "abcdefgh", shape.pattern_bytes,
                           shape.row_bytes, shape.rows, pitch};
  const tac_copy_t copy = {
      sizeof copy, 0,     to, places->from, shape.row_bytes, shape.rows, shape.slices, pitch,
      0,           pitch, 0};
  REQUIRE_OK(shape.pattern_bytes
                 ? tac_queue_fill_strided(places->queue, &fill, NO_WAITS, out_event)
                 : tac_queue_copy_strided(places->queue, &copy, NO_WAITS, out_event));
  return true;
}

// Each form is first behind its gate, since a command that is held back takes the rest with it.
static void check_forms(tac_device_t *device, places_t places) {
  kernel_gate *gate = make_memory(device, TAC_MEMORY_HOST, sizeof *gate);
  const tac_arg_t args[] = {tac_kernels_pointer(gate), tac_kernels_pointer(NULL),
                            TAC_KERNELS_VALUE(uint32_t, 0)};
  const tac_launch_t launch = tac_kernels_launch(suite_kernel(device, "gate"), 1, args, 3);
  // The first run of each has the driver load what it needs.
  for (uint32_t form = 0; enqueue_form(&places, form, NULL); form++) {
    REQUIRE_OK(tac_queue_finish(places.queue));
    *gate = (kernel_gate){0};
    REQUIRE_OK(tac_queue_launch(places.queue, &launch, NO_WAITS, NULL));
    tac_event_t *event = NULL;
    enqueue_form(&places, form, &event);
    const bool waited = __atomic_load_n(&gate->gave_up, __ATOMIC_ACQUIRE);
    const bool overtook = tac_event_wait(1, &event, 100 * MICROSECONDS) != TAC_NOT_READY;
    __atomic_store_n(&gate->open, 1, __ATOMIC_RELEASE);
    REQUIRE_OK(wait_for(keep_event(event)));
    if (waited || overtook) {
      FAIL_CHECK("Form %u %s the kernel before it", form, waited ? "waited for" : "overtook");
      return;
    }
  }
}

DEVICE_CASE(transfers, of_any_kind_and_shape_return_while_a_kernel_runs,
            TAC_CAP_CONCURRENT_HOST_ACCESS) {
  tac_queue_t *queue = make_queue(device, 0);
  tac_memory_kind_t kinds[4];
  const uint32_t count = list_memory_kinds(device, kinds);
  const uint8_t *content = make_pattern(AREA, 1);
  for (uint32_t i = 0; i < count * count; i++) {
    const tac_memory_kind_t to = kinds[i / count];
    const tac_memory_kind_t from = kinds[i % count];
    check_forms(device,
                (places_t){queue, make_memory_with(device, to, content, AREA),
                           make_memory_with(device, from, content, AREA), to == TAC_MEMORY_SHARED});
    if (test_has_failed()) {
      FAIL_CHECK("From kind %d to kind %d", from, to);
      return;
    }
  }
}
