#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "lib/format/aligned_rows.hpp"
#include "lib/format/report/summary.hpp"
#include "lib/format/shown.hpp"
#include "lib/format/writers.hpp"
#include "lib/text/escapes.hpp"

namespace omnigraph {
namespace {

using Ink = Style::Ink;

class TextWriter final : public ChangeWriter {
 public:
  TextWriter(Output& out, const WriterOptions& options)
      : out_{out}, options_{options}, style_{options.style} {}

  void begin_block(const Block& block) override {
    if (std::exchange(any_block_, true)) out_ << '\n';
    if (const auto& cause = block.cause) {
      out_ << style_.paint(Ink::commit, "commit: " + printable(cause->id)) << '\n';
      header("branch", cause->branch);
      header("parent", cause->parent_id);
      header("merged_parent", cause->merged_parent_id);
      header("actor", cause->actor);
      out_ << "authored_at: " << style_.timestamp(cause->created_at) << '\n';
      if (style_.terminal) header("message", cause->message);
    }
    header("from", block.from_id);
    header("to", block.to_id);
    if (const auto& origin = block.origin) {
      header("origin", fmt::format("{} on {}{}", origin->id, origin->branch,
                                   origin->actor ? " by " + *origin->actor : ""));
    }
    for (const Rename& rename : block.renamed_types)
      header("renamed", rename.from + " -> " + rename.to);
    for (const SchemaStep& step : block.schema_changes) header("schema", step.text());
  }

  void change(const Change& change) override {
    if (options_.stat) {
      summary_.count(change);
      return;
    }
    const Type& type = *change.type;
    before_.split(change.before);
    after_.split(change.after);
    out_ << style_.on(Ink::bold) << style_.on(Style::ink_for(change.op)) << name_of(change.op)
         << ' ' << name_of(type.kind) << ' ' << type.name << ' ' << printable(change.id, escaped_)
         << style_.off() << '\n';
    if (type.kind == Kind::edge) write_ends(change.op);
    for_each_changed_value(
        change, before_, after_, false, [&](const Property& property, auto old, auto now) {
          if (change.op == Op::update) {
            write_update(property, old, now);
            return;
          }
          out_ << style_.on(Style::ink_for(change.op))
               << (change.op == Op::insert ? "  + " : "  - ");
          text(property.name) << ": ";
          value(change.op == Op::insert ? now : old, property.type.scalar) << style_.off() << '\n';
        });
  }

  void end_block() override {
    if (options_.stat) write_stat(summary_.take());
  }

  void finish(const Trailer& trailer) override {
    write_text_trailer(out_, trailer, options_.many_blocks, any_block_);
  }

 private:
  void header(std::string_view name, const std::optional<std::string>& text) {
    if (text) out_ << name << ": " << printable(*text, escaped_) << '\n';
  }

  Output& text(std::string_view words) { return out_ << printable(words, escaped_); }
  Output& value(std::string_view json, Scalar scalar = Scalar::string) {
    return text(shown_value(json, scalar, unquoted_));
  }

  void write_update(const Property& property, std::string_view old, std::string_view now) {
    const auto line = [&](std::string_view path, std::string_view before, std::string_view after) {
      out_ << "  ";
      text(property.name);
      text(path) << ": " << style_.on(Ink::removed);
      text(before) << style_.off() << " -> " << style_.on(Ink::added);
      text(after) << style_.off() << '\n';
    };
    const Scalar scalar = property.type.scalar;
    if (scalar != Scalar::json) {
      line("", shown_value(old, scalar, unquoted_), shown_value(now, scalar, unquoted_after_));
      return;
    }
    for (const auto& [path, before, after] : shown_differences(old, now, scalar))
      line(path, before, after);
  }

  void write_ends(Op op) {
    const auto pair = [&](const Fields& fields) {
      value(fields[from_slot]) << " -> ";
      value(fields[to_slot]);
    };
    out_ << "  ";
    pair(op == Op::insert ? after_ : before_);
    if (op == Op::update &&
        (before_[from_slot] != after_[from_slot] || before_[to_slot] != after_[to_slot])) {
      out_ << " => ";
      pair(after_);
    }
    out_ << '\n';
  }

  void write_stat(const std::vector<TypeSummary>& rows) {
    constexpr std::uint64_t bar_width = 40;
    std::uint64_t largest = bar_width;
    for (const TypeSummary& row : rows) largest = std::max(largest, row.counts.total());
    const auto bar = [&](Ink ink, char sign, std::uint64_t count) {
      return style_.paint(ink, std::string((count * bar_width + largest - 1) / largest, sign));
    };
    AlignedRows table;
    for (const auto& [kind, id, name, counts, properties] : rows) {
      table.add({fmt::format("{} {}", name_of(kind), name), style_.summary(counts),
                 bar(Ink::added, '+', counts.inserts) + bar(Ink::changed, '~', counts.updates) +
                     bar(Ink::removed, '-', counts.deletes)});
    }
    table.add({"total", style_.summary(total_of(rows))});
    table.write(out_);
  }

  Output& out_;
  WriterOptions options_;
  Style style_;
  bool any_block_ = false;
  Fields before_;
  Fields after_;
  Summary summary_{Summary::Detail::types};
  std::string unquoted_;
  std::string unquoted_after_;
  std::string escaped_;
};

}  // namespace

void write_text_trailer(Output& out, const Trailer& trailer, bool many_blocks, bool any_block) {
  if (trailer.complete == false) {
    out << (any_block ? "\n" : "") << "(cleanup has reclaimed earlier changes)\n";
  } else if (many_blocks && !any_block) {
    out << (trailer.complete ? "(no changes)\n" : "(no new commits)\n");
  }
  if (trailer.next_page_token)
    out << "next_page_token: " << printable(*trailer.next_page_token) << '\n';
  if (!trailer.cursor) return;
  out << "\ncursor: " << printable(*trailer.cursor)
      << "\ncaught_up: " << (trailer.caught_up ? "true" : "false") << '\n';
}

std::unique_ptr<ChangeWriter> make_text_writer(Output& out, const WriterOptions& options) {
  return std::make_unique<TextWriter>(out, options);
}

}  // namespace omnigraph
