#include "lib/format/flat_table.hpp"

#include <optional>
#include <vector>

#include "lib/format/csv_out.hpp"

namespace omnigraph {
namespace {

class FlatTable final : public ChangeSink {
 public:
  FlatTable(Output& out, const Type& type, const WriterOptions& options)
      : json_{out, JsonOut::Layout::compact}, with_id_{type.key.empty()} {
    if (type.kind == Kind::edge)
      columns_ = {{.name = "_from", .slot = from_slot}, {.name = "_to", .slot = to_slot}};
    for (const Property* property : type.declared_order()) columns_.push_back(*property);
    if (options.format != Format::csv) return;
    // A reader that guesses the separator must find no other outside quotes.
    CsvOut& csv = csv_.emplace(out, options, "\",\r\n;|\t");
    if (with_id_) csv.word("_id");
    for (const Property& column : columns_) csv.text(column.name);
    csv.end_row();
  }

  void change(const Change& change) override {
    fields_.split(change.after);
    csv_ ? write_csv(*csv_, change.id) : write_json(change.id);
  }

 private:
  void write_csv(CsvOut& csv, std::string_view id) {
    if (with_id_) csv.text(id);
    for (const Property& column : columns_) csv.value(fields_[column.slot], column.type.scalar);
    csv.end_row();
  }

  void write_json(std::string_view id) {
    json_.begin_object();
    if (with_id_) json_.key("_id").string(id);
    for (const Property& column : columns_)
      json_.escaped_key(column.name).raw(fields_.json(column.slot));
    json_.end_object().end_line();
  }

  std::optional<CsvOut> csv_;  ///< Absent for `rows`.
  JsonOut json_;
  bool with_id_;
  std::vector<Property> columns_;
  Fields fields_;
};

}  // namespace

std::unique_ptr<ChangeSink> make_flat_table(Output& out, const Type& type,
                                            const WriterOptions& options) {
  return std::make_unique<FlatTable>(out, type, options);
}

}  // namespace omnigraph
