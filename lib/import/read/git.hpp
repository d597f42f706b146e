#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/io/stored_text.hpp"

namespace omnigraph::importing {

/// A git commit that touched a file.
struct GitVersion {
  std::string hash;
  std::int64_t time = 0;  ///< The committer's, in Unix microseconds.
  std::string author;
  std::string subject;
};

/// One file's history, read by running `git`. Only its plumbing runs, which no user's
/// configuration reshapes.
class GitFile {
 public:
  /// Throws unless the folder of `path` is in a repository.
  explicit GitFile(const Path& path);
  GitFile(const GitFile&) = delete;
  GitFile& operator=(const GitFile&) = delete;
  ~GitFile();

  [[nodiscard]] const std::string& name() const { return name_; }
  /// From the top of the repository.
  [[nodiscard]] std::string path() const { return prefix_ + name_; }
  [[nodiscard]] bool is_shallow() const { return shallow_; }
  /// Whether HEAD descends from `hash`.
  [[nodiscard]] bool has_ancestor(const std::string& hash) const;
  /// The name that the file had before `version`, if that commit renamed it.
  [[nodiscard]] std::optional<std::string> name_before(const GitVersion& version) const;
  /// Along the first parents of HEAD, oldest first: all of them, or those after `last`.
  [[nodiscard]] std::vector<GitVersion> versions(const std::string& last) const;

  /// Starts to fetch the file at each of `versions`, which `next_content` then gives in turn.
  void fetch(const std::vector<GitVersion>& versions);
  /// Absent where that commit has no such file.
  [[nodiscard]] std::optional<StoredText> next_content();

 private:
  class Process;

  Path folder_;
  std::string name_;
  std::string prefix_;  ///< From the top of the repository to the folder.
  bool shallow_ = false;
  std::unique_ptr<Process> contents_;
};

}  // namespace omnigraph::importing
