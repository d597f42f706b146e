#include "lib/io/worker.hpp"

#include <utility>

namespace omnigraph {

Worker::~Worker() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock{mutex_};
    closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Worker::start(std::function<void()> task) {
  wait();
  if (!thread_.joinable()) thread_ = std::thread{[this] { serve(); }};
  {
    const std::scoped_lock lock{mutex_};
    task_ = std::move(task);
  }
  changed_.notify_all();
}

void Worker::wait() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return !task_; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Worker::serve() {
  std::unique_lock lock{mutex_};
  while (changed_.wait(lock, [this] { return task_ || closing_; }), task_) {
    lock.unlock();
    try {
      task_();
    } catch (...) {
      failure_ = std::current_exception();
    }
    lock.lock();
    task_ = nullptr;
    changed_.notify_all();
  }
}

}  // namespace omnigraph
