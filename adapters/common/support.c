#include "support.h"

#include <string.h>

const tac_adapter_loader_t *adapter_loader;

const tac_adapter_t *adapter_accept(const tac_adapter_loader_t *loader,
                                    const tac_adapter_t *table) {
  if (loader->abi_version != TAC_ADAPTER_ABI_VERSION) return NULL;
  adapter_loader = loader;
  return table;
}

bool adapter_has_extension(const char *extensions, const char *name) {
  const size_t length = strlen(name);
  for (const char *at = extensions; (at = strstr(at, name)); at += length) {
    const bool starts_a_word = at == extensions || at[-1] == ' ';
    if (starts_a_word && (at[length] == ' ' || at[length] == '\0')) return true;
  }
  return false;
}
