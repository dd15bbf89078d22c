#include "supervise.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "failure.h"

// Returns the exit code.
static int try_exec(char **command) {
  execvp(command[0], command);
  int error = errno;
  fprintf(stderr, "tactus: cannot run '%s': %s\n", command[0], strerror(error));
  return error == ENOENT ? 127 : 126;
}

void supervise_exec(char **command) {
  _exit(try_exec(command));
}

supervised_t supervise_start(char **command) {
  static const int awaited[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
  supervised_t child = {0};
  sigemptyset(&child.awaited);
  for (size_t i = 0; i < sizeof awaited / sizeof *awaited; i++)
    sigaddset(&child.awaited, awaited[i]);
  signal(SIGCHLD, SIG_DFL);  // If it were ignored, the child's status would be lost.
  sigprocmask(SIG_BLOCK, &child.awaited, &child.inherited);
  int failure[2];  // An exec closes it with nothing written.
  child.pid = pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
  if (child.pid < 0) die(EXIT_FAILED, "cannot start a process: %s", strerror(errno));
  if (child.pid == 0) {
    sigprocmask(SIG_SETMASK, &child.inherited, NULL);
    int code = try_exec(command);
    _exit(write(failure[1], "", 1) == 1 ? code : EXIT_FAILED);
  }
  close(failure[1]);
  char byte;
  child.has_started = read(failure[0], &byte, 1) == 0;
  close(failure[0]);
  return child;
}

int supervise_wait(const supervised_t *child) {
  int status = 0;
  while (waitpid(child->pid, &status, WNOHANG) == 0) {
    siginfo_t info;
    int number = sigwaitinfo(&child->awaited, &info);
    if (number < 0 || number == SIGCHLD) continue;
    // What is typed at the terminal has reached the child already.
    bool typed = info.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
    if (!typed) kill(child->pid, number);
  }
  // A signal for the whole process group must not cut off the summary.
  for (struct timespec none = {0}; sigtimedwait(&child->awaited, NULL, &none) > 0;) continue;
  sigprocmask(SIG_SETMASK, &child->inherited, NULL);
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
