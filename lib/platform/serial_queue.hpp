#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace thalweg {

/// Runs tasks in order, on a thread of its own. After a task has thrown, the later ones are discarded, and
/// push() and wait() rethrow its exception. Use it from one thread at a time.
class SerialQueue {
 public:
  using Task = std::move_only_function<void()>;
  /// Is called about every 50 ms during a wait, and cancels that wait by throwing.
  using Heartbeat = std::function<void()>;

  SerialQueue() = default;
  SerialQueue(const SerialQueue&) = delete;
  SerialQueue& operator=(const SerialQueue&) = delete;
  ~SerialQueue();

  /// Limits the bytes of the unfinished tasks. With 0, the default, push() runs each task itself.
  void set_capacity(std::size_t bytes) { capacity_bytes_ = bytes; }

  /// Adds a task that holds `bytes` of memory, once the others are within the capacity.
  void push(Task task, std::size_t bytes, const Heartbeat& heartbeat);
  /// Waits until every task has finished.
  void wait(const Heartbeat& heartbeat);
  /// Discards the tasks that have not started, and waits for the one that has.
  void cancel();

 private:
  struct Entry {
    Task task;
    std::size_t bytes;
  };

  /// Returns the lock once the unfinished tasks hold at most `max_bytes`.
  std::unique_lock<std::mutex> wait_for_bytes(std::size_t max_bytes, const Heartbeat& heartbeat);
  void run_tasks();

  std::size_t capacity_bytes_ = 0;
  std::mutex mutex_;
  std::condition_variable state_changed_;
  std::deque<Entry> entries_;
  std::size_t unfinished_bytes_ = 0;  ///< Each task counts at least 1.
  std::exception_ptr exception_;
  bool is_cancelled_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace thalweg
