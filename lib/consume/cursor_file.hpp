#pragma once

#include <optional>
#include <string>

#include "lib/consume/consumer.hpp"
#include "lib/io/durable_file.hpp"

namespace omnigraph {

/// The bare cursor in `path`; absent if there is no such file. Throws if the file is empty.
[[nodiscard]] std::optional<std::string> read_cursor_file(const Path& path);

/// The error for a saved position that cannot be read, which is never a reason to start afresh.
[[nodiscard]] Error damaged_position(const Path& path, std::string_view problem);

/// The base of a sink that delivers at least once: it keeps the position in a file of its own,
/// replaced durably after each block. A second one on the same file throws a busy error.
class CursorFileSink : public Sink {
 public:
  explicit CursorFileSink(const Path& cursor_file) : place_{cursor_file, {}} {}

  [[nodiscard]] std::optional<std::string> position() override {
    return read_cursor_file(place_.path());
  }
  void commit(const std::string& cursor) override { install_file(place_.path(), cursor + "\n"); }

 private:
  LockedPath place_;
};

}  // namespace omnigraph
