#include "lib/value/json_reader.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"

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

namespace {

/// Writes any JSON value in its one spelling: compact, with the keys of each object sorted.
struct JsonSpeller {
  std::string_view owner;
  const Property& property;

  void append(std::string& out, json::value value, Token token, std::size_t depth) {
    if (token.form < Form::array) {
      append_scalar(out, token, owner, property);
    } else if (depth == max_json_depth) {
      throw wrong_value(owner, property,
                        fmt::format("a value of more than {} levels", max_json_depth));
    } else if (token.form == Form::object) {
      append_object(out, value.get_object(), depth);
    } else {
      out += '[';
      const std::size_t begin = out.size();
      for (const json::value item : value.get_array()) {
        if (out.size() > begin) out += ',';
        append(out, item, read_token(item), depth + 1);
      }
      out += ']';
    }
  }

  void append_object(std::string& out, json::object object, std::size_t depth) {
    std::vector<std::pair<std::string_view, std::string>> members;
    for (json::field field : object) {
      std::string& text = members.emplace_back(std::string_view{field.unescaped_key()}, "").second;
      append(text, field.value(), read_token(field.value()), depth + 1);
    }
    std::ranges::sort(members);
    out += '{';
    for (std::size_t i = 0; i < members.size(); ++i) {
      const auto& [key, text] = members[i];
      if (i > 0 && key == members[i - 1].first) {
        throw wrong_value(owner, property,
                          fmt::format("an object with the key '{}' twice", excerpt(key)));
      }
      append_json_string(out += i > 0 ? "," : "", key);
      out.append(":").append(text);
    }
    out += '}';
  }
};

}  // namespace

Precision read_value(std::string& out, json::value value, std::string_view owner,
                     const Property& property) {
  const Token token = read_token(value);
  if (token.form == Form::null) return Precision::exact;
  if (property.type.scalar == Scalar::json) {
    JsonSpeller{owner, property}.append(out, value, token, 0);
    return Precision::exact;
  }
  if (!property.type.is_array()) return append_scalar(out, token, owner, property);
  if (token.form != Form::array) throw wrong_value(owner, property, token.describe());
  std::size_t count = 0;
  Precision precision = Precision::exact;
  out += '[';
  for (const json::value item : value.get_array()) {
    if (count++ > 0) out += ',';
    precision = std::max(precision, append_scalar(out, read_token(item), owner, property));
  }
  out += ']';
  if (property.type.scalar == Scalar::vector && count != property.type.dimensions) {
    throw wrong_value(owner, property, fmt::format("{} numbers", count));
  }
  return precision;
}

std::string_view raw_json(json::value value) {
  return simdjson::to_json_string(value);
}

Precision append_canonical(std::string& out, std::string_view text, std::string_view owner,
                           const Property& property) {
  thread_local json::parser parser;
  // Inside an array, a scalar is read as it is in a line.
  const simdjson::padded_string padded{fmt::format("[{}]", text)};
  try {
    json::document document = parser.iterate(padded);
    std::size_t count = 0;
    Precision precision = Precision::exact;
    for (const json::value item : document.get_array()) {
      if (++count == 1) precision = read_value(out, item, owner, property);
    }
    if (count == 1 && document.current_location().error() != simdjson::SUCCESS) return precision;
  } catch (const simdjson::simdjson_error&) {  // NOLINT(bugprone-empty-catch): as for extra text.
  }
  throw wrong_value(owner, property, excerpt(text));
}

std::string canonical_value(std::string_view text, std::string_view owner,
                            const Property& property) {
  std::string out;
  append_canonical(out, text, owner, property);
  return out;
}

}  // namespace omnigraph
