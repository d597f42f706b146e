#pragma once

#include <cstdint>
#include <string>

#include "lib/io/sorter.hpp"
#include "lib/io/worker.hpp"
#include "lib/journal/chain.hpp"
#include "lib/write/constraints.hpp"
#include "store/log.hpp"

namespace omnigraph {

/// What a commit derives from its changes: their digest, their lookups and the check of their
/// constraints. Gathering those needs no store, so it runs on a second thread during the write.
class Inspector {
 public:
  Inspector(const Catalog& catalog, Problems& problems);

  /// Records come in the order of the log. `line` goes into messages.
  void add(const store::LogRecord& record, std::uint64_t line);
  /// An overwrite answers for the sources of its own edges only.
  void excuse_sources_without_edges() { excuse_empty_ = true; }

  /// Stores the lookups and adds every violation to the problems. `base` and `result` are the
  /// graph before and after commit `seq`, whose log and versions are written. Returns the digest.
  [[nodiscard]] std::string finish(store::Database& db, State& base, State& result, store::Seq seq);

 private:
  void inspect(std::string_view batch);

  const Catalog& catalog_;
  ChangeDigest digest_;
  Sorter lookups_;
  ConstraintCheck constraints_;
  bool excuse_empty_ = false;
  std::string batch_;
  std::string handed_over_;
  Worker worker_;  ///< Last, so that it stops before anything that it uses goes.
};

}  // namespace omnigraph
