#include <fmt/format.h>

#include <map>
#include <utility>

#include "lib/format/markup.hpp"
#include "lib/format/shown.hpp"
#include "lib/format/writers.hpp"
#include "lib/text/time.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t most_paths_in_a_cell = 10;

std::string markdown_of_shown(const std::string& shown) {
  if (shown == "<null>") return "*null*";
  return markdown_text(shown);
}

std::string markdown_of_update(std::string_view old, std::string_view now, Scalar scalar) {
  std::string cell;
  const std::vector<ShownDifference> differences = shown_differences(old, now, scalar);
  for (std::size_t i = 0; i < std::min(differences.size(), most_paths_in_a_cell); ++i) {
    const auto& [path, before, after] = differences[i];
    cell += fmt::format("{}{}{} → {}", i > 0 ? "; " : "",
                        path.empty() ? "" : markdown_text(path) + ": ", markdown_of_shown(before),
                        markdown_of_shown(after));
  }
  if (differences.size() > most_paths_in_a_cell)
    cell += fmt::format("; *and {} more*", differences.size() - most_paths_in_a_cell);
  return cell;
}

/// The first changes of one type: a row for each, and a column for each property that any shows.
class MarkdownSection {
 public:
  explicit MarkdownSection(const Type& type) {
    if (type.kind == Kind::edge) columns_ = {{from_slot, "From"}, {to_slot, "To"}};
  }

  [[nodiscard]] std::size_t size() const { return rows_.size(); }

  void add(const Change& change) {
    const Fields before{change.before};
    const Fields after{change.after};
    Row& row = rows_.emplace_back(Row{change.op, markdown_text(change.id), {}});
    if (change.op == Op::update && change.type->kind == Kind::edge) {
      for (const Slot end : {from_slot, to_slot})
        row.cells[end] = markdown_of_shown(shown_value(after[end], Scalar::string));
    }
    for_each_changed_value(
        change, before, after, true, [&](const Property& property, auto old, auto now) {
          if (old.empty() && now.empty()) return;
          const Scalar scalar = property.type.scalar;
          if (!columns_.contains(property.slot))
            columns_[property.slot] = markdown_text(property.name);
          row.cells[property.slot] =
              change.op == Op::update
                  ? markdown_of_update(old, now, scalar)
                  : markdown_of_shown(shown_value(now.empty() ? old : now, scalar));
        });
  }

  void write(Output& out) {
    if (rows_.empty()) return;
    std::vector<std::string> cells{"Change", "Id"};
    for (const auto& [slot, title] : columns_) cells.push_back(title);
    begin_markdown_table(out, cells);
    for (Row& row : rows_) {
      cells = {std::string{name_of(row.op)}, row.id};
      for (const auto& [slot, title] : columns_) cells.push_back(row.cells[slot]);
      write_markdown_row(out, cells);
    }
  }

 private:
  struct Row {
    Op op;
    std::string id;
    std::map<Slot, std::string> cells;
  };

  std::map<Slot, std::string> columns_;
  std::vector<Row> rows_;
};

class MarkdownWriter final : public ChangeWriter {
 public:
  MarkdownWriter(Output& out, const WriterOptions& options) : out_{out}, options_{options} {}

  void begin_block(const Block& block) override {
    if (std::exchange(any_block_, true)) out_ << '\n';
    write_heading(block);
    const char* gap = "\n";
    const auto item = [&](const std::string& text) {
      out_ << std::exchange(gap, "") << "- " << markdown_text(text) << '\n';
    };
    for (const Rename& rename : block.renamed_types)
      item(fmt::format("renamed: {} -> {}", rename.from, rename.to));
    for (const SchemaStep& step : block.schema_changes) item("schema: " + step.text);
  }

  void change(const Change& change) override {
    tally_.count(change);
    if (sections_.size() < tally_.rows.size()) sections_.emplace_back(*change.type);
    if (!options_.stat && sections_.back().size() < options_.max_rows) sections_.back().add(change);
  }

  void end_block() override {
    write_stat();
    for (std::size_t i = 0; i < sections_.size() && !options_.stat; ++i) {
      out_ << "\n### " << title_of(tally_.rows[i]) << '\n';
      sections_[i].write(out_);
      write_markdown_rest(out_, tally_.rows[i].counts.total() - sections_[i].size(), "change");
    }
    sections_.clear();
    tally_.rows.clear();
  }

 private:
  static std::string title_of(const Tally::Row& row) {
    return fmt::format("{} {}", name_of(row.kind), markdown_text(row.type_name));
  }

  void write_heading(const Block& block) {
    if (const auto& cause = block.cause) {
      out_ << (block.snapshot ? "## Baseline at " : "## Commit ") << markdown_text(cause->id)
           << "\n\nOn " << markdown_text(cause->branch)
           << (cause->actor ? " by " + markdown_text(*cause->actor) : "") << " at "
           << readable_time(cause->created_at)
           << (cause->message ? ": " + markdown_text(*cause->message) : "") << '\n';
      return;
    }
    out_ << "## Changes" << (block.from_id ? " from " + markdown_text(*block.from_id) : "")
         << (block.to_id ? " to " + markdown_text(*block.to_id) : "") << '\n';
  }

  void write_stat() {
    const auto row = [&](std::string title, const Counts& counts) {
      write_markdown_row(
          out_, std::array{std::move(title), std::to_string(counts.inserts),
                           std::to_string(counts.updates), std::to_string(counts.deletes)});
    };
    begin_markdown_table(out_,
                         std::array<std::string, 4>{"Type", "Inserted", "Updated", "Deleted"});
    Counts total;
    for (const Tally::Row& counted : tally_.rows) {
      row(title_of(counted), counted.counts);
      total += counted.counts;
    }
    row("**total**", total);
  }

  Output& out_;
  WriterOptions options_;
  bool any_block_ = false;
  Tally tally_;
  std::vector<MarkdownSection> sections_;  ///< One for each row of the tally.
};

}  // namespace

std::unique_ptr<ChangeWriter> make_markdown_writer(Output& out, const WriterOptions& options) {
  return std::make_unique<MarkdownWriter>(out, options);
}

}  // namespace omnigraph
