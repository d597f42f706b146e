#pragma once

#include <optional>

#include "lib/io/sorter.hpp"
#include "lib/state/transaction.hpp"
#include "store/log.hpp"
#include "store/position_set.hpp"

namespace omnigraph {

/// Reads records of one type from many commits in id order, and gives the newest for each id.
/// A commit's records are in id order already, so the largest commits are read in place, and only
/// the rest are sorted. Memory is bounded.
class LogMerge {
 public:
  enum class Want : std::uint8_t { ids, images };

  /// Begins at the id `from`. A position may be missing from the log if its commit is reclaimed.
  LogMerge(Reading& tx, TypeNumber type, store::PositionSet positions, Want want,
           std::string_view from = {});
  LogMerge(const LogMerge&) = delete;
  LogMerge& operator=(const LogMerge&) = delete;

  [[nodiscard]] bool next();

  /// These last until the next call of `next`.
  [[nodiscard]] std::string_view id() const { return id_; }
  [[nodiscard]] store::Position position() const { return heap_.front()->position; }
  [[nodiscard]] bool deleted() const { return heap_.front()->deleted; }
  [[nodiscard]] std::string_view after_image();

 private:
  struct Source {
    Source() = default;
    Source(const Source&) = delete;
    Source& operator=(const Source&) = delete;
    virtual ~Source() = default;
    virtual bool advance() = 0;
    /// By id, and of one id the newest first.
    [[nodiscard]] bool follows(const Source& other) const;

    std::string_view id;
    store::Position position{};
    bool deleted = false;
    std::optional<std::string_view> after;  ///< Absent if it is too large to hold while it waits.
  };
  class CommitRecords;
  class Sorted;

  store::PositionSet positions_;
  Sorter sorter_;
  MergeHeap<Source> heap_;
  store::LogScan large_;
  std::string id_;
  bool started_ = false;
};

}  // namespace omnigraph
