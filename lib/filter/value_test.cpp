#include "lib/filter/value_test.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/value/ids.hpp"

namespace omnigraph {
namespace {

// For a constant that is only a part of a value, and so is never read as an id.
constexpr Slot no_slot = id_slot - 1;

bool is_any_json(const ValueType& type) {
  return type.scalar == Scalar::json && !type.list;
}

bool may_be_number(const ValueType& type) {
  return type.is_one_number() || is_any_json(type);
}

bool is_text(const ValueType& type) {
  return type.scalar == Scalar::string && !type.list;
}

ValueType item_type_of(ValueType type) {
  if (type.scalar == Scalar::vector) return {.scalar = Scalar::f32};
  type.list = false;
  return type;
}

bool is_constant(const Formula& formula) {
  return formula.form == Formula::Form::constant;
}

bool is_computed(const Formula& formula) {
  return !is_constant(formula) && formula.form != Formula::Form::reference;
}

class TermBinder {
 public:
  TermBinder(const Catalog& catalog, const Type& type, const Term& term,
             const std::vector<Referent>& referents, const Operands& operands)
      : catalog_{catalog}, type_{type}, term_{term}, referents_{referents}, operands_{operands} {}

  ValueTest bind() && {
    test_.comparison = term_.comparison;
    if (term_.comparison == Comparison::is_null) {
      test_.left = bound(term_.left);
      test_.by_arithmetic = is_computed(term_.left);
    } else if (term_.comparison == Comparison::matches) {
      bind_pattern();
    } else if (term_.comparison == Comparison::contains) {
      bind_contains();
    } else {
      bind_comparison();
    }
    return std::move(test_);
  }

 private:
  [[nodiscard]] std::string described(const BoundFormula& value) const {
    if (!value.referent) return "a number";
    return fmt::format("{}.{}, which is {}", type_.name, value.referent->property.name,
                       value.referent->property.type.text());
  }

  BoundFormula bound_reference() {
    BoundFormula value{.form = Formula::Form::reference,
                       .referent = std::make_shared<Referent>(referents_.at(next_++))};
    value.type = value.referent->property.type;
    const Name& name = value.referent->name;
    if (name.path.empty() || is_any_json(value.type)) return value;
    const std::string& step = name.path[0];
    if (!value.type.is_array() || name.path.size() > 1 ||
        step.find_first_not_of("0123456789") != std::string::npos) {
      throw Misfit{name.offset, fmt::format("there is no '{}' inside {}", excerpt(name.path.back()),
                                            described(value))};
    }
    value.type = item_type_of(value.type);
    return value;
  }

  BoundFormula bound(const Formula& formula) {
    if (formula.form == Formula::Form::reference) return bound_reference();
    BoundFormula value{formula.form, {.scalar = Scalar::f64}, {}, {}, formula.operators, {}};
    if (is_constant(formula)) value.constant = number_in(formula.constant);
    value.parts.reserve(formula.parts.size());
    for (const Formula& part : formula.parts) value.parts.push_back(bound_number(part));
    return value;
  }

  BoundFormula bound_number(const Formula& formula) {
    BoundFormula value = bound(formula);
    if (may_be_number(value.type)) return value;
    throw Misfit{formula.offset, "expected a number, found " + described(value)};
  }

  [[nodiscard]] std::string number_in(const Operand& operand) const {
    using enum Operand::Syntax;
    if (operand.syntax == integer || operand.syntax == decimal) return operand.text;
    if (operand.syntax == parameter || operand.syntax == null) {
      Precision precision = Precision::exact;
      const Property number{.name = "a number", .type = {.scalar = Scalar::json}};
      return value_for_member(catalog_, type_, number, operand, operands_, precision);
    }
    throw Misfit{operand.offset,
                 fmt::format("expected a number, found {}{}",
                             operand.syntax == now ? "now()" : excerpt(operand.text),
                             operand.syntax == string
                                 ? fmt::format("; for a property, write new.{0} or old.{0}",
                                               excerpt(operand.text))
                                 : "")};
  }

  // The constant is rounded as the stored values were, which is how the two can be equal.
  BoundFormula constant_as(const Operand& operand, Property member, const ValueType& type) {
    member.type = type;
    Precision precision = Precision::exact;
    BoundFormula value{
        .type = type,
        .constant = value_for_member(catalog_, type_, member, operand, operands_, precision)};
    if (precision == Precision::rounded)
      test_.rounded.push_back({type_.name + "." + member.name, value.constant, operand.offset});
    return value;
  }

  BoundFormula constant_beside(const Formula& constant, const BoundFormula& other) {
    if (other.type.is_array() || other.type.scalar == Scalar::blob)
      throw Misfit{term_.left.offset, "where cannot compare " + described(other)};
    return constant_as(constant.constant, other.referent->property, other.type);
  }

  void bind_comparison() {
    const Formula& first = term_.right.front();
    test_.by_arithmetic = is_computed(term_.left) || is_computed(first);
    if (test_.by_arithmetic) {
      test_.left = bound_number(term_.left);
      for (const Formula& value : term_.right) test_.right.push_back(bound_number(value));
      return;
    }
    if (is_constant(term_.left)) {
      test_.right.push_back(bound_reference());
      test_.left = constant_beside(term_.left, test_.right[0]);
    } else {
      test_.left = bound_reference();
      for (const Formula& value : term_.right)
        test_.right.push_back(is_constant(value) ? constant_beside(value, test_.left)
                                                 : bound_reference());
    }
    choose_order(test_.left.type, test_.right[0].type);
  }

