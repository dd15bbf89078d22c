// Runs work-groups on the calling thread. The items of a group run one after another as plain
// calls until one of them reaches a barrier. That item becomes the leader: the items after it get
// stacks of their own, as fibers, and at each of its barriers it brings them all up to the same
// one. So a kernel without barriers pays nothing for them.
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "host_module.h"

// Holds a guard page, the stack above it, and at the top the fiber itself.
#define FIBER_BYTES ((size_t)192 * 1024)

typedef struct work_group work_group;

typedef struct work_item {
  tac_host_item_t item;  // First: a barrier finds the rest from it.
  work_group *group;
} work_item;

typedef struct fiber {
  work_item work;
  ucontext_t context;
  bool ended;
} fiber;

struct work_group {
  tac_host_runner *runner;
  const tac_host_launch *launch;
  uint32_t unstarted;  // Items that are neither called yet nor fibers.
  uint32_t fiber_count;
  uint32_t live_fibers;
  ucontext_t leader;
};

// Unlike swapcontext, this draws no warning from AddressSanitizer.
static void switch_context(ucontext_t *from, const ucontext_t *to) {
  volatile bool resumed = false;
  getcontext(from);
  if (resumed) return;
  resumed = true;
  setcontext(to);
}

// Steps to the group's next item; from the last, back to the first.
static void advance(tac_host_item_t *item) {
  for (int d = 0; d < 3; d++) {
    item->global_id[d]++;
    if (++item->local_id[d] < item->local_size[d]) return;
    item->global_id[d] -= item->local_size[d];
    item->local_id[d] = 0;
  }
}

static fiber *fiber_at(const tac_host_runner *runner, uint32_t index) {
  return (fiber *)(runner->stacks + (index + 1) * FIBER_BYTES) - 1;
}

static void fiber_barrier(const tac_host_item_t *item) {
  fiber *self = (fiber *)item;
  switch_context(&self->context, &self->work.group->leader);
}

// makecontext passes only ints, so the address comes in halves.
static void fiber_main(uint32_t high, uint32_t low) {
  fiber *self = (fiber *)(uintptr_t)((uint64_t)high << 32 | low);
  work_group *group = self->work.group;
  group->launch->kernel->entry(&self->work.item, group->launch->arguments);
  self->ended = true;
  group->live_fibers--;
}

static void add_fiber(work_group *group, const work_item *work) {
  tac_host_runner *runner = group->runner;
  uint32_t index = group->fiber_count++;
  char *stack = runner->stacks + index * FIBER_BYTES;
  if (index == runner->guarded_count && mprotect(stack, (size_t)getpagesize(), PROT_NONE) == 0) {
    runner->guarded_count++;
  }
  fiber *added = fiber_at(runner, index);
  added->work = *work;
  added->work.item.barrier = fiber_barrier;
  added->ended = false;
  getcontext(&added->context);
  added->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = FIBER_BYTES - sizeof *added};
  added->context.uc_link = &group->leader;
  uint64_t address = (uintptr_t)added;
  makecontext(&added->context, (void (*)(void))fiber_main, 2, (uint32_t)(address >> 32),
              (uint32_t)address);
  group->live_fibers++;
}

// Runs each fiber to its next barrier or its end.
static void resume_fibers(work_group *group) {
  for (uint32_t i = 0; i < group->fiber_count; i++) {
    fiber *next = fiber_at(group->runner, i);
    if (!next->ended) switch_context(&group->leader, &next->context);
  }
}

static void leader_barrier(const tac_host_item_t *item) {
  work_item follower = *(const work_item *)item;
  work_group *group = follower.group;
  for (; group->unstarted > 0; group->unstarted--) {
    advance(&follower.item);
    add_fiber(group, &follower);
  }
  resume_fibers(group);
}

static void run_group(work_item *work, uint64_t number, uint32_t size) {
  tac_host_item_t *item = &work->item;
  work_group *group = work->group;
  for (int d = 0; d < 3; d++) {
    item->group_id[d] = number % item->group_count[d];
    item->global_id[d] = item->global_offset[d] + item->group_id[d] * item->local_size[d];
    item->local_id[d] = 0;
    number /= item->group_count[d];
  }
  group->fiber_count = 0;
  group->live_fibers = 0;
  for (group->unstarted = size; group->unstarted > 0; advance(item)) {
    group->unstarted--;
    group->launch->kernel->entry(item, group->launch->arguments);
  }
  while (group->live_fibers > 0) resume_fibers(group);
}

// The stacks are only address space until a barrier touches them.
bool tac_host_runner_reserve(tac_host_runner *runner, uint32_t group_size, size_t local_bytes) {
  uint32_t stack_count = group_size - 1;
  if (local_bytes <= runner->local_bytes && stack_count <= runner->stack_count) return true;
  if (local_bytes < runner->local_bytes) local_bytes = runner->local_bytes;
  if (stack_count < runner->stack_count) stack_count = runner->stack_count;
  tac_host_runner_clear(runner);
  if (posix_memalign(&runner->local_memory, TAC_HOST_MAX_ALIGNMENT, local_bytes) != 0) return false;
  runner->local_bytes = local_bytes;
  if (stack_count == 0) return true;
  void *stacks = mmap(NULL, stack_count * FIBER_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (stacks == MAP_FAILED) return false;
  runner->stacks = stacks;
  runner->stack_count = stack_count;
  return true;
}

bool tac_host_runner_run(tac_host_runner *runner, const tac_host_launch *launch, uint64_t first,
                         uint64_t count) {
  uint32_t size = launch->local_size[0] * launch->local_size[1] * launch->local_size[2];
  if (!tac_host_runner_reserve(runner, size, launch->local_bytes)) return false;
  work_group group;  // Not cleared: its context is large, and written before it is read.
  group.runner = runner;
  group.launch = launch;
  work_item work = {.item = {.struct_size = sizeof(tac_host_item_t),
                             .dimensions = launch->dimensions,
                             .local_memory = runner->local_memory,
                             .barrier = leader_barrier},
                    .group = &group};
  for (int d = 0; d < 3; d++) {
    work.item.global_size[d] = launch->group_count[d] * launch->local_size[d];
    work.item.global_offset[d] = launch->global_offset[d];
    work.item.group_count[d] = launch->group_count[d];
    work.item.local_size[d] = launch->local_size[d];
  }
  for (uint64_t i = 0; i < count; i++) run_group(&work, first + i, size);
  return true;
}

void tac_host_runner_clear(tac_host_runner *runner) {
  free(runner->local_memory);
  if (runner->stacks) munmap(runner->stacks, runner->stack_count * FIBER_BYTES);
  *runner = (tac_host_runner){0};
}
