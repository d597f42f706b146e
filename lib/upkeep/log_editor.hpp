#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "store/log.hpp"

namespace omnigraph {

/// Replaces chunks of the log with edited ones, in bounded memory, and leaves the others alone.
class LogEditor {
 public:
  /// Changes the record, or returns false to leave it out. Its views may point into `scratch`.
  using Edit = std::function<bool(store::LogRecord& record, std::string& scratch)>;

  /// Unless it is `for_real`, records are edited and nothing is written.
  explicit LogEditor(store::Database& db, bool for_real = true)
      : db_{db}, for_real_{for_real}, scan_{db} {}

  /// Edits the first chunk of a commit that has a record at or after `from`, and returns the
  /// position after it; nothing if there is none. Calls must ascend.
  std::optional<store::Position> edit_chunk(store::Position from, const Edit& edit);
  void edit_commit(store::Seq seq, const Edit& edit);
  void finish();

 private:
  store::Database& db_;
  bool for_real_;
  store::LogScan scan_;
  store::ChunkPacker packer_;
  std::vector<store::Position> replaced_;
  store::Position next_{};
  std::string scratch_;
};

}  // namespace omnigraph
