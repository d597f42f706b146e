#include "lib/format/flat_table.hpp"

#include <vector>

#include "lib/format/csv_out.hpp"

namespace omnigraph {
namespace {

std::vector<Property> flat_columns(const Type& type) {
  std::vector<Property> columns;
  if (type.kind == Kind::edge)
    columns = {{.name = "_from", .slot = from_slot}, {.name = "_to", .slot = to_slot}};
  for (const Property* property : type.declared_order()) columns.push_back(*property);
  return columns;
}

class FlatCsv final : public ChangeSink {
 public:
  // A reader that guesses the separator must find no other outside quotes.
  FlatCsv(Output& out, const Type& type, const WriterOptions& options)
      : csv_{out, options, "\",\r\n;|\t"},
        with_id_{type.key.empty()},
        columns_{flat_columns(type)} {
    if (with_id_) csv_.word("_id");
    for (const Property& column : columns_) csv_.text(column.name);
    csv_.end_row();
  }

  void change(const Change& change) override {
    fields_.split(change.after);
    if (with_id_) csv_.text(change.id);
    for (const Property& column : columns_) csv_.value(fields_[column.slot], column.type.scalar);
    csv_.end_row();
  }

 private:
  CsvOut csv_;
  bool with_id_;
  std::vector<Property> columns_;
  Fields fields_;
};

class FlatRows final : public ChangeSink {
 public:
  FlatRows(Output& out, const Type& type)
      : json_{out, JsonOut::Layout::compact},
        with_id_{type.key.empty()},
        columns_{flat_columns(type)} {}

  void change(const Change& change) override {
    fields_.split(change.after);
    json_.begin_object();
    if (with_id_) json_.key("_id").string(change.id);
    for (const Property& column : columns_)
      json_.escaped_key(column.name).raw(fields_.json(column.slot));
    json_.end_object().end_line();
  }

 private:
  JsonOut json_;
  bool with_id_;
  std::vector<Property> columns_;
  Fields fields_;
};

}  // namespace

std::unique_ptr<ChangeSink> make_flat_table(Output& out, const Type& type,
                                            const WriterOptions& options) {
  if (options.format == Format::csv) return std::make_unique<FlatCsv>(out, type, options);
  return std::make_unique<FlatRows>(out, type);
}

}  // namespace omnigraph
