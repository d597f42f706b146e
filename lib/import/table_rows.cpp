#include "lib/import/table_rows.hpp"

#include <algorithm>

namespace omnigraph::importing {

TableRows::TableRows(const std::vector<Table>& tables, const Catalog& catalog, BadRows& bad_rows)
    : catalog_{catalog}, bad_rows_{bad_rows} {
  activity::begin("reading rows");
  for (const Table& table : tables) {
    for (const Part& part : table.parts) {
      has_huge_rows_ = has_huge_rows_ || part.dump->has_huge_rows();
      for (const Dump::Piece& piece : part.dump->pieces()) tasks_.push_back({&table, &part, piece});
    }
  }
}

void TableRows::read(LoadInput& input) {
  const Part* part = nullptr;
  const Type* type = nullptr;
  std::unique_ptr<Dump::Cursor> cursor;
  std::unique_ptr<RowReader> reader;
  for (std::size_t at = next_++; at < tasks_.size(); at = next_++) {
    const Task& task = tasks_[at];
    if (std::exchange(part, task.part) != task.part) {
      type = catalog_.find(task.table->kind, task.table->name);
      cursor = std::make_unique<Dump::Cursor>(*part->dump);
      reader = std::make_unique<RowReader>(*task.table, *part, catalog_, *type);
    }
    cursor->go_to(task.piece);
    std::uint64_t count = 0;
    for (const Row* row = cursor->next(); row != nullptr; row = cursor->next(), ++count) {
      if (row->repeats_header) continue;
      const std::uint64_t number = part->first_number + row->offset;
      if (const auto bad =
              row->fault.empty() ? reader->read(*row) : BadRow{row->fault, row->detail}) {
        bad_rows_.add(number, type->name, bad->reason, bad->detail);
        spare(input, *type, *part, *reader, *row);
        continue;
      }
      input.add(*type, reader->id, reader->image, number);
      for (const Property* property : reader->rounded) input.note_rounded(*type, *property, number);
    }
    activity::advance(count);
  }
}

// Keeps every entity that a bad row might stand for. A stray quote joins all the rows up to the
// next quote, so each line of a garbled row counts too.
void TableRows::spare(LoadInput& input, const Type& type, const Part& part, RowReader& reader,
                      const Row& row) {
  const std::uint64_t number = part.first_number + row.offset;
  bool named = false;
  const auto spare_ids_of = [&](const Row& one) {
    for (const std::string& id : reader.possible_ids(one)) {
      input.add_rejected(type, id, number);
      named = true;
    }
  };
  spare_ids_of(row);
  std::uint64_t lines = 0;
  if (row.garbled && row.text.find_first_of("\r\n") != std::string_view::npos) {
    part.dump->each_line(row.text, row.offset, [&](const Row& line) {
      spare_ids_of(line);
      ++lines;
    });
  }
  const std::scoped_lock lock{mutex_};
  if (!named || row.garbled) nameless_.add({1, number});
  if (lines > 1) swallowed_.add({lines - 1, number});
}

const Part& TableOrigins::part_of(std::uint64_t number) const {
  for (const Table& table : tables_) {
    for (const Part& part : table.parts) {
      if (number - part.first_number < part.source->text.size()) return part;
    }
  }
  throw Error{ErrorKind::internal, "a row belongs to no file"};
}

RowOrigins::Origin TableOrigins::origin_of(std::uint64_t number) {
  const Part& part = part_of(number);
  return {part.source->name, part.source->text.line_at(number - part.first_number)};
}

std::string TableOrigins::text_of(std::uint64_t number) {
  const Part& part = part_of(number);
  const std::uint64_t offset = number - part.first_number;
  if (!cursor_ || number < cursor_at_ || number >= cursor_end_) {
    const auto piece = std::ranges::upper_bound(part.dump->pieces(), offset, {}, &Dump::Piece::end);
    cursor_.emplace(*part.dump).go_to({offset, piece->end});
    cursor_end_ = part.first_number + piece->end;
  }
  cursor_at_ = number + 1;
  const Row* row = cursor_->next();
  while (row != nullptr && row->offset < offset) row = cursor_->next();
  return row == nullptr ? "" : std::string{row->text};
}

}  // namespace omnigraph::importing
