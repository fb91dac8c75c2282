// The smallest kernel that makes a driver compile, launch and read back.
kernel void write_indices(global uint* values) { values[get_global_id(0)] = (uint)get_global_id(0); }
