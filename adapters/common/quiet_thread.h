// A thread of ours in another's program, to which none of that program's signals may go. It is
// detached, and must end when it has nothing to do, or `pthread_exit` from `main` would never end
// the process.
#ifndef TACTUS_ADAPTERS_COMMON_QUIET_THREAD_H_
#define TACTUS_ADAPTERS_COMMON_QUIET_THREAD_H_

#include <pthread.h>
#include <signal.h>

// Returns an errno.
static inline int quiet_thread_start(void *(*run)(void *), void *argument) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  pthread_t thread;
  int error = pthread_create(&thread, NULL, run, argument);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  if (!error) pthread_detach(thread);
  return error;
}

#endif  // TACTUS_ADAPTERS_COMMON_QUIET_THREAD_H_
