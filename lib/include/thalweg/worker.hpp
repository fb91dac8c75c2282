#pragma once

#include <memory>
#include <string>

#include "thalweg/error.hpp"

namespace thalweg {

/// Executes the task files that a job with the option `scheduler` writes to its scratch directory.
class THALWEG_EXPORT Worker {
 public:
  /// `device` is a value of that option. The device is opened for the first task.
  Worker(std::string scratch_directory, std::string device);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// Writes the task's result file, or throws an Error that starts with "task NAME failed: ". A failed task
  /// may be retried.
  void serve(const std::string& task_name);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace thalweg
