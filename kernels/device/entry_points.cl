// Precedes a program that is compiled for the built-in device. cmake/CompileKernel.cmake appends an entry
// point for each kernel, which runs a range of work-groups as plain loops. So there are no barriers and no
// local memory: a kernel that uses either fails to build.

#define kernel static inline __attribute__((always_inline))
#define __kernel kernel

// Defined in work_item.c.
void set_current_group_count(ulong x, ulong y);
void set_current_group_size(ulong x, ulong y);
void set_current_group_id(ulong x, ulong y);
void set_current_local_id(ulong x, ulong y);

// The parameters of BuiltinProgram::run after the kernel's index; see lib/device/builtin_programs.hpp.
#define ENTRY_PARAMETERS                                                                      \
  const void *const *arguments, ulong group_count_x, ulong group_count_y, ulong group_size_x, \
      ulong group_size_y, ulong first_group, ulong last_group
#define ENTRY_ARGUMENTS \
  arguments, group_count_x, group_count_y, group_size_x, group_size_y, first_group, last_group

#define RUN_WORK_ITEMS(call)                                            \
  set_current_group_count(group_count_x, group_count_y);                \
  set_current_group_size(group_size_x, group_size_y);                   \
  for (ulong group = first_group; group < last_group; ++group) {        \
    set_current_group_id(group % group_count_x, group / group_count_x); \
    for (ulong local_y = 0; local_y < group_size_y; ++local_y) {        \
      for (ulong local_x = 0; local_x < group_size_x; ++local_x) {      \
        set_current_local_id(local_x, local_y);                         \
        call;                                                           \
      }                                                                 \
    }                                                                   \
  }
