#pragma once

#include <optional>
#include <string>

#include "lib/consume/consumer.hpp"
#include "lib/io/durable_file.hpp"

namespace omnigraph {

/// The bare cursor in `path`; absent if there is no such file. Throws if the file is empty.
[[nodiscard]] std::optional<std::string> read_cursor_file(const Path& path);

/// `path`, once it is known that no store or other database is there.
[[nodiscard]] const Path& checked_cursor_path(const Path& path);

/// The error for a saved position that cannot be read, which is never a reason to start afresh.
[[nodiscard]] Error damaged_position(const Path& path, std::string_view problem);

/// The lock on a sink's position, which lasts even if its lock file is removed or replaced.
class PositionLock {
 public:
  /// Throws a busy error at once if another consumer has it.
  explicit PositionLock(const Path& path) : held_{path, {}} {}

  [[nodiscard]] const Path& path() const { return held_.path(); }
  [[nodiscard]] bool in_place() const { return held_.in_place(); }
  /// Locks the file that is there now, if it is another. Throws as the constructor does.
  void renew();
  /// Before a position is saved: throws a busy error unless the lock is in place.
  void require() const;

 private:
  LockedPath held_;
};

/// The base of a sink that delivers at least once: it keeps the position in a file of its own,
/// replaced durably after each block. A second one on the same file throws a busy error.
class CursorFileSink : public Sink {
 public:
  /// `mode` is for a new file.
  explicit CursorFileSink(const Path& cursor_file, mode_t mode = open_file_mode);

  [[nodiscard]] std::optional<std::string> position() override;
  void commit(const std::string& cursor) override;
  [[nodiscard]] bool still_stands_at(const std::string& cursor) override;

 private:
  PositionLock place_;
  mode_t mode_;
};

}  // namespace omnigraph
