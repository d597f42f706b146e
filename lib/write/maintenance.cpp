#include "lib/write/maintenance.hpp"

#include <fmt/core.h>

#include "lib/io/durable_file.hpp"
#include "store/base/error.hpp"
#include "store/store.hpp"

namespace omnigraph {

Compaction optimize(Graph& graph) {
  const std::uint64_t before = graph.store().size_in_bytes();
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
  graph.store().copy_to(file.temporary_path());
  file.install();
  return std::filesystem::file_size(place.path());
}

}  // namespace omnigraph
