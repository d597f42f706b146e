#include "cli/flags.hpp"

#include <fmt/core.h>

#include <tuple>

#include "lib/feed/sieve.hpp"
#include "lib/format/documents.hpp"
#include "lib/text/words.hpp"

namespace omnigraph::cli {

void branch_flag(Command& command, std::string& branch, const std::string& help) {
  command.option("--branch", "BRANCH", help + " (default: main)", branch);
}

void filter_flags(Command& command, Filter& filter) {
  command
      .choice("--kind", "node|edge", "Only this kind of entity",
              [&](const std::string& word) { filter.add_kind(word); })
      .repeatable();
  command
      .option("--type", "TYPE", "Only types that have or once had this name",
              [&](const std::string& name) { filter.types.insert(name); })
      .repeatable();
  command
      .choice("--op", "insert|update|delete", "Only this operation",
              [&](const std::string& word) { filter.add_op(word); })
      .repeatable();
}

void principal_flag(Command& command, std::optional<std::string>& principal) {
  command.option("--principal", "ACTOR", "Only what this actor did, and what has no actor",
                 [&](const std::string& name) {
                   if (name.empty())
                     throw Error{ErrorKind::bad_request, "the principal is empty",
                                 "name an actor, or leave the flag out"};
                   principal = name;
                 });
}

void limit_flag(Command& command, Paging& paging) {
  command.option("--limit", "N", "Changes per page, from 1 to 8192; never a total (default: 1000)",
                 paging.limit);
}

void commit_flags(Command& command, WriteOptions& options) {
  command.option("-m,--message", "TEXT", "The commit's message", options.message);
  command.option("--if-commit", "COMMIT", "Write only if this is the branch's head",
                 options.if_commit);
}

void FormatFlag::declare(Command& command, const std::string& choices) {
  command.choice("--format", choices, "How to print changes (default: text)",
                 [this](const std::string& name) { format_ = format_named(name); });
}

Format FormatFlag::resolve(Context& context) const {
  if (context.json() && format_.value_or(Format::json) != Format::json) {
    throw Error{ErrorKind::usage, "--json is --format json, and goes with no other format"};
  }
  if (format_ == Format::json) context.expect_json_errors();
  return format_.value_or(context.json() ? Format::json : Format::text);
}

void DiffView::declare(Command& command) {
  format_.declare(command, "text|json|jsonl|csv|debezium|dot");
  command.flag("--stat", "Print counts per type in place of the changes", stat_);
  command.flag("--exit-code", "Exit with 7 if there is any change", exit_code_);
  command.option("--ignore", "[TYPE.]PROPERTY", "Drop updates that touch only such properties",
                 ignored_);
}

bool DiffView::customized() const {
  return format_.given() || stat_ || exit_code_ || !ignored_.empty();
}

void DiffView::print(Context& context,
                     const std::function<std::optional<std::string>(ChangeSink&)>& read) const {
  const Format format = format_.resolve(context);
  const auto writer =
      make_writer(context.out(), {.format = format, .stat = stat_, .style = context.style()});
  FeedSource& source =
      context.source(ignored_.empty() && format != Format::dot ? Values::as_sent : Values::typed);
  std::set<PropertyRef> ignored;
  for (const std::string& name : ignored_)
    ignored.merge(source.catalog()->properties_ever_named(name));
  Sieve sieve{*writer, std::move(ignored)};
  const auto token = read(sieve);
  if (token && format > Format::jsonl) context.tell("next_page_token: " + *token);
  writer->finish({.next_page_token = token});
  if (exit_code_ && sieve.passed() > 0) context.set_exit(ErrorKind::check_failed);
}

void DryRun::declare(Command& command, Filter* filter) {
  command.flag("--dry-run",
               "Print the changes as 'diff' would, and write nothing; the flags below shape that",
               wanted_);
  if (filter != nullptr) filter_flags(command, *filter);
  view_.declare(command);
}

bool DryRun::preview(Context& context, WriteOptions& options,
                     const std::function<void()>& write) const {
  if (!wanted_) {
    const Filter& filter = options.preview_filter;
    // Someone who expects a filter to narrow the write must not get all of it.
    if (view_.customized() || !filter.kinds.empty() || !filter.types.empty() ||
        !filter.ops.empty()) {
      throw Error{ErrorKind::usage, "the flags that shape a printed diff need --dry-run here",
                  "add --dry-run, or leave them out"};
    }
    return false;
  }
  std::ignore = context.graph();
  view_.print(context, [&](ChangeSink& sink) {
    options.preview = &sink;
    write();
    return std::nullopt;
  });
  return true;
}

void print_receipt(Context& context, const std::optional<Commit>& commit) {
  if (commit)
    context.out() << "commit " << commit->id << ": " << context.style().summary(commit->counts)
                  << '\n';
}

void write_receipt(JsonOut& json, const std::optional<Commit>& commit) {
  json.key("commit");
  if (commit) {
    write_commit(json, *commit);
  } else {
    json.raw("null");
  }
  json.end_object();
}

void point_to_baseline(Error& error, const Context& context, const Scope& scope) {
  if (error.kind != ErrorKind::gap && error.kind != ErrorKind::conflict) return;
  std::string& line = error.hint;
  if (scope.filter.principal) {
    line =
        "'omnigraph journal list --principal' tells what was missed; then go on with --start "
        "after:COMMIT";
    return;
  }
  line = "omnigraph changes baseline --out snapshot.jsonl " + context.graph_flags();
  if (scope.branch != main_branch) line += " --branch " + shell_word(scope.branch);
  for (const Kind kind : scope.filter.kinds) line += fmt::format(" --kind {}", name_of(kind));
  for (const std::string& type : scope.filter.types) line += " --type " + shell_word(type);
  for (const Op op : scope.filter.ops) line += fmt::format(" --op {}", name_of(op));
}

}  // namespace omnigraph::cli
