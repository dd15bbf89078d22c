// Graphs built node by node.
#include <stdio.h>

#include "forward.h"

// The arguments that every call which adds a node begins with.
#define NODE_PLACE \
  (CUgraphNode *)pGraphNode, (CUgraph)graph, (const CUgraphNode *)pDependencies, numDependencies

// The whole body of such a call.
#define ADD_NODE(call) FORWARD(follow(call, pGraphNode, graph, pDependencies, numDependencies))

// What goes wrong in AMD's runtime depends on the whole graph, so any branch is reported here.
static CUresult follow(CUresult result, hipGraphNode_t *node, hipGraph_t graph,
                       const hipGraphNode_t *dependencies, size_t count) {
  if (result != CUDA_SUCCESS) return result;
  const note_t note = note_get(graph);
  if (note.last && (count != 1 || dependencies[0] != note.last)) {
    fputs("sim: misuse: HIP may lose a dependency of a graph that branches, or crash\n", stderr);
    return CUDA_ERROR_NOT_PERMITTED;
  }
  note_set(graph, (note_t){.last = *node, .nodes = note.nodes + 1});
  return result;
}

static CUresult create(CUgraph *out_graph, unsigned flags) {
  const CUresult result = cuGraphCreate(out_graph, flags);
  if (result == CUDA_SUCCESS) note_create(*out_graph);
  return result;
}

hipError_t hipGraphCreate(hipGraph_t *pGraph, unsigned flags) {
  FORWARD(create((CUgraph *)pGraph, flags));
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  note_destroy(graph);
  FORWARD(cuGraphDestroy((CUgraph)graph));
}

hipError_t hipGraphAddEmptyNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                const hipGraphNode_t *pDependencies, size_t numDependencies) {
  ADD_NODE(cuGraphAddEmptyNode(NODE_PLACE));
}

static CUDA_KERNEL_NODE_PARAMS translate_kernel_node(const hipKernelNodeParams *node) {
  return (CUDA_KERNEL_NODE_PARAMS){.func = node->func,
                                   .gridDimX = node->gridDim.x,
                                   .gridDimY = node->gridDim.y,
                                   .gridDimZ = node->gridDim.z,
                                   .blockDimX = node->blockDim.x,
                                   .blockDimY = node->blockDim.y,
                                   .blockDimZ = node->blockDim.z,
                                   .sharedMemBytes = node->sharedMemBytes,
                                   .kernelParams = node->kernelParams};
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                 const hipGraphNode_t *pDependencies, size_t numDependencies,
                                 const hipKernelNodeParams *pNodeParams) {
  VALID(pNodeParams && !pNodeParams->extra);
  if (!fits_packet(pNodeParams->gridDim, pNodeParams->blockDim)) {
    return runtime_finish(hipErrorInvalidConfiguration);
  }
  const CUDA_KERNEL_NODE_PARAMS kernel = translate_kernel_node(pNodeParams);
  ADD_NODE(cuGraphAddKernelNode(NODE_PLACE, &kernel));
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t hGraphExec, hipGraphNode_t node,
                                           const hipKernelNodeParams *pNodeParams) {
  VALID(pNodeParams && !pNodeParams->extra);
  const CUDA_KERNEL_NODE_PARAMS kernel = translate_kernel_node(pNodeParams);
  FORWARD(cuGraphExecKernelNodeSetParams((CUgraphExec)hGraphExec, (CUgraphNode)node, &kernel));
}

hipError_t hipGraphAddMemcpyNode1D(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                   const hipGraphNode_t *pDependencies, size_t numDependencies,
                                   void *dst, const void *src, size_t count, hipMemcpyKind kind) {
  VALID(kind <= hipMemcpyDefault);
  const CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                              .srcDevice = as_address(src),
                              .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                              .dstDevice = as_address(dst),
                              .WidthInBytes = count,
                              .Height = 1,
                              .Depth = 1};
  ADD_NODE(cuGraphAddMemcpyNode(NODE_PLACE, &copy, runtime_current_context()));
}

hipError_t hipGraphAddMemsetNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                 const hipGraphNode_t *pDependencies, size_t numDependencies,
                                 const hipMemsetParams *pMemsetParams) {
  const hipMemsetParams *node = pMemsetParams;
  VALID(node);
  const CUDA_MEMSET_NODE_PARAMS fill = {as_address(node->dst), node->pitch, node->value,
                                        node->elementSize,     node->width, node->height};
  ADD_NODE(cuGraphAddMemsetNode(NODE_PLACE, &fill, runtime_current_context()));
}

// 7 recurses along the edges, with this much of the caller's stack for each node.
static void use_stack(size_t nodes) {
  enum { FRAME_BYTES = 340 };
  volatile char frames[nodes * FRAME_BYTES + 1];
  for (size_t left = sizeof frames; left > FRAME_BYTES; left -= FRAME_BYTES) frames[left - 1] = 0;
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *pGraphExec, hipGraph_t graph,
                                        unsigned long long flags) {
  use_stack(note_get(graph).nodes);
  FORWARD(cuGraphInstantiateWithFlags((CUgraphExec *)pGraphExec, (CUgraph)graph, flags));
}

hipError_t hipGraphLaunch(hipGraphExec_t graphExec, hipStream_t stream) {
  FORWARD(cuGraphLaunch((CUgraphExec)graphExec, (CUstream)stream));
}

hipError_t hipGraphExecDestroy(hipGraphExec_t graphExec) {
  FORWARD(cuGraphExecDestroy((CUgraphExec)graphExec));
}
