#include "cli/commands/commands.hpp"

namespace omnigraph::cli {
namespace {

void declare_program(Command& program, Context& context) {
  program.notes = {
      "Keeps a graph of nodes and edges with its whole history in one SQLite file, and tells "
      "exactly what changed: in one commit, since a cursor, or as a snapshot from which the feed "
      "goes on.",
      {"init --schema schema.pg new.omni",
       "load --data week-1.jsonl --mode overwrite --store new.omni",
       "commit changes HEAD --store new.omni",
       "changes poll --start beginning --json --store new.omni",
       "changes baseline --out snapshot.jsonl --store new.omni"}};
  context.declare_global_flags(program);
}

}  // namespace

const std::vector<CommandEntry>& command_table() {
  using enum Role;
  static const std::vector<CommandEntry> table{
      {"", "A versioned graph in one SQLite file, with an exact change feed", declare_program},
      {"changes", "Follow the feed"},
      {"changes poll", "Read the feed of commits from a cursor", declare_changes_poll, report},
      {"changes baseline", "Install a snapshot durably, and print its cursor",
       declare_changes_baseline, reader},
      {"changes consume", "Deliver the feed to a handler, a folder or a replica",
       declare_changes_consume, reader},
      {"changes status", "Show how far consumers are behind", declare_changes_status, report},
      {"changes forget", "Stop keeping history for a consumer", declare_changes_forget},
      {"commit", "Inspect, check and undo commits"},
      {"commit changes", "Show what one commit changed", declare_commit_changes, report},
      {"commit list", "List commits, newest first", declare_commit_list, report},
      {"commit show", "Show one commit's record", declare_commit_show, report},
      {"commit check", "Hold commits to rules, for CI", declare_commit_check, report},
      {"commit revert", "Undo a commit in a new one", declare_commit_revert},
      {"diff", "Show the net changes between two commits or two files", declare_diff, report},
      {"log", "List commits, a line each", declare_log, report},
      {"show", "Show a commit and what it changed", declare_show, report},
      {"blame", "Show which commit set each value of an entity", declare_blame, report},
      {"sql", "Ask the store and its history in SQL", declare_sql, report},
      {"ui", "Browse the history in a browser", declare_ui, reader},
      {"history", "Show the changes of one entity", declare_history, report},
      {"import", "Make files the content of their types, as one commit", declare_import},
      {"init", "Create a store from a schema", declare_init},
      {"load", "Load JSON Lines as one commit", declare_load},
      {"mutate", "Insert, update and delete by a query", declare_mutate, writer, "change"},
      {"export", "Print the graph as JSON Lines", declare_export, reader},
      {"snapshot", "Count a branch's entities", declare_snapshot, report},
      {"branch", "Work with branches"},
      {"branch create", "Create a branch", declare_branch_create},
      {"branch list", "List the branches", declare_branch_list, report},
      {"branch delete", "Delete a branch", declare_branch_delete},
      {"branch merge", "Merge one branch into another", declare_branch_merge},
      {"branch diff", "Show what merging a branch would bring", declare_branch_diff, report},
      {"branch merge-base", "Show the commit that a merge would start from",
       declare_branch_merge_base, report},
      {"tag", "Give commits lasting names"},
      {"tag create", "Name a commit, and keep its graph readable", declare_tag_create},
      {"tag list", "List the tags", declare_tag_list, report},
      {"tag delete", "Delete a tag", declare_tag_delete},
      {"schema", "Show and change the schema"},
      {"schema show", "Print the schema", declare_schema_show, report, "get"},
      {"schema plan", "List the steps to a new schema", declare_schema_plan, report},
      {"schema apply", "Change the schema", declare_schema_apply},
      {"journal", "Read and verify the journal"},
      {"journal list", "List the journal's events", declare_journal_list, report},
      {"journal verify", "Check the store against its journal", declare_journal_verify, reader},
      {"rewrite", "Mend history: a key, a type, a bad commit, a person to forget", declare_rewrite},
      {"cleanup", "Reclaim old changes", declare_cleanup},
      {"optimize", "Shrink the store's file", declare_optimize},
      {"backup", "Install a consistent copy of the store", declare_backup, reader},
      {"serve", "Offer the feed over HTTP", declare_serve, reader},
      {"version", "Show the release and the store format", declare_version},
  };
  return table;
}

}  // namespace omnigraph::cli
