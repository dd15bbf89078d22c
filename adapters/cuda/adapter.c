// The CUDA adapter: the stream adapter on NVIDIA's driver API.
#include "build.h"
#include "stream/slots.h"

const tac_adapter_t *tac_adapter_handshake(const tac_adapter_loader_t *loader) {
  static const tac_adapter_t table = {STREAM_SLOTS, .program_build = build_program,
                                      .program_link = build_link};
  return adapter_accept(loader, &table);
}
