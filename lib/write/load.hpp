#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/write/options.hpp"
#include "store/base/file.hpp"

namespace omnigraph {

enum class LoadMode : std::uint8_t {
  append,     ///< A stored id is an error.
  merge,      ///< A line replaces the stored entity whole.
  overwrite,  ///< Each type with a line is replaced whole.
};

/// A guard against a truncated input.
struct DeleteLimit {
  double amount = 0;
  bool percent = false;  ///< Of any one type, rather than a count over all.

  /// Reads `N` or `P%`.
  [[nodiscard]] static DeleteLimit parse(std::string_view text);
};

struct LoadRequest : WriteOptions {
  LoadMode mode = LoadMode::merge;
  bool all_types = false;           ///< With `overwrite`: types with no line are emptied.
  std::optional<std::string> from;  ///< Creates a missing branch from this one.
  std::optional<DeleteLimit> max_deletes;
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
};

/// Loads JSON Lines in one commit, even if nothing changes. It reads all of `data` before it takes
/// the write turn, so a slow producer holds up no other writer.
LoadResult load(Graph& graph, const File& data, const LoadRequest& request);

}  // namespace omnigraph
