#include "lib/load/row_hashes.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>
#include <set>
#include <utility>

#include "lib/import/job.hpp"
#include "lib/io/durable_file.hpp"
#include "lib/io/input.hpp"
#include "lib/state/hash_folder.hpp"
#include "tests/support/temp_graph.hpp"

namespace omnigraph::test {
namespace {

// Every entity, with its id only where that is not random.
std::multiset<std::string> entities_in(Graph& graph) {
  Reading tx{graph};
  State state{tx, target_head(tx, {})};
  std::multiset<std::string> entities{state.catalog().source()};
  for (const Type* type : state.catalog().change_order()) {
    for (State::Scan scan{state, *type}; scan.next();)
      entities.insert(
          fmt::format("{} {} {}", type->name, type->key.empty() ? "" : scan.id(), scan.image()));
  }
  return entities;
}

/// A table of which a few rows change each night, often for the worse.
class NightlyDump {
 public:
  explicit NightlyDump(unsigned seed) : chance_{seed}, is_json_{seed % 4 == 3} {
    while (rows_.size() < 30) rows_.push_back(row(rows_.size(), false));
  }

  std::string next() {
    std::vector<std::string> tonight = rows_;
    for (int change = 0; change < 3; ++change) {
      const std::size_t at = chance_() % rows_.size();
      const bool is_odd = chance_() % 8 == 0;
      tonight[at] = chance_() % 5 == 0 ? "" : row(chance_() % 9 == 0 ? chance_() % 40 : at, is_odd);
      if (chance_() % 12 == 0) tonight[at] = rows_[chance_() % rows_.size()];
      if (chance_() % 2 == 0) rows_[at] = tonight[at];
      if (chance_() % 2 == 0) rows_[(at + 1) % rows_.size()] = row((at + 1) % rows_.size(), false);
    }
    std::ranges::shuffle(tonight, chance_);
    std::string text = is_json_ ? "" : "id,price,day,note\n";
    for (const std::string& line : tonight) text += line + "\n";
    return text;
  }

 private:
  std::string row(std::size_t id, bool is_odd) {
    const auto pick = [&](std::initializer_list<const char*> plain,
                          std::initializer_list<const char*> odd) {
      const auto& all = is_odd && chance_() % 2 == 0 ? odd : plain;
      return all.begin()[chance_() % all.size()];
    };
    if (is_json_) {
      return fmt::format(R"({{"id": {}, "price": {}{}}})", id,
                         pick({"1.5", "2"}, {"null", "\"x\""}),
                         pick({"", R"(, "note": "a")"}, {R"(, "more": 1)", R"(, "note": "a ")"}));
    }
    return fmt::format("{},{},{},{}", id,
                       pick({"1.5", "2.25", "3.125"}, {"1.10", "\"1,500\"", "\"2,5\"", "NA"}),
                       pick({"2026-03-01", "25/03/2026", "01/02/2026"}, {"03/25/2026", ""}),
                       pick({"a", "b", "007"}, {"7", "\\N", "a,b", "'=a", "=a"}));
  }

