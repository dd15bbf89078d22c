#include "ledger.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/macros.h"

enum {
  RECORD_BYTES = 288,  // A kernel's has 216 in CUPTI 13.0. With more, a buffer just holds fewer.
  SHARED_RECORDS = 192,
  FEW_RECORDS = 8,
  // A lane shares buffers after so many commands in a row. That doubles whenever it was a mistake.
  FIRST_STREAK = 64,
  LONGEST_STREAK = 1 << 14,
  CALL_BUCKETS = 1 << 14,
};

typedef struct buffer {
  TAILQ_ENTRY(buffer) lent, unread;
  uint64_t number;
  uint32_t most_records;
  uint32_t read_count;  // Its first records, which have been read in place,
  void *cursor;         // and the last of those.
  alignas(16) uint8_t data[];
} buffer_t;

struct exact_ticket {
  atomic_uint references;  // Its commands', and one for each of its open calls.
  uint32_t launches;
  uint32_t device;
  uint32_t calls, open_calls;  // An open one's records may not all have been read.
  uint32_t records;
  bool has_buffer, is_whole;
  uint64_t submit_ns;
  uint64_t first_look_ns, last_look_ns;  // That saw no record of it at all.
  raw_span_t spans[];  // Of its launches in order, or one round all its transfers.
};

typedef struct call {
  struct call *newer, *next_in_bucket;
  uint32_t id;
  pid_t thread;
  uint64_t submit_ns;
  uint64_t last_number;  // Of the buffers that may have its records.
  exact_ticket_t *ticket;
} call_t;

// Guards all that follows, and the tickets. No other lock is taken under it, nor CUPTI's.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, buffer) lent = TAILQ_HEAD_INITIALIZER(lent);
static TAILQ_HEAD(, buffer) unread = TAILQ_HEAD_INITIALIZER(unread);  // Those not wholly read.
static uint64_t buffer_count;
static buffer_t *spares[16];
static size_t spare_count;
static struct {
  bool has_lanes;
  const void *lane;  // The last to submit.
  uint32_t streak, wanted_streak;
  buffer_t *buffer;    // The newest, if that is shared and still lent.
  bool was_cut_short;  // The last was flushed nearly empty, as when each launch is waited for.
} sharing = {.wanted_streak = FIRST_STREAK};
static call_t *oldest_call, *newest_call;
static call_t *calls[CALL_BUCKETS];
static bool keeps_others;
static size_t others_calls;
static activities_t others;

static _Thread_local struct {
  exact_ticket_t *ticket;
  call_t *call;
  unsigned depth;  // A driver call may make others.
  pid_t id;
} thread;

static bool has_times(const activity_t *activity) {
  return activity->span.start != 0 && activity->span.end >= activity->span.start;
}

// ---- Tickets ----

exact_ticket_t *ledger_begin(uint32_t launches) {
  exact_ticket_t *ticket = calloc(1, sizeof *ticket + MAX(launches, 1) * sizeof(raw_span_t));
  if (!ticket) return NULL;
  ticket->launches = launches;
  ticket->references = MAX(launches, 1);
  return thread.ticket = ticket;
}

void ledger_end(void) {
  thread.ticket = NULL;
}

void ledger_retain(exact_ticket_t *ticket) {
  ticket->references++;
}

void ledger_release(exact_ticket_t *ticket) {
  if (--ticket->references == 0) free(ticket);
}

// Launches run one after another, so their starts give their order, whichever buffers they were in.
static void add_to_ticket(exact_ticket_t *ticket, const activity_t *activity) {
  raw_span_t span = has_times(activity) ? activity->span : (raw_span_t){0};
  raw_span_t *spans = ticket->spans;
  ticket->device = activity->device;
  uint32_t at = ticket->records++;
  if (at < ticket->launches) {
    for (; at > 0 && span.start && spans[at - 1].start > span.start; at--)
      spans[at] = spans[at - 1];
    spans[at] = span;
    ticket->is_whole = ticket->records == ticket->launches;
  } else if (ticket->launches == 0 && span.end) {
    *spans = (raw_span_t){spans->end ? MIN(spans->start, span.start) : span.start,
                          MAX(spans->end, span.end)};
  }
}

exact_state_t ledger_read(exact_ticket_t *ticket, uint32_t index, ticket_entry_t *out_entry) {
  pthread_mutex_lock(&lock);
  bool is_final = ticket->is_whole || ticket->open_calls == 0;
  // With one missing, it is not known which is whose.
  bool lacks_any = ticket->records < ticket->launches;
  *out_entry = (ticket_entry_t){ticket->spans[index], ticket->device, ticket->submit_ns,
                                lacks_any && ticket->records == 0,
                                ticket->last_look_ns - ticket->first_look_ns};
  pthread_mutex_unlock(&lock);
  if (!is_final) return EXACT_PENDING;
  return out_entry->span.end && !lacks_any ? EXACT_KNOWN : EXACT_LOST;
}

