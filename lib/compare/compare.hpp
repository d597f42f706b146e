#pragma once

#include <functional>
#include <string>
#include <vector>

#include "omnigraph/change.hpp"
#include "omnigraph/import.hpp"

/// The difference of two files, with no store. docs/compare.md has the rules.
namespace omnigraph {

struct ComparedFile {
  std::string path;   ///< "-" is standard input, and /dev/null a file with no tables.
  std::string name;   ///< Tells the kind of file and the type, if `path` does not.
  std::string shown;  ///< What the output calls it, if not `path`.
};

struct CompareRequest {
  ComparedFile older;
  ComparedFile newer;
  /// How both are read. Only `key`, `no_key`, `input`, `settings`, `pad`, `on_duplicate` and
  /// `renames` count.
  ImportRequest reading;
  Filter filter;
  /// Told each type's key, which is empty where whole rows are matched, before any change is sent.
  std::function<void(const std::string& type, const std::vector<std::string>& key)> on_key;
};

/// Sends one block, whose ends are the names of the files. Added, dropped and renamed columns are
/// its steps. Throws before it sends anything if a file, or a row that differs, cannot be read.
void compare_files(const CompareRequest& request, ChangeSink& sink);

}  // namespace omnigraph
