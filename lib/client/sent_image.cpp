#include "lib/client/sent_image.hpp"

#include "lib/client/transport.hpp"
#include "lib/text/decimal.hpp"
#include "lib/text/json_text.hpp"
#include "lib/value/json_reader.hpp"

namespace omnigraph {
namespace {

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

}  // namespace

void SentImage::read(std::optional<simdjson::ondemand::value> value, bool edge) {
  present = value.has_value();
  properties.clear();
  if (!value) return;
  simdjson::ondemand::object image = value->get_object();
  for (simdjson::ondemand::field field : image["properties"].get_object()) {
    auto& [name, text] = properties.emplace_back(std::string_view{field.unescaped_key()}, "");
    append_as_sent(text, field.value(), 0);
  }
  if (!edge) return;
  simdjson::ondemand::object endpoints = image["endpoints"];
  ends = {json_string(std::string_view{endpoints["from"]}),
          json_string(std::string_view{endpoints["to"]})};
}

}  // namespace omnigraph
