#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "lib/format/writers.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/state/reclaimed_ids.hpp"
#include "lib/state/schema_line.hpp"
#include "lib/state/state.hpp"
#include "lib/value/ids.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph {
namespace {

using store::CommitRow;

/// Stands among slots for the entity as a whole.
constexpr Slot any_slot = SIZE_MAX;

/// Follows one entity back through the version index.
class Trail {
 public:
  Trail(Reading& tx, TypeNumber type, std::string id)
      : tx_{tx}, log_{tx.log_fetcher()}, type_{type}, id_{std::move(id)} {}

  /// Visits the entity's changes on the chain of `from`, newest first, until told to stop.
  void walk(const CommitRow& from, const std::function<bool(store::Position)>& visit) {
    tx_.scan_versions_of(tx_.view_of(from), type_, id_,
                         [&](const store::Version& version) { return visit(version.position); });
  }

  /// For each slot, the commit that last changed it, looking through merges. A slot is left out if
  /// that may have been a reclaimed one.
  std::map<Slot, CommitRow> last_changes(const CommitRow& from, std::vector<Slot> slots) {
    std::map<Slot, CommitRow> found;
    for (std::vector<std::pair<CommitRow, std::vector<Slot>>> sides{{from, std::move(slots)}};
         !sides.empty();) {
      auto [side, wanted] = std::move(sides.back());
      sides.pop_back();
      walk(side, [&, &wanted = wanted](store::Position position) {
        const auto changed = take_changed(position, wanted);
        if (changed.empty()) return !wanted.empty();
        const CommitRow commit = tx_.commit_at(store::seq_of(position));
        for (const Slot slot : changed) found[slot] = commit;
        if (commit.merged_parent_id) {
          // Without its state, the versions that remain of that side may not be its newest.
          if (CommitRow merged = tx_.commit_at(commit.merged);
              merged.retention != store::Retention::record)
            sides.emplace_back(std::move(merged), changed);
        }
        return !wanted.empty();
      });
    }
    return found;
  }

 private:
  // Moves the slots that this change set out of `wanted`. Where that is not known, none is left.
  std::vector<Slot> take_changed(store::Position position, std::vector<Slot>& wanted) {
    const store::LogRecord record = log_.fetch(position);
    const bool unknown = record.op == Op::update && record.before.empty() &&
                         tx_.commit_at(store::seq_of(position)).reclaimed();
    before_.split(record.before);
    after_.split(record.after);
    std::vector<Slot> changed;
    std::erase_if(wanted, [&](Slot slot) {
      const bool set = slot == any_slot || record.op != Op::update ||
                       (!unknown && before_[slot] != after_[slot]);
      if (set) changed.push_back(slot);
      return set || unknown;
    });
    return changed;
  }

  Reading& tx_;
  store::LogFetcher log_;
  TypeNumber type_;
  std::string id_;
  Fields before_;
  Fields after_;
};

std::set<PropertyRef> wanted_properties(const Catalog& names, const EntityRequest& request) {
  if (!request.property) return {};
  return names.properties_ever_named(request.type + "." + *request.property);
}

std::vector<TypeNumber> wanted_types(const Catalog& names, const EntityRequest& request) {
  return request.only_type ? std::vector{*request.only_type} : names.ever_named(request.type);
}

std::string id_in(const Catalog& names, TypeNumber type, const EntityRequest& request) {
  return canonical_id({.key = names.lineage(type).key}, request.id);
}

// The commit that gave a type each slot that it did not have from the start.
std::map<Slot, CommitRow> additions_of(Reading& tx, const CommitRow& head, const Type& type) {
  std::map<Slot, CommitRow> added;
  std::size_t slots = type.slot_count;
  for (store::Seq seq = head.catalog; seq != store::Seq::root;) {
    const CommitRow commit = tx.commit_at(seq);
    seq = commit.parent_catalog;
    const auto before = tx.catalog(seq);
    const Type* earlier = before->find(type);
    if (earlier == nullptr) break;
    while (slots > earlier->slot_count) added[--slots] = commit;
  }
  return added;
}

bool touches(const store::LogRecord& record, const Type& type,
             const std::set<PropertyRef>& properties) {
  return properties.empty() || std::ranges::any_of(properties, [&](const PropertyRef& ref) {
           return ref.type == record.type && type.property_at(ref.slot) != nullptr &&
                  (record.op != Op::update ||
                   Fields{record.before}[ref.slot] != Fields{record.after}[ref.slot]);
         });
}

}  // namespace

