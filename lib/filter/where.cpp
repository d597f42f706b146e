#include "lib/filter/where.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "lib/text/escapes.hpp"
#include "lib/text/suggestions.hpp"
#include "lib/value/conversion.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph {
namespace {

constexpr std::string_view where_source_name = "--where";

// What `names` remembers of a type from any schema of its graph; null for one that is newer.
const Lineage* lineage_in(const Catalog& names, const Type& type) {
  if (static_cast<std::size_t>(type.number) >= names.lineages().size()) return nullptr;
  // Two branches can each give a number away, and Omnigraph's server tells no ids with its schema.
  const Lineage& lineage = names.lineage(type.number);
  return lineage.id == type.id || lineage.had(type.name) ? &lineage : nullptr;
}

// The history of a property's names, if `lineage` goes as far as that property.
const NameHistory* history_in(const Lineage* lineage, const Property& property) {
  return lineage != nullptr && property.slot < lineage->slots.size()
             ? &lineage->slots[property.slot]
             : nullptr;
}

bool is_converted_since(const Type& now, std::size_t age, Slot slot) {
  return std::ranges::any_of(std::span{now.retypings}.subspan(age),
                             [&](const Retyping& step) { return step.slot == slot; });
}

// A feed would repeat a warning with every poll, and a server has nobody to give it to.
void require_exact(const ValueTest& test) {
  if (test.rounded.empty()) return;
  const auto& [property, nearest, offset] = test.rounded.front();
  throw Misfit{offset, fmt::format("{} holds fewer digits than this; the nearest is {}", property,
                                   excerpt(nearest))};
}

}  // namespace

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

// Throws if a name, or the word of an enum, means nothing in any of the types.
void Where::check(const Expression& expression, const std::vector<const Type*>& types) const {
  for (const Expression& part : expression.parts) check(part, types);
  if (expression.form != Expression::Form::term) return;
  const Term& term = expression.term;
  check_values(term);
  std::optional<Misfit> refusal;
  for (const Type* type : types) {
    for (const std::vector<Candidate>& interpretation : interpretations(*type, term)) {
      const auto referents = vector_of(interpretation, &Candidate::own);
      try {
        std::ignore = ValueTest::of(names_, *type, term, referents, operands_);
        return;
      } catch (const Misfit& fault) {
        refusal = refusal.value_or(fault);
      }
    }
  }
  if (refusal) throw error_for(*refusal, "'omnigraph schema show' gives each property's type");
  throw unknown_name(term, types);
}

void Where::check_values(const Term& term) const {
  for (const Formula* formula : term.all(Formula::Form::constant)) {
    if (formula->constant.syntax == Operand::Syntax::parameter)
      throw error_for({formula->offset, "there are no parameters here"}, "write the value itself");
    if (formula->constant.syntax == Operand::Syntax::null) {
      throw error_for({formula->offset, "a comparison with null never holds"},
                      "write 'is null' or 'is not null'");
    }
  }
}

Error Where::unknown_name(const Term& term, const std::vector<const Type*>& types) const {
  std::vector<std::string> known;
  for (const Type* type : types) {
    for (const Property& property : type->properties) known.push_back(property.name);
  }
  for (const Formula* reference : term.references()) {
    const auto has_it = [&](const Type* type) { return !candidates(*type, *reference).empty(); };
    if (std::ranges::any_of(types, has_it)) continue;
    const Name& name = reference->meanings.back();
    return error_for({name.offset, fmt::format("no selected type has a property '{}'{}",
                                               excerpt(name.text), did_you_mean(name.text, known))},
                     term.may_mean_text(*reference)
                         ? "a string stands in double quotes"
                         : "'omnigraph schema show' lists the properties");
  }
  return error_for({term.left.offset, "no one type has all the properties of this test"},
                   "a test looks at one entity at a time");
}

