#include "lib/write/create.hpp"

#include <fmt/format.h>

#include "lib/io/durable_file.hpp"
#include "lib/journal/chain.hpp"
#include "lib/state/transaction.hpp"
#include "lib/text/time.hpp"
#include "lib/text/ulid.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/schema.hpp"
#include "store/branches.hpp"
#include "store/commits.hpp"
#include "store/store.hpp"

namespace omnigraph {
namespace {

using store::Seq;

void refuse_existing(const Path& path) {
  if (!std::filesystem::exists(path)) return;
  throw Error{ErrorKind::bad_request, fmt::format("'{}' already exists", path.string()),
              "choose another path, or change its schema with 'omnigraph schema apply'"};
}

}  // namespace

void write_root(store::Database& db, std::string_view source, const std::vector<Lineage>& lineages,
                std::int64_t date) {
  store::insert_catalog(db, Seq::root, {std::string{source}, encode_lineages(lineages)});
  store::CommitRow root;
  root.id = new_ulid();
  root.branch = main_branch;
  root.version = 1;
  root.created_at = date;
  root.seq = root.catalog = Seq::root;
  root.lane = store::Lane::main;
  store::insert_commit(db, root);
  append_event(db, mutation_event("init", root, {}, ChangeDigest{}.finish()));
}

void build_store(const Path& path, mode_t mode, const std::function<void(Graph&)>& fill) {
  refuse_existing(path);
  const Path folder = std::filesystem::absolute(path).parent_path();
  if (path.has_filename()) make_directories(folder);
  store::require_local_disk(folder);
  {
    const LockedPath place{path, default_patience};
    refuse_existing(path);
    // The log of a store that was deleted would be replayed into this one.
    for (const char* suffix : {"-wal", "-shm"})
      std::filesystem::remove(with_suffix(place.path(), suffix));
    try {
      DurableFile file{place.path(), mode};
      {
        Graph graph{store::Store::create(file.temporary_path())};
        fill(graph);
        graph.store().ready_for_sharing();
      }
      file.install();
    } catch (...) {
      // Whoever waits for this lock finds that it is gone, and takes the next.
      if (std::error_code ignored; !std::filesystem::exists(path, ignored))
        std::filesystem::remove(with_suffix(place.path(), ".lock"), ignored);
      throw;
    }
  }
  // Opening makes the side files that a read-only user needs.
  const Graph opened{path};
}

void create_store(const Path& path, std::string_view schema_source, std::string_view schema_name,
                  std::optional<std::int64_t> date, const std::function<void(Graph&)>& fill,
                  mode_t mode) {
  const SchemaPlan plan = plan_schema(Catalog{}, schema_source, schema_name);
  build_store(path, mode, [&](Graph& graph) {
    {
      Writing tx{graph};
      store::Branch main{
          .name = std::string{main_branch}, .lifetime = new_ulid(), .head = Seq::root};
      store::insert_branch(tx.db(), main);
      write_root(tx.db(), schema_source, plan.lineages, date.value_or(now_micros()));
      tx.commit();
    }
    fill(graph);
  });
}

void Graph::create(const Path& path, std::string_view schema_source, std::string_view schema_name) {
  create_store(path, schema_source, schema_name, std::nullopt, [](Graph&) {});
}

}  // namespace omnigraph
