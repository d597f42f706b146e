#include "cli/flags.hpp"

#include <fmt/format.h>

#include "lib/format/documents.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/time.hpp"

namespace omnigraph::cli {
namespace {

constexpr const char* paging_heading = "Pages";

std::string flags_for_scope(const Scope& scope) {
  const Filter& filter = scope.filter;
  std::string line;
  const auto add = [&](const char* flag, std::string_view value) {
    line += fmt::format(" {} {}", flag, shell_word(value));
  };
  if (scope.branch != main_branch) add("--branch", scope.branch);
  for (const Kind kind : filter.kinds) add("--kind", name_of(kind));
  for (const std::string& type : filter.types) add("--type", type);
  for (const Op op : filter.ops) add("--op", name_of(op));
  if (filter.where) add("--where", *filter.where);
  for (const std::string& id : filter.ids) add("--id", id);
  for (const std::string& name : filter.properties) add("--property", name);
  for (const std::string& name : filter.ignored) add("--ignore", name);
  return filter.schema_changes == SchemaChanges::all ? line + " --schema-changes" : line;
}

}  // namespace

void branch_flag(Command& command, std::string& branch, const std::string& help) {
  command.option("--branch", "BRANCH", help + " (default: main)", branch);
}

void filter_flags(Command& command, Filter& filter) {
  const AtExit section = command.inner_section(selecting_heading);
  command
      .choice("--kind", "node|edge", "Only this kind of entity",
              [&](const std::string& word) { filter.add_kind(word); })
      .repeatable();
  if (command.find("--type") == nullptr)
    command.option("--type", "TYPE", "Only types that have or once had this name", filter.types);
  command
      .choice("--op", "insert|update|delete", "Only this operation",
              [&](const std::string& word) { filter.add_op(word); })
      .repeatable();
}

void narrowing_flags(Command& command, Filter& filter) {
  const AtExit section = command.inner_section(selecting_heading);
  command.option("--where", "EXPRESSION", "Only entities that match, before or after the change",
                 filter.where);
  if (command.find("--id") == nullptr)
    command.option("--id", "ID", "Only the entities with this id", filter.ids);
  command.option("--property", "[TYPE.]PROPERTY",
                 "Only inserts, deletes, and updates of this property", filter.properties);
  command.option("--ignore", "[TYPE.]PROPERTY", "Drop updates that touch only such properties",
                 filter.ignored);
}

void schema_changes_flag(Command& command, Filter& filter) {
  const AtExit section = command.inner_section(selecting_heading);
  filter.schema_changes = SchemaChanges::evolving;
  command.flag("--schema-changes", "Carry every change of schema as steps, and stop at none",
               [&] { filter.schema_changes = SchemaChanges::all; });
}

void principal_flag(Command& command, std::optional<std::string>& principal) {
  const AtExit section = command.inner_section(selecting_heading);
  command.option("--principal", "ACTOR", "Only what this actor did, and what has no actor",
                 [&](const std::string& name) {
                   if (name.empty())
                     throw Error{ErrorKind::bad_request, "the principal is empty",
                                 "name an actor, or leave the flag out"};
                   principal = name;
                 });
}

void limit_flag(Command& command, Paging& paging) {
  const AtExit section = command.inner_section(paging_heading);
  command.option("--limit", "N", "Changes per page, from 1 to 8192; never a total (default: 1000)",
                 paging.limit);
}

void reconciling_flags(Command& command, Reconciling& how) {
  const AtExit section = command.inner_section("Conflicts");
  command.flag("--by-property", "Combine edits to different properties of one entity",
               how.by_property);
  command
      .option("--resolve", "ours|theirs|TYPE:ID=SIDE",
              "Let this side win every conflict, or one entity's; ours is the branch that is "
              "written to",
              [&](const std::string& text) { how.add_resolution(text); })
      .repeatable();
}

void commit_flags(Command& command, WriteOptions& options) {
  const AtExit section = command.inner_section("The commit");
  command.option("-m,--message", "TEXT", "The commit's message", options.message);
  command.option("--date", "TIME", "The commit's time (default: now)",
                 [&](const std::string& text) { options.date = parse_moment(text); });
  command.option("--if-commit", "COMMIT", "Write only if this is the branch's head",
                 options.if_commit);
}

void count_or_share_flag(Command& command, const char* name, const char* help, const char* what,
                         std::optional<DeleteLimit>& limit) {
  command.option(name, "N|P%", help, [what, &limit](const std::string& text) {
    limit = DeleteLimit::parse(text, what);
  });
}

void load_flags(Command& command, LoadOptions& options) {
  branch_flag(command, options.branch, "The branch to write to");
  command.option("--from", "BRANCH", "Create the branch from this one if it is missing",
                 options.from);
  commit_flags(command, options);
  const AtExit section = command.inner_section("Bad rows and guards");
  command.option("--rejects", "FILE", "Write bad rows there and go on; their stored entities stay",
                 options.rejects);
  count_or_share_flag(command, "--max-rejects", "Refuse an input with more bad rows (default: 10%)",
                      "bad rows", options.max_rejects);
  count_or_share_flag(command, "--max-deletes",
                      "Refuse to delete more, or more than P% of any one type", "deletes",
                      options.max_deletes);
  count_or_share_flag(command, "--max-changes", "The same for all changes", "changes",
                      options.max_changes);
}

void change_flags(Command& command, Filter& filter) {
  filter_flags(command, filter);
  narrowing_flags(command, filter);
  schema_changes_flag(command, filter);
}

void page_flags(Command& command, Paging& paging, std::optional<std::string>& token) {
  const AtExit section = command.inner_section(paging_heading);
  limit_flag(command, paging);
  command.flag("--one-page", "Print the first page only, with a token if more remain",
               paging.one_page);
  command.option("--page-token", "TOKEN", "Print the one page that this token names", token);
}

void print_receipt(Context& context, const std::optional<Commit>& commit) {
  if (commit) context.committed = commit->id;
  if (context.json() && commit) {
    write_listed_commit(context.document().key("commit"), *commit, false);
  } else if (context.json()) {
    context.document().key("commit").raw("null");
  } else if (commit) {
    context.out() << "commit " << commit->id << ": " << context.style().summary(commit->counts)
                  << '\n';
  }
}

void print_load_receipt(Context& context, const LoadOptions& options, bool branch_created,
                        const std::optional<Commit>& commit) {
  if (branch_created && !context.json())
    context.print("branch {} created from {}", options.branch, options.from.value_or(""));
  print_receipt(context, commit);
}

void announce_listening(Context& context, const std::string& url) {
  if (context.json()) {
    context.document().field("listening", url);
    context.end_document();
  } else {
    context.print("listening on " + url);
  }
  context.out().flush();
}

bool yields_to_schema_changes(const Error& error, const Filter& filter) {
  return filter.schema_changes != SchemaChanges::all && error.obstacle.reason == "schema_boundary";
}

void point_to_baseline(Error& error, const Context& context, const Scope& scope, bool resume) {
  if (error.kind != ErrorKind::gap && error.kind != ErrorKind::conflict) return;
  if (yields_to_schema_changes(error, scope.filter))
    error.other_hints.push_back(std::string{"or "} + schema_changes_hint);
  if (scope.filter.principal) {
    error.hint =
        "'omnigraph journal list --principal' tells what was missed; then go on with --start "
        "after:COMMIT";
    return;
  }
  error.hint = "omnigraph changes baseline --out snapshot.jsonl " + context.graph_flags() +
               flags_for_scope(scope);
  // A server that lacks --at refuses it, which is better than skipping commits unannounced.
  const std::string& at = error.obstacle.resume_commit_id;
  if (resume && !at.empty()) error.hint += " --at " + shell_word(at);
}

}  // namespace omnigraph::cli
