#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "lib/graph.hpp"
#include "store/base/error.hpp"

namespace omnigraph {

/// Lends each request a Graph of its own, and keeps a few open for the next ones.
class GraphPool {
 public:
  /// Throws if the store cannot be opened now.
  explicit GraphPool(Path path) : path_{std::move(path)} {
    idle_.push_back(std::make_unique<Graph>(path_));
  }

  [[nodiscard]] std::shared_ptr<Graph> borrow() {
    std::unique_ptr<Graph> graph;
    if (const std::scoped_lock lock{mutex_}; !idle_.empty()) {
      graph = std::move(idle_.back());
      idle_.pop_back();
    }
    try {
      if (!graph) graph = std::make_unique<Graph>(path_);
      graph->refresh();
    } catch (const Error& error) {
      // A store that has gone is the server's fault, whatever that would be locally.
      throw Error{error.kind == ErrorKind::busy ? error.kind : ErrorKind::internal, error.what()};
    }
    return {graph.release(), [this](Graph* lent) {
              std::unique_ptr<Graph> returned{lent};
              if (const std::scoped_lock lock{mutex_}; idle_.size() < most_idle)
                idle_.push_back(std::move(returned));
            }};
  }

 private:
  static constexpr std::size_t most_idle = 32;

  Path path_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Graph>> idle_;
};

/// Bounds how many slow requests of one kind run at once, so that quick ones always find room.
class Quota {
 public:
  explicit Quota(int most) : left_{most} {}

  /// Throws a busy error if there is no room. The place is held while the result lives.
  [[nodiscard]] std::shared_ptr<void> take() {
    const bool room = left_-- > 0;
    std::shared_ptr<void> place{nullptr, [this](void*) { ++left_; }};
    if (!room) throw Error{ErrorKind::busy, "the server is busy"};
    return place;
  }

 private:
  std::atomic<int> left_;
};

}  // namespace omnigraph
