// Memory that the program got from the driver itself, and virtual memory.
#include <string.h>

#include "beside.h"
#include "sim.h"

enum { BYTES = 4096, ROW = 48, PITCH = 64, ROWS = BYTES / PITCH };

static void check_identity(const char *memory, size_t bytes, tac_memory_kind_t kind) {
  const rig_t *rig = rig_get();
  tac_memory_info_t info = {.struct_size = sizeof info};
  tac_adapter_device_t *owner = NULL;
  REQUIRE_OK(rig->adapter->memory_identify(rig->device, memory + bytes - 1, &info, &owner));
  const bool is_known = kind != TAC_MEMORY_UNKNOWN;
  CHECK_EQ(info.kind, kind);
  CHECK(info.base == (is_known ? memory : NULL));
  CHECK_EQ(info.bytes, is_known ? bytes : 0);
  CHECK(owner == (kind == TAC_MEMORY_DEVICE ? rig->device : NULL));
}

// Uploads, fills rows with a pattern that is one element and with one that is not, copies rows
// within the memory, and downloads.
static void check_transfers(char *memory) {
  static const char pattern[] = "abcdefghijkl";
  for (size_t pattern_bytes = 4; pattern_bytes <= 12; pattern_bytes += 8) {
    char found[BYTES];
    memset(found, '.', BYTES);
    tac_adapter_command_t command = rig_copy_command(memory, found, BYTES);
    rig_run(&command);
    command = command_of(TAC_COMMAND_FILL);
    command.as.fill = (tac_adapter_fill_t){memory, pattern, pattern_bytes, ROW, ROWS, PITCH, 0, 0};
    rig_run(&command);
    command = rig_copy_command(memory + ROW, memory, 4);
    command.as.copy.rows = ROWS;
    command.as.copy.destination_row_pitch = command.as.copy.source_row_pitch = PITCH;
    command.as.copy.destination_slice_pitch = command.as.copy.source_slice_pitch = BYTES;
    rig_run(&command);
    command = rig_copy_command(found, memory, BYTES);
    rig_run(&command);
    size_t wrong_count = 0;
    for (size_t i = 0; i < BYTES; i++) {
      wrong_count += found[i] != (i % PITCH < ROW + 4 ? pattern[i % PITCH % pattern_bytes] : '.');
    }
    CHECK_EQ(wrong_count, 0);
  }
}

static void check_memory(CUdeviceptr memory, tac_memory_kind_t kind) {
  check_identity((char *)(uintptr_t)memory, BYTES, kind);
  check_transfers((char *)(uintptr_t)memory);
}

TEST_CASE(foreign_memory, of_every_kind_is_identified_copied_and_filled) {
  CUstream stream = beside_begin()->rig->stream;
  CUdeviceptr memory;
  CU(cuMemAlloc(&memory, BYTES));
  check_memory(memory, TAC_MEMORY_DEVICE);
  CU(cuMemFree(memory));
  CU(cuMemAllocAsync(&memory, BYTES, stream));
  check_memory(memory, TAC_MEMORY_DEVICE);
  CU(cuMemFreeAsync(memory, stream));
  CU(cuMemAllocManaged(&memory, BYTES, CU_MEM_ATTACH_GLOBAL));
  check_memory(memory, TAC_MEMORY_SHARED);
  CU(cuMemFree(memory));

  void *pinned;
  CU(cuMemHostAlloc(&pinned, BYTES, 0));
  check_memory(address(pinned), TAC_MEMORY_HOST);
  CU(cuMemFreeHost(pinned));
  static _Alignas(BYTES) char pageable[BYTES];
  CU(cuMemHostRegister(pageable, BYTES, 0));
  check_memory(address(pageable), TAC_MEMORY_HOST);
  CU(cuMemHostUnregister(pageable));
  check_memory(address(pageable), TAC_MEMORY_UNKNOWN);
}

TEST_CASE(sim_foreign_memory, of_another_device_names_its_owner) {
  const beside_t *self = beside_begin();
  tac_adapter_device_t *second = second_device(NULL);
  void *memory = rig_allocate(TAC_MEMORY_DEVICE, BYTES);
  tac_memory_info_t info = {.struct_size = sizeof info};
  tac_adapter_device_t *owner = NULL;
  REQUIRE_OK(self->adapter->memory_identify(second, memory, &info, &owner));
  CHECK(owner == self->device);
  REQUIRE_OK(self->adapter->memory_free(self->device, TAC_MEMORY_DEVICE, memory));
  REQUIRE_OK(self->adapter->memory_allocate(second, TAC_MEMORY_DEVICE, BYTES, 1, &memory));
  REQUIRE_OK(self->adapter->memory_identify(self->device, memory, &info, &owner));
  CHECK(owner == second);
  REQUIRE_OK(self->adapter->memory_free(second, TAC_MEMORY_DEVICE, memory));
}

