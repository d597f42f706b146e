#pragma once

#include <future>
#include <vector>

#include "lib/io/sorter.hpp"
#include "lib/journal/chain.hpp"
#include "lib/write/constraints.hpp"
#include "store/log.hpp"

namespace omnigraph {

/// Turns a commit's changes into its log, its digest, its holders and the check of its constraints.
/// Preparing those needs no store, so two more threads do it while the first writes.
class ChangePipeline {
 public:
  /// `seq` and `catalog` are the commit's, and `old` its parent's.
  ChangePipeline(store::Database& db, store::Seq seq, const Catalog& old, const Catalog& catalog,
                 Problems& problems);

  /// Records come in the order of the log. `line` goes into messages.
  void add(const store::LogRecord& record, std::uint64_t line);
  /// Stores the rest of the log, and returns the digest of the changes.
  [[nodiscard]] std::string finish_log();
  /// Stores the holders, and adds every violation to the problems.
  void finish(const CheckedStates& states);

 private:
  void pack(std::string_view batch);
  void check(std::string_view batch);
  void observe(const Change& change, std::uint64_t line);
  void note_holder(bool begins, std::int64_t hash, const Change& change);
  void store_holders(const store::CommitRow& commit);

  store::Database& db_;
  store::Seq seq_;
  const Catalog& catalog_;
  std::vector<NewRules> new_rules_;  ///< By type number.
  /// Cleanup removes a format 1 lookup with its change, so an update must write its holders anew.
  bool renew_holders_;
  store::ChunkPacker packer_;
  ChangeDigest digest_;
  Sorter holders_;
  ConstraintCheck constraints_;
  Fields before_;
  Fields after_;
  std::string tuple_;
  std::string key_;
  std::vector<std::int64_t> held_before_;
  std::vector<std::int64_t> held_after_;
  std::string batch_;
  std::string handed_over_;
  // Last, so that they stop before anything that they use goes.
  std::future<void> packing_;
  std::future<void> checking_;
};

}  // namespace omnigraph
