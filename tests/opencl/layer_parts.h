// The layer is made of stages, each of which replaces entries of a dispatch table with its own, and
// forwards to those that it found there.
#ifndef TACTUS_TESTS_OPENCL_LAYER_PARTS_H_
#define TACTUS_TESTS_OPENCL_LAYER_PARTS_H_

#include <CL/cl_icd.h>

#include "layer.h"

void layer_add_hollow(cl_icd_dispatch *table);
void layer_add_arguments(cl_icd_dispatch *table);
void layer_add_quirks(cl_icd_dispatch *table);
void layer_add_faults(cl_icd_dispatch *table);

#endif  // TACTUS_TESTS_OPENCL_LAYER_PARTS_H_