// ---- Sharing buffers ----

static bool may_share(void) {
  return !sharing.has_lanes || sharing.streak >= sharing.wanted_streak;
}

static void count_streak(const void *lane, uint32_t commands) {
  if (lane != sharing.lane) {
    if (lane && sharing.has_lanes && may_share())
      sharing.wanted_streak = MIN(2 * sharing.wanted_streak, LONGEST_STREAK);
    sharing.lane = lane;
    sharing.streak = 0;
  }
  sharing.streak = MIN(sharing.streak + commands, LONGEST_STREAK);
}

void ledger_note_lane(const void *lane, uint32_t commands) {
  pthread_mutex_lock(&lock);
  count_streak(lane, commands);
  sharing.has_lanes = true;
  pthread_mutex_unlock(&lock);
}

bool ledger_has_lanes(void) {
  pthread_mutex_lock(&lock);
  bool has_any = sharing.has_lanes;
  pthread_mutex_unlock(&lock);
  return has_any;
}

bool ledger_must_use_up_buffer(void) {
  pthread_mutex_lock(&lock);
  bool must = sharing.buffer && !may_share();
  pthread_mutex_unlock(&lock);
  return must;
}

// ---- Calls ----

static call_t *find_call(uint32_t id) {
  call_t *call = calls[id % CALL_BUCKETS];
  while (call && call->id != id) call = call->next_in_bucket;
  return call;
}

static void forget_finished_calls(void) {
  uint64_t first_unread = TAILQ_EMPTY(&unread) ? buffer_count + 1 : TAILQ_FIRST(&unread)->number;
  while (oldest_call && oldest_call->last_number < first_unread) {
    call_t *call = oldest_call;
    oldest_call = call->newer;
    call_t **link = &calls[call->id % CALL_BUCKETS];
    while (*link != call) link = &(*link)->next_in_bucket;
    *link = call->next_in_bucket;
    if (call->ticket) {
      call->ticket->open_calls--;
      ledger_release(call->ticket);
    } else {
      others_calls--;
    }
    free(call);
  }
}

void ledger_enter_call(uint32_t call_id) {
  exact_ticket_t *ticket = thread.ticket;
  call_t *call = thread.depth++ == 0 ? malloc(sizeof *call) : NULL;
  if (!call) return;
  if (!thread.id) thread.id = gettid();
  *call = (call_t){.id = call_id,
                   .thread = thread.id,
                   .submit_ns = host_now_ns(),
                   .last_number = UINT64_MAX,
                   .ticket = ticket};
  thread.call = call;
  pthread_mutex_lock(&lock);
  call->next_in_bucket = calls[call_id % CALL_BUCKETS];
  calls[call_id % CALL_BUCKETS] = call;
  *(oldest_call ? &newest_call->newer : &oldest_call) = call;
  newest_call = call;
  if (ticket) {
    if (ticket->calls++ == 0) ticket->submit_ns = call->submit_ns;
    ticket->open_calls++;
    ticket->references++;
  } else {
    others_calls++;
    count_streak(&others, 0);
  }
  pthread_mutex_unlock(&lock);
}

void ledger_leave_call(void) {
  if (thread.depth == 0 || --thread.depth > 0 || !thread.call) return;
  pthread_mutex_lock(&lock);
  thread.call->last_number = buffer_count;
  forget_finished_calls();
  pthread_mutex_unlock(&lock);
  thread.call = NULL;
}

// ---- The work of others ----

static bool reserve(activities_t *list, size_t more) {
  if (list->count + more <= list->capacity) return true;
  size_t capacity = 2 * (list->count + more);
  activity_t *items = realloc(list->items, capacity * sizeof *items);
  if (items) *list = (activities_t){items, list->count, capacity};
  return items;
}

void ledger_keep_others(void) {
  pthread_mutex_lock(&lock);
  keeps_others = true;
  pthread_mutex_unlock(&lock);
}

bool ledger_has_others(void) {
  pthread_mutex_lock(&lock);
  bool has_any = others_calls > 0 || others.count > 0;
  pthread_mutex_unlock(&lock);
  return has_any;
}

void ledger_take_others(activities_t *list) {
  pthread_mutex_lock(&lock);
  if (others.count > 0 && reserve(list, others.count)) {
    memcpy(list->items + list->count, others.items, others.count * sizeof *others.items);
    list->count += others.count;
    others.count = 0;
  }
  pthread_mutex_unlock(&lock);
}

// ---- Buffers ----

// Large ones are kept, since malloc would return their pages and fault them in again each time.
static buffer_t *make_buffer(uint32_t records) {
  if (records == SHARED_RECORDS && spare_count > 0) return spares[--spare_count];
  return calloc(1, sizeof(buffer_t) + (size_t)records * RECORD_BYTES);
}

