// This process's place on disk, and further copies of it.
#ifndef TACTUS_TOOLS_PROCESS_H_
#define TACTUS_TOOLS_PROCESS_H_

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

// The absolute path of `name` in the folder that holds libtactus. The caller frees it.
char *process_library_path(const char *name);

// Puts `entry` first in a variable that holds a list.
void process_prepend_variable(const char *name, const char *entry, char separator);

// Makes an empty file in TMPDIR, and returns its path, which the caller frees; or NULL with errno.
char *process_temporary_file(void);

typedef struct {
  pid_t pid;
  FILE *channel;  // The child's standard input and output.
} child_t;

// Starts this program anew, as `tactus SUBCOMMAND ARGUMENT`.
bool child_start(const char *subcommand, const char *argument, child_t *out_child);

// Closes the channel and waits. Fails unless the child exits with 0.
bool child_finish(child_t *child);

#endif  // TACTUS_TOOLS_PROCESS_H_
