#include "lib/value/json_reader.hpp"

#include <fmt/core.h>

#include "lib/text/words.hpp"

namespace omnigraph {

namespace json = simdjson::ondemand;
using Form = Token::Form;

Token read_token(json::value value) {
  json::json_type type{};
  if (value.type().get(type) != simdjson::SUCCESS) {
    const std::string_view word = trimmed(value.raw_json_token());
    // As a number that fits no type, it gets an error that names its property.
    if (word == "NaN" || word == "Infinity") return {Form::number, word};
    throw simdjson::simdjson_error{simdjson::TAPE_ERROR};
  }
  if (type == json::json_type::string) return {Form::string, value.get_string()};
  if (type == json::json_type::array) return {Form::array, {}};
  if (type == json::json_type::object) return {Form::object, {}};
  // Numbers stay text, so that no digit is lost before their type is known.
  const std::string_view text = trimmed(value.raw_json_token());
  if (type == json::json_type::number) return {Form::number, text};
  if (text == "null") return {Form::null, text};
  if (text == "true" || text == "false") return {Form::boolean, text};
  throw simdjson::simdjson_error{simdjson::TAPE_ERROR};
}

void read_value(std::string& out, json::value value, std::string_view owner,
                const Property& property) {
  const Token token = read_token(value);
  if (token.form == Form::null) return;
  if (!property.type.is_array()) {
    append_scalar(out, token, owner, property);
    return;
  }
  if (token.form != Form::array) throw wrong_value(owner, property, token.describe());
  std::size_t count = 0;
  out += '[';
  for (const json::value item : value.get_array()) {
    if (count++ > 0) out += ',';
    append_scalar(out, read_token(item), owner, property);
  }
  out += ']';
  if (property.type.scalar == Scalar::vector && count != property.type.dimensions) {
    throw wrong_value(owner, property, fmt::format("{} numbers", count));
  }
}

std::string_view raw_json(json::value value) {
  return simdjson::to_json_string(value);
}

std::string canonical_value(std::string_view text, std::string_view owner,
                            const Property& property) {
  thread_local json::parser parser;
  // Inside an array, a scalar is read as it is in a line.
  const simdjson::padded_string padded{fmt::format("[{}]", text)};
  std::string out;
  try {
    json::document document = parser.iterate(padded);
    read_value(out, document.at(0), owner, property);
  } catch (const simdjson::simdjson_error&) {
    throw wrong_value(owner, property, excerpt(text));
  }
  return out;
}

}  // namespace omnigraph
