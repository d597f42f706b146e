#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "omnigraph/upkeep.hpp"
#include "tests/model/world.hpp"

/// What a rewrite should make of the model's history.
namespace model {

/// One column through all its retypings, in a type that `main` has.
struct Column {
  Number type{};
  std::set<Number> numbers;
  std::string flag;  ///< `TYPE.COLUMN`
};

struct Mending {
  std::set<Index> dropped;
  std::optional<Column> omitted;
  std::optional<Column> as_text;
  std::optional<Column> key;
  bool key_has_k = false;  ///< The new key is `key` and the old one together.
  std::optional<Number> keyless;
  std::optional<Key> forgotten;

  [[nodiscard]] static Mending random(World& world);
  [[nodiscard]] og::RewriteRequest request(const History& history) const;
  [[nodiscard]] static bool may_drop(const History& history, Index index);

  /// `state` with all but the new ids; absent if it does not fit.
  [[nodiscard]] std::optional<State> applied_to(State state) const;
  /// Each entity of such a state as a line, sorted. `k_first` is the order in a new key of two.
  [[nodiscard]] std::vector<std::string> lines_of(const History& history, const State& state,
                                                  bool k_first) const;
};

/// An id that omnigraph made up is left out, since a rewrite may give the row another.
[[nodiscard]] std::string described_row(const std::string& type, const std::string& id,
                                        const std::map<std::string, std::string>& row);

/// Rewrites the store at random into another, and holds all of that against the model.
void audit_rewrite(World& world);

}  // namespace model
