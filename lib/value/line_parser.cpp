#include "lib/value/line_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "lib/io/input.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "lib/value/ids.hpp"
#include "lib/value/json_reader.hpp"
#include "lib/value/number.hpp"

namespace omnigraph {
namespace {

namespace json = simdjson::ondemand;
using Form = Token::Form;

static_assert(LineBlock::padding >= simdjson::SIMDJSON_PADDING);

enum Member : std::uint8_t {
  type_member,
  edge_member,
  id_member,
  from_member,
  to_member,
  data_member
};
constexpr std::array<std::string_view, 6> member_names{"type", "edge", "id", "from", "to", "data"};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw BadInput{fmt::format(format, std::forward<Args>(args)...)};
}

[[noreturn]] void fail_as_text(std::string_view line, simdjson::error_code code) {
  constexpr const char* not_utf8 = "the text is not UTF-8; save the file as UTF-8";
  constexpr const char* unended =
      "the JSON object does not end on this line: it is cut off, or spread over several lines (jq "
      "-c . puts each on one)";
  if (line.find('\0') != std::string_view::npos) throw BadFile{not_utf8};
  if (!is_utf8(line)) throw BadInput{not_utf8};
  if (line.starts_with('[')) {
    throw BadFile{"expected one JSON object per line, found a JSON array; jq -c '.[]' converts it"};
  }
  if (line == "{") throw BadFile{unended};
  if (line.ends_with("},")) fail("a comma follows the object; lines have no separator");
  if (!line.starts_with('{')) fail("expected one JSON object per line, found '{}'", excerpt(line));
  if (!line.ends_with('}')) throw BadInput{unended};
  if (code == simdjson::UNESCAPED_CHARS)
    fail("invalid JSON: a string holds a raw tab or control character");
  if (code == simdjson::STRING_ERROR) fail("invalid JSON: a string holds a bad escape");
  fail("invalid JSON: check the quotes, commas and brackets of '{}'", excerpt(line));
}

// A mark may stand on any line, since files get concatenated.
std::string_view bare_line(std::string_view line) {
  return trimmed(without_mark(line));
}

}  // namespace

class LineParser::Impl {
 public:
  explicit Impl(const Catalog& catalog) : catalog_{catalog} {
    for (const Type* type : catalog.change_order()) {
      if (type->kind == Kind::edge) edges_by_lowered_name_.emplace(lowered(type->name), type);
    }
  }

  const EntityLine& parse(std::string_view line) {
    identifying_ = false;
    read_line(line);
    finish(*entity_.type);
    return entity_;
  }

  const EntityLine& identify(std::string_view line) {
    identifying_ = true;
    try {
      read_line(line);
      gather_fields();
      const Type& type = *entity_.type;
      if (!present_[id_member]) entity_.id = data_id_.value_or("");
      if (!type.key.empty() &&
          std::ranges::none_of(type.key, [&](Slot slot) { return fields_[slot].empty(); })) {
        derive_id(entity_.id, type, fields_);
      }
    } catch (const BadInput&) {
      entity_.id.clear();
    }
    return entity_;
  }

 private:
  struct Place {
    Slot slot;
    std::size_t begin;
    std::size_t end;
  };

  void read_line(std::string_view line) {
    present_ = {};
    entity_.rounded.clear();
    values_.clear();
    places_.clear();
    data_id_.reset();
    entity_.type = nullptr;
    json::document document =
        parser_.iterate(line.data(), line.size(), line.size() + LineBlock::padding);
    const bool data_unread = read_members(document.get_object());
    if (document.current_location().error() == simdjson::SUCCESS) {
      fail("text follows the JSON object; put one object on each line");
    }
    if (entity_.type == nullptr) fail(R"(expected "type" for a node or "edge" for an edge)");
    if (data_unread) read_data_again(document);
  }

  // Returns true if "data" came before the type that gives it meaning.
  bool read_members(json::object object) {
    bool data_unread = false;
    for (json::field field : object) {
      const std::string_view key = field.unescaped_key();
      const auto member =
          static_cast<std::size_t>(std::ranges::find(member_names, key) - member_names.begin());
      if (member == member_names.size()) {
        if (identifying_) continue;
        fail(
            R"(unknown field "{}"; expected type, edge, id, from, to, and properties inside "data")",
            excerpt(key));
      }
      if (std::exchange(present_.at(member), true)) fail(R"("{}" is given twice)", key);
      if (member != data_member) {
        read_envelope(member, read_token(field.value()));
      } else if (entity_.type != nullptr) {
        read_data(field.value());
      } else {
        data_unread = true;
      }
    }
    return data_unread;
  }

  void read_data_again(json::document& document) {
    document.rewind();
    for (json::field field : document.get_object()) {
      if (std::string_view{field.unescaped_key()} == "data") read_data(field.value());
    }
  }

  void read_envelope(std::size_t member, Token token) {
    std::string digits;
    if (member >= from_member && token.form == Form::number &&
        (append_number(digits, token.text, Scalar::i64) ||
         append_number(digits, token.text, Scalar::u64))) {
      token = {Form::string, digits};
    }
    if (token.form != Form::string) {
      fail(R"("{}" must be a string, found {})", member_names.at(member), token.describe());
    }
    if (member == id_member) {
      entity_.id = token.text;
    } else if (member >= from_member) {
      const std::size_t begin = values_.size();
      append_json_string(values_, token.text);
      places_.push_back({member == from_member ? from_slot : to_slot, begin, values_.size()});
    } else if (entity_.type != nullptr) {
      fail(R"(a line has "type" or "edge", not both)");
    } else {
      entity_.type = &type_named(member == type_member ? Kind::node : Kind::edge, token.text);
    }
  }

