#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "lib/format/markup.hpp"
#include "lib/format/report/report.hpp"
#include "lib/format/writers.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t markdown_name_columns = 120;
/// How much of an inserted or deleted row is shown.
constexpr std::size_t markdown_row_columns = 120;

// The blanks between fragments stay outside their markup.
std::string spaced_markdown(std::string_view text) {
  const std::string_view core = trimmed(text);
  if (core.empty()) return std::string{text};
  return fmt::format("{}{}{}", text.starts_with(' ') ? " " : "", whole_markdown_text(core),
                     text.ends_with(' ') ? " " : "");
}

std::string markdown_of(const Phrase& phrase) {
  std::string markdown;
  for (const auto& [mark, text] : phrase) {
    if (mark == Mark::aside || mark == Mark::arrow) {
      markdown += text == "null" || text == "absent" ? "*" + text + "*" : text;
    } else if (mark == Mark::removed || mark == Mark::added) {
      markdown +=
          fmt::format("<{0}>{1}</{0}>", mark == Mark::added ? "ins" : "del", spaced_markdown(text));
    } else {
      markdown += spaced_markdown(text);
    }
  }
  return markdown;
}

/// Writes one block, with at most `rows` rows of each type and `items` entries in each list.
class MarkdownPage {
 public:
  MarkdownPage(Output& out, const WriterOptions& options, BlockReport& report)
      : out_{out},
        options_{options},
        report_{report},
        cuts_{cuts_for(options.full)},
        name_columns_{options.full ? any_width : markdown_name_columns} {}

  void write(std::uint64_t rows, std::uint64_t items) {
    write_heading();
    std::vector<std::string> notes = report_.schema_notes();
    for (std::string& note : notes) note = "schema: " + markdown_text(note);
    write_list(notes, items, "schema change");
    if (report_.types().empty()) {
      out_ << "\nNo rows changed.\n";
      return;
    }
    write_counts(items);
    write_list(property_lines(), items, "updated column");
    if (options_.stat) return;
    for (std::size_t type = 0; type < report_.types().size() && rows > 0; ++type)
      write_rows(type, {.most = rows});
    if (rows == 0) out_ << "\nThe rows are left out; `--full` shows them.\n";
  }

 private:
  [[nodiscard]] std::string name(std::string_view text) const {
    return whole_markdown_text(shortened(text, name_columns_));
  }

  void write_heading() {
    const Block& block = report_.block();
    const std::string period = report_.period();
    if (!block.cause) {
      out_ << "## Changes" << (period.empty() ? "" : ": " + name(period)) << '\n';
      return;
    }
    const Commit& commit = *block.cause;
    const std::string subject = subject_of(commit, name_columns_);
    out_ << "## " << period << (subject.empty() ? "" : ": " + name(subject)) << "\n\n"
         << (block.snapshot ? "Baseline at " : "Commit ") << name(commit.id) << " on "
         << name(commit.branch) << (commit.actor ? " by " + name(*commit.actor) : "") << '\n';
  }

  void write_list(const std::vector<std::string>& lines, std::uint64_t items,
                  std::string_view noun) {
    const std::size_t shown = std::min<std::uint64_t>(lines.size(), items);
    for (std::size_t i = 0; i < shown; ++i) out_ << (i == 0 ? "\n- " : "- ") << lines[i] << '\n';
    write_markdown_rest(out_, lines.size() - shown, noun);
  }

  void write_counts(std::uint64_t items) {
    const auto row = [&](std::string title, const Counts& counts) {
      write_markdown_row(out_, std::array{std::move(title), grouped(counts.inserts),
                                          grouped(counts.updates), grouped(counts.deletes)});
    };
    const std::vector<TypeSummary>& types = report_.types();
    const std::size_t shown = std::min<std::uint64_t>(types.size(), items);
    write_markdown_header(out_ << '\n',
                          std::array<std::string, 4>{"Type", "Inserted", "Updated", "Deleted"});
    for (std::size_t i = 0; i < shown; ++i) row(name(types[i].name), types[i].counts);
    if (types.size() > 1) row("**total**", total_of(types));
    write_markdown_rest(out_, types.size() - shown, "type");
  }

