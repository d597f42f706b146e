#include <algorithm>
#include <utility>

#include "lib/format/report/lines.hpp"
#include "lib/format/report/report.hpp"
#include "lib/format/writers.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t narrowest_page = 40;
constexpr std::size_t narrowest_values = 20;
constexpr std::size_t column_gap = 2;
constexpr std::size_t cell_indent = 4;
/// The widths of a type's columns follow from so many of its rows.
constexpr std::uint64_t measured_rows = 1000;

/// Writes one block.
class PrettyPage {
 public:
  using Ink = Style::Ink;

  PrettyPage(Output& out, const WriterOptions& options, BlockReport& report)
      : out_{out},
        options_{options},
        report_{report},
        width_{std::max(options.style.width, narrowest_page)},
        room_{options.full ? any_width : width_},
        cuts_{cuts_for(options.full)} {
    cuts_.value = std::max(cuts_.value, width_ * 2);
    cuts_.context = std::max(cuts_.context, width_ / 3);
  }

  void write() {
    const bool headed = write_heading();
    if (headed) out_ << '\n';
    for (const std::string& note : report_.schema_notes())
      wrap(TextLine{}.add("schema: ", Ink::changed).add(printable(note)), cell_indent);
    const std::vector<TypeSummary>& types = report_.types();
    if (types.empty()) put(TextLine{}.add("No rows changed.", Ink::faint));
    write_summary();
    for (std::size_t type = 0; type < types.size() && !options_.stat; ++type) {
      out_ << '\n';
      if (types.size() > 1) put(TextLine{}.add(types[type].name, Ink::bold));
      measure(type);
      for (const RowGroup group : row_groups)
        report_.rows(type, group, {}, [&](const ReportRow& row) { write_row(row); });
    }
  }

  /// Writes it as a step of one entity's history. The entity gets a title where its type is not
  /// `last_type_id`.
  void write_step(std::string& last_type_id) {
    for (const RowGroup group : row_groups) {
      report_.rows(0, group, {}, [&](const ReportRow& row) {
        const Type& type = row.layout->type;
        if (std::exchange(last_type_id, type.id) != type.id) {
          TextLine line = TextLine{}.add(type.name + " " + printable(row.id), Ink::bold);
          put(line.add("  ").add(report_.caption(row)));
          out_ << '\n';
        }
        write_step_heading();
        const TextLine sign = TextLine{}.add("  ").add(sign_of(group));
        const std::vector<Cell> cells = group == RowGroup::deleted && !options_.full
                                            ? std::vector<Cell>{}
                                            : cells_of(row, true);
        if (cells.empty())
          put(TextLine{sign}.add(group == RowGroup::deleted ? "deleted" : "inserted", Ink::faint));
        for (const Cell& cell : cells) write_cell(sign, cell);
      });
    }
  }

 private:
  struct Cell {
    std::string name;
    Phrase phrase;

    [[nodiscard]] TextLine line() const {
      return TextLine{}.add(name + ": ", Ink::faint).add(phrase);
    }
  };

  void put(TextLine line) { line.cut(room_).write(out_, options_.style); }
  void wrap(const TextLine& line, std::size_t indent) {
    line.wrap(out_, options_.style, room_, indent);
  }

  static TextLine sign_of(RowGroup group) {
    if (group == RowGroup::updated) return TextLine{}.add("~ ", Ink::changed);
    return group == RowGroup::deleted ? TextLine{}.add("- ", Ink::removed)
                                      : TextLine{}.add("+ ", Ink::added);
  }

  static std::string authorship(const Commit& commit) {
    return printable((commit.actor ? "  " + *commit.actor : "") +
                     (commit.branch == "main" ? "" : "  on " + commit.branch));
  }

  bool write_heading() {
    const Block& block = report_.block();
    const std::string period = report_.period();
    if (!block.cause) {
      if (!period.empty()) wrap(TextLine{}.add(period, Ink::commit), cell_indent);
      return !period.empty();
    }
    const Commit& commit = *block.cause;
    TextLine line =
        TextLine{}.add((block.snapshot ? "baseline " : "commit ") + commit.id, Ink::commit);
    wrap(line.add("  " + period).add(authorship(commit)), cell_indent);
    if (commit.merged_parent_id)
      put(TextLine{}.add("merge of " + printable(*commit.merged_parent_id), Ink::faint));
    const std::string message = commit.message.value_or("");
    for (std::string_view rest = message; !rest.empty();)
      wrap(TextLine{}.pad(cell_indent).add(printable(take_until(rest, '\n'))), cell_indent);
    return true;
  }

  void write_step_heading() {
    const auto heading = [&](TextLine line, const Commit& commit) {
      line.add(short_id(commit.id), Ink::commit).add("  " + readable_time(commit.created_at));
      put(line.add(authorship(commit)).add("  " + subject_of(commit, room_), Ink::faint));
    };
    const Block& block = report_.block();
    if (block.cause) heading({}, *block.cause);
    if (block.origin) heading(TextLine{}.add("  merged from ", Ink::faint), *block.origin);
  }

