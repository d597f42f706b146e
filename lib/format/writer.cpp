#include "lib/format/writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/format/writers.hpp"
#include "lib/text/time.hpp"
#include "store/base/error.hpp"
#include "store/base/warning.hpp"

namespace omnigraph {
namespace {

struct Entry {
  std::string_view name;
  std::unique_ptr<ChangeWriter> (*make)(Output&, const WriterOptions&);
};

constexpr std::array<Entry, 8> formats{{{"text", make_text_writer},
                                        {"json", make_json_writer},
                                        {"jsonl", make_jsonl_writer},
                                        {"csv", make_csv_writer},
                                        {"debezium", make_debezium_writer},
                                        {"dot", make_dot_writer},
                                        {"rows", make_rows_writer},
                                        {"markdown", make_markdown_writer}}};

}  // namespace

Format format_named(std::string_view name) {
  const auto* found = std::ranges::find(formats, name, &Entry::name);
  if (found == formats.end())
    throw Error{ErrorKind::usage, fmt::format("unknown format '{}'", name)};
  return static_cast<Format>(found - formats.begin());
}

std::unique_ptr<ChangeWriter> make_writer(Output& out, const WriterOptions& options) {
  if (options.stat && options.format > Format::json && options.format != Format::markdown) {
    throw Error{ErrorKind::usage, "--stat prints as text, json or markdown only"};
  }
  return formats.at(static_cast<std::size_t>(options.format)).make(out, options);
}

void warn_of_steps(const Block& block, Steps steps) {
  if (steps == Steps::omitted) return;
  for (const SchemaStep& step : block.schema_changes) {
    warn(fmt::format("the schema changes{}: {}",
                     block.cause ? fmt::format(" at commit '{}'", block.cause->id) : "",
                     step.text));
  }
}

std::string_view Style::on(Ink ink) const {
  static constexpr std::array<std::string_view, 6> codes{"\x1B[32m", "\x1B[33m", "\x1B[31m",
                                                         "\x1B[36m", "\x1B[1m",  "\x1B[2m"};
  return color ? codes.at(static_cast<std::size_t>(ink)) : "";
}

std::string Style::paint(Ink ink, std::string_view text) const {
  return text.empty() ? "" : fmt::format("{}{}{}", on(ink), text, off());
}

std::string Style::summary(const Counts& counts) const {
  const auto part = [&](Ink ink, char sign, std::uint64_t count) {
    return paint(count > 0 ? ink : Ink::faint, fmt::format("{}{}", sign, count));
  };
  return fmt::format("{} {} {}", part(Ink::added, '+', counts.inserts),
                     part(Ink::changed, '~', counts.updates),
                     part(Ink::removed, '-', counts.deletes));
}

std::string Style::timestamp(std::int64_t micros) const {
  if (!terminal) return std::to_string(micros);
  return fmt::format(
      "{} {}", micros,
      paint(Ink::faint, fmt::format("({}, {})", readable_time(micros), readable_age(micros))));
}

}  // namespace omnigraph
