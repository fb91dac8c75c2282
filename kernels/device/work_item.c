// The current work-item of each thread of the built-in device. This file is C, because OpenCL C has no
// thread-local storage. Its functions are inlined into the kernels, which then keep these values in
// registers.

typedef __UINT64_TYPE__ Size;

#define DEFINE_PAIR(name)                                          \
  static _Thread_local Size name##_x, name##_y;                    \
  __attribute__((always_inline)) void set_##name(Size x, Size y) { \
    name##_x = x;                                                  \
    name##_y = y;                                                  \
  }                                                                \
  __attribute__((always_inline)) Size load_##name(unsigned axis) { return axis == 0 ? name##_x : name##_y; }

DEFINE_PAIR(current_group_count)
DEFINE_PAIR(current_group_size)
DEFINE_PAIR(current_group_id)
DEFINE_PAIR(current_local_id)
