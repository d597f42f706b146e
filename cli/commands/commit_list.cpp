#include <algorithm>

#include "cli/commands/commands.hpp"
#include "lib/feed/atom.hpp"
#include "lib/format/aligned_rows.hpp"
#include "lib/format/report/report.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/time.hpp"

namespace omnigraph::cli {
namespace {

constexpr const char* feed_heading = "With --format atom";

std::string headline_of(const Commit& commit) {
  const std::string message = commit.message.value_or("");
  return printable(excerpt(message.substr(0, message.find('\n'))));
}

void print_plain(Context& context, const Commit& commit) {
  context.print("{} graph_branch={} graph_manifest_version={}{}{}", commit.id, commit.branch,
                commit.version, commit.actor ? " actor=" + *commit.actor : "",
                commit.message ? " message=" + *commit.message : "");
}

std::vector<std::string> cells_of(const Commit& commit, const Style& style, bool oneline) {
  const std::string id = style.paint(Style::Ink::commit, printable(commit.id));
  const std::string time = style.paint(Style::Ink::faint, readable_time(commit.created_at));
  const std::string actor = printable(commit.actor.value_or("-"));
  if (!oneline) return {id, time, printable(commit.branch), actor, headline_of(commit)};
  const std::string counts = style.summary(commit.counts);
  const std::string schema = commit.changes_schema ? style.paint(Style::Ink::bold, "schema") : "";
  if (!style.terminal) return {id, time, actor, headline_of(commit), counts, schema};
  const std::string short_name = style.paint(Style::Ink::commit, short_id(commit.id));
  const std::string short_actor = shortened(commit.actor.value_or(""), 20);
  return {short_name, time, counts, schema, short_actor, subject_of(commit, style.width)};
}

void print_commits(Context& context, const LogRequest& request, bool paged) {
  const Style style = context.style();
  AlignedRows table;
  if (request.with_counts && style.terminal) table.fit(style.width);
  const auto add = [&](const Commit& commit) {
    if (request.with_counts || style.terminal) {
      table.add(cells_of(commit, style, request.with_counts));
      table.write_if_long(context.out());
    } else {
      print_plain(context, commit);
    }
  };
  if (!paged) {
    context.source().list_commits(request, add);
    table.write(context.out());
    return;
  }
  const CommitPage page = context.source().commit_page(request);
  if (!page.complete) warn_of_incomplete_list();
  std::ranges::for_each(page.commits, add);
  table.write(context.out());
  context.print("head_commit_id: " + page.head_commit_id);
  if (page.next_page_token) context.print("next_page_token: " + *page.next_page_token);
}

void write_commits(Context& context, const LogRequest& request, bool paged) {
  if (!paged) {
    write_commit_list(context.document(), context.source(), request);
    return;
  }
  const CommitPage page = context.source().commit_page(request);
  if (!page.complete) warn_of_incomplete_list();
  write_commit_page(context.document(), page, request.with_counts);
}

bool is_paged(const Command& command) {
  return command.any_given_under("Pages");
}

void declare_listing(Command& command, Context& context, LogRequest& request) {
  context.accept_positional_address(command);
  command.option("-n", "N", "Only the newest N", request.limit);
  command.option("--since", "TIME", "Only from this date, time or age on", request.since);
  command.option("--until", "TIME", "Only up to this date, time or age", request.until);
  branch_flag(command, request.branch);
  command.flag("--oneline", "Show each commit's id, time, actor, message and counts",
               request.with_counts);
  command.section("Which commits");
  command.option("--actor", "ACTOR", "Only this actor's", request.actor);
  command.option("--type", "TYPE", "Only those that changed an entity of this type", request.types);
  command.option("--id", "ID", "Only those that changed an entity with this id", request.ids);
  command.option("--range", "A..B", "Every commit that B reaches and A does not", request.range);
  command.section("Pages");
  command.option("--limit", "N", "Print a page of N, with a token if more remain", request.limit)
      .excludes("-n");
  command
      .option("--page-token", "TOKEN", "Print the page that this token names", request.page_token)
      .excludes("-n");
}

void print_listing(const Command& command, Context& context, const LogRequest& request) {
  (context.json() ? write_commits : print_commits)(context, request, is_paged(command));
}

}  // namespace

void declare_commit_list(Command& command, Context& context) {
  command.notes = {
      "Lists a branch's first-parent chain down to the root, so the commits of merged branches are "
      "not in it. --range lists those too.",
      {"commit list --oneline -n 10", "commit list --since 1d --actor importer --json",
       "commit list --type Shop --id bakery", "commit list --range HEAD~1..HEAD"},
      {3}};
  auto& request = command.state<LogRequest>();
  declare_listing(command, context, request);
  command.action = [&] { print_listing(command, context, request); };
}

void declare_log(Command& command, Context& context) {
  command.notes = {
      "Lists commits with their counts, newest first, as 'commit list --oneline' does. One that "
      "changed the schema is marked. As an Atom feed, each has a summary of its changes.",
      {"log -n 10", "log --type Shop --id bakery --since 4w", "log --format atom --op delete"},
      {3}};
  auto& feed = command.state<AtomRequest>();
  auto& format = command.state<std::string>();
  feed.commits.with_counts = true;
  declare_listing(command, context, feed.commits);
  command
      .choice("--format", "text|atom", "atom: a feed of the newest 20 commits that show a change",
              format)
      .under("");
  command.group(feed_heading, [&] {
    command.option("--title", "TEXT", "The feed's title (default: the names of the types)",
                   feed.title);
    command.option("--link", "URL", "The page that the feed and its entries link to", feed.link);
    filter_flags(command, feed.filter);
    narrowing_flags(command, feed.filter);
  });

  command.action = [&] {
    if (format != "atom") {
      if (command.any_given_under(feed_heading)) {
        throw Error{ErrorKind::usage, "the flags of a feed need --format atom",
                    "'changes poll --start beginning' takes the same filters, and prints text"};
      }
      print_listing(command, context, feed.commits);
      return;
    }
    context.refuse_json("log --format atom");
    if (is_paged(command))
      throw Error{ErrorKind::usage, "a feed has no pages", "-n N sets its number of entries"};
    context.allow_pager(false);
    write_atom(context.graph(), feed, context.out());
  };
}

}  // namespace omnigraph::cli
