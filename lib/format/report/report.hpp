#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/format/report/label.hpp"
#include "lib/format/report/phrase.hpp"
#include "lib/format/report/summary.hpp"
#include "lib/format/spool.hpp"
#include "omnigraph/format.hpp"

/// One block as a person reads it. `pretty`, Markdown, HTML, feeds and the browser view all draw
/// on this, and only give it their look.
namespace omnigraph {

/// The groups of a type's rows, in the order in which they are shown.
enum class RowGroup : std::uint8_t {
  inserted,
  deleted,
  replaced,  ///< In a type with no key, a deleted and an inserted row that differ in one cell.
  updated,
};
inline constexpr std::array row_groups{RowGroup::inserted, RowGroup::deleted, RowGroup::replaced,
                                       RowGroup::updated};

/// A type with its columns in the order in which they are shown.
struct TypeLayout {
  explicit TypeLayout(Type shown);
  TypeLayout(const TypeLayout&) = delete;
  TypeLayout& operator=(const TypeLayout&) = delete;

  Type type;
  const Property* label;
  std::vector<const Property*> columns;  ///< An edge's ends, then all but the key.
};

struct ReportRow {
  const TypeLayout* layout = nullptr;
  RowGroup group = RowGroup::inserted;
  std::string_view id;
  std::string_view replaced_id;
  Fields before;
  Fields after;

  /// Whether it has both images.
  [[nodiscard]] bool compares() const { return group >= RowGroup::replaced; }
  [[nodiscard]] const Fields& newest() const { return group == RowGroup::deleted ? before : after; }
  /// Whether there is anything to say of this column: a difference, or else a value.
  [[nodiscard]] bool shows(const Property& column) const {
    return compares() ? before[column.slot] != after[column.slot] : !newest()[column.slot].empty();
  }
  /// The columns that it shows. Without `all`, those that its caption has are left out.
  [[nodiscard]] std::vector<const Property*> columns(bool all) const;
  /// The column's differences, or else its value.
  [[nodiscard]] std::vector<Difference> cell(const Property& column, const Cuts& cuts) const;
};

/// Which of a type's rows are wanted. They are counted through the groups in turn, so that each
/// group gets its share of any number.
struct RowWindow {
  std::uint64_t skip = 0;
  std::uint64_t most = UINT64_MAX;

  [[nodiscard]] std::uint64_t end() const { return skip + std::min(most, UINT64_MAX - skip); }
};

/// Gathers a block's changes, which can then be read any number of times. Its memory is bounded.
/// It must not outlive the read that sends the block.
class BlockReport {
 public:
  using RowVisitor = std::function<void(const ReportRow&)>;

  /// It keeps the rows of any window that ends by `most_rows`. `graph` may be null.
  BlockReport(const Block& block, Graph* graph, std::uint64_t most_rows);

  void add(const Change& change);
  /// Follows the last change, and comes before all the questions below.
  void close();

  [[nodiscard]] const Block& block() const { return block_; }
  /// A commit's time, or the times or names of a range's ends. Empty for a preview.
  [[nodiscard]] std::string period() const;
  /// Renames and schema steps, not yet printable.
  [[nodiscard]] std::vector<std::string> schema_notes() const;
  [[nodiscard]] const std::vector<TypeSummary>& types() const { return types_; }
  [[nodiscard]] const TypeLayout& layout_of(std::size_t type) const {
    return *sections_[type].layout;
  }

  [[nodiscard]] std::uint64_t count(std::size_t type, RowGroup group, RowWindow window = {}) const;
  /// The rows of a type that come after the window.
  [[nodiscard]] std::uint64_t rows_after(std::size_t type, RowWindow window) const;
  void rows(std::size_t type, RowGroup group, RowWindow window, const RowVisitor& visit) const;

  /// What stands beside a row's id: its label, and for an edge its ends with theirs.
  [[nodiscard]] Phrase caption(const ReportRow& row);
  /// Adds one end of an edge to `phrase`: its id and its label.
  void append_end(Phrase& phrase, const Type& edge, Slot end, const Fields& fields);
  [[nodiscard]] const Type* end_type(const Type& edge, Slot end) const {
    return end_labels_.end_type(edge, end);
  }

 private:
  struct Section {
    const TypeLayout* layout = nullptr;
    std::array<std::uint64_t, row_groups.size()> places{};
    std::array<std::uint64_t, row_groups.size()> counts{};
  };
  struct WaitingRow {
    std::string id;
    std::string image;
  };

  void keep(RowGroup group, std::string_view id, Image before, Image after,
            std::string_view replaced_id = {});
  void settle_pairs();
  [[nodiscard]] std::uint64_t share(std::size_t type, RowGroup group, std::uint64_t rows) const;

  Block block_;
  Graph* graph_;
  std::uint64_t most_rows_;
  Summary summary_{Summary::Detail::transitions};
  std::vector<TypeSummary> types_;
  EndLabels end_labels_;
  std::deque<TypeLayout> layouts_;
  const Type* last_type_ = nullptr;
  std::vector<Section> sections_;  ///< One for each of `types_`.
  std::array<Spool, row_groups.size()> spools_;
  std::string record_;

  // The rows of a type with no key wait here for their partners.
  std::vector<WaitingRow> inserted_;
  std::vector<WaitingRow> deleted_;
  std::size_t waiting_bytes_ = 0;
};

/// A writer that gathers each block into a BlockReport.
class ReportWriter : public ChangeWriter {
 public:
  void begin_block(const Block& block) final;
  void change(const Change& change) final { report_->add(change); }
  void end_block() final;

 protected:
  ReportWriter(std::function<Graph*()> graph, std::uint64_t most_rows)
      : graph_{std::move(graph)}, most_rows_{most_rows} {}

  virtual void write(BlockReport& report) = 0;

 private:
  std::function<Graph*()> graph_;
  std::uint64_t most_rows_;
  std::unique_ptr<BlockReport> report_;
};

/// An entity's id, printable and cut. One that was generated says nothing, so only its end is shown
/// unless `columns` is `any_width`.
[[nodiscard]] std::string shown_id(const Type& type, std::string_view id, std::size_t columns);

/// The first line of a commit's message, printable; empty if it has none.
[[nodiscard]] std::string subject_of(const Commit& commit, std::size_t columns);

/// The end of an id, which names a commit where its start would not.
[[nodiscard]] std::string short_id(std::string_view commit_id);

/// About the greatest number from `least` to `most` whose `size_with` is within `budget`, and
/// otherwise `least`. The last call of `size_with` is with that number.
std::uint64_t most_that_fit(std::uint64_t least, std::uint64_t most, std::size_t budget,
                            const std::function<std::size_t(std::uint64_t)>& size_with);

}  // namespace omnigraph
