#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace omnigraph::cli {

/// Shows on stderr what the library is doing, once that has taken a second, and erases it after.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

 private:
  void run();

  std::mutex mutex_;
  std::condition_variable wake_;
  bool done_ = false;
  std::thread thread_;
};

/// For a job of many rounds: shown from now on in place of what the library does in each.
void show_stage(std::string stage);

}  // namespace omnigraph::cli
