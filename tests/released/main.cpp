// Works in the current directory, which must be empty. Exits 0 only if every expectation holds.

#include <iostream>

#include "client.hpp"

using namespace omnigraph;

namespace {
int checked = 0;
int failed = 0;
}  // namespace

void expect(bool holds, const char* condition, const char* file, int line) {
  ++checked;
  if (holds) return;
  ++failed;
  std::cerr << file << ':' << line << ": expected " << condition << '\n';
}

void create_market(const Path& path) {
  Graph::create(path, market_schema, "market.pg");
  Graph graph{path};
  install_file(resolve_destination("lines.jsonl"),
               R"({"type":"Shop","data":{"name":"bakery","rating":3}}
{"type":"Shop","data":{"name":"mill"}}
{"edge":"Supplies","id":"flour","from":"mill","to":"bakery","data":{"price":3.5}}
)");
  const LoadRequest request{{"main", "importer", "first", std::nullopt, nullptr, {}},
                            LoadMode::overwrite,
                            false,
                            std::nullopt,
                            DeleteLimit::parse("50%")};
  const LoadResult loaded = load(graph, open_input("lines.jsonl"), request);
  EXPECT(loaded.commit->counts == Counts{3, 0, 0} && !loaded.branch_created);
  EXPECT(loaded.types.at(1).kind == Kind::node && loaded.types[1].name == "Shop" &&
         loaded.types[1].lines == 2);
  run(graph, R"(update Shop set { rating: 4 } where name = "bakery")");
}

MutateResult run(Graph& graph, const std::string& statements, const std::string& branch) {
  return mutate(graph, {{branch, "editor"}, statements, "query", std::nullopt, "{}"});
}

std::optional<ErrorKind> failure_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.kind;
  }
  return std::nullopt;
}

std::string brief(const Recorder& recorder) {
  std::string text;
  for (const Recorder::RecordedBlock& block : recorder.blocks) {
    for (const Recorder::RecordedChange& change : block.changes)
      text.append(text.empty() ? "" : ", ")
          .append(name_of(change.op))
          .append(" ")
          .append(change.id);
  }
  return text;
}

int main() {
  use_graphs();
  use_feeds();
  use_parts();
  std::cout << checked << " checked, " << failed << " failed\n";
  return failed == 0 ? 0 : 1;
}
