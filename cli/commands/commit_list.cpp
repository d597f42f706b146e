#include "cli/commands/commands.hpp"
#include "lib/format/documents.hpp"
#include "lib/format/table.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/time.hpp"

namespace omnigraph::cli {
namespace {

using CommitVisitor = std::function<void(const Commit&)>;
using CommitListing = std::function<void(const CommitVisitor&)>;

void print_plain(Context& context, const Commit& commit) {
  context.print(fmt::format("{} graph_branch={} graph_manifest_version={}{}{}", commit.id,
                            commit.branch, commit.version,
                            commit.actor ? " actor=" + *commit.actor : "",
                            commit.message ? " message=" + *commit.message : ""));
}

void print_commits(Context& context, bool oneline, const CommitListing& list) {
  const Style style = context.style();
  if (!oneline && !style.terminal) {
    list([&](const Commit& commit) { print_plain(context, commit); });
    return;
  }
  Table table;
  list([&](const Commit& commit) {
    const std::string id = style.paint(Style::Ink::commit, printable(commit.id));
    const std::string time = style.paint(
        Style::Ink::faint, (style.terminal ? readable_time : readable_age)(commit.created_at));
    const std::string actor = printable(commit.actor.value_or("-"));
    if (oneline) {
      table.add({id, time, actor, headline_of(commit), style.summary(commit.counts),
                 commit.changes_schema ? style.paint(Style::Ink::bold, "schema") : ""});
    } else {
      table.add({id, time, printable(commit.branch), actor, headline_of(commit)});
    }
    table.write_if_long(context.out());
  });
  table.write(context.out());
}

void print_whole_list(Context& context, const LogRequest& request) {
  const auto list = [&](const CommitVisitor& visit) {
    context.source().list_commits(request, visit);
  };
  if (!context.json()) {
    print_commits(context, request.with_counts, list);
    return;
  }
  context.print_json([&](JsonOut& json) {
    json.begin_object().key("commits").begin_array();
    list([&](const Commit& commit) { write_commit(json, commit, request.with_counts); });
    json.end_array().end_object();
  });
}

void print_commit_page(Context& context, const LogRequest& request) {
  const CommitPage page = context.source().commit_page(request);
  if (!page.complete) warn_of_incomplete_list();
  if (context.json()) {
    context.print_json([&](JsonOut& json) {
      write_commit_page(json, page.commits, page.head_commit_id, page.next_page_token,
                        request.with_counts, page.complete);
    });
    return;
  }
  print_commits(context, request.with_counts, [&](const CommitVisitor& visit) {
    for (const Commit& commit : page.commits) visit(commit);
  });
  context.print("head_commit_id: " + page.head_commit_id);
  if (page.next_page_token) context.print("next_page_token: " + *page.next_page_token);
}

void declare_listing(Command& command, Context& context, bool oneline) {
  auto& request = command.state<LogRequest>();
  auto& page_size = command.state<std::optional<std::uint64_t>>();
  request.with_counts = oneline;
  context.accept_positional_address(command);
  branch_flag(command, request.branch);
  const auto newest = command.option("-n", "N", "Only the newest N", request.limit);
  command.flag("--oneline", "Show each commit's id, time, actor, message and counts",
               request.with_counts);
  command.option("--since", "TIME", "Only from this date, time or age on", request.since);
  command.option("--until", "TIME", "Only up to this date, time or age", request.until);
  command.option("--actor", "ACTOR", "Only this actor's", request.actor);
  command.option("--type", "TYPE", "Only those that changed an entity of this type", request.types);
  command.option("--id", "ID", "Only those that changed an entity with this id", request.ids);
  command.option("--range", "A..B", "Every commit that B reaches and A does not", request.range);
  command.option("--limit", "N", "Print a page of N, with a token if more remain", page_size)
      .excludes(newest);
  command
      .option("--page-token", "TOKEN", "Print the page that this token names", request.page_token)
      .excludes(newest);

  command.action = [&] {
    if (page_size) request.limit = page_size;
    (page_size || request.page_token ? print_commit_page : print_whole_list)(context, request);
  };
}

}  // namespace

void declare_commit_list(Command& command, Context& context) {
  command.notes = {
      "Lists a branch's first-parent chain down to the root, so the commits of merged branches are "
      "not in it. --range lists those too.",
      {"commit list --oneline -n 10", "commit list --since 1d --actor importer --json",
       "commit list --type Shop --id bakery", "commit list --range HEAD~1..HEAD"},
      {3}};
  declare_listing(command, context, false);
}

void declare_log(Command& command, Context& context) {
  command.notes = {
      "The same as 'commit list --oneline'. A commit that changed the schema is marked.",
      {"log -n 10", "log --type Shop --id bakery --since 4w"},
      {3}};
  declare_listing(command, context, true);
}

}  // namespace omnigraph::cli
