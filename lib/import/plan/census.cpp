#include "lib/import/plan/census.hpp"

#include <atomic>

#include "lib/io/parallel.hpp"

namespace omnigraph::importing {
namespace {

class CensusTaker {
 public:
  CensusTaker(char separator, const std::vector<std::optional<Spelling>>& thorough)
      : separator_{separator}, thorough_{thorough} {}

  void count(const Row& row) {
    if (row.repeats_header) {
      census.repeated_headers.add({1, row.offset});
      return;
    }
    ++census.rows;
    if (!row.fault.empty()) return;
    ++census.sound_rows;
    for (const Cell& cell : row.cells) count(cell);
  }

  Census census;

 private:
  void count(const Cell& cell) {
    if (cell.column >= census.columns.size()) census.columns.resize(cell.column + 1);
    Census::Column& column = census.columns[cell.column];
    ++column.filled;
    if (cell.form == Cell::Form::text && cell.text == "\\N") column.has_escaped_null = true;
    const std::optional<Spelling> spelling =
        cell.column < thorough_.size() ? thorough_[cell.column] : std::nullopt;
    if (spelling || (column.shapes & shape::text) == 0 || cell.form == Cell::Form::structure)
      column.shapes |= meaning_of(cell, separator_, spelling.value_or(Spelling{}), scratch_).shapes;
  }

  char separator_;
  const std::vector<std::optional<Spelling>>& thorough_;
  std::string scratch_;
};

}  // namespace

Census take_census(Dump& dump, const std::vector<std::optional<Spelling>>& thorough) {
  activity::begin("surveying rows");
  const std::vector<Dump::Piece>& pieces = dump.pieces();
  std::atomic<std::size_t> next = 0;
  const auto survey = [&] {
    CensusTaker taker{dump.separator(), thorough};
    Dump::Cursor cursor{dump};
    for (std::size_t at = next++; at < pieces.size(); at = next++) {
      const std::uint64_t before = taker.census.rows;
      cursor.go_to(pieces[at]);
      while (const Row* row = cursor.next()) taker.count(*row);
      activity::advance(taker.census.rows - before);
    }
    return std::move(taker.census);
  };

  Census all;
  const std::vector<Census> parts =
      in_parallel(threads_for(pieces.size() > 2 && !dump.has_huge_rows()), survey);
  all.columns.resize(dump.column_count());
  for (const Census& part : parts) {
    all.rows += part.rows;
    all.sound_rows += part.sound_rows;
    all.repeated_headers.add(part.repeated_headers);
    for (std::size_t at = 0; at < part.columns.size(); ++at) all.columns[at].add(part.columns[at]);
  }
  return all;
}

}  // namespace omnigraph::importing
