// Virtual memory.
#include "support.h"

#define INVALID TAC_ERROR_INVALID_ARGUMENT

// A reservation of four granules, which the case may leave mapped.
typedef struct {
  char *base;
  size_t granule;
} space_t;

static void free_space(void *context) {
  const space_t *space = context;
  for (size_t i = 0; i < 4; i++) {
    tac_memory_info_t info = {.struct_size = sizeof info};
    CHECK_OK(tac_memory_get_info(space->base + i * space->granule, &info));
    if (info.base) CHECK_OK(tac_virtual_unmap(info.base, info.bytes));
  }
  CHECK_OK(tac_virtual_free(space->base));
}

static size_t granule_of(tac_device_t *device) {
  size_t minimum = 0;
  size_t recommended = 0;
  REQUIRE_OK(tac_virtual_get_granularity(device, &minimum, &recommended));
  REQUIRE(minimum > 0 && recommended % minimum == 0);
  return minimum;
}

static space_t make_space(tac_device_t *device) {
  space_t *space = make_buffer(sizeof *space);
  space->granule = granule_of(device);
  REQUIRE_OK(tac_virtual_reserve(device, NULL, 4 * space->granule, (void **)&space->base));
  free_at_end(free_space, space);
  return *space;
}

static tac_physical_t *make_physical(tac_device_t *device, size_t bytes) {
  tac_physical_t *physical = NULL;
  REQUIRE_OK(tac_physical_create(device, bytes, &physical));
  return keep_physical(physical);
}

// Maps new memory that only the mapping keeps alive.
static uint32_t *map_granule(tac_device_t *device, space_t space, size_t index) {
  tac_physical_t *physical = NULL;
  char *address = space.base + index * space.granule;
  REQUIRE_OK(tac_physical_create(device, space.granule, &physical));
  CHECK_OK(tac_virtual_map(address, space.granule, physical, 0, TAC_ACCESS_READ_WRITE));
  CHECK_OK(tac_physical_release(physical));
  return (uint32_t *)address;
}

DEVICE_CASE(virtual, follows_the_capability, 0) {
  size_t size = 0;
  bool has = device_has(device, TAC_CAP_VIRTUAL_MEMORY);
  CHECK_STATUS(tac_virtual_get_granularity(device, &size, &size),
               has ? TAC_OK : TAC_ERROR_UNSUPPORTED);
  tac_status_t refusal = has ? INVALID : TAC_ERROR_UNSUPPORTED;
  CHECK_ERROR(tac_virtual_reserve(device, NULL, 0, &(void *){NULL}), refusal, "virtual memory");
  CHECK_ERROR(tac_physical_create(device, 0, &(tac_physical_t *){NULL}), refusal, "virtual memory");
}

DEVICE_CASE(virtual, commands_span_mappings_that_adjoin, TAC_CAP_VIRTUAL_MEMORY) {
  space_t space = make_space(device);
  map_granule(device, space, 0);
  uint32_t *words = map_granule(device, space, 1) - 2;
  tac_queue_t *queue = make_queue(device, 0);
  enqueue_fill(queue, words, 5, 4, NO_WAITS);
  tac_arg_t args[] = {tac_kernels_pointer(words + 1), TAC_KERNELS_VALUE(uint32_t, 7)};
  enqueue_launch(queue, tac_kernels_launch(suite_kernel(device, "store"), 2, args, 2), NO_WAITS);
  REQUIRE_OK(tac_queue_finish(queue));
  CHECK_BYTES(device, words, ((uint32_t[]){5, 7, 7, 5}), 16);
  tac_memory_info_t info = {.struct_size = sizeof info};
  REQUIRE_OK(tac_device_get_memory_info(device, words + 3, &info));
  CHECK(info.kind == TAC_MEMORY_DEVICE && info.device == device && info.base == words + 2);
  CHECK_EQ(info.bytes, space.granule);
  CHECK_OK(tac_virtual_unmap(space.base, 2 * space.granule));
  REQUIRE_OK(tac_device_get_memory_info(device, words + 3, &info));
  CHECK_EQ(info.kind, TAC_MEMORY_UNKNOWN);
}

DEVICE_CASE(virtual, memory_keeps_its_content_at_another_address, TAC_CAP_VIRTUAL_MEMORY) {
  space_t space = make_space(device);
  tac_physical_t *physical = make_physical(device, space.granule);
  char *second = space.base + 2 * space.granule;
  REQUIRE_OK(tac_virtual_map(space.base, space.granule, physical, 0, TAC_ACCESS_READ_WRITE));
  write_word(device, (uint32_t *)space.base, 42);
  REQUIRE_OK(tac_virtual_unmap(space.base, space.granule));
  write_word(device, map_granule(device, space, 0), 1);
  REQUIRE_OK(tac_virtual_map(second, space.granule, physical, 0, TAC_ACCESS_READ));
  CHECK_EQ(read_word(device, (uint32_t *)second), 42);
}

DEVICE_CASE(virtual, an_offset_is_kept_or_refused, TAC_CAP_VIRTUAL_MEMORY) {
  space_t space = make_space(device);
  size_t granule = space.granule;
  tac_physical_t *physical = make_physical(device, 2 * granule);
  REQUIRE_OK(tac_virtual_map(space.base, 2 * granule, physical, 0, TAC_ACCESS_READ_WRITE));
  write_word(device, (uint32_t *)space.base, 1);
  write_word(device, (uint32_t *)(space.base + granule), 2);
  REQUIRE_OK(tac_virtual_unmap(space.base, 2 * granule));
  tac_status_t status = tac_virtual_map(space.base, granule, physical, granule, TAC_ACCESS_READ);
  if (status == TAC_OK) {
    CHECK_EQ(read_word(device, (uint32_t *)space.base), 2);
  } else {
    CHECK_ERROR(status, TAC_ERROR_UNSUPPORTED, "");
    CHECK_ERROR(tac_virtual_get_access(space.base, &(tac_access_t){0}), INVALID, "not mapped");
  }
}

