#include <dlfcn.h>
#include <stdlib.h>

#include "driver.h"

const sim_cuda_tool *_Atomic attached_tool;

void sim_cuda_attach_tool(const sim_cuda_tool *tool) {
  attached_tool = tool;
}

bool sim_cuda_find_device(void *handle, uint32_t *out_ordinal) {
  context *found;
  if (context_get(handle, &found) != CUDA_SUCCESS) return false;
  *out_ordinal = (uint32_t)found->ordinal;
  return true;
}

static void tell(const char *name, bool is_entering) {
  const context *current = context_current();
  attached_tool->on_call(name, is_entering,
                         current && !current->destroyed ? current->handle : NULL);
}

const char *tool_enter_call(const char *name) {
  if (!attached_tool) return NULL;
  tell(name, true);
  return name;
}

void tool_leave_call(const char *const *name) {
  if (*name) tell(*name, false);
}

void tool_inject(void) {
  const char *path = getenv("CUDA_INJECTION64_PATH");
  void *library = path ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : NULL;
  int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
  if (initialize) initialize();
}
