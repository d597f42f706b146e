#pragma once

#include <vector>

#include "lib/format/writer.hpp"

/// The writers behind `make_writer`, one to a file.
namespace omnigraph {

std::unique_ptr<ChangeWriter> make_text_writer(Output& out, const WriterOptions& options);
std::unique_ptr<ChangeWriter> make_json_writer(Output& out, const WriterOptions& options);
std::unique_ptr<ChangeWriter> make_jsonl_writer(Output& out, const WriterOptions& options);
std::unique_ptr<ChangeWriter> make_csv_writer(Output& out, const WriterOptions& options);
std::unique_ptr<ChangeWriter> make_debezium_writer(Output& out, const WriterOptions& options);
std::unique_ptr<ChangeWriter> make_dot_writer(Output& out, const WriterOptions& options);

/// Counts per type, for `--stat`. A block's changes come grouped by type.
struct Tally {
  struct Row {
    Kind kind;
    std::string type_id;
    std::string type_name;
    Counts counts;
  };
  std::vector<Row> rows;

  void count(const Change& change) {
    const Type& type = *change.type;
    if (rows.empty() || rows.back().type_id != type.id)
      rows.push_back({type.kind, type.id, type.name, {}});
    rows.back().counts.count(change.op);
  }
};

/// Calls `visit(name, before, after)` for every value of an insert or a delete, and for those of an
/// update that differ. With `ends`, an edge's ends come first, as `@from` and `@to`.
template <class Visit>
void for_each_changed_value(const Change& change, const Fields& before, const Fields& after,
                            bool ends, Visit visit) {
  const auto offer = [&](std::string_view name, Slot slot) {
    if (change.op != Op::update || before[slot] != after[slot])
      visit(name, before[slot], after[slot]);
  };
  if (ends && change.type->kind == Kind::edge) {
    offer("@from", from_slot);
    offer("@to", to_slot);
  }
  for (const Property& property : change.type->properties) offer(property.name, property.slot);
}

}  // namespace omnigraph
