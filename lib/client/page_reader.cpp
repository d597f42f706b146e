#include "lib/client/page_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "lib/client/transport.hpp"
#include "lib/text/json.hpp"
#include "lib/value/json_reader.hpp"

namespace omnigraph {
namespace {

namespace json = simdjson::ondemand;

Commit read_cause(const Json& cause) {
  return {.id = std::string{checked_word(cause.at("graph_commit_id").get<std::string>())},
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
  return block;
}

Trailer read_trailer(json::object& page) {
  Trailer trailer;
  if (auto token = optional_member(page, "next_page_token"))
    trailer.next_page_token = std::string_view{*token};
  if (auto cursor = optional_member(page, "cursor")) trailer.cursor = std::string_view{*cursor};
  if (auto caught_up = optional_member(page, "caught_up")) trailer.caught_up = bool{*caught_up};
  page.reset().value();
  return trailer;
}

std::string packed_image(const SentImage& sent, const Type& type) {
  Fields fields;
  if (type.kind == Kind::edge) {
    fields.set(from_slot, sent.ends[from_slot]);
    fields.set(to_slot, sent.ends[to_slot]);
  }
  auto property = type.properties.begin();
  for (const auto& [name, value] : sent.properties) {
    // They mostly come in the type's own order.
    if (property == type.properties.end() || property->name != name)
      property = std::ranges::find(type.properties, name, &Property::name);
    if (property == type.properties.end()) throw bad_reply(type.unknown_property(name));
    fields.set((property++)->slot, value);
  }
  return fields.packed();
}

}  // namespace

void PageReader::read(std::string body, Shape shape, Trailer& trailer) try {
  const std::size_t size = body.size();
  body.resize(size + simdjson::SIMDJSON_PADDING);
  json::document document = parser_.iterate(body.data(), size, body.size());
  json::object page = document.get_object();
  trailer = read_trailer(page);
  if (shape == Shape::one_block) {
    read_block(page, shape);
  } else if (trailer.cursor.value_or("").empty() != trailer.next_page_token.has_value()) {
    throw bad_reply("a page needs either a cursor or a token");
  } else {
    for (json::object block : page["blocks"].get_array()) read_block(block, shape);
  }
  if (!trailer.next_page_token) close_block();
} catch (const simdjson::simdjson_error&) {
  throw bad_reply("it is not a page of changes");
} catch (const Json::exception&) {
  throw bad_reply("a block has no proper cause");
}

void PageReader::close_block() {
  if (std::exchange(open_commit_, std::nullopt)) sink_.end_block();
}

void PageReader::read_block(json::object& sent, Shape shape) {
  Block block = read_block_head(sent);
  const bool is_diff = shape == Shape::one_block && block.from_id && block.to_id;
  if (!block.cause && !is_diff) throw bad_reply("a block has no cause");
  const std::string commit = block.cause ? block.cause->id : block.to_id.value_or("");
  json::array changes = sent["changes"];
  if (open_commit_ != commit) {
    close_block();
    last_type_ = nullptr;
    catalog_ = block.catalog_id.empty() ? nullptr : catalogs_.named(block.catalog_id, commit);
    block.catalog = catalog_ ? catalog_ : unnamed_.begin_block(commit, changes.is_empty());
    open_commit_ = commit;
    older_end_ = block.from_id;
    ++blocks_begun_;
    sink_.begin_block(block);
  }
  for (json::object change : changes) {
    change_.read(change);
    const Type& type = catalog_ ? type_in_catalog() : unnamed_.type_of(change_);
    sink_.change({&type, change_.op, change_.id,
                  change_.op == Op::insert ? "" : packed_image(change_.before, type),
                  change_.op == Op::remove ? "" : packed_image(change_.after, type)});
  }
}

const Type& PageReader::type_in_catalog() {
  const auto find_in = [&](const Catalog& catalog) {
    last_type_ = catalog.find(change_.kind, change_.type_name);
    return last_type_ != nullptr && last_type_->id == change_.type_id;
  };
  if ((last_type_ != nullptr && last_type_->id == change_.type_id) || find_in(*catalog_))
    return *last_type_;
  // A diff deletes the entities of a type that only its older end has.
  if (older_end_ && !older_catalog_) older_catalog_ = catalogs_.at(*older_end_).catalog;
  if (older_catalog_ && find_in(*older_catalog_)) return *last_type_;
  throw bad_reply(fmt::format("its schema has no type '{}'", change_.type_name));
}

}  // namespace omnigraph
