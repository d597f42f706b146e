#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "omnigraph/file.hpp"

/// An export folder's `manifest.json`. docs/store-format.md describes it.
namespace omnigraph {

[[nodiscard]] Path manifest_in(const Path& folder);

/// `00000007-changes.jsonl`
[[nodiscard]] std::string export_name(std::uint64_t number, std::string_view kind);
/// The highest number among the export files in `folder`, listed or not; 0 if there are none.
[[nodiscard]] std::uint64_t highest_export_in(const Path& folder);

/// The manifest as it was last read or saved. Its entries are kept as text, so a save only copies.
class Manifest {
 public:
  /// An entry for `files`, as compact JSON.
  struct Entry {
    std::string json;
    bool supersedes = false;  ///< It moves all earlier ones to `superseded`.
  };

  /// An empty one, whose first file will have the number after `last_number`.
  Manifest(Path folder, std::uint64_t last_number)
      : folder_{std::move(folder)}, last_number_{last_number} {}
  /// Absent if the folder is new. Throws if the manifest is damaged or lost. It takes no lock.
  [[nodiscard]] static std::optional<Manifest> read(const Path& folder);

  [[nodiscard]] const std::string& cursor() const { return cursor_; }
  [[nodiscard]] std::uint64_t last_number() const { return last_number_; }
  /// Whether the files hold flat rows.
  [[nodiscard]] bool rows() const { return rows_; }
  /// Whether the file is still the one that was read or saved.
  [[nodiscard]] bool is_current() const;

  /// Replaces the file durably. `entry` is for the next number, and `mode` for a new file.
  /// Requires the folder's lock. If it throws, this object is no longer current.
  void save(const std::string& cursor, bool rows, const std::optional<Entry>& entry, mode_t mode);

 private:
  void parse(const File& file);

  Path folder_;
  std::string cursor_;
  std::uint64_t last_number_ = 0;
  bool rows_ = false;
  std::string files_;  ///< Entries with ",\n" between them, as is `superseded_`.
  std::string superseded_;
  std::string other_members_;  ///< The user's own, each with a comma before it.
  std::optional<struct stat> on_disk_;
};

}  // namespace omnigraph
