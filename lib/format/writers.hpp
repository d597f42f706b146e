#pragma once

#include <array>
#include <vector>

#include "omnigraph/format.hpp"

/// The writers behind `make_writer`, one to a file.
namespace omnigraph {

std::unique_ptr<ChangeWriter> make_text_writer(Output& out, const WriterOptions& options);
std::unique_ptr<ChangeWriter> make_json_writer(Output& out, const WriterOptions& options);
std::unique_ptr<ChangeWriter> make_jsonl_writer(Output& out, const WriterOptions& options);
std::unique_ptr<ChangeWriter> make_csv_writer(Output& out, const WriterOptions& options);
std::unique_ptr<ChangeWriter> make_debezium_writer(Output& out, const WriterOptions& options);
std::unique_ptr<ChangeWriter> make_dot_writer(Output& out, const WriterOptions& options);
std::unique_ptr<ChangeWriter> make_rows_writer(Output& out, const WriterOptions& options);
std::unique_ptr<ChangeWriter> make_markdown_writer(Output& out, const WriterOptions& options);
std::unique_ptr<ChangeWriter> make_pretty_writer(Output& out, const WriterOptions& options);
std::unique_ptr<ChangeWriter> make_html_writer(Output& out, const WriterOptions& options);

/// For a format that has no place for a block's schema steps.
void warn_of_steps(const Block& block, Steps steps);

/// The last lines of `text` and of `pretty`.
void write_text_trailer(Output& out, const Trailer& trailer, bool many_blocks, bool any_block);

/// An edge's two ends as if they were properties.
inline const std::array<Property, 2>& end_properties() {
  static const std::array<Property, 2> ends{
      {{.name = "@from", .slot = from_slot}, {.name = "@to", .slot = to_slot}}};
  return ends;
}

/// An edge's ends, and then the properties in declared order.
inline std::vector<const Property*> ends_and_properties(const Type& type) {
  std::vector<const Property*> columns = type.declared_order();
  if (type.kind == Kind::edge)
    columns.insert(columns.begin(), {&end_properties()[from_slot], &end_properties()[to_slot]});
  return columns;
}

inline bool is_end(const Type& type, const Property& property) {
  return type.kind == Kind::edge && property.slot <= to_slot;
}

/// Calls `visit(property, before, after)` for every value of an insert or a delete, and for those
/// of an update that differ. With `ends`, an edge's ends come first.
template <class Visit>
void for_each_changed_value(const Change& change, const Fields& before, const Fields& after,
                            bool ends, Visit visit) {
  const auto offer = [&](const Property& property) {
    const Slot slot = property.slot;
    if (change.op != Op::update || before[slot] != after[slot])
      visit(property, before[slot], after[slot]);
  };
  if (ends && change.type->kind == Kind::edge) {
    for (const Property& end : end_properties()) offer(end);
  }
  for (const Property& property : change.type->properties) offer(property);
}

}  // namespace omnigraph
