#include <tuple>

#include "cli/commands/changes/positions.hpp"
#include "cli/commands/commands.hpp"
#include "cli/signals.hpp"
#include "cli/views.hpp"
#include "lib/text/strings.hpp"
#include "lib/upkeep/consumer_records.hpp"
#include "omnigraph/consume.hpp"

namespace omnigraph::cli {
namespace {

using OnGap = ConsumerOptions::OnGap;

struct ConsumeFlags {
  ConsumerOptions options;
  FormatFlag format;
  std::optional<Path> folder;
  std::optional<Path> sqlite;
  ExecOptions exec;
  PostgresSettings postgres;
  ReplicaOptions replica;
  bool to_handler = false;
  bool to_postgres = false;

  [[nodiscard]] bool to_replica() const { return sqlite || to_postgres; }
};

void check_flags(const Command& command, const ConsumeFlags& flags) {
  const auto require = [](bool condition, const char* message) {
    if (!condition)
      throw Error{ErrorKind::usage, message, "see 'omnigraph changes consume --help'"};
  };
  const bool handler = flags.to_handler;
  const bool replica = flags.to_replica();
  require(handler || flags.folder || replica,
          "name a sink: --exec, --to-dir, --to-sqlite or --to-postgres");
  require(!is_postgres_url(flags.folder.value_or(flags.sqlite.value_or("")).native()),
          "a PostgreSQL URL goes with --to-postgres");
  require(!handler || command.given("--cursor-file"),
          "--exec needs --cursor-file to keep its position in");
  require(handler ||
              !(command.given("--cursor-file") || flags.exec.timeout || command.given("--retry")),
          "--cursor-file, --timeout and --retry go with --exec only");
  require(handler || !flags.options.scope.filter.narrows(),
          "--where, --id, --property and --ignore go with --exec only: a folder or a replica would "
          "no longer add up to the graph");
  require(flags.exec.timeout != std::chrono::seconds{0}, "--timeout must be at least 1s");
  require(!replica || !flags.format.given(), "--format goes with --exec or --to-dir");
  require(!replica || !flags.options.start,
          "a replica starts from a baseline, and takes no other --start");
  require(replica || !flags.replica.history, "--history goes with --to-sqlite or --to-postgres");
  require(!flags.replica.allow_data_loss || (replica && flags.options.rebaseline),
          "--allow-data-loss goes with a replica's --rebaseline");
  require(flags.to_postgres || !command.any_given_under("PostgreSQL"),
          "--pg-schema and --replace-nul go with --to-postgres");
}

std::unique_ptr<Sink> open_sink(Context& context, ConsumeFlags& flags, FeedSource& source) {
  WriterOptions writer = flags.format.options(Format::jsonl);
  if (flags.folder) {
    return make_folder_sink(
        *flags.folder,
        {flags.format.given() ? std::optional{writer.format} : std::nullopt, source.file_mode()});
  }
  if (!flags.to_postgres) source.protect_own_files(flags.sqlite.value_or(flags.exec.cursor_file));
  if (flags.to_replica()) {
    flags.replica.filter = flags.options.scope.filter;
    flags.replica.patience = context.patience();
    flags.replica.file_mode = source.file_mode();
    return flags.sqlite ? make_sqlite_sink(*flags.sqlite, flags.replica)
                        : context.network().postgres_sink(flags.postgres, flags.replica);
  }
  // The handler shares the terminal.
  context.stop_progress();
  writer.graph = [&context] { return context.opened_graph(); };
  flags.exec.writer = writer;
  flags.exec.branch = flags.options.scope.branch;
  flags.exec.stdout_to_stderr = context.json();
  flags.exec.file_mode = source.file_mode();
  return make_exec_sink(flags.exec);
}

ConsumerPlace place_of(Context& context, const ConsumeFlags& flags) {
  if (flags.folder) return ConsumerPlace::of_path(*flags.folder, ConsumerPlace::Kind::folder);
  if (!flags.to_postgres)
    return ConsumerPlace::of_path(flags.sqlite.value_or(flags.exec.cursor_file));
  return {ConsumerPlace::Kind::address, postgres_consumer_name(context, flags.postgres)};
}

std::string hint_for_obstacle(const Obstacle& obstacle, const ConsumeFlags& flags,
                              bool start_ignored) {
  const Filter& filter = flags.options.scope.filter;
  const std::string start_anew = flags.to_handler ? "remove the cursor file" : "use a new folder";
  std::string hint;
  if (start_ignored) {
    hint = fmt::format("--start was ignored, since the sink has a position; to move that, {}; or ",
                       flags.to_replica() ? "give --rebaseline" : start_anew + " and run it again");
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

void run_consume(Context& context, const Command& command, ConsumeFlags& flags) {
  flags.to_handler = command.given("--exec");
  flags.to_postgres = command.given("--to-postgres");
  check_flags(command, flags);
  ConsumerOptions& options = flags.options;
  Filter& filter = options.scope.filter;
  if (!command.given("--on-gap") && !flags.to_handler && !filter.principal)
    options.on_gap = OnGap::baseline;
  // A replica follows every step, unless the user wants it to stop at a new schema.
  if (flags.to_replica() && options.on_gap != OnGap::fail)
    filter.schema_changes = SchemaChanges::all;
  options.waits_when_busy = true;

  // This may hand over to another program, so it comes before anything is opened.
  if (flags.to_postgres) std::ignore = context.network();
  FeedSource& source = context.source(RemoteValues::typed);
  std::optional<RecordKeeper> record;
  if (Graph* graph = context.opened_graph())
    options.record = &record.emplace(*graph, place_of(context, flags), options.scope);
  Consumer consumer{source, options};
  std::unique_ptr<Sink> sink;
  bool start_ignored = false;
  try {
    sink = open_sink(context, flags, source);
    start_ignored = command.given("--start") && !options.rebaseline && sink->position();
  } catch (const Error& error) {
    if (record && error.kind != ErrorKind::usage) record->note_failure(error.what());
    throw;
  }
  try {
    if (command.given("--follow")) {
      stop_gently_on_signal();
      context.stop_progress();
      consumer.follow(*sink);
    } else {
      consumer.drain(*sink);
    }
  } catch (Error& error) {
    if (const Obstacle& obstacle = error.obstacle; !obstacle.reason.empty())
      error.hint = hint_for_obstacle(obstacle, flags, start_ignored);
    throw;
  }

  const Consumer::Totals& totals = consumer.totals();
  if (context.json()) {
    JsonOut& json = context.document().field("commits", totals.commits);
    json.field("changes", totals.changes).field("baselines", totals.baselines);
    json.field("cursor", consumer.cursor()).field("caught_up", totals.caught_up);
  } else {
    context.notice(fmt::format("delivered {}, {} and {}; {}", counted(totals.commits, "commit"),
                               counted(totals.changes, "change"),
                               counted(totals.baselines, "baseline"),
                               totals.caught_up ? "caught up" : "more are waiting"));
  }
}

void sink_flags(Command& command, ConsumeFlags& flags) {
  command.option("--to-dir", "DIR", "Add export files and a manifest to this folder", flags.folder);
  command.option("--to-sqlite", "FILE", "Keep a table per type in this database", flags.sqlite)
      .excludes("--to-dir");
  command
      .option("--to-postgres", "URL", "Keep a table per type in this database",
              flags.postgres.address)
      .excludes("--to-dir")
      .excludes("--to-sqlite");
  command
      .option("--exec", "COMMAND", "Run this shell command for each block, which it gets on stdin",
              flags.exec.command)
      .excludes("--to-dir")
      .excludes("--to-sqlite")
      .excludes("--to-postgres");
  command.option("--cursor-file", "FILE", "Where --exec keeps its position",
                 flags.exec.cursor_file);
  command.flag("--history", "Keep every version too, in a TABLE_history beside each table",
               flags.replica.history);
  command.flag("--follow", "Keep delivering until SIGINT or SIGTERM");

  command.group("Handlers and folders", [&] {
    flags.format.declare(command, "pretty|text|json|jsonl|csv|rows|markdown|html|debezium|dot",
                         "jsonl");
    command.option("--timeout", "AGE", "Kill a handler that runs longer, and fail",
                   flags.exec.timeout);
    command.option("--retry", "N", "Run a failed handler up to N more times, with growing pauses",
                   flags.exec.retries);
  });
  command.group("PostgreSQL", [&] {
    command.option("--pg-schema", "NAME", "The schema for --to-postgres (default: public)",
                   flags.postgres.schema);
    command.flag("--replace-nul", "Write U+FFFD for a NUL, which PostgreSQL cannot hold",
                 flags.postgres.replace_nul);
  });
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
                   if (text != "baseline") options.start = Start::parse(text);
                 });
  command.choice("--on-gap", "fail|baseline",
                 "At a gap, schema boundary or rename (default: fail for --exec or a principal, "
                 "else baseline)",
                 [&](const std::string& word) {
                   options.on_gap = word == "fail" ? OnGap::fail : OnGap::baseline;
                 });
  command.flag("--rebaseline", "Start over from a new baseline", options.rebaseline);
  command.flag("--allow-data-loss",
               "After a rewrite, rebuild history tables even if they alone hold some versions",
               flags.replica.allow_data_loss);
  command.option("--max-commits", "N", "Stop after this many commits", options.max_commits);
  command.action = [&] { run_consume(context, command, flags); };
}

}  // namespace omnigraph::cli