static void discard_buffer(buffer_t *buffer) {
  if (buffer->most_records == SHARED_RECORDS && spare_count < COUNT_OF(spares)) {
    spares[spare_count++] =
        memset(buffer, 0, sizeof *buffer + (size_t)SHARED_RECORDS * RECORD_BYTES);
  } else {
    free(buffer);
  }
}

void ledger_lend_buffer(uint8_t **out_buffer, size_t *out_bytes, size_t *out_most_records) {
  pthread_mutex_lock(&lock);
  exact_ticket_t *ticket = thread.ticket;
  uint32_t records = ticket && !ticket->has_buffer ? MAX(ticket->launches, 1) : 1;
  if (ticket) ticket->has_buffer = true;
  if (!ticket) count_streak(&others, 1);
  if (may_share()) records = sharing.was_cut_short ? MAX(records, FEW_RECORDS) : SHARED_RECORDS;
  sharing.was_cut_short = false;
  buffer_t *buffer = make_buffer(records);
  *out_buffer = buffer ? buffer->data : NULL;
  *out_bytes = buffer ? (size_t)records * RECORD_BYTES : 0;
  *out_most_records = records;
  sharing.buffer = may_share() ? buffer : NULL;
  if (buffer) {
    buffer->number = ++buffer_count;
    buffer->most_records = records;
    TAILQ_INSERT_TAIL(&lent, buffer, lent);
    TAILQ_INSERT_TAIL(&unread, buffer, unread);
  }
  pthread_mutex_unlock(&lock);
}

static void sort_out(activity_t *activity, uint64_t now_ns) {
  const call_t *call = find_call(activity->call_id);
  if (call && call->ticket) {
    add_to_ticket(call->ticket, activity);
  } else if (keeps_others && reserve(&others, 1)) {
    activity->submit_ns = call ? call->submit_ns : 0;
    activity->seen_ns = now_ns;
    activity->record.thread_id = call ? (uint64_t)call->thread : 0;
    others.items[others.count++] = *activity;
  }
}

// NOLINTNEXTLINE(readability-non-const-parameter): CUPTI's type of function.
void ledger_take_buffer(CUcontext context, uint32_t stream, uint8_t *data, size_t bytes,
                        size_t used) {
  (void)context, (void)stream, (void)bytes;
  pthread_mutex_lock(&lock);
  buffer_t *buffer = TAILQ_FIRST(&lent);
  while (buffer && buffer->data != data) buffer = TAILQ_NEXT(buffer, lent);
  if (buffer) {
    uint64_t now_ns = host_now_ns();
    for (activity_t activity; used > 0 && activity_next(data, used, &buffer->cursor, &activity);)
      sort_out(&activity, now_ns);
    TAILQ_REMOVE(&lent, buffer, lent);
    if (buffer->read_count < buffer->most_records) TAILQ_REMOVE(&unread, buffer, unread);
    if (buffer == sharing.buffer) {
      sharing.buffer = NULL;
      sharing.was_cut_short = used < (size_t)FEW_RECORDS * RECORD_BYTES / 2;
    }
    discard_buffer(buffer);
    forget_finished_calls();
  }
  pthread_mutex_unlock(&lock);
}

// Returns whether a record of the ticket's is left.
static bool read_in_place(buffer_t *buffer, const exact_ticket_t *ticket) {
  size_t bytes = (size_t)buffer->most_records * RECORD_BYTES;
  bool is_in_order = true;
  activity_t activity;
  for (void *cursor = buffer->cursor; buffer->read_count < buffer->most_records &&
                                      activity_next(buffer->data, bytes, &cursor, &activity);) {
    is_in_order &= has_times(&activity);
    if (is_in_order) {
      sort_out(&activity, host_now_ns());
      buffer->cursor = cursor;
      buffer->read_count++;
    } else {
      const call_t *call = ticket ? find_call(activity.call_id) : NULL;
      if (!ticket || (call && call->ticket == ticket)) return ticket;
    }
  }
  return false;
}

void ledger_read_in_place(exact_ticket_t *ended) {
  pthread_mutex_lock(&lock);
  bool has_more = false;
  for (buffer_t *buffer = TAILQ_FIRST(&unread), *next; buffer; buffer = next) {
    next = TAILQ_NEXT(buffer, unread);
    has_more |= read_in_place(buffer, ended);
    if (buffer->read_count == buffer->most_records) TAILQ_REMOVE(&unread, buffer, unread);
  }
  // That a record is not seen once proves nothing: CUPTI may not have finished making it.
  if (ended && !has_more) {
    ended->is_whole |= ended->launches == 0 && ended->records >= ended->calls;
    ended->last_look_ns = host_now_ns();
    if (!ended->first_look_ns) ended->first_look_ns = ended->last_look_ns;
  }
  forget_finished_calls();
  pthread_mutex_unlock(&lock);
}
