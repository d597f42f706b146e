#include <tuple>

#include "cli/commands/changes/positions.hpp"
#include "cli/commands/commands.hpp"
#include "cli/signals.hpp"
#include "cli/views.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "lib/upkeep/consumer_records.hpp"
#include "omnigraph/consume.hpp"

namespace omnigraph::cli {
namespace {

using OnGap = ConsumerOptions::OnGap;

struct ConsumeFlags {
  ConsumerOptions options;
  bool start_given = false;
  std::optional<OnGap> on_gap;
  bool follow = false;

  std::optional<std::string> exec;
  std::optional<std::string> cursor_file;
  FormatFlag format;
  std::optional<std::chrono::seconds> timeout;
  std::optional<std::uint64_t> retries;

  std::optional<std::string> folder;

  std::optional<std::string> sqlite;
  std::optional<std::string> postgres;
  std::optional<std::string> pg_schema;
  bool replace_nul = false;
  bool history = false;
  bool allow_data_loss = false;

  [[nodiscard]] bool replica() const { return sqlite || postgres; }
};

void check_flags(const ConsumeFlags& flags) {
  const auto require = [](bool condition, const char* message) {
    if (!condition)
      throw Error{ErrorKind::usage, message, "see 'omnigraph changes consume --help'"};
  };
  require(flags.exec || flags.folder || flags.replica(),
          "name a sink: --exec, --to-dir, --to-sqlite or --to-postgres");
  require(!is_postgres_url(flags.folder.value_or(flags.sqlite.value_or(""))),
          "a PostgreSQL URL goes with --to-postgres");
  require(!flags.exec || flags.cursor_file, "--exec needs --cursor-file to keep its position in");
  require(flags.exec || (!flags.cursor_file && !flags.timeout && !flags.retries),
          "--cursor-file, --timeout and --retry go with --exec only");
  require(flags.exec || !flags.options.scope.filter.narrows(),
          "--where, --id, --property and --ignore go with --exec only: a folder or a replica would "
          "no longer add up to the graph");
  require(flags.timeout != std::chrono::seconds{0}, "--timeout must be at least 1s");
  require(!flags.replica() || !flags.format.given(), "--format goes with --exec or --to-dir");
  require(!flags.replica() || !flags.options.start,
          "a replica starts from a baseline, and takes no other --start");
  require(flags.replica() || !flags.history, "--history goes with --to-sqlite or --to-postgres");
  require(!flags.allow_data_loss || (flags.replica() && flags.options.rebaseline),
          "--allow-data-loss goes with a replica's --rebaseline");
  require(flags.postgres || (!flags.pg_schema && !flags.replace_nul),
          "--pg-schema and --replace-nul go with --to-postgres");
}

void complete_options(ConsumeFlags& flags) {
  ConsumerOptions& options = flags.options;
  Filter& filter = options.scope.filter;
  options.on_gap =
      flags.on_gap.value_or(flags.exec || filter.principal ? OnGap::fail : OnGap::baseline);
  // A replica can follow any step. Whoever asks it to fail has always been told of a new schema.
  if (flags.replica() && options.on_gap != OnGap::fail) filter.schema_changes = SchemaChanges::all;
  options.waits_when_busy = true;
}

std::unique_ptr<Sink> open_sink(Context& context, const ConsumeFlags& flags, FeedSource& source) {
  const Scope& scope = flags.options.scope;
  WriterOptions writer = flags.format.options(Format::jsonl);
  writer.graph = [&context] { return context.opened_graph(); };
  if (flags.folder) {
    return make_folder_sink(
        *flags.folder,
        {flags.format.given() ? std::optional{writer.format} : std::nullopt, source.file_mode()});
  }
  const ReplicaOptions replica{scope.filter, flags.history, context.patience(),
                               flags.allow_data_loss, source.file_mode()};
  if (flags.postgres) {
    return context.network().postgres_sink(
        {*flags.postgres, flags.pg_schema.value_or(PostgresSettings{}.schema), flags.replace_nul},
        replica);
  }
  const Path file = flags.sqlite.value_or(flags.cursor_file.value_or(""));
  source.protect_own_files(file);
  if (flags.sqlite) return make_sqlite_sink(file, replica);
  // The handler shares the terminal.
  context.stop_progress();
  return make_exec_sink({flags.exec.value_or(""), file, scope.branch, writer, flags.timeout,
                         context.json(), flags.retries.value_or(0), source.file_mode()});
}

ConsumerPlace place_of(Context& context, const ConsumeFlags& flags) {
  if (flags.folder) return ConsumerPlace::of_path(*flags.folder, ConsumerPlace::Kind::folder);
  if (!flags.postgres)
    return ConsumerPlace::of_path(flags.sqlite.value_or(flags.cursor_file.value_or("")));
  return {ConsumerPlace::Kind::address,
          postgres_consumer_name(context, *flags.postgres,
                                 flags.pg_schema.value_or(PostgresSettings{}.schema))};
}

std::string way_past(const Obstacle& obstacle, const ConsumeFlags& flags, bool start_ignored) {
  const Filter& filter = flags.options.scope.filter;
  const std::string start_anew = flags.exec ? "remove the cursor file" : "use a new folder";
  std::string hint;
  if (start_ignored) {
    hint = fmt::format("--start was ignored, since the sink has a position; to move that, {}; or ",
                       flags.replica() ? "give --rebaseline" : start_anew + " and run it again");
  }
  if (obstacle.reason != "gap" && filter.schema_changes != SchemaChanges::all)
    hint += "add --schema-changes to have its steps carried, or ";
  if (filter.principal) {
    return fmt::format(
        "{}see in 'omnigraph journal list --principal' what was missed, and then {}, with --start "
        "after:COMMIT",
        hint, start_anew);
  }
  return fmt::format(
      "{}run it with --on-gap baseline, which goes on from a baseline{}; --rebaseline skips to the "
      "head",
      hint,
      obstacle.resume_commit_id.empty() ? "" : " at commit '" + obstacle.resume_commit_id + "'");
}

void run_consume(Context& context, ConsumeFlags& flags) {
  check_flags(flags);
  complete_options(flags);
  // This may hand over to another program, so it comes before anything is opened.
  if (flags.postgres) std::ignore = context.network();
  FeedSource& source = context.source(RemoteValues::typed);
  std::optional<RecordKeeper> record;
  if (Graph* graph = context.opened_graph())
    flags.options.record = &record.emplace(*graph, place_of(context, flags), flags.options.scope);
  Consumer consumer{source, flags.options};
  std::unique_ptr<Sink> sink;
  bool start_ignored = false;
  try {
    sink = open_sink(context, flags, source);
    start_ignored = flags.start_given && !flags.options.rebaseline && sink->position();
  } catch (const Error& error) {
    if (record && error.kind != ErrorKind::usage) record->note_failure(error.what());
    throw;
  }
  try {
    if (flags.follow) {
      stop_gently_on_signal();
      context.stop_progress();
      consumer.follow(*sink);
    } else {
      consumer.drain(*sink);
    }
  } catch (Error& error) {
    if (const Obstacle& obstacle = error.obstacle; !obstacle.reason.empty())
      error.hint = way_past(obstacle, flags, start_ignored);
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

void sink_flags(Command& command, ConsumeFlags& flags) {
  std::vector<Command::Option> sinks{
      command.option("--to-dir", "DIR", "Add export files and a manifest to this folder",
                     flags.folder),
      command.option("--to-sqlite", "FILE", "Keep a table per type in this database", flags.sqlite),
      command.option("--to-postgres", "URL", "Keep a table per type in this database",
                     flags.postgres),
      command.option("--exec", "COMMAND",
                     "Run this shell command for each block, which it gets on stdin", flags.exec)};
  for (std::size_t i = 1; i < sinks.size(); ++i) {
    for (std::size_t other = 0; other < i; ++other) sinks[i].excludes(sinks[other]);
  }
  command.option("--cursor-file", "FILE", "Where --exec keeps its position", flags.cursor_file);
  command.flag("--history", "Keep every version too, in a TABLE_history beside each table",
               flags.history);
  command.flag("--follow", "Keep delivering until SIGINT or SIGTERM", flags.follow);

  const Command::Section handlers{command, "Handlers and folders"};
  flags.format.declare(command, "pretty|text|json|jsonl|csv|rows|markdown|html|debezium|dot",
                       "jsonl");
  command.option("--timeout", "AGE", "Kill a handler that runs longer, and fail",
                 [&](const std::string& text) { flags.timeout = parse_duration(text); });
  command.option("--retry", "N", "Run a failed handler up to N more times, with growing pauses",
                 flags.retries);

  const Command::Section postgres{command, "PostgreSQL"};
  command.option("--pg-schema", "NAME", "The schema for --to-postgres (default: public)",
                 flags.pg_schema);
  command.flag("--replace-nul", "Write U+FFFD for a NUL, which PostgreSQL cannot hold",
               flags.replace_nul);
}

}  // namespace

void declare_changes_consume(Command& command, Context& context) {
  command.notes = {
      "Delivers the feed to one sink and keeps the sink's position, so that it is safe under cron: "
      "it resumes, never overlaps with itself, never skips a gap, and stops just before a block "
      "that fails. A handler gets each block at least once; a folder and a replica get it exactly "
      "once. A local store remembers its consumers, and cleanup spares what they have yet to read.",
      {"changes consume --to-dir exports", "changes consume --to-sqlite replica.db",
       "changes consume --exec 'cat >>seen.jsonl' --cursor-file handler.cursor"},
      {3, 5, 6, 8, 75}};
  auto& flags = command.state<ConsumeFlags>();
  ConsumerOptions& options = flags.options;
  sink_flags(command, flags);
  branch_flag(command, options.scope.branch);
  filter_flags(command, options.scope.filter);
  narrowing_flags(command, options.scope.filter);
  schema_changes_flag(command, options.scope.filter);
  principal_flag(command, options.scope.filter.principal);
  command.section("Where it starts and stops");
  command.option("--start", "baseline|now|beginning|after:COMMIT",
                 "Where a sink with no position begins (default: baseline)",
                 [&](const std::string& text) {
                   flags.start_given = true;
                   if (text != "baseline") options.start = Start::parse(text);
                 });
  command.choice("--on-gap", "fail|baseline",
                 "At a gap, schema boundary or rename (default: fail for --exec or a principal, "
                 "else baseline)",
                 [&](const std::string& word) {
                   flags.on_gap = word == "fail" ? OnGap::fail : OnGap::baseline;
                 });
  command.flag("--rebaseline", "Start over from a new baseline", options.rebaseline);
  command.flag("--allow-data-loss",
               "After a rewrite, rebuild history tables even if they alone hold some versions",
               flags.allow_data_loss);
  command.option("--max-commits", "N", "Stop after this many commits", options.max_commits);
  command.action = [&] { run_consume(context, flags); };
}

}  // namespace omnigraph::cli
