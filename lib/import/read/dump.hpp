#pragma once

#include "lib/import/import.hpp"
#include "lib/import/read/input.hpp"

/// `RowSource` for the callers that still take one file for one table.
namespace omnigraph::importing {

struct Source {
  std::string name;
  StoredText text;

  [[nodiscard]] std::string place(std::uint64_t offset) const {
    return TableText{name, text}.place(offset);
  }
  [[nodiscard]] Error fault(std::uint64_t offset, std::string_view what,
                            std::string_view hint) const {
    return TableText{name, text}.fault(offset, what, hint);
  }
  [[nodiscard]] Error past_limit(std::uint64_t offset, std::string_view resource,
                                 std::uint64_t limit, std::uint64_t actual,
                                 std::string_view what) const {
    return TableText{name, text}.past_limit(offset, resource, limit, actual, what);
  }
};

struct DumpOptions {
  std::optional<ImportFormat> format;
  Settings settings;
  bool pad = false;
  const Type* stored = nullptr;
  std::optional<std::string> usual_records;
  bool records_are_given = false;
};

class Dump {
 public:
  using Piece = importing::Piece;
  class Cursor;

  Dump(const Source& source, const DumpOptions& options);

  [[nodiscard]] const Source& source() const { return source_; }
  [[nodiscard]] char separator() const { return rows_->facts().separator; }
  [[nodiscard]] const std::vector<Piece>& pieces() const { return rows_->pieces(); }
  [[nodiscard]] const std::optional<std::string>& records() const { return records_; }
  [[nodiscard]] bool has_huge_rows() const { return rows_->has_huge_rows(); }
  [[nodiscard]] const std::vector<Remark>& remarks() const { return rows_->facts().remarks; }
  [[nodiscard]] std::size_t column_count() const { return rows_->column_count(); }
  [[nodiscard]] ColumnName column(std::size_t index) const { return rows_->column(index); }
  void require_key(std::uint32_t column) { keys_.push_back(column); }
  void each_row(const std::function<bool(const Row&)>& visit);
  void each_line(std::string_view text, std::uint64_t offset,
                 const std::function<void(const Row&)>& visit);
  [[nodiscard]] std::uint64_t skipped_bytes() const {
    return rows_->left_out().empty() ? 0 : rows_->left_out().back().end;
  }

 private:
  const Source& source_;
  std::unique_ptr<RowSource> rows_;
  std::optional<std::string> records_;
  std::vector<std::uint32_t> keys_;
};

class Dump::Cursor {
 public:
  explicit Cursor(Dump& dump) : dump_{dump}, cursor_{*dump.rows_} {}
  void go_to(const Piece& piece) { cursor_.go_to(piece); }
  [[nodiscard]] const Row* next();

 private:
  Dump& dump_;
  RowSource::Cursor cursor_;
  Row keyless_;
};

[[nodiscard]] inline std::unique_ptr<Dump> open_dump(const Source& source,
                                                     const DumpOptions& options) {
  return std::make_unique<Dump>(source, options);
}

}  // namespace omnigraph::importing
