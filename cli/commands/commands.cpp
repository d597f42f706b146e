#include "cli/commands/commands.hpp"

namespace omnigraph::cli {

const std::vector<CommandEntry>& command_table() {
  static const std::vector<CommandEntry> table{
      {"changes", "Follow the feed"},
      {"changes poll", "Read the feed of commits from a cursor", declare_changes_poll},
      {"changes baseline", "Install a snapshot durably, and print its cursor",
       declare_changes_baseline},
      {"changes consume", "Deliver the feed to a handler, a folder or a replica",
       declare_changes_consume},
      {"changes status", "Show how far consumers are behind", declare_changes_status},
      {"commit", "Inspect, check and undo commits"},
      {"commit changes", "Show what one commit changed", declare_commit_changes},
      {"commit list", "List commits, newest first", declare_commit_list},
      {"commit show", "Show one commit's record", declare_commit_show},
      {"commit check", "Hold commits to rules, for CI", declare_commit_check},
      {"commit revert", "Undo a commit in a new one", declare_commit_revert},
      {"diff", "Show the net changes between two commits", declare_diff},
      {"log", "List commits, a line each", declare_log},
      {"history", "Show the changes of one entity", declare_history},
      {"import", "Make CSV or JSON files the content of their types, as one commit",
       declare_import},
      {"init", "Create a store from a schema", declare_init},
      {"load", "Load JSON Lines as one commit", declare_load},
      {"mutate", "Insert, update and delete by a query", declare_mutate, "change"},
      {"export", "Print the graph as JSON Lines", declare_export},
      {"snapshot", "Count a branch's entities", declare_snapshot},
      {"branch", "Work with branches"},
      {"branch create", "Create a branch", declare_branch_create},
      {"branch list", "List the branches", declare_branch_list},
      {"branch delete", "Delete a branch", declare_branch_delete},
      {"branch merge", "Merge one branch into another", declare_branch_merge},
      {"branch diff", "Show what merging a branch would bring", declare_branch_diff},
      {"branch merge-base", "Show the commit that a merge would start from",
       declare_branch_merge_base},
      {"tag", "Give commits lasting names"},
      {"tag create", "Name a commit, and keep its graph readable", declare_tag_create},
      {"tag list", "List the tags", declare_tag_list},
      {"tag delete", "Delete a tag", declare_tag_delete},
      {"schema", "Show and change the schema"},
      {"schema show", "Print the schema", declare_schema_show, "get"},
      {"schema plan", "List the steps to a new schema", declare_schema_plan},
      {"schema apply", "Change the schema", declare_schema_apply},
      {"journal", "Read and verify the journal"},
      {"journal list", "List the journal's events", declare_journal_list},
      {"journal verify", "Check the store against its journal", declare_journal_verify},
      {"cleanup", "Reclaim old changes", declare_cleanup},
      {"optimize", "Shrink the store's file", declare_optimize},
      {"backup", "Install a consistent copy of the store", declare_backup},
      {"serve", "Offer the feed over HTTP", declare_serve},
      {"version", "Show the release and the store format", declare_version},
  };
  return table;
}

}  // namespace omnigraph::cli
