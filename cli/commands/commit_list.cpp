#include "cli/commands/commands.hpp"
#include "lib/format/documents.hpp"
#include "lib/format/table.hpp"
#include "lib/text/time.hpp"
#include "lib/text/words.hpp"

namespace omnigraph::cli {
namespace {

void print_plain(Context& context, const Commit& commit) {
  context.print(fmt::format("{} graph_branch={} graph_manifest_version={}{}{}", commit.id,
                            commit.branch, commit.version,
                            commit.actor ? " actor=" + *commit.actor : "",
                            commit.message ? " message=" + *commit.message : ""));
}

void print_oneline(Context& context, const LogRequest& request) {
  const Style style = context.style();
  Table table;
  context.source().list_commits(request, [&](const Commit& commit) {
    const std::string message = commit.message.value_or("");
    table.add({style.paint(Style::Ink::commit, printable(commit.id)),
               style.paint(Style::Ink::faint, readable_age(commit.created_at)),
               printable(commit.actor.value_or("-")),
               printable(excerpt(message.substr(0, message.find('\n')))),
               style.summary(commit.counts)});
    table.write_if_long(context.out());
  });
  table.write(context.out());
}

}  // namespace

void declare_commit_list(Command& command, Context& context) {
  command.notes = {
      "Lists a branch's first-parent chain down to the root, so the commits of merged branches are "
      "not in it. "
      "--range lists those too.",
      {"commit list --oneline -n 10", "commit list --since 1d --actor importer --json",
       "commit list --range HEAD~1..HEAD"},
      {}};
  auto& request = command.state<LogRequest>();
  context.accept_positional_address(command);
  branch_flag(command, request.branch);
  command.option("-n", "N", "Only the newest N", request.limit);
  command.flag("--oneline", "Show each commit's id, age, actor, message and counts",
               request.with_counts);
  command.option("--since", "TIME", "Only from this date, time or age on", request.since);
  command.option("--actor", "ACTOR", "Only this actor's", request.actor);
  command.option("--range", "A..B", "Every commit that B reaches and A does not", request.range);

  command.action = [&] {
    if (context.json()) {
      context.print_json([&](JsonOut& json) {
        json.begin_object().key("commits").begin_array();
        context.source().list_commits(request, [&](const Commit& commit) {
          write_commit(json, commit, request.with_counts);
        });
        json.end_array().end_object();
      });
    } else if (request.with_counts) {
      print_oneline(context, request);
    } else {
      context.source().list_commits(request,
                                    [&](const Commit& commit) { print_plain(context, commit); });
    }
  };
}

}  // namespace omnigraph::cli
