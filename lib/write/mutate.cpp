#include "lib/write/mutate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/schema/scanner.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/ulid.hpp"
#include "lib/text/words.hpp"
#include "lib/value/value.hpp"
#include "lib/write/operands.hpp"
#include "lib/write/overlay.hpp"
#include "lib/write/write.hpp"

namespace omnigraph {
namespace {

using Matches = std::vector<std::pair<std::string, std::string>>;  // ids and images

bool holds(std::partial_ordering order, std::string_view comparison) {
  if (comparison == "!=") return order != 0;
  return (order == 0 && comparison.ends_with('=')) || (order < 0 && comparison.starts_with('<')) ||
         (order > 0 && comparison.starts_with('>'));
}

// An edge's end as if it were a property, or else the declared property of that name.
Property member_named(const Type& type, const std::string& name, bool end_first) {
  const Property* declared = type.find_property(name);
  const bool from = name == "from" || name == "@src";
  if (type.kind == Kind::edge && (from || name == "to" || name == "@dst") &&
      (end_first || declared == nullptr)) {
    return {.name = name, .slot = from ? from_slot : to_slot};
  }
  if (declared == nullptr) throw BadInput{type.unknown_property(name)};
  return *declared;
}

class Mutation {
 public:
  Mutation(State& base, const Operands& operands, MutateResult& result)
      : catalog_{base.catalog()}, overlay_{base}, operands_{operands}, result_{result} {}

  [[nodiscard]] const Overlay& overlay() const { return overlay_; }
  /// Where in the source the work is, for errors.
  [[nodiscard]] std::size_t offset() const { return offset_; }

  void run(const Statement& statement) {
    offset_ = statement.offset;
    const Type& type = type_named(statement.type_name);
    if (statement.op == Op::update && type.kind == Kind::edge) {
      throw BadInput{fmt::format("update is for nodes only; delete the {} edge and insert it again",
                                 type.name)};
    }
    std::vector<std::pair<Slot, std::string>> values;
    values.reserve(statement.assignments.size());
    for (const Term& term : statement.assignments)
      values.push_back(assigned(type, term, statement.op));
    const auto with_values = [&](Image image) {
      Fields fields{image};
      for (const auto& [slot, value] : values) fields.set(slot, value);
      return fields.packed();
    };
    if (statement.op == Op::insert) {
      offset_ = statement.offset;
      insert(type, with_values(""));
      return;
    }
    for (const auto& [id, image] : matching(type, statement.condition)) {
      statement.op == Op::update ? set(type, id, with_values(image)) : remove(type, id);
    }
  }

 private:
  [[nodiscard]] const Type& type_named(const std::string& name) const {
    for (const Kind kind : {Kind::node, Kind::edge}) {
      if (const Type* type = catalog_.find(kind, name)) return *type;
    }
    throw BadInput{fmt::format("unknown type '{}'{}", name, did_you_mean(name, catalog_.names()))};
  }

  std::string value_for(const Type& type, const Property& member, const Operand& operand) {
    offset_ = operand.offset;
    const bool an_end = type.kind == Kind::edge && member.slot <= to_slot;
    if (an_end && operand.syntax == Operand::Syntax::integer) return json_string(operand.text);
    return operands_.value_of(operand, type.name, member);
  }

  std::pair<Slot, std::string> assigned(const Type& type, const Term& term, Op op) {
    offset_ = term.offset;
    const Property member = member_named(type, term.name, true);
    if (op == Op::update && std::ranges::find(type.key, member.slot) != type.key.end()) {
      throw BadInput{
          fmt::format("{}.{} is part of the @key, and cannot be updated", type.name, term.name)};
    }
    std::string value = value_for(type, member, term.value);
    if (value.empty() && !member.type.nullable) throw wrong_value(type.name, member, "null");
    return {member.slot, std::move(value)};
  }

