#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/format/writer.hpp"
#include "lib/state/graph.hpp"
#include "lib/value/change.hpp"

namespace omnigraph {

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

}  // namespace omnigraph
