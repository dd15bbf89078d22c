// Signals, and the threads that act when they change.
#ifndef TACTUS_SIM_HSA_SIGNALS_H
#define TACTUS_SIM_HSA_SIGNALS_H

#include <atomic>
#include <functional>

#include "base.h"

constexpr uint64_t kForever = UINT64_MAX;

// Sleeps until `done`, which is asked again whenever the signal is stored to.
void await(hsa_signal_t signal, const std::function<bool()> &done, uint64_t timeout_ns = kForever);
// Returns the masked value that it saw last. A null signal meets any condition.
int64_t await_value(hsa_signal_t signal, uint32_t condition, int64_t other, int64_t mask = -1,
                    uint64_t timeout_ns = kForever);
// Wakes those that wait for the signal.
void announce(hsa_signal_t signal);
// Ends the work that a signal, or null, stands for, and stamps it.
void complete(hsa_signal_t signal, uint64_t start_ns);

// Has the copy engine do `work` once all the waits are 0, and then complete `completion`.
hsa_status_t on_copy_engine(uint32_t count, const hsa_signal_t *waits, hsa_signal_t completion,
                            const std::function<void()> &work);

#endif  // TACTUS_SIM_HSA_SIGNALS_H
