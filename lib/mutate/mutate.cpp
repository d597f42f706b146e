#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "lib/filter/condition.hpp"
#include "lib/mutate/overlay.hpp"
#include "lib/schema/scanner.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "lib/text/ulid.hpp"
#include "lib/value/entity_key.hpp"
#include "lib/value/ids.hpp"
#include "lib/value/index_hash.hpp"
#include "lib/write/write_path.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph {
namespace {

using Matches = std::vector<std::pair<std::string, std::string>>;  // ids and images
using Equalities = std::map<Slot, std::string_view>;
using Candidates = std::optional<std::set<std::string>>;  // absent if it could be any

// In a set, `from` and `to` are the ends of a new edge even where it has properties of those names.
Property assigned_member(const Type& type, const Name& name, Op op) {
  if (op == Op::insert && type.kind == Kind::edge && !name.quoted &&
      (name.text == "from" || name.text == "to")) {
    return {.name = name.text, .slot = name.text == "from" ? from_slot : to_slot};
  }
  if (const Property* declared = type.find_property(name.text)) return *declared;
  throw Misfit{name.offset,
               implicit_member(type, name)
                   ? fmt::format("an edge's ends cannot be updated; delete the {} edge and insert "
                                 "it again",
                                 type.name)
                   : type.unknown_property(name.text)};
}

Referent present_referent(const Type& type, const Term& term, const Formula& reference) {
  const Name* name = meaning_in(
      type, reference, [&](const Name& one) { return type.find_property(one.text) != nullptr; });
  if (name == nullptr) {
    const Name& unknown = reference.meanings.back();
    throw Misfit{unknown.offset,
                 type.unknown_property(unknown.text) +
                     (term.may_mean_text(reference) ? "; a string stands in double quotes" : "")};
  }
  if (name->side == ImageSide::before)
    throw Misfit{reference.offset, "a mutation matches present values, so leave out 'old.'"};
  const std::optional<Property> member = implicit_member(type, *name);
  return {*name, member ? *member : *type.find_property(name->text), {}};
}

class Mutation {
 public:
  Mutation(State& base, const Operands& operands, MutateResult& result)
      : catalog_{base.catalog()}, overlay_{base}, operands_{operands}, result_{result} {}

  [[nodiscard]] const Overlay& overlay() const { return overlay_; }
  /// Where each value that lost digits stands in the source, by `Type.property`.
  [[nodiscard]] const std::map<std::string, std::vector<std::size_t>>& rounded() const {
    return rounded_;
  }

  /// Throws Misfit, or BadInput for a fault of the statement as a whole.
  void run(const MutationStatement& statement) {
    const Type& type = type_named(statement.type_name);
    const std::map<Slot, std::string> values = assigned(type, statement);
    const auto with_values = [&](Image image) {
      Fields fields{image};
      for (const auto& [slot, value] : values) fields.set(slot, value);
      return fields.packed();
    };
    if (statement.op == Op::insert) {
      insert(type, with_values(""));
      return;
    }
    for (const auto& [id, image] : matching(type, statement.condition)) {
      statement.op == Op::update ? set(type, id, with_values(image)) : remove(type, id);
    }
  }

 private:
  [[nodiscard]] const Type& type_named(const std::string& name) const {
    if (const Type* type = catalog_.find(name)) return *type;
    throw BadInput{fmt::format("unknown type '{}'{}", name, did_you_mean(name, catalog_.names()))};
  }