  [[nodiscard]] std::vector<std::string> property_lines() const {
    std::vector<std::string> lines;
    for (const TypeSummary& type : report_.types()) {
      for (const auto& [property, scalar, updates, commonest] : type.properties) {
        const std::string owner = report_.types().size() > 1 ? type.name + "." : "";
        std::string line =
            fmt::format("**{}**: {}", name(owner + property), grouped(updates, "update"));
        for (const auto& [before, after, rows] : commonest) {
          line += ";";
          for (const auto& [path, phrase] : differences(before, after, scalar, cuts_))
            line += (path.empty() ? " " : " " + name(path) + ": ") + markdown_of(phrase);
          line += ", " + grouped(rows, "row");
        }
        lines.push_back(std::move(line));
      }
    }
    return lines;
  }

  // One cell holds all that there is to say of a row, so no table is mostly empty.
  [[nodiscard]] std::string values_of(const ReportRow& row) const {
    const bool all = row.compares() || options_.full;
    Cuts cuts = cuts_;
    if (!all) cuts.value = markdown_row_columns / 2;
    std::vector<std::string> parts;
    std::size_t width = 0;
    for (const Property* column : row.columns(all)) {
      if (!all && width > markdown_row_columns) {
        parts.emplace_back(ellipsis);
        break;
      }
      for (const auto& [path, phrase] : row.cell(*column, cuts)) {
        parts.push_back(name(column->name + path) + ": " + markdown_of(phrase));
        width += display_width(parts.back());
      }
    }
    return joined(parts, row.compares() ? "<br>" : ", ");
  }

  void write_rows(std::size_t type, RowWindow window) {
    const TypeLayout& layout = report_.layout_of(type);
    const bool edge = layout.type.kind == Kind::edge;
    bool captioned = false;
    bool valued = false;
    for (const RowGroup group : row_groups) {
      report_.rows(type, group, window, [&](const ReportRow& row) {
        captioned = captioned || !report_.caption(row).empty();
        valued = valued || !row.columns(row.compares() || options_.full).empty();
      });
    }
    std::vector<std::string> cells{"Change", "Id"};
    if (captioned)
      cells.push_back(edge ? "Ends" : layout.label != nullptr ? name(layout.label->name) : "Label");
    if (valued) cells.emplace_back("Values");
    out_ << "\n### " << name(layout.type.name) << '\n';
    write_markdown_header(out_ << '\n', cells);
    constexpr std::array words{"insert", "delete", "replace", "update"};
    for (const RowGroup group : row_groups) {
      report_.rows(type, group, window, [&](const ReportRow& row) {
        const auto id = [&](std::string_view text) {
          return name(shown_id(layout.type, text, name_columns_));
        };
        cells = {words.at(static_cast<std::size_t>(group)), id(row.id)};
        if (group == RowGroup::replaced)
          cells[1] = fmt::format("{}{}{}", id(row.replaced_id), arrow_text, cells[1]);
        if (captioned) cells.push_back(markdown_of(report_.caption(row)));
        if (valued) cells.push_back(values_of(row));
        write_markdown_row(out_, cells);
      });
    }
    write_markdown_rest(out_, report_.rows_after(type, window), "row");
  }

  Output& out_;
  const WriterOptions& options_;
  BlockReport& report_;
  Cuts cuts_;
  std::size_t name_columns_;
};

class MarkdownWriter final : public ReportWriter {
 public:
  MarkdownWriter(Output& out, const WriterOptions& options)
      : ReportWriter{options.graph, options.stat ? 0 : options.max_rows},
        out_{out},
        options_{options} {}

 private:
  void write(BlockReport& report) override {
    if (std::exchange(any_block_, true)) out_ << '\n';
    std::uint64_t rows = options_.max_rows;
    std::uint64_t items = UINT64_MAX;
    if (const auto budget = options_.max_bytes) {
      std::size_t size = 0;
      Output counter{[&](std::string_view bytes) { size += bytes.size(); }};
      const auto size_with = [&](std::uint64_t most_rows, std::uint64_t most_items) {
        size = 0;
        MarkdownPage{counter, options_, report}.write(most_rows, most_items);
        counter.flush();
        return size;
      };
      // The rows give way before the summary does.
      rows = most_that_fit(0, rows, *budget, [&](auto most) { return size_with(most, items); });
      if (size > *budget)
        items = most_that_fit(0, *budget, *budget, [&](auto most) { return size_with(0, most); });
    }
    MarkdownPage{out_, options_, report}.write(rows, items);
  }

  Output& out_;
  WriterOptions options_;
  bool any_block_ = false;
};

}  // namespace

std::unique_ptr<ChangeWriter> make_markdown_writer(Output& out, const WriterOptions& options) {
  return std::make_unique<MarkdownWriter>(out, options);
}

}  // namespace omnigraph
