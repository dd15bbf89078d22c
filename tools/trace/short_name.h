// What a kernel's author would call it.
#ifndef TACTUS_TOOLS_TRACE_SHORT_NAME_H_
#define TACTUS_TOOLS_TRACE_SHORT_NAME_H_

enum { SHORT_NAME_BYTES = 80 };

typedef struct {
  char text[SHORT_NAME_BYTES + 1];
} short_name_t;

// `full_name` is demangled. Attempt 0 is the best name. Later ones are for when another kernel has
// taken that: they add what might tell the two apart, and in the end a number.
short_name_t short_name(const char *full_name, unsigned attempt);

#endif  // TACTUS_TOOLS_TRACE_SHORT_NAME_H_
