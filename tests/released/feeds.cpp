// The feed, its writers and its consumers, with a source and sinks of this program's own.

#include "client.hpp"

using namespace omnigraph;

namespace {

/// Overrides exactly what the release's interface has.
class Relay final : public FeedSource {
 public:
  explicit Relay(Graph& graph) : local_{graph} {}

  PollResult poll(const PollRequest& request, ChangeSink& sink) override {
    return local_.poll(request, sink);
  }
  std::optional<std::string> commit_changes(const CommitRequest& request,
                                            ChangeSink& sink) override {
    return local_.commit_changes(request, sink);
  }
  Baseline snapshot(const Scope& scope, ChangeSink& sink) override {
    return local_.snapshot(scope, sink);
  }
  Baseline write_snapshot(const Scope& scope, Output& out) override {
    return local_.write_snapshot(scope, out);
  }
  void list_commits(const LogRequest& request,
                    const std::function<void(const Commit&)>& visit) override {
    local_.list_commits(request, visit);
  }
  Commit find_commit(const std::string& name, const std::string& branch) override {
    return local_.find_commit(name, branch);
  }
  std::shared_ptr<const Catalog> catalog() override { return local_.catalog(); }
  void protect_own_files(const Path& path) override { local_.protect_own_files(path); }

 private:
  LocalSource local_;
};

/// The ids of the graph, kept together with their position.
class Ids final : public Sink {
 public:
  std::set<std::string> kept;
  bool refusing = false;

  std::optional<std::string> position() override { return cursor_; }
  [[nodiscard]] std::uint64_t batch_size() const override { return whole_backlog; }
  void begin_baseline(const std::string& /*reason*/) override { next_.clear(); }
  void begin_block(const Block& block) override {
    if (!block.snapshot && std::exchange(refusing, false))
      throw NeedsBaseline{Error{ErrorKind::conflict, "start over", "a hint", "{}"}};
  }
  void change(const Change& change) override {
    if (change.op == Op::remove) {
      next_.erase(std::string{change.id});
    } else {
      next_.emplace(change.id);
    }
  }
  void end_block() override {}
  void commit(const std::string& cursor) override {
    kept = next_;
    cursor_ = cursor;
  }
  void abort() noexcept override { next_ = kept; }

