// Finds adapter files, and opens each when its devices are first wanted. Nothing here is ever freed
// or unloaded.
#ifndef TACTUS_LOADER_DEVICE_BACKEND_H_
#define TACTUS_LOADER_DEVICE_BACKEND_H_

#include <pthread.h>
#include <tactus/adapter.h>

enum { BACKEND_LIMIT = 64, BACKEND_NAME_BYTES = 32, BACKEND_REASON_BYTES = 1024 };

typedef struct {
  char name[BACKEND_NAME_BYTES];
  char *path;  // Of its adapter; NULL for a built-in backend whose adapter was not found.
  char hidden_files[BACKEND_REASON_BYTES];  // Names the later files of this name, or "".

  pthread_mutex_t lock;  // Guards opening the backend and its devices. The rest is then constant.
  bool is_enumerated;
  char reason[BACKEND_REASON_BYTES];  // Why it has no devices, or "".
  tac_adapter_t adapter;              // A copy, with NULL for the slots that the adapter predates.
  const tac_adapter_device_desc_t *const *descs;
  tac_device_t *devices;
  uint32_t device_count;
} backend_t;

typedef struct {
  backend_t *backends[BACKEND_LIMIT];  // In the order in which devices are listed.
  size_t count;
  char path_problem[BACKEND_REASON_BYTES];  // Folders and files that were passed over, or "".
} backend_list_t;

// Reads folders only, and only the first time.
tac_status_t backend_discover(const backend_list_t **out_list);

// Loads the adapter and lists its devices, the first time. A backend that cannot be had is left
// with a reason and no devices; only a lack of memory is an error.
tac_status_t backend_open(backend_t *backend);

#endif  // TACTUS_LOADER_DEVICE_BACKEND_H_
