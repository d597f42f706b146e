// A query with a condition on an id, a commit, a position or a time costs what it returns.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "lib/sql/sql.hpp"
#include "tests/unit/work.hpp"

namespace omnigraph::test {
namespace {

struct IgnoredRows : GridWriter {
  void begin(const std::vector<std::string>& /*names*/) override {}
  void row(std::span<const GridCell> /*values*/) override {}
};

constexpr std::array narrow_queries{
    "SELECT * FROM N WHERE k = 'n7'",
    "SELECT * FROM N_history WHERE _id = 'n7'",
    "SELECT * FROM E WHERE _to = 'n7'",
    "SELECT * FROM changes WHERE id = 'n7'",
    "SELECT * FROM changes WHERE position BETWEEN 4 AND 6",
    "SELECT * FROM changes WHERE at >= (SELECT at FROM commits ORDER BY position DESC LIMIT 1)",
    "SELECT * FROM commits JOIN changes USING (commit_id) JOIN N_history h ON h._id = changes.id"
    " WHERE commits.position = 5"};

std::vector<std::int64_t> query_work_after(int commits) {
  TempGraph graph{"node N { k: String @key  v: I64? }  edge E: N -> N"};
  load_lines(*graph, 0, commits * 20,
             [](int n) { return fmt::format(R"({{"type":"N","data":{{"k":"n{}"}}}})", n); });
  load_lines(*graph, 0, commits * 20, [](int n) {
    return fmt::format(R"({{"edge":"E","id":"e{0}","from":"n0","to":"n{0}","data":{{}}}})", n);
  });
  for (int n = 0; n < commits; ++n)
    graph.mutate(fmt::format(R"(update N set {{ v: 1 }} where k = "n{}")", n));
  std::vector<std::int64_t> work;
  work.reserve(narrow_queries.size());
  for (const char* query : narrow_queries) {
    IgnoredRows sink;
    work.push_back(work_of(*graph, [&] { CHECK(run_sql(*graph, {query}, sink).rows > 0); }));
  }
  return work;
}

}  // namespace

TEST_CASE("a narrow query after ten times the history") {
  const auto early = query_work_after(130);
  const auto late = query_work_after(1300);
  for (std::size_t i = 0; i < early.size(); ++i) {
    CAPTURE(std::string{narrow_queries.at(i)});
    CHECK(late[i] < early[i] * 3 / 2);
  }
}

TEST_CASE("a query's limits on rows and time") {
  TempGraph graph;
  IgnoredRows sink;
  SqlRequest request{
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"};
  request.max_rows = 3;
  const SqlResult result = run_sql(*graph, request, sink);
  CHECK(result.rows == 3);
  CHECK(result.cut);
  request.max_rows.reset();
  request.time_limit = std::chrono::milliseconds{1};
  CHECK(failure_of([&] { run_sql(*graph, request, sink); }) == ErrorKind::over_limit);
}

}  // namespace omnigraph::test
