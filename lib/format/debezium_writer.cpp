#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "lib/format/documents.hpp"
#include "lib/format/writers.hpp"
#include "lib/text/time.hpp"

namespace omnigraph {
namespace {

// Whether an older type holds the keys of this one's first name. A dropped namesake that never had
// another name was gone before this one came, so its keys are free. Nothing that happens later
// changes the answer.
bool first_name_is_taken(const std::vector<Lineage>& lineages, std::size_t number) {
  const Lineage& born = lineages[number];
  return std::ranges::any_of(std::span{lineages}.first(number), [&](const Lineage& older) {
    return older.names.front() == born.names.front() &&
           (older.kind != born.kind || older.names.size() > 1);
  });
}

// A key up to its id. A compacted topic needs one key for an entity's life, and no two alike.
std::string kafka_key_start(const Type& type, const Catalog* catalog) {
  const auto number = static_cast<std::size_t>(type.number);
  if (catalog == nullptr || number >= catalog->lineages().size())
    return fmt::format(R"({{"type":"{}","id":)", type.name);
  const Lineage& lineage = catalog->lineages()[number];
  return first_name_is_taken(catalog->lineages(), number)
             ? fmt::format(R"({{"type":"{}","type_id":"{}","id":)", lineage.names.front(),
                           lineage.id)
             : fmt::format(R"({{"type":"{}","id":)", lineage.names.front());
}

class DebeziumWriter final : public ChangeWriter {
 public:
  DebeziumWriter(Output& out, const WriterOptions& options)
      : out_{out}, json_{out, JsonOut::Layout::compact}, options_{options} {}

  void begin_block(const Block& block) override {
    warn_of_steps(block, options_.steps);
    catalog_ = block.catalog;
    keyed_type_id_.reset();
    cause_ = block.cause;
    snapshot_ = block.snapshot;
    // The commit's own time makes a repeated block the same bytes.
    millis_ = (cause_ ? cause_->created_at : now_micros()) / 1000;
  }

  void change(const Change& change) override {
    const Type& type = *change.type;
    write_key(change);
    json_.begin_object();
    row("before", change, change.op == Op::insert ? MaybeImage{} : change.before);
    row("after", change, change.op == Op::remove ? MaybeImage{} : change.after);
    json_.key("source").begin_object().key("connector").string("omnigraph").field("ts_ms", millis_);
    json_.key("snapshot").word(snapshot_ ? "true" : "false").key("kind").word(name_of(type.kind));
    json_.key("type").string(type.name).key("type_id").string(type.id);
    if (cause_) {
      json_.field("graph_commit_id", cause_->id).field("branch", cause_->branch);
      json_.field("actor_id", cause_->actor);
    }
    const std::string_view op =
        snapshot_ ? "r" : std::string_view{"cud"}.substr(static_cast<std::size_t>(change.op), 1);
    json_.end_object().key("op").string(op).field("ts_ms", millis_).end_object().end_line();
    if (options_.tombstones && change.op == Op::remove) write_key(change) << '\n';
  }

 private:
  Output& write_key(const Change& change) {
    if (keyed_type_id_ != change.type->id) {
      keyed_type_id_ = change.type->id;
      key_start_ = kafka_key_start(*change.type, catalog_.get());
    }
    out_ << key_start_;
    json_.string(change.id);
    return out_ << "}\t";
  }

  // A flat row, with the column names of the SQL replica.
  void row(std::string_view name, const Change& change, MaybeImage image) {
    json_.key(name);
    if (!image) {
      json_.raw("null");
      return;
    }
    fields_.split(*image);
    json_.begin_object().key("_id").string(change.id);
    if (change.type->kind == Kind::edge)
      json_.key("_from").raw(fields_[from_slot]).key("_to").raw(fields_[to_slot]);
    write_properties(json_, *change.type, fields_);
    json_.end_object();
  }

  Output& out_;
  JsonOut json_;
  WriterOptions options_;
  std::shared_ptr<const Catalog> catalog_;
  std::optional<std::string> keyed_type_id_;  ///< Whose keys begin with `key_start_`.
  std::string key_start_;
  std::optional<Commit> cause_;
  bool snapshot_ = false;
  std::int64_t millis_ = 0;
  Fields fields_;
};

}  // namespace

std::unique_ptr<ChangeWriter> make_debezium_writer(Output& out, const WriterOptions& options) {
  return std::make_unique<DebeziumWriter>(out, options);
}

}  // namespace omnigraph
