#pragma once

#include <sys/types.h>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

/// Files, and the buffer that all output goes through.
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
  /// Takes over `descriptor`, which must close on exec.
  [[nodiscard]] static File adopt(int descriptor, std::string name) {
    return {std::move(name), descriptor};
  }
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

/// A write buffer. Nothing is written on destruction: success is an explicit `flush`.
class Output {
 public:
  using Drain = std::function<void(std::string_view)>;

  /// Overlapped, full buffers drain on a second thread. That suits a drain that cannot stall.
  enum class Pace : std::uint8_t { in_turn, overlapped };

  explicit Output(Drain drain, Pace pace = Pace::in_turn);
  /// The target must outlive the Output.
  explicit Output(const File& file);
  explicit Output(std::string& text);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  /// Appends several strings after one check for room, which is most of the cost of a short one.
  template <class... Parts>
  [[gnu::always_inline]] Output& put(Parts... parts) {
    const std::size_t size = (parts.size() + ...);
    if (size > capacity - used_) {
      (overflow(parts), ...);
    } else {
      char* end = buffer_->data() + std::exchange(used_, used_ + size);
      ((end = copy(parts, end)), ...);
    }
    return *this;
  }
  Output& operator<<(std::string_view bytes) { return put(bytes); }
  Output& operator<<(char byte) { return put(std::string_view{&byte, 1}); }

  void flush();
  /// Forgets what has not been written yet.
  void discard() { used_ = 0; }
  /// Whether any byte has been handed to the target.
  [[nodiscard]] bool started() const { return started_; }

 private:
  static constexpr std::size_t capacity = std::size_t{256} << 10;
  using Buffer = std::array<char, capacity>;

  // Two moves that may overlap copy a short string faster than a call to memcpy.
  [[gnu::always_inline]] static char* copy(std::string_view bytes, char* to) {
    const char* from = bytes.data();
    const std::size_t size = bytes.size();
    if (size > 16) {
      std::memcpy(to, from, size);
    } else if (size >= 8) {
      std::memcpy(to, from, 8);
      std::memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
      std::memcpy(to, from, 4);
      std::memcpy(to + size - 4, from + size - 4, 4);
    } else if (size > 0) {
      to[0] = from[0];
      to[size / 2] = from[size / 2];
      to[size - 1] = from[size - 1];
    }
    return to + size;
  }

  void overflow(std::string_view bytes);

  void pass_on_full_buffer();

  Drain drain_;
  Pace pace_;
  std::unique_ptr<Buffer> buffer_;
  std::unique_ptr<Buffer> spare_;
  std::future<void> draining_;  ///< After the buffers, so that it ends before they go.
  std::size_t used_ = 0;
  bool started_ = false;
};

/// Opens `path` for reading; "-" is standard input.
[[nodiscard]] File open_input(const Path& path);

/// The widest mode of a new file, before the umask.
inline constexpr mode_t open_file_mode = 0666;

/// A destination, and the exclusive lock on `PATH.lock` that its writers share.
class LockedPath {
 public:
  /// Throws a busy error if another process holds the lock for longer than `patience`.
  LockedPath(const Path& path, std::chrono::milliseconds patience);
  [[nodiscard]] const Path& path() const { return path_; }
  /// Whether the lock file is still the one that was locked, and so keeps other processes out.
  [[nodiscard]] bool in_place() const { return lock_.is_at(with_suffix(path_, ".lock")); }
  /// Locks the file that is there now, if that is another. Throws a busy error if it is taken.
  void renew();

 private:
  Path path_;
  File lock_;
};

}  // namespace omnigraph
