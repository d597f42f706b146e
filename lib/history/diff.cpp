#include "lib/history/diff.hpp"

#include "lib/history/ancestry.hpp"
#include "lib/history/names.hpp"
#include "lib/history/state.hpp"
#include "lib/history/touched.hpp"
#include "store/store.hpp"

namespace omnigraph {

void diff(Graph& graph, const DiffRequest& request, ChangeSink& sink) {
  const store::Reading reading{graph.store()};
  Range range = !request.to && is_range(request.from)
                    ? resolve_range(graph, request.from, request.branch)
                    : Range{resolve_commit(graph, request.from, request.branch),
                            resolve_commit(graph, request.to.value_or("HEAD"), request.branch)};
  if (range.from_base) {
    range.from =
        store::commit_at(graph.db(), merge_bases(graph.db(), range.from.seq, range.to.seq).at(0));
  }
  require_state(range.from,
                range.from_base ? store::Retention::merge_base : store::Retention::state);
  require_state(range.to);
  require_no_boundary(graph, range.from, range.to);
  diff_states(graph, range.from, range.to, request.filter, sink);
}

void require_no_boundary(Graph& graph, const store::CommitRow& from, const store::CommitRow& to) {
  if (from.catalog == to.catalog) return;
  store::Database& db = graph.db();
  scan_apart(db, store::view_of(db, from), store::view_of(db, to),
             [](const store::CommitRow& commit) {
               if (commit.boundary) throw boundary_at(commit);
             });
}

void diff_states(Graph& graph, const store::CommitRow& from, const store::CommitRow& to,
                 const Filter& filter, ChangeSink& sink) {
  const Selection selection{graph, filter};
  State before{graph, from};
  State after{graph, to};
  TouchedEntities touched{graph, filter};
  touched.add_between(before.view(), after.view());

  sink.begin_block({.from_id = from.id,
                    .to_id = to.id,
                    .renamed_types = selection.renames(before.catalog(), after.catalog()),
                    .catalog = after.shared_catalog()});
  // Dropping a type logs no changes, so a type that only one side has goes whole, in its place.
  std::map<std::string, std::pair<const Type*, Op>> one_sided;
  for (const auto& [own, other, op] :
       {std::tuple{&before, &after, Op::remove}, {&after, &before, Op::insert}}) {
    for (const Type* type : own->catalog().change_order()) {
      if (other->catalog().find(type->number) != nullptr || !selection.has(*type) ||
          !selection.has(op))
        continue;
      one_sided[entity_key(*type, "")] = {type, op};
    }
  }
  const auto send_first_one_sided = [&] {
    const auto [type, op] = one_sided.extract(one_sided.begin()).mapped();
    (op == Op::insert ? after : before).send_all(*type, op, sink);
  };
  touched.for_each([&](TypeNumber number, std::string_view id) {
    const Type* type = after.catalog().find(number);
    if (type == nullptr || before.catalog().find(number) == nullptr) return;
    while (!one_sided.empty() && one_sided.begin()->first < entity_key(*type, ""))
      send_first_one_sided();
    const MaybeImage old = before.find(*type, id);
    const MaybeImage now = after.find(*type, id);
    const Op op = op_between(old, now);
    if (old != now && selection.has(op))
      sink.change({type, op, id, old.value_or(""), now.value_or("")});
  });
  while (!one_sided.empty()) send_first_one_sided();
  sink.end_block();
}

}  // namespace omnigraph
