#include "lib/write/schema_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "lib/state/commit_names.hpp"
#include "lib/state/schema_line.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/conversion.hpp"
#include "lib/write/problems.hpp"

namespace omnigraph {

bool has_value(State& state, const Type& type, const Property& property,
               bool (*test)(std::string_view)) {
  Fields fields;
  for (State::Scan scan{state, type}; scan.next();) {
    fields.split(scan.image());
    const std::string_view value = fields[property.slot];
    if (!value.empty() && (test == nullptr || test(value))) return true;
  }
  return false;
}

SchemaPlan plan_on(State& state, std::string_view source, std::string_view name, DropMode mode) {
  const auto is_unused = [&](const Type& type, const Property& property) {
    return !has_value(state, type, property);
  };
  return plan_schema(state.catalog(), source, name, mode, is_unused);
}

void require_supported(const SchemaPlan& plan) {
  const auto step = std::ranges::find(plan.steps, false, &SchemaStep::supported);
  if (step == plan.steps.end()) return;
  Error error{ErrorKind::bad_request, step->text(),
              "nothing was written; 'omnigraph schema plan' lists every step"};
  std::string arguments;
  for (const std::string& argument : plan.rewrite_arguments)
    arguments += " " + shell_word(argument);
  if (!arguments.empty()) {
    error.other_hints.push_back(
        "to change that in the whole history: omnigraph rewrite --out new.omni" + arguments);
  }
  throw Error{error};
}

void require_newest_schema(Reading& tx, const store::Branch& branch) {
  const store::Seq own = tx.commit_at(branch.head).catalog;
  std::optional<std::pair<store::Seq, std::string>> newest;
  for (const store::Branch& other : tx.live_branches()) {
    const store::Seq theirs = tx.commit_at(other.head).catalog;
    if (theirs > (newest ? newest->first : own) && descends(tx, theirs, own))
      newest = {theirs, other.name};
  }
  if (!newest) return;
  throw BranchRefusal{
      ErrorKind::bad_request,
      fmt::format("cannot change the schema of branch '{}': branch '{}' has a newer one",
                  branch.name, newest->second),
      fmt::format("first run 'omnigraph branch merge {} --into {}', or delete that branch",
                  shell_word(newest->second), shell_word(branch.name))};
}

void require_main_alone(Reading& tx) {
  std::vector<std::string> others;
  for (const std::string& name : branch_names(tx)) {
    if (name != main_branch) others.push_back(fmt::format("branch '{}'", name));
  }
  for (const store::TagRow& tag : tx.all_tags())
    others.push_back(fmt::format("tag '{}'", tag.name));
  if (others.empty()) return;
  throw Error{ErrorKind::bad_request,
              "a hard drop needs main to be the only branch, and no tags: there is " +
                  excerpt(joined(others, ", "), 200),
              "delete them first, or leave out --allow-data-loss"};
}

void require_no_rounding(State& state, const Catalog& next) {
  Problems problems;
  for (const Type* old : state.catalog().change_order()) {
    const Type* type = next.find(*old);
    const std::size_t age = old->retypings.size();
    std::set<Slot> at_risk;
    for (std::size_t i = age; type != nullptr && i < type->retypings.size(); ++i) {
      const auto& [slot, successor, from, to] = type->retypings[i];
      const bool stays = slot == successor && type->property_at(slot) != nullptr;
      if (stays && to == Scalar::f64 && (from == Scalar::i64 || from == Scalar::u64))
        at_risk.insert(slot);
    }
    if (at_risk.empty()) continue;
    Fields fields;
    for (State::Scan scan{state, *old}; !problems.full() && scan.next();) {
      fields.split(scan.image());
      for (const Slot slot : at_risk) {
        if (!converted_value(*type, age, slot, fields[slot]))
          problems.add({rounding_fault(*type, scan.id(), slot, fields[slot])});
      }
    }
  }
  problems.throw_if_any();
}

std::optional<std::string> boundary_of(State& state, const Catalog& next, Span span) {
  for (const SchemaStep& step : steps_between(state.catalog(), next, span)) {
    if (step.reshapes) return step.type_name;
  }
  for (const Type* type : state.catalog().change_order()) {
    if (next.find(*type) == nullptr && State::Scan{state, *type}.next()) return type->name;
  }
  return type_that_took_a_name(state.catalog(), next);
}

}  // namespace omnigraph
