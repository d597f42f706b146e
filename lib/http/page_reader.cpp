#include "lib/http/page_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "lib/http/transport.hpp"
#include "lib/text/json.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/words.hpp"
#include "lib/value/json_reader.hpp"
#include "lib/value/number.hpp"

namespace omnigraph {
namespace {

namespace json = simdjson::ondemand;

// Writers splice these without escapes.
std::string checked_word(std::string_view text) {
  const auto plain = [](char c) {
    return c > ' ' && c <= '~' && c != '"' && c != '\\' && c != ',';
  };
  if (text.empty() || !std::ranges::all_of(text, plain))
    throw bad_reply(fmt::format("'{}' is no name or id", excerpt(text)));
  return std::string{text};
}

std::optional<json::value> member(json::object& object, std::string_view name) {
  auto found = object.find_field_unordered(name);
  if (found.error() == simdjson::NO_SUCH_FIELD ||
      std::string_view{found.value().raw_json_token()}.starts_with("null"))
    return std::nullopt;
  return found.value();
}

// Keeps numbers as they were written, and gives strings their one spelling.
void append_as_sent(std::string& out, json::value value, bool nested = false) {
  const Token token = read_token(value);
  if (token.form == Token::Form::string) {
    append_json_string(out, token.text);
  } else if (token.form == Token::Form::array && !nested) {
    out += '[';
    for (const json::value item : value.get_array())
      append_as_sent(out += out.back() == '[' ? "" : ",", item, true);
    out += ']';
  } else if (token.form > Token::Form::string ||
             (token.form == Token::Form::number && !is_json_number(token.text))) {
    throw bad_reply("a value is of no known type");
  } else if (nested || token.form != Token::Form::null) {
    out += token.text;
  }
}

Commit read_cause(const Json& cause) {
  return {.id = checked_word(cause.at("graph_commit_id").get<std::string>()),
          .branch = optional_string(cause, "authored_branch").value_or("main"),
          .parent_id = optional_string(cause, "parent_commit_id"),
          .merged_parent_id = optional_string(cause, "merged_parent_commit_id"),
          .actor = optional_string(cause, "actor_id"),
          .created_at = cause.at("authored_at")};
}

}  // namespace

/// An image as it was sent: JSON by name, in the order of the page.
struct SentImage {
  bool present = false;
  std::vector<std::pair<std::string, std::string>> properties;
  std::array<std::string, 2> ends;

  void read(std::optional<json::value> value, bool edge) {
    present = value.has_value();
    properties.clear();
    if (!value) return;
    json::object image = value->get_object();
    for (json::field field : image["properties"].get_object()) {
      auto& [name, text] = properties.emplace_back(std::string_view{field.unescaped_key()}, "");
      append_as_sent(text, field.value());
    }
    if (!edge) return;
    json::object endpoints = image["endpoints"];
    ends = {json_string(std::string_view{endpoints["from"]}),
            json_string(std::string_view{endpoints["to"]})};
  }
};

class PageReader::Impl {
 public:
  Impl(ChangeSink& sink, CatalogSource catalog_at)
      : sink_{sink}, catalog_at_{std::move(catalog_at)} {}

  Trailer read_page(std::string body, bool feed) {
    const std::size_t size = body.size();
    body.resize(size + simdjson::SIMDJSON_PADDING);
    try {
      json::document document = parser_.iterate(body.data(), size, body.size());
      json::object page = document.get_object();
      if (feed) {
        json::array blocks = page["blocks"];
        std::size_t left = blocks.count_elements();
        for (json::object block : blocks) read_block(block, --left == 0);
      } else {
        read_block(page, false);
      }
      Trailer trailer;
      if (auto token = member(page, "next_page_token"))
        trailer.next_page_token = std::string_view{*token};
      if (auto cursor = member(page, "cursor")) trailer.cursor = std::string_view{*cursor};
      if (auto caught_up = member(page, "caught_up")) trailer.caught_up = bool{*caught_up};
      if (feed && trailer.cursor.value_or("").empty() != trailer.next_page_token.has_value()) {
        throw bad_reply("a page needs either a cursor or a token");
      }
      if (!trailer.next_page_token) close_block();
      return trailer;
    } catch (const simdjson::simdjson_error&) {
      throw bad_reply("it is not a page of changes");
    } catch (const Json::exception&) {
      throw bad_reply("a block has no proper cause");
    }
  }

  void close_block() {
    if (std::exchange(open_commit, std::nullopt)) sink_.end_block();
  }

  std::uint64_t blocks_begun = 0;
  std::optional<std::string> open_commit;

