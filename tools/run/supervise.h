// Runs a command so that, to whoever started us, we seem to be that command.
#ifndef TACTUS_TOOLS_RUN_SUPERVISE_H_
#define TACTUS_TOOLS_RUN_SUPERVISE_H_

#include <signal.h>
#include <stdbool.h>

// Becomes the command. If it cannot be started, exits with 127 (not found) or 126, as a shell does.
_Noreturn void supervise_exec(char **command);

typedef struct {
  pid_t pid;
  bool has_started;  // Otherwise the child says why not, and exits as above.
  sigset_t awaited, inherited;
} supervised_t;

// Starts it as a child. Signals are kept for supervise_wait.
supervised_t supervise_start(char **command);

// Passes signals on to it, and returns its wait status.
int supervise_wait(const supervised_t *child);

// Returns the exit code of such a status, or dies of its signal.
int supervise_end_likewise(int status);

#endif  // TACTUS_TOOLS_RUN_SUPERVISE_H_
