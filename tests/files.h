// Whole files, read and written. A failure ends the case.
#ifndef TACTUS_TESTS_FILES_H_
#define TACTUS_TESTS_FILES_H_

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef struct {
  char *data;
  size_t bytes;
} file_t;

// A NUL follows the data, which the caller frees.
file_t file_read(const char *path);
void file_write(const char *path, const void *data, size_t bytes);

#endif  // TACTUS_TESTS_FILES_H_
