// Which launches a chain takes, and which are alike.
#ifndef TACTUS_LOADER_ENGINE_CHAIN_SHAPE_H_
#define TACTUS_LOADER_ENGINE_CHAIN_SHAPE_H_

#include "command/command.h"

// What a launch is, but for its arguments; or 0 for a command that no chain takes. That includes
// any that a driver might refuse, so that it is refused by its own call.
uint32_t chain_shape_of(const command_t *command);

// Call when the driver has taken a command on its own.
void chain_note_taken(const command_t *command);

uint32_t chain_shape_of_run(const uint32_t *shapes, uint32_t length);

#endif  // TACTUS_LOADER_ENGINE_CHAIN_SHAPE_H_
