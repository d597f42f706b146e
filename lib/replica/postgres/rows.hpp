#pragma once

#include <map>
#include <string>

#include "lib/replica/postgres/connection.hpp"
#include "lib/replica/postgres/dialect.hpp"

namespace omnigraph::postgres {

/// Applies changes in bulk. They go by COPY to a temporary table beside each of the replica's, and
/// at `flush` a few statements apply their net effect. A new table's first fill goes straight in.
class BulkRows final : public replica::RowWriter {
 public:
  BulkRows(const replica::Replica& db, Connection& connection, bool replace_nul)
      : db_{db}, connection_{connection}, replace_nul_{replace_nul} {}

  void begin_refill(const replica::Table& table, bool is_new) override;
  /// Throws at once for an id or a value that PostgreSQL cannot hold.
  void write(const replica::TypeTables& target, Op op, std::string_view id, Image image,
             const replica::Stamp& stamp) override;
  void flush() override;
  void forget_tables() noexcept override;
  /// After a transaction, which takes its temporary tables with it.
  void forget_batch() noexcept;

  /// Throws `error`, as the entity at fault if it is about the size of a row or of an index entry.
  [[noreturn]] void explain(const ServerError& error) const;
  /// What was replaced since this was last asked, for a warning; empty if nothing.
  [[nodiscard]] std::string take_replacements();

 private:
  /// What the rows are: changes, a new table's first rows, or those that replace a table's own.
  enum class Fill : std::uint8_t { changes, first, again };

  /// The rows on their way to one table.
  struct PendingRows {
    replica::TypeTables target;
    Fill fill = Fill::changes;
    std::string stage;  ///< The temporary table; empty until it is made.
    std::string lines;  ///< Not sent yet.
    bool active = false;
    bool has_deletes = false;
    std::uint64_t rows = 0;
  };

  /// The entity that goes furthest towards one of PostgreSQL's limits.
  struct LargestEntity {
    std::size_t size = 0;
    std::string where;
  };

  PendingRows& pending_for(const replica::Table& table);
  void append_row(PendingRows& pending, std::string_view id, Image image);
  void check_id(const replica::Table& table, std::string_view id, std::string_view column,
                std::string_view text);
  void note_nuls(const replica::Table& table, std::string_view id, const replica::Column& column);
  void send(PendingRows& pending);
  void end_copy();
  void make_stage(PendingRows& pending);
  void apply(const PendingRows& pending);
  void put_rows(const replica::Table& table, const std::string& source);
  void write_versions(const PendingRows& pending);

  const replica::Replica& db_;
  Connection& connection_;
  bool replace_nul_;
  std::map<const replica::Table*, PendingRows> pending_;
  std::vector<PendingRows*> active_;
  PendingRows* copying_ = nullptr;
  std::size_t unsent_bytes_ = 0;
  std::size_t stages_ = 0;
  CopyText text_;
  Fields fields_;
  std::string scratch_;
  LargestEntity longest_id_;
  LargestEntity widest_row_;
  std::uint64_t replaced_values_ = 0;
  std::string first_replaced_;
};

}  // namespace omnigraph::postgres
