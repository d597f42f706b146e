#include <algorithm>

#include "cli/commands/commands.hpp"
#include "lib/consume/status.hpp"
#include "lib/format/table.hpp"
#include "lib/text/time.hpp"
#include "lib/text/words.hpp"

namespace omnigraph::cli {
namespace {

struct StatusFlags {
  std::vector<std::string> paths;
  std::optional<std::uint64_t> max_behind;
  std::optional<std::chrono::seconds> max_age;
};

struct Row {
  std::string path;
  Lag lag;
  std::optional<std::int64_t> age_secs;
  bool late = false;
};

Row examine(Context& context, const StatusFlags& flags, const std::string& path) {
  Row row{path, lag_of(context.graph(), read_position(context.graph(), path))};
  const std::chrono::microseconds age{
      row.lag.oldest_unread_at ? now_micros() - *row.lag.oldest_unread_at : 0};
  if (row.lag.oldest_unread_at)
    row.age_secs = std::max<std::int64_t>(age / std::chrono::seconds{1}, 0);
  row.late = row.lag.commits_behind > flags.max_behind.value_or(UINT64_MAX) ||
             (flags.max_age && age > *flags.max_age);
  return row;
}

void write_rows(JsonOut& json, const std::vector<Row>& rows, bool ok) {
  json.begin_object().field("ok", ok).key("consumers").begin_array();
  for (const auto& [path, lag, age_secs, late] : rows) {
    json.begin_object()
        .field("path", path)
        .field("branch", lag.branch)
        .field("commit_id", lag.commit_id);
    json.field("commits_behind", lag.commits_behind)
        .field("oldest_unread_age_secs", age_secs)
        .field("late", late);
    json.field("gap", lag.gap_commit_id.has_value())
        .field_if("first_unreadable_commit_id", lag.gap_commit_id)
        .end_object();
  }
  json.end_array().end_object();
}

void print_rows(Context& context, const std::vector<Row>& rows) {
  const Style style = context.style();
  Table table;
  for (const auto& [path, lag, age_secs, late] : rows) {
    table.add(
        {printable(path), printable(lag.branch), counted(lag.commits_behind, "commit") + " behind",
         age_secs ? "oldest unread: " + readable_duration(std::chrono::seconds{*age_secs}) : "",
         lag.gap_commit_id ? style.paint(Style::Ink::removed, "gap at " + *lag.gap_commit_id)
         : late            ? style.paint(Style::Ink::changed, "late")
                           : style.paint(Style::Ink::added, "ok")});
  }
  table.write(context.out());
}

}  // namespace

void declare_changes_status(Command& command, Context& context) {
  command.notes = {
      "Tells for each consumer how many commits it has yet to read, the age of the oldest, and "
      "whether cleanup "
      "has reclaimed one of them. It takes no consumer's lock. A gap exits with 6, and lag past a "
      "limit with 7.",
      {"changes status exports replica.db",
       "changes status exports --max-behind 100 --max-age 1h --json"},
      {3, 6, 7}};
  auto& flags = command.state<StatusFlags>();
  command.option("path", "PATH", "A cursor file, an export folder or a replica", flags.paths)
      .required();
  command.option("--max-behind", "N", "Fail if more commits than this are unread",
                 flags.max_behind);
  command.option("--max-age", "AGE", "Fail if an unread commit is older than this",
                 [&](const std::string& text) { flags.max_age = parse_duration(text); });

  command.action = [&] {
    std::vector<Row> rows;
    rows.reserve(flags.paths.size());
    for (const std::string& path : flags.paths) rows.push_back(examine(context, flags, path));
    if (std::ranges::any_of(rows, &Row::late)) context.set_exit(ErrorKind::check_failed);
    if (std::ranges::any_of(rows, [](const Row& row) { return row.lag.gap_commit_id.has_value(); }))
      context.set_exit(ErrorKind::gap);
    if (context.json()) {
      context.print_json([&](JsonOut& json) { write_rows(json, rows, context.exit_code() == 0); });
    } else {
      print_rows(context, rows);
    }
  };
}

}  // namespace omnigraph::cli
