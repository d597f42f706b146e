#pragma once

#include <string>
#include <vector>

#include "lib/import/backfill/version_history.hpp"

namespace omnigraph::importing {

/// The marks of a history's series.
class BackfillProgress {
 public:
  /// Both must outlive it.
  BackfillProgress(const ImportRequest& request, History& history)
      : marks(history.series.size()), request_{request}, history_{history} {}

  /// Finds the marks, and returns the versions that follow them. `tx` is null if there is no store.
  [[nodiscard]] std::vector<FileVersion> resume(Reading* tx);
  /// Moves the marks past `version`. `commit_id` is empty if it was skipped.
  void note(const FileVersion& version, const std::string& commit_id);
  /// Throws if another run has saved its marks since this one last looked.
  void require_unmoved(Reading& tx) const;
  void save(Writing& tx);

  std::vector<BackfillMark> marks;

 private:
  [[nodiscard]] const Type* type_of(Reading& tx, const ImportFile& file) const;
  [[nodiscard]] std::vector<std::string> memos_of(Reading& tx, const store::Branch& owner,
                                                  const Series& one) const;
  /// The mark of the branch, or else of the nearest one that it came from.
  [[nodiscard]] BackfillMark nearest_mark(Reading& tx, const Series& one) const;
  [[nodiscard]] BackfillMark mark_before_rename(Reading& tx, Series& one) const;
  [[nodiscard]] std::vector<BackfillMark> nearest_marks(Reading& tx) const;

  const ImportRequest& request_;
  History& history_;
  std::vector<BackfillMark> stored_;  ///< What `nearest_marks` last gave.
};

}  // namespace omnigraph::importing