  [[nodiscard]] const Type& type_named(Kind kind, std::string_view name) const {
    if (const Type* type = catalog_.find(kind, name)) return *type;
    if (const auto edge = edges_by_lowered_name_.find(lowered(name));
        edge != edges_by_lowered_name_.end()) {
      if (kind == Kind::edge) return *edge->second;
      if (edge->second->name == name)
        fail(R"('{}' is an edge type; write "edge" for "type")", name);
    }
    if (catalog_.find(Kind::node, name) != nullptr)
      fail(R"('{}' is a node type; write "type" for "edge")", name);
    fail("unknown {} type '{}'{}", name_of(kind), excerpt(name),
         did_you_mean(name, catalog_.names()));
  }

  void read_data(json::value data) {
    const Type& type = *entity_.type;
    if (const Token token = read_token(data); token.form != Form::object) {
      fail(R"({}: "data" must be an object, found {})", type.name, token.describe());
    }
    given_.assign(type.slot_count, 0);
    for (json::field field : data.get_object()) {
      const std::string_view key = field.unescaped_key();
      const Property* property = type.find_property(key);
      if (identifying_ &&
          (property == nullptr ? key != "id" : std::ranges::count(type.key, property->slot) == 0)) {
        continue;
      }
      if (property == nullptr) {
        read_data_id(key, field.value());
        continue;
      }
      if (given_[property->slot]++ != 0) fail("{}.{} is given twice", type.name, key);
      const std::size_t begin = values_.size();
      if (read_value(values_, field.value(), type.name, *property) == Precision::rounded)
        entity_.rounded.push_back(property);
      places_.push_back({property->slot, begin, values_.size()});
    }
  }

  // Omnigraph 0.10 keeps the id among the properties.
  void read_data_id(std::string_view key, json::value value) {
    const Type& type = *entity_.type;
    if (key != "id") throw BadInput{type.unknown_property(key)};
    if (data_id_) fail("{}.id is given twice", type.name);
    const Token token = read_token(value);
    if (token.form != Form::string)
      fail(R"({}: "id" must be a string, found {})", type.name, token.describe());
    data_id_ = token.text;
  }

  void gather_fields() {
    fields_.clear();
    for (const auto& [slot, begin, end] : places_)
      fields_.set(slot, {values_.data() + begin, end - begin});
  }

  void finish(const Type& type) {
    const bool edge = type.kind == Kind::edge;
    if (present_[from_member] != edge || present_[to_member] != edge) {
      fail(R"({} {} "from" and "to")", type.name,
           edge ? "is an edge, and needs both" : "is a node, and has no");
    }
    gather_fields();
    check_required(type, fields_);
    entity_.image.clear();
    fields_.pack(entity_.image);
    settle_id(type);
  }

  void settle_id(const Type& type) {
    std::string& id = entity_.id;
    if (present_[id_member] && data_id_ && id != *data_id_) {
      fail("{}: id '{}' and data.id '{}' differ", type.name, excerpt(id), excerpt(*data_id_));
    }
    const bool named = present_[id_member] || data_id_;
    if (!present_[id_member]) id = data_id_.value_or("");
    if (!type.key.empty()) {
      derive_id(derived_id_, type, fields_);
      if (named && id != derived_id_) {
        fail("{}: id '{}' differs from '{}', which its @key gives", type.name, excerpt(id),
             excerpt(derived_id_));
      }
      id.swap(derived_id_);
    }
    if (named || !type.key.empty()) check_id(type, id);
  }

  const Catalog& catalog_;
  std::unordered_map<std::string, const Type*> edges_by_lowered_name_;
  json::parser parser_;
  EntityLine entity_;
  bool identifying_ = false;  ///< Only what makes the id is read.
  std::array<bool, member_names.size()> present_{};
  std::vector<std::uint8_t> given_;
  std::string values_;
  std::vector<Place> places_;
  Fields fields_;
  std::optional<std::string> data_id_;
  std::string derived_id_;
};

LineParser::LineParser(const Catalog& catalog) : impl_{std::make_unique<Impl>(catalog)} {}

LineParser::~LineParser() = default;

const EntityLine* LineParser::parse(std::string_view line) {
  line = bare_line(line);
  // A file whose lines end in a bare CR is one line, which must not pass as one comment.
  if (line.empty() || (line.starts_with("//") && line.find('\r') == std::string_view::npos))
    return nullptr;
  if (!line.ends_with('}')) fail_as_text(line, simdjson::TAPE_ERROR);
  try {
    return &impl_->parse(line);
  } catch (const simdjson::simdjson_error& error) {
    fail_as_text(line, error.error());
  }
}

const EntityLine* LineParser::identify(std::string_view line) {
  line = bare_line(line);
  if (!line.ends_with('}')) return nullptr;
  try {
    return &impl_->identify(line);
  } catch (const simdjson::simdjson_error&) {
    return nullptr;
  }
}

}  // namespace omnigraph
