#include "engine/attention.h"

static attention_t *_Atomic arrivals;  // Lanes that became active since the last visit.
static attention_t *attended;          // The others. Only the service uses it.
static _Atomic uint32_t hurry_count;
static job_t *_Atomic service;
static atomic_bool is_serving;

void attention_set_service(job_t *job) {
  service = job;
}

void attention_hurry(void) {
  hurry_count++;
  if (is_serving) process_wake(&hurry_count);
}

OUT_OF_LINE void attention_activate(attention_t *attention) {
  if (atomic_exchange(&attention->level, ATTENTION_FULL) != ATTENTION_NONE) return;
  attention->next = arrivals;
  while (!atomic_compare_exchange_weak(&arrivals, &attention->next, attention)) continue;
  if (!atomic_exchange(&is_serving, true)) {
    worker_post(service);
  } else if (attention->watchers > 0) {
    attention_hurry();
  }
}

static void keep(attention_t *attention) {
  attention->next = attended;
  attended = attention;
}

bool attention_visit_all(bool (*visit)(attention_t *attention, void *context), void *context) {
  attention_t *lists[] = {attended, atomic_exchange(&arrivals, NULL)};
  attended = NULL;
  for (size_t i = 0; i < COUNT_OF(lists); i++) {
    while (lists[i]) {
      attention_t *attention = lists[i];
      lists[i] = attention->next;
      uint32_t level = attention->level;
      bool has_dropped = !visit(attention, context) &&
                         atomic_compare_exchange_strong(&attention->level, &level, level - 1);
      if (!has_dropped || level == ATTENTION_FULL) keep(attention);
    }
  }
  return attended != NULL;
}

uint32_t attention_hurry_count(void) {
  return hurry_count;
}

void attention_sleep(uint32_t count, uint64_t duration_ns) {
  process_sleep_on(&hurry_count, count, duration_ns);
}

bool attention_try_to_rest(void) {
  is_serving = false;
  return !arrivals || atomic_exchange(&is_serving, true);
}
