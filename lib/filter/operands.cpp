#include "lib/filter/operands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/escapes.hpp"
#include "lib/text/json.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "lib/value/json_reader.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

using Syntax = Operand::Syntax;

bool is_time(Scalar scalar) {
  return scalar == Scalar::date || scalar == Scalar::datetime;
}
bool is_float(Scalar scalar) {
  return scalar == Scalar::f32 || scalar == Scalar::f64 || scalar == Scalar::vector;
}

// A query is stricter than a load: a plain string is no Date, and a float no integer.
bool literal_suits(Syntax syntax, const ValueType& type) {
  if (type.scalar == Scalar::json) return true;
  switch (syntax) {
    case Syntax::object:
      return false;
    case Syntax::integer:
      return type.is_integer() || is_float(type.scalar);
    case Syntax::decimal:
      return is_float(type.scalar);
    case Syntax::date:
      return type.scalar == Scalar::date;
    case Syntax::datetime:
    case Syntax::now:
      return type.scalar == Scalar::datetime;
    default:
      return !is_time(type.scalar);
  }
}

bool parameter_suits(const ValueType& parameter, const ValueType& property) {
  if (property.scalar == Scalar::json) return true;
  return parameter.is_array() == property.is_array() &&
         (parameter.scalar == property.scalar ||
          (parameter.is_integer() && property.is_integer()) ||
          ((parameter.is_integer() || is_float(parameter.scalar)) && is_float(property.scalar)) ||
          (parameter.scalar == Scalar::string && property.scalar == Scalar::blob));
}

std::string stored_form(std::string_view json, std::string_view owner, const Property& property,
                        Precision& precision) {
  std::string value;
  precision = std::max(precision, append_canonical(value, json, owner, property));
  return value;
}

std::map<std::string, std::string> split_object(std::string_view text) {
  text = without_mark(text);
  if (!trimmed(text).starts_with('{') || !is_strict_json(text)) {
    throw Error{ErrorKind::bad_request, "the parameters are not a JSON object, or have a key twice",
                R"(pass one JSON object in UTF-8, such as {"sku": "bolt"})"};
  }
  // The members stay text, so that no digit is lost before their type is known.
  std::map<std::string, std::string> members;
  simdjson::ondemand::parser parser;
  const simdjson::padded_string padded{text};
  simdjson::ondemand::document document = parser.iterate(padded);
  for (simdjson::ondemand::field field : document.get_object()) {
    const std::string name{std::string_view{field.unescaped_key()}};
    members[name] = trimmed(raw_json(field.value()));
  }
  return members;
}

}  // namespace

Operands::Operands(const MutationQuery& query, std::string_view parameters)
    : query_{query},
      given_{split_object(parameters)},
      now_{json_string(instant_text(now_micros() / 1000))} {
  for (const Property& parameter : query.parameters) declared_[parameter.name] = &parameter;
}

std::string Operands::value_of(const Operand& operand, std::string_view owner,
                               const Property& property, Precision& precision) const {
  if (operand.syntax == Syntax::null) return {};
  if (operand.syntax == Syntax::parameter)
    return parameter_for(operand.text, owner, property, precision);
  const auto suits = [&](Syntax syntax) { return literal_suits(syntax, property.type); };
  if (!(operand.syntax == Syntax::list ? std::ranges::all_of(operand.item_syntaxes, suits)
                                       : suits(operand.syntax))) {
    const bool wants_wrapper = is_time(property.type.scalar) && operand.syntax != Syntax::now;
    throw BadInput{fmt::format(
        "{}.{}: expected {}{}, found {}", owner, property.name, property.type.text(),
        wants_wrapper
            ? fmt::format(R"(, written as {}("..."))", lowered(name_of(property.type.scalar)))
            : "",
        operand.syntax == Syntax::now ? "now()" : excerpt(operand.text))};
  }
  return stored_form(operand.syntax == Syntax::now ? now_ : operand.text, owner, property,
                     precision);
}

std::string Operands::parameter_for(const std::string& name, std::string_view owner,
                                    const Property& property, Precision& precision) const {
  const auto declared = declared_.find(name);
  if (declared == declared_.end() && !query_.bare) {
    throw BadInput{fmt::format("${} is not declared by query {}", name, query_.name)};
  }
  Property parameter = query_.bare ? property : *declared->second;
  parameter.name = "$" + name;
  const ValueType& type = parameter.type;
  if (!parameter_suits(type, property.type)) {
    throw wrong_value(owner, property, fmt::format("${}, which is {}", name, type.text()));
  }
  const auto given = given_.find(name);
  if (given == given_.end() && (query_.bare || !type.nullable)) {
    throw BadInput{fmt::format("parameter ${} has no value; pass it in --params", name)};
  }
  std::string json = given == given_.end() ? "null" : given->second;
  if (json == "null") {
    if (!type.nullable) throw wrong_value(query_.name, parameter, "null");
    return {};
  }
  // Large integers travel as strings, since many JSON writers round them.
  if (type.is_integer() && json.find_first_not_of("\"-0123456789[], \t\r\n") == std::string::npos &&
      (type.list ? json.starts_with('[') : json.find_first_of("[],") == std::string::npos)) {
    std::erase(json, '"');
  }
  if (is_time(type.scalar) && json.find_first_not_of("[ \t\r\n") != json.find_first_of("\"]")) {
    throw wrong_value(query_.name, parameter, excerpt(json));
  }
  return stored_form(stored_form(json, query_.name, parameter, precision), owner, property,
                     precision);
}

}  // namespace omnigraph
