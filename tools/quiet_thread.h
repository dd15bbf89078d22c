// A thread of ours in another's program, to which none of that program's signals may go.
#ifndef TACTUS_TOOLS_QUIET_THREAD_H_
#define TACTUS_TOOLS_QUIET_THREAD_H_

#include <pthread.h>
#include <signal.h>

// Returns an errno.
static inline int quiet_thread_start(pthread_t *out_thread, void *(*run)(void *), void *argument,
                                     const char *name) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  int error = pthread_create(out_thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (!error) pthread_setname_np(*out_thread, name);
  return error;
}

#endif  // TACTUS_TOOLS_QUIET_THREAD_H_