  void write_summary() {
    std::size_t name_width = 0;
    for (const TypeSummary& type : report_.types())
      name_width = std::max(name_width, std::min(type.name.size(), width_ / 2));
    for (const TypeSummary& type : report_.types()) {
      TextLine line = TextLine{}.add(type.name, Ink::bold).cut(room_ / 2).pad(name_width).add(" ");
      const auto count = [&](const char* sign, std::uint64_t number, Ink ink) {
        line.add(" ").add(sign + grouped(number), number > 0 ? ink : Ink::faint);
      };
      count("+", type.counts.inserts, Ink::added);
      count("~", type.counts.updates, Ink::changed);
      count("-", type.counts.deletes, Ink::removed);
      wrap(line, cell_indent);
      write_properties(type.properties);
    }
  }

  void write_properties(const std::vector<PropertySummary>& properties) {
    std::size_t name_width = 0;
    std::size_t digits = 0;
    for (const PropertySummary& property : properties) {
      name_width = std::max(name_width, display_width(shortened(property.name, room_ / 2)));
      digits = std::max(digits, grouped(property.updates).size());
    }
    const std::size_t counts_end = column_gap + name_width + column_gap + digits;
    const std::size_t column = counts_end + std::string_view{" updates"}.size() + column_gap;
    for (const auto& [name, scalar, updates, commonest] : properties) {
      TextLine line = TextLine{}.pad(column_gap).add(shortened(name, room_ / 2));
      line.pad(counts_end - grouped(updates).size()).add(grouped(updates, "update"));
      for (const auto& [before, after, rows] : commonest) {
        TextLine transition;
        for (const auto& [path, phrase] : differences(before, after, scalar, cuts_)) {
          if (transition.width() > 0) transition.add("; ");
          transition.add(path.empty() ? "" : path + ": ", Ink::faint).add(phrase);
        }
        transition.add(", " + grouped(rows, "row"), Ink::faint);
        const bool beside = column + transition.width() <= width_;
        if (!beside && line.width() > 0) put(std::exchange(line, {}));
        wrap(std::exchange(line, {}).pad(beside ? column : cell_indent).add(transition),
             cell_indent);
      }
      if (line.width() > 0) put(line);
    }
  }

  // Ids, captions and cells stand in columns that suit most rows. A wider one pushes the rest on.
  void measure(std::size_t type) {
    const auto each_row = [&](const BlockReport::RowVisitor& visit) {
      for (const RowGroup group : row_groups)
        report_.rows(type, group, {.most = measured_rows}, visit);
    };
    std::vector<std::size_t> ids;
    std::vector<std::size_t> captions;
    each_row([&](const ReportRow& row) {
      ids.push_back(display_width(id_of(row)));
      captions.push_back(TextLine{}.add(report_.caption(row)).width());
    });
    caption_column_ = column_gap + std::min(usual_width(ids), width_ / 2) + column_gap;
    const std::size_t caption_width = usual_width(captions);
    cell_column_ = caption_column_ + (caption_width > 0 ? caption_width + column_gap : 0);

    std::size_t compared = 0;
    std::size_t too_wide = 0;
    each_row([&](const ReportRow& row) {
      if (!row.compares()) return;
      ++compared;
      if (!fit_from(cell_column_, cells_of(row, true))) ++too_wide;
    });
    changes_beside_ = too_wide * 4 <= compared;
  }

  // The widest, unless that is much wider than nine in ten.
  static std::size_t usual_width(std::vector<std::size_t>& widths) {
    std::ranges::sort(widths);
    const std::size_t usual = widths.at(widths.size() * 9 / 10);
    return widths.back() <= usual + 8 ? widths.back() : usual;
  }

  [[nodiscard]] bool fit_from(std::size_t column, const std::vector<Cell>& cells) const {
    return std::ranges::all_of(
        cells, [&](const Cell& cell) { return column + cell.line().width() <= width_; });
  }

  // Without `all`, it leaves out the columns of the caption, and stops when a line is full.
  std::vector<Cell> cells_of(const ReportRow& row, bool all) {
    Cuts cuts = cuts_;
    if (!all) cuts.value = std::max<std::size_t>(width_ / 3, narrowest_page);
    std::vector<Cell> cells;
    std::size_t width = 0;
    for (const Property* column : row.columns(all)) {
      if (!all && width > width_) break;
      for (auto& [path, phrase] : row.cell(*column, cuts))
        cells.push_back({printable(column->name) + path, std::move(phrase)});
      if (!all) width += cells.back().line().width();
    }
    return cells;
  }

  [[nodiscard]] std::string id_of(const ReportRow& row) const {
    return shown_id(row.layout->type, row.id, options_.full ? any_width : width_ * 2 / 3);
  }

