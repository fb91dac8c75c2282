#include "signals.hpp"

#include <atomic>
#include <csignal>

namespace thalweg::cli {
namespace {

std::atomic<bool> is_interrupted = false;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

void handle_interrupt(int signal_number) {
  is_interrupted = true;
  std::signal(signal_number, SIG_DFL);
}

}  // namespace

void install_signal_handlers() {
  std::signal(SIGINT, handle_interrupt);
  std::signal(SIGTERM, handle_interrupt);
#ifndef _WIN32
  // A write past a size limit or into a closed pipe then returns an error, and does not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
#endif
}

void restore_signal_handlers() {
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
}

bool poll_interruption() {
  // PoCL's compiler installs handlers of its own when it starts.
  if (!is_interrupted) install_signal_handlers();
  return is_interrupted;
}

}  // namespace thalweg::cli
