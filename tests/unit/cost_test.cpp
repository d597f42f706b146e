// A job costs what it does, and not what came before it. Each case counts the work of one job
// after a short history and after a long one.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>

#include "lib/io/input.hpp"
#include "lib/state/state.hpp"
#include "tests/unit/work.hpp"

namespace omnigraph::test {
namespace {

constexpr const char* ranked = "node N { k: String @key  v: I64?  rank: I64? @unique }";

std::string node_line(int n, int value) {
  return fmt::format(R"({{"type":"N","data":{{"k":"n{:06}","v":{}}}}})", n, value);
}

std::string edge_line(int id, int from, int to, int weight = 0) {
  return fmt::format(
      R"({{"edge":"E","id":"e{:06}","from":"n{:06}","to":"n{:06}","data":{{"w":{}}}}})", id, from,
      to, weight);
}

std::string with_edges(std::string_view card) {
  return fmt::format("node N {{ k: String @key  v: I64? }}  edge E: N -> N {} {{ w: I64? }}", card);
}

void load_nodes(Graph& graph, int count, int value = 0) {
  load_lines(graph, 0, count, [&](int n) { return node_line(n, value); });
}

std::string set_value(int n, int value) {
  return fmt::format(R"(update N set {{ v: {} }} where k = "n{:06}")", value, n);
}

}  // namespace

TEST_CASE("a merge, a diff and a check after branches have merged each other for many rounds") {
  const auto work_after = [](int rounds) {
    TempGraph graph{ranked};
    load_nodes(*graph, 600);
    create_branch(*graph, "side");
    for (int round = 1; round <= rounds; ++round) {
      const auto line = [&](int n) { return node_line(n, round); };
      load_lines(*graph, 0, 300, line);
      load_lines(*graph, 300, 600, line, LoadMode::merge, "side");
      merge_into(*graph, "main", "side");
      merge_into(*graph, "side", "main");
    }
    mutate_on(*graph, "side", set_value(1, -1));
    Recorder out;
    const std::int64_t diffing = work_of(*graph, [&] { diff(*graph, {"main...side"}, out); });
    CHECK(out.blocks.at(0).changes.size() == 1);
    const std::int64_t checking = work_of(*graph, [&] {
      check_commits(*graph, {.branch = "side", .max_deletes = 0, .net_only = true}, {});
    });
    return std::array{diffing, checking,
                      work_of(*graph, [&] { merge_into(*graph, "main", "side"); })};
  };
  const auto early = work_after(2);
  const auto late = work_after(20);
  for (std::size_t job = 0; job < early.size(); ++job) CHECK(late.at(job) < early.at(job) * 5 / 4);
}

TEST_CASE("a daily reload that reshuffles a unique rank") {
  TempGraph graph{ranked};
  std::vector<std::int64_t> days;
  for (int day = 1; day <= 40; ++day) {
    days.push_back(work_of(*graph, [&] {
      load_lines(
          *graph, 0, 200,
          [&](int n) {
            return fmt::format(R"({{"type":"N","data":{{"k":"n{}","rank":{}}}}})", n,
                               (n + day * 7) % 200);
          },
          LoadMode::overwrite);
    }));
  }
  CHECK(days[39] < days[3] * 5 / 4);
}

TEST_CASE("edges that churn under a cardinality") {
  TempGraph graph{with_edges("@card(0..3)")};
  load_nodes(*graph, 100);
  std::vector<std::int64_t> days;
  days.reserve(40);
  for (int day = 0; day < 40; ++day) {
    days.push_back(work_of(*graph, [&] {
      load_lines(
          *graph, 0, 200, [&](int n) { return edge_line(day * 200 + n, n % 100, (n + day) % 100); },
          LoadMode::overwrite);
    }));
  }
  CHECK(days[39] < days[3] * 5 / 4);
}

TEST_CASE("updating a hub's edges adds nothing to the index") {
  TempGraph graph{with_edges("")};
  load_nodes(*graph, 100);
  for (int round = 0; round < 10; ++round)
    load_lines(*graph, 0, 100, [&](int n) { return edge_line(n, 0, n, round); });
  CHECK(rows_in(*graph, "holders") + rows_in(*graph, "lookups") == 200);
}

TEST_CASE("one more edge on a hub under a cardinality, also once it is emptied") {
  for (const char* card : {"@card(0..100000)", "@card(1..)"}) {
    CAPTURE(card);
    const auto work_with = [&](int edges) {
      TempGraph graph{with_edges(card)};
      load_nodes(*graph, 2);
      load_lines(*graph, 0, edges, [](int n) { return edge_line(n, 0, 1); });
      const auto add = [&](int id) {
        return work_of(*graph, [&] {
          load_lines(*graph, id, id + 1, [](int n) { return edge_line(n, 0, 0); });
        });
      };
      const std::int64_t full = add(edges);
      CHECK(mutate_on(*graph, "main", R"(delete E where to = "n000001")").affected_edges == edges);
      return std::pair{full, add(edges + 1)};
    };
    const auto small = work_with(100);
    const auto large = work_with(3000);
    CHECK(large.first < small.first * 5 / 4);
    CHECK(large.second < small.second * 5 / 4);
  }
}

TEST_CASE("a saved count of edges still finds the one too many") {
  TempGraph graph{with_edges("@card(0..100)")};
  load_nodes(*graph, 2);
  const auto add = [&](int first, int end) {
    return failure_of(
        [&] { load_lines(*graph, first, end, [](int n) { return edge_line(n, 0, 1); }); });
  };
  CHECK(!add(0, 99));
  CHECK(add(99, 101) == ErrorKind::bad_request);
  CHECK(!add(99, 100));
  CHECK(add(100, 101) == ErrorKind::bad_request);
  graph.mutate(R"(delete E where @id = "e000005")");
  CHECK(!add(100, 101));
  CHECK(rows_in(*graph, "degrees") == 1);
}

TEST_CASE("the history of an entity that came through many merges") {
  TempGraph graph{ranked};
  load_nodes(*graph, 1);
  create_branch(*graph, "side");
  int merges = 0;
  const auto work_after = [&](int wanted) {
    for (; merges < wanted; merge_into(*graph, "main", "side"))
      mutate_on(*graph, "side", set_value(0, ++merges));
    Recorder out;
    const std::int64_t work =
        work_of(*graph, [&] { entity_history(*graph, {"N", "n000000"}, out); });
    CHECK(out.blocks.front().origin.value_or(Commit{}).branch == "side");
    return work;
  };
  const std::int64_t early = work_after(20);
  CHECK(work_after(200) < early * 12);
}

TEST_CASE("blame walks a history once, however many properties there are") {
  const auto work_with = [](int properties) {
    std::string schema = "node N { k: String @key  v: I64? ";
    for (int n = 0; n < properties; ++n) schema += fmt::format("p{}: I64? ", n);
    TempGraph graph{schema + "}"};
    load_nodes(*graph, 1);
    for (int value = 1; value <= 50; ++value) graph.mutate(set_value(0, value));
    return work_of(*graph, [&] {
      CHECK(blame_entity(*graph, {"N", "n000000"}).lines.size() == properties + 2);
    });
  };
  CHECK(work_with(200) < work_with(2) * 5 / 4);
}

TEST_CASE("blame of an entity with many updates") {
  TempGraph graph{ranked};
  load_nodes(*graph, 1);
  int updates = 0;
  const auto work_after = [&](int wanted) {
    while (updates < wanted) graph.mutate(set_value(0, ++updates));
    return std::pair{
        work_of(*graph, [&] { CHECK(blame_entity(*graph, {"N", "n000000"}).lines.size() == 3); }),
        work_of(*graph, [&] {
          CHECK(blame_entity(*graph, {"N", "n000000", "main", "v"}).lines.size() == 1);
        })};
  };
  const auto early = work_after(20);
  const auto late = work_after(200);
  CHECK(late.first < early.first * 10);
  CHECK(late.second < early.second * 5 / 4);
}

TEST_CASE("a cleanup of large entities holds only a few at a time") {
  constexpr std::size_t entities = 40;
  constexpr std::size_t bytes_each = 1 << 20;
  TempGraph graph{"node N { k: String @key  v: I64?  text: String }"};
  std::mt19937 chance{1};
  std::string text(bytes_each, ' ');
  for (char& letter : text) letter = static_cast<char>('a' + chance() % 26);
  load_lines(*graph, 0, entities, [&](int n) {
    return fmt::format(R"({{"type":"N","data":{{"k":"n{}","text":"{}"}}}})", n, text);
  });
  graph.mutate(R"(update N set { v: 1 } where k != "")");
  graph.reopen();
  const std::int64_t memory = memory_of(*graph, [&] {
    CHECK(cleanup(*graph, {.keep = 0, .confirm = true}).bytes > 2 * entities * bytes_each);
  });
  CHECK(memory < std::int64_t{entities * bytes_each / 2});
}

TEST_CASE("a cleanup after one entity of a large load has changed") {
  TempGraph graph{ranked};
  load_lines(*graph, 0, 100'000, [](int n) { return node_line(n, n * 7919); });
  graph.mutate(set_value(50'000, -1));
  const std::int64_t written =
      bytes_written_by([&] { CHECK(cleanup(*graph, {.keep = 0, .confirm = true}).commits == 2); });
  // A few pages of each table that it touches.
  CHECK(written > 0);
  CHECK(written < 16 * 16'384);
  CHECK((*graph).store().db().integer("SELECT sum(length(changes)) FROM log") > 2 * written);
}

TEST_CASE("a cleanup with many nested branches") {
  const auto work_with = [](int branches) {
    TempGraph graph{ranked};
    load_nodes(*graph, 1);
    std::string base = "main";
    for (int n = 1; n <= branches; ++n) {
      const std::string name = fmt::format("b{}", n);
      create_branch(*graph, name, std::exchange(base, name));
      mutate_on(*graph, name, set_value(0, n));
    }
    return work_of(*graph, [&] { cleanup(*graph, {.keep = 0, .confirm = true}); });
  };
  CHECK(work_with(100) < work_with(10) * 12);
}

TEST_CASE("a rolling window, with entities that never leave it") {
  TempGraph graph{ranked};
  std::vector<std::int64_t> nights;
  nights.reserve(100);
  for (int night = 0; night < 100; ++night) {
    nights.push_back(work_of(*graph, [&] {
      load_lines(
          *graph, 0, 1000, [&](int n) { return node_line(n < 10 ? n : n + night * 200, 0); },
          LoadMode::overwrite);
    }));
  }
  CHECK(nights[99] < nights[1] * 5 / 4);
  store::Database& db = (*graph).store().db();
  CHECK(db.integer("SELECT sum(length(positions)) FROM live_sets") * 10 <
        db.integer("SELECT sum(length(changes)) FROM log"));

  // They only save time.
  const std::string with_live_sets = lines_of(*graph);
  {
    Writing tx{*graph};
    tx.db().run("DELETE FROM live_sets");
    tx.commit();
  }
  CHECK(lines_of(*graph) == with_live_sets);
}

TEST_CASE("the graph as it was a hundred commits ago") {
  for (const int new_each_night : {0, 20}) {
    CAPTURE(new_each_night);
    TempGraph graph{ranked};
    int nights = 0;
    const auto work_after = [&](int wanted) {
      for (; nights < wanted; ++nights) {
        const int first = nights * new_each_night;
        load_lines(
            *graph, first, first + 200, [&](int n) { return node_line(n, (nights + n) / 10); },
            LoadMode::overwrite);
      }
      Recorder out;
      const std::int64_t work =
          work_of(*graph, [&] { export_graph(*graph, {.at = "HEAD~100"}, out); });
      CHECK(out.blocks.at(0).changes.size() == 200);
      return work;
    };
    const std::int64_t early = work_after(120);
    CHECK(work_after(360) < early * 5 / 4);
  }
}

TEST_CASE("verifying a store with many branches") {
  const auto work_with = [](int branches) {
    TempGraph graph{with_edges("")};
    load_nodes(*graph, 1000);
    load_lines(*graph, 0, 2000, [](int n) { return edge_line(n, n % 1000, n / 2); });
    for (int n = 0; n < branches; ++n) {
      const std::string name = fmt::format("b{}", n);
      create_branch(*graph, name);
      mutate_on(*graph, n % 2 == 0 ? name : "main", set_value(n, -1));
    }
    return work_of(*graph, [&] { CHECK(!verify_journal(*graph).problem); });
  };
  CHECK(work_with(50) < work_with(1) * 2);
}

TEST_CASE("a page of a large graph with many small commits") {
  TempGraph graph{ranked};
  load_nodes(*graph, 5000);
  int commits = 0;
  const auto work_after = [&](int wanted) {
    for (; commits < wanted; ++commits) graph.mutate(set_value(commits * 7, -1));
    Reading tx{*graph};
    State state{tx, tx.commit_at(tx.last_seq())};
    return work_of(*graph, [&] {
      int next = 4000;
      state.browse(*state.catalog().change_order()[0], "n004000", [&](std::string_view id, Image) {
        CHECK(id == fmt::format("n{:06}", next));
        return ++next < 4100;
      });
      CHECK(next == 4100);
    });
  };
  const std::int64_t early = work_after(10);
  CHECK(work_after(100) < early * 5 / 4);
}

TEST_CASE("adding, renaming and dropping a property, and asking for one id") {
  const auto work_with = [](int entities) {
    TempGraph graph{ranked};
    load_nodes(*graph, entities);
    load_nodes(*graph, entities, 1);
    Recorder out;
    const Filter one{.ids = {"n000005"}};
    LocalSource source{*graph};
    std::vector work{
        work_of(*graph, [&] { source.commit_changes({.commit = "HEAD", .filter = one}, out); }),
        work_of(*graph, [&] { diff(*graph, {.from = "HEAD~2", .filter = one}, out); }),
        work_of(*graph, [&] { source.snapshot({.filter = one}, out); })};
    for (const auto& block : out.blocks) CHECK(block.changes.size() == 1);
    for (const char* members :
         {"v: I64?  w: I64?", R"(x: I64? @rename_from("v")  w: I64?)", "w: I64?", "w: String?"}) {
      work.push_back(work_of(*graph, [&] {
        apply_source(*graph,
                     fmt::format("node N {{ k: String @key  rank: I64? @unique  {} }}", members));
      }));
    }
    return work;
  };
  const auto small = work_with(10);
  const auto large = work_with(20'000);
  for (std::size_t job = 0; job < small.size(); ++job) {
    CAPTURE(job);
    CHECK(large[job] < small[job] * 5 / 4);
  }
}

TEST_CASE("after a cleanup the store holds what is readable, and nothing else") {
  TempGraph graph{"node N { k: String @key  v: I64? @unique }"};
  const auto line = [](int n) { return node_line(n, n); };
  for (int round = 1; round <= 3; ++round) {
    load_lines(*graph, round * 1000, round * 1000 + 500, line);
    load_lines(*graph, 0, 1, line, LoadMode::overwrite);
  }
  cleanup(*graph, {.keep = 0, .confirm = true});
  for (const char* table : {"versions", "signposts", "holders", "log"})
    CHECK(rows_in(*graph, table) == 1);
  optimize(*graph);
  graph.reopen();
  CHECK(read_file(graph.folder / "graph.omni", "bytes").find("n001007") == std::string::npos);
  Recorder out;
  CHECK(!entity_history(*graph, {"N", "n001007"}, out));
}

}  // namespace omnigraph::test
