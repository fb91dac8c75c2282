#pragma once

#include <atomic>
#include <cstddef>
#include <span>

namespace thalweg {

/// Turns SIGBUS inside one memory-mapped range into a flag, until this object is destroyed.
///
/// The system raises SIGBUS on access to a page that the file cannot supply, after truncation or an I/O
/// error. The thread may be an OpenCL driver's, which cannot be unwound, so the handler sets the flag,
/// replaces the rest of the range with zeros and resumes the thread. The owner must then discard whatever it
/// computed.
///
/// Every other SIGBUS goes to the handler that was installed before, which is restored with the last guard.
/// It does nothing on Windows, which refuses to truncate a mapped file.
class BusErrorGuard {
 public:
  /// `pages` starts on a page boundary.
  BusErrorGuard(std::span<std::byte> pages, std::atomic<bool>& has_faulted);
  BusErrorGuard(const BusErrorGuard&) = delete;
  BusErrorGuard& operator=(const BusErrorGuard&) = delete;
  ~BusErrorGuard();

 private:
  std::byte* first_page_;
};

}  // namespace thalweg
