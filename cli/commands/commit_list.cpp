#include "cli/commands/commands.hpp"
#include "lib/feed/atom.hpp"
#include "lib/format/aligned_rows.hpp"
#include "lib/format/documents.hpp"
#include "lib/format/report/report.hpp"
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
  AlignedRows table;
  if (oneline && style.terminal) table.fit(style.width);
  list([&](const Commit& commit) {
    const std::string id = style.paint(Style::Ink::commit, printable(commit.id));
    const std::string time = style.paint(Style::Ink::faint, readable_time(commit.created_at));
    const std::string actor = printable(commit.actor.value_or("-"));
    const std::string schema = commit.changes_schema ? style.paint(Style::Ink::bold, "schema") : "";
    if (!oneline) {
      table.add({id, time, printable(commit.branch), actor, headline_of(commit)});
    } else if (!style.terminal) {
      table.add({id, time, actor, headline_of(commit), style.summary(commit.counts), schema});
    } else {
      table.add({style.paint(Style::Ink::commit, short_id(commit.id)), time,
                 style.summary(commit.counts), schema, shortened(commit.actor.value_or(""), 20),
                 subject_of(commit, style.width)});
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

struct ListFlags {
  LogRequest request;
  std::optional<std::uint64_t> page_size;
};

void declare_listing(Command& command, Context& context, ListFlags& flags) {
  LogRequest& request = flags.request;
  context.accept_positional_address(command);
  const auto newest = command.option("-n", "N", "Only the newest N", request.limit);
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
  command.option("--limit", "N", "Print a page of N, with a token if more remain", flags.page_size)
      .excludes(newest);
  command
      .option("--page-token", "TOKEN", "Print the page that this token names", request.page_token)
      .excludes(newest);
}

void print_listing(Context& context, ListFlags flags) {
  const bool paged = flags.page_size || flags.request.page_token;
  if (flags.page_size) flags.request.limit = flags.page_size;
  (paged ? print_commit_page : print_whole_list)(context, flags.request);
}

void declare_feed(Command& command, AtomRequest& feed, bool& wanted) {
  command.section("A feed");
  command.choice("--format", "text|atom",
                 "atom: a feed of the newest 20 commits that show a change",
                 [&](const std::string& name) { wanted = name == "atom"; });
  command.option("--title", "TEXT", "The feed's title (default: the names of the types)",
                 feed.title);
  command.option("--link", "URL", "The page that the feed and its entries link to", feed.link);
  command
      .choice("--kind", "node|edge", "Only this kind of entity",
              [&](const std::string& word) { feed.filter.add_kind(word); })
      .repeatable();
  command
      .choice("--op", "insert|update|delete", "Only this operation",
              [&](const std::string& word) { feed.filter.add_op(word); })
      .repeatable();
  command.option("--where", "EXPRESSION", "Only the changes that match", feed.filter.where);
  command.option("--property", "[TYPE.]PROPERTY", "Only inserts, deletes, and updates of this",
                 feed.filter.properties);
  command.option("--ignore", "[TYPE.]PROPERTY", "Drop updates that touch only such properties",
                 feed.filter.ignored);
}

}  // namespace

void declare_commit_list(Command& command, Context& context) {
  command.notes = {
      "Lists a branch's first-parent chain down to the root, so the commits of merged branches are "
      "not in it. --range lists those too.",
      {"commit list --oneline -n 10", "commit list --since 1d --actor importer --json",
       "commit list --type Shop --id bakery", "commit list --range HEAD~1..HEAD"},
      {3}};
  auto& flags = command.state<ListFlags>();
  declare_listing(command, context, flags);
  command.action = [&] { print_listing(context, flags); };
}

void declare_log(Command& command, Context& context) {
  command.notes = {
      "Lists commits with their counts, newest first, as 'commit list --oneline' does. One that "
      "changed the schema is marked. As an Atom feed, each has a summary of its changes.",
      {"log -n 10", "log --type Shop --id bakery --since 4w", "log --format atom --op delete"},
      {3}};
  auto& flags = command.state<ListFlags>();
  auto& feed = command.state<AtomRequest>();
  auto& atom = command.state<bool>();
  flags.request.with_counts = true;
  declare_listing(command, context, flags);
  declare_feed(command, feed, atom);

  command.action = [&] {
    if (!atom) {
      const Filter& filter = feed.filter;
      if (filter.narrows() || !filter.kinds.empty() || !filter.ops.empty() || !feed.title.empty() ||
          !feed.link.empty()) {
        throw Error{ErrorKind::usage, "the flags of a feed need --format atom",
                    "'changes poll --start beginning' takes the same filters, and prints text"};
      }
      print_listing(context, flags);
      return;
    }
    context.refuse_json("log --format atom");
    if (flags.page_size || flags.request.page_token)
      throw Error{ErrorKind::usage, "a feed has no pages", "-n N sets its number of entries"};
    context.allow_pager(false);
    feed.commits = flags.request;
    write_atom(context.graph(), feed, context.out());
  };
}

}  // namespace omnigraph::cli