  void choose_order(const ValueType& left, const ValueType& right) {
    const bool ordered =
        term_.comparison != Comparison::equal && term_.comparison != Comparison::unequal;
    if (left.scalar == right.scalar && left.list == right.list) {
      if (ordered && (left.is_array() || left.scalar == Scalar::blob))
        throw Misfit{term_.left.offset, "only = and != compare " + described(test_.left)};
      test_.scalar = left.list ? Scalar::json : left.scalar;
    } else if (may_be_number(left) && may_be_number(right)) {
      test_.by_arithmetic = true;
    } else if (is_any_json(left) || is_any_json(right)) {
      test_.scalar = Scalar::json;
    } else {
      throw Misfit{term_.left.offset,
                   fmt::format("cannot compare {}, with {}", described(test_.left),
                               described(test_.right[0]))};
    }
  }

  void bind_contains() {
    test_.left = bound(term_.left);
    const ValueType& whole = test_.left.type;
    if (!whole.list && !is_text(whole) && !is_any_json(whole)) {
      throw Misfit{term_.left.offset,
                   "'contains' looks into text, a list or Json, and not " + described(test_.left)};
    }
    const ValueType part = whole.list ? item_type_of(whole) : ValueType{.scalar = whole.scalar};
    const Formula& wanted = term_.right.front();
    if (is_constant(wanted)) {
      test_.right.push_back(constant_as(
          wanted.constant, {.name = test_.left.referent->property.name, .slot = no_slot}, part));
      return;
    }
    const BoundFormula& found = test_.right.emplace_back(bound(wanted));
    const bool fits = is_any_json(part) || is_any_json(found.type) ||
                      (found.type.scalar == part.scalar && !found.type.list);
    if (!found.referent || !fits) {
      throw Misfit{wanted.offset,
                   fmt::format("{}, cannot contain {}", described(test_.left), described(found))};
    }
  }

  void bind_pattern() {
    test_.left = bound(term_.left);
    if (!is_text(test_.left.type) && !is_any_json(test_.left.type))
      throw Misfit{term_.left.offset, "'matches' takes text, and not " + described(test_.left)};
    const Operand& written = term_.right.front().constant;
    const std::string text =
        constant_as(written, {.name = test_.left.referent->property.name, .slot = no_slot}, {})
            .constant;
    if (text.empty()) throw Misfit{written.offset, "the pattern is null"};
    test_.pattern = std::make_shared<RE2>(unquote(text), RE2::Quiet);
    if (!test_.pattern->ok())
      throw Misfit{written.offset, "this is no pattern: " + excerpt(test_.pattern->error())};
  }

  const Catalog& catalog_;
  const Type& type_;
  const Term& term_;
  const std::vector<Referent>& referents_;
  const Operands& operands_;
  std::size_t next_ = 0;  ///< Of `referents_`.
  ValueTest test_;
};

}  // namespace

std::optional<Property> implicit_member(const Type& type, const Name& name) {
  const std::string& text = name.text;
  if (name.quoted) return std::nullopt;
  if (text == "@id") return Property{.name = text, .slot = id_slot};
  if (type.kind != Kind::edge || (!text.starts_with('@') && type.find_property(text) != nullptr))
    return std::nullopt;
  if (text == "from" || text == "@src") return Property{.name = text, .slot = from_slot};
  if (text == "to" || text == "@dst") return Property{.name = text, .slot = to_slot};
  return std::nullopt;
}

const Name* meaning_in(const Type& type, const Formula& reference,
                       const std::function<bool(const Name&)>& is_known) {
  const auto found = std::ranges::find_if(reference.meanings, [&](const Name& name) {
    return implicit_member(type, name) ||
           ((name.quoted || !name.text.starts_with('@')) && is_known(name));
  });
  return found == reference.meanings.end() ? nullptr : &*found;
}

std::string value_for_member(const Catalog& catalog, const Type& type, const Property& member,
                             const Operand& operand, const Operands& operands,
                             Precision& precision) try {
  const bool an_end = type.kind == Kind::edge && member.slot <= to_slot;
  if (!an_end && member.slot != id_slot)
    return operands.value_of(operand, type.name, member, precision);
  const Type* owner =
      an_end ? catalog.find(member.slot == from_slot ? type.from_type : type.to_type) : &type;
  // `@id` goes to every type, so a list must do for those with a plain id too.
  const bool spelled_out =
      operand.syntax == Operand::Syntax::integer || operand.syntax == Operand::Syntax::list;
  const std::string id = spelled_out ? json_string(operand.text)
                                     : operands.value_of(operand, type.name, member, precision);
  return owner == nullptr || id.empty() ? id : json_string(canonical_id(*owner, unquote(id)));
} catch (const BadInput& fault) {
  throw Misfit{operand.offset, fault.what()};
}

ValueTest ValueTest::of(const Catalog& catalog, const Type& type, const Term& term,
                        const std::vector<Referent>& referents, const Operands& operands) {
  return TermBinder{catalog, type, term, referents, operands}.bind();
}

std::optional<Slot> ValueTest::plain_slot() const {
  if (!left.referent || !left.referent->name.path.empty() || by_arithmetic || right.empty() ||
      right[0].referent) {
    return std::nullopt;
  }
  return left.referent->property.slot;
}

}  // namespace omnigraph
