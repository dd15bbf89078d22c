// Apart from the code that fills it, since every handle points here and that code names them all.
#include "release/release.h"

entry_point_t release_table[RELEASE_MAX_SLOTS];
