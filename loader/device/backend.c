#include "device/backend.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/settings.h"
#include "device/device.h"
#include "format/image.h"

#define FILE_PREFIX "libtactus_adapter_"
#define FILE_SUFFIX ".so"

static const char *const built_in[] = {"level_zero", "opencl", "cuda", "hip", "host"};
enum { BUILT_IN_COUNT = sizeof built_in / sizeof *built_in };

static pthread_mutex_t discovery_lock = PTHREAD_MUTEX_INITIALIZER;
static backend_list_t list;
static bool is_discovered;

// ---- Discovery ----

// Gives NULL if the list is full.
static tac_status_t find_or_add(const char *name, backend_t **out_backend) {
  for (size_t i = 0; i < list.count; i++) {
    *out_backend = list.backends[i];
    if (strcmp(list.backends[i]->name, name) == 0) return TAC_OK;
  }
  *out_backend = NULL;
  if (list.count == BACKEND_LIMIT) return TAC_OK;
  backend_t *backend = calloc(1, sizeof *backend);
  if (!backend) return OUT_OF_MEMORY("a backend");
  (void)snprintf(backend->name, sizeof backend->name, "%s", name);
  backend->lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  *out_backend = list.backends[list.count++] = backend;
  return TAC_OK;
}

// Appends to one of the list's notes, which have BACKEND_REASON_BYTES.
__attribute__((format(printf, 2, 3))) static void add_note(char *notes, const char *format, ...) {
  char note[BACKEND_REASON_BYTES];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(note, sizeof note, format, arguments);
  va_end(arguments);
  error_log("%s", note);
  if (strstr(notes, note)) return;
  size_t used = strlen(notes);
  (void)snprintf(notes + used, BACKEND_REASON_BYTES - used, "%s%s", used ? "; " : "", note);
}

static bool is_same_file(const char *path, const char *other_path) {
  struct stat file;
  struct stat other;
  return path && other_path && stat(path, &file) == 0 && stat(other_path, &other) == 0 &&
         file.st_dev == other.st_dev && file.st_ino == other.st_ino;
}

// The first file of each name wins.
static tac_status_t consider_file(const char *folder, const char *file) {
  char path[PATH_MAX + NAME_MAX + 1];
  (void)snprintf(path, sizeof path, "%s/%s", folder, file);
  char name[BACKEND_NAME_BYTES];
  const char *rest = file + strlen(FILE_PREFIX);
  size_t length = strspn(rest, "abcdefghijklmnopqrstuvwxyz0123456789_");
  if (length == 0 || length >= sizeof name || strcmp(rest + length, FILE_SUFFIX) != 0) {
    add_note(list.path_problem, "%s is not used: a backend's name is 1 to %zu of a-z, 0-9 and _",
             path, sizeof name - 1);
    return TAC_OK;
  }
  (void)snprintf(name, sizeof name, "%.*s", (int)length, rest);
  backend_t *backend = NULL;
  TRY(find_or_add(name, &backend));
  if (!backend) {
    add_note(list.path_problem, "%s is not used: the limit is %d backends", path, BACKEND_LIMIT);
  } else if (!backend->path) {
    backend->path = strdup(path);
    if (!backend->path) return OUT_OF_MEMORY("an adapter's path");
    error_log("found %s", path);
  } else if (!is_same_file(backend->path, path)) {
    add_note(backend->hidden_files, "%s is not used: %s comes first", path, backend->path);
  }
  return TAC_OK;
}

static int is_adapter_file(const struct dirent *entry) {
  return fnmatch(FILE_PREFIX "*" FILE_SUFFIX, entry->d_name, 0) == 0;
}

static void note_unsearched(const char *folder, const char *problem) {
  add_note(list.path_problem, "the folder '%.300s' was not searched: %s", folder, problem);
}

static tac_status_t search_folder(const char *folder) {
  if (folder[0] != '/') {  // Else whoever controls the working directory could supply code.
    note_unsearched(folder, "it is not an absolute path");
    return TAC_OK;
  }
  struct dirent **entries = NULL;
  int count = scandir(folder, &entries, is_adapter_file, versionsort);
  if (count < 0 && errno == ENOMEM) return OUT_OF_MEMORY("the list of adapters");
  if (count < 0) note_unsearched(folder, strerrordesc_np(errno));
  tac_status_t status = TAC_OK;
  for (int i = 0; i < count; i++) {
    if (status == TAC_OK) status = consider_file(folder, entries[i]->d_name);
    free(entries[i]);
  }
  free(entries);
  return status;
}

static tac_status_t discover(void) {
  for (size_t i = 0; i < BUILT_IN_COUNT; i++) {
    backend_t *backend = NULL;
    TRY(find_or_add(built_in[i], &backend));
  }
  span_t path = setting_get(SETTING_ADAPTER_PATH);
  for (size_t at = 0; at < path.length;) {
    size_t length = MIN(strcspn(path.text + at, ":"), path.length - at);
    span_t entry = setting_trim((span_t){path.text + at, length});
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%.*s", (int)MIN(entry.length, PATH_MAX - 1), entry.text);
    if (entry.length > 0) TRY(search_folder(folder));
    at += length + 1;
  }
  return search_folder(process_loader_folder());
}

tac_status_t backend_discover(const backend_list_t **out_list) {
  pthread_mutex_lock(&discovery_lock);
  tac_status_t status = is_discovered ? TAC_OK : discover();
  is_discovered = status == TAC_OK;
  pthread_mutex_unlock(&discovery_lock);
  *out_list = &list;
  return status;
}

// ---- Opening ----

