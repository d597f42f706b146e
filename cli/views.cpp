#include "cli/views.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/flags.hpp"
#include "lib/value/watched_sink.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph::cli {
namespace {

constexpr const char* dry_run_heading = "What --dry-run prints";

}  // namespace

std::string choose_format(Context& context, const std::optional<std::string>& asked,
                          std::string_view fallback) {
  std::string name = asked.value_or(std::string{context.json() ? "json" : fallback});
  if (context.json() && name != "json")
    throw Error{ErrorKind::usage, "--json is --format json, and goes with no other format"};
  if (name == "json") context.json_errors = true;
  context.allow_pager(name == "text" || name == "pretty");
  return name;
}

void FormatFlag::declare(Command& command, const std::string& choices,
                         const std::string& fallback) {
  std::vector<Format> offered;
  for (const std::string& name : split(choices, '|')) offered.push_back(format_named(name));
  const auto offers = [&](Format format) { return std::ranges::count(offered, format) > 0; };
  const auto any_has = [&](bool FormatTraits::* trait) {
    return std::ranges::any_of(offered, [&](Format format) { return traits_of(format).*trait; });
  };
  offers_pretty_ = offers(Format::pretty);
  if (!fallback.empty()) preferred = format_named(fallback);
  command.choice("--format", choices,
                 fmt::format("How to print (default: {})",
                             !fallback.empty() ? fallback
                             : offers_pretty_  ? "pretty on a terminal, and otherwise text"
                                               : "text"),
                 format_);
  const AtExit section = command.inner_section("Details of formats");
  if (any_has(&FormatTraits::report))
    command.flag("--full", "With a format for people: cut nothing", writer.full);
  if (any_has(&FormatTraits::cuts_rows)) {
    command.option("--max-rows", "N", "With markdown or html: rows of each type (default: 50)",
                   max_rows_);
  }
  if (offers(Format::csv))
    command.flag("--raw", "With csv: no guard against spreadsheet formulas", writer.raw);
  if (offers(Format::debezium)) {
    command.flag("--tombstones", "With debezium: follow each delete with its key and no value",
                 writer.tombstones);
  }
}

WriterOptions FormatFlag::options(Format fallback) const {
  WriterOptions options = writer;
  options.format = format_ ? format_named(*format_) : fallback;
  const FormatTraits& traits = traits_of(options.format);
  const auto only_with = [](bool misplaced, const char* flag, const char* formats) {
    if (misplaced)
      throw Error{ErrorKind::usage, fmt::format("{} goes with --format {} only", flag, formats)};
  };
  only_with(writer.raw && options.format != Format::csv, "--raw", "csv");
  only_with(writer.tombstones && options.format != Format::debezium, "--tombstones", "debezium");
  only_with(max_rows_ && !traits.cuts_rows, "--max-rows", "markdown or html");
  only_with(writer.full && !traits.report, "--full", "pretty, markdown or html");
  options.max_rows = max_rows_.value_or(writer.full ? UINT64_MAX : options.max_rows);
  if (max_rows_ || writer.full) options.max_bytes.reset();
  return options;
}

WriterOptions FormatFlag::resolve(Context& context) const {
  const Style style = context.style();
  const bool pretty = offers_pretty_ && (style.terminal || writer.full);
  const Format fallback = preferred.value_or(pretty ? Format::pretty : Format::text);
  WriterOptions resolved =
      options(format_named(choose_format(context, format_, traits_of(fallback).name)));
  resolved.style = style;
  resolved.graph = [&context] { return context.opened_graph(); };
  return resolved;
}

FeedSource& DiffView::source(Context& context) const {
  // Only the schema says which types an edge joins.
  return context.source(format.is(Format::dot) ? RemoteValues::typed : RemoteValues::as_sent);
}

void DiffView::declare(Command& command, const std::string& fallback) {
  format.declare(command, "pretty|text|json|jsonl|csv|rows|debezium|dot|markdown|html", fallback);
  command.flag("--stat", "Print only the summary: counts for each type and property",
               format.writer.stat);
  command.flag("--exit-code", "Exit with 7 if there is any change or schema step", exit_code_);
}

void DiffView::print(Context& context, const Read& read) const {
  const WriterOptions options = format.resolve(context);
  const auto writer = make_writer(context.out(), options);
  bool differs = false;
  WatchedSink watcher{
      *writer, [&](const Block& block) { differs = differs || !block.schema_changes.empty(); },
      [&](const Change&) { return differs = true; }};
  const auto token = read(watcher);
  if (token && !traits_of(options.format).trailer) context.tell("next_page_token: " + *token);
  writer->finish({.next_page_token = token});
  if (exit_code_ && differs) context.set_exit(ErrorKind::check_failed);
}

void DiffView::print(Context& context, const DiffRequest& request) const try {
  print(context, [&](ChangeSink& sink) { return source(context).diff_page(request, sink); });
} catch (Error& error) {
  if (yields_to_schema_changes(error, request.filter)) error.hint = schema_changes_hint;
  throw;
}

void DryRun::declare(Command& command) {
  command_ = &command;
  command.flag("--dry-run", "Print the changes as 'diff' would, and write nothing").under("");
  command.group(dry_run_heading, [&] {
    view_.declare(command);
    if (command.find("--type") == nullptr) filter_flags(command, filter_);
    narrowing_flags(command, filter_);
    schema_changes_flag(command, filter_);
  });
}

bool DryRun::preview(Context& context, WriteOptions& options,
                     const std::function<void()>& write) const {
  if (!command_->given("--dry-run")) {
    // Someone who expects a filter to narrow the write must not get all of it.
    if (command_->any_given_under(dry_run_heading)) {
      throw Error{ErrorKind::usage, "the flags that shape a printed diff need --dry-run here",
                  "they narrow only what is printed, and never the write; add --dry-run, or leave "
                  "them out"};
    }
    return false;
  }
  options.preview_filter = filter_;
  std::exception_ptr refusal;
  view_.print(context, [&](ChangeSink& sink) {
    options.preview = &sink;
    try {
      write();
    } catch (const RefusedPreview&) {
      refusal = std::current_exception();
    }
    return std::nullopt;
  });
  if (refusal) {
    context.out().flush();
    std::rethrow_exception(refusal);
  }
  // If the output is lost now, no error may say that the work is done.
  context.role = Role::report;
  return true;
}

}  // namespace omnigraph::cli
