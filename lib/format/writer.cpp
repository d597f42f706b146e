#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/format/writers.hpp"
#include "lib/text/time.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/format.hpp"

namespace omnigraph {
namespace {

struct FormatEntry {
  Format format;
  std::unique_ptr<ChangeWriter> (*make)(Output&, const WriterOptions&);
  FormatTraits traits;
};

constexpr std::array<FormatEntry, 10> formats{{
    {Format::pretty,
     make_pretty_writer,
     {.name = "pretty", .whole_blocks = true, .trailer = true, .report = true}},
    {Format::text, make_text_writer, {.name = "text", .whole_blocks = true, .trailer = true}},
    {Format::json, make_json_writer, {.name = "json", .whole_blocks = true, .trailer = true}},
    {Format::jsonl, make_jsonl_writer, {.name = "jsonl", .trailer = true}},
    {Format::csv, make_csv_writer, {.name = "csv"}},
    {Format::rows, make_rows_writer, {.name = "rows"}},
    {Format::debezium, make_debezium_writer, {.name = "debezium"}},
    {Format::dot, make_dot_writer, {.name = "dot"}},
    {Format::markdown,
     make_markdown_writer,
     {.name = "markdown", .whole_blocks = true, .report = true, .cuts_rows = true}},
    {Format::html,
     make_html_writer,
     {.name = "html", .whole_blocks = true, .report = true, .cuts_rows = true}},
}};

const FormatEntry& entry_of(Format format) {
  return *std::ranges::find(formats, format, &FormatEntry::format);
}

}  // namespace

const FormatTraits& traits_of(Format format) {
  return entry_of(format).traits;
}

Format format_named(std::string_view name) {
  for (const FormatEntry& entry : formats) {
    if (entry.traits.name == name) return entry.format;
  }
  throw Error{ErrorKind::usage, fmt::format("unknown format '{}'", name)};
}

std::unique_ptr<ChangeWriter> make_writer(Output& out, const WriterOptions& options) {
  if (options.stat && !traits_of(options.format).whole_blocks)
    throw Error{ErrorKind::usage, "--stat prints as pretty, text, json, markdown or html only"};
  return entry_of(options.format).make(out, options);
}

bool has_step_for(const Block& block, const Rename& rename) {
  return std::ranges::any_of(block.schema_changes, [&](const SchemaStep& step) {
    return step.action == SchemaStep::Action::rename_type && step.type_id == rename.type_id;
  });
}

void warn_of_steps(const Block& block, Steps steps) {
  if (steps == Steps::omitted) return;
  for (const SchemaStep& step : block.schema_changes) {
    warn(fmt::format("the schema changes{}: {}",
                     block.cause ? fmt::format(" at commit '{}'", block.cause->id) : "",
                     step.text()));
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
