#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include "tests/model/model.hpp"
#include "tests/support/temp_graph.hpp"

namespace model {

/// A store and its model, side by side.
struct World {
  explicit World(std::uint64_t seed);

  std::size_t below(std::size_t bound) { return chance() % bound; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }
  template <class Items>
  const auto& pick(const Items& items) {
    return *std::next(items.begin(), static_cast<std::ptrdiff_t>(below(items.size())));
  }

  std::mt19937_64 chance;
  omnigraph::test::TempGraph graph;
  History history;
  int names_used = 1;
};

/// Makes one random write to both sides, and checks that they agree on whether it is allowed.
/// Returns what happened, such as "merge refused".
std::string take_step(World& world);

/// Holds everything that can be read from the store against the model.
class Auditor {
 public:
  explicit Auditor(World& world) : world_{world} {}
  void audit();

 private:
  using Copy = std::map<std::pair<std::string, std::string>, std::string>;

  /// A consumer with a saved cursor, and the copy of the graph that it has built so far.
  struct Follower {
    omnigraph::Scope scope;
    int lifetime = 0;
    std::string cursor;
    Index at = 0;
    Copy copy;
  };

  omnigraph::Filter random_filter(bool with_ops);
  void audit_commit(const Commit& commit);
  void audit_range();
  void audit_entity();
  omnigraph::PollResult audit_feed(const omnigraph::Scope& scope, omnigraph::Start start, Index& at,
                                   Copy* copy);
  Follower take_baseline(const omnigraph::Scope& scope);
  bool audit_follower(Follower& follower);

  World& world_;
  std::vector<Follower> followers_;
};

}  // namespace model
