#include <algorithm>
#include <map>
#include <set>

#include "lib/load/load_input.hpp"
#include "lib/text/ulid.hpp"
#include "lib/value/entity_key.hpp"
#include "lib/value/index_hash.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t matching_memory = std::size_t{48} << 20;
// Up to this many sources, their edges are cheaper to find by index than by reading the type.
constexpr std::size_t few_sources = 2000;

// Every other entity of the type belongs to a row that was set aside.
void offer_unclaimed(LoadInput& input, State& stored, const Type& type, Sorter& candidates) {
  const std::string prefix = entity_key(type, "");
  std::string key;
  std::string match;
  auto lines = input.named.read();
  for (bool more = lines.next(); more;) {
    key = lines.key();
    bool is_free = key.starts_with(prefix);
    do {
      is_free = is_free && SortedRow::unpack(lines.value()).form == SortedRow::Form::unclaimed;
    } while ((more = lines.next()) && lines.key() == key);
    if (const MaybeImage image = is_free ? stored.find(type, id_in_key(key)) : std::nullopt) {
      match_key(match, type, *image);
      candidates.add(match, id_in_key(key));
    }
  }
}

/// The stored entities that anonymous lines might be, by `match_key` and then by id.
Sorter candidates_for(LoadInput& input, State& stored) {
  std::map<TypeNumber, std::set<std::string>> sources;
  for (auto lines = input.anonymous.read(); lines.next();) {
    auto& own = sources[type_in_key(lines.key())];
    if (own.size() <= few_sources)
      own.emplace(Fields{SortedRow::unpack(lines.value()).image}[from_slot]);
  }

  Sorter candidates{matching_memory};
  auto named = input.named.read();
  bool more_named = named.next();
  std::string key;
  for (const Type* type : stored.catalog().change_order()) {
    if (!sources.contains(type->number)) continue;
    if (input.set_aside_of(*type) > 0) {
      offer_unclaimed(input, stored, *type, candidates);
      continue;
    }
    const auto offer = [&](std::string_view id, Image image) {
      key = entity_key(*type, id);
      while (more_named && named.key() < key) more_named = named.next();
      if (more_named && named.key() == key) return;
      match_key(key, *type, image);
      candidates.add(key, id);
    };
    if (type->kind == Kind::node || sources[type->number].size() > few_sources) {
      for (State::Scan scan{stored, *type}; scan.next();) offer(scan.id(), scan.image());
      continue;
    }
    Sorter by_id{matching_memory};
    for (const std::string& source : sources[type->number]) {
      stored.holders(*type, from_slot, source, [&](std::string_view id, Image image) {
        by_id.add(id, image);
        return true;
      });
    }
    for (auto edges = by_id.read(); edges.next();) offer(edges.key(), edges.value());
  }
  return candidates;
}

}  // namespace

void match_key(std::string& key, const Type& type, Image image) {
  static const std::vector<Slot> both_ends{from_slot, to_slot};
  std::string ends;
  if (type.kind == Kind::edge && std::ranges::find(type.indexes, both_ends) != type.indexes.end()) {
    index_tuple(ends, Fields{image}, both_ends);
    image = ends;
  }
  key.clear();
  append_entity_key(key, type, image);
}

void assign_ids(LoadInput& input, State& stored, bool match) {
  if (input.anonymous.size() == 0) return;
  activity::begin("matching lines without ids");
  Sorter candidates = match ? candidates_for(input, stored) : Sorter{0};
  Sorter identified{matching_memory};
  UlidSequence fresh_ids;
  auto candidate = candidates.read();
  bool more = candidate.next();
  for (auto lines = input.anonymous.read(); lines.next();) {
    while (more && candidate.key() < lines.key()) more = candidate.next();
    const bool matched = more && candidate.key() == lines.key();
    const Type& type = stored.catalog().at(type_in_key(lines.key()));
    identified.add(entity_key(type, matched ? std::string{candidate.value()} : fresh_ids.next()),
                   lines.value());
    if (matched) more = candidate.next();
  }
  input.anonymous = Sorter{0};
  input.named.absorb(std::move(identified));
}

}  // namespace omnigraph
