// The child's side of run_child().
#ifndef TACTUS_CONFORMANCE_HARNESS_CHILD_H_
#define TACTUS_CONFORMANCE_HARNESS_CHILD_H_

// The child case that this process was started for, or null. A child ends itself if it hangs.
const char *child_requested(int argc, char **argv);

#endif  // TACTUS_CONFORMANCE_HARNESS_CHILD_H_
