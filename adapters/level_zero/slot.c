#include "slot.h"

#include <stdlib.h>

// A place on a trail: a slot's own, or one that trail_keep() allocated.
typedef struct step {
  slot_t *slot;
  bool is_listed;
  bool holds_reference;
  TAILQ_ENTRY(step) link;
} step_t;

struct slot {
  seat_t seat;  // Without a pool if it is wrapped.
  tac_adapter_device_t *device;
  bool timed;
  bool armed;
  atomic_bool has_answered;  // The driver has called it complete.
  atomic_uint references;
  trail_t *trail;  // From when it is armed until it is renewed.
  step_t step;
};

struct trail {
  atomic_uint references;  // Its list, and the slots that name it.
  bool is_borrowed;
  // Held for reading around a driver call on one of its events, so that the list stays meanwhile.
  // It guards `is_closed`, and is taken first.
  pthread_rwlock_t list_lock;
  bool is_closed;
  pthread_mutex_t lock;  // Guards these two, and the steps.
  TAILQ_HEAD(, step) steps;
  size_t held_count;  // Of the steps that hold a reference.
};

static void trail_release(trail_t *trail) {
  if (--trail->references > 0) return;
  pthread_rwlock_destroy(&trail->list_lock);
  pthread_mutex_destroy(&trail->lock);
  free(trail);
}

// These two need the trail's lock.
static void list_step(trail_t *trail, step_t *step) {
  TAILQ_INSERT_TAIL(&trail->steps, step, link);
  step->is_listed = true;
  trail->held_count += step->holds_reference;
}

static void unlist_step(trail_t *trail, step_t *step) {
  if (!step->is_listed) return;
  TAILQ_REMOVE(&trail->steps, step, link);
  trail->held_count -= step->holds_reference;
  step->is_listed = step->holds_reference = false;
}

static void leave_trail(slot_t *slot) {
  pthread_mutex_lock(&slot->trail->lock);
  unlist_step(slot->trail, &slot->step);
  pthread_mutex_unlock(&slot->trail->lock);
}

tac_status_t slot_wrap(ze_event_handle_t handle, slot_t **out_slot) {
  slot_t *slot = malloc(sizeof *slot);
  if (!slot) return ADAPTER_OUT_OF_MEMORY("an event");
  *slot = (slot_t){.seat.handle = handle, .references = 1, .step.slot = slot};
  *out_slot = slot;
  return TAC_OK;
}

tac_status_t slot_acquire(tac_adapter_device_t *device, bool timed, slot_t **out_slot) {
  slot_t *slot = NULL;
  TRY(slot_wrap(NULL, &slot));
  slot->device = device;
  slot->timed = timed;
  const tac_status_t status = seat_take(device, timed, &slot->seat);
  if (status != TAC_OK) {
    free(slot);
    return status;
  }
  *out_slot = slot;
  return TAC_OK;
}

void slot_release(slot_t *slot) {
  if (!slot || --slot->references > 0) return;
  if (slot->trail) {
    leave_trail(slot);
    trail_release(slot->trail);
  }
  if (slot->seat.pool) seat_leave(slot->seat);
  free(slot);
}

ze_event_handle_t slot_handle(const slot_t *slot) {
  return slot ? slot->seat.handle : NULL;
}

void *slot_scratch(const slot_t *slot) {
  return seat_scratch(slot->seat);
}

void slot_arm(slot_t *slot, trail_t *trail) {
  slot->armed = true;
  slot->trail = trail;
  if (!trail) return;
  trail->references++;
  pthread_mutex_lock(&trail->lock);
  list_step(trail, &slot->step);
  pthread_mutex_unlock(&trail->lock);
}

bool slot_is_armed(const slot_t *slot) {
  return slot && slot->armed;
}

// False, with nothing held, if the slot's list is gone. Follow true with let_list_go().
static bool hold_list(const slot_t *slot) {
  if (!slot->trail) return true;
  pthread_rwlock_rdlock(&slot->trail->list_lock);
  if (!slot->trail->is_closed) return true;
  pthread_rwlock_unlock(&slot->trail->list_lock);
  return false;
}

static void let_list_go(const slot_t *slot) {
  if (slot->trail) pthread_rwlock_unlock(&slot->trail->list_lock);
}

static tac_status_t replace(slot_t **slot) {
  slot_t *old = *slot;
  TRY(slot_acquire(old->device, old->timed, slot));
  slot_release(old);
  return TAC_OK;
}

// The native event is reset if its list is known to be there, and is else made anew.
static tac_status_t clear_event(slot_t *slot, const trail_t *next) {
  const trail_t *trail = slot->trail;
  const bool may_be_gone = trail && trail->is_borrowed && trail != next;
  const bool has_list = !may_be_gone && slot->seat.handle && hold_list(slot);
  if (trail) leave_trail(slot);
  if (!has_list) return seat_refresh(&slot->seat);
  const tac_status_t status = CALL(zeEventHostReset, slot->seat.handle);
  let_list_go(slot);
  return status;
}

