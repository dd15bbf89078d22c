// Stream capture, and the calls that it forbids.
#include <stdlib.h>

#include "driver.h"

struct capture {
  uint64_t id;
  CUgraph graph;
  bool owns_graph;
  CUgraphNode last;
  context *owner;
  CUstreamCaptureMode mode;
  pthread_t thread;
  atomic_bool is_spoiled;
  LIST_ENTRY(capture) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;  // guards these two
static LIST_HEAD(, capture) captures;
static uint64_t last_id;

static _Thread_local CUstreamCaptureMode thread_mode;

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  BEGIN(NEEDS_INIT);
  VALID(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
  const CUstreamCaptureMode previous = thread_mode;
  thread_mode = *mode;
  *mode = previous;
  return CUDA_SUCCESS;
}

static bool forbids_this_thread(const capture *each) {
  if (pthread_equal(each->thread, pthread_self()))
    return each->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
  return each->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
         thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult capture_check(void) {
  if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return CUDA_SUCCESS;
  bool spoils = thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && sim_capture_has_begun();
  pthread_mutex_lock(&lock);
  capture *each;
  LIST_FOREACH(each, &captures, link) {
    if (forbids_this_thread(each)) each->is_spoiled = spoils = true;
  }
  pthread_mutex_unlock(&lock);
  if (!spoils) return CUDA_SUCCESS;
  sim_misuse("it spoils a stream capture");
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUstreamCaptureStatus capture_status(const capture *asked) {
  if (!asked) return CU_STREAM_CAPTURE_STATUS_NONE;
  return asked->is_spoiled ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

uint64_t capture_id(const capture *named) {
  return named->id;
}

CUresult capture_add(capture *into, work *added) {
  if (into->is_spoiled) {
    work_release(added);
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  }
  return graph_extend(into->graph, added, into->owner, &into->last);
}

CUresult capture_spoil(capture *spoiled, CUresult result) {
  spoiled->is_spoiled = true;
  return result;
}

CUresult capture_spoil_by_id(uint64_t id, CUresult result) {
  pthread_mutex_lock(&lock);
  capture *each;
  LIST_FOREACH(each, &captures, link) {
    if (each->id == id) each->is_spoiled = true;
  }
  pthread_mutex_unlock(&lock);
  return result;
}

// Into a graph of its own if `graph` is NULL.
static CUresult begin(CUstream handle, CUgraph graph, CUstreamCaptureMode mode) {
  stream *found;
  TRY(stream_get(handle, &found));
  VALID(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
  if (found->is_legacy) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  if (found->capture) return CUDA_ERROR_ILLEGAL_STATE;
  capture *begun = sim_allocate(sizeof *begun);
  begun->graph = graph ? graph : graph_create();
  begun->owns_graph = !graph;
  begun->owner = found->owner;
  begun->mode = mode;
  begun->thread = pthread_self();
  pthread_mutex_lock(&lock);
  begun->id = ++last_id;
  LIST_INSERT_HEAD(&captures, begun, link);
  pthread_mutex_unlock(&lock);
  found->capture = begun;
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture_v2(CUstream hStream, CUstreamCaptureMode mode) {
  BEGIN(NEEDS_INIT);
  return begin(hStream, NULL, mode);
}

#if CUDA_VERSION >= 12030
// Its nodes follow none of the graph's.
CUresult cuStreamBeginCaptureToGraph(CUstream hStream, CUgraph hGraph,
                                     const CUgraphNode *dependencies,
                                     const CUgraphEdgeData *dependencyData, size_t numDependencies,
                                     CUstreamCaptureMode mode) {
  BEGIN(NEEDS_INIT);
  VALID(hGraph && !dependencies && !dependencyData && numDependencies == 0);
  return begin(hStream, hGraph, mode);
}
#endif

CUresult capture_end(stream *captured, CUgraph *out_graph) {
  capture *ended = atomic_exchange(&captured->capture, NULL);
  if (!ended) return CUDA_ERROR_ILLEGAL_STATE;
  pthread_mutex_lock(&lock);
  LIST_REMOVE(ended, link);
  pthread_mutex_unlock(&lock);
  const bool is_spoiled = ended->is_spoiled;
  if (out_graph) *out_graph = is_spoiled ? NULL : ended->graph;
  if (ended->owns_graph && (is_spoiled || !out_graph)) graph_destroy(ended->graph);
  free(ended);
  return is_spoiled ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph) {
  BEGIN(NEEDS_INIT);
  stream *found;
  TRY(stream_get(hStream, &found));
  return capture_end(found, phGraph);
}
