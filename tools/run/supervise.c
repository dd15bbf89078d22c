#include "supervise.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "failure.h"

void supervise_exec(char **command) {
  execvp(command[0], command);
  int error = errno;
  fprintf(stderr, "tactus: cannot run '%s': %s\n", command[0], strerror(error));
  _exit(error == ENOENT ? 127 : 126);
}

int supervise_wait(char **command) {
  static const int awaited[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
  sigset_t signals;
  sigset_t inherited;
  sigemptyset(&signals);
  for (size_t i = 0; i < sizeof awaited / sizeof *awaited; i++) sigaddset(&signals, awaited[i]);
  signal(SIGCHLD, SIG_DFL);  // If it were ignored, the child's status would be lost.
  sigprocmask(SIG_BLOCK, &signals, &inherited);
  pid_t child = fork();
  if (child < 0) die(EXIT_FAILED, "cannot start a process: %s", strerror(errno));
  if (child == 0) {
    sigprocmask(SIG_SETMASK, &inherited, NULL);
    supervise_exec(command);
  }
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info;
    int number = sigwaitinfo(&signals, &info);
    if (number < 0 || number == SIGCHLD) continue;
    // What is typed at the terminal has reached the child already.
    bool typed = info.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
    if (!typed) kill(child, number);
  }
  // A signal for the whole process group must not cut off the summary.
  for (struct timespec none = {0}; sigtimedwait(&signals, NULL, &none) > 0;) continue;
  sigprocmask(SIG_SETMASK, &inherited, NULL);
  return status;
}

int supervise_end_likewise(int status) {
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  fflush(stdout);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});  // Ours would overwrite the command's.
  signal(WTERMSIG(status), SIG_DFL);
  raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}
