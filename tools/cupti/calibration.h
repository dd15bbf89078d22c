// From each GPU's own nanoseconds to the timeline's, in a program that may know nothing of Tactus.
//
// A sample is a tiny copy on a stream of our own, whose record has the GPU's time, polled between
// readings of the host's clock. It borrows a context of the program's for as long as that lives.
#ifndef TACTUS_TOOLS_CUPTI_CALIBRATION_H_
#define TACTUS_TOOLS_CUPTI_CALIBRATION_H_

#include "ledger.h"

// Makes the context's device one to be calibrated. Returns false for a context that CUPTI does not
// know, and within a sample. Quick, and fit to be called inside a driver call.
bool calibration_notice(CUcontext handle, uint32_t *out_device);

// No sample is taken between these two, which go round each call that may destroy a context.
void calibration_pause(void);
void calibration_resume(void);
void calibration_forget(CUcontext handle);

// Takes samples of the device, unless that has been tried since `time_ns`, and flushes CUPTI. They
// count once their records are filled in. It waits for the device, but not for long.
// Urgent ones, for a ticket, are kept from waiting for other work's records.
void calibration_sample(uint32_t device, uint64_t time_ns, bool is_urgent);

// Submits copies for as long as ledger_must_use_up_buffer().
void calibration_use_up_buffer(void);

// The same for each device that is due. Returns the host time at which the next one is.
uint64_t calibration_renew(void);

// Whether there is any sample of the device.
bool calibration_has_sample(uint32_t device);

typedef enum {
  MAP_IF_SURE,   // Only by samples that are recent and narrow.
  MAP_IF_TRIED,  // By recent ones, or by any if a new one has been tried for since the work ended.
  MAP_ANYHOW,
} map_demand_t;

// Maps work that had ended by the host time `ended_ns`. Returns false if that needs another sample.
bool calibration_map(const ticket_entry_t *entry, uint64_t ended_ns, map_demand_t demand,
                     exact_times_t *out_times);

#endif  // TACTUS_TOOLS_CUPTI_CALIBRATION_H_
