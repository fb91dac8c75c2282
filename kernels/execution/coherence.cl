// Access to words that other work-groups of the same launch change.
//
// OpenCL 1.2 makes nothing but atomics visible between them. Where HAS_DEVICE_FENCE is 1, a work-item also
// sees what another wrote before its device_fence(), if it reads a word that the other set after that fence,
// and then calls device_fence() itself.
#pragma once
#include "common/grid.cl"

INLINE void device_fence(void) {
#if DEVICE_IS_CPU && HAS_CLANG_BUILTINS
  __atomic_thread_fence(__ATOMIC_ACQ_REL);
#elif !DEVICE_IS_CPU && HAS_DEVICE_FENCE
  asm volatile("fence.acq_rel.gpu;" ::: "memory");  // NVIDIA's PTX.
#else
  mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}

INLINE uint load_atomically(volatile global uint* word) {
  return HAS_DEVICE_FENCE ? *word : atomic_or(word, 0);
}

INLINE void store_atomically(volatile global uint* word, uint value) {
  if (HAS_DEVICE_FENCE) {
    *word = value;
  } else {
    atomic_xchg(word, value);
  }
}

// Sets `*flag` to 1. It writes only once, so that cores do not contend for the flag's cache line.
INLINE void set_flag(volatile global uint* flag) {
  if (load_atomically(flag) == 0) store_atomically(flag, 1);
}

// Adds to a number that is stored as its low and its high word, because 64-bit atomics are optional in
// OpenCL.
INLINE void add_to_word_pair(global uint* words, ulong value) {
  if (value == 0) return;
  const uint low = value, high = (value >> 32) + (atomic_add(words, low) > ~low);
  if (high) atomic_add(words + 1, high);
}

// Leaves a core to its other hardware thread, in a loop that polls.
INLINE void pause_polling(void) {
#if HAS_CLANG_BUILTINS && defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}
