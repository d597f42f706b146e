#include <algorithm>
#include <map>

#include "cli/commands/commands.hpp"
#include "cli/commands/positions.hpp"
#include "lib/format/table.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"

namespace omnigraph::cli {
namespace {

struct StatusFlags {
  PositionFlags places;
  Filter filter;
  std::optional<std::string> branch;
  std::optional<std::uint64_t> max_behind;
  std::optional<std::chrono::seconds> max_age;
  std::optional<std::chrono::seconds> max_silence;
};

struct ConsumerRow {
  std::string path;
  Lag lag;
  std::optional<std::int64_t> age_secs;
  bool late = false;
};

struct BranchRow {
  std::int64_t silence_secs = 0;
  bool silent = false;
};

struct StatusReport {
  std::vector<ConsumerRow> consumers;
  std::map<std::string, BranchRow> branches;  ///< Only under --max-silence.
};

std::chrono::microseconds time_since(std::int64_t micros) {
  return std::chrono::microseconds{std::max<std::int64_t>(now_micros() - micros, 0)};
}

ConsumerRow examine(Context& context, const StatusFlags& flags, const NamedPosition& consumer) {
  const SchemaChanges followed =
      std::max(flags.filter.schema_changes, consumer.position.schema_changes);
  ConsumerRow row{consumer.name, lag_of(context.graph(), consumer.position.cursor, followed)};
  row.late = row.lag.commits_behind > flags.max_behind.value_or(UINT64_MAX);
  if (row.lag.oldest_unread_at) {
    const auto age = time_since(*row.lag.oldest_unread_at);
    row.age_secs = age / std::chrono::seconds{1};
    row.late = row.late || (flags.max_age && age > *flags.max_age);
  }
  return row;
}

StatusReport report_on(Context& context, const StatusFlags& flags) {
  if (flags.places.paths.empty() && !flags.max_silence) {
    throw Error{ErrorKind::usage, "path is required",
                "name a cursor file, an export folder or a replica, or give --max-silence"};
  }
  if (flags.branch && !flags.max_silence)
    throw Error{ErrorKind::usage, "--branch goes with --max-silence; a position knows its branch"};
  StatusReport report;
  for (const NamedPosition& consumer : read_positions(context, flags.places))
    report.consumers.push_back(examine(context, flags, consumer));
  if (!flags.max_silence) return report;

  for (const ConsumerRow& row : report.consumers) report.branches[row.lag.branch];
  if (flags.branch || report.branches.empty())
    report.branches[flags.branch.value_or(std::string{main_branch})];
  for (auto& [name, row] : report.branches) {
    const auto silence =
        time_since(LocalSource{context.graph()}.find_commit("HEAD", name).created_at);
    row = {silence / std::chrono::seconds{1}, silence > *flags.max_silence};
  }
  return report;
}

// Empty if nothing stops the consumer.
std::string way_on(const Lag& lag) {
  if (!lag.blocked_commit_id && !lag.resume_commit_id) return {};
  const std::string commit = lag.blocked_commit_id.value_or(lag.resume_commit_id.value_or(""));
  if (lag.has_principal) {
    return fmt::format(
        "{0}give up its changes up to {1}, with no cursor and --start after:{1}, as a principal "
        "takes no baseline",
        lag.steps_would_pass ? "run it with --schema-changes, or " : "", commit);
  }
  if (!lag.blocked_commit_id)
    return fmt::format("resume from {}, as --on-gap baseline does", commit);
  return lag.steps_would_pass ? "run it with --schema-changes, or with --on-gap baseline"
                              : "run it with --on-gap baseline";
}

void write_report(JsonOut& json, const StatusReport& report, bool ok) {
  json.begin_object().field("ok", ok).key("consumers").begin_array();
  for (const auto& [path, lag, age_secs, late] : report.consumers) {
    json.begin_object().field("path", path).field("branch", lag.branch);
    json.field("commit_id", lag.commit_id).field("commits_behind", lag.commits_behind);
    json.field("oldest_unread_age_secs", age_secs).field("late", late);
    json.field("gap", lag.gap_commit_id.has_value());
    json.field_if("first_unreadable_commit_id", lag.gap_commit_id);
    json.field_if("resume_commit_id", lag.resume_commit_id);
    json.field("blocked", lag.blocked_commit_id.has_value());
    json.field_if("blocked_commit_id", lag.blocked_commit_id);
    if (lag.blocked_commit_id) json.field("blocked_reason", lag.blocked_reason);
    if (const std::string hint = way_on(lag); !hint.empty()) json.field("hint", hint);
    json.end_object();
  }
  json.end_array();
  if (!report.branches.empty()) {
    json.key("branches").begin_array();
    for (const auto& [name, row] : report.branches) {
      json.begin_object().field("branch", name).field("silence_secs", row.silence_secs);
      json.field("silent", row.silent).end_object();
    }
    json.end_array();
  }
  json.end_object();
}

std::string verdict_on(const ConsumerRow& row, const Style& style) {
  const Lag& lag = row.lag;
  std::vector<std::string> stops;
  if (lag.blocked_commit_id) {
    stops.push_back(fmt::format(
        "blocked at {} ({})", *lag.blocked_commit_id,
        lag.blocked_reason == "type_renamed" ? "a type's rename" : "a schema boundary"));
  }
  if (lag.gap_commit_id) stops.push_back("gap at " + *lag.gap_commit_id);
  if (!stops.empty()) return style.paint(Style::Ink::removed, joined(stops, ", "));
  return row.late ? style.paint(Style::Ink::changed, "late") : style.paint(Style::Ink::added, "ok");
}

void print_report(Context& context, const StatusReport& report) {
  const Style style = context.style();
  const auto readable = [](std::int64_t secs) {
    return readable_duration(std::chrono::seconds{secs});
  };
  Table table;
  for (const ConsumerRow& row : report.consumers) {
    const std::string hint = way_on(row.lag);
    table.add({printable(row.path), printable(row.lag.branch),
               counted(row.lag.commits_behind, "commit") + " behind",
               row.age_secs ? "oldest unread: " + readable(*row.age_secs) : "",
               verdict_on(row, style) + (hint.empty() ? "" : " - " + hint)});
  }
  table.write(context.out());
  for (const auto& [name, row] : report.branches) {
    context.out() << fmt::format("branch {}: no commit for {}  {}\n", printable(name),
                                 readable(row.silence_secs),
                                 row.silent ? style.paint(Style::Ink::changed, "silent")
                                            : style.paint(Style::Ink::added, "ok"));
  }
}

// The worst that there is.
void set_exit_for(Context& context, const StatusReport& report) {
  const auto any = [&](auto test) { return std::ranges::any_of(report.consumers, test); };
  if (any([](const ConsumerRow& row) { return row.lag.gap_commit_id.has_value(); })) {
    context.set_exit(ErrorKind::gap);
  } else if (any([](const ConsumerRow& row) { return row.lag.blocked_commit_id.has_value(); })) {
    context.set_exit(ErrorKind::conflict);
  } else if (any(&ConsumerRow::late) ||
             std::ranges::any_of(report.branches, [](const auto& b) { return b.second.silent; })) {
    context.set_exit(ErrorKind::check_failed);
  }
}

}  // namespace

void declare_changes_status(Command& command, Context& context) {
  command.notes = {
      "Tells for each consumer how many commits it has yet to read, the age of the oldest, and "
      "whether anything among them stops it. It takes no consumer's lock. A gap exits with 6, a "
      "schema boundary or a rename with 5, and lag or silence past a limit with 7.",
      {"changes status exports replica.db",
       "changes status exports --max-behind 100 --max-age 1h --json",
       "changes status --max-silence 2d"},
      {3, 5, 6, 7, 75}};
  auto& flags = command.state<StatusFlags>();
  command.option("path", "PATH", "A cursor file, an export folder, or a replica's file or URL",
                 flags.places.paths);
  pg_schema_flag(command, flags.places);
  schema_changes_flag(command, flags.filter);
  command.option("--max-behind", "N", "Fail if more commits than this are unread",
                 flags.max_behind);
  command.option("--max-age", "AGE", "Fail if an unread commit is older than this",
                 [&](const std::string& text) { flags.max_age = parse_duration(text); });
  command.option("--max-silence", "AGE",
                 "Fail if a consumer's branch has had no commit for so long",
                 [&](const std::string& text) { flags.max_silence = parse_duration(text); });
  command.option("--branch", "BRANCH", "A branch for --max-silence (default with no PATH: main)",
                 flags.branch);

  command.action = [&] {
    const StatusReport report = report_on(context, flags);
    set_exit_for(context, report);
    if (context.json()) {
      context.print_json(
          [&](JsonOut& json) { write_report(json, report, context.exit_code() == 0); });
    } else {
      print_report(context, report);
    }
  };
}

}  // namespace omnigraph::cli
