#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

/// A graph's history in the plainest way there is: every commit holds a copy of everything.
/// It shares no code with the product.
namespace model {

using Index = std::size_t;

struct TypeShape {
  std::vector<std::string> names;  ///< The last is the current one.
  bool edge = false;
  Index from = 0;
  Index to = 0;
  std::map<int, std::string> properties;  ///< Nullable Strings, by a number that survives renames.
};
using Schema = std::vector<TypeShape>;

// Both node types have the key `k`. Property 0 of the first is unique.
inline constexpr Index unique_type = 0;
// Edges of this type have no key, and at most two leave a node. The other edge type is keyed by its
// ends.
inline constexpr Index loose_edge = 2;
inline constexpr Index keyed_edge = 3;

[[nodiscard]] Schema first_schema();
[[nodiscard]] std::string source_of(const Schema& schema, const Schema& previous);

struct Entity {
  std::string from;
  std::string to;
  std::map<int, std::string> values;  ///< As JSON. Null is absent.
  bool operator==(const Entity&) const = default;
};
using Key = std::pair<Index, std::string>;
using State = std::map<Key, Entity>;

[[nodiscard]] std::optional<Entity> lookup(const State& state, const Key& key);
[[nodiscard]] std::set<Key> keys_of(std::initializer_list<const State*> states);
[[nodiscard]] bool satisfies_constraints(const Schema& schema, const State& state);

struct Commit {
  std::string id;
  std::optional<Index> parent;
  std::optional<Index> merged;
  std::string branch;
  Schema schema;
  State state;
  bool boundary = false;
  bool reclaimed = false;
  bool state_kept = true;
};

struct Branch {
  Index head = 0;
  std::string base;
  int lifetime = 0;
};

struct History {
  std::vector<Commit> commits;
  std::map<std::string, Branch> branches;

  [[nodiscard]] const Commit& head(const std::string& branch) const {
    return commits[branches.at(branch).head];
  }
  /// From the root to `commit`, by first parents.
  [[nodiscard]] std::vector<Index> chain(Index commit) const;
  [[nodiscard]] std::vector<Index> merge_bases(Index a, Index b) const;
  /// Absent if the two conflict.
  [[nodiscard]] std::optional<State> merge(Index source, Index target) const;
  /// Returns how many commits it reclaims.
  std::size_t cleanup(std::size_t keep);
};

}  // namespace model
