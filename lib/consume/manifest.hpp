#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "store/base/file.hpp"

/// An export folder's `manifest.json`. docs/store-format.md describes it.
namespace omnigraph {

[[nodiscard]] Path manifest_in(const Path& folder);

/// `00000007-changes.jsonl`
[[nodiscard]] std::string export_name(std::uint64_t number, std::string_view kind);
/// The highest number among the export files in `folder`, listed or not; 0 if there are none.
[[nodiscard]] std::uint64_t highest_export_in(const Path& folder);

/// The manifest as it was last read or saved. Once it is long, neither costs more as it grows.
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
  /// Whether it is long, but has to be read whole until it is saved.
  [[nodiscard]] bool slow_to_read() const { return !layout_ && is_long(); }

  /// Replaces the file durably. `entry` is for the next number. Requires the folder's lock, and
  /// that the file is still this manifest. If it throws, this object is no longer of use.
  void save(const std::string& cursor, bool rows, const std::optional<Entry>& entry);

 private:
  /// Offsets in a long manifest.
  struct Layout {
    std::uint64_t files = 0;  ///< Of the line that ends `superseded` and begins `files`.
    std::uint64_t end = 0;    ///< Just past the last entry.
    std::uint64_t spare = 0;  ///< The spare file has the same bytes up to here.
  };

  [[nodiscard]] bool is_long() const;
  bool read_end(const File& file);
  void read_whole(const File& file);
  void save_whole(const std::optional<Entry>& entry);
  void save_end(Layout old, const std::optional<Entry>& entry);
  [[nodiscard]] std::string trailer(Layout layout) const;

  Path folder_;
  std::string cursor_;
  std::uint64_t last_number_ = 0;
  bool rows_ = false;
  std::optional<Layout> layout_;
  // Without a layout, all of it is in memory. The lists are entries with ",\n" between them.
  std::string other_members_ = R"({"cursor":"","files":[]})";
  std::string files_;
  std::string superseded_;
};

}  // namespace omnigraph
