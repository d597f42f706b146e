#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "omnigraph/file.hpp"

namespace omnigraph::store {

/// The `-wal` and `-shm` files that this process has open beside one store. SQLite goes on using
/// them after they are removed, and then no longer sees what other processes commit.
class SideFiles {
 public:
  /// Notes which files a connection has just opened. It keeps the result until it is closed.
  /// All connections of a process share one `-shm`, so this throws a busy error while any still
  /// has files that were replaced.
  [[nodiscard]] static std::shared_ptr<SideFiles> of(const Path& store);

  explicit SideFiles(Path store) : store_{std::move(store)} {}

  /// False for a store that is not in WAL mode.
  [[nodiscard]] bool exist() const { return shm_.has_value(); }
  /// Whether their paths have stopped naming them.
  [[nodiscard]] bool replaced() const;
  /// Whether the log is in its place, and may hold commits that the store's own file lacks.
  [[nodiscard]] bool log_has_frames() const;

 private:
  using FileId = std::optional<std::pair<std::uint64_t, std::uint64_t>>;

  [[nodiscard]] FileId id_of(std::string_view suffix) const;

  Path store_;
  FileId wal_;
  FileId shm_;
};

/// Throws if `path` is on a file system whose machines share no memory, which WAL mode needs.
void require_local_disk(const Path& path);

}  // namespace omnigraph::store