// dlopen maps a cut-off library without looking, and the process then dies of SIGBUS.
static tac_status_t check_file(const char *path) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return FAIL(TAC_ERROR_UNAVAILABLE, "%s: %s", path, strerrordesc_np(errno));
  struct stat facts;
  size_t bytes = fstat(file, &facts) == 0 ? (size_t)facts.st_size : 0;
  void *image = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  tac_status_t status = TAC_ERROR_INVALID_IMAGE;
  if (image != MAP_FAILED) {
    tac_image_format_t format = TAC_IMAGE_HOST_OBJECT;
    status = image_identify(image, bytes, format, format, &format);
    munmap(image, bytes);
  }
  if (status == TAC_OK) return TAC_OK;
  return FAIL(TAC_ERROR_UNAVAILABLE, "%s is cut off, or is not a shared library", path);
}

// Under two names, one adapter would be asked to enumerate twice.
static tac_status_t check_is_first_name(const backend_t *backend) {
  for (size_t i = 0; list.backends[i] != backend; i++) {
    if (is_same_file(list.backends[i]->path, backend->path)) {
      return FAIL(TAC_ERROR_UNAVAILABLE, "%s is another name for %s", backend->path,
                  list.backends[i]->path);
    }
  }
  return TAC_OK;
}

static const char *missing_slot(const tac_adapter_t *adapter) {
#define SLOT(name) \
  { #name, adapter->name != NULL }
  const struct {
    const char *name;
    bool is_present;
  } required[] = {
      SLOT(enumerate),       SLOT(memory_allocate),  SLOT(memory_free),    SLOT(program_build),
      SLOT(program_destroy), SLOT(kernel_create),    SLOT(kernel_destroy), SLOT(lane_create),
      SLOT(lane_destroy),    SLOT(submit),           SLOT(event_create),   SLOT(event_destroy),
      SLOT(event_query),     SLOT(event_get_stamps),
  };
#undef SLOT
  for (size_t i = 0; i < sizeof required / sizeof *required; i++) {
    if (!required[i].is_present) return required[i].name;
  }
  return NULL;
}

static tac_status_t shake_hands(backend_t *backend) {
  static const tac_adapter_loader_t services = {sizeof services, TAC_ADAPTER_ABI_VERSION, error_set,
                                                error_log, tac_time_now_ns};
  const char *path = backend->path;
  if (!path) {
    return FAIL(TAC_ERROR_UNAVAILABLE,
                "its adapter is not installed: no " FILE_PREFIX "%s" FILE_SUFFIX
                " in %s or " SETTING_ADAPTER_PATH,
                backend->name, process_loader_folder());
  }
  TRY(check_is_first_name(backend));
  TRY(check_file(path));
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) return FAIL(TAC_ERROR_UNAVAILABLE, "its adapter did not load: %s", dlerror());
  __typeof__(&tac_adapter_handshake) handshake = dlsym(library, "tac_adapter_handshake");
  if (!handshake) {
    return FAIL(TAC_ERROR_UNAVAILABLE, "%s is not an adapter: it has no tac_adapter_handshake",
                path);
  }
  const tac_adapter_t *table = handshake(&services);
  if (!table) {
    return FAIL(TAC_ERROR_UNAVAILABLE, "%s declined this loader's adapter ABI version, %u", path,
                TAC_ADAPTER_ABI_VERSION);
  }
  if (table->abi_version != TAC_ADAPTER_ABI_VERSION) {
    return FAIL(TAC_ERROR_UNAVAILABLE, "%s is for adapter ABI version %u, not %u", path,
                table->abi_version, TAC_ADAPTER_ABI_VERSION);
  }
  struct_read(&backend->adapter, sizeof backend->adapter, table);
  const char *missing = missing_slot(&backend->adapter);
  if (!missing) return TAC_OK;
  return FAIL(TAC_ERROR_UNAVAILABLE, "the table of %s is short or incomplete: it has no %s", path,
              missing);
}

static bool is_complete(const tac_adapter_device_desc_t *desc) {
  if (!desc || desc->struct_size < SIZES_OF(desc).first) return false;
  return desc->unavailable_reason ||
         (desc->info && desc->info->struct_size >= SIZES_OF(desc->info).first);
}

static tac_status_t enumerate(backend_t *backend) {
  TRY(shake_hands(backend));
  process_begin_use();
  uint32_t count = 0;
  // Else the reason could be an earlier backend's. TAC_NOT_READY keeps it out of the log.
  (void)FAIL(TAC_NOT_READY, "%s failed, and gave no reason", backend->path);
  TRY(backend->adapter.enumerate(&backend->descs, &count));
  if (count == 0) return FAIL(TAC_ERROR_UNAVAILABLE, "its driver reports no device");
  for (uint32_t i = 0; i < count; i++) {
    if (!backend->descs || !is_complete(backend->descs[i])) {
      return FAIL(TAC_ERROR_UNAVAILABLE, "%s describes its device %u only in part", backend->path,
                  i);
    }
  }
  backend->device_count = count;
  error_log("%s: %u device(s) from %s", backend->name, count, backend->path);
  return TAC_OK;
}

tac_status_t backend_open(backend_t *backend) {
  // A driver that is built on Tactus may list devices while it starts. It gets the other backends'.
  if (pthread_mutex_lock(&backend->lock) == EDEADLK) return TAC_OK;
  if (!backend->is_enumerated && enumerate(backend) != TAC_OK) {
    (void)snprintf(backend->reason, sizeof backend->reason, "%s", tac_error_message());
  }
  backend->is_enumerated = true;
  tac_status_t status = TAC_OK;
  if (backend->device_count > 0 && !backend->devices) status = device_create_all(backend);
  pthread_mutex_unlock(&backend->lock);
  return status;
}
