#include "lib/write/constraints.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <utility>

#include "lib/text/json_text.hpp"
#include "lib/text/words.hpp"
#include "lib/value/number.hpp"
#include "lib/value/value.hpp"
#include "store/lookups.hpp"

namespace omnigraph {
namespace {

using Rule = Constraint::Rule;

constexpr std::size_t probe_memory = std::size_t{64} << 20;

std::string_view member_name(const Type& type, Slot slot) {
  if (const Property* property = type.property_at(slot)) return property->name;
  return slot == from_slot ? "src" : "dst";
}

std::string grouped(const std::vector<std::string>& parts) {
  return parts.size() == 1 ? parts[0] : "(" + joined(parts, ", ") + ")";
}

}  // namespace

struct ConstraintCheck::Probe {
  Question question;
  const Type& type;
  std::string_view subject;  ///< A node's id, or the values of an index.
  std::size_t index;         ///< Which end or which index.
  std::uint64_t line;
  std::uint32_t ordinal;
};

ConstraintCheck::ConstraintCheck(const Catalog& catalog, Problems& problems)
    : catalog_{catalog}, problems_{problems}, probes_{probe_memory} {}

ConstraintCheck::~ConstraintCheck() = default;

void ConstraintCheck::check_values(const Type& type, const Fields& fields, std::uint64_t line) {
  if (std::exchange(ruled_type_, &type) != &type) {
    rules_.clear();
    for (const Constraint& constraint : type.constraints) {
      if (constraint.rule < Rule::range) continue;
      rules_.push_back({&constraint, type.slot_of(constraint.names[0]),
                        constraint.rule == Rule::check
                            ? std::make_unique<RE2>(constraint.pattern, RE2::Quiet)
                            : nullptr});
    }
  }
  for (const auto& [constraint, slot, pattern] : rules_) {
    const std::string_view value = fields[slot];
    if (value.empty()) continue;
    std::string fault;
    if (pattern) {
      const std::string_view text = unquote(value, scratch_);
      if (RE2::PartialMatch({text.data(), text.size()}, *pattern)) continue;
      fault = fmt::format("'{}' does not match pattern '{}'", excerpt(text), constraint->pattern);
    } else if (constraint->min && compare_numbers(value, *constraint->min) < 0) {
      fault = fmt::format("{} < min {}", value, *constraint->min);
    } else if (constraint->max && compare_numbers(value, *constraint->max) > 0) {
      fault = fmt::format("{} > max {}", value, *constraint->max);
    } else {
      continue;
    }
    problems_.add({fmt::format("@{} violation on {}.{}: value {}", pattern ? "check" : "range",
                               type.name, constraint->names[0], fault),
                   line, "value_constraint_violation", &type});
  }
}

void ConstraintCheck::ask(Question question, const Type& type, std::string_view subject,
                          std::size_t index) {
  key_.assign(1, static_cast<char>(question));
  append_entity_key(key_, type, subject);
  value_.clear();
  append_varint(value_, index);
  append_varint(value_, line_);
  append_varint(value_, ordinal_);
  probes_.add(key_, value_);
}

void ConstraintCheck::observe(const Change& change, const Fields& before, const Fields& after,
                              std::uint32_t ordinal, std::uint64_t line) {
  const Type& type = *change.type;
  ordinal_ = ordinal;
  line_ = line;
  check_values(type, after, line);
  for (const std::size_t index : type.unique_indexes) {
    if (!index_tuple(scratch_, after, type.indexes[index])) continue;
    if (index_tuple(other_scratch_, before, type.indexes[index]) && other_scratch_ == scratch_)
      continue;
    ask(Question::unique, type, scratch_, index);
  }
  if (type.kind == Kind::node) {
    if (change.op == Op::remove) ask(Question::deleted_node, type, change.id, 0);
    return;
  }
  for (const Slot end : {from_slot, to_slot}) {
    if (after[end].empty() || after[end] == before[end]) continue;
    ask(Question::endpoint, catalog_.at(end == from_slot ? type.from_type : type.to_type),
        unquote(after[end], scratch_), end);
  }
  if (type.cardinality == Cardinality{} || before[from_slot] == after[from_slot]) return;
  for (const std::string_view source : {before[from_slot], after[from_slot]}) {
    if (!source.empty()) ask(Question::cardinality, type, source, from_slot);
  }
}

void ConstraintCheck::finish(store::Database& db, State& base, State& result, store::Seq seq) {
  activity::begin("checking constraints");
  store::LogFetcher log{db};
  std::size_t last_index = 0;
  bool node_exists = false;
  key_.clear();
  for (auto reader = probes_.read(); reader.next();) {
    const bool same_subject = reader.key() == key_;
    if (!same_subject) key_ = reader.key();
    const std::string_view key = std::string_view{key_}.substr(1);
    ByteReader value{reader.value()};
    const Probe probe{static_cast<Question>(key_[0]),
                      catalog_.at(type_in_key(key)),
                      id_in_key(key),
                      value.varint(),
                      value.varint(),
                      static_cast<std::uint32_t>(value.varint())};
    const bool answered = std::exchange(last_index, probe.index) == probe.index && same_subject;

    if (probe.question == Question::endpoint) {
      if (!same_subject) node_exists = result.contains(probe.type, probe.subject);
      if (node_exists) continue;
      const store::LogRecord edge = log.fetch(store::position_of(seq, probe.ordinal));
      report_orphan(catalog_.at(edge.type), edge.id, probe.index, probe.subject, probe.line);
    } else if (probe.question == Question::deleted_node) {
      check_deleted_node(base, result, probe);
    } else if (!answered) {
      probe.question == Question::unique ? check_unique(db, result, probe)
                                         : check_cardinality(result, probe);
    }
  }
}

void ConstraintCheck::report_orphan(const Type& edge, std::string_view id, Slot end,
                                    std::string_view node, std::uint64_t line) {
  std::string message = fmt::format("{} '{}' not found in {}", member_name(edge, end), node,
                                    end == from_slot ? edge.from_name : edge.to_name);
  if (!problems_.are_conflicts()) {
    message += line > 0 ? fmt::format(" (edge {})", edge.name)
                        : fmt::format(" (edge {} '{}')", edge.name, id);
  }
  problems_.add({message, line, "orphan_edge", &edge, std::string{id}});
}

void ConstraintCheck::check_deleted_node(State& base, State& result, const Probe& probe) {
  const std::string node = json_string(probe.subject);
  for (const auto& [edge, end] : catalog_.edges_at(probe.type)) {
    result.holders(*edge, end, node, [&, edge = edge, end = end](std::string_view id, Image) {
      // An edge that this commit pointed here has a probe of its own.
      if (Fields{base.find(*edge, id).value_or("")}[end] == node)
        report_orphan(*edge, id, end, probe.subject, 0);
      return true;
    });
  }
}

void ConstraintCheck::check_unique(store::Database& db, State& result, const Probe& probe) {
  const Type& type = probe.type;
  const std::vector<Slot>& slots = type.indexes[probe.index];
  if (store::positions_with(db, lookup_hash(type.number, slots, probe.subject)).size() < 2) return;
  std::vector<std::string> ids;
  result.holders(type, probe.index, probe.subject, [&](std::string_view id, Image) {
    ids.emplace_back(id);
    return ids.size() < 2;
  });
  if (ids.size() < 2) return;
  const Fields held{probe.subject};
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    names.emplace_back(member_name(type, slots[i]));
    values.push_back(excerpt(bare_value(held[i])));
  }
  problems_.add({fmt::format("@unique violation on {}.{}: value '{}' held by '{}' and '{}'",
                             type.name, grouped(names), grouped(values), ids[0], ids[1]),
                 probe.line, "unique_violation", &type, ids[1]});
}

void ConstraintCheck::check_cardinality(State& result, const Probe& probe) {
  const Type& type = probe.type;
  const std::string source = unquote(probe.subject);
  if (!result.contains(catalog_.at(type.from_type), source)) return;
  const Cardinality& allowed = type.cardinality;
  std::uint64_t count = 0;
  result.holders(type, from_slot, probe.subject,
                 [&](std::string_view, Image) { return ++count < allowed.min || allowed.max; });
  const bool too_many = allowed.max && count > *allowed.max;
  if (!too_many && (count >= allowed.min || (count == 0 && excuse_empty_))) return;
  problems_.add({fmt::format("@card violation on edge {}: source '{}' has {} edges ({} {})",
                             type.name, source, count, too_many ? "max" : "min",
                             too_many ? allowed.max.value_or(0) : allowed.min),
                 probe.line, "cardinality_violation", &type});
}

}  // namespace omnigraph
