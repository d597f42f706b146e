#pragma once

#include <malloc.h>
#include <sqlite3.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

#include "store/store.hpp"
#include "tests/support/temp_graph.hpp"

/// Measures of work that no clock disturbs.
namespace omnigraph::test {

/// Steps of SQLite's virtual machine. Each chunk of the log and each row of an index takes some.
template <class Action>
std::int64_t work_of(Graph& graph, Action action) {
  sqlite3* db = graph.store().db().handle();
  const auto steps_since_reset = [&] {
    std::int64_t steps = 0;
    for (sqlite3_stmt* statement = nullptr;
         (statement = sqlite3_next_stmt(db, statement)) != nullptr;) {
      steps += sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, 1);
    }
    return steps;
  };
  steps_since_reset();
  action();
  return steps_since_reset();
}

/// The bytes that this process hands to the system for writing.
template <class Action>
std::int64_t bytes_written_by(Action action) {
  const auto so_far = [] {
    std::ifstream counts{"/proc/self/io"};
    std::int64_t value = 0;
    for (std::string name; counts >> name >> value && name != "wchar:";) {
    }
    return value;
  };
  const std::int64_t before = so_far();
  action();
  return so_far() - before;
}

/// How far the heap grows at most, as seen at each SQL statement. It leaves out SQLite's own
/// memory, which has a fixed bound, and it sees nothing of a sanitizer's heap.
template <class Action>
std::int64_t memory_of(Graph& graph, Action action) {
  static constexpr auto in_use = [] {
    const auto heap = mallinfo2();
    return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd) -
           static_cast<std::int64_t>(sqlite3_memory_used());
  };
  const std::int64_t before = in_use();
  std::int64_t peak = before;
  const auto sample = [](unsigned, void* most, void*, void*) {
    *static_cast<std::int64_t*>(most) = std::max(*static_cast<std::int64_t*>(most), in_use());
    return 0;
  };
  sqlite3* db = graph.store().db().handle();
  sqlite3_trace_v2(db, SQLITE_TRACE_STMT, sample, &peak);
  action();
  sqlite3_trace_v2(db, 0, nullptr, nullptr);
  return peak - before;
}

inline std::string lines_of(Graph& graph) {
  std::string text;
  Output out{text};
  ExportLines lines{out};
  export_graph(graph, {}, lines);
  out.flush();
  return text;
}

inline std::int64_t rows_in(Graph& graph, const std::string& table) {
  return graph.store().db().integer("SELECT count(*) FROM " + table);
}

/// Loads `line(n)` for each n from `first` up to `end`, and returns the commit.
template <class Line>
Commit load_lines(Graph& graph, int first, int end, Line line, LoadMode mode = LoadMode::merge,
                  const std::string& branch = "main") {
  std::string text;
  for (int n = first; n < end; ++n) text += line(n) + "\n";
  LoadRequest request;
  request.mode = mode;
  request.branch = branch;
  return load(graph, file_with(text), request).commit.value_or(Commit{});
}

inline MutateResult mutate_on(Graph& graph, const std::string& branch, std::string statements) {
  MutateRequest request;
  request.branch = branch;
  request.source = std::move(statements);
  return mutate(graph, request);
}

inline MergeResult merge_into(Graph& graph, const std::string& target, std::string source) {
  MergeRequest request;
  request.branch = target;
  request.source = std::move(source);
  return merge_branch(graph, request);
}

inline SchemaResult apply_source(Graph& graph, std::string source) {
  SchemaRequest request;
  request.source = std::move(source);
  return apply_schema(graph, request);
}

}  // namespace omnigraph::test
