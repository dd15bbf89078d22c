#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

// The bytes whose record locks say that a process has the file open, that one is adding pages, and
// that one is naming a kernel. On a file system without locks every process takes itself to be
// alone.
enum { OPEN_BYTE, WRITE_BYTE, NAME_BYTE };

// The first event is there so that every later one follows a comma.
#define SIGNATURE "[{\"ph\":\"M\",\"name\":\"tactus\""
#define BEFORE_LAST_NAME SIGNATURE ",\"pid\":0,\"args\":{\"last_name_at\":"
enum { LAST_NAME_AT = sizeof BEFORE_LAST_NAME - 1, OFFSET_DIGITS = 16, HEAD_BYTES = 256 };

static const char end[] = {'\n', ']', '\n'};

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

const char *trace_file_explain(int error) {
  if (error == ESPIPE) return "it must be a file, not a pipe or a terminal";
  return error == EEXIST ? "it exists and is not a trace, so it is left as it is" : strerror(error);
}

bool trace_file_lacks_room(int error) {
  return error == ENOSPC || error == EDQUOT || error == EFBIG;
}

void trace_file_warn(const char *path, int error) {
  fprintf(stderr, "tactus: the trace '%s' is incomplete: %s\n", path, trace_file_explain(error));
}

// ---- System calls ----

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

// Returns how much was written. It stops short of the process's limit, past which a write would
// raise SIGXFSZ.
static size_t write_at(int file, const char *data, size_t bytes, off_t offset) {
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  size_t done = 0;
  while (done < bytes) {
    errno = EFBIG;
    if ((rlim_t)offset + done >= limit.rlim_cur) break;
    ssize_t written = pwrite(file, data + done, bytes - done, offset + (off_t)done);
    if (written < 0 && errno != EINTR) break;
    if (written > 0) done += (size_t)written;
  }
  return done;
}

typedef struct {
  char text[HEAD_BYTES];
} head_t;

static head_t read_head(int file) {
  head_t head = {{0}};
  if (pread(file, head.text, sizeof head.text - 1, 0) < 0) head.text[0] = '\0';
  return head;
}

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

// ---- Opening ----

// The rest of the first event: this process's id and when it was born, which an exec keeps.
static head_t describe_process(void) {
  int status = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  char line[1024] = "";
  if (status >= 0 && read(status, line, sizeof line - 1) < 0) line[0] = '\0';
  if (status >= 0) close(status);
  const char *field = strrchr(line, ')');
  for (int i = 0; field && i < 20; i++) field = strchr(field + 1, ' ');
  unsigned long long born = field ? strtoull(field, NULL, 10) : 0;
  head_t head;
  snprintf(head.text, sizeof head.text, ",\"started_by\":[%d,%llu]}}", getpid(), born);
  return head;
}

static bool start_anew(int file, const head_t *process) {
  char page[TRACE_PAGE_BYTES + sizeof end];
  int length =
      snprintf(page, sizeof page, BEFORE_LAST_NAME "%*d%s", OFFSET_DIGITS, 0, process->text);
  memset(page + length, ' ', TRACE_PAGE_BYTES - (size_t)length);
  memcpy(page + TRACE_PAGE_BYTES, end, sizeof end);
  // A device such as /dev/null cannot be truncated, and need not be.
  if (ftruncate(file, 0) != 0 && errno != EINVAL) return false;
  if (write_at(file, page, sizeof page, 0) == sizeof page) return true;
  int error = errno;
  if (ftruncate(file, 0) == 0 || errno == EINVAL) errno = error;
  return false;
}

// Returns 0 or an errno.
static int check_replaceable(int file) {
  struct stat facts;
  if (fstat(file, &facts) != 0 || lseek(file, 0, SEEK_CUR) < 0) return errno;
  bool is_empty = S_ISCHR(facts.st_mode) || (S_ISREG(facts.st_mode) && facts.st_size == 0);
  return is_empty || starts_with(read_head(file).text, SIGNATURE) ? 0 : EEXIST;
}

bool trace_file_open(trace_file_t *file, const char *path) {
  *file = (trace_file_t){.is_new = access(path, F_OK) != 0};
  file->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
  if (file->descriptor < 0) {
    if (errno == ETXTBSY) errno = EEXIST;  // A program that is running.
    return false;
  }
  set_lock(file->descriptor, WRITE_BYTE, F_WRLCK);
  int error = check_replaceable(file->descriptor);
  if (error) trace_file_close(file);
  errno = error;
  return !error;
}

bool trace_file_begin(trace_file_t *file) {
  int descriptor = file->descriptor;
  head_t process = describe_process();
  head_t head = read_head(descriptor);
  bool goes_on = *head.text && (is_open_elsewhere(descriptor) || strstr(head.text, process.text));
  bool ok = goes_on || start_anew(descriptor, &process);
  set_lock(descriptor, OPEN_BYTE, F_RDLCK);
  set_lock(descriptor, WRITE_BYTE, F_UNLCK);
  return ok;
}

