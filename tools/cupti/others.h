// Tells the listener of the work that no ticket has claimed, once its times can be mapped.
#ifndef TACTUS_TOOLS_CUPTI_OTHERS_H_
#define TACTUS_TOOLS_CUPTI_OTHERS_H_

#include "calibration.h"

void others_listen(const exact_listener_t *listener);

// Flushes CUPTI, and samples a clock where that is needed. What must wait for a sample that has not
// come back is kept for the next time. Returns whether any work is still to be told.
bool others_report(map_demand_t demand);

// Tells of all that has ended. With `by_force`, the times of what has not are lost.
void others_finish(bool by_force);

#endif  // TACTUS_TOOLS_CUPTI_OTHERS_H_
