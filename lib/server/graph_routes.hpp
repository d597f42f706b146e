#pragma once

#include "lib/server/graph_call.hpp"

/// The routes under `/graphs/{id}`. openapi.json describes each.
namespace omnigraph {

// feed_routes.cpp
Reply get_changes(GraphCall& on);
Reply get_commit_changes(GraphCall& on);
Reply post_baseline(GraphCall& on);

// diff_routes.cpp
Reply get_diff(GraphCall& on);
Reply get_branch_diff(GraphCall& on);
Reply get_merge_base(GraphCall& on);

// record_routes.cpp
Reply get_commits(GraphCall& on);
Reply get_commit(GraphCall& on);
Reply get_branches(GraphCall& on);
Reply get_schema(GraphCall& on);
Reply get_catalog(GraphCall& on);
Reply get_events(GraphCall& on);
Reply get_live_events(GraphCall& on);

}  // namespace omnigraph
