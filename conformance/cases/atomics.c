// One case for every operation, type, memory space, order and scope that a device claims, such as
// `atomics.add_i32_global_relaxed_device`, and message passing for every order and scope. As many
// work-items share a cell as the scope allows.
#include "atomics.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "atomics_model.h"
#include "atomics_rig.h"
#include "device_case.h"

#define ANY_KIND (1U << KIND_SIGNED | 1U << KIND_UNSIGNED | 1U << KIND_FLOAT | 1U << KIND_POINTER)
#define NUMBERS (ANY_KIND & ~(1U << KIND_POINTER))
#define INTEGERS (NUMBERS & ~(1U << KIND_FLOAT))
#define LOAD_ORDERS (TAC_ORDER_RELAXED | TAC_ORDER_ACQUIRE | TAC_ORDER_SEQ_CST)
#define STORE_ORDERS (TAC_ORDER_RELAXED | TAC_ORDER_RELEASE | TAC_ORDER_SEQ_CST)
#define ANY_ORDER (LOAD_ORDERS | STORE_ORDERS | TAC_ORDER_ACQ_REL)

static const struct operation {
  const char *name;
  uint32_t code;
  uint32_t kinds;
  uint32_t orders;
} operations[] = {
    {"load", ATOMICS_LOAD, ANY_KIND, LOAD_ORDERS},
    {"store", ATOMICS_STORE, ANY_KIND, STORE_ORDERS},
    {"exchange", ATOMICS_EXCHANGE, ANY_KIND, ANY_ORDER},
    {"compare_exchange", ATOMICS_COMPARE_EXCHANGE, ANY_KIND, ANY_ORDER},
    {"add", ATOMICS_ADD, ANY_KIND, ANY_ORDER},
    {"sub", ATOMICS_SUB, ANY_KIND, ANY_ORDER},
    {"min", ATOMICS_MIN, NUMBERS, ANY_ORDER},
    {"max", ATOMICS_MAX, NUMBERS, ANY_ORDER},
    {"and", ATOMICS_AND, INTEGERS, ANY_ORDER},
    {"or", ATOMICS_OR, INTEGERS, ANY_ORDER},
    {"xor", ATOMICS_XOR, INTEGERS, ANY_ORDER},
};

static const struct type {
  const char *name;
  atomics_kind_t kind;
  uint32_t bits;
  atomics_program_t program;
  uint64_t needs;
} types[] = {
    {"i32", KIND_SIGNED, 32, PROGRAM_INT32, 0},
    {"u32", KIND_UNSIGNED, 32, PROGRAM_INT32, 0},
    {"i64", KIND_SIGNED, 64, PROGRAM_INT64, TAC_CAP_ATOMIC_INT64},
    {"u64", KIND_UNSIGNED, 64, PROGRAM_INT64, TAC_CAP_ATOMIC_INT64},
    {"f32", KIND_FLOAT, 32, PROGRAM_FLOAT32, TAC_CAP_ATOMIC_FLOAT32},
    {"f64", KIND_FLOAT, 64, PROGRAM_FLOAT64, TAC_CAP_ATOMIC_FLOAT64},
    {"pointer", KIND_POINTER, 64, PROGRAM_INT64, TAC_CAP_ATOMIC_INT64},
};

// A generic address is tried on both kinds of memory.
static const struct space {
  const char *name;
  bool in_global, in_local;
  uint64_t needs;
} spaces[] = {
    {"global", true, false, 0},
    {"local", false, true, 0},
    {"generic", true, true, TAC_CAP_GENERIC_ADDRESSES},
};

// By bit number.
static const char *const order_names[] = {"relaxed", "acquire", "release", "acq_rel", "seq_cst"};
static const char *const scope_names[] = {"work_item", "sub_group", "work_group", "device",
                                          "system"};

typedef struct row {
  const struct operation *operation;
  const struct type *type;
  const struct space *space;
  uint32_t order, scope;
  bool is_fenced;   // Message passing by fences.
  bool is_crowded;  // As many work-items as the rig holds, so that CPU threads collide too.
  struct row *next;
} row_t;

// How many consecutive work-items of `items` a scope covers.
static uint32_t sharers_of(const atomics_rig_t *rig, uint32_t scope, uint32_t items) {
  if (scope == TAC_SCOPE_WORK_ITEM) return 1;
  if (scope == TAC_SCOPE_SUB_GROUP) return rig->sub_group_size;
  return scope == TAC_SCOPE_WORK_GROUP ? rig->group_size : items;
}

static void check_operation_in(atomics_rig_t *rig, const row_t *row, bool in_local) {
  static uint64_t arrays[3][ATOMICS_MAX_ITEMS];
  uint64_t *cells = arrays[0];
  uint64_t *operands = arrays[1];
  uint64_t *seen = arrays[2];
  uint32_t items = row->is_crowded ? ATOMICS_MAX_ITEMS : rig->items;
  atomics_model_t model = {row->operation->code, row->type->kind, row->type->bits,
                           (uintptr_t)rig->memory};
  atomics_request request = {
      .expected = atomics_model_initial(&model),
      .operation = model.operation,
      .order = row->order,
      .scope = row->scope,
      .sharers = sharers_of(rig, row->scope, in_local ? rig->group_size : items),
      .is_signed = model.kind == KIND_SIGNED,
      .in_local = in_local,
      .is_generic = row->space->in_global && row->space->in_local};
  for (uint32_t i = 0; i < items; i++) {
    cells[i] = request.expected;
    operands[i] = atomics_model_operand(&model, i);
    seen[i] = 0;
  }
  atomics_rig_run(rig, row->type->program, &request, items, arrays);
  for (uint32_t first = 0; first < items; first += request.sharers) {
    uint64_t final = cells[first / request.sharers];
    if (atomics_model_explains(&model, request.sharers, operands + first, seen + first, final))
      continue;
    FAIL_CHECK("In %s memory, no order of the %u work-items from %u on leads from %#" PRIx64
               " to %#" PRIx64 " through what they saw. The first had %#" PRIx64
               " and saw %#" PRIx64,
               in_local ? "local" : "global", request.sharers, first, request.expected, final,
               operands[first], seen[first]);
    return;
  }
}

