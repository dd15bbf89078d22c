// The compiler is the Code Object Manager. HIP builds its own kernels with it, so it is there
// wherever HIP runs, which hipRTC is not. Its releases number their constants differently, so one
// header would not serve.
#include "rocm_compiler.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DATA_SOURCE = 1, DATA_LOG = 5, DATA_EXECUTABLE = 8, STEP_COUNT = 3 };

typedef struct {
  const char *soname;
  int hip_language;
  int steps[STEP_COUNT];  // to bitcode, to a relocatable object, to an executable one
} release_t;

static const release_t releases[] = {{"libamd_comgr.so.3", 3, {2, 4, 7}},
                                     {"libamd_comgr.so.2", 4, {2, 6, 9}}};

typedef uint64_t handle_t;

// Each returns 0 for success.
#define FUNCTIONS(X)                                                \
  X(create_data, (int, handle_t *))                                 \
  X(set_data, (handle_t, size_t, const char *))                     \
  X(set_data_name, (handle_t, const char *))                        \
  X(get_data, (handle_t, size_t *, char *))                         \
  X(release_data, (handle_t))                                       \
  X(create_data_set, (handle_t *))                                  \
  X(data_set_add, (handle_t, handle_t))                             \
  X(destroy_data_set, (handle_t))                                   \
  X(create_action_info, (handle_t *))                               \
  X(action_info_set_isa_name, (handle_t, const char *))             \
  X(action_info_set_language, (handle_t, int))                      \
  X(action_info_set_logging, (handle_t, bool))                      \
  X(action_info_set_option_list, (handle_t, const char **, size_t)) \
  X(destroy_action_info, (handle_t))                                \
  X(do_action, (int, handle_t, handle_t, handle_t))                 \
  X(action_data_get_data, (handle_t, int, size_t, handle_t *))

typedef struct {
  const release_t *release;
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `name`.
#define MEMBER(name, parameters) int(*name) parameters;
  FUNCTIONS(MEMBER)
} compiler_t;

// Takes the release that HIP has loaded, since another's code may be too new for it.
static bool find_compiler(compiler_t *out) {
  for (size_t i = 0; i < sizeof releases / sizeof *releases; i++) {
    void *library = dlopen(releases[i].soname, RTLD_LAZY | RTLD_NOLOAD);
    if (!library) continue;
    out->release = &releases[i];
#define AND_FOUND(name, parameters) &&(*(void **)&out->name = dlsym(library, "amd_comgr_" #name))
    return true FUNCTIONS(AND_FOUND);
  }
  return false;
}

// The set's first data of that kind, from malloc and followed by a NUL; or NULL.
static char *read_data(const compiler_t *comgr, handle_t set, int kind, size_t *out_bytes) {
  handle_t data = 0;
  if (comgr->action_data_get_data(set, kind, 0, &data)) return NULL;
  char *content = comgr->get_data(data, out_bytes, NULL) ? NULL : calloc(*out_bytes + 1, 1);
  if (content && comgr->get_data(data, out_bytes, content)) {
    free(content);
    content = NULL;
  }
  comgr->release_data(data);
  return content;
}

static bool add_source(const compiler_t *comgr, handle_t set, const char *source) {
  handle_t data = 0;
  if (comgr->create_data(DATA_SOURCE, &data)) return false;
  const bool failed = comgr->set_data(data, strlen(source), source) ||
                      comgr->set_data_name(data, "kernels.hip") || comgr->data_set_add(set, data);
  comgr->release_data(data);
  return !failed;
}

// Replaces `set` by what the step makes of it, also when it fails.
static bool run_step(const compiler_t *comgr, size_t step, handle_t action, handle_t *set) {
  const char *options[] = {"-O2", "-nogpuinc", "-nogpulib", "-fvisibility=protected"};
  const size_t option_counts[STEP_COUNT] = {sizeof options / sizeof *options, 1, 0};
  handle_t result = 0;
  if (comgr->create_data_set(&result)) return false;
  const bool failed = comgr->action_info_set_option_list(action, options, option_counts[step]) ||
                      comgr->do_action(comgr->release->steps[step], action, *set, result);
  comgr->destroy_data_set(*set);
  *set = result;
  return !failed;
}

static void run_steps(const compiler_t *comgr, const char *target, handle_t *set,
                      rocm_output_t *out) {
  handle_t action = 0;
  if (comgr->create_action_info(&action)) return;
  bool succeeded = !comgr->action_info_set_isa_name(action, target) &&
                   !comgr->action_info_set_language(action, comgr->release->hip_language) &&
                   !comgr->action_info_set_logging(action, true);
  for (size_t i = 0; succeeded && i < STEP_COUNT; i++) succeeded = run_step(comgr, i, action, set);
  if (succeeded) out->code = read_data(comgr, *set, DATA_EXECUTABLE, &out->bytes);
  comgr->destroy_action_info(action);
}

bool rocm_compile(const char *source, const char *architecture, rocm_output_t *out) {
  *out = (rocm_output_t){.problem = "the HIP runtime has loaded neither libamd_comgr 2 nor 3"};
  compiler_t comgr = {0};
  handle_t set = 0;
  if (!find_compiler(&comgr) || comgr.create_data_set(&set)) return false;
  char target[128];
  snprintf(target, sizeof target, "amdgcn-amd-amdhsa--%s", architecture);
  if (add_source(&comgr, set, source)) run_steps(&comgr, target, &set, out);
  if (!out->code) {
    size_t bytes = 0;
    char *log = read_data(&comgr, set, DATA_LOG, &bytes);
    const char *error = log ? strstr(log, "error") : NULL;
    snprintf(out->problem, sizeof out->problem, "%s failed: %s", comgr.release->soname,
             error ? error : "it may not know that processor");
    free(log);
  }
  comgr.destroy_data_set(set);
  return out->code != NULL;
}
