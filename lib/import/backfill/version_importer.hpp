#pragma once

#include <future>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "lib/import/backfill/progress.hpp"
#include "lib/import/job.hpp"

namespace omnigraph::importing {

struct SkippedVersion {
  std::string label;
  Error fault;
};

/// Makes a commit of each of some versions, and skips those whose files are at fault.
class VersionImporter {
 public:
  struct Task {
    const ImportRequest& request;
    History& history;
    const std::vector<FileVersion>& versions;
    /// Null for a rehearsal, which commits nothing to a store that exists.
    BackfillProgress* progress = nullptr;
    RejectsFile* rejects = nullptr;
  };

  /// If `graph` is null, the store is made at `store` with its first version.
  VersionImporter(Task task, Path store, std::unique_ptr<Graph>& graph)
      : task_{task}, store_{std::move(store)}, graph_{graph} {}

  void run();

  [[nodiscard]] ImportResult& result() { return result_; }
  /// How many of its commits are on disk.
  [[nodiscard]] std::uint64_t kept() const { return kept_; }
  [[nodiscard]] const std::vector<SkippedVersion>& skipped() const { return skipped_; }
  /// Without the newest version, which its publisher may yet correct.
  [[nodiscard]] std::uint64_t lost() const { return skipped_.size() - (skipped_newest_ ? 1 : 0); }
  /// Gives one warning for each topic.
  void warn_of_remarks() const;

 private:
  void take_first();
  void take_some();
  void save(Writing& tx);
  void try_next(const std::function<void(Job&, const FileVersion&)>& write);
  void commit(Job& job, const FileVersion& version, Writing& tx);
  void add_up(ImportResult one, const FileVersion& version);
  void tally(const Remark& remark);

  Task task_;
  Path store_;
  std::unique_ptr<Graph>& graph_;
  std::size_t next_ = 0;  ///< In `task_.versions`.
  std::future<History::Opener> fetched_;
  RowHashCache cache_;

  ImportResult result_;
  std::uint64_t kept_ = 0;
  std::vector<SkippedVersion> skipped_;
  bool skipped_newest_ = false;
  std::vector<std::string> last_types_;
  std::map<std::string, std::size_t> topics_;
  std::vector<std::pair<std::string, std::uint64_t>> remarks_;  ///< A topic's first, and how many.
};

}  // namespace omnigraph::importing
