#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/model/state.hpp"

/// What merges and reverts should leave.
namespace model {

enum class Side : std::uint8_t { ours, theirs };

struct Ways {
  bool by_property = false;
  std::optional<Side> winner;
  std::map<Key, Side> winners;
};

struct Reconciled {
  State state;                ///< Not yet validated.
  std::set<Key> conflicts;    ///< Those that no side has won.
  std::set<std::string> met;  ///< The rarer cases on the way, for the count of coverage.
};

/// `schema` is the newer of the two sides'.
[[nodiscard]] Reconciled merged(const std::vector<State>& bases, const State& ours,
                                const State& theirs, const Schema& schema, const Ways& ways);

/// `ours` without the changes from `before` to `after`, which share a schema.
[[nodiscard]] Reconciled reverted(const State& before, const State& after, const State& ours,
                                  const Ways& ways);

}  // namespace model
