// Names that observers get after their owner may be gone, and so are kept for good.
#ifndef TACTUS_LOADER_BASE_INTERN_H_
#define TACTUS_LOADER_BASE_INTERN_H_

// Equal names give one pointer. NULL when memory runs out.
const char *intern(const char *name);

#endif  // TACTUS_LOADER_BASE_INTERN_H_
