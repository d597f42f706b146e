#include "lib/graph.hpp"

#include <fmt/core.h>

#include "lib/io/durable_file.hpp"
#include "lib/journal/chain.hpp"
#include "lib/schema/plan.hpp"
#include "lib/text/time.hpp"
#include "lib/text/ulid.hpp"
#include "store/base/error.hpp"
#include "store/branches.hpp"
#include "store/commits.hpp"
#include "store/store.hpp"

namespace omnigraph {
namespace {

using store::Seq;

void write_root(store::Database& db, std::string_view source, const SchemaPlan& plan) {
  store::Branch main{.name = std::string{main_branch}, .lifetime = new_ulid(), .head = Seq::root};
  store::insert_branch(db, main);
  store::insert_catalog(db, Seq::root, {std::string{source}, encode_lineages(plan.lineages)});
  store::CommitRow root;
  root.id = new_ulid();
  root.branch = main.name;
  root.version = 1;
  root.created_at = now_micros();
  root.seq = root.catalog = Seq::root;
  root.lane = main.lane;
  store::insert_commit(db, root);
  append_event(db, mutation_event("init", root, {}, ChangeDigest{}.finish()));
}

void refuse_existing(const Path& path) {
  if (!std::filesystem::exists(path)) return;
  throw Error{ErrorKind::bad_request, fmt::format("'{}' already exists", path.string()),
              "choose another path, or change its schema with 'omnigraph schema apply'"};
}

}  // namespace

std::string_view release_version() {
  return OMNIGRAPH_VERSION;
}

int store_format_version() {
  return store::format_version;
}

void Graph::create(const Path& path, std::string_view schema_source, std::string_view schema_name) {
  const SchemaPlan plan = plan_schema(Catalog{}, schema_source, schema_name);
  refuse_existing(path);
  if (path.has_filename()) make_directories(std::filesystem::absolute(path).parent_path());
  {
    const LockedPath place{path, default_patience};
    refuse_existing(path);
    // The log of a store that was deleted would be replayed into this one.
    for (const char* suffix : {"-wal", "-shm"})
      std::filesystem::remove(with_suffix(place.path(), suffix));
    DurableFile file{place.path()};
    store::Store::format(file.temporary_path(),
                         [&](store::Database& db) { write_root(db, schema_source, plan); });
    file.install();
  }
  // Opening makes the side files that a read-only user needs.
  const Graph opened{path};
}

Graph::Graph(Path path, std::chrono::milliseconds patience)
    : path_{std::move(path)},
      patience_{patience},
      store_{std::make_unique<store::Store>(path_, patience)} {}

Graph::~Graph() = default;

void Graph::refresh() {
  if (store_->replaced()) store_ = std::make_unique<store::Store>(path_, patience_);
  // A copy over the open file keeps its inode, so nothing that was read before is trusted.
  identity_.clear();
  catalogs_.clear();
}

store::Database& Graph::db() {
  return store_->db();
}

const std::string& Graph::identity() {
  if (identity_.empty()) identity_ = store::commit_at(db(), Seq::root).id;
  return identity_;
}

std::shared_ptr<const Catalog> Graph::catalog() {
  return catalog(store::last_catalog(db()));
}

std::shared_ptr<const Catalog> Graph::catalog(Seq seq) {
  if (const auto found = catalogs_.find(seq); found != catalogs_.end()) return found->second;
  if (constexpr std::size_t most_cached = 16; catalogs_.size() >= most_cached) catalogs_.clear();
  auto [source, lineages] = store::catalog_at(db(), seq);
  return catalogs_[seq] = std::make_shared<Catalog>(std::move(source), decode_lineages(lineages));
}

}  // namespace omnigraph