void trace_file_close(trace_file_t *file) {
  int error = errno;
  close(file->descriptor);
  free(file->pages);
  errno = error;
}

// ---- Writing ----

// The length of the whole events that fit in `room`.
static size_t fitting(const char *events, size_t bytes, size_t room) {
  if (bytes <= room) return bytes;
  const char *line_end = memrchr(events, '\n', room + 2 < bytes ? room + 2 : bytes);
  return (size_t)(line_end - events) - 1;
}

// Lays the events out in file->pages, and returns where the last ends. Only an event that is longer
// than a page crosses into the next.
static size_t lay_out(trace_file_t *file, const char *events, size_t bytes) {
  size_t used = 0;
  while (bytes > 0) {
    used += -used % TRACE_PAGE_BYTES;
    size_t length = fitting(events, bytes, TRACE_PAGE_BYTES);
    if (length == 0) {
      const char *line_end = memchr(events + 2, '\n', bytes - 2);
      length = line_end ? (size_t)(line_end - events) - 1 : bytes;
    }
    memcpy(file->pages + used, events, length);
    used += length;
    memset(file->pages + used, ' ', -used % TRACE_PAGE_BYTES);
    events += length;
    bytes -= length;
  }
  return used;
}

// Puts `bytes` of file->pages over the closing bracket, and returns where; or -1.
static off_t add_pages(trace_file_t *file, size_t bytes) {
  int descriptor = file->descriptor;
  memcpy(file->pages + bytes, end, sizeof end);
  set_lock(descriptor, WRITE_BYTE, F_WRLCK);
  off_t offset = lseek(descriptor, 0, SEEK_END) / TRACE_PAGE_BYTES * TRACE_PAGE_BYTES;
  size_t done = write_at(descriptor, file->pages, bytes + sizeof end, offset);
  if (done < bytes + sizeof end) {
    int error = errno;
    size_t kept = done > sizeof end ? (done - sizeof end) / TRACE_PAGE_BYTES * TRACE_PAGE_BYTES : 0;
    while (kept > 0 && file->pages[kept + 1] != '\n') kept -= TRACE_PAGE_BYTES;
    offset += (off_t)kept;
    if (done > 0 && ftruncate(descriptor, offset) == 0)
      write_at(descriptor, end, sizeof end, offset);
    offset = -1;
    errno = error;
  }
  set_lock(descriptor, WRITE_BYTE, F_UNLCK);
  return offset;
}

static bool append(trace_file_t *file, trace_place_t *place, const char *events, size_t bytes) {
  // Any two pages in a row are more than half full.
  size_t capacity = 2 * (bytes + TRACE_PAGE_BYTES);
  if (capacity > file->capacity) {
    free(file->pages);
    file->pages = malloc(capacity);
    file->capacity = file->pages ? capacity : 0;
    if (!file->pages) return false;
  }
  size_t used = lay_out(file, events, bytes);
  off_t offset = add_pages(file, used + -used % TRACE_PAGE_BYTES);
  if (offset >= 0) *place = (trace_place_t){offset, offset + (off_t)used};
  return offset >= 0;
}

bool trace_file_write(trace_file_t *file, trace_place_t *place, const char *events, size_t bytes) {
  size_t length = fitting(events, bytes, -(size_t)place->next % TRACE_PAGE_BYTES);
  if (length > 0) {
    size_t done = write_at(file->descriptor, events, length, place->next);
    if (done < length) {  // A limit that was lowered meanwhile, perhaps in the midst of an event.
      int error = errno;
      char blanks[TRACE_PAGE_BYTES];
      write_at(file->descriptor, memset(blanks, ' ', done), done, place->next);
      errno = error;
      return false;
    }
    *place = (trace_place_t){place->next, place->next + (off_t)length};
  }
  return length == bytes || append(file, place, events + length, bytes - length);
}

bool trace_file_mend(trace_file_t *file) {
  return append(file, &(trace_place_t){0}, "", 0);
}

// ---- The list of names ----

off_t trace_file_lock_names(trace_file_t *file) {
  set_lock(file->descriptor, NAME_BYTE, F_WRLCK);
  head_t head = read_head(file->descriptor);
  return starts_with(head.text, BEFORE_LAST_NAME) ? strtoll(head.text + LAST_NAME_AT, NULL, 10) : 0;
}

void trace_file_unlock_names(trace_file_t *file, off_t last_name) {
  char digits[32];
  snprintf(digits, sizeof digits, "%*jd", OFFSET_DIGITS, (intmax_t)last_name);
  if (starts_with(read_head(file->descriptor).text, BEFORE_LAST_NAME)) {
    write_at(file->descriptor, digits, OFFSET_DIGITS, LAST_NAME_AT);
  }
  set_lock(file->descriptor, NAME_BYTE, F_UNLCK);
}