  TextLine lead_of(const ReportRow& row) {
    TextLine lead = sign_of(row.group).add(id_of(row), Ink::bold);
    return lead.pad(std::max(caption_column_, lead.width() + column_gap));
  }

  void write_row(const ReportRow& row) {
    if (row.group == RowGroup::replaced) {
      ReportRow old = row;
      old.group = RowGroup::deleted;
      old.id = row.replaced_id;
      write_row(old);
    }
    const Phrase caption = report_.caption(row);
    TextLine line = lead_of(row).add(caption);
    const std::size_t column =
        std::max(cell_column_, line.width() + (caption.empty() ? 0 : column_gap));
    const Type& type = row.layout->type;
    const auto put_caption = [&] {
      // An edge that is too long has a line for each end.
      const auto arrow = std::ranges::find(caption, Mark::arrow, &Fragment::mark);
      if (line.width() > room_ && arrow != caption.end()) {
        put(lead_of(row).add(Phrase{caption.begin(), arrow}));
        line = TextLine{}.pad(caption_column_ - 1).add(Phrase{arrow, caption.end()});
      }
      put(line);
    };
    const TextLine indent = TextLine{}.pad(cell_indent);

    if (row.compares() || options_.full) {
      std::vector<Cell> cells = cells_of(row, true);
      if (row.group == RowGroup::replaced) cells.front().name.insert(0, "the same but for ");
      if (row.compares() && changes_beside_ && !cells.empty() && fit_from(column, cells)) {
        for (const Cell& cell : cells) put(std::exchange(line, {}).pad(column).add(cell.line()));
        return;
      }
      put_caption();
      for (const Cell& cell : cells) write_cell(indent, cell);
      return;
    }

    // A row with a label shows no values if it is deleted, or if the line has no room for them.
    const bool labelled = !caption.empty() && !type.key.empty() && type.kind == Kind::node;
    const bool roomy = column + narrowest_values <= width_;
    const std::vector<Cell> cells = labelled && (row.group == RowGroup::deleted || !roomy)
                                        ? std::vector<Cell>{}
                                        : cells_of(row, false);
    if (!cells.empty() && roomy) {
      write_values(line.pad(column), cells);
      return;
    }
    put_caption();
    if (!cells.empty()) write_values(indent, cells);
  }

  // As many as one line holds.
  void write_values(TextLine line, const std::vector<Cell>& cells) {
    for (const Cell& cell : cells) {
      const bool first = &cell == cells.data();
      if (!first) line.add(", ", Ink::faint);
      const std::size_t end = line.width() + cell.line().width();
      const std::size_t value_column = line.width() + display_width(cell.name) + column_gap;
      if (!first && end > width_ && value_column + narrowest_values / 2 > width_) {
        line.add(ellipsis, Ink::faint);
        break;
      }
      line.add(cell.line());
    }
    put(line);
  }

  // If `old → new` is too long for a line, the new value begins a line of its own.
  void write_cell(const TextLine& lead, const Cell& cell) {
    const std::size_t indent = lead.width() + column_gap;
    const TextLine whole = TextLine{lead}.add(cell.line());
    const Phrase& phrase = cell.phrase;
    if (whole.width() <= width_ || phrase.size() != 3 || phrase[1].mark != Mark::arrow ||
        phrase[0].mark == Mark::aside) {
      wrap(whole, indent);
      return;
    }
    wrap(TextLine{lead}.add(Cell{cell.name, {phrase[0]}}.line()), indent);
    wrap(TextLine{}.pad(indent - 1).add(Phrase{phrase[1], phrase[2]}), indent + column_gap);
  }

  Output& out_;
  const WriterOptions& options_;
  BlockReport& report_;
  std::size_t width_;  ///< What the layout aims at.
  std::size_t room_;   ///< What no line goes past.
  Cuts cuts_;
  std::size_t caption_column_ = 0;
  std::size_t cell_column_ = 0;
  bool changes_beside_ = false;  ///< Otherwise they go under their row.
};

class PrettyWriter final : public ReportWriter {
 public:
  PrettyWriter(Output& out, const WriterOptions& options)
      : ReportWriter{options.graph, options.stat ? 0 : UINT64_MAX}, out_{out}, options_{options} {}

  void finish(const Trailer& trailer) override {
    write_text_trailer(out_, trailer, options_.many_blocks, any_block_);
  }

 private:
  void write(BlockReport& report) override {
    if (std::exchange(any_block_, true)) out_ << '\n';
    PrettyPage page{out_, options_, report};
    options_.one_entity ? page.write_step(last_type_id_) : page.write();
  }

  Output& out_;
  WriterOptions options_;
  bool any_block_ = false;
  std::string last_type_id_;
};

}  // namespace

std::unique_ptr<ChangeWriter> make_pretty_writer(Output& out, const WriterOptions& options) {
  return std::make_unique<PrettyWriter>(out, options);
}

}  // namespace omnigraph