 private:
  void read_block(json::object& sent, bool last_of_page) {
    Commit cause = read_cause(Json::parse(raw_json(sent["cause"])));
    Block block;
    if (const auto renames = member(sent, "renamed_types")) {
      for (const Json& rename : Json::parse(raw_json(*renames)))
        block.renamed_types.push_back({rename.at("id"), rename.at("from"), rename.at("to")});
    }
    json::array changes = sent["changes"];
    if (open_commit != cause.id) {
      close_block();
      // Any empty block may have added a type. Looking after the last one finds them all.
      const bool stale = !served_.catalog || !block.renamed_types.empty() ||
                         (last_of_page && served_.exact && changes.is_empty());
      if (catalog_at_ && stale) load_catalog(cause.id);
      open_commit = cause.id;
      ++blocks_begun;
      block.cause = std::move(cause);
      block.catalog = served_.catalog;
      sink_.begin_block(block);
    }
    for (json::object change : changes) read_change(change);
  }

  void load_catalog(const std::string& commit_id) {
    served_ = catalog_at_(commit_id);
    types_.clear();
  }

  void read_change(json::object& sent) {
    Filter words;
    words.add_kind(std::string_view{sent["kind"]});
    const Kind kind = *words.kinds.begin();
    json::object sent_type = sent["type"];
    const std::string type_id = checked_word(sent_type["id"]);
    const std::string_view type_name = sent_type["name"];
    const std::string_view id = sent["id"];
    words.add_op(std::string_view{sent["op"]});
    const Op op = *words.ops.begin();
    before_.read(op == Op::insert ? std::nullopt : member(sent, "before"), kind == Kind::edge);
    after_.read(op == Op::remove ? std::nullopt : member(sent, "after"), kind == Kind::edge);
    if (before_.present == (op == Op::insert) || after_.present == (op == Op::remove))
      throw bad_reply("a change lacks an image");

    const Type& type =
        catalog_at_ ? served_type(kind, type_id, type_name) : sent_shape(kind, type_id, type_name);
    sink_.change({&type, op, id, image_of(before_, type), image_of(after_, type)});
  }

  // A type with the properties that this change was sent with, in their order.
  const Type& sent_shape(Kind kind, const std::string& id, std::string_view name) {
    const auto& sent = (after_.present ? after_ : before_).properties;
    Type& type = types_[id];
    if (type.name == name && type.kind == kind &&
        std::ranges::equal(type.properties, sent, {}, &Property::name,
                           &std::pair<std::string, std::string>::first)) {
      return type;
    }
    type = {.kind = kind, .name = checked_word(name), .id = id};
    for (const auto& [property, value] : sent)
      type.properties.push_back(
          {.name = checked_word(property), .slot = to_slot + 1 + type.properties.size()});
    return type;
  }

  const Type& served_type(Kind kind, const std::string& id, std::string_view name) {
    if (const auto known = types_.find(id); known != types_.end() && known->second.name == name)
      return known->second;
    const Type* type = served_.catalog->find(kind, name);
    if (type == nullptr || (served_.exact && type->id != id)) {
      load_catalog(open_commit.value_or(""));
      type = served_.catalog->find(kind, name);
    }
    if (type == nullptr)
      throw schema_differs(fmt::format("it has no {} type '{}'", name_of(kind), name));
    Type& copy = types_[id] = *type;
    copy.id = id;
    return copy;
  }

  [[nodiscard]] Error schema_differs(std::string_view how) const {
    return {ErrorKind::conflict, fmt::format("the served schema has changed since commit '{}': {}",
                                             open_commit.value_or(""), how)};
  }

  [[nodiscard]] std::string image_of(SentImage& sent, const Type& type) const {
    if (!sent.present) return {};
    Fields fields;
    if (type.kind == Kind::edge) {
      fields.set(from_slot, sent.ends[from_slot]);
      fields.set(to_slot, sent.ends[to_slot]);
    }
    std::size_t place = 0;
    for (auto& [name, value] : sent.properties) {
      const bool in_place = place < type.properties.size() && type.properties[place].name == name;
      const auto property = in_place ? type.properties.begin() + static_cast<std::ptrdiff_t>(place)
                                     : std::ranges::find(type.properties, name, &Property::name);
      ++place;
      if (property == type.properties.end()) throw schema_differs(type.unknown_property(name));
      try {
        if (catalog_at_ && !served_.exact && !value.empty())
          value = canonical_value(value, type.name, *property);
      } catch (const BadInput& fault) {
        throw schema_differs(fault.what());
      }
      fields.set(property->slot, value);
    }
    return fields.packed();
  }

  ChangeSink& sink_;
  CatalogSource catalog_at_;
  json::parser parser_;
  ServedCatalog served_;
  std::map<std::string, Type> types_;
  SentImage before_;
  SentImage after_;
};

PageReader::PageReader(ChangeSink& sink, CatalogSource catalog_at)
    : impl_{std::make_unique<Impl>(sink, std::move(catalog_at))} {}

PageReader::~PageReader() = default;

Trailer PageReader::read_feed_page(std::string body) {
  return impl_->read_page(std::move(body), true);
}

Trailer PageReader::read_commit_page(std::string body) {
  return impl_->read_page(std::move(body), false);
}

void PageReader::close_block() {
  impl_->close_block();
}

std::uint64_t PageReader::blocks_begun() const {
  return impl_->blocks_begun;
}

const std::optional<std::string>& PageReader::open_commit() const {
  return impl_->open_commit;
}

}  // namespace omnigraph
