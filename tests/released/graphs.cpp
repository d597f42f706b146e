// Writing, branches, history, the journal and upkeep.

#include "client.hpp"

using namespace omnigraph;

namespace {

void write_and_merge(Graph& graph) {
  Recorder preview;
  MutateRequest rate;
  rate.source = "query rate($to: I32) { update Shop set { rating: $to } where name = \"mill\" }";
  rate.query_name = "rate";
  rate.parameters = R"({"to": 2})";
  rate.preview = &preview;
  rate.preview_filter.add_op("update");
  const MutateResult tried = mutate(graph, rate);
  EXPECT(tried.query_name == "rate" && tried.affected_nodes == 1 && tried.affected_edges == 0);
  EXPECT(!tried.commit && brief(preview) == "update mill" && preview.blocks[0].from_id);
  rate.preview = nullptr;
  rate.if_commit = LocalSource{graph}.find_commit("HEAD~1", "main").id;
  EXPECT(failure_of([&] { mutate(graph, rate); }) == ErrorKind::precondition);

  create_branch(graph, "draft");
  create_branch(graph, "spare", main_branch, "editor");
  EXPECT(list_branches(graph) == std::vector<std::string>{"draft", "main", "spare"});
  const Commit drafted = *run(graph, R"(insert Shop { name: "cafe" })", "draft").commit;
  run(graph, R"(insert Shop { name: "deli" })");
  const MergeResult merged = merge_branch(graph, {{}, "draft", drafted.id});
  EXPECT(merged.outcome == MergeResult::Outcome::merged && name_of(merged.outcome) == "merged");
  EXPECT(merged.source_head_id == drafted.id && merged.commit->merged_parent_id == drafted.id);
  run(graph, R"(update Shop set { rating: 1 } where name = "deli")");
  run(graph, R"(insert Shop { name: "deli", rating: 2 })", "spare");
  EXPECT(failure_of([&] { merge_branch(graph, {{}, "spare"}); }) == ErrorKind::conflict);
  delete_branch(graph, "draft", "editor", drafted.id);
  delete_branch(graph, "spare");

  const RevertResult reverted = revert_commit(graph, {{}, "HEAD", {}, "deli"});
  EXPECT(reverted.commit->parent_id == reverted.reverted_id &&
         reverted.commit->counts.updates == 1);
}

void read_history(Graph& graph) {
  Recorder net;
  diff(graph, {"HEAD~4", "HEAD", "main", {{Kind::node}, {"Shop"}, {Op::insert}, std::nullopt}},
       net);
  EXPECT(brief(net) == "insert cafe, insert deli" && net.blocks[0].to_id && !net.blocks[0].cause);

  Recorder past;
  EXPECT(entity_history(graph, {"Shop", "bakery", "main", "rating"}, past));
  EXPECT(brief(past) == "update bakery, insert bakery");
  const Blame blame = blame_entity(graph, {"Shop", "bakery"});
  EXPECT(blame.kind == Kind::node && blame.type_name == "Shop");
  const BlameLine& rating = blame.lines.at(1);
  EXPECT(rating.property == "rating" && rating.value == "4" && rating.cause->actor == "editor");

  std::string text;
  Output out{text};
  ExportLines lines{out};
  export_graph(graph, {"main", "HEAD~5", {"Shop"}, "bakery"}, lines);
  out.flush();
  EXPECT(text == R"({"type":"Shop","id":"bakery","data":{"name":"bakery","rating":3,"tags":null}})"
                 "\n");
  const Census census = take_census(graph, "main");
  EXPECT(census.branch == "main" && census.version == 7 && census.types.at(1).entities == 4);
  EXPECT(census.types[0].kind == Kind::edge && census.types[0].type_name == "Supplies");

  std::vector<RuleViolation> found;
  const CheckSubject subject = check_commits(
      graph, {"HEAD~1", "main", {"delete"}, {"Shop.rating"}, 10, 0, true, {"editor"}, false, false},
      [&](const CheckSubject&, const RuleViolation& violation) { found.push_back(violation); });
  EXPECT(subject.commits == 1 && found.size() == 1 && found[0].commit_id == subject.head_id);
  EXPECT(found.at(0).type == "Shop" && found[0].id == "deli" && !found[0].rule.empty() &&
         !found[0].detail.empty());
}

void change_schema(Graph& graph) {
  const std::string wider = std::string{market_schema} + "node Stall { name: String @key }";
  const SchemaPlan plan = plan_schema(*graph.catalog(), wider, "wider.pg");
  EXPECT(plan.supported() && plan.steps.size() == 1 && plan.steps[0].supported);
  EXPECT(plan.steps.at(0).json.find("add_type") != std::string::npos &&
         !plan.steps[0].text.empty());
  EXPECT(!plan.reshaped && !plan.drops_data && plan.dropped_types.empty());
  EXPECT(Catalog{wider, decode_lineages(encode_lineages(plan.lineages))}.names().size() == 3);
  const SchemaResult applied = apply_schema(graph, {{}, wider, "wider.pg", DropMode::soft});
  EXPECT(applied.version == 8 && applied.commit->version == 8 && applied.plan.steps.size() == 1);
  EXPECT(graph.catalog()->source() == wider);
  EXPECT(plan_schema(*graph.catalog(), market_schema, "", DropMode::hard).dropped_types.size() ==
         1);
}

void keep_up(Graph& graph) {
  std::vector<JournalEvent> events;
  const auto keep = [&](const JournalEvent& event) { events.push_back(event); };
  const JournalEnd end =
      read_journal(graph, {1, 2, false, [](const JournalEvent&) { return true; }}, keep);
  EXPECT(end.cursor == 3 && !end.gap && events.size() == 2 &&
         events[1].prev_hash == events[0].hash);
  const JournalEvent& first = events.at(0);
  EXPECT(first.seq == 2 && first.kind == "mutation" && first.tool == "load" &&
         first.branch == "main");
  EXPECT(first.actor == "importer" && first.at > 0 && first.commit_id && first.tags.size() == 2);
  EXPECT(first.counts.total() == 3 && first.changes_sha256 && !first.witness);

  const Verdict before = verify_journal(graph);
  const CleanupResult counted = cleanup(graph, {1, std::nullopt, {}, "ops", false});
  const CleanupResult cleaned = cleanup(graph, {.keep = 1, .confirm = true});
  EXPECT(cleaned.commits > 0 && cleaned.commits == counted.commits && cleaned.bytes > 0);
  EXPECT(cleanup(graph, {.older_than = std::chrono::hours{1}}).commits == 0);
  EXPECT(read_journal(graph, {.live = true}, keep).gap);
  const Compaction compaction = optimize(graph);
  EXPECT(compaction.bytes_before > 0 && compaction.bytes_after > 0);
  const std::uint64_t size = backup(graph, "copy.omni");
  EXPECT(size == std::filesystem::file_size("copy.omni"));
  Graph copy{"copy.omni"};
  const Verdict after = verify_journal(copy, before.head);
  EXPECT(!after.problem && after.events == before.events + 1 &&
         copy.identity() == graph.identity());
}

}  // namespace

void use_graphs() {
  EXPECT(!release_version().empty() && store_format_version() >= 1);
  EXPECT(failure_of([] { Graph missing{"missing.omni"}; }));
  create_market("graphs/market.omni");
  Graph graph{"graphs/market.omni", std::chrono::seconds{5}};
  graph.refresh();
  graph.forget_catalogs();
  EXPECT(graph.patience() < default_patience &&
         graph.catalog(store::Seq::root)->source() == market_schema);
  write_and_merge(graph);
  read_history(graph);
  change_schema(graph);
  keep_up(graph);
}
