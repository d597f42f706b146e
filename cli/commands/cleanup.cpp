#include "lib/upkeep/cleanup.hpp"

#include "cli/commands/commands.hpp"
#include "cli/commands/positions.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"

namespace omnigraph::cli {
namespace {

std::string policy_of(const CleanupRequest& request) {
  std::vector<std::string> limits;
  if (request.keep) limits.push_back(fmt::format("keep {} versions", *request.keep));
  if (request.older_than)
    limits.push_back(fmt::format("remove anything older than {}s", request.older_than->count()));
  return joined(limits, ", ");
}

void write_result(JsonOut& json, const std::string& address, const CleanupRequest& request,
                  const CleanupResult& result, const std::vector<NamedPosition>& consumers) {
  const CleanupResult done = request.confirm ? result : CleanupResult{};
  json.begin_object().field("uri", address).field("keep_versions", request.keep);
  json.field("older_than_secs",
             request.older_than ? std::optional{request.older_than->count()} : std::nullopt);
  json.field("commits_reclaimed", done.commits).field("bytes_removed", done.bytes);
  if (!request.confirm)
    json.key("would_reclaim")
        .begin_object()
        .field("commits", result.commits)
        .field("bytes", result.bytes)
        .end_object();
  if (!consumers.empty()) {
    json.key("protected").begin_array();
    for (std::size_t i = 0; i < consumers.size(); ++i) {
      json.begin_object().field("path", consumers[i].name);
      json.field("commits_held_back", result.held_back.at(i)).end_object();
    }
    json.end_array();
  }
  json.end_object();
}

}  // namespace

void declare_cleanup(Command& command, Context& context) {
  command.notes = {
      "Reclaims the changes of commits that are outside every limit given, and uses their space "
      "again. Branch heads, "
      "what merges need, the list of commits and the journal all stay. A consumer that has not "
      "read a reclaimed "
      "commit meets a gap, unless it is protected.",
      {"cleanup --keep 100", "cleanup --older-than 30d --protect exports --confirm"},
      {3, 75}};
  auto& request = command.state<CleanupRequest>();
  auto& places = command.state<PositionFlags>();
  context.accept_positional_address(command);
  command.option("--keep", "N", "Keep the newest N commits of each branch", request.keep);
  command.option("--older-than", "AGE", "Keep the commits younger than this, such as 30d",
                 [&](const std::string& text) { request.older_than = parse_duration(text); });
  command.option("--protect", "PATH",
                 "Keep what this cursor file, export folder or replica has yet to read",
                 places.paths);
  pg_schema_flag(command, places);
  command.flag("--confirm", "Do it; without this, only say what would go", request.confirm);

  command.action = [&] {
    const std::vector<NamedPosition> consumers = read_positions(context, places);
    for (const NamedPosition& consumer : consumers)
      request.protected_cursors.push_back(consumer.position.cursor);
    request.actor = context.actor();
    const CleanupResult result = cleanup(context.graph(), request);
    const std::string amount = fmt::format("{} commits ({} bytes)", result.commits, result.bytes);
    if (!request.confirm) {
      context.tell(fmt::format("cleanup is destructive — rerun with --confirm. Policy for {}: {}",
                               context.address(), policy_of(request)));
      context.tell("it would reclaim " + amount);
    }
    for (std::size_t i = 0; i < consumers.size(); ++i) {
      if (result.held_back.at(i) == 0) continue;
      const std::string line =
          fmt::format("'{}' holds back {} that it has yet to read", consumers[i].name,
                      counted(result.held_back[i], "commit"));
      request.confirm ? context.notice(line) : context.tell(line);
    }
    if (context.json()) {
      context.print_json([&](JsonOut& json) {
        write_result(json, context.address(), request, result, consumers);
      });
    } else if (request.confirm) {
      context.print(fmt::format("cleanup {} ({}) — reclaimed {}", context.address(),
                                policy_of(request), amount));
    }
  };
}

}  // namespace omnigraph::cli
