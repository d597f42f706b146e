#pragma once

#include <cstdint>
#include <string_view>

#include "omnigraph/file.hpp"

namespace omnigraph {

/// Where a file named `path` really is or would be: absolute, with every symlink followed.
[[nodiscard]] Path real_path(Path path);

/// The same, but throws if its directory is missing, or if what is there is no regular file.
[[nodiscard]] Path resolve_destination(const Path& path);

/// Throws if writing `destination` would harm `owner`: it is that file or one of its side files.
void refuse_overlap(const Path& destination, const Path& owner, std::string_view owner_role);

/// Throws if `destination` is a store or another SQLite database, or a side file of one.
void refuse_database(const Path& destination);

/// The widest mode for a new file that holds what `source` does: it is no more open to others.
/// A pipe or a terminal sets no bound. The modes of several sources are joined with `&`.
[[nodiscard]] mode_t mode_like(const Path& source);

/// New contents for a file. They appear whole and durable on `install`, or not at all.
/// The caller holds a lock that covers the destination, since the temporary name is fixed:
/// that is how the next run finds what a killed one left.
class DurableFile {
 public:
  /// Whether the caller has made sure that a database at the destination may go.
  enum class Replaces : std::uint8_t { no_database, anything };

  /// A new file gets `mode`, less the umask. One that replaces another keeps that one's mode.
  explicit DurableFile(Path destination, mode_t mode = open_file_mode,
                       Replaces replaces = Replaces::no_database);
  DurableFile(const DurableFile&) = delete;
  DurableFile& operator=(const DurableFile&) = delete;
  ~DurableFile();

  [[nodiscard]] static Path temporary_for(const Path& destination);

  [[nodiscard]] Output& out() { return out_; }
  /// For a writer that needs a name, such as SQLite.
  [[nodiscard]] const Path& temporary_path() const { return temporary_; }

  /// Syncs the file, renames it into place, syncs the directory, and confirms that it is there.
  void install();

 private:
  void write(std::string_view bytes);

  Path destination_;
  Path temporary_;
  File file_;
  std::size_t unhinted_bytes_ = 0;
  bool renamed_ = false;
  Output out_;
};

/// Replaces the file at `destination` with `contents`, durably.
void install_file(const Path& destination, std::string_view contents, mode_t mode = open_file_mode);

/// Creates the missing directories of `folder`, durably, for files of `file_mode`.
void make_directories(const Path& folder, mode_t file_mode = open_file_mode);

}  // namespace omnigraph
