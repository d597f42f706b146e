#include "cli/commands/commands.hpp"
#include "cli/signals.hpp"
#include "lib/consume/sinks.hpp"
#include "lib/text/time.hpp"
#include "lib/text/words.hpp"

namespace omnigraph::cli {
namespace {

using OnGap = ConsumerOptions::OnGap;

struct ConsumeFlags {
  ConsumerOptions options;
  std::optional<OnGap> on_gap;
  std::optional<std::string> exec;
  std::optional<std::string> cursor_file;
  std::optional<Format> format;
  std::optional<std::chrono::seconds> timeout;
  std::optional<std::string> folder;
  std::optional<std::string> replica;
  bool follow = false;
};

void check_flags(const ConsumeFlags& flags) {
  const auto require = [](bool condition, const char* message) {
    if (!condition)
      throw Error{ErrorKind::usage, message, "see 'omnigraph changes consume --help'"};
  };
  require(flags.exec || flags.folder || flags.replica,
          "name a sink: --exec, --to-dir or --to-sqlite");
  require(!flags.exec || flags.cursor_file, "--exec needs --cursor-file to keep its position in");
  require(flags.exec || (!flags.cursor_file && !flags.format && !flags.timeout),
          "--cursor-file, --format and --timeout go with --exec only");
  require(flags.timeout != std::chrono::seconds{0}, "--timeout must be at least 1s");
  require(!flags.replica || !flags.options.start,
          "a replica starts from a baseline, and takes no other --start");
}

std::unique_ptr<Sink> open_sink(Context& context, const ConsumeFlags& flags, FeedSource& source) {
  const Scope& scope = flags.options.scope;
  if (flags.folder) return make_folder_sink(*flags.folder);
  const Path file = flags.replica.value_or(flags.cursor_file.value_or(""));
  source.protect_own_files(file);
  if (flags.replica) return make_replica_sink(file, scope.filter, context.patience());
  // The handler shares the terminal.
  context.stop_progress();
  return make_exec_sink({flags.exec.value_or(""), file, scope.branch,
                         flags.format.value_or(Format::jsonl), flags.timeout, context.json()});
}

void run_consume(Context& context, ConsumeFlags& flags) {
  check_flags(flags);
  ConsumerOptions& options = flags.options;
  options.on_gap = flags.on_gap.value_or(
      flags.exec || options.scope.filter.principal ? OnGap::fail : OnGap::baseline);
  options.on_resync = [&](const std::string& reason) {
    context.tell("warning: taking a new baseline: " + reason);
  };
  FeedSource& source = context.source(Values::typed);
  Consumer consumer{source, options};
  const auto sink = open_sink(context, flags, source);
  try {
    if (flags.follow) {
      stop_gently_on_signal();
      context.stop_progress();
      consumer.follow(*sink);
    } else {
      consumer.drain(*sink);
    }
  } catch (Error& error) {
    if (error.kind == ErrorKind::gap || error.kind == ErrorKind::conflict) {
      error.hint = options.scope.filter.principal
                       ? "'omnigraph journal list --principal' tells what was missed; then remove "
                         "the cursor file, or use a new folder, with --start after:COMMIT"
                       : "run it once with --rebaseline, or always with --on-gap baseline";
    }
    throw;
  }

  const Consumer::Totals& totals = consumer.totals();
  if (context.json()) {
    context.print_json([&](JsonOut& json) {
      json.begin_object()
          .field("commits", totals.commits)
          .field("changes", totals.changes)
          .field("baselines", totals.baselines);
      json.field("cursor", consumer.cursor()).field("caught_up", totals.caught_up).end_object();
    });
  } else {
    context.notice(fmt::format("delivered {}, {} and {}; {}", counted(totals.commits, "commit"),
                               counted(totals.changes, "change"),
                               counted(totals.baselines, "baseline"),
                               totals.caught_up ? "caught up" : "more are waiting"));
  }
}

}  // namespace

void declare_changes_consume(Command& command, Context& context) {
  command.notes = {
      "Delivers the feed to one sink and keeps the sink's position, so that it is safe under cron: "
      "it resumes, "
      "never overlaps with itself, never skips a gap, and stops just before a block that fails. A "
      "handler gets "
      "each block at least once; a folder and a replica get it exactly once.",
      {"changes consume --to-dir exports", "changes consume --to-sqlite replica.db",
       "changes consume --exec 'cat >>seen.jsonl' --cursor-file handler.cursor"},
      {3, 5, 6, 8, 75}};
  auto& flags = command.state<ConsumeFlags>();
  ConsumerOptions& options = flags.options;
  const auto folder = command.option(
      "--to-dir", "DIR", "Add export files and a manifest to this folder", flags.folder);
  const auto replica =
      command.option("--to-sqlite", "FILE", "Keep a table per type in this database", flags.replica)
          .excludes(folder);
  command
      .option("--exec", "COMMAND", "Run this with sh -c for each block, which it gets on stdin",
              flags.exec)
      .excludes(folder)
      .excludes(replica);
  command.option("--cursor-file", "FILE", "Where --exec keeps its position", flags.cursor_file);
  command.choice("--format", "text|json|jsonl|csv|debezium|dot",
                 "What the handler reads (default: jsonl)",
                 [&](const std::string& name) { flags.format = format_named(name); });
  command.option("--timeout", "AGE", "Kill a handler that runs longer, and fail",
                 [&](const std::string& text) { flags.timeout = parse_duration(text); });
  branch_flag(command, options.scope.branch);
  filter_flags(command, options.scope.filter);
  principal_flag(command, options.scope.filter.principal);
  command.option("--start", "baseline|now|beginning|after:COMMIT",
                 "Where a sink with no position begins (default: baseline)",
                 [&](const std::string& text) {
                   if (text != "baseline") options.start = Start::parse(text);
                 });
  command.choice("--on-gap", "fail|baseline",
                 "At a gap, schema boundary or rename (default: fail for --exec or a principal, "
                 "else baseline)",
                 [&](const std::string& word) {
                   flags.on_gap = word == "fail" ? OnGap::fail : OnGap::baseline;
                 });
  command.flag("--rebaseline", "Start over from a new baseline", options.rebaseline);
  command.flag("--follow", "Keep delivering until SIGINT or SIGTERM", flags.follow);
  command.option("--max-commits", "N", "Stop after this many commits", options.max_commits);
  command.action = [&] { run_consume(context, flags); };
}

}  // namespace omnigraph::cli
