// Each target's atomic instructions, behind two statement macros:
//
//   ATOMIC(SPACE, cell)   does `access.operation` on a cell in GLOBAL, LOCAL or GENERIC space, and
//                         leaves the value that it found in `seen`
//   FENCE(order, scope)
//
// The order and scope arrive as values, and an instruction has them as constants, so there is a
// branch for each pair. HAS_INSTRUCTION(operation) says
// which operations a target has for the program's type; the others need a compare-exchange loop.
#ifndef TACTUS_KERNELS_ATOMIC_TARGETS_H
#define TACTUS_KERNELS_ATOMIC_TARGETS_H

#ifndef TACTUS_KERNELS_PORTABLE_H
#include "portable.h"

#include "atomics.h"
#endif

#if defined(KERNELS_IN_OPENCL) && ATOMICS_BITS == 64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#if ATOMICS_FLOAT
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#endif

// A prebuilt image has them all.
#ifndef ATOMICS_ORDERS
#define ATOMICS_PREBUILT 1
#define ATOMICS_ORDERS 0x1f
#define ATOMICS_SCOPES 0x1f
#define ATOMICS_FENCE_ORDERS 0x1f
#define ATOMICS_FENCE_SCOPES 0x1f
#define ATOMICS_GENERIC 1
#endif

#if ATOMICS_BITS == 32
typedef uint32_t word;
typedef int32_t signed_word;
typedef float real;
#else
typedef uint64_t word;
typedef int64_t signed_word;
#if ATOMICS_FLOAT
typedef double real;
#endif
#endif

typedef struct atomic_access {
  word operand;
  word expected;
  uint32_t operation, order, scope, is_signed;
} atomic_access;

#define IS_MOVE(operation) ((operation) <= ATOMICS_COMPARE_EXCHANGE)

#if ATOMICS_FLOAT
typedef union real_bits {
  word bits;
  real value;
} real_bits;

FUNCTION real to_real(word bits) {
  real_bits both;
  both.bits = bits;
  return both.value;
}

FUNCTION word to_word(real value) {
  real_bits both;
  both.value = value;
  return both.bits;
}
#define NEGATED(bits) to_word(-to_real(bits))
#define INTEGER_CASES(cases)
#else
#define NEGATED(bits) (0 - (bits))
#define INTEGER_CASES(cases) cases
#endif

// For targets that subtract by adding.
#define ADDEND(access) \
  ((access).operation == ATOMICS_SUB ? NEGATED((access).operand) : (access).operand)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are statements and pieces of strings.
// clang-format off

#if defined(__CUDA__) && !defined(__HIP__)  // ---- PTX, written out.

#define HAS_INSTRUCTION(operation) (!ATOMICS_FLOAT || (operation) <= ATOMICS_SUB)
#if ATOMICS_BITS == 32
#define BITS "32"
#define REGISTER "r"
#else
#define BITS "64"
#define REGISTER "l"
#endif
#if ATOMICS_FLOAT
#define SUM_TYPE ".f" BITS
#else
#define SUM_TYPE ".u" BITS
#endif
#define SPACE_GLOBAL ".global"
#define SPACE_LOCAL ".shared"
#define SPACE_GENERIC ""
#define CONVERT_GLOBAL "cvta.to.global.u64"
#define CONVERT_LOCAL "cvta.to.shared.u64"
#define CONVERT_GENERIC "mov.u64"

// No scope of PTX is narrower than a work-group.
#define BY_SCOPE(scope, EMIT, head, tail)                      \
  if ((scope) == ATOMICS_SYSTEM) EMIT(head ".sys" tail);       \
  else if ((scope) == ATOMICS_DEVICE) EMIT(head ".gpu" tail);  \
  else EMIT(head ".cta" tail)
#define EMIT_FENCE(text) __asm__ __volatile__(text ::: "memory")
#define EMIT_ACCESS(text)                          \
  __asm__ __volatile__(text : "+" REGISTER(seen)   \
                       : "l"(address), REGISTER(operand), REGISTER(access.expected) : "memory")
#define WITH(head, tail) { BY_SCOPE(access.scope, EMIT_ACCESS, head, tail); }
#define UPDATE(tail)                                                     \
  if (access.order == ATOMICS_RELAXED) WITH("atom.relaxed", tail)        \
  else if (access.order == ATOMICS_ACQUIRE) WITH("atom.acquire", tail)   \
  else if (access.order == ATOMICS_RELEASE) WITH("atom.release", tail)   \
  else WITH("atom.acq_rel", tail)
