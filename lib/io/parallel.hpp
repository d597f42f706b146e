#pragma once

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

namespace omnigraph {

/// How many threads an input deserves.
[[nodiscard]] inline std::size_t threads_for(bool is_long) {
  return is_long ? std::clamp(std::thread::hardware_concurrency(), 1U, 4U) : 1;
}

/// Waits for the task, if there is one, and throws what it threw.
inline void wait_for(std::future<void>& task) {
  if (task.valid()) task.get();
}

/// The results of `threads` calls of `work` at once, of which one is on this thread.
/// If one throws, this does, once all have ended.
template <class Work>
auto in_parallel(std::size_t threads, const Work& work) {
  std::vector<std::future<decltype(work())>> others;
  while (others.size() + 1 < threads) others.push_back(std::async(std::launch::async, work));
  std::vector<decltype(work())> results;
  results.push_back(work());
  for (auto& other : others) results.push_back(other.get());
  return results;
}

}  // namespace omnigraph
