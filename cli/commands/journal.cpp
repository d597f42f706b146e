#include "cli/commands/commands.hpp"
#include "lib/format/aligned_rows.hpp"
#include "lib/journal/document.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/time.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph::cli {
namespace {

void print_events(Context& context, const JournalRequest& request) {
  const Style style = context.style();
  AlignedRows table;
  const JournalEnd end = read_journal(context.graph(), request, [&](const JournalEvent& event) {
    table.add({std::to_string(event.seq), style.paint(Style::Ink::faint, readable_time(event.at)),
               printable(event.kind), printable(event.tool), printable(event.branch.value_or("-")),
               printable(event.actor.value_or("-")),
               style.paint(Style::Ink::commit,
                           printable(event.commit_id.value_or(event.witness.value_or("")))),
               event.commit_id ? style.summary(event.counts) : ""});
    table.write_if_long(context.out());
  });
  table.write(context.out());
  context.print("cursor: {}", end.cursor);
  if (end.gap) context.print("gap: true");
}

}  // namespace

void declare_journal_list(Command& command, Context& context) {
  command.notes = {
      "Lists the events of the journal, oldest first: every commit, cleanup, and branch created or "
      "deleted. Cleanup never trims it, so it says what happened where the feed has a gap.",
      {"journal list", "journal list --since 1 --live --json"},
      {3}};
  auto& request = command.state<JournalRequest>();
  auto& filter = command.state<Filter>();
  command.option("--since", "SEQ",
                 "Only the events after this one: pass the last cursor (default: 0)",
                 request.since);
  command.option("--limit", "N", "At most this many events", request.limit);
  command.flag("--live", "Leave out the commits that cleanup has reclaimed", request.live);
  principal_flag(command, filter.principal);

  command.action = [&] {
    request.visible = [&](const JournalEvent& event) { return filter.admits(event.actor); };
    if (context.json()) {
      write_journal(context.document(), context.graph(), request);
    } else {
      print_events(context, request);
    }
  };
}

void declare_journal_verify(Command& command, Context& context) {
  command.notes = {
      "Checks the file's structure, the journal's hash chain, each commit against its event, and "
      "the indexes against the changes. Of a reclaimed commit it checks the chain and the cause "
      "only. Save the head that it prints: as an anchor, that catches a history which was cut off "
      "or rewritten whole.",
      {"journal verify"},
      {7}};
  auto& anchor = command.state<std::optional<std::string>>();
  command.option("--anchor", "SEQ:HASH", "A head saved earlier, which must still be in the chain",
                 anchor);

  command.action = [&] {
    const Verdict verdict = verify_journal(context.graph(), anchor);
    if (verdict.problem) {
      context.tell("error: " + *verdict.problem);
      context.tell(verdict.only_checksums ? "hint: run 'omnigraph optimize' to renew the checksums"
                                          : "hint: restore the store from a backup");
      context.set_exit(ErrorKind::check_failed);
    }
    if (context.json()) {
      JsonOut& json = context.document().field("ok", !verdict.problem);
      json.field("events", verdict.events).field("head", verdict.head);
      json.field_if("error", verdict.problem);
    } else if (!verdict.problem) {
      context.print("ok: " + counted(verdict.events, "event"));
      context.print("head: " + verdict.head);
    }
  };
}

}  // namespace omnigraph::cli
