#include <doctest/doctest.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <random>
#include <set>

#include "lib/io/input.hpp"
#include "lib/state/transaction.hpp"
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

/// What the commands that hand out data answer; nothing for one that fails. The answer of a backup
/// is its graph, and the bytes of `own_pages`.
std::vector<std::optional<std::string>> answers_of(const Path& path, const Path& copy,
                                                   const std::set<std::size_t>& own_pages) {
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
        out << LocalSource{graph}.write_snapshot_at({.branch = "side"}, "HEAD", out).resume_cursor;
      },
      [](Graph& graph, ChangeSink& sink, Output& out) {
        out << LocalSource{graph}
                   .poll({.start = Start::parse("after:HEAD~3")}, sink)
                   .cursor.value_or("");
      },
      [](Graph& graph, ChangeSink& sink, Output&) { diff(graph, {"side", "main"}, sink); },
      [&](Graph& graph, ChangeSink&, Output& out) {
        std::filesystem::remove(copy);
        backup(graph, copy);
        const std::string bytes = read_file(copy, "bytes");
        for (const std::size_t page : own_pages) out << bytes.substr(page * page_size, page_size);
        Graph copied{copy};
        out << lines_of(copied);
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
  auto pages = graph.store().db().prepare("SELECT name, pageno FROM dbstat");
  while (pages.step()) {
    const std::size_t end = pages.as<std::size_t>(1) * page_size;
    for (std::size_t at = end - page_size; at < end; ++at) {
      if (file[at] != 0) tables[pages.text(0)].push_back(at);
    }
  }
  return tables;
}

// Damage that does no harm is copied with the first page, and with the tables of other programs:
// those have no checksums. Which of them ANALYZE makes depends on how SQLite was built.
bool is_foreign(const std::string& table) {
  return table.starts_with("sqlite_stat") || table == "_litestream_seq";
}

void set_byte(const Path& path, std::size_t at, int byte) {
  const auto value = static_cast<char>(byte);
  REQUIRE(::pwrite(File{path, O_WRONLY}.descriptor(), &value, 1, static_cast<off_t>(at)) == 1);
}

void flip_bits(const Path& path, int flips) {
  const Path copy = path.parent_path() / "copy.omni";
  const std::string whole = read_file(path, "bytes");
  const auto tables = [&] {
    Graph graph{path};
    return bytes_by_table(graph, whole);
  }();
  REQUIRE(tables.size() >= 20);
  std::set<std::size_t> own_pages;
  for (std::size_t page = 1; page < whole.size() / page_size; ++page) own_pages.insert(page);
  for (const auto& [name, bytes] : tables) {
    if (!is_foreign(name)) continue;
    for (const std::size_t at : bytes) own_pages.erase(at / page_size);
  }
  const auto right = answers_of(path, copy, own_pages);
  REQUIRE(std::ranges::all_of(right, [](const auto& answer) { return answer.has_value(); }));

  std::mt19937 chance{1};
  int own_flips = 0;
  int refused_backups = 0;
  auto table = tables.begin();
  for (int flip = 0; flip < flips;
       ++flip, table = ++table == tables.end() ? tables.begin() : table) {
    const std::size_t at = table->second[chance() % table->second.size()];
    set_byte(path, at, whole[at] ^ (1 << (chance() % 8)));
    const auto answers = answers_of(path, copy, own_pages);
    for (std::size_t command = 0; command < answers.size(); ++command) {
      INFO(table->first, ", byte ", at, ", command ", command);
      REQUIRE((!answers[command] || answers[command] == right[command]));
    }
    if (!is_foreign(table->first)) {
      ++own_flips;
      refused_backups += answers.back() ? 0 : 1;
    }
    set_byte(path, at, whole[at]);
  }
  CHECK(refused_backups > own_flips * 9 / 10);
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
  flip_bits(folder / "graph.omni", 700);
  // From here on the first page does not match its checksum, and other checks must stand in.
  store::Database{folder / "graph.omni", store::Database::Access::read_write, "the store", {}}
      .execute("ANALYZE; CREATE TABLE _litestream_seq (id INTEGER PRIMARY KEY, seq INTEGER)");
  flip_bits(folder / "graph.omni", 300);
}

TEST_CASE("no flipped bit in the header of a store that another program has edited does harm" *
          doctest::test_suite("slow")) {
  TempGraph graph{"node N { k: String @key  v: I64? }"};
  for (const char* statement : {R"(insert N { k: "a" })", R"(insert N { k: "b" })",
                                R"(update N set { v: 1 } where k = "b")"}) {
    graph.mutate(statement);
  }
  const Path path = graph.folder / "copy.omni";
  backup(*graph, path);
  store::Database{path, store::Database::Access::read_write, "the store", {}}.execute("ANALYZE");
  const auto answer = [&] {
    Graph copy{path};
    Recorder out;
    diff(copy, {"HEAD~3"}, out);
    return lines_of(copy) + std::to_string(out.blocks.at(0).changes.size());
  };
  const std::string right = answer();
  const std::string whole = read_file(path, "bytes");
  for (std::size_t bit = 0; bit < std::size_t{100} * 8; ++bit) {
    CAPTURE(bit);
    set_byte(path, bit / 8, whole[bit / 8] ^ (1 << (bit % 8)));
    std::string given = right;
    failure_of([&] { given = answer(); });
    REQUIRE(given == right);
    set_byte(path, bit / 8, whole[bit / 8]);
  }
}

// From 3.45 on, SQLite asks for just that part of a page which a long value fills.
TEST_CASE("a part of a page is checked as the whole of it is") {
  TempGraph graph{"node N { k: String @key }"};
  const Path path = graph.folder / "copy.omni";
  backup(*graph, path);
  const std::string whole = read_file(path, "bytes");
  Graph copy{path};
  Reading tx{copy};
  sqlite3_file* file = nullptr;
  sqlite3_file_control(tx.db().handle(), "main", SQLITE_FCNTL_FILE_POINTER,
                       static_cast<void*>(&file));
  std::string part(page_size / 2, ' ');
  const auto read_part = [&] {
    return file->pMethods->xRead(file, part.data(), page_size / 2, page_size);
  };
  CHECK(read_part() == SQLITE_OK);
  CHECK(part == whole.substr(page_size, page_size / 2));
  set_byte(path, page_size + 1000, 1);
  CHECK(read_part() == SQLITE_IOERR_DATA);
}

}  // namespace omnigraph::test
