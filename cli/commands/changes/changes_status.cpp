#include <algorithm>
#include <map>

#include "cli/commands/changes/positions.hpp"
#include "cli/commands/commands.hpp"
#include "lib/format/aligned_rows.hpp"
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

using State = ConsumerStatus::State;

struct ConsumerRow : ConsumerStatus {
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

ConsumerRow with_lateness(ConsumerStatus status, const StatusFlags& flags) {
  ConsumerRow row{std::move(status)};
  row.late = row.lag.commits_behind > flags.max_behind.value_or(UINT64_MAX);
  if (row.lag.oldest_unread_at) {
    const auto age = time_since(*row.lag.oldest_unread_at);
    row.age_secs = age / std::chrono::seconds{1};
    row.late = row.late || (flags.max_age && age > *flags.max_age);
  }
  return row;
}

StatusReport report_on(Context& context, const StatusFlags& flags) {
  if (flags.branch && !flags.max_silence)
    throw Error{ErrorKind::usage, "--branch goes with --max-silence; a position knows its branch"};
  StatusReport report;
  const SchemaChanges followed = flags.filter.schema_changes;
  for (const auto& [typed, known_as, position] : read_positions(context, flags.places)) {
    ConsumerStatus status = consumer_status(context.graph(), known_as, position, followed);
    status.name = typed;
    if (flags.max_silence) report.branches[status.lag.branch];
    report.consumers.push_back(with_lateness(std::move(status), flags));
  }
  if (flags.places.paths.empty()) {
    for (ConsumerStatus& status : known_consumers(context.graph(), followed))
      report.consumers.push_back(with_lateness(std::move(status), flags));
  }
  if (!flags.max_silence) return report;

  if (flags.branch || flags.places.paths.empty())
    report.branches[flags.branch.value_or(std::string{main_branch})];
  for (auto& [name, row] : report.branches) {
    const auto silence =
        time_since(LocalSource{context.graph()}.find_commit("HEAD", name).created_at);
    row = {silence / std::chrono::seconds{1}, silence > *flags.max_silence};
  }
  return report;
}

// Empty if nothing stops the consumer.
std::string hint_for_stopped(const ConsumerRow& row) {
  const Lag& lag = row.lag;
  if (row.rejected) return "run it with --rebaseline, or retire it with 'changes forget'";
  if (lag.blocked_reason == "filter_misfit") {
    return "run it up to there, and then with corrected filters, no cursor and --start "
           "after:COMMIT, as its error will say";
  }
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

std::string_view state_of(const ConsumerRow& row) {
  return row.state() == State::ok && row.late ? "late" : name_of(row.state());
}

void write_report(JsonOut& json, const StatusReport& report) {
  json.key("consumers").begin_array();
  for (const ConsumerRow& row : report.consumers) {
    const Lag& lag = row.lag;
    json.begin_object().field("path", row.name).field("state", state_of(row));
    json.field("branch", lag.branch);
    json.field("commit_id", row.cursor ? std::optional{lag.commit_id} : std::nullopt);
    json.field("commits_behind", lag.commits_behind);
    json.field("oldest_unread_age_secs", row.age_secs).field("late", row.late);
    json.field("gap", lag.gap_commit_id.has_value());
    json.field_if("first_unreadable_commit_id", lag.gap_commit_id);
    json.field_if("resume_commit_id", lag.resume_commit_id);
    json.field("blocked", lag.blocked_commit_id.has_value());
    json.field_if("blocked_commit_id", lag.blocked_commit_id);
    if (lag.blocked_commit_id) json.field("blocked_reason", lag.blocked_reason);
    json.field("running", row.running).field_if("error", row.error);
    if (const std::string hint = hint_for_stopped(row); !hint.empty()) json.field("hint", hint);
    json.end_object();
  }
  json.end_array();
  if (report.branches.empty()) return;
  json.key("branches").begin_array();
  for (const auto& [name, row] : report.branches) {
    json.begin_object().field("branch", name).field("silence_secs", row.silence_secs);
    json.field("silent", row.silent).end_object();
  }
  json.end_array();
}

std::string verdict_on(const ConsumerRow& row, const Style& style) {
  const Lag& lag = row.lag;
  std::vector<std::string> stops;
  if (lag.blocked_commit_id) {
    stops.push_back(fmt::format("blocked at {} ({})", *lag.blocked_commit_id,
                                lag.blocked_reason == "type_renamed" ? "a type's rename"
                                : lag.blocked_reason == "filter_misfit"
                                    ? "its filters no longer fit the schema"
                                    : "a schema boundary"));
  }
  if (lag.gap_commit_id) stops.push_back("gap at " + *lag.gap_commit_id);
  if (stops.empty() && row.error)
    stops.push_back(fmt::format("{}: {}", state_of(row), printable(*row.error)));
  if (!stops.empty()) return style.paint(Style::Ink::removed, joined(stops, ", "));
  return row.late ? style.paint(Style::Ink::changed, "late") : style.paint(Style::Ink::added, "ok");
}

void print_report(Context& context, const StatusReport& report) {
  const Style style = context.style();
  const auto readable = [](std::int64_t secs) {
    return readable_duration(std::chrono::seconds{secs});
  };
  AlignedRows table;
  for (const ConsumerRow& row : report.consumers) {
    const std::string hint = hint_for_stopped(row);
    table.add({printable(short_consumer_name(row.name)), printable(row.lag.branch),
               row.cursor ? counted(row.lag.commits_behind, "commit") + " behind" : "no position",
               row.age_secs ? "oldest unread: " + readable(*row.age_secs) : "",
               verdict_on(row, style) + (hint.empty() ? "" : " - " + hint)});
  }
  table.write(context.out());
  if (report.consumers.empty() && report.branches.empty())
    context.print("the store knows no consumer; 'changes consume' makes one known");
  for (const auto& [name, row] : report.branches) {
    context.out() << fmt::format("branch {}: no commit for {}  {}\n", printable(name),
                                 readable(row.silence_secs),
                                 row.silent ? style.paint(Style::Ink::changed, "silent")
                                            : style.paint(Style::Ink::added, "ok"));
  }
}

// The worst that there is.
void set_exit_for(Context& context, const StatusReport& report) {
  State worst = State::ok;
  for (const ConsumerRow& row : report.consumers) worst = std::max(worst, row.state());
  if (worst == State::rejected) {
    context.set_exit(ErrorKind::rejected_position);
  } else if (worst == State::gap) {
    context.set_exit(ErrorKind::gap);
  } else if (worst == State::blocked) {
    context.set_exit(ErrorKind::conflict);
  } else if (worst == State::failed || std::ranges::any_of(report.consumers, &ConsumerRow::late) ||
             std::ranges::any_of(report.branches, [](const auto& b) { return b.second.silent; })) {
    context.set_exit(ErrorKind::check_failed);
  }
}

}  // namespace

void declare_changes_status(Command& command, Context& context) {
  command.notes = {
      "Tells for each consumer how many commits it has yet to read, the age of the oldest, and "
      "whether anything stops it. With no PATH it shows all that the store knows. It takes no "
      "consumer's lock. A rejected position exits with 3, a gap with 6, a change of schema that "
      "blocks with 5, and a failed run, or lag or silence past a limit, with 7.",
      {"changes status", "changes status exports --max-behind 100 --max-age 1h --json",
       "changes status --max-silence 2d"},
      {3, 5, 6, 7, 75}};
  auto& flags = command.state<StatusFlags>();
  command.option("path", "PATH", "A cursor file, an export folder, or a replica's file or URL",
                 flags.places.paths);
  command.option("--max-behind", "N", "Fail if more commits than this are unread",
                 flags.max_behind);
  command.option("--max-age", "AGE", "Fail if an unread commit is older than this", flags.max_age);
  command.option("--max-silence", "AGE",
                 "Fail if a consumer's branch has had no commit for so long", flags.max_silence);
  command.option("--branch", "BRANCH", "A branch for --max-silence (default with no PATH: main)",
                 flags.branch);
  command.group("With a PATH", [&] {
    pg_schema_flag(command, flags.places);
    schema_changes_flag(command, flags.filter);
  });

  command.action = [&] {
    const StatusReport report = report_on(context, flags);
    set_exit_for(context, report);
    if (context.json()) {
      write_report(context.document().field("ok", context.exit_code() == 0), report);
    } else {
      print_report(context, report);
    }
  };
}

}  // namespace omnigraph::cli
