// Hardware queues. Each has a thread that consumes its packets, one at a time.
#include <thread>
#include <vector>

#include "kernels.h"
#include "signals.h"

namespace {

union alignas(64) Packet {
  uint16_t header;
  Dispatch dispatch;
  hsa_barrier_and_packet_t barrier;
  hsa_amd_barrier_value_packet_t comparison;
};

struct Queue : hsa_queue_t {
  char amd_fields[4096];  // HIP may take the queue for an amd_queue_t
  std::atomic<uint64_t> read_index, write_index;
  std::atomic<bool> is_closing;
  std::vector<Packet> ring;
};

Queue &queue_of(const hsa_queue_t *queue) {
  return *static_cast<Queue *>(const_cast<hsa_queue_t *>(queue));
}

void execute(const Packet &packet) {
  const int type = packet.header & 0xff;
  Kernel kernel;
  if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH) {
    kernel = loaded_kernel(packet.dispatch.kernel_object);
  } else if (type == HSA_PACKET_TYPE_BARRIER_AND) {
    for (hsa_signal_t each : packet.barrier.dep_signal)
      await_value(each, HSA_SIGNAL_CONDITION_EQ, 0);
  } else if (const auto &p = packet.comparison;
             type == HSA_PACKET_TYPE_VENDOR_SPECIFIC &&
             p.header.AmdFormat == HSA_AMD_PACKET_TYPE_BARRIER_VALUE) {
    await_value(p.signal, p.cond, p.value, p.mask);
  } else {
    die("a packet of unknown type " + std::to_string(type));
  }
  const uint64_t start_ns = now_ns();
  if (kernel) kernel(packet.dispatch);
  complete(packet.dispatch.completion_signal, start_ns);  // at one place in all three
}

void consume(Queue *queue) {
  for (;;) {
    Packet &slot = queue->ring[queue->read_index % queue->size];
    const std::atomic_ref header(slot.header);
    const auto is_valid = [&] { return (header & 0xff) != HSA_PACKET_TYPE_INVALID; };
    await(queue->doorbell_signal, [&] { return is_valid() || queue->is_closing; });
    if (!is_valid()) break;
    const Packet packet = slot;
    header = HSA_PACKET_TYPE_INVALID;
    queue->read_index++;
    execute(packet);
  }
  hsa_signal_destroy(queue->doorbell_signal);
  delete queue;
}

}  // namespace

hsa_status_t hsa_queue_create(hsa_agent_t, uint32_t size, hsa_queue_type32_t type,
                              void (*)(hsa_status_t, hsa_queue_t *, void *), void *, uint32_t,
                              uint32_t, hsa_queue_t **out) {
  static std::atomic<uint64_t> count;
  Queue *queue = new Queue();
  queue->ring.assign(size, {.header = HSA_PACKET_TYPE_INVALID});
  queue->type = type;
  queue->features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH;
  queue->base_address = queue->ring.data();
  queue->size = size;
  queue->id = count++;
  hsa_signal_create(0, 0, nullptr, &queue->doorbell_signal);
  std::thread(consume, queue).detach();
  return put<hsa_queue_t *>(out, queue);
}

hsa_status_t hsa_queue_destroy(hsa_queue_t *queue) {
  const hsa_signal_t doorbell = queue->doorbell_signal;
  queue_of(queue).is_closing = true;  // Its thread frees it.
  announce(doorbell);
  return kOk;
}

uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *queue, uint64_t count) {
  return queue_of(queue).write_index.fetch_add(count);
}

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *queue) {
  return queue_of(queue).write_index;
}

uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *queue) {
  return queue_of(queue).read_index;
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *queue) {
  return queue_of(queue).read_index;
}
