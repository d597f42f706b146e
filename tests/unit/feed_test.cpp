#include <doctest/doctest.h>
#include <fmt/format.h>

#include "lib/io/input.hpp"
#include "tests/unit/work.hpp"

namespace omnigraph::test {
namespace {

std::string insert(const std::string& sku, const std::string& note = "") {
  return fmt::format(R"(insert Part {{ sku: "{}", note: "{}" }} )", sku, note);
}

}  // namespace

TEST_CASE("a page token keeps the head that its poll began with") {
  TempGraph graph;
  graph.mutate(insert("a") + insert("b"));
  LocalSource source{*graph};
  Recorder pages;
  PollRequest request{.start = Start::parse("beginning"), .paging = {1, true}};
  const PollResult first = source.poll(request, pages);
  CHECK(!first.cursor);

  const std::string later = graph.mutate(insert("c"));
  request.start = {Start::From::page_token, first.next_page_token.value_or("")};
  request.paging.limit = 10;
  const PollResult second = source.poll(request, pages);
  CHECK(second.caught_up);
  REQUIRE(pages.blocks.size() == 2);
  CHECK(pages.blocks[1].changes.at(0).id == "b");

  request.start = Start::at_cursor(second.cursor.value_or(""));
  source.poll(request, pages);
  CHECK(pages.blocks.back().cause.value_or(Commit{}).id == later);
}

TEST_CASE("a cursor with any one character changed or missing is rejected") {
  TempGraph graph;
  LocalSource source{*graph};
  Recorder ignored;
  const std::string cursor = source.poll({}, ignored).cursor.value_or("");
  const auto failure_at = [&](const std::string& text) {
    return failure_of([&] { source.poll({.start = Start::at_cursor(text)}, ignored); });
  };
  CHECK(!failure_at(cursor));
  for (std::size_t at = 0; at < cursor.size(); ++at) {
    std::string changed = cursor;
    changed[at] = changed[at] == 'A' ? 'B' : 'A';
    CHECK(failure_at(changed) == ErrorKind::rejected_position);
    CHECK(failure_at(cursor.substr(0, at)) == ErrorKind::rejected_position);
  }
}

TEST_CASE("a baseline written through the library is an export, and its cursor goes on from it") {
  TempGraph graph;
  graph.mutate(insert("a"));
  LocalSource source{*graph};
  const Baseline baseline = install_baseline(source, {.out = graph.folder / "snapshot.jsonl"});
  CHECK(read_file(graph.folder / "snapshot.jsonl", "bytes") ==
        R"({"type":"Part","id":"a","data":{"note":"","sku":"a"}})"
        "\n");
  graph.mutate(insert("b"));
  Recorder feed;
  source.poll({.start = Start::at_cursor(baseline.resume_cursor)}, feed);
  REQUIRE(feed.blocks.size() == 1);
  CHECK(feed.blocks[0].changes.at(0).id == "b");
}

TEST_CASE("cost grows neither with history nor with the graph") {
  TempGraph graph{
      "node Part { sku: String @key  note: String? @unique }  edge Fits: Part -> Part @card(0..5)"};
  int made = 0;
  const auto grow_to = [&](int commits) {
    while (made < commits) {
      const std::string sku = fmt::format("p{:05}", ++made);
      graph.mutate(insert(sku, sku) +
                   fmt::format(R"(insert Fits {{ from: "{0}", to: "{0}" }})", sku));
    }
  };
  const auto work = [&] {
    Recorder out;
    LocalSource source{*graph};
    const Start head = Start::at_cursor(source.poll({}, out).cursor.value_or(""));
    const std::string branch = fmt::format("b{}", made);
    MutateRequest edit;
    edit.branch = branch;
    edit.source =
        fmt::format(R"(update Part set {{ note: "{}" }} where sku = "p{:05}")", branch, made / 2);
    MergeRequest merge;
    merge.source = branch;
    return std::vector{
        work_of(*graph, [&] { source.poll({.start = head}, out); }),
        work_of(*graph, [&] { entity_history(*graph, {"Part", "p00007"}, out); }),
        work_of(*graph, [&] { source.commit_changes({"HEAD~3"}, out); }),
        work_of(*graph, [&] { diff(*graph, {"HEAD~3"}, out); }),
        work_of(*graph, [&] { create_branch(*graph, branch); }),
        work_of(*graph, [&] { mutate(*graph, edit); }),
        work_of(
            *graph,
            [&] { graph.mutate(fmt::format(R"(delete Part where sku = "p{:05}")", made / 3)); }),
        work_of(*graph, [&] { merge_branch(*graph, merge); })};
  };
  grow_to(60);
  const std::vector<std::int64_t> early = work();
  grow_to(1500);
  const std::vector<std::int64_t> late = work();
  for (std::size_t job = 0; job < early.size(); ++job) {
    CAPTURE(job);
    CHECK(early[job] > 0);
    CHECK(late[job] < early[job] * 3 / 2);
  }
}

}  // namespace omnigraph::test
