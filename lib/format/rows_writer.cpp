#include <algorithm>
#include <array>

#include "lib/format/writers.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/time.hpp"
#include "omnigraph/format.hpp"

namespace omnigraph {
namespace {

// A property with such a name gets one more `_`. That does not depend on the type's other
// properties, so a key never changes its meaning. No property can be `_id`, `_from` or `_to`.
bool shadows_a_row_key(std::string_view name) {
  constexpr std::array<std::string_view, 4> ours{"_op", "_type", "_commit", "_at"};
  return name.starts_with('_') &&
         std::ranges::count(ours, name.substr(0, name.find_last_not_of('_') + 1)) > 0;
}

class RowsWriter final : public ChangeWriter {
 public:
  RowsWriter(Output& out, Steps steps) : json_{out, JsonOut::Layout::compact}, steps_{steps} {}

  void begin_block(const Block& block) override {
    warn_of_steps(block, steps_);
    commit_ = at_ = "null";
    if (block.to_id) commit_ = json_string(*block.to_id);
    if (!block.cause) return;
    commit_ = json_string(block.cause->id);
    at_ = json_string(instant_text(block.cause->created_at / 1000));
  }

  void change(const Change& change) override {
    const Type& type = *change.type;
    fields_.split(change.op == Op::remove ? change.before : change.after);
    json_.begin_object().key("_op").word(name_of(change.op)).key("_type").word(type.name);
    json_.key("_id").string(change.id).key("_commit").raw(commit_).key("_at").raw(at_);
    if (type.kind == Kind::edge)
      json_.key("_from").raw(fields_[from_slot]).key("_to").raw(fields_[to_slot]);
    for (const Property& property : type.properties) {
      shadows_a_row_key(property.name) ? json_.key(property.name + "_")
                                       : json_.escaped_key(property.name);
      json_.raw(fields_.json(property.slot));
    }
    json_.end_object().end_line();
  }

 private:
  JsonOut json_;
  Steps steps_;
  std::string commit_;  ///< As JSON, like `at_`.
  std::string at_;
  Fields fields_;
};

}  // namespace

std::unique_ptr<ChangeWriter> make_rows_writer(Output& out, const WriterOptions& options) {
  return std::make_unique<RowsWriter>(out, options.steps);
}

}  // namespace omnigraph
