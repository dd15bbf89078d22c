#include "base/process.h"

#include <dlfcn.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"

#define EXIT_PATIENCE_NS (2 * NS_PER_SECOND)

bool process_forked;

static atomic_bool exiting;
static atomic_bool is_awaited;  // The program has waited for work since it began to exit.
static atomic_uint housekeepers;
static void (*_Atomic exit_call)(void);
static char loader_folder[PATH_MAX];

typedef struct leftover {
  struct leftover *next;
  void *object;
} leftover_t;

static leftover_t *_Atomic leftovers;

static struct timespec to_timespec(uint64_t ns) {
  return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

void process_sleep(uint64_t duration_ns) {
  struct timespec duration = to_timespec(duration_ns);
  nanosleep(&duration, NULL);
}

void process_sleep_on(_Atomic uint32_t *word, uint32_t value, uint64_t duration_ns) {
  struct timespec duration = to_timespec(duration_ns);
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value,
          duration_ns == TAC_WAIT_FOREVER ? NULL : &duration, NULL, 0);
}

void process_wake(_Atomic uint32_t *word) {
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void process_wake_one(_Atomic uint32_t *word) {
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

signal_mask_t process_signal_mask(void) {
  sigset_t blocked;
  signal_mask_t mask = 0;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  memcpy(&mask, &blocked, sizeof mask);
  return mask;
}

signal_mask_t process_set_signal_mask(signal_mask_t mask) {
  sigset_t blocked;
  sigset_t old;
  sigemptyset(&blocked);
  memcpy(&blocked, &mask, sizeof mask);
  pthread_sigmask(SIG_SETMASK, &blocked, &old);
  memcpy(&mask, &old, sizeof mask);
  return mask;
}

uint64_t process_thread_id(void) {
  static _Thread_local pid_t id;
  if (id == 0) id = gettid();
  return (uint64_t)id;
}

tac_status_t process_check(void) {
  if (!process_forked) return TAC_OK;
  return FAIL(TAC_ERROR_FORKED,
              "Tactus was in use before fork(), and drivers do not survive that; "
              "fork before the first call, or exec in the child");
}

static void note_fork(void) {
  process_forked = true;
}

static void watch_fork(void) {
  pthread_atfork(NULL, NULL, note_fork);
}

void process_begin_use(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_fork);
}

static void note_exit(void) {
  if (process_forked || exiting) return;
  if (exit_call) exit_call();
  exiting = true;
  uint64_t deadline = process_uptime_ns() + EXIT_PATIENCE_NS;
  while (housekeepers > 0 && process_uptime_ns() < deadline) process_sleep(100 * NS_PER_US);
}

void process_set_last_call(void (*last_call)(void)) {
  exit_call = last_call;
}

void process_watch_exit(void) {
  if (atexit(note_exit) != 0) error_log("cannot register an exit handler");
}

bool process_begin_housekeeping(void) {
  housekeepers++;
  if (!exiting) return true;
  housekeepers--;
  return false;
}

bool process_begin_work(void) {
  housekeepers++;
  if (!exiting || is_awaited) return true;
  housekeepers--;
  return false;
}

void process_note_wait(void) {
  if (UNLIKELY(exiting)) is_awaited = true;
}

void process_end_housekeeping(void) {
  housekeepers--;
}

bool process_is_exiting(void) {
  return exiting;
}

void process_leave_behind(void *object) {
  leftover_t *leftover = malloc(sizeof *leftover);
  if (!leftover) return;
  leftover->object = object;
  leftover->next = atomic_exchange(&leftovers, leftover);
}

// Runs at load, since the library may have been named relative to a folder that the program leaves.
__attribute__((constructor)) static void find_loader_folder(void) {
  Dl_info self;
  if (dladdr(loader_folder, &self) && realpath(self.dli_fname, loader_folder)) {
    *strrchr(loader_folder, '/') = '\0';
  } else {
    loader_folder[0] = '\0';
  }
}

const char *process_loader_folder(void) {
  return loader_folder;
}

uint64_t tac_time_now_ns(void) {
  return process_now_ns();
}

const char *tac_version(void) {
#define TEXT(number) #number
#define VERSION(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)
  return VERSION(TAC_VERSION_MAJOR, TAC_VERSION_MINOR, TAC_VERSION_PATCH);
}
