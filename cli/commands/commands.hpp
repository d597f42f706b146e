#pragma once

#include "cli/command.hpp"
#include "cli/context.hpp"
#include "cli/flags.hpp"

/// Each declares one command's help, flags and action, in the file of its name or its group's.
namespace omnigraph::cli {

using Declaration = void(Command& command, Context& context);

Declaration declare_backup;
Declaration declare_blame;
Declaration declare_branch_create;
Declaration declare_branch_delete;
Declaration declare_branch_diff;
Declaration declare_branch_list;
Declaration declare_branch_merge;
Declaration declare_branch_merge_base;
Declaration declare_changes_baseline;
Declaration declare_changes_consume;
Declaration declare_changes_forget;
Declaration declare_changes_poll;
Declaration declare_changes_status;
Declaration declare_cleanup;
Declaration declare_commit_changes;
Declaration declare_commit_check;
Declaration declare_commit_list;
Declaration declare_commit_revert;
Declaration declare_commit_show;
Declaration declare_diff;
Declaration declare_export;
Declaration declare_history;
Declaration declare_import;
Declaration declare_init;
Declaration declare_journal_list;
Declaration declare_journal_verify;
Declaration declare_load;
Declaration declare_log;
Declaration declare_mutate;
Declaration declare_optimize;
Declaration declare_rewrite;
Declaration declare_schema_apply;
Declaration declare_schema_plan;
Declaration declare_schema_show;
Declaration declare_serve;
Declaration declare_show;
Declaration declare_snapshot;
Declaration declare_sql;
Declaration declare_tag_create;
Declaration declare_tag_delete;
Declaration declare_tag_list;
Declaration declare_ui;
Declaration declare_version;

}  // namespace omnigraph::cli
