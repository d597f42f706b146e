#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "tests/model/history.hpp"
#include "tests/support/temp_graph.hpp"

namespace model {

namespace og = omnigraph;

/// How often each thing has happened.
using Coverage = std::map<std::string, int>;

/// How the store may answer a request.
struct Verdict {
  std::set<og::ErrorKind> refusals;   ///< If there are any, it must fail with one of them,
  std::set<og::ErrorKind> tolerated;  ///< and with one of these it may.

  void refuse_if(bool condition, og::ErrorKind kind) {
    if (condition) refusals.insert(kind);
  }
  /// Runs `request`, checks how it ends, and returns its error.
  std::optional<og::Error> check(const std::function<void()>& request) const;
};

struct KnownConsumer {
  std::string branch;
  int lifetime = 0;
  Index position = root;
};

/// A store and its model, side by side.
struct World : Chance {
  World(std::uint64_t seed, Coverage& counts);

  void saw(const std::string& what) { ++coverage[what]; }
  [[nodiscard]] Number fresh_number() { return Number{++numbers_used}; }
  [[nodiscard]] std::string any_branch() { return pick(history.branches).first; }
  /// Empty if there is no other.
  [[nodiscard]] std::string branch_other_than(const std::string& branch);
  /// Adds the commit that the store has just made to the model.
  Commit& record(const og::Commit& written, const State& state);

  Coverage& coverage;
  int numbers_used = 0;
  History history;
  og::test::TempGraph graph;
  std::map<std::string, KnownConsumer> consumers;  ///< By the path of their cursor files.
  /// A branch began at an old commit after a cleanup, which could not know to keep its merge bases.
  bool bases_may_be_gone = false;
};

}  // namespace model
