#include <doctest/doctest.h>
#include <fmt/format.h>

#include "omnigraph/consume.hpp"
#include "tests/unit/work.hpp"

namespace omnigraph::test {
namespace {

/// Keeps the ids that it has committed, as one string. A baseline starts it over with '|'.
struct MemorySink : Sink {
  std::string kept;
  std::string pending;
  std::optional<std::string> cursor;
  std::string poison;
  std::uint64_t size = 1;

  std::optional<std::string> position() override { return cursor; }
  [[nodiscard]] std::uint64_t batch_size() const override { return size; }
  void begin_baseline(const std::string& /*reason*/) override { pending = "|"; }
  void change(const Change& change) override {
    if (change.id == poison) throw Error{ErrorKind::handler_failed, "poisoned"};
    pending += change.id;
  }
  void commit(const std::string& reached) override {
    kept = pending.starts_with('|') ? pending : kept + pending;
    pending.clear();
    cursor = reached;
  }
  void abort() noexcept override { pending.clear(); }
};

/// Sends the whole feed again before the blocks that were asked for.
struct StutteringSource : LocalSource {
  using LocalSource::LocalSource;
  PollResult poll(const PollRequest& request, ChangeSink& sink) override {
    LocalSource::poll({.start = Start::parse("beginning")}, sink);
    return LocalSource::poll(request, sink);
  }
};

void add(TempGraph& graph, std::string_view skus, const std::optional<std::string>& actor = {}) {
  for (const char sku : skus)
    graph.mutate(fmt::format(R"(insert Part {{ sku: "{}" }})", sku), actor);
}

ConsumerOptions from_beginning() {
  return {.start = Start::parse("beginning"), .on_resync = [](const std::string&) {}};
}

/// Counts the steps of SQLite's virtual machine on the connections opened while it lives.
class NewConnectionsWork {
 public:
  NewConnectionsWork() {
    steps = 0;
    sqlite3_auto_extension(reinterpret_cast<void (*)()>(watch));
  }
  NewConnectionsWork(const NewConnectionsWork&) = delete;
  NewConnectionsWork& operator=(const NewConnectionsWork&) = delete;
  ~NewConnectionsWork() { sqlite3_cancel_auto_extension(reinterpret_cast<void (*)()>(watch)); }

  static inline std::int64_t steps = 0;

 private:
  static int watch(sqlite3* db, char** /*error*/, const sqlite3_api_routines* /*routines*/) {
    const auto count = [](unsigned, void*, void* statement, void*) {
      steps +=
          sqlite3_stmt_status(static_cast<sqlite3_stmt*>(statement), SQLITE_STMTSTATUS_VM_STEP, 1);
      return 0;
    };
    return sqlite3_trace_v2(db, SQLITE_TRACE_PROFILE, count, nullptr);
  }
};

}  // namespace

TEST_CASE("a replica's work grows no faster than the number of types") {
  const auto work_for = [](int types) {
    std::string schema;
    for (int n = 0; n < types; ++n) schema += fmt::format("node T{} {{ k: I32 @key }} ", n);
    TempGraph graph{schema};
    LocalSource source{*graph};
    const NewConnectionsWork work;
    // A baseline, and then a commit to every type.
    for (int key = 0; key < 2; ++key) {
      load_lines(*graph, 0, types, [&](int n) {
        return fmt::format(R"({{"type":"T{}","data":{{"k":{}}}}})", n, key);
      });
      Consumer{source, {}}.drain(*make_sqlite_sink(graph.folder / "replica.db"));
    }
    return NewConnectionsWork::steps;
  };
  const std::int64_t few = work_for(200);
  CHECK(few > 200);
  CHECK(work_for(2000) < few * 11);
}

TEST_CASE("a consumer keeps its five habits, block by block and in batches") {
  for (const std::uint64_t size : {std::uint64_t{1}, std::uint64_t{2}, Sink::whole_backlog}) {
    CAPTURE(size);
    const auto with = [&](const auto& habit) {
      TempGraph graph;
      LocalSource source{*graph};
      MemorySink sink;
      sink.size = size;
      habit(graph, source, sink);
    };

    with([](TempGraph& graph, FeedSource& source, MemorySink& sink) {
      INFO("it resumes");
      add(graph, "ab");
      CHECK(Consumer{source, {}}.drain(sink) == 0);
      add(graph, "cde");
      Consumer restarted{source, {}};
      CHECK(restarted.drain(sink) == 3);
      CHECK(sink.kept == "|abcde");
      CHECK(restarted.cursor() == sink.cursor);
    });

    with([](TempGraph& graph, FeedSource& /*source*/, MemorySink& sink) {
      INFO("it drops repeated blocks");
      StutteringSource source{*graph};
      Consumer consumer{source, from_beginning()};
      add(graph, "abc");
      CHECK(consumer.drain(sink) == 3);
      add(graph, "d");
      CHECK(consumer.drain(sink) == 1);
      CHECK(sink.kept == "abcd");
    });

    with([](TempGraph& graph, FeedSource& source, MemorySink& sink) {
      INFO("it stops at a gap, or takes a baseline");
      ConsumerOptions options = from_beginning();
      Consumer strict{source, options};
      strict.drain(sink);
      add(graph, "abc");
      cleanup(*graph, {.keep = 1, .confirm = true});
      CHECK(failure_of([&] { strict.drain(sink); }) == ErrorKind::gap);
      CHECK(strict.gapped());
      CHECK(!strict.gapped());
      CHECK(sink.kept.empty());
      options.on_gap = ConsumerOptions::OnGap::baseline;
      Consumer lenient{source, options};
      lenient.drain(sink);
      CHECK(lenient.gapped());
      CHECK(sink.kept == "|abc");
    });

    with([](TempGraph& graph, FeedSource& source, MemorySink& sink) {
      INFO("it keeps its place");
      add(graph, "abcde");
      sink.poison = "d";
      Consumer consumer{source, from_beginning()};
      CHECK(failure_of([&] { consumer.drain(sink); }) == ErrorKind::handler_failed);
      CHECK(sink.kept == "abc");
      sink.poison.clear();
      CHECK(consumer.drain(sink) == 2);
      CHECK(sink.kept == "abcde");
    });

    with([](TempGraph& graph, FeedSource& source, MemorySink& sink) {
      INFO("it sees only its own");
      add(graph, "a", "north");
      add(graph, "b", "south");
      add(graph, "c");
      ConsumerOptions options = from_beginning();
      options.scope.filter.principal = "north";
      CHECK(Consumer{source, options}.drain(sink) == 2);
      CHECK(sink.kept == "ac");
    });
  }
}

}  // namespace omnigraph::test
