#include "lib/format/documents.hpp"
#include "lib/format/writers.hpp"
#include "lib/text/time.hpp"

namespace omnigraph {
namespace {

class DebeziumWriter final : public ChangeWriter {
 public:
  explicit DebeziumWriter(Output& out) : out_{out}, json_{out, JsonOut::Layout::compact} {}

  void begin_block(const Block& block) override {
    cause_ = block.cause;
    snapshot_ = block.snapshot;
    // The commit's own time makes a repeated block the same bytes.
    millis_ = (cause_ ? cause_->created_at : now_micros()) / 1000;
  }

  void change(const Change& change) override {
    const Type& type = *change.type;
    json_.begin_object().key("type").string(type.name).key("id").string(change.id).end_object();
    out_ << '\t';
    json_.begin_object();
    row("before", change, change.op == Op::insert ? MaybeImage{} : change.before);
    row("after", change, change.op == Op::remove ? MaybeImage{} : change.after);
    json_.key("source").begin_object().key("connector").string("omnigraph").field("ts_ms", millis_);
    json_.key("snapshot")
        .string(snapshot_ ? "true" : "false")
        .key("kind")
        .string(name_of(type.kind));
    json_.key("type").string(type.name).key("type_id").string(type.id);
    if (cause_)
      json_.field("graph_commit_id", cause_->id)
          .field("branch", cause_->branch)
          .field("actor_id", cause_->actor);
    const std::string_view op =
        snapshot_ ? "r" : std::string_view{"cud"}.substr(static_cast<std::size_t>(change.op), 1);
    json_.end_object().key("op").string(op).field("ts_ms", millis_).end_object().end_line();
  }

 private:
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
  std::optional<Commit> cause_;
  bool snapshot_ = false;
  std::int64_t millis_ = 0;
  Fields fields_;
};

}  // namespace

std::unique_ptr<ChangeWriter> make_debezium_writer(Output& out, const WriterOptions& /*options*/) {
  return std::make_unique<DebeziumWriter>(out);
}

}  // namespace omnigraph
