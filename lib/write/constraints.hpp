#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "lib/history/state.hpp"
#include "lib/io/sorter.hpp"
#include "lib/write/problems.hpp"

namespace re2 {
class RE2;
}

namespace omnigraph {

/// Holds the graph that a commit leaves to the schema's constraints, at a cost that follows the
/// commit. Values are checked as they pass; what depends on other entities is noted as a probe,
/// and the probes are answered in key order once all is written.
class ConstraintCheck {
 public:
  ConstraintCheck(const Catalog& catalog, Problems& problems);
  ConstraintCheck(const ConstraintCheck&) = delete;
  ConstraintCheck& operator=(const ConstraintCheck&) = delete;
  ~ConstraintCheck();

  /// `before` and `after` are the change's images, split. `ordinal` is its place in the commit.
  void observe(const Change& change, const Fields& before, const Fields& after,
               std::uint32_t ordinal, std::uint64_t line);
  /// An overwrite answers for the sources of its own edges only.
  void excuse_sources_without_edges() { excuse_empty_ = true; }

  /// Sorts the probes. It touches no store, so another thread may do it.
  void prepare() { probes_.seal(); }
  /// `base` and `result` are the graph before and after commit `seq`, whose indexes are written.
  void finish(store::Database& db, State& base, State& result, store::Seq seq);

 private:
  enum class Question : char { endpoint, deleted_node, unique, cardinality };
  struct Probe;
  struct ValueRule {
    const Constraint* constraint;
    Slot slot;
    std::unique_ptr<re2::RE2> pattern;
  };

  void check_values(const Type& type, const Fields& fields, std::uint64_t line);
  void ask(Question question, const Type& type, std::string_view subject, std::size_t index);
  void check_deleted_node(State& base, State& result, const Probe& probe);
  void check_unique(store::Database& db, State& result, const Probe& probe);
  void check_cardinality(State& result, const Probe& probe);
  void report_orphan(const Type& edge, std::string_view id, Slot end, std::string_view node,
                     std::uint64_t line);

  const Catalog& catalog_;
  Problems& problems_;
  Sorter probes_;
  bool excuse_empty_ = false;
  const Type* ruled_type_ = nullptr;
  std::vector<ValueRule> rules_;
  std::uint32_t ordinal_ = 0;
  std::uint64_t line_ = 0;
  std::string key_;
  std::string value_;
  std::string scratch_;
  std::string other_scratch_;
};

}  // namespace omnigraph
