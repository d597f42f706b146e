#include "lib/write/load.hpp"

#include <fmt/core.h>

#include <charconv>
#include <tuple>

#include "lib/history/names.hpp"
#include "lib/text/json.hpp"
#include "lib/text/words.hpp"
#include "lib/write/load_input.hpp"
#include "lib/write/write.hpp"

namespace omnigraph {
namespace {

Error already_stored(const Type& type, std::string_view id, std::uint64_t line) {
  const Json conflict{
      {"entity_kind", name_of(type.kind)}, {"type_name", type.name}, {"entity_id", id}};
  return {ErrorKind::conflict,
          fmt::format("line {}: {} type '{}' already has this id: '{}'", line, name_of(type.kind),
                      type.name, id),
          "nothing was written; --mode merge replaces stored entities",
          compact({{"key_conflict", conflict}})};
}

void put_all(Write& write, LoadInput& input, const LoadRequest& request) {
  activity::begin("writing entities");
  auto reader = input.named.read();
  bool more = reader.next();
  std::string key;
  std::string value;
  for (const Type* type : write.base().catalog().change_order()) {
    if (request.mode == LoadMode::overwrite && (request.all_types || input.lines_of(*type) > 0)) {
      write.replace_all(*type);
    }
    const bool last_wins = request.mode == LoadMode::merge && type->key.empty();
    while (more && type_in_key(reader.key()) == type->number) {
      key = reader.key();
      value = reader.value();
      const std::string_view id = id_in_key(key);
      for (; (more = reader.next()) && reader.key() == key; value = reader.value()) {
        if (last_wins) continue;
        write.problems().add({fmt::format("{} '{}' is already on line {}", type->name, id,
                                          WantedLine::unpack(value).number),
                              WantedLine::unpack(reader.value()).number});
      }
      const auto [line, image] = WantedLine::unpack(value);
      if (write.put(*type, id, image, line) && request.mode == LoadMode::append)
        throw already_stored(*type, id, line);
    }
  }
}

void check_deletes(Graph& graph, Write& write, DeleteLimit limit) {
  const auto refuse = [](const std::string& message) {
    throw Error{
        ErrorKind::check_failed, message,
        "nothing was written; check that the input is whole, or look at it with --dry-run --stat"};
  };
  auto stored =
      limit.percent ? count_entities(graph, write.parent()) : std::map<TypeNumber, std::uint64_t>{};
  std::uint64_t total = 0;
  for (const auto& [type, counts] : write.runs()) {
    total += counts.deletes;
    if (limit.percent && static_cast<double>(counts.deletes) * 100 >
                             limit.amount * static_cast<double>(stored[type])) {
      refuse(fmt::format(
          "the load would delete {} of the {} entities of {}, more than --max-deletes {}%",
          counts.deletes, stored[type], write.base().catalog().at(type).name, limit.amount));
    }
  }
  if (!limit.percent && static_cast<double>(total) > limit.amount) {
    refuse(fmt::format("the load would delete {} entities, more than --max-deletes {}", total,
                       limit.amount));
  }
}

}  // namespace

DeleteLimit DeleteLimit::parse(std::string_view text) {
  if (const auto count = parse_count(text)) return {static_cast<double>(*count), false};
  double percent = -1;
  const char* end =
      std::from_chars(text.begin(), text.end(), percent, std::chars_format::fixed).ptr;
  if (std::string_view{end, text.end()} == "%" && percent >= 0 && percent <= 100)
    return {percent, true};
  throw Error{ErrorKind::bad_request, fmt::format("invalid limit on deletes '{}'", text),
              "give a count such as 100, or a share such as 5%"};
}

LoadResult load(Graph& graph, const File& data, const LoadRequest& request) {
  if (request.all_types && request.mode != LoadMode::overwrite) {
    throw Error{ErrorKind::usage, "--all-types goes with --mode overwrite only"};
  }
  // A misspelt branch should not cost a long read.
  if (!request.from) std::ignore = branch_named(graph, request.branch);
  const auto catalog = graph.catalog();
  LoadInput input = read_load_input(data, *catalog);

  Write write{graph, request, "load", Problems::As::bad_input, request.from};
  if (write.base().catalog().source() != catalog->source() ||
      encode_lineages(write.base().catalog().lineages()) != encode_lineages(catalog->lineages())) {
    throw Error{ErrorKind::busy, "the schema changed while the input was being read",
                "run the load again"};
  }
  assign_ids(input, write.base(), request.mode != LoadMode::append);
  put_all(write, input, request);
  if (request.max_deletes) check_deletes(graph, write, *request.max_deletes);

  LoadResult result{.branch_created = write.created_branch()};
  for (const Type* type : catalog->export_order()) {
    if (input.lines_of(*type) > 0)
      result.types.push_back({type->kind, type->name, input.lines_of(*type)});
  }
  input = LoadInput{*catalog};
  result.commit = write.finish();
  return result;
}

}  // namespace omnigraph
