// The clock while the program's work holds up every hardware queue.
#include "beside.h"
#include "sim.h"

enum { STREAM_COUNT = 16, COPY_BYTES = 4 };

static CUstream streams[STREAM_COUNT];
static CUdeviceptr source;

// Each stream, on the second device, gets a command that waits for one that runs.
static void hold_up_queues(bool of_copy_engine_too) {
  const beside_t *self = beside_begin();
  CUcontext context;
  second_device((void **)&context);
  CU(cuCtxSetCurrent(context));
  for (size_t i = 0; i < STREAM_COUNT; i++) {
    CU(cuStreamCreate(&streams[i], CU_STREAM_NON_BLOCKING));
    stream_block(streams[i]);
  }
  for (size_t i = 0; i < STREAM_COUNT; i++) stream_block(streams[i]);
  CU(cuMemAllocAsync(&source, COPY_BYTES, streams[0]));
  for (size_t i = 0; of_copy_engine_too && i < STREAM_COUNT; i++) {
    CU(cuMemcpyAsync(address(&self->words[i]), source, COPY_BYTES, streams[i]));
  }
}

static void release_queues(void) {
  streams_release();
  CU(cuCtxSynchronize());
  CU(cuMemFree(source));
  for (size_t i = 0; i < STREAM_COUNT; i++) CU(cuStreamDestroy(streams[i]));
}

static tac_status_t take_sample(tac_adapter_clock_sample_t *out_sample) {
  *out_sample = (tac_adapter_clock_sample_t){.struct_size = sizeof *out_sample};
  return rig_get()->adapter->clock_sample(second_device(NULL), out_sample);
}

// The counter has gained on `first` no more and no less than the host's times allow.
static void check_agree(tac_adapter_clock_sample_t first, tac_adapter_clock_sample_t last) {
  CHECK_LE(last.earliest_ns - first.latest_ns, last.ticks - first.ticks + 2000);
  CHECK_LE(last.ticks - first.ticks, last.latest_ns - first.earliest_ns + 2000);
}

// The only case that samples the second device, so its first sample is the first ever.
TEST_CASE(sim_busy, the_clock_uses_a_copy_engine_and_else_its_sample_from_the_start) {
  tac_adapter_clock_sample_t first;
  tac_adapter_clock_sample_t last;
  hold_up_queues(true);
  const uint64_t held_ns = sim_time_now_ns();
  REQUIRE_OK(take_sample(&first));
  CHECK_LT(first.latest_ns, held_ns);
  CHECK_EQ(take_sample(&last), TAC_NOT_READY);
  release_queues();

  hold_up_queues(false);
  const uint64_t copies_before = sim_call_count("cuMemcpyAsync");
  // The simulated copy needs a thread, which a busy machine may keep waiting.
  tac_status_t status = TAC_NOT_READY;
  for (int i = 0; i < 5000 && status == TAC_NOT_READY; i++) {
    status = take_sample(&last);
    sim_time_advance(1000000);
  }
  CHECK_EQ(status, TAC_OK);
  CHECK_LT(copies_before, sim_call_count("cuMemcpyAsync"));
  check_agree(first, last);
  release_queues();

  const uint64_t copies_after = sim_call_count("cuMemcpyAsync");
  REQUIRE_OK(take_sample(&last));
  CHECK_EQ(sim_call_count("cuMemcpyAsync"), copies_after);
  check_agree(first, last);
}
