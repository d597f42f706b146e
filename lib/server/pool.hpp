#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "omnigraph/graph.hpp"

namespace omnigraph {

/// Lends each request a Graph of its own, a bounded number at a time, and keeps them open for the
/// next ones. Safe to call from many threads.
///
/// All of a process's connections to one file share its side files. So once a file of the store is
/// replaced, the pool closes every graph before it opens another.
class GraphPool {
 public:
  /// Throws if the store cannot be opened now.
  explicit GraphPool(Path path);

  /// A graph on the files that the path names now. Throws a busy error if none is free for long.
  [[nodiscard]] std::shared_ptr<Graph> borrow();
  /// Lets go of replaced files, and checkpoints what writers have left in the log. Never throws.
  void tend();

 private:
  [[nodiscard]] bool has_room();
  [[nodiscard]] std::unique_ptr<Graph> open() const;
  void take_back(Graph* graph);

  Path path_;
  std::mutex mutex_;
  std::condition_variable returned_;
  /// Opened before the others and never lent, so it notices any file that was replaced under them.
  /// Null while the pool waits for the graphs on replaced files to come back.
  std::unique_ptr<Graph> oldest_;
  std::vector<std::unique_ptr<Graph>> idle_;
  std::size_t lent_ = 0;
};

/// Bounds how many slow requests of one kind run at once, so that quick ones always find room.
class Quota {
 public:
  explicit Quota(int most) : left_{most} {}

  /// Throws a busy error if there is no room. The place is held while the result lives.
  [[nodiscard]] std::shared_ptr<void> take();

 private:
  std::atomic<int> left_;
};

}  // namespace omnigraph
