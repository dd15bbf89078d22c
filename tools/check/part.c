#include "part.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "failure.h"
#include "json_text.h"

// Longer than any case of the suite waits for what does not come.
enum { SILENCE_S = 300, POLLS_PER_SECOND = 50, TAIL_BYTES = 4000 };

static int make_stream(void) {
  const int file = memfd_create("output", MFD_CLOEXEC);
  if (file < 0) die(EXIT_FAILED, "cannot keep a process's output: %s", strerror(errno));
  return file;
}

// The process shares the file's position, which is how much it has written.
static off_t written_to(int file) {
  return lseek(file, 0, SEEK_CUR);
}

static char *take_text(int file) {
  const size_t bytes = (size_t)written_to(file);
  char *text = allocated(calloc(bytes + 1, 1));
  const ssize_t count = pread(file, text, bytes, 0);
  for (ssize_t i = 0; i < count; i++) {
    if (!text[i]) text[i] = ' ';
  }
  close(file);
  return text;
}

static void await_end(pid_t pid, const int streams[2], part_t *part) {
  int status = 0;
  off_t written = 0;
  int silent_polls = 0;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    const off_t now = written_to(streams[0]) + written_to(streams[1]);
    silent_polls = now == written ? silent_polls + 1 : 0;
    written = now;
    if (silent_polls == SILENCE_S * POLLS_PER_SECOND) {
      kill(pid, SIGKILL);  // A process that is stuck in its driver may never end, even so.
      snprintf(part->ending, sizeof part->ending, "killed after %d s of silence", SILENCE_S);
      return;
    }
    usleep(1000000 / POLLS_PER_SECOND);
  }
  part->exited = WIFEXITED(status);
  part->succeeded = status == 0;
  if (part->exited) {
    snprintf(part->ending, sizeof part->ending, "exit code %d", WEXITSTATUS(status));
  } else {
    snprintf(part->ending, sizeof part->ending, "%s", strsignal(WTERMSIG(status)));
  }
}

part_t part_run(const char *path, char *const *arguments, bool joins_streams) {
  const int streams[] = {make_stream(), make_stream()};
  signal(SIGCHLD, SIG_DFL);  // If that is ignored, no status is kept.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, streams[0], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, streams[joins_streams ? 0 : 1], STDERR_FILENO);
  part_t part = {0};
  pid_t pid;
  const int error = posix_spawn(&pid, path, &actions, NULL, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error) {
    snprintf(part.ending, sizeof part.ending, "cannot start %s: %s", arguments[0], strerror(error));
  } else {
    await_end(pid, streams, &part);
  }
  part.output = take_text(streams[0]);
  part.errors = take_text(streams[1]);
  return part;
}

void part_free(part_t *part) {
  free(part->output);
  free(part->errors);
}

json_t *part_tail(const char *text) {
  const size_t length = strlen(text);
  return json_text(length > TAIL_BYTES ? text + length - TAIL_BYTES : text);
}
