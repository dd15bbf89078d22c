#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The bytes whose record locks say that a process has the file open, and that one is writing. On a
// file system without locks every process takes itself to be alone.
enum { OPEN_BYTE, WRITE_BYTE };

static const char end[TRACE_END_BYTES] = {'\n', ']', '\n'};

char *trace_path_expand(const char *pattern, const char *process) {
  char *path = NULL;
  size_t length = 0;
  FILE *stream = open_memstream(&path, &length);
  if (!stream) return NULL;
  for (const char *at = pattern; *at; at++) {
    if (strncmp(at, "%p", 2) == 0) {
      fputs(process, stream);
    } else {
      fputc(*at, stream);
    }
    if (strncmp(at, "%p", 2) == 0 || strncmp(at, "%%", 2) == 0) at++;
  }
  if (fclose(stream) == 0) return path;
  free(path);
  return NULL;
}

static void set_lock(int file, off_t byte, short type) {
  int error = errno;
  struct flock lock = {.l_type = type, .l_start = byte, .l_len = 1};
  while (fcntl(file, F_SETLKW, &lock) != 0 && errno == EINTR) continue;
  errno = error;
}

static bool is_open_elsewhere(int file) {
  struct flock lock = {.l_type = F_WRLCK, .l_start = OPEN_BYTE, .l_len = 1};
  return fcntl(file, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static bool write_at(int file, const char *data, size_t bytes, off_t offset) {
  for (size_t done = 0; done < bytes;) {
    ssize_t written = pwrite(file, data + done, bytes - done, offset + (off_t)done);
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) done += (size_t)written;
  }
  return true;
}

// The first event is there so that every later one follows a comma.
static bool start_anew(int file) {
  static const char first[] = "[{\"ph\":\"M\",\"name\":\"tactus\",\"pid\":0,\"args\":{}}";
  char page[TRACE_PAGE_BYTES + TRACE_END_BYTES];
  memset(page, ' ', sizeof page);
  memcpy(page, first, sizeof first - 1);
  memcpy(page + TRACE_PAGE_BYTES, end, sizeof end);
  // A device such as /dev/null cannot be truncated, and need not be.
  return (ftruncate(file, 0) == 0 || errno == EINVAL) && write_at(file, page, sizeof page, 0);
}

int trace_file_open(const char *path) {
  int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
  if (file < 0) return -1;
  set_lock(file, WRITE_BYTE, F_WRLCK);
  if (!is_open_elsewhere(file) && !start_anew(file)) {
    int error = errno;
    close(file);
    errno = error;
    return -1;
  }
  set_lock(file, OPEN_BYTE, F_RDLCK);
  set_lock(file, WRITE_BYTE, F_UNLCK);
  return file;
}

bool trace_file_append(int file, char *pages, size_t bytes) {
  memcpy(pages + bytes, end, sizeof end);
  set_lock(file, WRITE_BYTE, F_WRLCK);
  off_t offset = lseek(file, 0, SEEK_END) / TRACE_PAGE_BYTES * TRACE_PAGE_BYTES;
  bool written = write_at(file, pages, bytes + sizeof end, offset);
  int error = errno;
  if (!written && ftruncate(file, offset) == 0) write_at(file, end, sizeof end, offset);
  set_lock(file, WRITE_BYTE, F_UNLCK);
  errno = error;
  return written;
}
