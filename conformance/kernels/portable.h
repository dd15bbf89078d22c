// Lets one kernel source compile as CUDA, HIP, OpenCL C and host C, with no vendor's header.
//
//   KERNEL(name, (POINTER(type, a), VALUE(type, b), LOCAL(type, c))) { body }
//
// In the body, LOCAL_POINTER(type, c) is the address of a local argument, and global_id(d) and its
// kin describe the work-item. A FUNCTION that uses those takes ITEM_PARAMETER and is passed ITEM.
// OpenCL C has no variadic macros, hence the second pair of parentheses.
#ifndef TACTUS_KERNELS_PORTABLE_H
#define TACTUS_KERNELS_PORTABLE_H

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists.

#if defined(__CUDA__) || defined(__HIP__)

// ROCm's compiler, as kernels.c runs it, has no headers at all.
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef __UINT64_TYPE__ uint64_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;

#define KERNELS_HAVE_OFFSET_TWINS 1
#define KERNELS_HAVE_GLOBALS 1
#define KERNEL(name, parameters) extern "C" __attribute__((global)) void name parameters
// Neither language can require a size, only bound it.
#define KERNEL_SIZED(size, name, parameters) \
  extern "C" __attribute__((global, AT_MOST(size))) void name parameters
#define FUNCTION static __attribute__((device, always_inline)) inline
#define PROGRAM_GLOBAL(type, name, value) __attribute__((device, used)) type name = value
#define GLOBAL_SPACE
#define LOCAL_SPACE
#define LOCAL(type, name) uint32_t name
#define LOCAL_POINTER(type, name) ((type *)(dynamic_shared + name))
extern __attribute__((shared, aligned(128))) char dynamic_shared[];

#define AXIS(prefix, d) ((uint32_t)((d) == 0 ? prefix##x() : (d) == 1 ? prefix##y() : prefix##z()))
#define global_id(d) ((uint64_t)group_id(d) * local_size(d) + local_id(d))
#define global_offset(d) 0
#ifdef __HIP__
// Its name tells the stand-in for HSA which host object has the same kernels.
PROGRAM_GLOBAL(uint8_t, KERNELS_TAG, 0);
#define AT_MOST(size) amdgpu_flat_work_group_size(1, size)
#define local_id(d) AXIS(__builtin_amdgcn_workitem_id_, d)
#define local_size(d) AXIS(__builtin_amdgcn_workgroup_size_, d)
#define group_id(d) AXIS(__builtin_amdgcn_workgroup_id_, d)
#define global_size(d) AXIS(__builtin_amdgcn_grid_size_, d)
#define group_barrier()                                                                 \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#else
#define KERNELS_USE_PTX 1
#define AT_MOST(size) launch_bounds(size)
#define local_id(d) AXIS(__nvvm_read_ptx_sreg_tid_, d)
#define local_size(d) AXIS(__nvvm_read_ptx_sreg_ntid_, d)
#define group_id(d) AXIS(__nvvm_read_ptx_sreg_ctaid_, d)
#define global_size(d) ((uint64_t)AXIS(__nvvm_read_ptx_sreg_nctaid_, d) * local_size(d))
#define group_barrier() __syncthreads()
#endif

#elif defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)

// Macros, since some compilers already have these names as types.
#define uint8_t uchar
#define uint16_t ushort
#define uint32_t uint
#define uint64_t ulong
#define int32_t int
#define int64_t long

#define KERNELS_IN_OPENCL 1
#if defined(__NV_CL_C_VERSION) || defined(cl_nv_pragma_unroll)
#define KERNELS_USE_PTX 1
#endif
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_program_scope_global_variables)
#define KERNELS_HAVE_GLOBALS 1
#endif
#define KERNEL(name, parameters) __kernel void name parameters
#define KERNEL_SIZED(size, name, parameters) \
  __kernel __attribute__((reqd_work_group_size(size, 1, 1))) void name parameters
#define FUNCTION static inline
#define PROGRAM_GLOBAL(type, name, value) __global type name = value
#define GLOBAL_SPACE __global
#define LOCAL_SPACE __local
#define LOCAL(type, name) __local type *name
#define LOCAL_POINTER(type, name) name

#define global_id(d) get_global_id(d)
#define global_offset(d) get_global_offset(d)
#define global_size(d) get_global_size(d)
#define local_id(d) get_local_id(d)
#define local_size(d) get_local_size(d)
#define group_id(d) get_group_id(d)
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#else

#include "tactus/host_kernel.h"

#define KERNELS_ON_HOST 1
#define KERNELS_ON_CPU 1
#define KERNELS_HAVE_OFFSET_TWINS 1  // For the simulated CUDA driver, which runs this build.
#define KERNELS_HAVE_GLOBALS 1
#define SPREAD(...) __VA_ARGS__
#define KERNEL(name, parameters) TAC_HOST_KERNEL(name, SPREAD parameters)
#define KERNEL_SIZED(size, name, parameters) \
  TAC_HOST_KERNEL_SIZED(size, 1, 1, name, SPREAD parameters)
#define KERNEL_WITHOUT_PARAMETERS(name) TAC_HOST_KERNEL(name)
#define FUNCTION static inline
#define PROGRAM_GLOBAL(type, name, value) \
  static type name = value;               \
  TAC_HOST_GLOBAL(name)
#define GLOBAL_SPACE
#define LOCAL_SPACE
#define POINTER(type, name) TAC_HOST_POINTER(type *, name)
#define VALUE(type, name) TAC_HOST_VALUE(type, name)
#define LOCAL(type, name) TAC_HOST_LOCAL(type *, name)
#define LOCAL_POINTER(type, name) name
#define ITEM_PARAMETER const tac_host_item_t *item
#define ITEM item

#define global_id(d) item->global_id[d]
#define global_offset(d) item->global_offset[d]
#define global_size(d) item->global_size[d]
#define local_id(d) item->local_id[d]
#define local_size(d) item->local_size[d]
#define group_id(d) item->group_id[d]
#define group_barrier() tac_host_barrier(item)

TAC_HOST_PROGRAM;

#endif

#ifndef KERNELS_ON_HOST
#define KERNEL_WITHOUT_PARAMETERS(name) KERNEL(name, (void))
#define POINTER(type, name) GLOBAL_SPACE type *name
#define VALUE(type, name) type name
#define ITEM_PARAMETER __attribute__((unused)) int item
#define ITEM 0
#endif

// NOLINTEND(bugprone-macro-parentheses)

#endif  // TACTUS_KERNELS_PORTABLE_H
