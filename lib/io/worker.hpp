#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace omnigraph {

/// A second thread that runs one task at a time, while its owner prepares the next.
/// The thread starts with the first task, so small jobs never pay for it.
class Worker {
 public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Lets a running task finish, and drops what it throws.
  ~Worker();

  /// Waits for the task before, then hands this one over.
  void start(std::function<void()> task);
  /// Returns once no task runs, and throws what the last one threw.
  void wait();

 private:
  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> task_;
  std::exception_ptr failure_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace omnigraph
