#include "lib/filter/where.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/suggestions.hpp"
#include "lib/value/conversion.hpp"

namespace omnigraph {
namespace {

constexpr std::string_view where_source_name = "--where";

// The history of a property's names, if `lineage` goes as far as that property.
const NameHistory* history_in(const Lineage* lineage, const Property& property) {
  return lineage != nullptr && property.slot < lineage->slots.size()
             ? &lineage->slots[property.slot]
             : nullptr;
}

// An enum's word need only be known to one of the selected types.
Property with_any_word(Property property) {
  property.type.words.clear();
  return property;
}

bool is_converted_since(const Type& now, std::size_t age, Slot slot) {
  return std::ranges::any_of(std::span{now.retypings}.subspan(age),
                             [&](const Retyping& step) { return step.slot == slot; });
}

}  // namespace

const Lineage* lineage_in(const Catalog& names, const Type& type) {
  const auto number = static_cast<std::size_t>(type.number);
  if (number >= names.lineages().size()) return nullptr;
  // Two branches can each give a number away, and Omnigraph's server tells no ids with its schema.
  const Lineage& lineage = names.lineages()[number];
  return lineage.id == type.id || lineage.had(type.name) ? &lineage : nullptr;
}

Where::Where(const Filter& filter, const Catalog& names, Namesakes namesakes)
    : source_{filter.where.value_or("")},
      names_{names.source(), names.lineages()},
      namesakes_{namesakes} {
  Scanner in{source_, where_source_name};
  expression_ = parse_expression(in);
  if (!in.at_end()) throw in.expected("'and', 'or' or the end");

  std::vector<const Type*> types = names_.change_order();
  std::erase_if(types, [&](const Type* type) {
    const auto named = [&](const std::string& name) {
      return lineage_in(names_, *type)->had(name);
    };
    return !filter.admits(type->kind) ||
           (!filter.types.empty() && std::ranges::none_of(filter.types, named));
  });
  check(expression_, types);
  for (const Type* type : types) std::ignore = bind(*type);
}

Condition Where::bind(const Type& type) const try {
  return {expression_, [&](const Term& term) { return tests_for(type, term); }};
} catch (const Misfit& fault) {
  throw error_for(fault,
                  fmt::format("change the comparison, or leave {} out with --type", type.name));
}

// What no single type can tell: that a name, or the word of an enum, means nothing in any.
void Where::check(const Expression& expression, const std::vector<const Type*>& types) const {
  for (const Expression& part : expression.parts) check(part, types);
  if (expression.form != Expression::Form::term) return;
  const Term& term = expression.term;
  if (term.value.syntax == Operand::Syntax::parameter)
    throw error_for({term.value.offset, "--where has no parameters"}, "write the value itself");
  if (term.comparison != Comparison::is_null && term.value.syntax == Operand::Syntax::null) {
    throw error_for({term.value.offset, "a comparison with null never holds"},
                    "write 'is null' or 'is not null'");
  }
  std::optional<Misfit> refusal;
  for (const Type* type : types) {
    if (implicit_member(*type, term)) return;
    for (const Property* property : holders(*type, term)) {
      try {
        std::ignore = ValueTest::of(names_, *type, *property, term, operands_);
        return;
      } catch (const Misfit& fault) {
        refusal = refusal.value_or(fault);
      }
    }
  }
  if (refusal) throw error_for(*refusal, "'omnigraph schema show' gives each property's type");
  std::vector<std::string> known;
  for (const Type* type : types) {
    for (const Property& property : type->properties) known.push_back(property.name);
  }
  throw error_for({term.offset, fmt::format("no selected type has a property '{}'{}",
                                            excerpt(term.name), did_you_mean(term.name, known))},
                  "'omnigraph schema show' lists the properties");
}

std::vector<const Property*> Where::holders(const Type& type, const Term& term) const {
  if (!term.quoted && term.name.starts_with('@')) return {};
  const Property* present = type.find_property(term.name);
  if (present != nullptr && namesakes_ == Namesakes::present) return {present};
  const Lineage* lineage = lineage_in(names_, type);
  std::vector<const Property*> found;
  for (const Property& property : type.properties) {
    const NameHistory* history = history_in(lineage, property);
    if (&property == present || (history != nullptr && history->had(term.name)))
      found.push_back(&property);
  }
  return found;
}

std::vector<ValueTest> Where::tests_for(const Type& type, const Term& term) const {
  if (const auto member = implicit_member(type, term))
    return {ValueTest::of(names_, type, *member, term, operands_)};
  const Lineage* lineage = lineage_in(names_, type);
  const Type* now = lineage == nullptr ? nullptr : names_.find(type.number);
  const std::size_t age = type.retypings.size();
  std::vector<ValueTest> tests;
  for (const Property* property : holders(type, term)) {
    // The comparison was written for the newer of the two types.
    const Slot slot = property->slot;
    const Property* newer =
        now != nullptr && now->retypings.size() >= age ? now->property_at(slot) : nullptr;
    const NameHistory* history = history_in(lineage, *property);
    const Property* heir = now == nullptr ? nullptr : now->find_property(term.name);
    const bool gone = history != nullptr && (lineage->dropped || history->dropped);
    const Property& member = newer != nullptr ? *newer : *property;
    if (!gone && (heir == nullptr || heir->slot == slot)) {
      tests.push_back(exact_test(type, member, term));
    } else if (auto test = test_if_it_fits(type, member, term)) {
      tests.push_back(std::move(*test));
    } else {
      // A property that is gone, or has handed its name on, need not fit. It may once have.
      if (auto older = test_if_it_fits(type, *property, term)) tests.push_back(std::move(*older));
      continue;
    }
    if (newer == nullptr || !is_converted_since(*now, age, slot)) continue;
    tests.back().convert = [now, age, slot](std::string_view value) {
      return converted_value(*now, age, slot, value).value_or(std::string{value});
    };
  }
  return tests;
}

std::optional<ValueTest> Where::test_if_it_fits(const Type& type, const Property& member,
                                                const Term& term) const try {
  return ValueTest::of(names_, type, with_any_word(member), term, operands_);
} catch (const Misfit&) {
  return std::nullopt;
}

// A feed would repeat a warning with every poll, and a server has nobody to give it to.
ValueTest Where::exact_test(const Type& type, const Property& member, const Term& term) const {
  ValueTest test = ValueTest::of(names_, type, with_any_word(member), term, operands_);
  if (test.precision == Precision::exact) return test;
  throw Misfit{term.value.offset,
               fmt::format("{}.{} holds fewer digits than this; the nearest is {}", type.name,
                           member.name, excerpt(test.wanted))};
}

Error Where::error_for(const Misfit& fault, std::string hint) const {
  Error error = Scanner{source_, where_source_name}.error_at(fault.offset, fault.what());
  error.hint = std::move(hint);
  return error;
}

}  // namespace omnigraph
