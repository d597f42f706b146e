#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace omnigraph {

using Path = std::filesystem::path;

/// The reader of a pipe has left. That ends a program quietly, so it is no Error.
struct ClosedPipe : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "closed pipe"; }
};

/// An owned descriptor that no child process inherits. Every failure throws Error.
class File {
 public:
  /// Opens `path` with the flags of open(2).
  File(const Path& path, int flags, mode_t mode = 0666);
  /// A second descriptor for `descriptor`, called `name` in errors.
  [[nodiscard]] static File duplicate(int descriptor, std::string name);
  /// A nameless file in $TMPDIR, which goes when it is closed, however the process ends.
  [[nodiscard]] static File scratch();

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::uint64_t size() const;

  /// Fills `buffer` from the current position or from `offset`; less only at the end of the file.
  std::size_t read(std::span<char> buffer, std::optional<std::uint64_t> offset = {}) const;
  void write(std::string_view bytes) const;
  void rewind() const;
  void sync() const;
  /// Only a hint that a sync will follow, which reports any failure.
  void start_writeback() const;
  [[nodiscard]] bool is_regular() const;
  /// Whether `path` still names this file.
  [[nodiscard]] bool is_at(const Path& path) const;

  /// Takes an exclusive flock, or returns false after `patience`. Closing releases it.
  [[nodiscard]] bool lock(std::chrono::milliseconds patience) const;

 private:
  File(std::string name, int descriptor);

  std::string name_;
  int descriptor_;
};

/// `path` with `suffix` added to its last part.
[[nodiscard]] Path with_suffix(Path path, std::string_view suffix);

/// Opens and locks `PATH.lock`; empty if another holder outlasts `patience`.
[[nodiscard]] std::optional<File> lock_beside(const Path& path, std::chrono::milliseconds patience);

}  // namespace omnigraph
