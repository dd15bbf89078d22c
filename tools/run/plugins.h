// The environment in which oneAPI's runtime finds the UR plugins.
#ifndef TACTUS_TOOLS_RUN_PLUGINS_H_
#define TACTUS_TOOLS_RUN_PLUGINS_H_

#include <stdbool.h>

// Sets it for the programs that this process starts. The plugins for NVIDIA and AMD are added to
// Intel's adapters; with `all_backends`, all four plugins replace them. A list of adapters that the
// user has forced stays as it is.
//
// Says on standard error when SYCL programs will not use Tactus. False if that is because oneAPI
// cannot take the plugins' path.
bool plugins_place(bool all_backends);

#endif  // TACTUS_TOOLS_RUN_PLUGINS_H_