DEVICE_CASE(virtual, access_is_set_for_whole_mappings, TAC_CAP_VIRTUAL_MEMORY) {
  space_t space = make_space(device);
  uint32_t *first = map_granule(device, space, 0);
  uint32_t *second = map_granule(device, space, 1);
  tac_queue_t *queue = make_queue(device, 0);
  tac_access_t access = TAC_ACCESS_NONE;
  write_word(device, second, 42);
  REQUIRE_OK(tac_virtual_set_access(first, 2 * space.granule, TAC_ACCESS_READ));
  CHECK_OK(tac_virtual_get_access(second + 1, &access));
  CHECK_EQ(access, TAC_ACCESS_READ);
  CHECK_EQ(read_word(device, second), 42);
  CHECK_ERROR(tac_queue_fill(queue, second, "x", 1, 4, NO_WAITS, NULL), INVALID, "access");
  REQUIRE_OK(tac_virtual_set_access(first, space.granule, TAC_ACCESS_NONE));
  CHECK_ERROR(tac_queue_copy(queue, &access, first, 4, NO_WAITS, NULL), INVALID, "access");
  REQUIRE_OK(tac_virtual_set_access(second, space.granule, TAC_ACCESS_READ_WRITE));
  REQUIRE_OK(wait_for(enqueue_update(queue, second, 1, NO_WAITS)));
  CHECK_EQ(read_word(device, second), after_update(42, 1));
}

DEVICE_CASE(virtual, bad_requests_name_their_cause, TAC_CAP_VIRTUAL_MEMORY) {
  space_t space = make_space(device);
  char *base = space.base;
  size_t granule = space.granule;
  const tac_access_t all = TAC_ACCESS_READ_WRITE;
  tac_physical_t *physical = make_physical(device, 2 * granule);
  CHECK_ERROR(tac_virtual_reserve(device, NULL, granule + 1, &(void *){0}), INVALID, "granularity");
  CHECK_ERROR(tac_physical_create(device, granule / 2, &physical), INVALID, "granularity");
  CHECK_ERROR(tac_physical_create(device, -granule, &physical), TAC_ERROR_OUT_OF_DEVICE_MEMORY, "");
  CHECK_ERROR(tac_virtual_map(base + 8, granule, physical, 0, all), INVALID, "granularity");
  CHECK_ERROR(tac_virtual_map(base, 3 * granule, physical, 0, all), INVALID, "physical memory");
  CHECK_ERROR(tac_virtual_map(base + 3 * granule, 2 * granule, physical, 0, all), INVALID,
              "reservation");
  CHECK_ERROR(tac_virtual_map(base, granule, physical, 0, (tac_access_t)9), INVALID, "access");
  CHECK_ERROR(tac_virtual_map(base, granule, NULL, 0, all), TAC_ERROR_INVALID_HANDLE, "physical");
  REQUIRE_OK(tac_virtual_map(base + granule, 2 * granule, physical, 0, all));
  CHECK_ERROR(tac_virtual_map(base, 2 * granule, physical, 0, all), INVALID, "already mapped");
  CHECK_ERROR(tac_virtual_unmap(base + granule, granule), INVALID, "whole");
  CHECK_ERROR(tac_virtual_unmap(base + granule, 3 * granule), INVALID, "not mapped");
  CHECK_ERROR(tac_virtual_set_access(base + 2 * granule, granule, all), INVALID, "whole");
  CHECK_ERROR(tac_virtual_free(base), TAC_ERROR_INVALID_STATE, "mapped");
  CHECK_ERROR(tac_virtual_free(base + granule), INVALID, "reservation");
  CHECK_ERROR(tac_memory_free(base + granule), INVALID, "virtual memory");
  tac_queue_t *queue = make_queue(device, 0);
  CHECK_ERROR(tac_queue_fill(queue, base, "x", 1, 4, NO_WAITS, NULL), INVALID, "not mapped");
  CHECK_ERROR(tac_queue_fill(queue, base + 3 * granule - 2, "x", 1, 4, NO_WAITS, NULL), INVALID,
              "not mapped");
  write_word(device, (uint32_t *)(base + granule), 42);
  CHECK_EQ(read_word(device, (uint32_t *)(base + granule)), 42);
}

PAIR_CASE(virtual, a_reservation_serves_its_whole_platform, TAC_CAP_VIRTUAL_MEMORY) {
  tac_device_info_t own = device_info(device);
  tac_device_info_t theirs = device_info(other);
  bool is_kin =
      strcmp(own.backend, theirs.backend) == 0 && own.platform_index == theirs.platform_index;
  tac_device_t *owner = is_kin ? other : device;
  uint32_t *word = map_granule(owner, make_space(device), 1);
  REQUIRE_OK(wait_for(enqueue_store(make_queue(owner, 0), word, 42, NO_WAITS)));
  CHECK_EQ(read_word(owner, word), 42);
  tac_memory_info_t info = {.struct_size = sizeof info};
  CHECK_OK(tac_memory_get_info(word, &info));
  CHECK(info.device == owner);
}
