#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "omnigraph/change.hpp"
#include "omnigraph/commit.hpp"
#include "omnigraph/format.hpp"
#include "omnigraph/graph.hpp"
#include "omnigraph/schema.hpp"

/// Diffs, past states, blame, checks and the journal.
namespace omnigraph {

struct DiffRequest {
  std::string from;                 ///< A commit, or a whole range: `A..B` or `A...B`.
  std::optional<std::string> to;    ///< Absent after a range, and otherwise HEAD by default.
  std::string branch{main_branch};  ///< What HEAD means.
  Filter filter;
  Paging paging;                          ///< For `diff_page`.
  std::optional<std::string> page_token;  ///< Implies one page.
};

/// Sends the net changes between two retained commits as one block.
/// Throws if a schema boundary that the filter does not follow lies between them.
void diff(Graph& graph, const DiffRequest& request, ChangeSink& sink);

/// The same under the request's paging. Returns a token if one page was asked for and more remain.
/// A token keeps the two commits that its first page resolved.
std::optional<std::string> diff_page(Graph& graph, const DiffRequest& request, ChangeSink& sink);

/// The id of the commit that a merge of one branch into the other would start from.
[[nodiscard]] std::string merge_base(Graph& graph, const std::string& source,
                                     const std::string& target);

struct EntityRequest {
  std::string type;  ///< Any name that the type has had.
  std::string id;
  std::string branch{main_branch};
  std::optional<std::string> property;  ///< Only what changed this one, by any name it has had.
  std::optional<TypeNumber> only_type;  ///< Chooses among the types that answer to `type`.
  std::string at = "HEAD";              ///< The commit to look back from.
  bool only_that_property = false;      ///< A history's types have no property but `property`.
  bool warn_if_unknown = false;         ///< A history warns of an id that it finds no trace of.
};

/// Sends one block per retained change of an entity, newest first.
/// Returns false if cleanup has reclaimed some of its changes.
bool entity_history(Graph& graph, const EntityRequest& request, ChangeSink& sink);

struct BlameLine {
  std::string property;         ///< Or `@from` and `@to`.
  std::string value;            ///< Canonical JSON; empty for null.
  std::optional<Commit> cause;  ///< Absent if cleanup has reclaimed the evidence.
  ValueType type;
  std::size_t declared_at = 0;  ///< Sorts the lines as the schema declares them.
};

struct Blame {
  Kind kind = Kind::node;
  std::string type_name;
  std::vector<BlameLine> lines;
};

/// The commit that last set each value of an existing entity, looking through merges.
[[nodiscard]] Blame blame_entity(Graph& graph, const EntityRequest& request);

/// One entity of a type. It lasts for the call that receives it.
struct BlamedRow {
  const Type& type;
  std::string_view id;
  Image image;
  const Commit& cause;
};

/// Visits each entity of a type with the commit that last changed it, looking through merges.
/// It reads neither the request's id nor its property.
void blame_rows(Graph& graph, const EntityRequest& request,
                const std::function<void(const BlamedRow&)>& visit);

struct ExportRequest {
  std::string branch{main_branch};
  std::optional<std::string> at;  ///< A retained commit, in place of the branch's head.
  std::set<std::string> types;    ///< As they were called at that commit; empty for all.
  std::set<std::string> ids;      ///< Only the entities with these ids. Each must be some entity's.
  std::optional<std::string> where;  ///< An expression, by the names at that commit or before.
  std::optional<Kind> kind;
  /// `TYPE:ID`: only that node, the edges within `depth` steps of it, and their ends.
  std::optional<std::string> around;
  std::uint64_t depth = 1;
};

/// Sends entities as one block of inserts: edge types first, each kind by name, then by id.
void export_graph(Graph& graph, const ExportRequest& request, ChangeSink& sink);

/// Prints them as `options.format` says: `jsonl` for the lines that `load` reads, `dot`, or `csv`
/// or `rows` for a flat table, which needs a request for exactly one type.
void write_export(Graph& graph, const ExportRequest& request, Output& out,
                  const WriterOptions& options);

/// The type and id of the one entity at the head of `branch` that matches `where`, among the types
/// that `type` means. Throws if there is none, or lists several.
[[nodiscard]] std::pair<TypeNumber, std::string> only_match(Graph& graph, const std::string& branch,
                                                            const std::string& type,
                                                            const std::string& where);

struct Census {
  struct Entry {
    Kind kind;
    std::string type_name;
    std::uint64_t entities;
  };
  std::string branch;
  std::int64_t version = 0;
  std::vector<Entry> types;  ///< In export order.
};

/// Counts a branch's entities without reading them.
[[nodiscard]] Census take_census(Graph& graph, const std::string& branch);

/// The schema at a commit, where HEAD is the head of `branch`. Cleanup never takes one.
[[nodiscard]] std::shared_ptr<const Catalog> schema_at(Graph& graph,
                                                       std::string_view commit = "HEAD",
                                                       std::string_view branch = main_branch);

struct CheckRequest {
  /// `A..B`, one commit, or another branch than main, which means `main..BRANCH`. By default, all
  /// that is the branch's own.
  std::optional<std::string> target;
  std::string branch{main_branch};
  std::vector<std::string> forbid;     ///< Each `OP[:TYPE]`.
  std::vector<std::string> immutable;  ///< Each `TYPE.PROPERTY`.
  std::optional<std::uint64_t> max_changes;
  std::optional<std::uint64_t> max_deletes;
  bool require_actor = false;
  std::vector<std::string> allowed_actors;
  bool allow_schema_change = false;
  bool net_only = false;
  std::vector<std::string> forbid_where;  ///< Each `[TYPE:] EXPRESSION`.
};

struct RuleViolation {
  std::string rule;
  std::string commit_id;  ///< For the net change, that of the range's head.
  std::optional<std::string> type;
  std::optional<std::string> id;
  std::string detail;
};

/// What was checked. It is known before the first violation is.
struct CheckSubject {
  std::string head_id;
  std::uint64_t commits = 0;
};

using ViolationVisitor = std::function<void(const CheckSubject&, const RuleViolation&)>;

/// Holds each commit, oldest first, and then a range's net change to the rules.
/// Throws before reporting anything if there is no rule, or a commit cannot be read.
CheckSubject check_commits(Graph& graph, const CheckRequest& request,
                           const ViolationVisitor& report);

struct JournalRequest {
  std::uint64_t since = 0;
  std::optional<std::uint64_t> limit;
  bool live = false;  ///< Leaves out the mutations that cleanup has reclaimed.
  /// Empty shows every event. A revocation concerns every reader, so one that this hides is
  /// offered again without its actor. A merge or a revert without an actor is offered with that of
  /// the changes that it carries, which is "" if they have several.
  std::function<bool(const JournalEvent&)> visible;
  /// With `live`: once an event has been given, ends before the next that would be left out.
  bool stop_at_hole = false;
};

struct JournalEnd {
  std::uint64_t cursor = 0;  ///< The next `since`. It moves past hidden events too.
  bool gap = false;          ///< `live` left out an event that this reader would have seen.
};

/// Visits events oldest first. Throws if `since` is beyond the last one.
JournalEnd read_journal(Graph& graph, const JournalRequest& request,
                        const std::function<void(const JournalEvent&)>& visit);

struct Verdict {
  std::optional<std::string> problem;  ///< Names the first bad event or entity.
  bool only_checksums = false;         ///< The problem is one that `optimize` mends.
  std::uint64_t events = 0;
  std::string head;  ///< `SEQ:HASH` of the last good event.
};

/// Checks the file, the chain, each commit against its event, and the indexes against the log.
/// `anchor` is a head from an earlier verdict, which must still be in the chain.
[[nodiscard]] Verdict verify_journal(Graph& graph, const std::optional<std::string>& anchor = {});

}  // namespace omnigraph
