// PREFETCH(address), for kernels that jump between rows, which hardware prefetchers cannot predict.
#pragma once
#include "common/grid.cl"

// Drivers ignore OpenCL's own prefetch(). The replacements are not OpenCL C, so each is limited to the
// platform known to compile it.
#if DEVICE_IS_CPU && HAS_CLANG_BUILTINS
#define PREFETCH(address) __builtin_prefetch((const void*)(size_t)(address))
#elif defined(__NV_CL_C_VERSION)
INLINE void prefetch_line(global const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}
#define PREFETCH(address) prefetch_line(address)
#else
#define PREFETCH(address) (void)(address)
#endif

// On a CPU, prefetches `bytes` from `address`, which may lie beyond its buffer.
INLINE void prefetch_range(global const void* address, int bytes) {
  for (int offset = 0; offset < bytes && DEVICE_IS_CPU; offset += 64)
    PREFETCH((global const uchar*)address + offset);
}

// How many rows ahead a work-item that scans a block prefetches.
#define PREFETCH_ROW_COUNT 2
