#include "lib/client/sent_change.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/client/transport.hpp"
#include "lib/text/decimal.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/value/json_reader.hpp"

namespace omnigraph {
namespace {

template <class Enum>
Enum one_named(std::string_view word, std::initializer_list<Enum> choices) {
  for (const Enum choice : choices) {
    if (name_of(choice) == word) return choice;
  }
  throw bad_reply(fmt::format("'{}' is no kind or operation", excerpt(word)));
}

// The writers splice values unparsed, so each is checked and made compact here.
void append_as_sent(std::string& out, simdjson::ondemand::value value, std::size_t depth) {
  const Token token = read_token(value);
  if (depth > max_json_depth || (token.form == Token::Form::number && !is_json_number(token.text)))
    throw bad_reply("a value is of no known type");
  const std::size_t begin = out.size() + 1;
  if (token.form == Token::Form::string) {
    append_json_string(out, token.text);
  } else if (token.form == Token::Form::array) {
    out += '[';
    for (const simdjson::ondemand::value item : value.get_array())
      append_as_sent(out += out.size() > begin ? "," : "", item, depth + 1);
    out += ']';
  } else if (token.form == Token::Form::object) {
    out += '{';
    for (simdjson::ondemand::field field : value.get_object()) {
      append_json_string(out += out.size() > begin ? "," : "", field.unescaped_key());
      append_as_sent(out += ':', field.value(), depth + 1);
    }
    out += '}';
  } else if (depth > 0 || token.form != Token::Form::null) {
    out += token.text;
  }
}

void read_image(SentImage& image, std::optional<simdjson::ondemand::value> value, Kind kind) {
  if (!value) throw bad_reply("a change lacks an image");
  simdjson::ondemand::object sent = value->get_object();
  for (simdjson::ondemand::field field : sent["properties"].get_object()) {
    auto& [name, text] = image.properties.emplace_back(std::string_view{field.unescaped_key()}, "");
    append_as_sent(text, field.value(), 0);
  }
  if (kind != Kind::edge) return;
  simdjson::ondemand::object endpoints = sent["endpoints"];
  image.ends = {json_string(std::string_view{endpoints["from"]}),
                json_string(std::string_view{endpoints["to"]})};
}

}  // namespace

void SentChange::read(simdjson::ondemand::object& sent) {
  kind = one_named(std::string_view{sent["kind"]}, {Kind::node, Kind::edge});
  simdjson::ondemand::object type = sent["type"];
  type_id = checked_word(type["id"]);
  type_name = checked_word(type["name"]);
  id = std::string_view{sent["id"]};
  op = one_named(std::string_view{sent["op"]}, {Op::insert, Op::update, Op::remove});
  before.properties.clear();
  after.properties.clear();
  if (op != Op::insert) read_image(before, optional_member(sent, "before"), kind);
  if (op != Op::remove) read_image(after, optional_member(sent, "after"), kind);
}

std::string_view checked_word(std::string_view text) {
  const auto plain = [](char c) {
    return c > ' ' && c <= '~' && c != '"' && c != '\\' && c != ',';
  };
  if (text.empty() || !std::ranges::all_of(text, plain))
    throw bad_reply(fmt::format("'{}' is no name or id", excerpt(text)));
  return text;
}

std::optional<simdjson::ondemand::value> optional_member(simdjson::ondemand::object& object,
                                                         std::string_view name) {
  auto found = object.find_field_unordered(name);
  if (found.error() == simdjson::NO_SUCH_FIELD ||
      std::string_view{found.value().raw_json_token()}.starts_with("null"))
    return std::nullopt;
  return found.value();
}

}  // namespace omnigraph
