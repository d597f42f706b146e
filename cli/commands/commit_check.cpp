#include "cli/commands/commands.hpp"
#include "lib/history/check_report.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph::cli {
namespace {

// Violations stream, and the first one settles the verdict that comes before them.
std::uint64_t check_as_json(Context& context, const CheckRequest& request) {
  JsonOut& json = context.document();
  std::uint64_t count = 0;
  const auto begin = [&](const CheckSubject& subject, bool ok) {
    json.field("ok", ok).field("head", subject.head_id).field("commits", subject.commits);
    json.key("violations").begin_array();
  };
  const auto add = [&](const CheckSubject& subject, const RuleViolation& found) {
    if (count++ == 0) begin(subject, false);
    json.begin_object().field("rule", found.rule).field("graph_commit_id", found.commit_id);
    json.field_if("type", found.type).field_if("id", found.id);
    json.field("detail", found.detail).end_object();
  };
  const CheckSubject checked = check_commits(context.graph(), request, add);
  if (count == 0) begin(checked, true);
  json.end_array();
  return count;
}

std::uint64_t check_as_text(Context& context, const CheckRequest& request) {
  using Ink = Style::Ink;
  const Style style = context.style();
  std::uint64_t count = 0;
  const auto print = [&](const CheckSubject&, const RuleViolation& found) {
    ++count;
    context.out() << style.paint(Ink::commit, found.commit_id) << ' '
                  << style.paint(Ink::removed, found.rule);
    context.print("{}: {}", entity_at_fault(found), found.detail);
  };
  const CheckSubject checked = check_commits(context.graph(), request, print);
  context.out() << (count == 0 ? style.paint(Ink::added, "ok")
                               : style.paint(Ink::removed, "failed"));
  context.print(": " + tally_of(checked, count));
  return count;
}

struct CheckFlags {
  CheckRequest request;
  std::optional<std::string> format;
  std::optional<std::uint64_t> max_rows;
};

std::uint64_t run_check(Context& context, const CheckFlags& flags) {
  const std::string format = choose_format(context, flags.format, "text");
  if (flags.max_rows && format != "markdown" && format != "html")
    throw Error{ErrorKind::usage, "--max-rows goes with --format markdown or html only"};
  if (format == "text") return check_as_text(context, flags.request);
  if (format == "json") return check_as_json(context, flags.request);
  if (format == "junit") return write_check_junit(context.graph(), flags.request, context.out());
  const auto write = format == "html" ? write_check_html : write_check_markdown;
  return write(context.graph(), flags.request, context.out(), flags.max_rows);
}

}  // namespace

void declare_commit_check(Command& command, Context& context) {
  command.notes = {
      "Holds commits to rules, lists every violation, and exits with 7 if there is one. For a "
      "range A..B it checks each commit and then the net change, so that small steps cannot add up "
      "past a rule. The name of a branch means main..BRANCH; with no argument, it checks all of "
      "main. A commit that cannot be read is never a pass.",
      {"commit check HEAD --max-deletes 100",
       "commit check HEAD --forbid-where 'new.price < old.price * 0.9'",
       "commit check HEAD~1..HEAD --require-actor --immutable Shop.opened --json",
       "commit check draft --forbid delete --format markdown"},
      {5, 6, 7}};
  auto& flags = command.state<CheckFlags>();
  CheckRequest& request = flags.request;
  command.option("commits", "COMMIT", "A branch, a range A..B, or one commit", request.target);
  command.option("--forbid", "OP[:TYPE]",
                 "Fail on an insert, update or delete, of any type or of one", request.forbid);
  command.option("--forbid-where", "EXPRESSION", "Fail on a change that matches, as for --where",
                 request.forbid_where);
  command.option("--immutable", "TYPE.PROPERTY", "Fail on an update of this property",
                 request.immutable);
  command.option("--max-changes", "N", "Fail on a commit with more changes", request.max_changes);
  command.option("--max-deletes", "N", "Fail on a commit with more deletes", request.max_deletes);
  command.flag("--require-actor", "Fail on a commit with no actor", request.require_actor);
  command.option("--allow-actor", "ACTOR", "Fail on a commit by anyone else, or by no one",
                 request.allowed_actors);
  command.section("What is checked");
  branch_flag(command, request.branch);
  command.flag("--allow-schema-change",
               "Pass over schema boundaries; a dropped type's entities count as deletes",
               request.allow_schema_change);
  command.flag("--net-only", "Hold only the net change to the rules on changes", request.net_only);
  command.section("Output");
  command.choice("--format", "text|json|markdown|html|junit", "How to report (default: text)",
                 flags.format);
  command.option("--max-rows", "N", "With markdown or html: the most violations to list",
                 flags.max_rows);

  command.action = [&] {
    if (run_check(context, flags) > 0) context.set_exit(ErrorKind::check_failed);
  };
}

}  // namespace omnigraph::cli
