#include "lib/client/omnigraph_adapter.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "lib/client/headers.hpp"
#include "lib/cursor/bookmark.hpp"
#include "lib/replica/arrangement.hpp"
#include "lib/text/escapes.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph {
namespace {

constexpr std::string_view api_version_header = "Omnigraph-Http-Api";
constexpr std::pair newest_known_api{0, 15};

void warn_of_unknown_api(const std::string& named) {
  std::pair version{0, 0};
  if (RE2::FullMatch(named, R"((\d+)\.(\d+)(?:\.\d+)?)", &version.first, &version.second) &&
      version <= newest_known_api)
    return;
  warn(
      fmt::format("the server speaks version {} of Omnigraph's HTTP API, and this program knows "
                  "those up to {}.{}; check its answers",
                  excerpt(named), newest_known_api.first, newest_known_api.second));
}

}  // namespace

HttpAnswer OmnigraphAdapter::attempt(HttpClient& client, const HttpCall& call) {
  for (bool first = true;; first = false) {
    HttpCall versioned = call;
    if (!api_version_.empty())
      versioned.headers.push_back(fmt::format("{}: {}", api_version_header, api_version_));
    HttpAnswer answer = client.attempt(versioned);
    const std::string wanted = answer.header(api_version_header).value_or("");
    if (wanted.empty() || wanted == api_version_ || printable(wanted) != wanted) return answer;
    warn_of_unknown_api(api_version_ = wanted);
    if (answer.status != 400 || !first) return answer;
  }
}

QueryValues OmnigraphAdapter::with_known(QueryValues query, const QueryValues& optional) const {
  for (const auto& parameter : optional) {
    if (!lacks(parameter.first)) query.push_back(parameter);
  }
  return query;
}

bool OmnigraphAdapter::do_without(const std::string& parameter, const QueryValues& optional) {
  return std::ranges::count(optional, parameter, &QueryValues::value_type::first) > 0 &&
         lacking_.insert(parameter).second;
}

void OmnigraphAdapter::warn_of_missing_steps(const Filter& filter) {
  if (filter.schema_changes == SchemaChanges::all && lacks("schema_changes") &&
      !std::exchange(warned_of_steps_, true))
    warn("this server cannot send the steps of a schema change, and a commit here may have some");
}

void OmnigraphAdapter::add_error_keys(const HttpAnswer& answer, Json& body) {
  if (answer.status != 400 || answer.header(release_header)) return;
  const std::string message = body.at("error");
  if (message.starts_with(rejection_prefix)) body["rejected_position"] = true;
  if (std::string name; RE2::PartialMatch(message, "^unknown query parameter '(\\w+)'", &name))
    body["unknown_parameter"] = name;
}

std::shared_ptr<const Catalog> OmnigraphAdapter::catalog_of(const std::string& source) {
  std::vector<Lineage> lineages = plan_schema(Catalog{}, source, "the served schema").lineages;
  for (Lineage& lineage : lineages)
    lineage.id = replica::stand_in_id(lineage.kind, lineage.names.back());
  return std::make_shared<Catalog>(source, std::move(lineages));
}

void OmnigraphAdapter::require_narrowed_baselines(const HttpAnswer& answer) {
  if (answer.header(release_header)) return;
  throw Error{ErrorKind::bad_request,
              "this server does not offer a baseline at an earlier commit or of some entities",
              "leave out --at, --where, --id, --property and --ignore"};
}

Error OmnigraphAdapter::no_narrowed_commit_list() {
  return {ErrorKind::bad_request,
          "this server does not offer filters, counts or pages on its list of commits",
          "leave out every flag but --branch"};
}

}  // namespace omnigraph