std::vector<const Property*> Where::properties_named(const Type& type, const Name& name) const {
  const Property* present = type.find_property(name.text);
  if (present != nullptr && namesakes_ == Namesakes::present) return {present};
  const Lineage* lineage = lineage_in(names_, type);
  std::vector<const Property*> found;
  for (const Property& property : type.properties) {
    const NameHistory* history = history_in(lineage, property);
    if (&property == present || (history != nullptr && history->had(name.text)))
      found.push_back(&property);
  }
  std::ranges::sort(found, {}, &Property::slot);
  return found;
}

std::vector<Where::Candidate> Where::candidates(const Type& type, const Formula& reference) const {
  const Name* name = meaning_in(
      type, reference, [&](const Name& one) { return !properties_named(type, one).empty(); });
  if (name == nullptr) return {};
  if (name->side == ImageSide::before && namesakes_ == Namesakes::present) {
    throw error_for({reference.offset, "only a change has old values, and this reads one state"},
                    "leave out 'old.', or ask 'omnigraph diff'");
  }
  if (const auto member = implicit_member(type, *name))
    return {{{*name, *member, {}}, {*name, *member, {}}}};
  const Lineage* lineage = lineage_in(names_, type);
  const Type* now = lineage == nullptr ? nullptr : names_.find(type.number);
  const Property* present_owner = now == nullptr ? nullptr : now->find_property(name->text);
  const std::size_t age = type.retypings.size();
  std::vector<Candidate> found;
  for (const Property* property : properties_named(type, *name)) {
    const Slot slot = property->slot;
    const Property* newer =
        now != nullptr && now->retypings.size() >= age ? now->property_at(slot) : nullptr;
    const NameHistory* history = history_in(lineage, *property);
    const bool gone = history != nullptr && (lineage->dropped || history->dropped);
    found.push_back({{*name, newer != nullptr ? *newer : *property, {}},
                     {*name, *property, {}},
                     !gone && (present_owner == nullptr || present_owner->slot == slot)});
    if (newer == nullptr || !is_converted_since(*now, age, slot)) continue;
    found.back().newest.convert = [now, age, slot](std::string_view value) {
      return converted_value(*now, age, slot, value).value_or(std::string{value});
    };
  }
  return found;
}

// The ways to read a term, each with one candidate for every reference. Where properties have
// shared a name, the first way takes the oldest and the last the newest. None if `type` lacks a
// name.
std::vector<std::vector<Where::Candidate>> Where::interpretations(const Type& type,
                                                                  const Term& term) const {
  std::vector<std::vector<Candidate>> choices;
  std::size_t most = 0;
  for (const Formula* reference : term.references()) {
    if (choices.emplace_back(candidates(type, *reference)).empty()) return {};
    most = std::max(most, choices.back().size());
  }
  std::vector<std::vector<Candidate>> all(most);
  for (std::size_t at = 0; at < most; ++at) {
    for (const std::vector<Candidate>& choice : choices)
      all[at].push_back(choice[std::min(at, choice.size() - 1)]);
  }
  return all;
}

std::vector<ValueTest> Where::tests_for(const Type& type, const Term& term) const {
  std::vector<ValueTest> tests;
  for (const std::vector<Candidate>& interpretation : interpretations(type, term)) {
    const auto test_with = [&](Referent Candidate::* form) {
      auto referents = vector_of(interpretation, form);
      // An enum's word need only be known to one of the selected types.
      for (Referent& referent : referents) referent.property.type.words.clear();
      return ValueTest::of(names_, type, term, referents, operands_);
    };
    if (std::ranges::all_of(interpretation, &Candidate::must_fit)) {
      require_exact(tests.emplace_back(test_with(&Candidate::newest)));
      continue;
    }
    // The property is gone or renamed, so either of its types will do, and neither has to fit.
    for (const auto form : {&Candidate::newest, &Candidate::own}) {
      try {
        tests.push_back(test_with(form));
        break;
      } catch (const Misfit&) {
        continue;
      }
    }
  }
  return tests;
}

Error Where::error_for(const Misfit& fault, std::string hint) const {
  Error error = Scanner{source_, where_source_name}.error_at(fault.offset, fault.what());
  error.hint = std::move(hint);
  return error;
}

}  // namespace omnigraph
