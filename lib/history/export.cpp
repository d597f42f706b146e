#include <fmt/format.h>

#include <algorithm>

#include "lib/filter/where.hpp"
#include "lib/format/flat_table.hpp"
#include "lib/history/neighbours.hpp"
#include "lib/state/boundary.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/state/state.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "lib/value/ids.hpp"
#include "omnigraph/format.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph {
namespace {

store::CommitRow exported_commit(Reading& tx, const ExportRequest& request) {
  store::CommitRow commit = resolve_commit(tx, request.at.value_or("HEAD"), request.branch);
  require_state(commit);
  return commit;
}

/// A request, resolved and checked, so that nothing is printed before a refusal.
class Export {
 public:
  Export(Reading& tx, const ExportRequest& request)
      : tx_{tx}, commit_{exported_commit(tx, request)}, state_{tx, commit_} {
    select_types(request);
    if (request.where) {
      Filter filter{.types = request.types, .where = request.where};
      if (request.kind) filter.kinds = {*request.kind};
      where_.emplace(filter, state_.catalog(), Where::Namesakes::present);
    }
    for (const std::string& id : request.ids) select_id(id);
    if (request.around) select_around(*request.around, request.depth);
  }

  [[nodiscard]] const std::vector<const Type*>& types() const { return types_; }

  /// Calls `visit(id, image)` for each selected entity of one of the `types`.
  template <class Visit>
  void scan(const Type& type, const Visit& visit) {
    std::optional<Condition> condition;
    if (where_) condition = where_->bind(type);
    const auto offer = [&](std::string_view id, Image image) {
      if (!condition || condition->holds(id, image)) visit(id, image);
    };
    if (ids_) {
      for (const std::string& id : (*ids_)[&type]) offer(id, state_.find(type, id).value_or(""));
    } else {
      for (State::Scan rows{state_, type}; rows.next();) offer(rows.id(), rows.image());
    }
  }

  void send(ChangeSink& sink) {
    activity::begin("reading entities");
    sink.begin_block({.cause = commit_, .snapshot = true, .catalog = state_.shared_catalog()});
    for (const Type* type : types_) {
      scan(*type, [&](std::string_view id, Image image) {
        sink.change({type, Op::insert, id, {}, image});
      });
    }
    tx_.confirm();
    sink.end_block();
  }

 private:
  void select_types(const ExportRequest& request) {
    const std::vector<std::string> names = state_.catalog().names();
    for (const std::string& name : request.types) {
      if (std::ranges::find(names, name) != names.end()) continue;
      throw Error{ErrorKind::bad_request,
                  fmt::format("unknown export type '{}'{}", name, did_you_mean(name, names))};
    }
    types_ = state_.catalog().export_order();
    std::erase_if(types_, [&](const Type* type) {
      return (!request.types.empty() && !request.types.contains(type->name)) ||
             request.kind.value_or(type->kind) != type->kind;
    });
  }

  [[nodiscard]] Error no_entity(std::string_view id) const {
    return {ErrorKind::not_found,
            fmt::format("no entity has id '{}' at commit '{}'", id, commit_.id),
            "'omnigraph history TYPE ID' shows when an entity existed"};
  }

  void select_id(const std::string& typed) {
    IdsByType& ids = ids_ ? *ids_ : ids_.emplace();
    bool found = false;
    for (const Type* type : types_) {
      const std::string id = canonical_id(*type, typed);
      if (!state_.contains(*type, id)) continue;
      ids[type].insert(id);
      found = true;
    }
    if (!found) throw no_entity(typed);
  }

  void select_around(std::string_view centre, std::uint64_t depth) {
    const std::size_t colon = centre.find(':');
    const std::string_view name = centre.substr(0, colon);
    const Type* type = state_.catalog().find(Kind::node, name);
    if (colon == std::string_view::npos || type == nullptr) {
      std::vector<std::string> nodes;
      for (const Type* other : state_.catalog().change_order()) {
        if (other->kind == Kind::node && type == nullptr) nodes.push_back(other->name);
      }
      throw Error{ErrorKind::bad_request,
                  fmt::format("--around takes a node as TYPE:ID, not '{}'{}", centre,
                              did_you_mean(name, nodes))};
    }
    const std::string id = canonical_id(*type, centre.substr(colon + 1));
    if (!state_.contains(*type, id)) throw no_entity(id);
    ids_ = neighbourhood(state_, *type, id, depth);
  }

  Reading& tx_;
  store::CommitRow commit_;
  State state_;
  std::vector<const Type*> types_;
  std::optional<Where> where_;
  std::optional<IdsByType> ids_;  ///< Absent for all.
};

}  // namespace

void export_graph(Graph& graph, const ExportRequest& request, ChangeSink& sink) {
  Reading tx{graph};
  Export{tx, request}.send(sink);
}

void write_export(Graph& graph, const ExportRequest& request, Output& out,
                  const WriterOptions& options) {
  Reading tx{graph};
  Export entities{tx, request};
  if (options.format == Format::jsonl) {
    ExportLines lines{out};
    entities.send(lines);
  } else if (options.format == Format::dot) {
    entities.send(*make_writer(out, {.format = Format::dot, .entities = true}));
  } else if (options.format != Format::csv && options.format != Format::rows) {
    throw Error{ErrorKind::usage, "an export prints as jsonl, csv, rows or dot only"};
  } else if (entities.types().size() == 1) {
    entities.send(*make_flat_table(out, *entities.types()[0], options));
  } else {
    throw Error{ErrorKind::usage,
                fmt::format("a flat table holds one type, not {}", entities.types().size()),
                "name it with --type, and with --kind if a node and an edge type share the name"};
  }
}

std::pair<TypeNumber, std::string> only_match(Graph& graph, const std::string& branch,
                                              const std::string& type, const std::string& where) {
  Reading tx{graph};
  const auto catalog = tx.catalog_of(branch_named(tx, branch));
  ExportRequest request{.branch = branch, .where = where};
  const std::vector<TypeNumber> meant = catalog->meant_by(type);
  for (const TypeNumber number : meant) {
    if (const Type* live = catalog->find(number)) request.types.insert(live->name);
  }
  const Error none{ErrorKind::not_found, fmt::format("no {} matches now", type),
                   "name one that has changed or is deleted by its id"};
  if (request.types.empty()) throw Error{none};

  std::pair<TypeNumber, std::string> match;
  std::vector<std::string> first_ids;
  std::uint64_t count = 0;
  Export entities{tx, request};
  for (const Type* live : entities.types()) {
    if (std::ranges::count(meant, live->number) == 0) continue;
    entities.scan(*live, [&](std::string_view id, Image) {
      match = {live->number, std::string{id}};
      if (count++ < 10) first_ids.push_back("'" + excerpt(id) + "'");
    });
  }
  if (count == 1) return match;
  if (count == 0) throw Error{none};
  throw Error{ErrorKind::bad_request,
              fmt::format("{} entities match: {}{}", count, joined(first_ids, ", "),
                          count > first_ids.size() ? ", ..." : ""),
              "name one by its id, or narrow the expression"};
}

Census take_census(Graph& graph, const std::string& branch) {
  Reading tx{graph};
  const store::Branch found = branch_named(tx, branch);
  const store::CommitRow head = tx.commit_at(found.head);
  const auto catalog = tx.catalog(head.catalog);
  auto counts = count_entities(tx, head);
  Census census{found.name, head.version, {}};
  for (const Type* type : catalog->export_order()) {
    census.types.push_back({type->kind, type->name, counts[type->number]});
  }
  return census;
}

}  // namespace omnigraph
