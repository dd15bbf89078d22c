// Graphs built node by node.
#include "forward.h"

// The arguments that every call which adds a node begins with.
#define NODE_PLACE \
  (CUgraphNode *)pGraphNode, (CUgraph)graph, (const CUgraphNode *)pDependencies, numDependencies

hipError_t hipGraphCreate(hipGraph_t *pGraph, unsigned flags) {
  FORWARD(cuGraphCreate((CUgraph *)pGraph, flags));
}

hipError_t hipGraphDestroy(hipGraph_t graph) {
  FORWARD(cuGraphDestroy((CUgraph)graph));
}

hipError_t hipGraphAddEmptyNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                const hipGraphNode_t *pDependencies, size_t numDependencies) {
  FORWARD(cuGraphAddEmptyNode(NODE_PLACE));
}

// `out_node` may point into `out_extra`.
static hipError_t translate_kernel_node(const hipKernelNodeParams *node, void **out_extra,
                                        CUDA_KERNEL_NODE_PARAMS *out_node) {
  if (!node || !translate_extra(node->kernelParams, node->extra, out_extra)) {
    return hipErrorInvalidValue;
  }
  // 5.2 looks `func` up among the kernels compiled into the program, so a module's is refused.
  if (SIM_HIP_MAJOR < 6) return hipErrorInvalidDeviceFunction;
  if (!fits_packet(node->gridDim, node->blockDim)) return hipErrorInvalidConfiguration;
  *out_node = (CUDA_KERNEL_NODE_PARAMS){.func = node->func,
                                        .gridDimX = node->gridDim.x,
                                        .gridDimY = node->gridDim.y,
                                        .gridDimZ = node->gridDim.z,
                                        .blockDimX = node->blockDim.x,
                                        .blockDimY = node->blockDim.y,
                                        .blockDimZ = node->blockDim.z,
                                        .sharedMemBytes = node->sharedMemBytes,
                                        .kernelParams = node->kernelParams,
                                        .extra = node->extra ? out_extra : NULL};
  return hipSuccess;
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                 const hipGraphNode_t *pDependencies, size_t numDependencies,
                                 const hipKernelNodeParams *pNodeParams) {
  void *extra[5];
  CUDA_KERNEL_NODE_PARAMS kernel;
  const hipError_t error = translate_kernel_node(pNodeParams, extra, &kernel);
  if (error != hipSuccess) return runtime_finish(error);
  FORWARD(cuGraphAddKernelNode(NODE_PLACE, &kernel));
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t hGraphExec, hipGraphNode_t node,
                                           const hipKernelNodeParams *pNodeParams) {
  void *extra[5];
  CUDA_KERNEL_NODE_PARAMS kernel;
  const hipError_t error = translate_kernel_node(pNodeParams, extra, &kernel);
  if (error != hipSuccess) return runtime_finish(error);
  FORWARD(cuGraphExecKernelNodeSetParams((CUgraphExec)hGraphExec, (CUgraphNode)node, &kernel));
}

hipError_t hipGraphAddMemcpyNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                 const hipGraphNode_t *pDependencies, size_t numDependencies,
                                 const hipMemcpy3DParms *pCopyParams) {
  VALID(pCopyParams && pCopyParams->kind <= hipMemcpyDefault);
  const CUDA_MEMCPY3D copy = copy_from_parameters(pCopyParams);
  FORWARD(cuGraphAddMemcpyNode(NODE_PLACE, &copy, runtime_current_context()));
}

hipError_t hipGraphAddMemcpyNode1D(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                   const hipGraphNode_t *pDependencies, size_t numDependencies,
                                   void *dst, const void *src, size_t count, hipMemcpyKind kind) {
  const hipMemcpy3DParms copy = {.srcPtr = {.ptr = (void *)src},
                                 .dstPtr = {.ptr = dst},
                                 .extent = {count, 1, 1},
                                 .kind = kind};
  return hipGraphAddMemcpyNode(pGraphNode, graph, pDependencies, numDependencies, &copy);
}

hipError_t hipGraphAddMemsetNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                 const hipGraphNode_t *pDependencies, size_t numDependencies,
                                 const hipMemsetParams *pMemsetParams) {
  const hipMemsetParams *node = pMemsetParams;
  VALID(node);
  const CUDA_MEMSET_NODE_PARAMS fill = {as_address(node->dst), node->pitch, node->value,
                                        node->elementSize,     node->width, node->height};
  FORWARD(cuGraphAddMemsetNode(NODE_PLACE, &fill, runtime_current_context()));
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *pGraphExec, hipGraph_t graph,
                                        unsigned long long flags) {
  FORWARD(cuGraphInstantiateWithFlags((CUgraphExec *)pGraphExec, (CUgraph)graph, flags));
}

hipError_t hipGraphLaunch(hipGraphExec_t graphExec, hipStream_t stream) {
  FORWARD(cuGraphLaunch((CUgraphExec)graphExec, (CUstream)stream));
}

hipError_t hipGraphExecDestroy(hipGraphExec_t graphExec) {
  FORWARD(cuGraphExecDestroy((CUgraphExec)graphExec));
}
