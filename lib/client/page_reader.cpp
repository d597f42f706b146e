#include "lib/client/page_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "lib/client/sent_image.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json.hpp"
#include "lib/value/json_reader.hpp"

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

// Not every writer escapes a control character in a name.
std::string checked_property_name(const std::string& name) {
  if (name.empty() ||
      std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == 0x7F; }))
    throw bad_reply(fmt::format("'{}' is no name of a property", excerpt(name)));
  return name;
}

Commit read_cause(const Json& cause) {
  return {.id = checked_word(cause.at("graph_commit_id").get<std::string>()),
          .branch = optional_string(cause, "authored_branch").value_or("main"),
          .parent_id = optional_string(cause, "parent_commit_id"),
          .merged_parent_id = optional_string(cause, "merged_parent_commit_id"),
          .actor = optional_string(cause, "actor_id"),
          .created_at = cause.at("authored_at"),
          .message = optional_string(cause, "message")};
}

// All but its changes and its catalog. One pass, since the keys that a block lacks are many.
Block read_block_head(json::object& sent) {
  Block block;
  for (json::field field : sent) {
    const std::string_view key = field.unescaped_key();
    if (key == "cause") {
      block.cause = read_cause(Json::parse(raw_json(field.value())));
    } else if (key == "from_commit_id" || key == "to_commit_id") {
      (key == "to_commit_id" ? block.to_id : block.from_id) = checked_word(field.value());
    } else if (key == "catalog_commit_id") {
      block.catalog_id = checked_word(field.value());
    } else if (key == "renamed_types") {
      for (const Json& rename : Json::parse(raw_json(field.value())))
        block.renamed_types.push_back({rename.at("id"), rename.at("from"), rename.at("to")});
    } else if (key == "schema_changes") {
      for (const json::value step : field.value().get_array())
        block.schema_changes.push_back(carried_step(raw_json(step)));
    }
  }
  sent.reset().value();
  if (!block.cause && !(block.from_id && block.to_id)) throw bad_reply("a block has no cause");
  return block;
}

}  // namespace

class PageReader::Impl {
 public:
  Impl(ChangeSink& sink, ServedCatalogs& catalogs, Values values)
      : sink_{sink}, catalogs_{catalogs}, typed_{values == Values::typed} {}

  Trailer read_page(std::string body, bool feed) {
    const std::size_t size = body.size();
    body.resize(size + simdjson::SIMDJSON_PADDING);
    try {
      json::document document = parser_.iterate(body.data(), size, body.size());
      json::object page = document.get_object();
      if (feed) {
        for (json::object block : page["blocks"].get_array()) read_block(block, true);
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
  bool saw_empty_block = false;
  std::optional<std::string> open_commit;

 private:
  void read_block(json::object& sent, bool needs_cause) {
    Block block = read_block_head(sent);
    if (needs_cause && !block.cause) throw bad_reply("a block has no cause");
    const std::string commit = block.cause ? block.cause->id : block.to_id.value_or("");
    json::array changes = sent["changes"];
    if (open_commit != commit) {
      close_block();
      if (changes.is_empty()) saw_empty_block = true;
      if (!block.catalog_id.empty()) {
        use(catalogs_.named(block.catalog_id, commit));
      } else if (typed_ && (!served_.catalog || !block.renamed_types.empty())) {
        use(catalogs_.at(commit));
      }
      block.catalog = served_.catalog;
      open_commit = commit;
      older_end_ = block.from_id;
      ++blocks_begun;
      sink_.begin_block(block);
    }
    for (json::object change : changes) read_change(change);
  }

  void use(ServedCatalog served) {
    if (served.catalog != served_.catalog) types_.clear();
    served_ = std::move(served);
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

    const Type& type = served_.catalog ? served_type(kind, type_id, type_name)
                                       : sent_shape(kind, type_id, type_name);
    sink_.change({&type, op, id, image_of(before_, type), image_of(after_, type)});
  }

  // A type with the properties that this change was sent with, in their order.
  const Type& sent_shape(Kind kind, const std::string& id, std::string_view name) {
    const auto& sent = (after_.present ? after_ : before_).properties;
    const Type*& known = types_[id];
    if (known != nullptr && known->name == name && known->kind == kind &&
        std::ranges::equal(known->properties, sent, {}, &Property::name, &SentImage::Value::first))
      return *known;
    Type& type = own_types_.emplace_back(Type{.kind = kind, .name = checked_word(name), .id = id});
    for (const auto& [property, value] : sent) {
      type.properties.push_back(
          {.name = checked_property_name(property), .slot = to_slot + 1 + type.properties.size()});
    }
    return *(known = &type);
  }

  const Type& served_type(Kind kind, const std::string& id, std::string_view name) {
    if (const auto known = types_.find(id); known != types_.end() && known->second->name == name)
      return *known->second;
    const auto find_in = [&](const ServedCatalog& served) {
      const Type* type = served.catalog->find(kind, name);
      return type != nullptr && (!served.exact() || type->id == id) ? type : nullptr;
    };
    const Type* type = find_in(served_);
    if (type != nullptr && served_.exact()) return *(types_[id] = type);
    if (type == nullptr && !served_.exact()) {
      use(catalogs_.at(""));
      type = find_in(served_);
    } else if (type == nullptr && older_end_) {
      // A diff deletes the entities of a type that only its older end has.
      type = find_in(older_ = catalogs_.at(*older_end_));
    }
    if (type == nullptr)
      throw schema_differs(fmt::format("it has no {} type '{}'", name_of(kind), name));
    Type& copy = own_types_.emplace_back(*type);
    copy.id = id;
    return *(types_[id] = &copy);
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
        if (served_.catalog && !served_.exact() && !value.empty())
          value = canonical_value(value, type.name, *property);
      } catch (const BadInput& fault) {
        throw schema_differs(fault.what());
      }
      fields.set(property->slot, value);
    }
    return fields.packed();
  }

  ChangeSink& sink_;
  ServedCatalogs& catalogs_;
  bool typed_;
  json::parser parser_;

  std::optional<std::string> older_end_;

  ServedCatalog served_;
  ServedCatalog older_;
  std::map<std::string, const Type*> types_;  ///< By id.
  std::deque<Type> own_types_;  ///< They never change, since a sink may know one by its address.
  SentImage before_;
  SentImage after_;
};

PageReader::PageReader(ChangeSink& sink, ServedCatalogs& catalogs, Values values)
    : impl_{std::make_unique<Impl>(sink, catalogs, values)} {}

PageReader::~PageReader() = default;

Trailer PageReader::read_feed_page(std::string body) {
  return impl_->read_page(std::move(body), true);
}

Trailer PageReader::read_block_page(std::string body) {
  return impl_->read_page(std::move(body), false);
}

void PageReader::close_block() {
  impl_->close_block();
}

std::uint64_t PageReader::blocks_begun() const {
  return impl_->blocks_begun;
}

bool PageReader::saw_empty_block() const {
  return impl_->saw_empty_block;
}

const std::optional<std::string>& PageReader::open_commit() const {
  return impl_->open_commit;
}

}  // namespace omnigraph