 private:
  std::set<std::string> next_;
  std::optional<std::string> cursor_;
};

struct Tally final : CursorFileSink {
  using CursorFileSink::CursorFileSink;
  void change(const Change& change) override { counts.count(change.op); }
  Counts counts;
};

void read_pages(FeedSource& source) {
  Recorder first;
  const auto token = source.commit_changes({"HEAD~1", "main", {}, {2, true}, std::nullopt}, first);
  Recorder rest;
  EXPECT(token && !source.commit_changes({.commit = "HEAD~1", .page_token = token}, rest));
  EXPECT(brief(first) == "insert bakery, insert mill" && brief(rest) == "insert flour");
  const Change flour = rest.blocks.at(0).changes.at(0).view();
  EXPECT(flour.type->name == "Supplies" && flour.before.empty() &&
         Fields{flour.after}[from_slot] == "\"mill\"");
  const Block& block = rest.blocks[0];
  EXPECT(block.catalog && block.renamed_types.empty() && !block.origin && !block.snapshot);
  EXPECT(block.cause->branch == "main" && block.cause->message == "first" &&
         block.cause->created_at > 0);
  EXPECT(failure_of([] { Paging{max_page_size + 1}.check(); }) == ErrorKind::over_limit);

  Recorder feed;
  const PollResult one = source.poll(
      {{"main", {}}, Start::parse("beginning"), {default_page_size, false}, 1, false, {}, {}},
      feed);
  EXPECT(one.cursor && !one.caught_up && !one.next_page_token && !one.stopped_by);
  const PollResult two = source.poll({.start = Start::at_cursor(*one.cursor)}, feed);
  EXPECT(two.caught_up && feed.blocks.size() == 2);
  EXPECT(source
             .poll({.start = {Start::From::now, ""},
                    .wait = std::chrono::minutes{1},
                    .keep_waiting = [] { return false; }},
                   feed)
             .cursor == two.cursor);
  EXPECT(failure_of([&] { source.poll({.start = Start::at_cursor("x")}, feed); }) ==
         ErrorKind::rejected_position);

  Counts counts;
  source.list_commits({"main", std::nullopt, "1d", "editor", 5, true, {}},
                      [&](const Commit& commit) { counts += commit.counts; });
  EXPECT(counts == Counts{0, 1, 0} && counts.inserts + counts.deletes == 0);
}

void print(FeedSource& source) {
  const auto printed = [&](const WriterOptions& options) {
    std::string text;
    Output out{text};
    const std::unique_ptr<ChangeWriter> writer = make_writer(out, options);
    source.commit_changes({.commit = "HEAD"}, *writer);
    writer->finish({std::nullopt, std::nullopt, false, std::nullopt});
    out.flush();
    return text;
  };
  for (const Format format :
       {Format::text, Format::json, Format::jsonl, Format::csv, Format::debezium, Format::dot})
    EXPECT(printed({format}).find("bakery") != std::string::npos);
  EXPECT(printed({format_named("json"), false, true, true, {false, false}})
             .ends_with(
                 R"("stat":[{"kind":"node","type":"Shop","insert":0,"update":1,"delete":0}]})"));
}

void consume(Graph& graph, FeedSource& source) {
  bool announced = false;
  const Baseline baseline =
      install_baseline(source, {{}, "all.jsonl", "all.cursor", default_patience},
                       [&](const Baseline&) { announced = true; });
  EXPECT(announced && read_cursor_file("all.cursor") == baseline.resume_cursor &&
         !read_cursor_file("none"));
  EXPECT(failure_of([&] { install_baseline(source, {.out = "feeds.omni"}); }) ==
         ErrorKind::bad_request);

  Ids ids;
  std::vector<std::string> reasons;
  Consumer consumer{source,
                    {{},
                     std::nullopt,
                     ConsumerOptions::OnGap::baseline,
                     false,
                     std::nullopt,
                     [&](const std::string& reason) { reasons.push_back(reason); }}};
  EXPECT(consumer.drain(ids) == 0 && ids.kept.size() == 3 &&
         consumer.cursor() == baseline.resume_cursor);
  run(graph, R"(delete Shop where name = "mill")");
  EXPECT(consumer.drain(ids) == 1 && ids.kept == std::set<std::string>{"bakery"} &&
         !consumer.gapped());
  const Consumer::Totals totals = consumer.totals();
  EXPECT(totals.commits == 1 && totals.changes == 2 && totals.baselines == 1 && totals.caught_up);
  const Lag lag = lag_of(graph, read_position(graph, "all.cursor"));
  EXPECT(lag.branch == "main" && lag.commit_id == baseline.snapshot_commit_id &&
         lag.commits_behind == 1);
  EXPECT(lag.oldest_unread_at && !lag.gap_commit_id);

  Tally tally{"tally.cursor"};
  Consumer{source, {.start = Start::parse("beginning"), .max_commits = 3}}.follow(tally);
  EXPECT(tally.counts == Counts{3, 1, 2} && tally.position() == consumer.cursor());
  const std::unique_ptr<Sink> sinks[] = {
      make_exec_sink(
          {"cat >>handled", "exec.cursor", "main", Format::jsonl, std::chrono::seconds{60}, true}),
      make_folder_sink("folder"), make_replica_sink("replica.db", {}, default_patience)};
  for (const auto& sink : sinks) Consumer{source, {}}.drain(*sink);
  for (const char* place : {"exec.cursor", "folder", "replica.db"})
    EXPECT(read_position(graph, place) == consumer.cursor());
  EXPECT(read_file("handled", "handled").find("bakery") != std::string::npos);

  run(graph, R"(insert Shop { name: "cafe" })");
  ids.refusing = true;
  consumer.drain(ids);
  EXPECT(consumer.gapped() && reasons.size() == 1 && ids.kept.size() == 2);
  run(graph, R"(insert Shop { name: "deli" })");
  run(graph, R"(insert Shop { name: "forge" })");
  cleanup(graph, {.keep = 1, .confirm = true});
  EXPECT(failure_of([&] { Consumer{source, {}}.drain(tally); }) == ErrorKind::gap);
  consumer.drain(ids);
  EXPECT(consumer.gapped() && ids.kept.size() == 4 && consumer.totals().caught_up);
}

}  // namespace

void use_feeds() {
  create_market("feeds.omni");
  Graph graph{"feeds.omni"};
  EXPECT(failure_of([&] {
           LocalSource{graph}.check_snapshot({"main", {.principal = "editor"}});
         }) == ErrorKind::forbidden);
  Relay source{graph};
  read_pages(source);
  print(source);
  consume(graph, source);
}
