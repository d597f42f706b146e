#include "lib/format/documents.hpp"
#include "lib/format/report/summary.hpp"
#include "lib/format/writers.hpp"

namespace omnigraph {
namespace {

using Layout = JsonOut::Layout;

void write_image(JsonOut& json, const Type& type, Image image, Fields& fields) {
  fields.split(image);
  write_properties(json.begin_object().key("properties").begin_object(), type, fields);
  json.end_object();
  if (type.kind == Kind::edge) {
    json.key("endpoints").begin_object();
    json.key("from").raw(fields[from_slot]).key("to").raw(fields[to_slot]).end_object();
  }
  json.end_object();
}

void write_change_members(JsonOut& json, const Change& change, Fields& fields) {
  const Type& type = *change.type;
  json.key("kind").word(name_of(type.kind));
  json.key("type").begin_object().key("id").word(type.id).key("name").word(type.name).end_object();
  json.key("id").string(change.id).key("op").word(name_of(change.op));
  if (change.op != Op::insert) write_image(json.key("before"), type, change.before, fields);
  if (change.op != Op::remove) write_image(json.key("after"), type, change.after, fields);
}

void write_renames(JsonOut& json, const std::vector<Rename>& renames) {
  json.key("renamed_types").begin_array();
  for (const auto& [id, from, to] : renames)
    json.begin_object().field("id", id).field("from", from).field("to", to).end_object();
  json.end_array();
}

void write_cause_or_range(JsonOut& json, const Block& block) {
  if (block.cause) {
    write_cause(json.key("cause"), *block.cause);
    return;
  }
  json.field("from", block.from_id).field("to", block.to_id);
  if (block.to_id) json.field("from_commit_id", block.from_id).field("to_commit_id", block.to_id);
}

void write_trailer_members(JsonOut& json, const Trailer& trailer) {
  json.field_if("next_page_token", trailer.next_page_token).field_if("cursor", trailer.cursor);
  if (trailer.cursor) json.field("caught_up", trailer.caught_up);
  json.field_if("complete", trailer.complete);
}

class JsonWriter final : public ChangeWriter {
 public:
  JsonWriter(Output& out, const WriterOptions& options)
      : json_{out, options.compact ? Layout::compact : Layout::indented}, options_{options} {
    json_.begin_object();
    if (options.many_blocks) json_.key("blocks").begin_array();
  }

  void begin_block(const Block& block) override {
    if (options_.many_blocks) json_.begin_object();
    write_cause_or_range(json_, block);
    if (options_.from_base) json_.field("base_commit_id", block.from_id);
    if (!block.schema_changes.empty())
      write_steps(json_.key("schema_changes"), block.schema_changes);
    if (options_.catalog_ids && !block.catalog_id.empty())
      json_.field("catalog_commit_id", block.catalog_id);
    if (block.origin) write_cause(json_.key("origin"), *block.origin);
    if (!block.renamed_types.empty()) write_renames(json_, block.renamed_types);
    json_.key(options_.stat ? "stat" : "changes").begin_array();
  }

  void change(const Change& change) override {
    if (options_.stat) {
      summary_.count(change);
      return;
    }
    write_change_members(json_.begin_object(), change, fields_);
    json_.end_object();
  }

  void end_block() override {
    for (const TypeSummary& type : summary_.take()) {
      write_counts(json_.begin_object().field("kind", name_of(type.kind)).field("type", type.name),
                   type.counts);
      json_.key("properties").begin_array();
      for (const PropertySummary& property : type.properties) {
        json_.begin_object().field("name", property.name).field("updates", property.updates);
        json_.end_object();
      }
      json_.end_array().end_object();
    }
    json_.end_array();
    if (options_.many_blocks) json_.end_object();
  }

  void finish(const Trailer& trailer) override {
    if (options_.many_blocks) json_.end_array();
    write_trailer_members(json_, trailer);
    json_.end_object();
    if (!options_.compact) json_.end_line();
  }

 private:
  JsonOut json_;
  WriterOptions options_;
  Fields fields_;
  Summary summary_{Summary::Detail::properties};
};

class JsonlWriter final : public ChangeWriter {
 public:
  JsonlWriter(Output& out, Steps steps) : json_{out, Layout::compact}, steps_{steps} {}

  void begin_block(const Block& block) override {
    if (steps_ == Steps::shown && !block.schema_changes.empty()) {
      write_steps(json_.begin_object().key("schema_changes"), block.schema_changes);
      write_cause_or_range(json_, block);
      json_.end_object().end_line();
    }
    cause_.clear();
    if (!block.cause) return;
    write_cause(cause_json_, *block.cause);
    cause_out_.flush();
  }

  void change(const Change& change) override {
    write_change_members(json_.begin_object(), change, fields_);
    if (!cause_.empty()) json_.key("cause").raw(cause_);
    json_.end_object().end_line();
  }

  void finish(const Trailer& trailer) override {
    if (!trailer.cursor && !trailer.next_page_token) return;
    write_trailer_members(json_.begin_object(), trailer);
    json_.end_object().end_line();
  }

 private:
  JsonOut json_;
  Steps steps_;
  Fields fields_;
  std::string cause_;
  Output cause_out_{cause_};
  JsonOut cause_json_{cause_out_, Layout::compact};
};

}  // namespace

std::unique_ptr<ChangeWriter> make_json_writer(Output& out, const WriterOptions& options) {
  return std::make_unique<JsonWriter>(out, options);
}

std::unique_ptr<ChangeWriter> make_jsonl_writer(Output& out, const WriterOptions& options) {
  return std::make_unique<JsonlWriter>(out, options.steps);
}

}  // namespace omnigraph