tac_status_t slot_renew(slot_t **slot, const trail_t *next) {
  slot_t *used = *slot;
  if (!used->armed && used->seat.handle) return TAC_OK;
  if (used->references > 1) return replace(slot);
  const tac_status_t status = clear_event(used, next);
  if (status != TAC_OK && used->seat.handle) return status;
  if (used->trail) trail_release(used->trail);
  used->trail = NULL;
  used->armed = false;
  used->has_answered = false;
  return status;
}

// Unlike zeEventQueryStatus, a wait of no time also has Intel's driver write out a kernel's printf.
static ze_result_t ask(slot_t *slot, uint64_t timeout_ns) {
  const ze_result_t result = driver.zeEventHostSynchronize(slot->seat.handle, timeout_ns);
  if (result == ZE_RESULT_SUCCESS) slot->has_answered = true;
  return result;
}

typedef enum {
  PASS_ENDED,    // The steps are known to have ended. The driver gets to see that.
  PASS_UNASKED,  // The same, but the driver must not be asked.
  PASS_IF_ENDED  // Stop at the first that is not seen to have ended.
} pass_t;

// Takes the first step off the trail, unless `last` is off it already. Returns whether it did.
static bool pass_step(trail_t *trail, const step_t *last, pass_t how) {
  pthread_mutex_lock(&trail->lock);
  step_t *step = last && !last->is_listed ? NULL : TAILQ_FIRST(&trail->steps);
  slot_t *slot = step ? step->slot : NULL;
  const bool is_own = step && step == &slot->step;
  if (is_own && how != PASS_UNASKED && !slot->has_answered) ask(slot, 0);
  const bool passes = step && (how != PASS_IF_ENDED || (is_own && slot->has_answered));
  const bool releases = passes && step->holds_reference;
  if (passes) unlist_step(trail, step);
  pthread_mutex_unlock(&trail->lock);
  if (passes && !is_own) free(step);
  if (releases) slot_release(slot);
  return passes;
}

static void pass_steps(trail_t *trail, const step_t *last, pass_t how) {
  while (pass_step(trail, last, how)) continue;
}

// Most steps can wait until their slot is renewed, or the trail closed.
static bool is_urgent(trail_t *trail) {
  pthread_mutex_lock(&trail->lock);
  const bool urgent = trail->is_borrowed || trail->held_count > 0;
  pthread_mutex_unlock(&trail->lock);
  return urgent;
}

static ze_result_t wait_for(slot_t *slot, uint64_t timeout_ns) {
  if (!hold_list(slot)) {
    return slot->has_answered || !device_is_lost(slot->device) ? ZE_RESULT_SUCCESS
                                                               : ZE_RESULT_ERROR_DEVICE_LOST;
  }
  const ze_result_t result = ask(slot, timeout_ns);
  let_list_go(slot);
  if (result == ZE_RESULT_SUCCESS && slot->trail && is_urgent(slot->trail)) {
    pass_steps(slot->trail, &slot->step, PASS_ENDED);
  }
  return result;
}

tac_status_t slot_wait(slot_t *slot, uint64_t timeout_ns) {
  return driver_check_wait("zeEventHostSynchronize", wait_for(slot, timeout_ns));
}

tac_status_t slot_read_stamps(const slot_t *slot, ze_kernel_timestamp_result_t *out_stamps) {
  const bool has_list = hold_list(slot);
  if (!has_list && !slot->has_answered) return TAC_OK;
  const ze_result_t result = driver.zeEventQueryKernelTimestamp(slot->seat.handle, out_stamps);
  if (has_list) let_list_go(slot);
  return driver_check_wait("zeEventQueryKernelTimestamp", result);
}

tac_status_t trail_open(bool is_borrowed, trail_t **out_trail) {
  trail_t *trail = malloc(sizeof *trail);
  if (!trail) return ADAPTER_OUT_OF_MEMORY("a command list");
  *trail = (trail_t){.references = 1, .is_borrowed = is_borrowed};
  pthread_rwlock_init(&trail->list_lock, NULL);
  pthread_mutex_init(&trail->lock, NULL);
  TAILQ_INIT(&trail->steps);
  *out_trail = trail;
  return TAC_OK;
}

void trail_close(trail_t *trail) {
  if (!trail) return;
  pthread_rwlock_wrlock(&trail->list_lock);
  pass_steps(trail, NULL, trail->is_borrowed ? PASS_UNASKED : PASS_ENDED);
  trail->is_closed = true;
  pthread_rwlock_unlock(&trail->list_lock);
  trail_release(trail);
}

void trail_sweep(trail_t *trail) {
  if (is_urgent(trail)) pass_steps(trail, NULL, PASS_ENDED);
}

void trail_watch(slot_t *slot) {
  trail_t *trail = slot->trail;
  pthread_mutex_lock(&trail->lock);
  slot->references++;
  slot->step.holds_reference = true;
  trail->held_count++;
  pthread_mutex_unlock(&trail->lock);
  // Or a program that never waits would pile them up.
  pass_steps(trail, &slot->step, PASS_IF_ENDED);
}

bool trail_keep(trail_t *trail, slot_t *slot) {
  step_t *step = malloc(sizeof *step);
  if (!step) return false;
  *step = (step_t){.slot = slot, .holds_reference = true};
  slot->references++;
  pthread_mutex_lock(&trail->lock);
  list_step(trail, step);
  pthread_mutex_unlock(&trail->lock);
  return true;
}