  std::mt19937 chance_;
  bool is_json_;
  std::vector<std::string> rows_;
};

struct Night {
  std::string outcome;
  std::uint64_t rows_set_aside = 0;
};

Night import_night(Graph& graph, const ImportRequest& request, const std::string& text,
                   RowHashCache* cache) {
  std::vector<importing::Input> inputs;
  add_inputs(inputs, {"t", "T"}, importing::tables_in({"t", StoredText{text}}, {}));
  // A second table, which never changes.
  add_inputs(inputs, {"u", "U"}, importing::tables_in({"u", StoredText{"id\n1\n2\n"}}, {}));
  try {
    importing::Job job{&graph, request, inputs, nullptr, cache};
    Writing tx{graph};
    const ImportResult::Imported type = job.commit(tx, request).types.at(0);
    tx.commit();
    Night night{fmt::format("{} {} +{} ~{} -{}", type.rows, type.rejected, type.counts.inserts,
                            type.counts.updates, type.counts.deletes),
                job.plan().tables[0].table.rows_set_aside};
    for (const importing::Remark& remark : job.remarks()) night.outcome += "\n" + remark.text;
    return night;
  } catch (const Error& error) {
    return {error.what() + error.hint};
  }
}

// 6,000 nodes, and as many edges that have no ids. `revision` changes a few of each.
std::string graph_lines(int revision) {
  std::string text;
  for (int n = revision; n < 6000; ++n) {
    const int value = n % 1000 == 0 ? revision : 0;
    text += fmt::format(R"({{"type":"A","data":{{"k":{},"v":{}}}}})"
                        "\n",
                        n, value);
    text += fmt::format(R"({{"edge":"E","from":"{}","to":"{}","data":{{"v":{}}}}})"
                        "\n",
                        10 + n / 2, 10 + n / 2, value);
  }
  return text;
}

Counts reload(Graph& graph, const std::string& text) {
  LoadRequest request;
  request.mode = LoadMode::overwrite;
  return load(graph, file_with(text), request).commit.value_or(Commit{}).counts;
}

}  // namespace

TEST_CASE("an import that sets rows aside does what one that reads them does") {
  int sifted_nights = 0;
  for (unsigned seed = 0; seed < 12; ++seed) {
    const std::string schema = fmt::format(
        "node T @evolving {{ id: I64  price: F64?  day: Date?  note: String? {} }} node U {{ id: "
        "I64 @key }}",
        seed % 3 == 2 ? "" : "@key(id)");
    TempGraph quick{schema};
    TempGraph plain{schema};
    ImportRequest request;
    if (seed % 2 == 0) request.max_rejects = DeleteLimit{50, true};
    if (seed % 5 == 0) request.drift = Drift::follow;
    if (seed % 5 == 1) request.on_duplicate = OnDuplicate::last;
    RowHashCache cache;
    NightlyDump dump{seed};
    for (int night = 0; night < 25; ++night) {
      const std::string text = dump.next();
      CAPTURE(seed);
      CAPTURE(text);
      const Night tonight = import_night(*quick, request, text, &cache);
      REQUIRE(tonight.outcome == import_night(*plain, request, text, nullptr).outcome);
      REQUIRE(entities_in(*quick) == entities_in(*plain));
      sifted_nights += tonight.rows_set_aside > 0 ? 1 : 0;
      for (TempGraph* graph : {&quick, &plain}) {
        if (night % 7 == 3)
          graph->mutate(fmt::format(R"(update T set {{ note: "z" }} where id = {})", night));
        if (night % 7 == 5) graph->mutate(fmt::format("insert T {{ id: {} }}", 100 + night));
      }
    }
  }
  CHECK(sifted_nights > 60);
}

TEST_CASE("a reload sets equal lines aside, and losing their hashes changes nothing") {
  const std::string schema = "node A { k: I64 @key  v: I64 }  edge E: A -> A { v: I64 }";
  TempGraph quick{schema};
  TempGraph plain{schema};
  const Path hashes = quick.folder / "graph.omni.hashes" / "load";
  // Returns whether the hashes were used, which is when their key stays.
  std::string part_of_key = "there is none yet";
  const auto both = [&](const std::string& text) {
    remove_row_hashes(plain.folder / "graph.omni");
    CHECK(reload(*quick, text) == reload(*plain, text));
    CHECK(entities_in(*quick) == entities_in(*plain));
    const std::string bytes = read_file(hashes, "bytes");
    return bytes.find(std::exchange(part_of_key, bytes.substr(100, 32))) != std::string::npos;
  };
  CHECK(!both(graph_lines(0)));
  CHECK(both(graph_lines(1)));
  for (TempGraph* graph : {&quick, &plain})
    graph->mutate(
        "update A set { v: 9 } where k = 77  insert A { k: 9000, v: 1 }  delete A where k = 88");
  CHECK(both(graph_lines(2)));

  // The edges of the lost node and the first of the two lines are set aside.
  const std::string text = graph_lines(2);
  const std::string node = R"({"type":"A","data":{"k":55,"v":0}})"
                           "\n";
  CHECK_THROWS_WITH(reload(*quick, text + node), doctest::Contains("is already on line"));
  CHECK_THROWS_WITH(reload(*quick, std::string{text}.erase(text.find(node), node.size())),
                    doctest::Contains("'55'"));

  std::string bytes = read_file(hashes, "bytes");
  bytes[bytes.size() / 2] ^= 1;
  install_file(hashes, bytes);
  CHECK(!both(graph_lines(3)));
}

}  // namespace omnigraph::test
