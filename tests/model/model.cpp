#include "tests/model/model.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace model {
namespace {

std::string renamed_from(const std::string& name, const std::string& old) {
  return name == old ? "" : fmt::format(R"( @rename_from("{}"))", old);
}

std::set<Index> ancestors(const History& history, Index commit) {
  std::set<Index> found{commit};
  for (Index at = commit + 1; at-- > 0;) {
    if (!found.contains(at)) continue;
    for (const auto parent : {history.commits[at].parent, history.commits[at].merged}) {
      if (parent) found.insert(*parent);
    }
  }
  return found;
}

}  // namespace

Schema first_schema() {
  const std::map<int, std::string> two{{0, "p0"}, {1, "p1"}};
  return {{{"Zone"}, false, 0, 0, two},
          {{"Bin"}, false, 0, 0, two},
          {{"Holds"}, true, 0, 1, two},
          {{"Adjoins"}, true, 0, 0, two}};
}

std::string source_of(const Schema& schema, const Schema& previous) {
  std::string source;
  for (Index index = 0; index < schema.size(); ++index) {
    const TypeShape& type = schema[index];
    const std::string& name = type.names.back();
    source += type.edge ? fmt::format("edge {}: {} -> {}{}", name, schema[type.from].names.back(),
                                      schema[type.to].names.back(),
                                      index == loose_edge ? " @card(0..2)" : "")
                        : "node " + name;
    source +=
        renamed_from(name, previous[index].names.back()) + (type.edge ? " {" : " { k: String @key");
    for (const auto& [number, property] : type.properties) {
      const auto old = previous[index].properties.find(number);
      source += fmt::format(
          " {}: String?{}{}", property, index == unique_type && number == 0 ? " @unique" : "",
          old == previous[index].properties.end() ? "" : renamed_from(property, old->second));
    }
    source += index == keyed_edge ? " @key(@src, @dst) }\n" : " }\n";
  }
  return source;
}

std::optional<Entity> lookup(const State& state, const Key& key) {
  const auto found = state.find(key);
  return found == state.end() ? std::nullopt : std::optional{found->second};
}

std::set<Key> keys_of(std::initializer_list<const State*> states) {
  std::set<Key> keys;
  for (const State* state : states) {
    for (const auto& [key, entity] : *state) keys.insert(key);
  }
  return keys;
}

bool satisfies_constraints(const Schema& schema, const State& state) {
  std::set<std::string> unique_values;
  std::map<std::string, int> leaving;
  return std::ranges::all_of(state, [&](const auto& entry) {
    const auto& [key, entity] = entry;
    const TypeShape& type = schema[key.first];
    if (key.first == unique_type && entity.values.contains(0))
      return unique_values.insert(entity.values.at(0)).second;
    if (key.first == loose_edge && ++leaving[entity.from] > 2) return false;
    return !type.edge ||
           (state.contains({type.from, entity.from}) && state.contains({type.to, entity.to}));
  });
}

std::vector<Index> History::chain(Index commit) const {
  std::vector<Index> found;
  for (std::optional<Index> at = commit; at; at = commits[*at].parent)
    found.insert(found.begin(), *at);
  return found;
}

std::vector<Index> History::merge_bases(Index a, Index b) const {
  std::vector<Index> common;
  std::ranges::set_intersection(ancestors(*this, a), ancestors(*this, b),
                                std::back_inserter(common));
  std::vector<Index> bases = common;
  for (const Index other : common) {
    const std::set<Index> above = ancestors(*this, other);
    std::erase_if(bases, [&](Index base) { return base != other && above.contains(base); });
  }
  return bases;
}

std::optional<State> History::merge(Index source, Index target) const {
  const std::vector<Index> bases = merge_bases(source, target);
  State result;
  for (const Key& key : keys_of({&commits[source].state, &commits[target].state})) {
    const auto theirs = lookup(commits[source].state, key);
    auto winner = lookup(commits[target].state, key);
    if (theirs != winner) {
      const auto base = lookup(commits[bases[0]].state, key);
      const bool agreed = std::ranges::all_of(
          bases, [&](Index other) { return lookup(commits[other].state, key) == base; });
      if (!agreed || (base != theirs && base != winner)) return std::nullopt;
      if (base == winner) winner = theirs;
    }
    if (winner) result[key] = *winner;
  }
  return satisfies_constraints(commits[target].schema, result) ? std::optional{result}
                                                               : std::nullopt;
}

std::size_t History::cleanup(std::size_t keep) {
  std::set<Index> kept{0};
  std::set<Index> states{0};
  for (const auto& [name, branch] : branches) {
    const std::vector<Index> all = chain(branch.head);
    kept.insert(all.end() - static_cast<std::ptrdiff_t>(std::min(keep, all.size())), all.end());
    states.insert(branch.head);
  }
  std::size_t reclaimed = 0;
  for (Index index = 1; index < commits.size(); ++index) {
    Commit& commit = commits[index];
    if (commit.reclaimed) continue;
    commit.reclaimed = !kept.contains(index);
    reclaimed += commit.reclaimed ? 1 : 0;
    if (!commit.reclaimed) states.insert({index, commit.parent.value_or(0)});
  }
  for (Index index = 0; index < commits.size(); ++index)
    commits[index].state_kept &= states.contains(index);
  return reclaimed;
}

}  // namespace model
