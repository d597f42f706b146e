#include "lib/value/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "lib/text/decimal.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "lib/value/number.hpp"

namespace omnigraph {
namespace {

using Form = Token::Form;

constexpr std::string_view blob_prefix = "base64:";

std::optional<std::int64_t> millis_of(Token token, Scalar scalar) {
  if (token.form == Form::string) return parse_instant(token.text);
  std::string digits;
  const bool days = scalar == Scalar::date;
  if (token.form != Form::number ||
      !append_number(digits, token.text, days ? Scalar::i32 : Scalar::i64)) {
    return std::nullopt;
  }
  const std::int64_t millis = std::stoll(digits) * (days ? millis_per_day : 1);
  return in_calendar(millis) ? std::optional{millis} : std::nullopt;
}

bool append_fitting(std::string& out, Token token, Scalar scalar) {
  switch (scalar) {
    case Scalar::blob:
      if (!token.text.starts_with(blob_prefix) ||
          !base64_decode(token.text.substr(blob_prefix.size()), Base64::standard_padded)) {
        return false;
      }
      [[fallthrough]];
    case Scalar::string:
      if (token.form == Form::string) append_json_string(out, token.text);
      return token.form == Form::string;
    case Scalar::boolean:
      if (token.form == Form::boolean) out += token.text;
      return token.form == Form::boolean;
    case Scalar::date:
    case Scalar::datetime: {
      const auto millis = millis_of(token, scalar);
      if (!millis) return false;
      out += '"';
      scalar == Scalar::date ? append_date(out, *millis) : append_instant(out, *millis);
      out += '"';
      return true;
    }
    default:
      return token.form == Form::number &&
             append_number(out, token.text, scalar == Scalar::vector ? Scalar::f32 : scalar);
  }
}

// What a time says beyond its millisecond, or as a Date beyond its day.
bool is_cut(std::string_view written, Scalar scalar) {
  if (written.size() <= 10) return false;
  if (scalar == Scalar::date && parse_instant(written).value_or(0) % millis_per_day != 0)
    return true;
  const std::size_t point = written.find('.');
  if (point == std::string_view::npos) return false;
  const std::string_view fraction =
      written.substr(point + 1, written.find_first_not_of("0123456789", point + 1) - point - 1);
  return fraction.find_first_not_of('0', 3) != std::string_view::npos;
}

bool is_rounded(Token token, std::string_view stored, Scalar scalar) {
  if (scalar == Scalar::date || scalar == Scalar::datetime)
    return token.form == Form::string && is_cut(token.text, scalar);
  return (scalar == Scalar::f32 || scalar == Scalar::f64 || scalar == Scalar::vector) &&
         lost_digits(token.text, stored, scalar);
}

void append_json_scalar(std::string& out, Token token, std::string_view owner,
                        const Property& property) {
  if (token.form > Form::string || (token.form == Form::number && !is_json_number(token.text)))
    throw wrong_value(owner, property, token.describe());
  std::string number;
  if (token.form == Form::string) {
    append_json_string(out, token.text);
  } else if (token.form < Form::number) {
    out += token.text;
  } else if (token.text.find_first_of(".eE") == std::string_view::npos) {
    out += token.text == "-0" ? "0" : token.text;
  } else if (append_number(number, token.text, Scalar::f64)) {
    const std::string_view exact =
        lost_digits(token.text, number, Scalar::f64) ? token.text : std::string_view{number};
    const Decimal decimal = decimal_of(exact);
    if (decimal.point >= std::ssize(decimal.digits)) {
      out += float_as_id(exact);
    } else {
      append_fraction(out, decimal);
    }
  } else {
    throw wrong_value(owner, property, token.describe());
  }
}

std::string_view accepted_forms(Scalar scalar) {
  switch (scalar) {
    case Scalar::boolean:
      return " (true or false)";
    case Scalar::i32:
      return " (a whole number from -2147483648 to 2147483647)";
    case Scalar::i64:
      return " (a whole number of 64 bits)";
    case Scalar::u32:
      return " (a whole number from 0 to 4294967295)";
    case Scalar::u64:
      return " (a whole number from 0 to 18446744073709551615)";
    case Scalar::date:
      return R"( (such as "2026-03-01", in the years 0000 to 9999))";
    case Scalar::datetime:
      return R"( (such as "2026-03-01T08:00:00Z", in the years 0000 to 9999))";
    case Scalar::blob:
      return R"( (such as "base64:aGk="; external URIs are not supported))";
    default:
      return "";
  }
}

}  // namespace

std::string Token::describe() const {
  switch (form) {
    case Form::null:
      return "null";
    case Form::string:
      return "the string " + json_string(excerpt(text));
    case Form::array:
      return "an array";
    case Form::object:
      return "an object";
    default:
      return excerpt(text);
  }
}

BadInput wrong_value(std::string_view owner, const Property& property, std::string_view found) {
  return BadInput{fmt::format("{}.{}: expected {}{}, found {}", owner, property.name,
                              property.type.text(), accepted_forms(property.type.scalar), found)};
}

Precision append_scalar(std::string& out, Token token, std::string_view owner,
                        const Property& property) {
  const ValueType& type = property.type;
  if (token.form == Form::string && !type.words.empty() &&
      !std::ranges::binary_search(type.words, token.text)) {
    throw BadInput{fmt::format("invalid enum value '{}' for {}.{} (expected: {})",
                               excerpt(token.text), owner, property.name,
                               joined(type.words, ", "))};
  }
  if (type.scalar == Scalar::json) {
    append_json_scalar(out, token, owner, property);
    return Precision::exact;
  }
  const std::size_t begin = out.size();
  if (!append_fitting(out, token, type.scalar)) {
    throw wrong_value(owner, property,
                      (type.is_array() ? "an array with " : "") + token.describe());
  }
  return is_rounded(token, std::string_view{out}.substr(begin), type.scalar) ? Precision::rounded
                                                                             : Precision::exact;
}

std::string_view bare_value(std::string_view value, std::string& scratch) {
  if (value.empty()) return "<null>";
  return value.starts_with('"') ? unquote(value, scratch) : value;
}

std::string bare_value(std::string_view value) {
  std::string scratch;
  return std::string{bare_value(value, scratch)};
}

std::string blob_bytes(std::string_view value) {
  std::string scratch;
  return base64_decode(unquote(value, scratch).substr(blob_prefix.size()), Base64::standard_padded)
      .value_or("");
}

}  // namespace omnigraph
