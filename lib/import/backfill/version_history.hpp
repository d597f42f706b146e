#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/import/targets.hpp"

/// Where the versions of a backfill come from.
namespace omnigraph::importing {

/// One file, folder or pattern through time. Each has its own progress.
struct Series {
  ImportFile file;
  std::string name;  ///< The same in every run, from whichever folder that starts.
  std::vector<std::string> former_names;  ///< Newest first; set by `History::list`.
};

/// What becomes one commit.
struct FileVersion {
  std::string id;         ///< One word. It is the last line of the commit's message.
  std::string label;      ///< What messages call it.
  std::int64_t time = 0;  ///< In Unix microseconds.
  std::optional<std::string> author;
  std::string subject;
  std::vector<std::size_t> series;  ///< Those that it takes further.
  bool was_seen = false;  ///< An earlier run skipped it. It is tried again, but not reported again.
};

/// How far the backfill of one series has got on one branch. It is saved with the commits.
struct BackfillMark {
  std::string taken;      ///< The id of the last version that became a commit; empty if none has.
  std::string commit_id;  ///< That commit.
  std::string seen;       ///< The id of the last version that was taken or skipped.
  std::string shallow_start;  ///< The first version taken, if older ones were then out of reach.
  /// For dated files: the ids of all that were taken or skipped, which tell one that comes late.
  std::set<std::string> tried;

  bool operator==(const BackfillMark&) const = default;
};

class History {
 public:
  /// Opens a version's files into tables. Whatever it throws may be their fault.
  using Opener = std::function<std::vector<Input>()>;

  History() = default;
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  virtual ~History() = default;

  /// The versions that follow the last ones taken, oldest first. There is a mark for each series.
  [[nodiscard]] virtual std::vector<FileVersion> list(const std::vector<BackfillMark>& marks) = 0;
  /// Gets the bytes of a version in the last list. What this throws is never the files' fault. One
  /// call may run on another thread, while an earlier Opener is in use.
  [[nodiscard]] virtual Opener fetch(const FileVersion& version) = 0;

  /// Whether older versions may be out of reach, as in a shallow clone.
  [[nodiscard]] virtual bool is_shallow() const { return false; }
  /// Whether there is a version before the one with this id.
  [[nodiscard]] virtual bool has_older_than(const std::string& /*id*/) const { return false; }

  std::vector<Series> series;
  std::vector<Path> paths_on_disk;  ///< What the request names, as far as it is there.
};

/// The commits that changed the request's paths, along the first parents of git's HEAD.
[[nodiscard]] std::unique_ptr<History> git_history(const ImportRequest& request);
/// The request's files, by the dates in their names.
[[nodiscard]] std::unique_ptr<History> dated_history(const ImportRequest& request);

}  // namespace omnigraph::importing
