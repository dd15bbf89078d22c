// From a kernel's symbol to the text that a C++ programmer can read.
#ifndef TACTUS_TOOLS_TRACE_DEMANGLE_H_
#define TACTUS_TOOLS_TRACE_DEMANGLE_H_

// The caller frees each result, which is NULL only when memory runs out.

// The demangled name, or the symbol itself if the C++ runtime cannot read it.
char *demangle(const char *symbol);

// For a symbol that it could not read, such as any of more than 1,024 bytes: its identifiers,
// arranged as a name with template arguments. Any other text is copied.
char *demangle_roughly(const char *symbol);

#endif  // TACTUS_TOOLS_TRACE_DEMANGLE_H_
