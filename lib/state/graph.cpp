#include "omnigraph/graph.hpp"
#include "lib/state/transaction.hpp"

namespace omnigraph {

std::string_view release_version() {
  return OMNIGRAPH_VERSION;
}

int store_format_version() {
  return store::format_version;
}

Graph::Graph(Path path, std::chrono::milliseconds patience)
    : path_{std::move(path)},
      patience_{patience},
      store_{std::make_unique<store::Store>(path_, patience)} {}

Graph::Graph(std::unique_ptr<store::Store> store)
    : path_{store->path()}, patience_{}, store_{std::move(store)} {}

Graph::~Graph() = default;

store::Store& Graph::store() {
  if (!store_) store_ = std::make_unique<store::Store>(path_, patience_);
  return *store_;
}

store::Store& Graph::current_store() {
  if (store_ && store_->in_transaction()) return *store_;
  // The old connection goes first, or the new one would share its stale side files.
  if (store_ && store_->replaced()) store_.reset();
  // A copy over the open file keeps its inode, so nothing that was read before is trusted.
  if (!store_ || store_->was_rewritten()) {
    identity_.clear();
    catalogs_.clear();
  }
  return store();
}

void Graph::refresh() {
  current_store().settle_log();
}

std::shared_ptr<const Catalog> Graph::catalog() {
  return Reading{*this}.main_catalog();
}

}  // namespace omnigraph
