#include "lib/state/transaction.hpp"

namespace omnigraph {

Reading::Reading(Graph& graph) : Reading{graph, graph.current_store()} {
  open_ = !store_.in_transaction();
  if (open_) store_.begin_reading();
}

void Reading::end() noexcept {
  if (std::exchange(open_, false)) store_.end();
}

const std::string& Reading::identity() {
  if (graph_.identity_.empty()) graph_.identity_ = commit_at(store::Seq::root).id;
  return graph_.identity_;
}

std::shared_ptr<const Catalog> Reading::catalog(store::Seq seq) {
  auto& cache = graph_.catalogs_;
  if (const auto found = cache.find(seq); found != cache.end()) return found->second;
  if (constexpr std::size_t most_cached = 16; cache.size() >= most_cached) cache.clear();
  auto [source, lineages, retypings] = catalog_at(seq);
  return cache[seq] =
             std::make_shared<Catalog>(std::move(source), decode_lineages(lineages, retypings));
}

const std::string& Reading::catalog_id(store::Seq seq) {
  if (last_catalog_id_.first != seq) last_catalog_id_ = {seq, commit_at(seq).id};
  return last_catalog_id_.second;
}

Writing::Writing(Graph& graph) : Reading{graph, graph.store()} {
  if (store_.in_transaction()) {
    throw Error{ErrorKind::usage, "cannot write to a graph while it is being read",
                "open a second Graph for the write"};
  }
  open_ = true;
  store_.begin_writing();
}

void Writing::commit() {
  if (open_) store_.commit();
  end();
}

// The number of a commit that is undone will be given to another, perhaps with another catalog.
void Writing::rollback() noexcept {
  if (open_) graph_.catalogs_.clear();
  end();
}

void Writing::Attempt::keep() {
  tx_.store_.keep_attempt();
  kept_ = true;
}

Writing::Attempt::~Attempt() {
  if (kept_) return;
  tx_.store_.undo_attempt();
  tx_.graph_.catalogs_.clear();
}

}  // namespace omnigraph
