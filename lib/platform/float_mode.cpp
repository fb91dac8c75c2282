#include "platform/float_mode.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace thalweg {
namespace {

#if defined(__x86_64__)
constexpr std::uint64_t default_float_mode = 0x1f80;   // MXCSR with every exception masked.
constexpr std::uint64_t flush_denormal_bits = 0x8040;  // FTZ and DAZ.
std::uint64_t read_float_mode() { return _mm_getcsr(); }
void write_float_mode(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
constexpr std::uint64_t default_float_mode = 0;
constexpr std::uint64_t flush_denormal_bits = 1 << 24;  // FPCR.FZ.
std::uint64_t read_float_mode() {
  std::uint64_t mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void write_float_mode(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
constexpr std::uint64_t default_float_mode = 0;
constexpr std::uint64_t flush_denormal_bits = 0;
std::uint64_t read_float_mode() { return 0; }
void write_float_mode(std::uint64_t /*mode*/) {}
#endif

}  // namespace

ScopedFloatMode::ScopedFloatMode(bool flushes_denormals) : previous_mode_(read_float_mode()) {
  write_float_mode(default_float_mode | (flushes_denormals ? flush_denormal_bits : 0));
}

ScopedFloatMode::~ScopedFloatMode() { write_float_mode(previous_mode_); }

}  // namespace thalweg