#define FETCH(SPACE, verb) { UPDATE(SPACE_##SPACE verb " %0, [%1], %2;") } break;
#define FETCH_BY_SIGN(SPACE, verb) \
  if (access.is_signed) { FETCH(SPACE, verb ".s" BITS) } FETCH(SPACE, verb ".u" BITS)

#define FENCE(order, scope)                                                       \
  if ((order) == ATOMICS_SEQ_CST) { BY_SCOPE(scope, EMIT_FENCE, "fence.sc", ";"); } \
  else if ((order) != ATOMICS_RELAXED) { BY_SCOPE(scope, EMIT_FENCE, "fence.acq_rel", ";"); }

// Sequential consistency is fence.sc, then the access with acquire and release.
#define ATOMIC(SPACE, cell) {                                                                  \
  uint64_t address;                                                                            \
  word operand = ADDEND(access);                                                               \
  __asm__(CONVERT_##SPACE " %0, %1;" : "=l"(address) : "l"(cell));                             \
  if (access.order == ATOMICS_SEQ_CST) { FENCE(ATOMICS_SEQ_CST, access.scope) }                \
  switch (access.operation) {                                                                  \
  case ATOMICS_LOAD:                                                                           \
    if (access.order == ATOMICS_RELAXED) WITH("ld.relaxed", SPACE_##SPACE ".b" BITS " %0, [%1];") \
    else WITH("ld.acquire", SPACE_##SPACE ".b" BITS " %0, [%1];")                              \
    break;                                                                                     \
  case ATOMICS_STORE:                                                                          \
    if (access.order == ATOMICS_RELAXED) WITH("st.relaxed", SPACE_##SPACE ".b" BITS " [%1], %2;") \
    else WITH("st.release", SPACE_##SPACE ".b" BITS " [%1], %2;")                              \
    break;                                                                                     \
  case ATOMICS_EXCHANGE: FETCH(SPACE, ".exch.b" BITS)                                          \
  case ATOMICS_COMPARE_EXCHANGE: UPDATE(SPACE_##SPACE ".cas.b" BITS " %0, [%1], %3, %2;") break; \
  case ATOMICS_ADD: case ATOMICS_SUB: FETCH(SPACE, ".add" SUM_TYPE)                            \
  INTEGER_CASES(                                                                               \
  case ATOMICS_MIN: FETCH_BY_SIGN(SPACE, ".min")                                               \
  case ATOMICS_MAX: FETCH_BY_SIGN(SPACE, ".max")                                               \
  case ATOMICS_AND: FETCH(SPACE, ".and.b" BITS)                                                \
  case ATOMICS_OR: FETCH(SPACE, ".or.b" BITS)                                                  \
  case ATOMICS_XOR: FETCH(SPACE, ".xor.b" BITS))                                               \
  }                                                                                            \
}

#else  // ---- The others have built-in functions.

#if defined(KERNELS_IN_OPENCL)

#define HAS_INSTRUCTION(operation) (!ATOMICS_FLOAT || IS_MOVE(operation))
#if ATOMICS_BITS == 32
typedef atomic_uint atomic_word;
typedef atomic_int atomic_signed_word;
#else
typedef atomic_ulong atomic_word;
typedef atomic_long atomic_signed_word;
#endif
#define SPACE_GLOBAL __global
#define SPACE_LOCAL __local
#define SPACE_GENERIC
#define POINTER_TO(SPACE, type) volatile SPACE_##SPACE atomic_##type *

// A compiler lacks the names of what its device lacks. Their branches are dead, but must parse.
#define RELAXED memory_order_relaxed
#define ACQUIRE memory_order_acquire
#define RELEASE memory_order_release
#define ACQ_REL memory_order_acq_rel
#if (ATOMICS_ORDERS | ATOMICS_FENCE_ORDERS) & ATOMICS_SEQ_CST
#define SEQ_CST memory_order_seq_cst
#else
#define SEQ_CST RELAXED
#endif
#define WORK_GROUP memory_scope_work_group
#if (ATOMICS_SCOPES | ATOMICS_FENCE_SCOPES) & ATOMICS_DEVICE
#define DEVICE memory_scope_device
#else
#define DEVICE WORK_GROUP
#endif
#if !((ATOMICS_SCOPES | ATOMICS_FENCE_SCOPES) & ATOMICS_SYSTEM)
#define SYSTEM WORK_GROUP
#elif defined(__OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES)  // PoCL 3.1 has the scope but not its name.
#define SYSTEM ((memory_scope)__OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES)
#else
#define SYSTEM memory_scope_all_svm_devices
#endif
#if defined(cl_khr_subgroups) || defined(__opencl_c_subgroups)
#define SUB_GROUP memory_scope_sub_group
#else
#define SUB_GROUP WORK_GROUP
#endif
#define WORK_ITEM SUB_GROUP  // OpenCL's own work-item scope is for images alone.

#define LOAD(cell, order, scope) atomic_load_explicit(cell, order, scope)
#define STORE(cell, order, scope) atomic_store_explicit(cell, access.operand, order, scope)
#define COMPARE_EXCHANGE(cell, order, failed, scope) \
  atomic_compare_exchange_strong_explicit(cell, &seen, access.operand, order, failed, scope)
#define UPDATE(verb, cell, value, order, scope) atomic_##verb##_explicit(cell, value, order, scope)
#define EXCHANGE exchange
#define SUBTRACT(cell, order, scope) UPDATE(fetch_sub, cell, access.operand, order, scope)
#define EMIT_FENCE(order, scope) atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, order, scope)

#else

#define POINTER_TO(SPACE, type) type *
#define RELAXED __ATOMIC_RELAXED
#define ACQUIRE __ATOMIC_ACQUIRE
#define RELEASE __ATOMIC_RELEASE
#define ACQ_REL __ATOMIC_ACQ_REL
#define SEQ_CST __ATOMIC_SEQ_CST

#ifdef __HIP__

#define HAS_INSTRUCTION(operation) (!ATOMICS_FLOAT || IS_MOVE(operation))
#define WORK_ITEM __HIP_MEMORY_SCOPE_SINGLETHREAD
#define SUB_GROUP __HIP_MEMORY_SCOPE_WAVEFRONT
#define WORK_GROUP __HIP_MEMORY_SCOPE_WORKGROUP
#define DEVICE __HIP_MEMORY_SCOPE_AGENT
#define SYSTEM __HIP_MEMORY_SCOPE_SYSTEM
#define LOAD(cell, order, scope) __hip_atomic_load(cell, order, scope)
#define STORE(cell, order, scope) __hip_atomic_store(cell, access.operand, order, scope)
#define COMPARE_EXCHANGE(cell, order, failed, scope) \
  __hip_atomic_compare_exchange_strong(cell, &seen, access.operand, order, failed, scope)
#define UPDATE(verb, cell, value, order, scope) __hip_atomic_##verb(cell, value, order, scope)
#define EXCHANGE exchange
#define SUBTRACT(cell, order, scope) UPDATE(fetch_add, cell, NEGATED(access.operand), order, scope)
#define EMIT_FENCE(order, scope)                                          \
  ((scope) == WORK_ITEM    ? __builtin_amdgcn_fence(order, "singlethread") \
   : (scope) == SUB_GROUP  ? __builtin_amdgcn_fence(order, "wavefront")   \
   : (scope) == WORK_GROUP ? __builtin_amdgcn_fence(order, "workgroup")   \
   : (scope) == DEVICE     ? __builtin_amdgcn_fence(order, "agent")       \
                           : __builtin_amdgcn_fence(order, ""))

#else  // The host, where GCC has no minimum or maximum.

#define HAS_INSTRUCTION(operation) \
  (IS_MOVE(operation) || (!ATOMICS_FLOAT && (operation) != ATOMICS_MIN && (operation) != ATOMICS_MAX))
#define LOAD(cell, order, scope) __atomic_load_n(cell, order)
#define STORE(cell, order, scope) __atomic_store_n(cell, access.operand, order)
#define COMPARE_EXCHANGE(cell, order, failed, scope) \
  __atomic_compare_exchange_n(cell, &seen, access.operand, 0, order, failed)
#define UPDATE(verb, cell, value, order, scope) __atomic_##verb(cell, value, order)
#define EXCHANGE exchange_n
#define SUBTRACT(cell, order, scope) UPDATE(fetch_sub, cell, access.operand, order, scope)
#define EMIT_FENCE(order, scope) __atomic_thread_fence(order)
#if defined(__SANITIZE_THREAD__) && !defined(__clang__) && __GNUC__ >= 12
#pragma GCC diagnostic ignored "-Wtsan"  // It ignores fences; what they order here is atomic too.
#endif

#endif
#endif

// BY_SCOPE and BY_ORDER turn a value into a constant for DO, with a branch for each in `claimed`.
#define IS(name, value, claimed) (((claimed) & (name)) && (value) == (name))
#ifdef KERNELS_ON_HOST
#define BY_SCOPE(value, claimed, DO, a) (void)(value); DO(, a)  // A CPU has one scope.
#define MIN_AND_MAX(order, scope)
#else
#define BY_SCOPE(value, claimed, DO, a)                              \
  if (IS(ATOMICS_WORK_ITEM, value, claimed)) { DO(WORK_ITEM, a) }    \
  else if (IS(ATOMICS_SUB_GROUP, value, claimed)) { DO(SUB_GROUP, a) } \
  else if (IS(ATOMICS_DEVICE, value, claimed)) { DO(DEVICE, a) }     \
  else if (IS(ATOMICS_SYSTEM, value, claimed)) { DO(SYSTEM, a) }     \
  else { DO(WORK_GROUP, a) }
#define FETCH_BY_SIGN(verb, order, scope)                                            \
  if (!access.is_signed) { FETCH(verb, order, scope) }                               \
  seen = (word)UPDATE(verb, signed_object, (signed_word)access.operand, order, scope); \
  break;
#define MIN_AND_MAX(order, scope)                          \
  case ATOMICS_MIN: FETCH_BY_SIGN(fetch_min, order, scope) \
  case ATOMICS_MAX: FETCH_BY_SIGN(fetch_max, order, scope)
#endif
// DO gets the order itself, and what a load and a store keep of it.
#define BY_ORDER(value, claimed, DO, a)                                           \
  if (IS(ATOMICS_SEQ_CST, value, claimed)) { DO(SEQ_CST, SEQ_CST, SEQ_CST, a) }   \
  else if (IS(ATOMICS_ACQ_REL, value, claimed)) { DO(ACQ_REL, ACQUIRE, RELEASE, a) } \
  else if (IS(ATOMICS_RELEASE, value, claimed)) { DO(RELEASE, RELAXED, RELEASE, a) } \
  else if (IS(ATOMICS_ACQUIRE, value, claimed)) { DO(ACQUIRE, ACQUIRE, RELAXED, a) }

#define FETCH(verb, order, scope) seen = UPDATE(verb, object, access.operand, order, scope); break;
#define OPERATE(order, load_order, store_order, scope)            \
  switch (access.operation) {                                     \
  case ATOMICS_LOAD: seen = LOAD(object, load_order, scope); break; \
  case ATOMICS_STORE: STORE(object, store_order, scope); break;   \
  case ATOMICS_EXCHANGE: FETCH(EXCHANGE, order, scope)            \
  case ATOMICS_COMPARE_EXCHANGE:                                  \
    seen = access.expected;                                       \
    COMPARE_EXCHANGE(object, order, load_order, scope);           \
    break;                                                        \
  INTEGER_CASES(                                                  \
  case ATOMICS_ADD: FETCH(fetch_add, order, scope)                \
  case ATOMICS_SUB: seen = SUBTRACT(object, order, scope); break; \
  MIN_AND_MAX(order, scope)                                       \
  case ATOMICS_AND: FETCH(fetch_and, order, scope)                \
  case ATOMICS_OR: FETCH(fetch_or, order, scope)                  \
  case ATOMICS_XOR: FETCH(fetch_xor, order, scope))               \
  }
#ifdef ATOMICS_PREBUILT
#define OPERATE_AT(scope, order)                  \
  BY_ORDER(order, ATOMICS_ORDERS, OPERATE, scope) \
  else { OPERATE(RELAXED, RELAXED, RELAXED, scope) }
#define DISPATCH BY_SCOPE(access.scope, ATOMICS_SCOPES, OPERATE_AT, access.order)
#else
// OpenCL C's functions also take variables, and a driver would spend a minute on all the branches.
#define SET_SCOPE(constant, variable) variable = constant;
#define SET_ORDERS(order, load_order, store_order, unused) \
  for_update = order, for_load = load_order, for_store = store_order;
#define DISPATCH                                                              \
  memory_scope scope;                                                         \
  memory_order for_update = RELAXED, for_load = RELAXED, for_store = RELAXED; \
  BY_SCOPE(access.scope, ATOMICS_SCOPES, SET_SCOPE, scope)                    \
  BY_ORDER(access.order, ATOMICS_ORDERS, SET_ORDERS, 0)                       \
  OPERATE(for_update, for_load, for_store, scope)
#endif
#define ATOMIC(SPACE, cell) {                                                           \
  POINTER_TO(SPACE, word) object = (POINTER_TO(SPACE, word))(cell);                     \
  __attribute__((unused)) POINTER_TO(SPACE, signed_word) signed_object =                \
      (POINTER_TO(SPACE, signed_word))(cell);                                           \
  DISPATCH                                                                              \
}

#define FENCE_WITH(order, load_order, store_order, scope) EMIT_FENCE(order, scope);
#define FENCE_AT(scope, order) BY_ORDER(order, ATOMICS_FENCE_ORDERS, FENCE_WITH, scope)
#define FENCE(order, scope) BY_SCOPE(scope, ATOMICS_FENCE_SCOPES, FENCE_AT, order)

#endif

// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

#endif  // TACTUS_KERNELS_ATOMIC_TARGETS_H
