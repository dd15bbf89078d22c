#include "images.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "harness.h"

char *read_image(const char *path, size_t *out_size) {
  struct stat status;
  FILE *file = fopen(path, "rb");
  REQUIRE(file != NULL && fstat(fileno(file), &status) == 0);
  char *image = malloc((size_t)status.st_size);
  REQUIRE(image != NULL);
  *out_size = fread(image, 1, (size_t)status.st_size, file);
  fclose(file);
  return image;
}
