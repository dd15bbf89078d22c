#include "symbols.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "support.h"

static tac_status_t resolve(void *library, const char *soname, const symbol_t *symbols,
                            size_t count) {
  for (size_t i = 0; i < count; i++) {
    void *address = dlsym(library, symbols[i].name);
    if (!address && symbols[i].required) {
      return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE, "%s has no %s; the driver may be too old", soname,
                          symbols[i].name);
    }
    memcpy(symbols[i].slot, &address, sizeof address);
  }
  adapter_loader->log("opened %s", soname);
  return TAC_OK;
}

tac_status_t symbols_load(const char *const *sonames, const symbol_t *symbols, size_t count,
                          size_t *out_index) {
  char tried[1024] = "";
  for (size_t i = 0; sonames[i]; i++) {
    void *library = dlopen(sonames[i], RTLD_LAZY | RTLD_LOCAL);
    if (library) {
      if (out_index) *out_index = i;
      return resolve(library, sonames[i], symbols, count);
    }
    size_t used = strlen(tried);
    (void)snprintf(tried + used, sizeof tried - used, "%s%s", i ? "; " : "", dlerror());
  }
  return ADAPTER_FAIL(TAC_ERROR_UNAVAILABLE, "the driver library did not load: %s", tried);
}
