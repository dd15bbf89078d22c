// The one trace of this process, to which Tactus, CUDA and NVTX all add. Any thread may call it.
#ifndef TACTUS_TOOLS_TRACE_SESSION_H_
#define TACTUS_TOOLS_TRACE_SESSION_H_

#include "encoder.h"

// Opens the file that TACTUS_TRACE names, the first time in each process. Returns false if there is
// no trace; *out_problem is then why, or NULL if none is wanted or that has been said.
bool session_open(const char **out_problem);

// The same where no call can fail, so that a problem goes to standard error, once.
bool session_start(void);

// Starts it if need be.
void session_add(trace_item_t item);

void session_flush(void);

#endif  // TACTUS_TOOLS_TRACE_SESSION_H_
