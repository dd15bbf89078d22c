// Loads the trace module, which is an observer.
#ifndef TACTUS_LOADER_API_TRACE_H_
#define TACTUS_LOADER_API_TRACE_H_

#include <tactus/tactus.h>

// Starts it if TACTUS_TRACE asks for it, the first time. A failure is repeated.
tac_status_t trace_start(void);

#endif  // TACTUS_LOADER_API_TRACE_H_
