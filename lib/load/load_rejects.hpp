#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "lib/io/durable_file.hpp"
#include "lib/io/sorter.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/write.hpp"

/// The rows of an input that cannot be taken, and the file that they go to.
namespace omnigraph {

/// Leads from the numbers that a reader gave its rows back to the input.
class RowOrigins {
 public:
  struct Origin {
    std::string file;
    std::uint64_t line = 0;
  };

  RowOrigins() = default;
  RowOrigins(const RowOrigins&) = delete;
  RowOrigins& operator=(const RowOrigins&) = delete;
  virtual ~RowOrigins() = default;

  [[nodiscard]] virtual Origin origin_of(std::uint64_t number) = 0;
  /// The row as it was written. Calls come in ascending order.
  [[nodiscard]] virtual std::string text_of(std::uint64_t number) = 0;
  /// For messages, as in "line 3 of a.csv".
  [[nodiscard]] virtual std::string place_of(std::uint64_t number);
};

/// The refusal of an input that has more bad rows than its policy allows.
struct TooManyBadRows : Error {
  explicit TooManyBadRows(const Error& error) : Error{error} {}
};

/// The refusal of an input that may have no bad rows.
struct HasBadRows : Error {
  explicit HasBadRows(const Error& error) : Error{error} {}
};

/// JSON Lines of `file`, `line`, `reason` and `row`. They appear on `install`, in place of what was
/// there; a device or a pipe gets them as they come.
class RejectsFile {
 public:
  /// Throws if `path` would overwrite `store`. A new file gets `mode`. For a dry run it only makes
  /// those checks, and takes no rows.
  RejectsFile(const Path& path, const Path& store, mode_t mode = open_file_mode,
              bool dry_run = false);

  /// Throws if it would overwrite `input`, where "-" is standard input.
  void refuse_to_replace(const Path& input) const;
  [[nodiscard]] bool takes_rows() const { return file_ || streamed_; }
  [[nodiscard]] const Path& path() const { return path_; }
  void add(const RowOrigins::Origin& origin, std::string_view reason, std::string_view row);
  void install();

  /// Calls `write`, and installs the file if that returns or finds too many bad rows. Whoever
  /// commits does so after this, so the rows are safe before the commit that lacks them is.
  template <class Write>
  static auto filled_by(std::optional<RejectsFile>& file, const Write& write) {
    try {
      auto result = write();
      if (file) file->install();
      return result;
    } catch (const TooManyBadRows&) {
      if (file) file->install();
      throw;
    }
  }

 private:
  Path path_;
  std::optional<DurableFile> file_;
  std::optional<File> stream_;
  std::optional<Output> streamed_;
};

class BadRows {
 public:
  /// What becomes of them. With no `limit` they fail the write.
  struct Policy {
    std::optional<DeleteLimit> limit;
    RejectsFile* file = nullptr;
  };
  struct Summary {
    std::uint64_t rows = 0;
    std::map<std::string, std::uint64_t> by_reason;
    std::map<std::string, std::uint64_t> by_type;  ///< By name.

    /// As in "3 bad rows (too few cells: 2, empty key: 1)".
    [[nodiscard]] std::string text() const;
  };

  BadRows(RowOrigins& origins, Policy policy) : origins_{origins}, policy_{policy} {}

  /// `reason` is a few words that many rows may share, and `detail` is about this one. A row that
  /// is added twice counts once. Any thread may call it.
  void add(std::uint64_t number, std::string_view type_name, std::string_view reason,
           std::string_view detail);
  void absorb(BadRows& other) { rows_.absorb(std::exchange(other.rows_, Sorter{memory})); }
  void clear() { rows_ = Sorter{memory}; }

  [[nodiscard]] bool empty() const { return rows_.size() == 0; }
  [[nodiscard]] bool allowed() const { return policy_.limit.has_value(); }
  [[nodiscard]] RowOrigins& origins() const { return origins_; }
  [[nodiscard]] Summary summary();

  /// Throws HasBadRows, with the counts and the first rows, if there are any.
  void require_none();
  /// Throws TooManyBadRows, after adding them to the file, if they are too many of `all_rows`.
  void require_few(std::uint64_t all_rows);
  /// Adds them to the policy's file, if it has one.
  void write_out();
  /// What to tell of a write that went on without them.
  [[nodiscard]] std::string warning();

 private:
  static constexpr std::size_t memory = std::size_t{16} << 20;
  struct Row;

  template <class Visit>
  void each(Visit visit);
  [[nodiscard]] Error refusal(ErrorKind kind, const std::string& verdict, std::string hint);

  RowOrigins& origins_;
  Policy policy_;
  std::mutex mutex_;
  Sorter rows_{memory};
};

}  // namespace omnigraph
