// Runs a host kernel's work-groups one after another, on the calling thread.
#include <ucontext.h>

#include <list>
#include <memory>
#include <vector>

#include "kernels.h"

namespace {

// A fiber runs work-items until none is left to start. A barrier parks it, and another takes over.
struct Fiber {
  ucontext_t context, scheduler;
  bool has_ended;
  char stack[128 << 10];
};
thread_local Fiber *running;
thread_local std::function<void()> fiber_body;

thread_local std::vector<std::unique_ptr<Fiber>> spare_fibers;

Fiber *take_fiber() {
  if (spare_fibers.empty()) return new Fiber;
  Fiber *fiber = spare_fibers.back().release();
  spare_fibers.pop_back();
  return fiber;
}

void park(const tac_host_item_t *) {
  swapcontext(&running->context, &running->scheduler);
}

void run_group(const tac_host_kernel_t &kernel, const tac_host_item_t &group, void *const *values) {
  const uint32_t count = group.local_size[0] * group.local_size[1] * group.local_size[2];
  uint32_t started = 0;
  fiber_body = [&] {
    while (started < count) {
      tac_host_item_t item = group;
      for (uint32_t d = 0, rest = started++; d < 3; rest /= item.local_size[d++]) {
        item.local_id[d] = rest % item.local_size[d];
        item.global_id[d] = item.group_id[d] * item.local_size[d] + item.local_id[d];
      }
      kernel.entry(&item, values);
    }
    running->has_ended = true;
  };
  for (std::list<Fiber *> parked; started < count || !parked.empty();) {
    if (started < count) {
      running = take_fiber();
      running->has_ended = false;
      getcontext(&running->context);
      running->context.uc_stack = {running->stack, 0, sizeof running->stack};
      running->context.uc_link = &running->scheduler;
      makecontext(
          &running->context, [] { fiber_body(); }, 0);
    } else {
      running = parked.front();
      parked.pop_front();
    }
    swapcontext(&running->scheduler, &running->context);
    if (running->has_ended) {
      spare_fibers.emplace_back(running);
    } else {
      parked.push_back(running);
    }
  }
}

}  // namespace

void run_on_host(const tac_host_kernel_t &kernel, const Dispatch &packet) {
  std::vector<void *> values;
  for (uint32_t i = 0, offset = 0; i < kernel.parameter_count; i++) {
    offset += -offset & (kernel.parameters[i].alignment - 1);
    values.push_back(static_cast<char *>(packet.kernarg_address) + offset);
    offset += kernel.parameters[i].size;
  }
  alignas(128) char local_memory[kLocalBytes];
  const uint32_t grid[] = {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z};
  const uint16_t size[] = {packet.workgroup_size_x, packet.workgroup_size_y,
                           packet.workgroup_size_z};
  tac_host_item_t group = {};
  group.struct_size = sizeof group;
  group.dimensions = packet.setup & 3U;
  group.local_memory = local_memory;
  group.barrier = park;
  uint64_t count = 1;
  for (int d = 0; d < 3; d++) {
    group.global_size[d] = grid[d];
    group.local_size[d] = size[d];
    count *= group.group_count[d] = grid[d] / size[d];
  }
  for (uint64_t index = 0; index < count; index++) {
    for (uint64_t d = 0, rest = index; d < 3; rest /= group.group_count[d++]) {
      group.group_id[d] = rest % group.group_count[d];
    }
    run_group(kernel, group, values.data());
  }
}
