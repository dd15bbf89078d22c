#include "files.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "harness.h"

file_t file_read(const char *path) {
  REQUIRE(path);
  struct stat facts;
  REQUIRE_EQ(stat(path, &facts), 0);
  FILE *stream = fopen(path, "rb");
  file_t file = {calloc(1, (size_t)facts.st_size + 1), (size_t)facts.st_size};
  REQUIRE(stream && file.data);
  CHECK_EQ(fread(file.data, 1, file.bytes, stream), file.bytes);
  fclose(stream);
  return file;
}

void file_write(const char *path, const void *data, size_t bytes) {
  FILE *stream = fopen(path, "wb");
  REQUIRE(stream);
  CHECK_EQ(fwrite(data, 1, bytes, stream), bytes);
  REQUIRE_EQ(fclose(stream), 0);
}
