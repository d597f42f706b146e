#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "lib/io/sorter.hpp"
#include "lib/state/state.hpp"
#include "lib/write/new_rules.hpp"
#include "lib/write/problems.hpp"

namespace re2 {
class RE2;
}

namespace omnigraph {

/// The graph before and after a commit whose row, log and versions are written.
struct CheckedStates {
  State& base;
  State& result;
  /// Where the commit keeps its counts of edges. Both are null for a check that only reads.
  store::Database* db = nullptr;
  const store::CommitRow* commit = nullptr;
  /// An overwrite may leave a node with no edge of a type, whatever its `@card`.
  bool overwrites = false;
};

/// Holds the graph that a commit leaves to the schema's constraints, at a cost that follows the
/// commit. Values are checked as they pass; what depends on other entities is noted as a probe,
/// and the probes are answered in key order once all is written.
class ConstraintCheck {
 public:
  ConstraintCheck(const Catalog& catalog, Problems& problems)
      : catalog_{catalog}, problems_{problems} {}

  /// `before` and `after` are the change's images, split. An entity that only `rules` concern comes
  /// as an update between equal images.
  void observe(const Change& change, const Fields& before, const Fields& after,
               const NewRules& rules, std::uint64_t line);
  /// Sorts the probes. It touches no store, so another thread may do it.
  void prepare() { probes_.seal(); }
  /// Answers the probes, once the commit's indexes are written.
  void finish(const CheckedStates& states);

 private:
  enum class Question : char { endpoint, deleted_node, unique, cardinality };
  /// The change that asks a question.
  struct Probe {
    std::size_t index = 0;  ///< Which end or which index.
    std::uint64_t line = 0;
    int gain = 0;  ///< For a cardinality: 1 if the source gains this edge, -1 if it loses it.
    TypeNumber type{};
    std::string id;
  };
  struct ValueRule {
    const Constraint* constraint;
    Slot slot;
    std::shared_ptr<re2::RE2> pattern;
  };

  void check_shape(const Change& change, const Fields& fields, std::uint64_t line);
  void check_values(const Change& change, const Fields& fields, bool new_rules, std::uint64_t line);
  void ask(Question question, const Type& type, std::string_view subject, const Change& change,
           std::uint64_t line, std::size_t index, int gain = 0);
  void check_deleted_node(const CheckedStates& states, const Type& type, std::string_view node);
  void report_orphan(const Type& edge, std::string_view id, Slot end, std::string_view node,
                     std::uint64_t line);
  void report_duplicate(const Type& type, std::string_view tuple, const std::string& keeper,
                        const Probe& probe);
  void check_cardinality(const CheckedStates& states, const Type& type, std::string_view subject,
                         const std::vector<Probe>& probes);

  const Catalog& catalog_;
  Problems& problems_;
  Sorter probes_{std::size_t{64} << 20};
  const Type* ruled_type_ = nullptr;
  std::vector<ValueRule> rules_;
  std::string key_;
  std::string value_;
  std::string scratch_;
  std::string other_scratch_;
};

/// Throws, listing what does not fit, unless `state` meets the rules that the schema `next` adds.
/// It writes nothing.
void require_data_fits(State& state, const Catalog& next);

}  // namespace omnigraph
