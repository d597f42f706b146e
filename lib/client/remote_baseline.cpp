#include <fmt/format.h>

#include <utility>

#include "lib/client/read_document.hpp"
#include "lib/client/remote_source.hpp"
#include "lib/io/input.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/line_parser.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {

Baseline RemoteSource::write_snapshot_at(const Scope& scope, const std::string& commit,
                                         Output& out) {
  Json body{{"branch", scope.branch}};
  std::string route = "/changes/baseline";
  for (const auto& [name, value] : query_for(scope.filter, {})) {
    if (name == "principal")
      route += "?principal=" + percent_encoded(value);
    else if (name == "where")
      body[name] = value;
    else
      body[name].push_back(value);
  }
  if (commit != "HEAD") body["at"] = commit;
  const bool extended = commit != "HEAD" || scope.filter.narrows();

  // The last line is the terminal record, so a line is passed on only once another has begun.
  std::string last;
  activity::begin("receiving bytes");
  transport_.post(route, compact(body), [&](const HttpAnswer& answer, std::string_view bytes) {
    if (extended) OmnigraphAdapter::require_narrowed_baselines(answer);
    activity::advance(bytes.size());
    const std::size_t start = bytes.substr(0, bytes.size() - 1).rfind('\n') + 1;
    if (start > 0 || last.ends_with('\n')) out << std::exchange(last, {}) << bytes.substr(0, start);
    last += bytes.substr(start);
  });
  if (!trimmed(last).starts_with('{') || !parse_strictly(last).contains("baseline")) {
    throw Error{ErrorKind::internal, "the baseline was cut off before its terminal record",
                "run the command again"};
  }
  return read_document(last, [](const Json& record) {
    return Baseline{record.at("baseline").at("snapshot_commit_id"),
                    record.at("baseline").at("resume_cursor")};
  });
}

// Only the last line says which commit this is, and so which schema reads it.
Baseline RemoteSource::snapshot_at(const Scope& scope, const std::string& commit,
                                   ChangeSink& sink) {
  const File spool = File::scratch();
  Output out{spool};
  Baseline baseline = write_snapshot_at(scope, commit, out);
  out.flush();
  spool.rewind();
  const ServedCatalog served = catalogs_.at(baseline.snapshot_commit_id);
  sink.begin_block({.cause = find_commit(baseline.snapshot_commit_id, std::string{main_branch}),
                    .snapshot = true,
                    .catalog = served.catalog,
                    .catalog_id = served.id});
  LineParser parser{*served.catalog};
  LineReader reader{spool};
  try {
    for (LineBlock block; reader.read(block);) {
      for (std::string_view line; block.next(line);) {
        const EntityLine* entity = parser.parse(line);
        if (entity != nullptr && entity->id.empty()) throw BadInput{"an entity has no id"};
        if (entity != nullptr)
          sink.change({entity->type, Op::insert, entity->id, {}, entity->image});
      }
    }
  } catch (const BadInput& fault) {
    throw bad_reply(fmt::format("its baseline does not fit its schema: {}", fault.what()));
  }
  sink.end_block();
  return baseline;
}

}  // namespace omnigraph
