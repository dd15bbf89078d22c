// Shared memory on a device that migrates whole allocations. Intel's driver moves one to the device
// when a kernel that names it is submitted, and back when the host touches any part of it. If that
// happens first, the host never sees what the kernel writes.
//
// There is one copy of the memory here, so this notices only a part of such cases: the host writes
// to an allocation of a few megabytes at most, while the kernel is the next command to start.
#ifndef TACTUS_SIM_LEVEL_ZERO_MIGRATION_H
#define TACTUS_SIM_LEVEL_ZERO_MIGRATION_H

#include "driver.h"

// Around every command that does work.
void migration_note_start(void);
void migration_note_end(void);

// For a kernel's pointer argument, when the kernel is submitted.
void migration_move_to_device(const device *user, const memory_use *use);

// Around the kernel's run. If the host has taken the allocation back, the first logs a misuse and
// gives the host's bytes, and the second puts them back; else the first gives NULL.
void *migration_begin_use(const memory_use *use);
void migration_end_use(const memory_use *use, void *on_host);

#endif