  void insert(const Type& type, std::string image) {
    const Fields fields{image};
    if (type.kind == Kind::edge && (fields[from_slot].empty() || fields[to_slot].empty())) {
      throw BadInput{fmt::format("{} is an edge, and needs both 'from' and 'to'", type.name)};
    }
    check_required(type, fields);
    std::string id = fresh_ids_.next();
    if (!type.key.empty()) derive_id(id, type, fields);
    check_id(type, id);
    set(type, id, std::move(image));
  }

  void set(const Type& type, std::string_view id, std::optional<std::string> image) {
    ++(type.kind == Kind::node ? result_.affected_nodes : result_.affected_edges);
    overlay_.set(type, id, std::move(image));
  }

  void remove(const Type& type, const std::string& id) {
    set(type, id, std::nullopt);
    for (const auto& [edge, end] : catalog_.edges_at(type)) {
      for (const std::string& edge_id : overlay_.holders(*edge, end, json_string(id)))
        set(*edge, edge_id, std::nullopt);
    }
  }

  // The only ids that an equality can match, where an index knows them.
  std::optional<std::vector<std::string>> candidates(const Type& type, const Property& member,
                                                     const std::string& value) {
    if (member.name == "@id") return {{unquote(value)}};
    if (type.key == std::vector{member.slot}) {
      Fields fields;
      fields.set(member.slot, value);
      std::string id;
      derive_id(id, type, fields);
      return {{id}};
    }
    const auto index = std::ranges::find(type.indexes, std::vector{member.slot});
    // Zero has two spellings as a float, which an index keeps apart.
    if (index == type.indexes.end() || value == "0.0" || value == "-0.0") return std::nullopt;
    return overlay_.holders(type, static_cast<std::size_t>(index - type.indexes.begin()), value);
  }

  Matches matching(const Type& type, const Term& condition) {
    offset_ = condition.offset;
    const bool by_id = condition.name == "@id";
    const Property member =
        by_id ? Property{.name = "@id"} : member_named(type, condition.name, false);
    if (member.type.is_array() || member.type.scalar == Scalar::blob) {
      throw BadInput{fmt::format("where cannot compare {}.{}, which is {}", type.name, member.name,
                                 member.type.text())};
    }
    const std::string wanted = value_for(type, member, condition.value);
    Matches matches;
    if (wanted.empty()) return matches;
    Fields fields;
    const auto offer = [&](std::string_view id, Image image) {
      fields.split(image);
      const std::string quoted_id = by_id ? json_string(id) : "";
      const std::string_view value = by_id ? quoted_id : fields[member.slot];
      if (!value.empty() &&
          holds(compare_values(value, wanted, member.type), condition.comparison)) {
        matches.emplace_back(id, image);
      }
    };
    if (const auto ids =
            condition.comparison == "=" ? candidates(type, member, wanted) : std::nullopt) {
      for (const std::string& id : *ids) {
        if (const MaybeImage image = overlay_.find(type, id)) offer(id, *image);
      }
    } else {
      overlay_.scan(type, offer);
    }
    return matches;
  }

  const Catalog& catalog_;
  Overlay overlay_;
  const Operands& operands_;
  MutateResult& result_;
  UlidSequence fresh_ids_;
  std::size_t offset_ = 0;
};

}  // namespace

MutateResult mutate(Graph& graph, const MutateRequest& request) {
  const std::vector<Query> queries = parse_queries(request.source, request.source_name);
  const Query& query = select_query(queries, request.query_name);
  const Operands operands{query, request.parameters};
  MutateResult result{query.name};

  Write write{graph, request, "mutate"};
  Mutation mutation{write.base(), operands, result};
  try {
    for (const Statement& statement : query.statements) mutation.run(statement);
  } catch (const BadInput& fault) {
    throw Scanner{request.source, request.source_name}.error_at(mutation.offset(), fault.what());
  }
  if (result.affected_nodes + result.affected_edges == 0) {
    write.abandon();
    return result;
  }
  for (const auto& [key, image] : mutation.overlay().edits()) {
    write.put(write.base().catalog().at(type_in_key(key)), id_in_key(key), image);
  }
  result.commit = write.finish();
  return result;
}

}  // namespace omnigraph
