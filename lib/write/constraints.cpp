#include "lib/write/constraints.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <utility>

#include "lib/text/decimal.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/entity_key.hpp"
#include "lib/value/ids.hpp"
#include "lib/value/index_hash.hpp"
#include "lib/value/value.hpp"
#include "store/index/holders.hpp"

namespace omnigraph {
namespace {

using Rule = Constraint::Rule;

constexpr std::size_t line_bytes = 5;
// Counting fewer edges again is cheaper than keeping their number.
constexpr std::uint64_t least_saved_degree = 64;

// Of the entities that now hold a value, the one that held it before has the best claim to it.
// If there is none, `keeper` stands.
std::string keeper_of(const CheckedStates& states, const Type& type, std::size_t index,
                      std::string_view tuple, std::string keeper) {
  if (!states.result.may_have_several_holders(type, index, tuple)) return keeper;
  std::string held;
  states.base.holders(type, index, tuple, [&](std::string_view id, Image) {
    const Fields now{states.result.find(type, id).value_or("")};
    const bool still_holds = index_tuple(held, now, type.indexes[index]) && held == tuple;
    if (still_holds) keeper = id;
    return !still_holds;
  });
  return keeper;
}

std::string grouped(const std::vector<std::string>& parts) {
  return parts.size() == 1 ? parts[0] : "(" + joined(parts, ", ") + ")";
}

}  // namespace

void ConstraintCheck::check_values(const Change& change, const Fields& fields, bool new_rules,
                                   std::uint64_t line) {
  const Type& type = *change.type;
  if (std::exchange(ruled_type_, &type) != &type) {
    rules_.clear();
    for (const Constraint& constraint : type.constraints) {
      if (constraint.rule < Rule::range) continue;
      rules_.push_back({&constraint, type.slot_of(constraint.names[0]),
                        constraint.rule == Rule::check
                            ? std::make_shared<RE2>(constraint.pattern, RE2::Quiet)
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
    // A stored entity is on no line, and only a conflict has a key for its id.
    if (new_rules && line == 0 && !problems_.are_conflicts())
      fault += fmt::format(" (id '{}')", excerpt(change.id));
    problems_.add({fmt::format("@{} violation on {}.{}: value {}", pattern ? "check" : "range",
                               type.name, constraint->names[0], fault),
                   line, "value_constraint_violation", &type, std::string{change.id}});
  }
}

// An image that was written under another schema has not had the checks that reading an input
// makes.
void ConstraintCheck::check_shape(const Change& change, const Fields& fields, std::uint64_t line) {
  const Type& type = *change.type;
  const auto report = [&](const std::string& fault) {
    problems_.add({fault, line, "value_constraint_violation", &type, std::string{change.id}});
  };
  for (const Property& property : type.properties) {
    if (property.type.nullable || !fields[property.slot].empty()) continue;
    report(fmt::format("{}.{} is required, and '{}' has no value there", type.name, property.name,
                       excerpt(change.id)));
  }
  if (type.key.empty()) return;
  derive_id(scratch_, type, fields);
  if (scratch_ != change.id) {
    report(fmt::format("the id of {} '{}' would become '{}', and an id cannot change", type.name,
                       excerpt(change.id), excerpt(scratch_)));
  }
}

void ConstraintCheck::ask(Question question, const Type& type, std::string_view subject,
                          const Change& change, std::uint64_t line, std::size_t index, int gain) {
  key_.assign(1, static_cast<char>(question));
  append_entity_key(key_, type, subject);
  value_.clear();
  append_varint(value_, index);
  append_fixed(value_, line, line_bytes);
  value_ += static_cast<char>(gain + 1);
  append_varint(value_, static_cast<std::uint64_t>(change.type->number));
  value_ += change.id;
  probes_.add(key_, value_);
}

void ConstraintCheck::observe(const Change& change, const Fields& before, const Fields& after,
                              const NewRules& rules, std::uint64_t line) {
  const Type& type = *change.type;
  if (change.op != Op::remove && (rules.values || problems_.are_conflicts()))
    check_shape(change, after, line);
  check_values(change, after, rules.values, line);
  for (const std::size_t index : type.unique_indexes) {
    if (!index_tuple(scratch_, after, type.indexes[index])) continue;
    const bool kept =
        index_tuple(other_scratch_, before, type.indexes[index]) && other_scratch_ == scratch_;
    if (!kept || rules.has_index(index)) ask(Question::unique, type, scratch_, change, line, index);
  }
  if (type.kind == Kind::node) {
    if (change.op == Op::remove) ask(Question::deleted_node, type, change.id, change, line, 0);
    return;
  }
  for (const Slot end : {from_slot, to_slot}) {
    if (after[end].empty() || after[end] == before[end]) continue;
    ask(Question::endpoint, catalog_.at(end == from_slot ? type.from_type : type.to_type),
        unquote(after[end], scratch_), change, line, end);
  }
  if (type.cardinality == Cardinality{}) return;
  const auto count = [&](std::string_view source, int gain) {
    if (!source.empty()) ask(Question::cardinality, type, source, change, line, from_slot, gain);
  };
  if (before[from_slot] != after[from_slot]) {
    count(before[from_slot], -1);
    count(after[from_slot], 1);
  } else if (rules.cardinality) {
    count(after[from_slot], 0);
  }
}

void ConstraintCheck::finish(const CheckedStates& states) {
  activity::begin("checking constraints");
  auto reader = probes_.read();
  bool more = reader.next();
  Probe probe;
  // Moves to the next probe of the question in `key_`. They come by index, and then by line.
  const auto next_probe = [&] {
    if (!more || reader.key() != key_) return false;
    ByteReader value{reader.value()};
    probe.index = value.varint();
    probe.line = value.fixed(line_bytes);
    probe.gain = static_cast<int>(value.fixed(1)) - 1;
    probe.type = static_cast<TypeNumber>(value.varint());
    probe.id = value.rest();
    more = reader.next();
    return true;
  };
  while (more) {
    key_ = reader.key();
    const std::string_view key = std::string_view{key_}.substr(1);
    const Type& type = catalog_.at(type_in_key(key));
    const std::string_view subject = id_in_key(key);
    switch (static_cast<Question>(key_[0])) {
      case Question::endpoint:
        for (const bool exists = states.result.contains(type, subject); next_probe();) {
          if (!exists)
            report_orphan(catalog_.at(probe.type), probe.id, probe.index, subject, probe.line);
        }
        break;
      case Question::deleted_node:
        while (next_probe()) check_deleted_node(states, type, subject);
        break;
      case Question::unique:
        for (std::pair<std::size_t, std::string> keeper{SIZE_MAX, ""}; next_probe();) {
          if (keeper.first != probe.index)
            keeper = {probe.index, keeper_of(states, type, probe.index, subject, probe.id)};
          if (probe.id != keeper.second) report_duplicate(type, subject, keeper.second, probe);
        }
        break;
      case Question::cardinality: {
        std::vector<Probe> probes;
        while (next_probe()) probes.push_back(probe);
        check_cardinality(states, type, subject, probes);
      }
    }
  }
}

void ConstraintCheck::report_orphan(const Type& edge, std::string_view id, Slot end,
                                    std::string_view node, std::uint64_t line) {
  std::string message = fmt::format("{} '{}' not found in {}", edge.name_at(end), node,
                                    end == from_slot ? edge.from_name : edge.to_name);
  if (!problems_.are_conflicts()) {
    message += line > 0 ? fmt::format(" (edge {})", edge.name)
                        : fmt::format(" (edge {} '{}')", edge.name, id);
  }
  problems_.add({message, line, "orphan_edge", &edge, std::string{id}});
}

void ConstraintCheck::check_deleted_node(const CheckedStates& states, const Type& type,
                                         std::string_view node) {
  const std::string quoted = json_string(node);
  for (const auto& [edge, end] : catalog_.edges_at(type)) {
    states.result.holders(*edge, end, quoted,
                          [&, edge = edge, end = end](std::string_view id, Image) {
                            // An edge that this commit pointed here has a probe of its own.
                            if (Fields{states.base.find(*edge, id).value_or("")}[end] == quoted)
                              report_orphan(*edge, id, end, node, 0);
                            return true;
                          });
  }
}

void ConstraintCheck::report_duplicate(const Type& type, std::string_view tuple,
                                       const std::string& keeper, const Probe& probe) {
  const std::vector<Slot>& slots = type.indexes[probe.index];
  const Fields held{tuple};
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    names.push_back(type.name_at(slots[i]));
    values.push_back(excerpt(bare_value(held[i])));
  }
  problems_.add({fmt::format("@unique violation on {}.{}: value '{}' held by '{}' and '{}'",
                             type.name, grouped(names), grouped(values), keeper, probe.id),
                 probe.line, "unique_violation", &type, probe.id});
}

void ConstraintCheck::check_cardinality(const CheckedStates& states, const Type& type,
                                        std::string_view subject,
                                        const std::vector<Probe>& probes) {
  const Cardinality& allowed = type.cardinality;
  // Every commit that changes a source's edges comes here, which keeps a saved number true.
  const auto& [base, result, db, commit, overwrites] = states;
  const auto saved =
      db != nullptr ? store::saved_degree(*db, *commit, type.number, subject) : std::nullopt;
  std::uint64_t count = saved.value_or(0);
  std::uint64_t candidates = 0;
  if (saved) {
    for (const Probe& probe : probes) count += static_cast<std::uint64_t>(probe.gain);
  } else {
    candidates = result.holders(type, from_slot, subject, [&](std::string_view, Image) {
      return ++count < allowed.min || allowed.max;
    });
  }
  const bool counted_all = allowed.max || count < allowed.min;
  if (db != nullptr && (saved || (counted_all && candidates >= least_saved_degree))) {
    store::save_degree(*db, *commit, type.number, subject, count);
  }

  const std::string source = unquote(subject);
  const std::uint64_t excess = allowed.max && count > *allowed.max ? count - *allowed.max : 0;
  if (excess == 0 && (count >= allowed.min || (count == 0 && overwrites))) return;
  if (!result.contains(catalog_.at(type.from_type), source)) return;
  Problem problem{fmt::format("@card violation on edge {}: source '{}' has {} edges ({} {})",
                              type.name, source, count, excess > 0 ? "max" : "min",
                              excess > 0 ? allowed.max.value_or(0) : allowed.min),
                  probes.front().line, "cardinality_violation", &type};
  // In an input, the last edges that came are to blame, or all of them if they are too few.
  std::uint64_t blamed = 0;
  for (auto probe = probes.rbegin(); probe != probes.rend() && (excess == 0 || blamed < excess);
       ++probe) {
    if (probe->gain <= 0 || probe->line == 0) continue;
    problem.line = probe->line;
    problem.id = probe->id;
    problems_.add(problem);
    ++blamed;
  }
  if (blamed == 0) problems_.add(problem);
}

void require_data_fits(State& state, const Catalog& next) {
  Problems problems;
  ConstraintCheck check{next, problems};
  for (const Type* type : next.change_order()) {
    const Type* old = state.catalog().find(*type);
    const NewRules rules = old != nullptr ? NewRules{*old, *type} : NewRules{};
    if (!rules.any()) continue;
    for (State::Scan scan{state, *type}; scan.next();) {
      const Image image = scan.image();
      const Fields fields{image};
      check.observe({type, Op::update, scan.id(), image, image}, fields, fields, rules, 0);
    }
  }
  check.finish({state, state});
  problems.throw_if_any();
}

}  // namespace omnigraph
