#include <fmt/format.h>

#include <array>

#include "lib/format/shown.hpp"
#include "lib/format/writers.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t most_lines = 6;

struct Colors {
  std::string_view line;
  std::string_view fill;
};
constexpr std::array<Colors, 3> colors{
    {{"#1a7f37", "#dafbe1"}, {"#9a6700", "#fff8c5"}, {"#cf222e", "#ffebe9"}}};
constexpr Colors neutral_colors{"#57606a", "#f6f8fa"};

// Inside a quoted string, Graphviz gives a meaning to backslashes and to HTML entities.
std::string label_text(std::string_view text) {
  std::string out;
  for (const char c : printable(excerpt(text))) {
    if (c == '"' || c == '\\') out += '\\';
    out += c == '&' ? std::string{"&amp;"} : std::string{c};
  }
  return out;
}

// A node's name is also its label, so an unchanged end needs no statement of its own. Where the
// label is not the whole id, a digest keeps two nodes apart.
std::string node_name(std::string_view type, std::string_view id) {
  const bool exact = printable(excerpt(id)) == id;
  return fmt::format("{}\\n{}{}", type, label_text(id),
                     exact ? "" : " #" + Sha256{}.add(id).hex().substr(0, 12));
}

// What an update changed, as further lines of a label.
std::string update_label(const Change& change, const Fields& before, const Fields& after) {
  std::string label;
  std::size_t lines = 0;
  for_each_changed_value(
      change, before, after, true, [&](const Property& property, auto old, auto now) {
        for (const ShownDifference& part : shown_differences(old, now, property.type.scalar)) {
          if (++lines == most_lines + 1) label += "\\n...";
          if (lines > most_lines) return;
          label += fmt::format("\\n{}: {} -> {}", label_text(property.name + part.path),
                               label_text(part.before), label_text(part.after));
        }
      });
  return label;
}

class DotWriter final : public ChangeWriter {
 public:
  DotWriter(Output& out, const WriterOptions& options) : out_{out}, options_{options} {}

  void begin_block(const Block& block) override {
    warn_of_steps(block, options_.steps);
    out_
        << "digraph changes {\n  rankdir=LR;\n"
           R"(  node [shape=box, margin="0.25,0.1", style="rounded,filled", fontname="Helvetica", color="#8c959f", fillcolor="#f6f8fa"];)"
           "\n  edge [fontname=\"Helvetica\", fontsize=11];\n";
  }

  void change(const Change& change) override {
    const Type& type = *change.type;
    const Fields before{change.before};
    const Fields after{change.after};
    const auto op = static_cast<std::size_t>(change.op);
    const auto& [line, fill] = options_.entities ? neutral_colors : colors.at(op);
    const std::string_view sign = options_.entities ? "" : std::array{"+ ", "~ ", "- "}.at(op);
    const std::string details = change.op == Op::update ? update_label(change, before, after) : "";
    if (type.kind == Kind::node) {
      out_ << fmt::format(R"(  "{0}" [label="{1}{0}{2}", color="{3}", fillcolor="{4}"];)",
                          node_name(type.name, change.id), sign, details, line, fill);
    } else {
      const Fields& ends = change.op == Op::remove ? before : after;
      out_ << fmt::format(R"(  "{}" -> "{}" [label="{}{} {}{}\n ", color="{}", fontcolor="{}"{}];)",
                          node_name(type.from_name, unquote(ends[from_slot])),
                          node_name(type.to_name, unquote(ends[to_slot])), sign, type.name,
                          label_text(change.id), details, line, line,
                          change.op == Op::remove ? ", style=dashed" : "");
    }
    out_ << '\n';
  }

  void end_block() override { out_ << "}\n"; }

 private:
  Output& out_;
  WriterOptions options_;
};

}  // namespace

std::unique_ptr<ChangeWriter> make_dot_writer(Output& out, const WriterOptions& options) {
  return std::make_unique<DotWriter>(out, options);
}

}  // namespace omnigraph
