#include "lib/format/report/lines.hpp"

#include <algorithm>
#include <utility>

namespace omnigraph {

TextLine& TextLine::add(std::string_view text, MaybeInk ink) {
  if (text.empty()) return *this;
  if (runs_.empty() || runs_.back().ink != ink) runs_.push_back({"", ink});
  runs_.back().text += text;
  width_ += display_width(text);
  return *this;
}

TextLine& TextLine::add(const TextLine& more) {
  for (const auto& [text, ink] : more.runs_) add(text, ink);
  return *this;
}

TextLine& TextLine::add(const Phrase& phrase) {
  for (const auto& [mark, text] : phrase) {
    if (mark == Mark::removed) {
      add("[-" + text + "-]", Style::Ink::removed);
    } else if (mark == Mark::added) {
      add("{+" + text + "+}", Style::Ink::added);
    } else if (mark == Mark::before || mark == Mark::after) {
      add(text, mark == Mark::before ? Style::Ink::removed : Style::Ink::added);
    } else {
      add(text, mark == Mark::plain ? MaybeInk{} : Style::Ink::faint);
    }
  }
  return *this;
}

TextLine& TextLine::pad(std::size_t column) {
  return add(std::string(column - std::min(column, width_), ' '));
}

TextLine& TextLine::cut(std::size_t columns) {
  if (width_ <= columns) return *this;
  TextLine kept;
  for (const auto& [text, ink] : runs_) {
    const std::string_view start =
        first_columns(text, std::max<std::size_t>(columns, 1) - 1 - kept.width_);
    kept.add(start, ink);
    if (start.size() < text.size()) break;
  }
  return *this = kept.add(ellipsis, Style::Ink::faint);
}

void TextLine::write(Output& out, const Style& style) const {
  for (const Run& run : runs_) {
    std::string_view text = run.text;
    if (&run == &runs_.back()) text = text.substr(0, text.find_last_not_of(' ') + 1);
    if (run.ink && !text.empty()) {
      out << style.on(*run.ink) << text << style.off();
    } else {
      out << text;
    }
  }
  out << '\n';
}

void TextLine::wrap(Output& out, const Style& style, std::size_t columns,
                    std::size_t indent) const {
  TextLine line;
  const auto break_line = [&] {
    std::exchange(line, {}).write(out, style);
    line.pad(indent);
  };
  for (const auto& [whole, ink] : runs_) {
    for (std::string_view text = whole; !text.empty();) {
      const std::size_t room = columns - std::min(columns, line.width_);
      std::string_view start = first_columns(text, room);
      if (start.size() < text.size()) {
        // A word moves to the next line, unless that would leave this one half empty.
        const std::size_t word = text[start.size()] == ' ' ? start.size() : start.rfind(' ') + 1;
        if (line.width_ + display_width(start.substr(0, word)) > (indent + columns) / 2)
          start = start.substr(0, word);
        if (start.empty() && line.width_ <= indent)
          start = text.substr(0, first_character(text).bytes);
      }
      line.add(start, ink);
      text.remove_prefix(start.size());
      if (text.starts_with(' ')) text.remove_prefix(1);
      if (!text.empty()) break_line();
    }
  }
  line.write(out, style);
}

}  // namespace omnigraph
