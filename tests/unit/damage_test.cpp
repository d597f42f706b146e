#include <doctest/doctest.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <random>

#include "tests/unit/work.hpp"

namespace omnigraph::test {
namespace {

constexpr std::size_t page_size = 16'384;

// Rows in every table, and more than one page of the large ones.
void fill_every_table(Graph& graph) {
  const auto node = [](int value) {
    return [value](int n) {
      return fmt::format(R"({{"type":"N","data":{{"k":"n{}","u":{},"v":{}}}}})", n, n,
                         n % 7 == 0 ? value : 0);
    };
  };
  load_lines(graph, 0, 900, node(1));
  load_lines(graph, 300, 1200, node(2), LoadMode::overwrite);
  cleanup(graph, {.keep = 0, .confirm = true});
  load_lines(graph, 0, 100, [](int n) {
    return fmt::format(R"({{"edge":"E","id":"e{0}","from":"n300","to":"n{0}"}})", 300 + n);
  });
  create_tag(graph, "v1");
  create_branch(graph, "side");
  mutate_on(graph, "side", R"(delete N where k = "n302")");
  load_lines(graph, 300, 1200, node(3), LoadMode::overwrite);
  merge_into(graph, "main", "side");
}

/// What the commands that hand out data answer; nothing for one that fails.
std::vector<std::optional<std::string>> answers_of(const Path& path, const Path& copy) {
  const auto printed = [](Graph& graph,
                          const std::function<void(Graph&, ChangeSink&, Output&)>& read) {
    std::string text;
    Output out{text};
    const auto writer = make_writer(out, {.format = Format::jsonl, .many_blocks = true});
    read(graph, *writer, out);
    out.flush();
    return text;
  };
  const std::vector<std::function<void(Graph&, ChangeSink&, Output&)>> commands{
      [](Graph& graph, ChangeSink& sink, Output&) { export_graph(graph, {.at = "v1"}, sink); },
      [](Graph& graph, ChangeSink&, Output& out) {
        out << LocalSource{graph}.write_snapshot({.branch = "side"}, out).resume_cursor;
      },
      [](Graph& graph, ChangeSink& sink, Output& out) {
        out << LocalSource{graph}
                   .poll({.start = Start::parse("after:HEAD~3")}, sink)
                   .cursor.value_or("");
      },
      [](Graph& graph, ChangeSink& sink, Output&) { diff(graph, {"side", "main"}, sink); },
      [&](Graph& graph, ChangeSink&, Output& out) {
        backup(graph, copy);
        // All but the header's counters, which a copy has of its own.
        out << read_file(copy, "bytes").substr(100);
      }};
  std::vector<std::optional<std::string>> answers;
  for (const auto& command : commands) {
    failure_of([&, &answer = answers.emplace_back()] {
      Graph graph{path};
      answer = printed(graph, command);
    });
  }
  return answers;
}

// For each table and index, the offsets of its bytes that are not zero: most of a page is unused.
std::map<std::string, std::vector<std::size_t>> bytes_by_table(Graph& graph,
                                                               const std::string& file) {
  std::map<std::string, std::vector<std::size_t>> tables;
  for (auto pages = graph.store().db().prepare("SELECT name, pageno FROM dbstat"); pages.step();) {
    const std::size_t end = pages.as<std::size_t>(1) * page_size;
    for (std::size_t at = end - page_size; at < end; ++at) {
      if (file[at] != 0) tables[pages.text(0)].push_back(at);
    }
  }
  return tables;
}

void flip_bits(const Path& path, int flips) {
  const Path copy = path.parent_path() / "copy.omni";
  const std::string whole = read_file(path, "bytes");
  const auto tables = [&] {
    Graph graph{path};
    return bytes_by_table(graph, whole);
  }();
  REQUIRE(tables.size() >= 17);
  const auto right = answers_of(path, copy);
  REQUIRE(std::ranges::all_of(right, [](const auto& answer) { return answer.has_value(); }));

  std::mt19937 chance{1};
  int refused_backups = 0;
  auto table = tables.begin();
  for (int flip = 0; flip < flips;
       ++flip, table = ++table == tables.end() ? tables.begin() : table) {
    const std::size_t at = table->second[chance() % table->second.size()];
    const auto set_byte = [&](int byte) {
      const auto value = static_cast<char>(byte);
      REQUIRE(::pwrite(File{path, O_WRONLY}.descriptor(), &value, 1, static_cast<off_t>(at)) == 1);
    };
    set_byte(whole[at] ^ (1 << (chance() % 8)));
    const auto answers = answers_of(path, copy);
    for (std::size_t command = 0; command < answers.size(); ++command) {
      INFO(table->first, ", byte ", at, ", command ", command);
      REQUIRE((!answers[command] || answers[command] == right[command]));
    }
    refused_backups += answers.back() ? 0 : 1;
    set_byte(whole[at]);
  }
  CHECK(refused_backups > flips * 9 / 10);
}

}  // namespace

TEST_CASE("of 1,000 flipped bits over every table, none gives a wrong answer" *
          doctest::test_suite("slow")) {
  const TempFolder folder;
  Graph::create(
      folder / "graph.omni",
      "node N { k: String @key  u: I64? @unique  v: I64? }  edge E: N -> N @card(0..500)");
  {
    Graph graph{folder / "graph.omni"};
    fill_every_table(graph);
    for (const char* table : {"tags", "holders", "live_sets", "degrees", "memos"})
      REQUIRE(rows_in(graph, table) > 0);
  }
  flip_bits(folder / "graph.omni", 1000);
}

}  // namespace omnigraph::test
