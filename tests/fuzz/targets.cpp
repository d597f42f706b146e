#include "tests/fuzz/targets.hpp"

#include "lib/cursor/bookmark.hpp"
#include "lib/io/input.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/text/digest.hpp"
#include "lib/value/line_parser.hpp"
#include "lib/value/value.hpp"
#include "tests/fuzz/dumps.hpp"
#include "tests/support/temp_graph.hpp"

namespace omnigraph::test {
namespace {

constexpr std::string_view schema = R"(
  node Part { sku: String @key  n: I32?  big: U64?  f: F32?  d: F64?  on: Bool?  day: Date?  at: DateTime?
              tags: [String]?  days: [Date]?  v: Vector(2)?  blob: Blob?  size: enum(s, m)?  code: String? @unique
              @range(n, -5..500)  @check(code, "^[a-z]") }
  node Lot { day: Date  d: F64  @key(day, d) }
  node Note { id: I64? }
  edge Fits: Part -> Part @card(0..2) { d: F64? })";

void require(bool condition, const char* claim) {
  if (!condition) throw std::logic_error{claim};
}

template <class Action>
bool accepted(Action action) {
  const auto failure = failure_of(action);
  require(failure != ErrorKind::internal, "bad input is no internal error");
  return !failure;
}

Graph& sample_graph() {
  static TempGraph graph{schema};
  static const std::string head = graph.mutate(
      R"(insert Part { sku: "a", n: 1 } insert Part { sku: "b" } insert Fits { from: "a", to: "b" })");
  return *graph;
}

void fuzz_schema(std::string_view source) {
  SchemaPlan plan;
  if (!accepted([&] { plan = plan_schema(Catalog{}, source, "fuzz"); })) return;
  const Catalog catalog{std::string{source}, decode_lineages(encode_lineages(plan.lineages),
                                                             encode_retypings(plan.lineages))};
  require(plan_schema(catalog, source, "fuzz").steps.empty(), "a schema has no steps to itself");
  if (const SchemaPlan change = plan_schema(*sample_graph().catalog(), source, "fuzz");
      change.supported()) {
    require(
        plan_schema(Catalog{std::string{source}, change.lineages}, source, "fuzz").steps.empty(),
        "a plan reaches its schema");
  }
}

// A line "%%" parts the query from its parameters.
void fuzz_mutation(std::string_view input) {
  const std::size_t parting = input.find("\n%%");
  Recorder preview;
  MutateRequest request;
  request.source = input.substr(0, parting);
  if (parting != std::string_view::npos) request.parameters = input.substr(parting + 3);
  request.preview = &preview;
  accepted([&] { mutate(sample_graph(), request); });
}

void fuzz_line(std::string_view line) {
  static const auto catalog = sample_graph().catalog();
  static LineParser parser{*catalog};
  const auto parse = [](std::string_view text) {
    const std::string padded = std::string{text} + std::string(LineBlock::padding, '"');
    const EntityLine* entity = parser.parse({padded.data(), text.size()});
    return entity == nullptr ? EntityLine{} : *entity;
  };
  EntityLine entity;
  try {
    accepted([&] { entity = parse(line); });
  } catch (const BadInput&) {
    return;
  }
  if (entity.type == nullptr) return;
  if (entity.id.empty()) entity.id = "fresh";
  std::string exported;
  Output out{exported};
  ExportLines{out}.change({entity.type, Op::insert, entity.id, {}, entity.image});
  out.flush();
  const EntityLine again = parse(exported);
  require(again.type == entity.type && again.id == entity.id && again.image == entity.image,
          "an export loads back unchanged");
}

template <void (*read)(std::string_view)>
void fuzz_dump(std::string_view bytes) {
  accepted([&] { read(bytes); });
}

void fuzz_token(std::string_view input) {
  // With a true checksum too, or no input would get past that.
  const std::string sealed =
      "og1_" + base64_encode(std::string{input} + Sha256{}.add(input).bytes().substr(0, 8),
                             Base64::url_unpadded);
  for (const std::string_view text : {input, std::string_view{sealed}}) {
    for (const auto use :
         {Bookmark::Use::cursor, Bookmark::Use::feed_page, Bookmark::Use::commit_page}) {
      accepted([&] {
        const std::string once = Bookmark::decode(text, use).encode();
        require(Bookmark::decode(once, use).encode() == once, "a token reads back as itself");
      });
    }
  }
}

void fuzz_commit_name(std::string_view name) {
  Reading tx{sample_graph()};
  accepted([&] { std::ignore = resolve_commit(tx, name, main_branch); });
  accepted([&] { std::ignore = resolve_range(tx, name, main_branch); });
}

void fuzz_where(std::string_view input) {
  const std::string where{input};
  Recorder entities;
  if (!accepted([&] { export_graph(sample_graph(), {.where = where}, entities); })) return;
  // The head commit inserts all that there is.
  Recorder changes;
  LocalSource{sample_graph()}.commit_changes({.commit = "HEAD", .filter = {.where = where}},
                                             changes);
  require(changes.blocks.at(0).changes.size() == entities.blocks.at(0).changes.size(),
          "an expression passes the same entities as changes");
}

}  // namespace

const std::map<std::string, std::function<void(std::string_view)>>& fuzz_targets() {
  static const std::map<std::string, std::function<void(std::string_view)>> targets{
      {"schema", fuzz_schema},
      {"mutation", fuzz_mutation},
      {"line", fuzz_line},
      {"csv", fuzz_dump<read_as_csv>},
      {"json", fuzz_dump<read_as_json>},
      {"sheet", fuzz_dump<read_as_sheet>},
      {"package", fuzz_dump<read_as_package>},
      {"where", fuzz_where},
      {"token", fuzz_token},
      {"commit-name", fuzz_commit_name}};
  return targets;
}

}  // namespace omnigraph::test
