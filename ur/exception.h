// Calls the client's code, which may be C++, where no exception may pass: Tactus's frames above it
// hold locks that nothing would give back.
#ifndef TACTUS_UR_EXCEPTION_H_
#define TACTUS_UR_EXCEPTION_H_

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Calls `function`. True if it threw; then `out_what` has the exception's text.
bool exception_catch(void (*function)(void *data), void *data, char *out_what, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif  // TACTUS_UR_EXCEPTION_H_
