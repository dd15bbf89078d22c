#include "signals.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace {

class Bell {
 public:
  void ring() {
    rings_++;
    if (sleepers_) syscall(SYS_futex, &rings_, FUTEX_WAKE_PRIVATE, INT32_MAX);
  }

  // Sleeps until `done`, which is asked again after each ring.
  void wait(const std::function<bool()> &done, uint64_t timeout_ns = kForever) {
    for (const uint64_t began = now_ns();;) {
      const uint32_t seen = rings_;
      const uint64_t spent = now_ns() - began;
      if (done() || spent >= timeout_ns) return;
      const timespec nap = {0, long(std::min<uint64_t>(timeout_ns - spent, 999999999))};
      sleepers_++;
      syscall(SYS_futex, &rings_, FUTEX_WAIT_PRIVATE, seen, &nap);
      sleepers_--;
    }
  }

 private:
  std::atomic<uint32_t> rings_, sleepers_;
};

// Laid out as amd_signal_t. Reused and never freed: a waiter may destroy one that is still ringing.
struct alignas(64) Signal {
  int64_t kind = 1;
  std::atomic<int64_t> value;
  uint64_t unused[2], start_ns, end_ns, reserved[2];
  Bell bell;
};
std::mutex &spare_lock = *new std::mutex;
auto &spare_signals = *new std::vector<Signal *>;

// A thread that runs each job once its condition on signals holds, the oldest first.
class Watcher {
 public:
  void add(std::function<bool()> is_ready, std::function<void()> run) {
    std::call_once(started_, [this] { std::thread([this] { serve(); }).detach(); });
    std::lock_guard guard(lock_);
    jobs_.push_back({std::move(is_ready), std::move(run)});
    pending_++;
    bell_.ring();
  }

  void notice_change() {
    if (pending_) bell_.ring();
  }

 private:
  struct Job {
    std::function<bool()> is_ready;
    std::function<void()> run;
  };

  void serve() {
    for (std::list<Job> ready;; ready.clear()) {
      bell_.wait([&] {
        std::lock_guard guard(lock_);
        for (auto next = jobs_.begin(); next != jobs_.end();) {
          if (auto job = next++; job->is_ready()) ready.splice(ready.end(), jobs_, job);
        }
        return !ready.empty();
      });
      pending_ -= ready.size();
      for (Job &job : ready) job.run();
    }
  }

  std::once_flag started_;
  std::mutex lock_;
  std::list<Job> jobs_;
  std::atomic<size_t> pending_;
  Bell bell_;
};
Watcher &handlers = *new Watcher, &copy_engine = *new Watcher;

std::atomic<int64_t> &value_of(hsa_signal_t signal) {
  return object<Signal>(signal).value;
}

bool holds(int64_t value, uint32_t condition, int64_t other) {
  if (condition == HSA_SIGNAL_CONDITION_EQ) return value == other;
  if (condition == HSA_SIGNAL_CONDITION_NE) return value != other;
  return condition == HSA_SIGNAL_CONDITION_LT ? value < other : value >= other;
}

}  // namespace

void await(hsa_signal_t signal, const std::function<bool()> &done, uint64_t timeout_ns) {
  object<Signal>(signal).bell.wait(done, timeout_ns);
}

int64_t await_value(hsa_signal_t signal, uint32_t condition, int64_t other, int64_t mask,
                    uint64_t timeout_ns) {
  int64_t seen = other;
  if (!signal.handle) return seen;
  const auto done = [&] { return holds(seen = value_of(signal) & mask, condition, other); };
  await(signal, done, timeout_ns);
  return seen;
}

void announce(hsa_signal_t signal) {
  object<Signal>(signal).bell.ring();
  handlers.notice_change();
  copy_engine.notice_change();
}

void complete(hsa_signal_t signal, uint64_t start_ns) {
  if (!signal.handle) return;
  object<Signal>(signal).start_ns = start_ns;
  object<Signal>(signal).end_ns = now_ns();
  hsa_signal_subtract_relaxed(signal, 1);
}

hsa_status_t on_copy_engine(uint32_t count, const hsa_signal_t *waits, hsa_signal_t completion,
                            const std::function<void()> &work) {
  copy_engine.add(
      [left = std::vector(waits, waits + count)]() mutable {
        std::erase_if(left, [](hsa_signal_t signal) { return value_of(signal) == 0; });
        return left.empty();
      },
      [=] {
        const uint64_t start_ns = now_ns();
        work();
        complete(completion, start_ns);
      });
  return kOk;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t, const hsa_agent_t *,
                               hsa_signal_t *out) {
  std::lock_guard guard(spare_lock);
  if (spare_signals.empty()) spare_signals.push_back(new Signal());
  *out = {handle_of(spare_signals.back())};
  spare_signals.pop_back();
  value_of(*out) = value;
  return kOk;
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t value, uint32_t, const hsa_agent_t *,
                                   uint64_t, hsa_signal_t *out) {
  return hsa_signal_create(value, 0, nullptr, out);
}

hsa_status_t hsa_signal_destroy(hsa_signal_t signal) {
  if (!signal.handle) return kInvalid;
  std::lock_guard guard(spare_lock);
  spare_signals.push_back(&object<Signal>(signal));
  return kOk;
}

hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t signal) {
  return value_of(signal);
}

void hsa_signal_silent_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  value_of(signal) = value;
}

void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  value_of(signal) = value;
  announce(signal);
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
  hsa_signal_store_relaxed(signal, value);
}

void hsa_signal_add_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  value_of(signal) += value;
  announce(signal);
}

void hsa_signal_subtract_relaxed(hsa_signal_t signal, hsa_signal_value_t value) {
  hsa_signal_add_relaxed(signal, -value);
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition,
                                             hsa_signal_value_t other, uint64_t timeout_ns,
                                             hsa_wait_state_t) {
  return await_value(signal, condition, other, -1, timeout_ns);
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t condition,
                                          hsa_signal_value_t other, hsa_amd_signal_handler handler,
                                          void *data) {
  handlers.add([=] { return holds(value_of(signal), condition, other); },
               [=] {
                 if (!handler(value_of(signal), data)) return;
                 hsa_amd_signal_async_handler(signal, condition, other, handler, data);
               });
  return kOk;
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t, hsa_signal_t signal,
                                                 hsa_amd_profiling_dispatch_time_t *out) {
  return put(out, std::array{object<Signal>(signal).start_ns, object<Signal>(signal).end_ns});
}

hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t signal,
                                                   hsa_amd_profiling_async_copy_time_t *out) {
  return put(out, std::array{object<Signal>(signal).start_ns, object<Signal>(signal).end_ns});
}
