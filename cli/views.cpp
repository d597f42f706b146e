#include "cli/views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "cli/flags.hpp"
#include "lib/load/load.hpp"

namespace omnigraph::cli {
namespace {

/// Passes blocks on, and notes whether they held any change or step.
class DifferenceWatcher : public ChangeSink {
 public:
  explicit DifferenceWatcher(ChangeSink& next) : next_{next} {}

  void begin_block(const Block& block) override {
    any = any || !block.schema_changes.empty();
    next_.begin_block(block);
  }
  void change(const Change& change) override {
    any = true;
    next_.change(change);
  }
  void end_block() override { next_.end_block(); }

  bool any = false;

 private:
  ChangeSink& next_;
};

}  // namespace

void FormatFlag::declare(Command& command, const std::string& choices,
                         const std::string& fallback) {
  command.choice("--format", choices, fmt::format("How to print (default: {})", fallback),
                 [this](const std::string& name) { format_ = format_named(name); });
  const auto offers = [&](const char* name) {
    return std::ranges::count(split(choices, '|'), name) > 0;
  };
  if (offers("csv")) command.flag("--raw", "With csv: no guard against spreadsheet formulas", raw_);
  if (offers("debezium")) {
    command.flag("--tombstones", "With debezium: follow each delete with its key and no value",
                 tombstones_);
  }
  if (offers("markdown"))
    command.option("--max-rows", "N", "With markdown: rows of each table (default: 50)", max_rows_);
}

WriterOptions FormatFlag::options(Format fallback) const {
  WriterOptions options{
      .format = format_.value_or(fallback), .raw = raw_, .tombstones = tombstones_};
  const auto only_with = [&](bool given, const char* flag, const char* format) {
    if (given && options.format != format_named(format))
      throw Error{ErrorKind::usage, fmt::format("{} goes with --format {} only", flag, format)};
  };
  only_with(raw_, "--raw", "csv");
  only_with(tombstones_, "--tombstones", "debezium");
  only_with(max_rows_.has_value(), "--max-rows", "markdown");
  options.max_rows = max_rows_.value_or(options.max_rows);
  return options;
}

WriterOptions FormatFlag::resolve(Context& context, const Filter& filter) const {
  if (context.json() && format_.value_or(Format::json) != Format::json) {
    throw Error{ErrorKind::usage, "--json is --format json, and goes with no other format"};
  }
  if (format_ == Format::json) context.expect_json_errors();
  WriterOptions resolved = options(context.json() ? Format::json : Format::text);
  resolved.style = context.style();
  if (filter.schema_changes == SchemaChanges::all) resolved.steps = Steps::line;
  context.allow_pager(resolved.format == Format::text);
  return resolved;
}

FeedSource& DiffView::source(Context& context) const {
  // Only the schema says which types an edge joins.
  return context.source(format_.is(Format::dot) ? Values::typed : Values::as_sent);
}

void DiffView::declare(Command& command) {
  format_.declare(command, "text|json|jsonl|csv|rows|debezium|dot|markdown");
  command.flag("--stat", "Print counts per type in place of the changes", stat_);
  command.flag("--exit-code", "Exit with 7 if there is any change or schema step", exit_code_);
}

void DiffView::print(Context& context, const Filter& filter, const Read& read) const {
  WriterOptions options = format_.resolve(context, filter);
  options.stat = stat_;
  options.from_base = from_base_;
  const auto writer = make_writer(context.out(), options);
  DifferenceWatcher watcher{*writer};
  const auto token = read(watcher);
  if (token && options.format > Format::jsonl) context.tell("next_page_token: " + *token);
  writer->finish({.next_page_token = token});
  if (exit_code_ && watcher.any) context.set_exit(ErrorKind::check_failed);
}

void DryRun::declare(Command& command, Filter* filter) {
  command.flag("--dry-run",
               "Print the changes as 'diff' would, and write nothing; the flags below shape that",
               wanted_);
  if (filter != nullptr) filter_flags(command, *filter);
  narrowing_flags(command, narrowed_);
  schema_changes_flag(command, narrowed_);
  view_.declare(command);
}

bool DryRun::preview(Context& context, WriteOptions& options,
                     const std::function<void()>& write) const {
  Filter& filter = options.preview_filter;
  if (!wanted_) {
    // Someone who expects a filter to narrow the write must not get all of it.
    if (view_.customized() || narrowed_.narrows() ||
        narrowed_.schema_changes == SchemaChanges::all || !filter.kinds.empty() ||
        !filter.types.empty() || !filter.ops.empty()) {
      throw Error{ErrorKind::usage, "the flags that shape a printed diff need --dry-run here",
                  "they narrow only what is printed, and never the write; add --dry-run, or leave "
                  "them out"};
    }
    return false;
  }
  Filter shown = narrowed_;
  std::tie(shown.kinds, shown.types, shown.ops) = std::tie(filter.kinds, filter.types, filter.ops);
  filter = shown;
  std::exception_ptr refusal;
  view_.print(context, filter, [&](ChangeSink& sink) {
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
  context.take_role(Role::report);
  return true;
}

}  // namespace omnigraph::cli
