// thalweg-opencl-trial DEVICE: the child process of probe_device().
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <thread>

#include "device/probe.hpp"

namespace {

/// This is far longer than a first compilation takes on a busy laptop.
constexpr std::chrono::seconds probe_timeout(60);

}  // namespace

int main(int argument_count, char** arguments) {
  std::thread([] {
    std::this_thread::sleep_for(probe_timeout);
    std::_Exit(EXIT_FAILURE);
  }).detach();
  thalweg::run_probe_kernels(argument_count > 1 ? arguments[1] : "auto", std::cout);
  std::_Exit(EXIT_SUCCESS);
}
