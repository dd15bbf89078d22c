# The HIP adapter on AMD's own runtimes, over the stand-in for HSA.
if(NOT TARGET tactus_sim_hsa OR NOT TARGET tactus_adapter_hip)
  return()
endif()
include(TactusSid)
tactus_sid_copy(cts tactus-cts "${TACTUS_HIP7_ROOT}")
tactus_sid_copy(cts tactus_command "${TACTUS_HIP7_ROOT}")
