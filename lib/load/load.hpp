#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/write/options.hpp"
#include "store/base/error.hpp"
#include "store/base/file.hpp"

namespace omnigraph {

enum class LoadMode : std::uint8_t {
  append,     ///< A stored id is an error.
  merge,      ///< A line replaces the stored entity whole.
  overwrite,  ///< Each type with a line is replaced whole.
};

/// A guard against a truncated or garbled input.
struct DeleteLimit {
  double amount = 0;
  bool percent = false;  ///< Of any one type, rather than a count over all.

  /// Reads `N` or `P%`. The error calls it a limit on `what`.
  [[nodiscard]] static DeleteLimit parse(std::string_view text, std::string_view what);
  /// Whether `count`, out of `whole`, is more than it allows.
  [[nodiscard]] bool exceeded_by(std::uint64_t count, std::uint64_t whole) const;
  /// As `parse` reads it.
  [[nodiscard]] std::string text() const;
};

/// A guard's refusal of a dry run, which has sent its whole preview.
struct RefusedPreview : Error {
  explicit RefusedPreview(const Error& error) : Error{error} {}
};

inline constexpr DeleteLimit default_max_rejects{10, true};

struct LoadRequest : WriteOptions {
  LoadMode mode = LoadMode::merge;
  bool all_types = false;           ///< With `overwrite`: types with no line are emptied.
  std::optional<std::string> from;  ///< Creates a missing branch from this one.
  std::optional<DeleteLimit> max_deletes;
  std::optional<DeleteLimit> max_changes;
  std::vector<std::string> empty_types;  ///< With `overwrite`: replaced even if they have no line.
  /// Bad lines go to this file, and the load goes on. Each leaves its stored entity as it is.
  std::optional<Path> rejects;
  std::optional<DeleteLimit> max_rejects;
  std::string data_name = "-";  ///< What the file of rejects calls the input.
};

struct LoadResult {
  struct Loaded {
    Kind kind;
    std::string name;
    std::uint64_t lines;
  };
  std::vector<Loaded> types;  ///< Each kind by name.
  bool branch_created = false;
  std::optional<Commit> commit;  ///< Absent only for a dry run.
  std::uint64_t rejected = 0;
};

/// Loads JSON Lines in one commit, even if nothing changes. It reads all of `data` before it takes
/// the write turn, so a slow producer holds up no other writer.
LoadResult load(Graph& graph, const File& data, const LoadRequest& request);

}  // namespace omnigraph
