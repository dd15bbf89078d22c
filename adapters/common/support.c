#include "support.h"

const tac_adapter_loader_t *adapter_loader;

const tac_adapter_t *adapter_accept(const tac_adapter_loader_t *loader,
                                    const tac_adapter_t *table) {
  if (loader->abi_version != TAC_ADAPTER_ABI_VERSION) return NULL;
  adapter_loader = loader;
  return table;
}
