#include "lib/upkeep/maintenance.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "lib/io/durable_file.hpp"
#include "lib/journal/journal.hpp"
#include "lib/upkeep/repack.hpp"
#include "lib/upkeep/sweep.hpp"
#include "store/base/error.hpp"
#include "store/connection/page_checksums.hpp"
#include "store/lookups.hpp"
#include "store/store.hpp"

namespace omnigraph {

namespace {

// Where pages have no checksum, only this tells that a copy of them is worth keeping.
void require_sound(Graph& graph) {
  if (const auto problem = verify_journal(graph).problem) throw damaged_store(*problem);
}

}  // namespace

Compaction optimize(Graph& graph) {
  const std::uint64_t before = graph.store().size_in_bytes();
  {
    Writing tx{graph};
    // A store made in format 2 has the room for checksums from the start.
    if (!store::page_checks(tx.db()).reserved || store::any_lookups(tx.db())) {
      require_sound(graph);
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
  DurableFile file{place.path()};
  // The copy holds all that the store does, so it is no more open to others.
  namespace fs = std::filesystem;
  const fs::perms allowed = fs::status(graph.store().path()).permissions() | fs::perms::owner_read |
                            fs::perms::owner_write;
  fs::permissions(file.temporary_path(), fs::status(file.temporary_path()).permissions() & allowed);
  {
    Reading tx{graph};
    if (!graph.store().copy_to(file.temporary_path())) require_sound(graph);
    tx.confirm();
  }
  file.install();
  // As beside a store, so that another user can read it, and does not come to own them.
  for (const char* suffix : {"-wal", "-shm"}) {
    const Path side = with_suffix(place.path(), suffix);
    fs::remove(side);
    const File made{side, O_WRONLY | O_CREAT | O_EXCL, 0600};
    fs::permissions(side, fs::status(place.path()).permissions());
  }
  return std::filesystem::file_size(place.path());
}

}  // namespace omnigraph
