#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lib/io/durable_file.hpp"
#include "lib/write/problems.hpp"
#include "omnigraph/write.hpp"

/// What is told of the rows that an input cannot give. They are Problems whose `line` is the row's
/// number, and whose `kind` is a few words that many rows may share. Of several problems with one
/// row, only the first counts.
namespace omnigraph {

/// Leads from the numbers that a reader gave its rows back to the input.
class RowOrigins {
 public:
  struct Origin {
    std::string file;
    std::uint64_t line = 0;
    std::string text;  ///< The row as it was written.
  };

  RowOrigins() = default;
  RowOrigins(const RowOrigins&) = delete;
  RowOrigins& operator=(const RowOrigins&) = delete;
  virtual ~RowOrigins() = default;

  /// Calls come in ascending order.
  [[nodiscard]] virtual Origin origin_of(std::uint64_t number) = 0;
  /// For messages, as in "line 3 of a.csv".
  [[nodiscard]] virtual std::string place_of(std::uint64_t number) = 0;
};

struct BadRowSummary {
  std::uint64_t rows = 0;
  std::map<std::string, std::uint64_t, std::less<>> by_reason;
  std::map<std::string, std::uint64_t> by_type;  ///< By name.
  std::vector<std::string> first_rows;           ///< The place and the fault of each.

  /// As in "3 bad rows (too few cells: 2, empty key: 1)".
  [[nodiscard]] std::string text() const;
};

[[nodiscard]] BadRowSummary summary_of(Problems& bad_rows, RowOrigins& origins);

/// The refusal of an input that has more bad rows than it may, which by default is any.
struct TooManyBadRows : Error {
  TooManyBadRows(ErrorKind error_kind, const BadRowSummary& bad, const std::string& verdict,
                 std::string next_step)
      : Error{error_kind, bad.text() + verdict, std::move(next_step)} {
    more = bad.first_rows;
  }
};

/// The widest mode for a file that holds rows of all these `inputs`, where "-" is standard input.
[[nodiscard]] mode_t mode_like_all(const std::vector<Path>& inputs);

/// JSON Lines of `file`, `line`, `reason` and `row`. They appear on `install`, in place of what was
/// there; a device or a pipe gets them as they come.
class RejectsFile {
 public:
  /// Throws if it would overwrite `store` or one of the `inputs`. It takes no rows unless `options`
  /// name a file and are no dry run.
  RejectsFile(const LoadOptions& options, const Path& store, const std::vector<Path>& inputs);

  [[nodiscard]] bool takes_rows() const { return file_ || streamed_; }
  void add(Problems& bad_rows, RowOrigins& origins);
  void install();

  /// Calls `write`, and installs the file if that returns or finds too many bad rows. Whoever
  /// commits does so after this, so the rows are safe before the commit that lacks them is.
  void fill(const std::function<void()>& write);

 private:
  std::optional<DurableFile> file_;
  std::optional<File> stream_;
  std::optional<Output> streamed_;
};

}  // namespace omnigraph
