#include "child.h"

#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device_case.h"

static const char child_flag[] = "--child";

const char *child_requested(int argc, char **argv) {
  if (argc != 3 || strcmp(argv[1], child_flag) != 0) return NULL;
  alarm(3 * PATIENCE_NS / SECONDS);
  return argv[2];
}

static size_t count_strings(const char *const *strings) {
  size_t count = 0;
  while (strings && strings[count]) count++;
  return count;
}

// getenv takes the first match, so what is added comes first. GoogleTest's variables would give the
// child the parent's filter, shard and report file.
static char **child_environment(const char *selector, const char *const *settings) {
  size_t added = count_strings(settings);
  size_t inherited = count_strings((const char *const *)environ);
  const char **environment = make_buffer((added + inherited + 2) * sizeof *environment);
  const char **next = environment;
  for (size_t i = 0; i < added; i++) *next++ = settings[i];
  *next++ = selector;
  for (size_t i = 0; i < inherited; i++) {
    if (strncmp(environ[i], "GTEST_", strlen("GTEST_")) != 0) *next++ = environ[i];
  }
  return (char **)environment;
}

void run_child(tac_device_t *device, const char *name, const char *const *settings) {
  char selector[128];
  snprintf(selector, sizeof selector, "TACTUS_DEVICE_SELECTOR=%s", device_info(device).id);
  char **environment = child_environment(selector, settings);
  const char *arguments[] = {"tactus-cts", child_flag, name, NULL};
  int output = memfd_create("child output", MFD_CLOEXEC);
  REQUIRE(output >= 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  pid_t child = 0;
  int status = 0;
  if (CHECK_EQ(
          posix_spawn(&child, "/proc/self/exe", &actions, NULL, (char **)arguments, environment),
          0)) {
    CHECK_EQ(waitpid(child, &status, 0), child);
  }
  if (status != 0) {
    char text[7000] = "";
    CHECK_LE(0, pread(output, text, sizeof text - 1, 0));
    FAIL_CHECK("The child '%s' ended with %s %d:\n%s", name,
               WIFEXITED(status) ? "status" : "signal",
               WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), text);
  }
  posix_spawn_file_actions_destroy(&actions);
  close(output);
}
