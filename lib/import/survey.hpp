#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/import/read/row_source.hpp"
#include "lib/import/targets.hpp"
#include "lib/io/parallel.hpp"
#include "lib/load/load_input.hpp"

/// The first step of an import: its files, opened and surveyed. Nothing here decides anything.
namespace omnigraph::importing {

/// What the cells of one column hold.
struct ColumnSurvey {
  Shapes shapes = 0;
  std::uint64_t filled = 0;
};

/// What some rows of one file hold. Each thread takes its own, and they are added up.
struct Survey {
  std::vector<ColumnSurvey> columns;  ///< Of the sound rows.
  std::uint64_t rows = 0;             ///< The bad ones too.
  std::uint64_t sound_rows = 0;
  std::uint64_t last_offset = 0;
  RowCount repeated_headers;  ///< By offset.

  void add(const Row& row);
  void add(const Survey& other);
};

/// One file of a table.
struct Part {
  std::shared_ptr<const RowSource> source;
  std::size_t input = 0;                       ///< Its place among the inputs.
  std::uint64_t first_number = 0;              ///< A row's number is this plus its offset.
  std::vector<Piece> pieces;                   ///< The rows to look at: all that are not set aside.
  std::map<std::string, std::string> renamed;  ///< Own names, and what the table calls them.
  Survey survey;
  std::vector<std::size_t> columns;  ///< For each of its own columns, the place among the table's.

  /// Its cell in one of the table's columns, or null.
  [[nodiscard]] const Cell* cell(const Row& row, std::size_t column) const;
};

/// One column, over all the files of a table.
struct SurveyedColumn : ColumnName, ColumnSurvey {
  std::string missing_in;  ///< A file of the table whose header lacks it.
};

/// The files that go to one type.
struct SurveyedTable : Target {
  Settings settings;  ///< The type's notes, with the flags in their place.
  std::vector<Part> parts;
  /// How many rows are in no piece since they equal the last import's, and what that one held.
  std::uint64_t rows_set_aside = 0;
  std::map<std::string, Shapes> shapes_set_aside;
  std::vector<SurveyedColumn> columns;
  std::shared_ptr<RowHashes> hashes;  ///< They learn its rows for the next import. May be null.

  [[nodiscard]] bool is_alterable() const { return stored == nullptr || stored->evolving(); }
  /// Whether a header lists its columns, so that one which is not there is gone.
  [[nodiscard]] bool has_header() const;
  /// An empty array has no keys, and that says nothing of the columns.
  [[nodiscard]] bool is_void() const { return columns.empty() && rows() == 0; }
  [[nodiscard]] std::uint64_t rows() const;
  /// Of the rows in its pieces.
  [[nodiscard]] std::uint64_t sound_rows() const;
  /// What messages call its files.
  [[nodiscard]] std::string files() const;
  [[nodiscard]] std::vector<std::string> column_names() const;
  /// The place of the column that a user means by `wanted`.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view wanted) const;
  /// The same for an argument of --key, which may have the table's name before it.
  [[nodiscard]] std::optional<std::size_t> find_key(std::string_view argument) const;
  [[nodiscard]] std::size_t place_of(const Part& part) const {
    return static_cast<std::size_t>(&part - parts.data());
  }
  /// Visits the sound rows of its pieces in order, until `visit` returns false.
  void each_row(const std::function<bool(const Part&, const Row&)>& visit) const;
};

/// Opens the inputs, and groups them by their types. `tx` is null where there is no store.
[[nodiscard]] std::vector<SurveyedTable> open_tables(const std::vector<Input>& inputs,
                                                     const ImportRequest& request,
                                                     const Catalog& catalog, Reading* tx);

/// Lets the next import of a stored type look for the rows where this one found them.
void remember_place(Writing& tx, const SurveyedTable& table, const ImportRequest& request);

/// `table` with a survey of each part, and its columns. Rows for which `is_bad` holds say nothing
/// of the columns.
[[nodiscard]] SurveyedTable surveyed(
    SurveyedTable table, const std::function<bool(const Part&, const Row&)>& is_bad = {});
/// The second half of that, for parts that have their survey.
[[nodiscard]] SurveyedTable with_columns(SurveyedTable table);

/// The results of `work(cursor, piece, result)` over the pieces of `part`, one for each thread.
template <class Result, class Work>
[[nodiscard]] std::vector<Result> over_pieces(const Part& part, const Work& work) {
  std::atomic<std::size_t> next = 0;
  const bool is_long = part.source->pieces().size() > 2 && !part.source->has_huge_rows();
  return in_parallel(threads_for(is_long && part.pieces.size() > 2), [&] {
    Result result;
    RowSource::Cursor cursor{*part.source};
    for (std::size_t at = next++; at < part.pieces.size(); at = next++) {
      cursor.go_to(part.pieces[at]);
      work(cursor, part.pieces[at], result);
    }
    return result;
  });
}

}  // namespace omnigraph::importing
