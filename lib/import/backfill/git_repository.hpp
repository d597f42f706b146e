#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/import/backfill/git_process.hpp"
#include "lib/io/scratch_folder.hpp"

namespace omnigraph::importing {

struct GitCommit {
  std::string hash;
  std::int64_t time = 0;  ///< The committer's, in Unix microseconds.
  std::string author;
  std::string subject;
};

/// Blob ids by path. In a list of changes, an empty id is a file that is gone.
using GitFiles = std::map<std::string, std::string>;

/// A repository, read by running git's plumbing, which no user's configuration reshapes. Paths are
/// from its top, and the empty path is all of it.
class GitRepository {
 public:
  /// The one that has or had `path`, which need not be on disk. Throws if there is none.
  explicit GitRepository(const Path& path);

  /// Absent unless `path` lies in this repository.
  [[nodiscard]] std::optional<std::string> path_of(const Path& path) const;
  [[nodiscard]] bool is_same(const GitRepository& other) const {
    return git_dir_ == other.git_dir_;
  }
  [[nodiscard]] bool is_shallow() const { return shallow_; }
  /// Whether HEAD descends from `hash`.
  [[nodiscard]] bool has_ancestor(const std::string& hash) const;
  /// Whether `commit`, or one before it, has touched any of `paths`.
  [[nodiscard]] bool has_touched(const std::string& commit,
                                 const std::vector<std::string>& paths) const;

  /// The first parents of HEAD, oldest first: all of them, or those that descend from `last`.
  [[nodiscard]] std::vector<GitCommit> line_after(const std::string& last) const;
  /// The regular files at or under `paths`.
  [[nodiscard]] GitFiles files_at(const std::string& commit,
                                  const std::vector<std::string>& paths) const;
  /// What each commit of `line` changed there, by its place. The first is compared with `start`.
  [[nodiscard]] std::map<std::size_t, GitFiles> changes_along(
      const std::string& start, std::span<const GitCommit> line,
      const std::vector<std::string>& paths) const;
  /// From each new path to the old one.
  [[nodiscard]] std::map<std::string, std::string> renames(const std::string& from,
                                                           const std::string& to) const;

  /// A blob as a checkout would write it to `path`, given the commit's `.gitattributes` files.
  [[nodiscard]] StoredText checked_out(const std::string& blob, const std::string& path,
                                       const GitFiles& attributes);

 private:
  [[nodiscard]] std::vector<std::string> command(std::vector<std::string> words,
                                                 const std::vector<std::string>& paths = {}) const;
  [[nodiscard]] StoredText raw_blob(const std::string& blob);
  void use_attributes(const GitFiles& attributes, const std::string& path);

  Path git_dir_;
  Path top_;
  bool shallow_ = false;
  /// Its reading end stays open here too, so that a write raises no signal if git has died.
  Pipe blob_requests_ = open_pipe("the input of git");
  std::unique_ptr<GitProcess> blobs_;
  std::optional<GitFiles> attributes_;
  /// A working tree that has only `attributes_`; null if they cannot alter a file.
  std::unique_ptr<ScratchFolder> attribute_tree_;
};

}  // namespace omnigraph::importing
