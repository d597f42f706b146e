#include "cli/commands/commands.hpp"
#include "lib/history/check_report.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph::cli {
namespace {

// Violations stream, and the first one settles the verdict that comes before them.
std::uint64_t check_as_json(JsonOut& json, Graph& graph, const CheckRequest& request) {
  std::uint64_t count = 0;
  const auto begin = [&](const CheckSubject& subject, bool ok) {
    json.begin_object()
        .field("ok", ok)
        .field("head", subject.head_id)
        .field("commits", subject.commits);
    json.key("violations").begin_array();
  };
  const CheckSubject checked = check_commits(
      graph, request, [&](const CheckSubject& subject, const RuleViolation& violation) {
        if (count++ == 0) begin(subject, false);
        json.begin_object()
            .field("rule", violation.rule)
            .field("graph_commit_id", violation.commit_id);
        json.field_if("type", violation.type)
            .field_if("id", violation.id)
            .field("detail", violation.detail)
            .end_object();
      });
  if (count == 0) begin(checked, true);
  json.end_array().end_object();
  return count;
}

std::uint64_t check_as_text(Context& context, const CheckRequest& request) {
  using Ink = Style::Ink;
  const Style style = context.style();
  std::uint64_t count = 0;
  const CheckSubject checked = check_commits(
      context.graph(), request, [&](const CheckSubject&, const RuleViolation& violation) {
        ++count;
        context.out() << style.paint(Ink::commit, violation.commit_id) << ' '
                      << style.paint(Ink::removed, violation.rule);
        context.print(fmt::format(
            "{}: {}",
            violation.type ? fmt::format(" {} {}", *violation.type, violation.id.value_or("")) : "",
            violation.detail));
      });
  context.out() << (count == 0 ? style.paint(Ink::added, "ok")
                               : style.paint(Ink::removed, "failed"));
  context.print(fmt::format(": {} in {} up to {}", counted(count, "violation"),
                            counted(checked.commits, "commit"), checked.head_id));
  return count;
}

struct CheckFlags {
  CheckRequest request;
  std::optional<std::string> format;
  std::optional<std::uint64_t> max_rows;
};

std::uint64_t run_check(Context& context, const CheckFlags& flags) {
  const std::string format = flags.format.value_or(context.json() ? "json" : "text");
  if (context.json() && format != "json")
    throw Error{ErrorKind::usage, "--json is --format json, and goes with no other format"};
  if (flags.max_rows && format != "markdown" && format != "html")
    throw Error{ErrorKind::usage, "--max-rows goes with --format markdown or html only"};
  context.allow_pager(format == "text");
  if (format == "text") return check_as_text(context, flags.request);
  if (format == "junit") return write_check_junit(context.graph(), flags.request, context.out());
  if (format == "markdown" || format == "html") {
    const auto write = format == "html" ? write_check_html : write_check_markdown;
    return write(context.graph(), flags.request, context.out(), flags.max_rows);
  }
  context.expect_json_errors();
  std::uint64_t violations = 0;
  context.print_json(
      [&](JsonOut& json) { violations = check_as_json(json, context.graph(), flags.request); });
  return violations;
}

}  // namespace

void declare_commit_check(Command& command, Context& context) {
  command.notes = {
      "Holds commits to rules, lists every violation, and exits with 7 if there is one. For a "
      "range "
      "A..B it checks each commit and then the net change, so that small steps cannot add up past "
      "a "
      "rule. The name of a branch means main..BRANCH; with no argument, it checks all of main. A "
      "commit that cannot be read is never a pass.",
      {"commit check HEAD --max-deletes 100",
       "commit check HEAD --forbid-where 'new.price < old.price * 0.9'",
       "commit check HEAD~1..HEAD --require-actor --immutable Shop.opened --json",
       "commit check draft --forbid delete --format markdown"},
      {5, 6, 7}};
  auto& flags = command.state<CheckFlags>();
  CheckRequest& request = flags.request;
  command.option("target", "COMMIT", "A branch, a range A..B, or one commit", request.target);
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
                 [&](const std::string& name) { flags.format = name; });
  command.option("--max-rows", "N", "With markdown or html: the most violations to list",
                 flags.max_rows);

  command.action = [&] {
    if (run_check(context, flags) > 0) context.set_exit(ErrorKind::check_failed);
  };
}

}  // namespace omnigraph::cli