static void check_operation(tac_device_t *device, const void *context) {
  const row_t *row = context;
  if (row->space->in_global) check_operation_in(atomics_rig_of(device), row, false);
  if (row->space->in_local) check_operation_in(atomics_rig_of(device), row, true);
}

static void check_message(tac_device_t *device, const void *context) {
  static uint64_t arrays[4][ATOMICS_MAX_ITEMS];
  const uint64_t *sums = arrays[3];
  const row_t *row = context;
  atomics_rig_t *rig = atomics_rig_of(device);
  atomics_request request = {.operation = row->is_fenced ? ATOMICS_FENCE : ATOMICS_STORE,
                             .order = row->order,
                             .scope = row->scope,
                             .sharers = sharers_of(rig, row->scope, ATOMICS_MAX_ITEMS)};
  memset(arrays, 0, sizeof arrays);
  atomics_rig_run(rig, PROGRAM_MESSAGE, &request, ATOMICS_MAX_ITEMS, arrays);
  for (uint32_t team = 0; team < ATOMICS_MAX_ITEMS / request.sharers; team++) {
    uint32_t sent = 0;
    for (uint32_t i = 0; i < request.sharers; i++)
      sent += ATOMICS_PAYLOAD(team * request.sharers + i);
    REQUIRE_EQ(sums[team], sent);
  }
}

// Registers the row for each of `orders` and `scopes`, as <stem>_<order>_<scope>.
static void register_rows(tac_device_t *device, const char *stem, device_case_body_t body,
                          row_t row, uint32_t orders, uint32_t scopes) {
  static row_t *all_rows;  // Kept for the process.
  for (size_t order = 0; order < COUNT_OF(order_names); order++) {
    for (size_t scope = 0; scope < COUNT_OF(scope_names); scope++) {
      row.order = 1U << order;
      row.scope = 1U << scope;
      if (!(orders & row.order) || !(scopes & row.scope)) continue;
      char name[128];
      snprintf(name, sizeof name, "%s_%s_%s", stem, order_names[order], scope_names[scope]);
      row.next = all_rows;
      all_rows = malloc(sizeof row);
      if (!all_rows) abort();
      *all_rows = row;
      register_device_case(device, "atomics", name, 0, body, all_rows);
    }
  }
}

static void register_operation(tac_device_t *device, const tac_device_info_t *info, row_t row) {
  char stem[64];
  for (row.space = spaces; row.space < spaces + COUNT_OF(spaces); row.space++) {
    if (row.space->needs & ~info->capabilities) continue;
    snprintf(stem, sizeof stem, "%s_%s_%s", row.operation->name, row.type->name, row.space->name);
    register_rows(device, stem, check_operation, row, row.operation->orders & info->atomic_orders,
                  info->atomic_scopes);
  }
  row.space = spaces;
  row.is_crowded = true;
  snprintf(stem, sizeof stem, "crowded_%s_%s", row.operation->name, row.type->name);
  register_rows(device, stem, check_operation, row, info->atomic_orders & TAC_ORDER_RELAXED,
                info->atomic_scopes & TAC_SCOPE_DEVICE);
}

CASE_TABLE(atomics) {
  tac_device_info_t info = {.struct_size = sizeof info};
  tac_device_get_info(device, &info);
  for (const struct type *type = types; type < types + COUNT_OF(types); type++) {
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
      if (type->needs & ~info.capabilities || !(operations[i].kinds & 1U << type->kind)) continue;
      register_operation(device, &info, (row_t){.operation = &operations[i], .type = type});
    }
  }
  // A release is answered by an acquire. One work-item has nobody to send to.
  uint32_t scopes = info.atomic_scopes & ~TAC_SCOPE_WORK_ITEM;
  register_rows(device, "message_by_flag", check_message, (row_t){0},
                info.atomic_orders & (TAC_ORDER_RELEASE | TAC_ORDER_SEQ_CST), scopes);
  register_rows(device, "message_by_fence", check_message, (row_t){.is_fenced = true},
                info.fence_orders & (TAC_ORDER_RELEASE | TAC_ORDER_ACQ_REL | TAC_ORDER_SEQ_CST),
                info.fence_scopes & scopes);
}

// The judge of all the cases above must itself refuse what a broken device would give.
DEVICE_CASE(atomics, the_model_refuses_wrong_histories, 0) {
  (void)device;
  atomics_model_t add = {ATOMICS_ADD, KIND_UNSIGNED, 64, 0};
  atomics_model_t load = {ATOMICS_LOAD, KIND_UNSIGNED, 64, 0};
  uint64_t x = atomics_model_initial(&add);
  const uint64_t operands[] = {1, 2};
  CHECK(atomics_model_explains(&add, 2, operands, (uint64_t[]){x + 2, x}, x + 3));
  CHECK(!atomics_model_explains(&add, 2, operands, (uint64_t[]){x, x}, x + 2));  // A lost update.
  CHECK(!atomics_model_explains(&add, 2, operands, (uint64_t[]){x + 1, x + 3},
                                x + 3));                                         // New values.
  CHECK(!atomics_model_explains(&add, 2, operands, (uint64_t[]){x, x + 1}, x));  // Nothing stored.
  CHECK(!atomics_model_explains(&load, 2, operands, (uint64_t[]){x, 0}, x));     // Out of thin air.
}
