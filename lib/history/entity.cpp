#include "lib/history/entity.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/history/names.hpp"
#include "lib/history/state.hpp"
#include "store/store.hpp"

namespace omnigraph {
namespace {

using store::CommitRow;

/// Follows one entity back through the version index.
class Trail {
 public:
  Trail(Graph& graph, TypeNumber type, std::string_view id)
      : db_{graph.db()}, log_{db_}, type_{type}, id_{id} {}

  /// Visits the entity's changes on the chain of `from`, newest first, until told to stop.
  void walk(const CommitRow& from, const std::function<bool(store::Position)>& visit) {
    const store::View view = store::view_of(db_, from);
    store::scan_versions_of(db_, type_, id_, [&](const store::Version& version) {
      return !view.sees(version.lane, store::seq_of(version.position)) || visit(version.position);
    });
  }

  [[nodiscard]] store::LogRecord record_at(store::Position position) {
    return log_.fetch(position);
  }

  /// The commit that last changed the entity, or one of its slots, looking through merges.
  /// Absent if that may have been a reclaimed one.
  std::optional<CommitRow> last_change(CommitRow from, std::optional<Slot> slot) {
    std::optional<CommitRow> best;
    while (auto found = last_change_on_chain(from, slot)) {
      best = std::move(found);
      if (!best->merged_parent_id) break;
      from = store::commit_at(db_, best->merged);
      // Without its state, the versions that remain of that side may not be its newest.
      if (from.retention == store::Retention::record) break;
    }
    return best;
  }

 private:
  std::optional<CommitRow> last_change_on_chain(const CommitRow& from, std::optional<Slot> slot) {
    std::optional<CommitRow> found;
    walk(from, [&](store::Position position) {
      CommitRow commit = store::commit_at(db_, store::seq_of(position));
      const store::LogRecord record = record_at(position);
      if (slot && record.op == Op::update) {
        if (commit.reclaimed()) return false;
        if (Fields{record.before}[*slot] == Fields{record.after}[*slot]) return true;
      }
      found = std::move(commit);
      return false;
    });
    return found;
  }

  store::Database& db_;
  store::LogFetcher log_;
  TypeNumber type_;
  std::string_view id_;
};

std::set<PropertyRef> wanted_properties(Graph& graph, const EntityRequest& request) {
  if (!request.property) return {};
  return graph.catalog()->properties_ever_named(request.type + "." + *request.property);
}

bool touches(const store::LogRecord& record, const Type& type,
             const std::set<PropertyRef>& properties) {
  return properties.empty() || std::ranges::any_of(properties, [&](const PropertyRef& ref) {
           return ref.type == record.type && type.property_at(ref.slot) != nullptr &&
                  (record.op != Op::update ||
                   Fields{record.before}[ref.slot] != Fields{record.after}[ref.slot]);
         });
}

Error no_entity(const EntityRequest& request, std::string hint) {
  return {ErrorKind::not_found,
          fmt::format("{} '{}' not found on branch '{}'", request.type, request.id, request.branch),
          std::move(hint)};
}

}  // namespace

bool entity_history(Graph& graph, const EntityRequest& request, ChangeSink& sink) {
  const store::Reading reading{graph.store()};
  const CommitRow head = resolve_commit(graph, "HEAD", request.branch);
  const std::vector<TypeNumber> types = graph.catalog()->ever_named(request.type);
  const std::set<PropertyRef> properties = wanted_properties(graph, request);
  std::vector<store::Position> positions;
  for (const TypeNumber type : types) {
    Trail{graph, type, request.id}.walk(head, [&](store::Position position) {
      positions.push_back(position);
      return true;
    });
  }
  std::ranges::sort(positions, std::greater{});

  bool complete = true;
  store::LogFetcher log{graph.db()};
  for (const store::Position position : positions) {
    const CommitRow commit = store::commit_at(graph.db(), store::seq_of(position));
    complete = complete && !commit.reclaimed();
    if (commit.reclaimed()) continue;
    const store::LogRecord record = log.fetch(position);
    Block block{.cause = commit, .catalog = graph.catalog(commit.catalog)};
    const Type& type = block.catalog->at(record.type);
    if (!touches(record, type, properties)) continue;
    if (commit.merged_parent_id) {
      std::optional<Slot> slot;
      for (const PropertyRef& ref : properties) {
        if (ref.type == type.number && record.op == Op::update) slot = ref.slot;
      }
      const auto origin = Trail{graph, type.number, request.id}.last_change(commit, slot);
      if (origin && origin->seq != commit.seq) block.origin = *origin;
    }
    sink.begin_block(block);
    sink.change({&type, record.op, record.id, record.before, record.after});
    sink.end_block();
  }
  return complete;
}

Blame blame_entity(Graph& graph, const EntityRequest& request) {
  const store::Reading reading{graph.store()};
  const CommitRow head = resolve_commit(graph, "HEAD", request.branch);
  State state{graph, head};
  const Type* type = nullptr;
  // Where several types answer to the name, a node goes before an edge.
  for (const TypeNumber number : graph.catalog()->ever_named(request.type)) {
    const Type* candidate = state.catalog().find(number);
    if (candidate == nullptr || !state.contains(*candidate, request.id)) continue;
    if (type == nullptr || candidate->kind <= type->kind) type = candidate;
  }
  const std::set<PropertyRef> properties = wanted_properties(graph, request);
  if (type == nullptr)
    throw no_entity(request, "without --blame, history also shows a deleted entity");

  const Fields fields{state.find(*type, request.id).value_or("")};
  Trail trail{graph, type->number, request.id};
  Blame blame{type->kind, type->name, {}};
  const auto add = [&](const std::string& name, Slot slot) {
    if (!properties.empty() && !properties.contains({type->number, slot})) return;
    blame.lines.push_back({name, std::string{fields[slot]}, trail.last_change(head, slot)});
  };
  if (type->kind == Kind::edge) {
    add("@from", from_slot);
    add("@to", to_slot);
  }
  for (const Property& property : type->properties) add(property.name, property.slot);
  return blame;
}

}  // namespace omnigraph
