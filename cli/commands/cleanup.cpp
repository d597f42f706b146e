#include <algorithm>

#include "cli/commands/changes/positions.hpp"
#include "cli/commands/commands.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/upkeep.hpp"

namespace omnigraph::cli {
namespace {

std::string policy_of(const CleanupRequest& request) {
  std::vector<std::string> limits;
  if (request.keep) limits.push_back(fmt::format("keep {} versions", *request.keep));
  if (request.older_than)
    limits.push_back(fmt::format("remove anything older than {}s", request.older_than->count()));
  return joined(limits, ", ");
}

struct Holder {
  std::string path;  ///< As typed, or as the store knows it.
  std::uint64_t commits = 0;
};

// A sink that was restored from a copy is behind its record until it runs again.
void add_known_positions(Graph& graph, std::vector<NamedPosition>& positions) {
  for (const ConsumerStatus& known : known_consumers(graph)) {
    if (known.cursor && std::ranges::count(positions, known.name, &NamedPosition::known_as) == 0)
      positions.push_back({known.name, known.name, {*known.cursor}});
  }
}

// Each once, whether it was named, or known, or both.
std::vector<Holder> holders_in(CleanupResult result, const std::vector<NamedPosition>& positions) {
  std::vector<Holder> holders;
  holders.reserve(positions.size() + result.held_back_by_consumer.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const auto known = result.held_back_by_consumer.extract(positions[i].known_as);
    holders.push_back(
        {positions[i].name, std::max(result.held_back.at(i), known ? known.mapped() : 0)});
  }
  for (const auto& [name, commits] : result.held_back_by_consumer)
    holders.push_back({name, commits});
  return holders;
}

void write_result(Context& context, const CleanupRequest& request, const CleanupResult& result,
                  const std::vector<Holder>& holders) {
  const CleanupResult done = request.confirm ? result : CleanupResult{};
  JsonOut& json = context.document();
  json.field("uri", context.address()).field("keep_versions", request.keep);
  json.field("older_than_secs",
             request.older_than ? std::optional{request.older_than->count()} : std::nullopt);
  json.field("commits_reclaimed", done.commits).field("bytes_removed", done.bytes);
  if (!request.confirm) {
    json.key("would_reclaim").begin_object();
    json.field("commits", result.commits).field("bytes", result.bytes).end_object();
  }
  if (holders.empty()) return;
  json.key("protected").begin_array();
  for (const auto& [path, commits] : holders)
    json.begin_object().field("path", path).field("commits_held_back", commits).end_object();
  json.end_array();
}

}  // namespace

void declare_cleanup(Command& command, Context& context) {
  command.notes = {
      "Reclaims the changes of commits that are outside every limit given, and uses their space "
      "again. Branch heads, tags, what merges need, the list of commits and the journal all stay. "
      "So does whatever a known consumer has yet to read: see 'changes status'.",
      {"cleanup --keep 100", "cleanup --older-than 30d --confirm"},
      {3, 75}};
  auto& request = command.state<CleanupRequest>();
  auto& places = command.state<PositionFlags>();
  context.accept_positional_address(command);
  command.option("--keep", "N", "Keep the newest N commits of each branch", request.keep);
  command.option("--older-than", "AGE", "Keep the commits younger than this, such as 30d",
                 request.older_than);
  command.flag("--confirm", "Do it; without this, only say what would go", request.confirm);
  command.section("Consumers");
  command.flag("--ignore-consumers", "Also reclaim what known consumers have yet to read",
               request.ignore_consumers);
  command.option("--protect", "PATH",
                 "Keep what this consumer has yet to read, though the store does not know it",
                 places.paths);
  pg_schema_flag(command, places);

  command.action = [&] {
    std::vector<NamedPosition> consumers = read_positions(context, places);
    if (!request.ignore_consumers) add_known_positions(context.graph(), consumers);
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
    const std::vector<Holder> holders = holders_in(result, consumers);
    for (const auto& [path, commits] : holders) {
      if (commits == 0) continue;
      const std::string line = fmt::format("'{}' holds back {} that it has yet to read",
                                           short_consumer_name(path), counted(commits, "commit"));
      if (!request.confirm) {
        context.tell(line);
      } else if (!context.json()) {
        context.print(line);
      }
    }
    if (context.json()) {
      write_result(context, request, result, holders);
    } else if (request.confirm) {
      context.print("cleanup {} ({}) — reclaimed {}", context.address(), policy_of(request),
                    amount);
    }
  };
}

}  // namespace omnigraph::cli