  std::map<Slot, std::string> assigned(const Type& type, const MutationStatement& statement) {
    std::map<Slot, std::string> values;
    for (const auto& [name, operand] : statement.assignments) {
      const Property member = assigned_member(type, name, statement.op);
      if (statement.op == Op::update && std::ranges::count(type.key, member.slot) > 0) {
        throw Misfit{name.offset, fmt::format("{}.{} is part of the @key, and cannot be updated",
                                              type.name, name.text)};
      }
      Precision precision = Precision::exact;
      std::string value = value_for_member(catalog_, type, member, operand, operands_, precision);
      if (value.empty() && !member.type.nullable)
        throw Misfit{operand.offset, wrong_value(type.name, member, "null").what()};
      if (!values.emplace(member.slot, std::move(value)).second)
        throw Misfit{name.offset, fmt::format("'{}' is set twice", name.text)};
      if (precision == Precision::rounded)
        rounded_[type.name + "." + member.name].push_back(operand.offset);
    }
    return values;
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

  // The only ids that can have these values, where the key or an index knows them.
  Candidates holders_of(const Type& type, const Equalities& values) {
    if (const auto id = values.find(id_slot); id != values.end()) return {{unquote(id->second)}};
    Fields fields;
    for (const auto& [slot, value] : values) fields.set(slot, value);
    std::string tuple;
    if (!type.key.empty() && index_tuple(tuple, fields, type.key)) {
      derive_id(tuple, type, fields);
      return {{tuple}};
    }
    // Zero has two spellings as a float, which an index keeps apart.
    for (const auto& [slot, value] : values) {
      if (value == "0.0" || value == "-0.0") fields.set(slot, {});
    }
    // The unique ones come last, and hold the fewest.
    for (std::size_t index = type.indexes.size(); index-- > 0;) {
      if (!index_tuple(tuple, fields, type.indexes[index])) continue;
      const std::vector<std::string> ids = overlay_.holders(type, index, tuple);
      return std::set<std::string>{ids.begin(), ids.end()};
    }
    return std::nullopt;
  }

  Candidates holders_of_any(const Type& type, Slot slot, const std::vector<BoundFormula>& values) {
    std::set<std::string> all;
    for (const BoundFormula& value : values) {
      if (value.constant.empty()) continue;
      Candidates some = holders_of(type, {{slot, value.constant}});
      if (!some) return std::nullopt;
      all.merge(*some);
    }
    return all;
  }

  Candidates candidates(const Type& type, const Condition::Node& node) {
    if (node.form == Expression::Form::any_of) {
      std::set<std::string> all;
      for (const Condition::Node& part : node.parts) {
        Candidates some = candidates(type, part);
        if (!some) return std::nullopt;
        all.merge(*some);
      }
      return all;
    }
    const bool several = node.form == Expression::Form::all_of;
    Equalities values;
    for (const Condition::Node& part : several ? std::span{node.parts} : std::span{&node, 1}) {
      for (const ValueTest& test : part.tests) {
        const std::optional<Slot> slot = test.plain_slot();
        if (!slot || test.comparison != Comparison::equal) continue;
        if (test.right.size() == 1 && !test.right[0].constant.empty()) {
          values[*slot] = test.right[0].constant;
        } else if (Candidates ids = holders_of_any(type, *slot, test.right)) {
          return ids;
        }
      }
    }
    Candidates ids = holders_of(type, values);
    for (std::size_t i = 0; several && !ids && i < node.parts.size(); ++i) {
      if (node.parts[i].form != Expression::Form::term) ids = candidates(type, node.parts[i]);
    }
    return ids;
  }

  ValueTest test_for(const Type& type, const Term& term) {
    std::vector<Referent> referents;
    for (const Formula* reference : term.references())
      referents.push_back(present_referent(type, term, *reference));
    ValueTest test = ValueTest::of(catalog_, type, term, referents, operands_);
    for (const auto& constant : test.rounded)
      rounded_[constant.property].push_back(constant.offset);
    return test;
  }

  Matches matching(const Type& type, const Expression& expression) {
    Condition condition{expression,
                        [&](const Term& term) { return std::vector{test_for(type, term)}; }};
    Matches matches;
    const auto offer = [&](std::string_view id, Image image) {
      if (condition.holds(id, image)) matches.emplace_back(id, image);
    };
    if (const Candidates ids = candidates(type, condition.root())) {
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
  std::map<std::string, std::vector<std::size_t>> rounded_;
};

}  // namespace

MutateResult mutate(Graph& graph, const MutateRequest& request) {
  const std::vector<MutationQuery> queries = parse_queries(request.source, request.source_name);
  const MutationQuery& query = select_query(queries, request.query_name);
  const Operands operands{query, request.parameters};
  MutateResult result{query.name};

  Writing tx{graph};
  Write write{tx, request, "mutate"};
  Mutation mutation{write.base(), operands, result};
  const auto error_at = [&](std::size_t offset, std::string_view message) {
    return Scanner{request.source, request.source_name}.error_at(offset, message);
  };
  for (const MutationStatement& statement : query.statements) {
    try {
      mutation.run(statement);
    } catch (const Misfit& fault) {
      throw error_at(fault.offset, fault.what());
    } catch (const BadInput& fault) {
      throw error_at(statement.offset, fault.what());
    }
  }
  for (const auto& [property, places] : mutation.rounded()) {
    warn(error_at(places[0], fmt::format("{}: {} rounded to what its type can hold", property,
                                         counted(places.size(), "value")))
             .what());
  }
  if (result.affected_nodes + result.affected_edges == 0) {
    write.abandon();
    return result;
  }
  for (const auto& [key, image] : mutation.overlay().edits()) {
    write.put(write.base().catalog().at(type_in_key(key)), id_in_key(key), image);
  }
  result.commit = write.finish();
  tx.commit();
  return result;
}

}  // namespace omnigraph
