#include "lib/server/pool.hpp"

#include <utility>

#include "lib/server/reply.hpp"
#include "store/store.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t most_lent_graphs = 24;
constexpr std::chrono::seconds borrowing_patience{10};

}  // namespace

GraphPool::GraphPool(Path path) : path_{std::move(path)}, oldest_{std::make_unique<Graph>(path_)} {}

std::unique_ptr<Graph> GraphPool::open() const {
  try {
    return std::make_unique<Graph>(path_);
  } catch (const Error& error) {
    // A store that has gone is the server's fault, whatever that would be locally.
    throw Error{error.kind == ErrorKind::busy ? error.kind : ErrorKind::internal, error.what()};
  }
}

// Requires: the lock.
bool GraphPool::has_room() {
  // A fresh backup has no side files at first, so the oldest graph alone may not know them.
  if (oldest_ &&
      (oldest_->store().replaced() || (!idle_.empty() && idle_.back()->store().replaced()))) {
    idle_.clear();
    oldest_.reset();
  }
  return oldest_ ? lent_ < most_lent_graphs : lent_ == 0;
}

std::shared_ptr<Graph> GraphPool::borrow() {
  std::unique_lock lock{mutex_};
  if (!returned_.wait_for(lock, borrowing_patience, [&] { return has_room(); }))
    throw server_busy();
  if (!oldest_) oldest_ = open();
  if (idle_.empty()) idle_.push_back(open());
  Graph* graph = idle_.back().release();
  idle_.pop_back();
  ++lent_;
  lock.unlock();
  return {graph, [this](Graph* lent) { take_back(lent); }};
}

void GraphPool::take_back(Graph* graph) {
  const std::scoped_lock lock{mutex_};
  std::unique_ptr<Graph> owned{graph};
  if (oldest_) idle_.push_back(std::move(owned));
  --lent_;
  returned_.notify_all();
}

void GraphPool::tend() {
  try {
    borrow()->refresh();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next request reports it.
  }
}

std::shared_ptr<void> Quota::take() {
  const bool room = left_-- > 0;
  std::shared_ptr<void> place{nullptr, [this](void*) { ++left_; }};
  if (!room) throw server_busy();
  return place;
}

}  // namespace omnigraph
