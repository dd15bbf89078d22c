// Runs a command so that, to whoever started us, we seem to be that command.
#ifndef TACTUS_TOOLS_RUN_SUPERVISE_H_
#define TACTUS_TOOLS_RUN_SUPERVISE_H_

// Becomes the command. If it cannot be started, exits with 127 (not found) or 126, as a shell does.
_Noreturn void supervise_exec(char **command);

// Runs it as a child, passes signals on to it, and returns its wait status.
int supervise_wait(char **command);

// Returns the exit code of such a status, or dies of its signal.
int supervise_end_likewise(int status);

#endif  // TACTUS_TOOLS_RUN_SUPERVISE_H_
