#pragma once

namespace thalweg {

/// Returns the pages of freed allocations to the system. glibc otherwise keeps those of up to 32 MiB
/// resident, and cannot reuse an aligned one for another of the same size. Does nothing on other systems.
void trim_heap();

}  // namespace thalweg
