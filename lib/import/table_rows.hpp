#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "lib/import/plan/table.hpp"
#include "lib/import/row_reader.hpp"
#include "lib/load/load_input.hpp"
#include "lib/load/load_rejects.hpp"

/// The rows of an import's tables, as `load` takes its lines.
namespace omnigraph::importing {

class TableRows : public EntityReader {
 public:
  /// `catalog` has a type for each table.
  TableRows(const std::vector<Table>& tables, const Catalog& catalog, BadRows& bad_rows);

  [[nodiscard]] bool is_long() override { return tasks_.size() > 2 && !has_huge_rows_; }
  void read(LoadInput& input) override;
  /// The bad rows in which no key can be read for sure.
  [[nodiscard]] Sightings nameless() const { return nameless_; }
  /// The lines of garbled rows, but for the first of each.
  [[nodiscard]] Sightings swallowed() const { return swallowed_; }

 private:
  struct Task {
    const Table* table;
    const Part* part;
    Dump::Piece piece;
  };

  void spare(LoadInput& input, const Type& type, const Part& part, RowReader& reader,
             const Row& row);

  const Catalog& catalog_;
  BadRows& bad_rows_;
  std::vector<Task> tasks_;
  bool has_huge_rows_ = false;
  std::atomic<std::size_t> next_ = 0;
  std::mutex mutex_;
  Sightings nameless_;
  Sightings swallowed_;
};

class TableOrigins : public RowOrigins {
 public:
  explicit TableOrigins(const std::vector<Table>& tables) : tables_{tables} {}

  [[nodiscard]] Origin origin_of(std::uint64_t number) override;
  [[nodiscard]] std::string text_of(std::uint64_t number) override;

 private:
  [[nodiscard]] const Part& part_of(std::uint64_t number) const;

  const std::vector<Table>& tables_;
  std::optional<Dump::Cursor> cursor_;
  std::uint64_t cursor_at_ = 0;   ///< The cursor's next row has at least this number,
  std::uint64_t cursor_end_ = 0;  ///< and its piece ends at this one.
};

}  // namespace omnigraph::importing