// ---- Virtual memory.

typedef struct {
  const tac_adapter_t *adapter;
  tac_adapter_device_t *device;
  size_t unit;
  char *base;                        // of two units
  tac_adapter_physical_t *physical;  // of one
} space_t;

static space_t space_open(void) {
  const beside_t *self = beside_begin();
  space_t space = {.adapter = self->adapter, .device = self->device};
  size_t recommended = 0;
  REQUIRE_OK(space.adapter->virtual_get_granularity(space.device, &space.unit, &recommended));
  CHECK_LE(space.unit, recommended);
  REQUIRE_OK(
      space.adapter->virtual_reserve(space.device, NULL, 2 * space.unit, (void **)&space.base));
  REQUIRE_OK(space.adapter->physical_create(space.device, space.unit, &space.physical));
  return space;
}

static tac_status_t space_map(const space_t *space, size_t index, tac_access_t access) {
  return space->adapter->virtual_map(space->device, space->base + index * space->unit, space->unit,
                                     space->physical, 0, access);
}

static void space_close(const space_t *space, size_t mapped_count) {
  for (size_t i = 0; i < mapped_count; i++) {
    REQUIRE_OK(
        space->adapter->virtual_unmap(space->device, space->base + i * space->unit, space->unit));
  }
  space->adapter->physical_destroy(space->device, space->physical);
  REQUIRE_OK(space->adapter->virtual_free(space->device, space->base, 2 * space->unit));
}

static unsigned long long access_at(const char *pointer) {
  const CUmemLocation location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  unsigned long long flags = 0;
  CU(cuMemGetAccess(&flags, &location, address(pointer)));
  return flags;
}

TEST_CASE(virtual_memory, two_mappings_are_one_memory_and_a_transfer_spans_them) {
  const space_t space = space_open();
  REQUIRE_OK(space_map(&space, 0, TAC_ACCESS_READ_WRITE));
  REQUIRE_OK(space_map(&space, 1, TAC_ACCESS_NONE));
  char *second = space.base + space.unit;
  CHECK_EQ(access_at(second), CU_MEM_ACCESS_FLAGS_PROT_NONE);
  REQUIRE_OK(space.adapter->virtual_set_access(space.device, second, space.unit, TAC_ACCESS_READ));
  CHECK_EQ(access_at(second), CU_MEM_ACCESS_FLAGS_PROT_READ);
  REQUIRE_OK(
      space.adapter->virtual_set_access(space.device, second, space.unit, TAC_ACCESS_READ_WRITE));
  check_identity(space.base, 2 * space.unit, TAC_MEMORY_DEVICE);
  check_transfers(second - BYTES / 2);
  char found[5] = "";
  const tac_adapter_command_t download = rig_copy_command(found, space.base, 4);
  rig_run(&download);
  CHECK_STR_EQ(found, "abcd");
  space_close(&space, 2);

  void *again = NULL;
  REQUIRE_OK(space.adapter->virtual_reserve(space.device, second, space.unit, &again));
  if (is_simulated()) CHECK(again == second);  // It is only a hint.
  REQUIRE_OK(space.adapter->virtual_free(space.device, again, space.unit));
}

TEST_CASE(virtual_memory, refusals_name_their_cause) {
  const space_t space = space_open();
  tac_adapter_physical_t *large = NULL;
  CHECK_EQ(space.adapter->physical_create(space.device, 1ULL << 50, &large),
           TAC_ERROR_OUT_OF_DEVICE_MEMORY);
  REQUIRE_OK(space.adapter->physical_create(space.device, 2 * space.unit, &large));
  CHECK_EQ(space.adapter->virtual_map(space.device, space.base, space.unit, large, space.unit,
                                      TAC_ACCESS_READ),
           TAC_ERROR_UNSUPPORTED);
  CHECK_STR_CONTAINS(rig_message, "only the whole");
  space.adapter->physical_destroy(space.device, large);
  space_close(&space, 0);
}

TEST_CASE(sim_virtual_memory, a_mapping_that_fails_is_undone) {
  beside_begin();
  const uint64_t objects_before = sim_object_live_count(SIM_OBJECT_ANY);
  const space_t space = space_open();
  sim_fault_arm("cuMemSetAccess", 0, 1, SIM_FAULT_DEFAULT);
  CHECK_EQ(space_map(&space, 0, TAC_ACCESS_READ), TAC_ERROR_DRIVER);
  space_close(&space, 0);
  CHECK_EQ(sim_object_live_count(SIM_OBJECT_ANY), objects_before);
}
