#include "process.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "failure.h"

char *process_library_path(const char *name) {
  Dl_info library;
  char file[PATH_MAX];
  // The version string is the library's own, where a function's address may be a stub of ours.
  if (!dladdr(tac_version(), &library) || !realpath(library.dli_fname, file)) {
    die(EXIT_FAILED, "cannot find the folder of libtactus");
  }
  return text_format("%s/%s", dirname(file), name);
}

void process_prepend_variable(const char *name, const char *entry, char separator) {
  const char *rest = getenv(name);
  char *value =
      rest && *rest ? text_format("%s%c%s", entry, separator, rest) : text_format("%s", entry);
  if (setenv(name, value, 1) != 0) die(EXIT_FAILED, "out of memory");
  free(value);
}

char *process_temporary_file(void) {
  const char *folder = getenv("TMPDIR");
  char *path = text_format("%s/tactus-XXXXXX", folder && *folder ? folder : P_tmpdir);
  int file = mkstemp(path);
  if (file >= 0 && close(file) == 0) return path;
  free(path);
  return NULL;
}

bool child_start(const char *subcommand, const char *argument, child_t *out_child) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return FAIL("cannot start a process: %s", strerror(errno));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  char *arguments[] = {"tactus", (char *)subcommand, (char *)argument, NULL};
  int error = posix_spawn(&out_child->pid, "/proc/self/exe", &actions, NULL, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error) {
    close(ends[0]);
    return FAIL("cannot start a process: %s", strerror(error));
  }
  out_child->channel = allocated(fdopen(ends[0], "r"));
  return true;
}

bool child_finish(child_t *child) {
  fclose(child->channel);
  int status = 0;
  return (waitpid(child->pid, &status, 0) == child->pid && status == 0) ||
         FAIL("a child process failed, with wait status %#x", status);
}
