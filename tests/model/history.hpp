#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/model/state.hpp"

/// A graph's history in the plainest way there is: every commit holds a copy of everything.
/// The model shares no code with the product.
namespace model {

using Index = std::size_t;
inline constexpr Index root = 0;

struct Commit {
  std::string id;
  Index parent = root;
  std::optional<Index> merged;
  std::string branch;
  State state;
  std::vector<Index> schema_line;  ///< The commits that made its schema, oldest first.
  bool reclaimed = false;
  bool state_kept = true;
  bool hard_drop = false;
};

struct Branch {
  Index head = root;
  std::string base;
  int lifetime = 0;  ///< Tells it from an earlier branch of its name.
};

/// Which changes of schema a reader follows.
enum class Follows : std::uint8_t { none, evolving, all };

struct History {
  std::vector<Commit> commits;
  std::map<std::string, Branch> branches;
  std::map<std::string, Index> tags;
  std::set<Index> forks;  ///< Where any branch has started, also one that is deleted.

  [[nodiscard]] const Commit& head(const std::string& branch) const {
    return commits[branches.at(branch).head];
  }
  /// From the root to `commit`, by first parents.
  [[nodiscard]] std::vector<Index> chain(Index commit) const;
  [[nodiscard]] std::vector<Index> merge_bases(Index a, Index b) const;
  /// Whether `commit` is a boundary for such a reader.
  [[nodiscard]] bool stops(const Commit& commit, Follows follows) const;
  /// Returns how many commits it reclaims.
  std::size_t cleanup(std::size_t keep, std::set<Index> kept = {});
};

/// Whether the schema of `commit` is that of `other`, or descends from it.
[[nodiscard]] bool descends(const Commit& commit, const Commit& other);

}  // namespace model
