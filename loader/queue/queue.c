#include "queue/queue.h"

#include <stdlib.h>

#include "base/settings.h"
#include "engine/batch.h"
#include "engine/exact.h"
#include "engine/observer.h"
#include "engine/service.h"
#include "queue/lanes.h"
#include "queue/roster.h"
#include "queue/schedule.h"

// TAC_SUBMIT_TIME_DEFAULT if the variable is unset.
static tac_status_t read_default_strategy(tac_submit_time_t *out_strategy) {
  static const char *const words[] = {"", "host-clock", "event-dependency", "secondary-stream"};
  span_t value = setting_get(SETTING_SUBMIT_TIME);
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
    if (setting_is_word(value, words[i])) {
      *out_strategy = (tac_submit_time_t)i;
      return TAC_OK;
    }
  }
  return FAIL(TAC_ERROR_INVALID_ARGUMENT, SETTING_SUBMIT_TIME " is '%.*s'; use %s, %s or %s",
              value.length < 80 ? (int)value.length : 80, value.text, words[1], words[2], words[3]);
}

static tac_status_t read_desc(const tac_device_t *device, const tac_queue_desc_t *desc,
                              tac_queue_desc_t *out_desc) {
  if (desc) {
    CHECK_INPUT(desc);
    *out_desc = *desc;
  }
  TRY(check_flags(out_desc->flags,
                  TAC_QUEUE_OUT_OF_ORDER | TAC_QUEUE_PROFILING | TAC_QUEUE_EXACT_TIMES, "queue"));
  if ((unsigned)out_desc->priority > TAC_PRIORITY_HIGH) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "%d is not a priority", (int)out_desc->priority);
  }
  tac_submit_time_t *strategy = &out_desc->submit_time;
  if ((unsigned)*strategy > TAC_SUBMIT_TIME_SECONDARY_STREAM) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "%d is not a submit time strategy", (int)*strategy);
  }
  bool has_choice = device_has(device, TAC_CAP_DEVICE_SUBMIT_TIME);
  if (*strategy == TAC_SUBMIT_TIME_DEFAULT) {
    TRY(read_default_strategy(strategy));
    if (!has_choice || *strategy == TAC_SUBMIT_TIME_DEFAULT) *strategy = TAC_SUBMIT_TIME_HOST_CLOCK;
  }
  return device_require(device, has_choice || *strategy == TAC_SUBMIT_TIME_HOST_CLOCK,
                        "a submit time other than the host clock's");
}

tac_status_t queue_create(tac_device_t *device, const tac_queue_desc_t *desc, bool is_wrapped,
                          void *wrapped, tac_queue_t **out_queue) {
  static _Atomic uint64_t last_id;
  tac_queue_desc_t checked = {0};
  TRY(read_desc(device, desc, &checked));
  batch_mode_t batch_mode = BATCH_OFF;
  TRY(batch_read_mode(device, &batch_mode));
  TRY(device_open(device));
  TRY(service_start());
  device_clock_prepare(device);
  tac_queue_t *queue = calloc(1, sizeof *queue);
  if (!queue) return OUT_OF_MEMORY("a queue");
  queue->device = device;
  queue->id = ++last_id;
  queue->desc = checked;
  queue->is_wrapped = is_wrapped;
  queue->exact = exact_choose(device, &checked, observer_counts.exact > 0);
  queue->batch_mode = is_wrapped ? BATCH_OFF : batch_mode;
  tac_status_t status = lanes_add(queue);
  if (status == TAC_OK) status = lanes_open(queue, queue->lanes.items[0].lane, wrapped);
  if (status != TAC_OK) {
    lanes_release_all(queue);
    free(queue);
    return status;
  }
  schedule_begin(queue);
  handle_init(&queue->handle, HANDLE_QUEUE, REF_USER + REF_INTERNAL);
  roster_add(queue);
  *out_queue = queue;
  return TAC_OK;
}

void queue_unref(tac_queue_t *queue) {
  if (!handle_unref(&queue->handle, REF_INTERNAL)) return;
  failure_clear(&queue->failure.failure);
  free(queue);
}
