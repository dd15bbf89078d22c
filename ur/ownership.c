#include "ownership.h"

#include <dlfcn.h>

void native_give_up(native_kind_t kind, ur_native_handle_t native) {
  if (!native || !backend.releases.library) return;
  void *library = dlopen(backend.releases.library, RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return;
  int (*release)(void *) = (int (*)(void *))dlsym(library, backend.releases.functions[kind]);
  if (release) release((void *)native);
  dlclose(library);
}
