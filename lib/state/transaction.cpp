#include "lib/state/transaction.hpp"

namespace omnigraph {

const std::string& Reading::identity() {
  if (graph_.identity_.empty()) graph_.identity_ = commit_at(store::Seq::root).id;
  return graph_.identity_;
}

std::shared_ptr<const Catalog> Reading::catalog(store::Seq seq) {
  auto& cache = graph_.catalogs_;
  if (const auto found = cache.find(seq); found != cache.end()) return found->second;
  if (constexpr std::size_t most_cached = 16; cache.size() >= most_cached) cache.clear();
  auto [source, lineages, retypings] = store::catalog_at(db(), seq);
  return cache[seq] =
             std::make_shared<Catalog>(std::move(source), decode_lineages(lineages, retypings));
}

const std::string& Reading::catalog_id(store::Seq seq) {
  if (last_catalog_id_.first != seq) last_catalog_id_ = {seq, commit_at(seq).id};
  return last_catalog_id_.second;
}

void Writing::commit() {
  if (undone_) return;
  transaction().commit();
  committed_ = true;
}

// The number of a commit that is undone will be given to another, perhaps with another catalog.
void Writing::rollback() noexcept {
  transaction().rollback();
  if (!committed_) graph().forget_catalogs();
  undone_ = true;
}

Writing::Attempt::~Attempt() {
  if (!savepoint_.released()) tx_.graph().forget_catalogs();
}

}  // namespace omnigraph
