// Stands in for the adapter of Intel's that a plugin hides. It marks the first slot of a slice.
#include <stdint.h>

#define DEFINE_GETTER(name, mark)                                                           \
  __attribute__((visibility("default"))) int urGet##name##ProcAddrTable(int version,        \
                                                                        uintptr_t *table) { \
    table[0] = (uintptr_t)version + (mark);                                                 \
    return 0;                                                                               \
  }

DEFINE_GETTER(Adapter, 100)
DEFINE_GETTER(USM, 200)
DEFINE_GETTER(Device, 300)
