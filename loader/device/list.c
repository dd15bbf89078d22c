// Lists the devices that a selector picks, and says why the others are missing.
#include <string.h>

#include "base/settings.h"
#include "device/device.h"

typedef struct listing {
  void (*on_device)(struct listing *listing, tac_device_t *device);
  void (*on_unavailable)(struct listing *listing, tac_unavailable_t item);
  char *items;
  uint32_t capacity, stride, count;
  tac_device_t *best;
  const char *origin;  // Of the selector.
  span_t text;
} listing_t;

static selector_type_t selector_type(tac_device_type_t type) {
  if (type == TAC_DEVICE_CPU) return SELECTOR_CPU;
  if (type == TAC_DEVICE_GPU) return SELECTOR_GPU;
  return type == TAC_DEVICE_FPGA ? SELECTOR_FPGA : SELECTOR_OTHER;
}

static void report(listing_t *listing, const char *backend, const char *reason) {
  if (listing->on_unavailable && reason[0] != '\0') {
    listing->on_unavailable(listing, (tac_unavailable_t){backend, reason});
  }
}

static tac_status_t visit_backend(listing_t *listing, const selector_t *selector,
                                  backend_t *backend) {
  if (!selector_may_match_backend(selector, backend->name)) {
    report(listing, backend->name, "excluded by the device selector");
    return TAC_OK;
  }
  TRY(backend_open(backend));
  report(listing, backend->name, backend->reason);
  report(listing, backend->name, backend->hidden_files);
  for (uint32_t i = 0; i < backend->device_count; i++) {
    tac_device_t *device = &backend->devices[i];
    if (device->desc.unavailable_reason) {
      report(listing, backend->name, device->desc.unavailable_reason);
    } else if (listing->on_device && device->depth <= SELECTOR_MAX_DEPTH &&
               selector_matches(selector, backend->name, selector_type(device->info.type),
                                device->path, device->depth)) {
      listing->on_device(listing, device);
    }
  }
  return TAC_OK;
}

static tac_status_t parse(listing_t *listing, const char *text, const backend_list_t *backends,
                          selector_t **out_selector) {
  listing->origin = "the device selector";
  if (!text) {
    bool has_own = setting_get(SETTING_SELECTOR).length > 0;
    listing->origin = has_own ? SETTING_SELECTOR : SETTING_ONEAPI_SELECTOR;
    text = setting_get_whole(listing->origin);
  }
  listing->text = setting_trim((span_t){text, strlen(text)});
  const char *names[BACKEND_LIMIT];
  for (size_t i = 0; i < backends->count; i++) names[i] = backends->backends[i]->name;
  char message[512];
  selector_result_t result = selector_parse(listing->origin, text, names, backends->count,
                                            out_selector, message, sizeof message);
  if (result == SELECTOR_NO_MEMORY) return OUT_OF_MEMORY("the device selector");
  return result == SELECTOR_OK ? TAC_OK : FAIL(TAC_ERROR_INVALID_SELECTOR, "%s", message);
}

static tac_status_t visit(listing_t *listing, const char *text) {
  TRY(process_check());
  if (listing->capacity > 0 && !listing->items) {
    return FAIL(TAC_ERROR_INVALID_ARGUMENT, "the array is null, but its capacity is %u",
                listing->capacity);
  }
  const backend_list_t *backends = NULL;
  TRY(backend_discover(&backends));
  selector_t *selector = NULL;
  TRY(parse(listing, text, backends, &selector));
  tac_status_t status = TAC_OK;
  for (size_t i = 0; i < backends->count && status == TAC_OK; i++) {
    status = visit_backend(listing, selector, backends->backends[i]);
  }
  report(listing, SETTING_ADAPTER_PATH, backends->path_problem);
  selector_free(selector);
  return status;
}

static void append(listing_t *listing, const void *item, size_t bytes) {
  if (listing->count < listing->capacity) {
    char *slot = listing->items + (size_t)listing->count * listing->stride;
    struct_fit(slot, listing->stride, item, bytes);
  }
  listing->count++;
}

static void append_device(listing_t *listing, tac_device_t *device) {
  append(listing, &device, sizeof(tac_device_t *));
}

static void append_unavailable(listing_t *listing, tac_unavailable_t item) {
  append(listing, &item, sizeof item);
}

tac_status_t tac_device_list(const char *selector, uint32_t capacity, tac_device_t **out_devices,
                             uint32_t *out_count) {
  CHECK_POINTER(out_count);
  listing_t listing = {.on_device = append_device,
                       .items = (char *)out_devices,
                       .capacity = capacity,
                       .stride = sizeof(tac_device_t *)};
  TRY(visit(&listing, selector));
  *out_count = listing.count;
  return TAC_OK;
}

tac_status_t tac_device_list_unavailable(const char *selector, uint32_t capacity, uint32_t stride,
                                         tac_unavailable_t *out_items, uint32_t *out_count) {
  CHECK_POINTER(out_count);
  if (capacity > 0) TRY(struct_check_size(stride, SIZES_OF(out_items), "out_items"));
  listing_t listing = {.on_unavailable = append_unavailable,
                       .items = (char *)out_items,
                       .capacity = capacity,
                       .stride = stride};
  TRY(visit(&listing, selector));
  *out_count = listing.count;
  return TAC_OK;
}

// A GPU is better through its vendor's own driver than through OpenCL.
static int rank(const tac_device_t *device) {
  if (device->info.type != TAC_DEVICE_GPU) return 0;
  return strcmp(device->info.backend, "opencl") == 0 ? 1 : 2;
}

static void keep_best(listing_t *listing, tac_device_t *device) {
  if (!listing->best || rank(device) > rank(listing->best)) listing->best = device;
}

tac_status_t tac_device_get_best(const char *selector, tac_device_t **out_device) {
  CHECK_POINTER(out_device);
  listing_t listing = {.on_device = keep_best};
  TRY(visit(&listing, selector));
  if (!listing.best && listing.text.length == 0) {
    return FAIL(TAC_ERROR_NOT_FOUND, "no backend has a device; `tactus ls` says why");
  }
  if (!listing.best) {
    return FAIL(TAC_ERROR_NOT_FOUND,
                "no device: the selector matched none (%s is '%.*s'); `tactus ls` says why",
                listing.origin, (int)MIN(listing.text.length, 200), listing.text.text);
  }
  *out_device = listing.best;
  return TAC_OK;
}