bool entity_history(Graph& graph, const EntityRequest& request, ChangeSink& sink) {
  Reading tx{graph};
  const CommitRow head = resolve_commit(tx, request.at, request.branch);
  const auto names = naming_catalog(tx, head.catalog);
  std::map<TypeNumber, Trail> trails;
  std::vector<store::Position> positions;
  bool complete = true;
  for (const TypeNumber type : wanted_types(*names, request)) {
    complete = complete && !ReclaimedIds{tx, type}.may_have(id_in(*names, type, request));
    trails.try_emplace(type, tx, type, id_in(*names, type, request))
        .first->second.walk(head, [&](store::Position position) {
          positions.push_back(position);
          return true;
        });
  }
  const std::set<PropertyRef> properties = wanted_properties(*names, request);

  if (positions.empty() && request.warn_if_unknown) {
    warn(fmt::format("there is no such entity: {} '{}' is not on branch '{}'{}", request.type,
                     request.id, request.branch,
                     complete ? ", and never was" : ", nor in the history that cleanup has left"));
  }
  std::ranges::sort(positions, std::greater{});
  store::LogFetcher log = tx.log_fetcher();
  for (const store::Position position : positions) {
    const CommitRow commit = tx.commit_at(store::seq_of(position));
    complete = complete && !commit.reclaimed();
    if (commit.reclaimed()) continue;
    const store::LogRecord record = log.fetch(position);
    Block block{.cause = commit, .catalog = tx.catalog(commit.catalog)};
    const Type& type = block.catalog->at(record.type);
    if (!touches(record, type, properties)) continue;
    if (commit.merged_parent_id) {
      Slot slot = any_slot;
      for (const PropertyRef& ref : properties) {
        if (ref.type == type.number && record.op == Op::update &&
            type.property_at(ref.slot) != nullptr)
          slot = ref.slot;
      }
      const auto origins = trails.at(type.number).last_changes(commit, {slot});
      if (origins.contains(slot) && origins.at(slot).seq != commit.seq)
        block.origin = origins.at(slot);
    }
    std::optional<Type> narrowed;
    if (request.only_that_property && !properties.empty()) {
      std::erase_if(narrowed.emplace(type).properties, [&](const Property& property) {
        return !properties.contains({type.number, property.slot});
      });
    }
    sink.begin_block(block);
    sink.change({narrowed ? &*narrowed : &type, record.op, record.id, record.before, record.after});
    sink.end_block();
  }
  return complete;
}

Blame blame_entity(Graph& graph, const EntityRequest& request) {
  Reading tx{graph};
  const CommitRow head = resolve_commit(tx, request.at, request.branch);
  const auto names = naming_catalog(tx, head.catalog);
  require_state(head);
  State state{tx, head};
  std::vector<const Type*> holders;
  for (const TypeNumber number : wanted_types(*names, request)) {
    const Type* candidate = state.catalog().find(number);
    if (candidate != nullptr && state.contains(*candidate, id_in(*names, number, request)))
      holders.push_back(candidate);
  }
  const std::set<PropertyRef> properties = wanted_properties(*names, request);
  if (holders.empty()) {
    throw Error{
        ErrorKind::not_found,
        fmt::format("{} '{}' not found on branch '{}'", request.type, request.id, request.branch),
        "'omnigraph history' also shows a deleted entity"};
  }
  // A present name goes before a former one, a node before an edge, and a newer type before an
  // older.
  const Type* type = std::ranges::max(holders, {}, [&](const Type* one) {
    return std::tuple{one->name == request.type, one->kind == Kind::node, one->number};
  });
  if (holders.size() > 1) {
    warn(fmt::format("several types answer to '{}' and have this id; this is the {} {}",
                     request.type, name_of(type->kind), type->name));
  }
  const std::string id = id_in(*names, type->number, request);
  const Fields fields{state.find(*type, id).value_or("")};
  Blame blame{type->kind, type->name, {}};
  std::vector<Slot> slots;
  const auto add = [&](const Property& property) {
    const Slot slot = property.slot;
    if (!properties.empty() && !properties.contains({type->number, slot})) return;
    blame.lines.push_back(
        {property.name, std::string{fields[slot]}, {}, property.type, property.offset});
    slots.push_back(slot);
  };
  if (type->kind == Kind::edge) std::ranges::for_each(end_properties(), add);
  std::ranges::for_each(type->properties, add);
  const auto changes = Trail{tx, type->number, id}.last_changes(head, slots);
  const auto additions = additions_of(tx, head, *type);
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const auto change = changes.find(slots[i]);
    if (change == changes.end()) continue;
    // An entity that is older than a property got its null from the step that added it.
    const auto addition = additions.find(slots[i]);
    const bool older = addition != additions.end() && change->second.catalog < addition->second.seq;
    blame.lines[i].cause = older ? addition->second : change->second;
  }
  return blame;
}

void blame_rows(Graph& graph, const EntityRequest& request,
                const std::function<void(const BlamedRow&)>& visit) {
  Reading tx{graph};
  const CommitRow head = resolve_commit(tx, request.at, request.branch);
  require_state(head);
  State state{tx, head};
  CommitRow commit;
  for (const TypeNumber number : state.catalog().meant_by(request.type)) {
    const Type* type = state.catalog().find(number);
    if (type == nullptr) continue;
    for (State::Scan rows{state, *type}; rows.next();) {
      const store::Seq seq = store::seq_of(rows.position());
      if (commit.id.empty() || commit.seq != seq) commit = tx.commit_at(seq);
      if (commit.merged_parent_id) {
        auto origins = Trail{tx, number, std::string{rows.id()}}.last_changes(commit, {any_slot});
        if (origins.contains(any_slot)) commit = std::move(origins[any_slot]);
      }
      visit({*type, rows.id(), rows.image(), commit});
    }
  }
}

}  // namespace omnigraph
