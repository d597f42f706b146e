#include <fcntl.h>
#include <fmt/format.h>

#include "lib/io/durable_file.hpp"
#include "lib/upkeep/repack.hpp"
#include "lib/upkeep/sweep.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/history.hpp"
#include "omnigraph/upkeep.hpp"
#include "store/connection/file_checks.hpp"
#include "store/index/holders.hpp"
#include "store/index/live_sets.hpp"
#include "store/index/lookups.hpp"

namespace omnigraph {
namespace {

// Throws unless the history verifies, which stands in for checksums that are missing or wrong.
// Returns whether one of the store's own pages fails its checksum all the same.
bool require_whole_history(Graph& graph) {
  const Verdict verdict = verify_journal(graph);
  if (verdict.problem && !verdict.only_checksums) throw damaged_store(*verdict.problem);
  return verdict.only_checksums;
}

// The journal is a hash chain, so a copy whose last event the store has too holds nothing more.
bool is_earlier_state(const Path& copy, Graph& graph) {
  Graph old{copy};
  const JournalEvent last = Reading{old}.last_event();
  return last.seq > 0 && Reading{graph}.event_at(last.seq).hash == last.hash;
}

void require_replaceable(const Path& copy, Graph& graph) {
  if (!store::is_sqlite_database(copy)) return refuse_database(copy);
  std::string fault = "holds another graph, or commits that this store lacks";
  try {
    if (is_earlier_state(copy, graph)) return;
  } catch (const Error& error) {
    if (error.kind == ErrorKind::busy) throw;
    fault = fmt::format("cannot be read as an earlier backup ({})", error.what());
  }
  throw Error{
      ErrorKind::bad_request, fmt::format("'{}' {}", copy.string(), fault),
      "choose another path; or, if that file may be lost, remove it with its -wal and -shm files"};
}

}  // namespace

Compaction optimize(Graph& graph) {
  const std::uint64_t before = graph.store().size_in_bytes();
  {
    Writing tx{graph};
    store::Database& db = tx.db();
    store::PageAudit pages{db};
    const bool has_format_1 = !store::page_checks(db).reserved || store::any_lookups(db);
    const bool doubtful = has_format_1 || pages.own_pages_differ() || !pages.all_vouched();
    if (doubtful && require_whole_history(graph)) {
      warn(
          "a page did not match its checksum. The history is whole, so the checksums are renewed; "
          "the dates and actors of tags, and what 'import' remembers, could not be checked");
      // These only save time, and nothing else vouches for them.
      store::erase_degrees(db);
      store::erase_all_live_sets(db);
    }
    if (has_format_1) {
      sweep_leftovers(tx);
      repack_format_1(tx);
    }
    tx.commit();
  }
  graph.store().compact();
  return {before, graph.store().size_in_bytes()};
}

std::uint64_t backup(Graph& graph, const Path& out) {
  refuse_overlap(out, graph.store().path(), "the store");
  // This is also the write turn of a store that is there already.
  const LockedPath place{out, graph.patience()};
  const Path log = with_suffix(place.path(), "-wal");
  if (std::filesystem::exists(log) && std::filesystem::file_size(log) > 0) {
    throw Error{
        ErrorKind::bad_request,
        fmt::format("'{}' holds commits that would be replayed into the copy", log.string()),
        "choose another path, or remove the old copy with its -wal and -shm files"};
  }
  require_replaceable(place.path(), graph);
  const mode_t mode = mode_like(graph.store().path());
  DurableFile file{place.path(), mode, DurableFile::Replaces::anything};
  // An earlier copy may be from before the store was closed to others.
  namespace fs = std::filesystem;
  fs::permissions(file.temporary_path(), ~static_cast<fs::perms>(mode), fs::perm_options::remove);
  {
    Reading tx{graph};
    if (!graph.store().copy_to(file.temporary_path()) && require_whole_history(graph))
      throw store::page_mismatch();
    tx.confirm();
  }
  file.install();
  // A read-only user needs these side files, and must not be the one to create them.
  for (const char* suffix : {"-wal", "-shm"}) {
    const Path side = with_suffix(place.path(), suffix);
    fs::remove(side);
    const File made{side, O_WRONLY | O_CREAT | O_EXCL, 0600};
    fs::permissions(side, fs::status(place.path()).permissions());
  }
  return std::filesystem::file_size(place.path());
}

}  // namespace omnigraph
