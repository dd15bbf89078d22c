// What every adapter starts from: the loader's services, and the handshake that brings them.
#ifndef TACTUS_ADAPTERS_COMMON_SUPPORT_H_
#define TACTUS_ADAPTERS_COMMON_SUPPORT_H_

#include <tactus/adapter.h>

// Set by adapter_accept(). Each adapter links its own copy.
extern const tac_adapter_loader_t *adapter_loader;

// The body of tac_adapter_handshake(): returns `table`, or NULL for a loader of another ABI.
const tac_adapter_t *adapter_accept(const tac_adapter_loader_t *loader, const tac_adapter_t *table);

// Whether `name` is one of `extensions`, which are separated by spaces.
bool adapter_has_extension(const char *extensions, const char *name);

// Sets the thread's error message and yields `status`.
#define ADAPTER_FAIL(status, ...) ((void)adapter_loader->fail(status, 0, __VA_ARGS__), status)

#define ADAPTER_OUT_OF_MEMORY(what) \
  ADAPTER_FAIL(TAC_ERROR_OUT_OF_HOST_MEMORY, "out of host memory for %s", what)

// Returns from a function that has nothing to clean up, unless `call` gives TAC_OK.
#define TRY(call)                      \
  do {                                 \
    const tac_status_t tried = (call); \
    if (tried != TAC_OK) return tried; \
  } while (0)

#endif  // TACTUS_ADAPTERS_COMMON_SUPPORT_H_
