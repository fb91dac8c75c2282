#include "platform/serial_queue.hpp"

#include <chrono>
#include <utility>

namespace thalweg {

SerialQueue::~SerialQueue() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_cancelled_ = is_stopping_ = true;
  }
  state_changed_.notify_all();
  thread_.join();
}

void SerialQueue::push(Task task, std::size_t bytes, const Heartbeat& heartbeat) {
  auto lock = wait_for_bytes(capacity_bytes_, heartbeat);
  if (capacity_bytes_ == 0) {
    lock.unlock();
    return task();
  }
  if (!thread_.joinable()) thread_ = std::thread(&SerialQueue::run_tasks, this);
  entries_.push_back({std::move(task), bytes + 1});
  unfinished_bytes_ += bytes + 1;
  state_changed_.notify_all();
}

void SerialQueue::wait(const Heartbeat& heartbeat) { wait_for_bytes(0, heartbeat); }

void SerialQueue::cancel() {
  std::unique_lock lock(mutex_);
  is_cancelled_ = true;
  state_changed_.wait(lock, [&] { return unfinished_bytes_ == 0; });
}

std::unique_lock<std::mutex> SerialQueue::wait_for_bytes(std::size_t max_bytes, const Heartbeat& heartbeat) {
  std::unique_lock lock(mutex_);
  while (!state_changed_.wait_for(lock, std::chrono::milliseconds(50),
                                  [&] { return unfinished_bytes_ <= max_bytes; })) {
    lock.unlock();
    heartbeat();
    lock.lock();
  }
  if (exception_) std::rethrow_exception(exception_);
  return lock;
}

void SerialQueue::run_tasks() {
  std::unique_lock lock(mutex_);
  for (;;) {
    state_changed_.wait(lock, [&] { return !entries_.empty() || is_stopping_; });
    if (entries_.empty()) return;
    Entry entry = std::move(entries_.front());
    entries_.pop_front();
    std::exception_ptr exception = exception_;
    const bool is_discarded = is_cancelled_ || exception;
    lock.unlock();
    try {
      if (!is_discarded) entry.task();
    } catch (...) {
      exception = std::current_exception();
    }
    entry.task = nullptr;
    lock.lock();
    exception_ = exception;
    unfinished_bytes_ -= entry.bytes;
    state_changed_.notify_all();
  }
}

}  // namespace thalweg
