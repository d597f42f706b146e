#include <fmt/core.h>

#include <array>

#include "lib/format/writers.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/words.hpp"
#include "lib/value/value.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t most_lines = 6;

struct Colors {
  std::string_view line;
  std::string_view fill;
};
constexpr std::array<Colors, 3> colors{
    {{"#1a7f37", "#dafbe1"}, {"#9a6700", "#fff8c5"}, {"#cf222e", "#ffebe9"}}};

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

class DotWriter final : public ChangeWriter {
 public:
  explicit DotWriter(Output& out) : out_{out} {}

  void begin_block(const Block& /*block*/) override {
    out_
        << "digraph changes {\n  rankdir=LR;\n"
           R"(  node [shape=box, margin="0.25,0.1", style="rounded,filled", fontname="Helvetica", color="#8c959f", fillcolor="#f6f8fa"];)"
           "\n  edge [fontname=\"Helvetica\", fontsize=11];\n";
  }

  void change(const Change& change) override {
    const Type& type = *change.type;
    const Fields before{change.before};
    const Fields after{change.after};
    const auto& [line, fill] = colors.at(static_cast<std::size_t>(change.op));
    std::string details;
    std::size_t lines = 0;
    for_each_changed_value(change, before, after, true, [&](auto name, auto old, auto now) {
      if (change.op != Op::update || ++lines > most_lines + 1) return;
      details += lines > most_lines
                     ? "\\n..."
                     : fmt::format("\\n{}: {} -> {}", name, label_text(bare_value(old)),
                                   label_text(bare_value(now)));
    });
    const std::string_view sign =
        std::string_view{"+~-"}.substr(static_cast<std::size_t>(change.op), 1);
    if (type.kind == Kind::node) {
      out_ << fmt::format(R"(  "{0}" [label="{1} {0}{2}", color="{3}", fillcolor="{4}"];)",
                          node_name(type.name, change.id), sign, details, line, fill);
    } else {
      const Fields& ends = change.op == Op::remove ? before : after;
      out_ << fmt::format(
          R"(  "{}" -> "{}" [label="{} {} {}{}\n ", color="{}", fontcolor="{}"{}];)",
          node_name(type.from_name, unquote(ends[from_slot])),
          node_name(type.to_name, unquote(ends[to_slot])), sign, type.name, label_text(change.id),
          details, line, line, change.op == Op::remove ? ", style=dashed" : "");
    }
    out_ << '\n';
  }

  void end_block() override { out_ << "}\n"; }

 private:
  Output& out_;
};

}  // namespace

std::unique_ptr<ChangeWriter> make_dot_writer(Output& out, const WriterOptions& /*options*/) {
  return std::make_unique<DotWriter>(out);
}

}  // namespace omnigraph
