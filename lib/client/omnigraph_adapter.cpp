#include "lib/client/omnigraph_adapter.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "lib/client/headers.hpp"
#include "lib/client/transport.hpp"
#include "lib/cursor/bookmark.hpp"
#include "lib/filter/narrowing.hpp"
#include "lib/replica/arrangement.hpp"
#include "lib/text/escapes.hpp"
#include "lib/value/value.hpp"
#include "lib/value/watched_sink.hpp"

namespace omnigraph {
namespace {

constexpr std::chrono::milliseconds pause_between_polls{250};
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

const std::vector<SentImage::Value>& newest_values(const SentChange& change) {
  return (change.op == Op::remove ? change.before : change.after).properties;
}

// A type with the properties that the change was sent with, in their order.
Type shape_as_sent(const SentChange& change) {
  Type type{.kind = change.kind, .name = std::string{change.type_name}};
  type.properties.reserve(newest_values(change).size());
  for (const auto& [name, value] : newest_values(change)) {
    // Not every writer escapes a control character in a name.
    if (name.empty() ||
        std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == 0x7F; }))
      throw bad_reply(fmt::format("'{}' is no name of a property", excerpt(name)));
    type.properties.push_back({.name = name, .slot = to_slot + 1 + type.properties.size()});
  }
  return type;
}

}  // namespace

HttpAnswer OmnigraphHttp::attempt(const HttpClient& client, const HttpCall& call) {
  for (bool first = true;; first = false) {
    HttpCall versioned = call;
    if (!api_version_.empty())
      versioned.headers.push_back(fmt::format("{}: {}", api_version_header, api_version_));
    HttpAnswer answer = client(versioned);
    const std::string wanted = answer.header(api_version_header).value_or("");
    if (wanted.empty() || wanted == api_version_ || printable(wanted) != wanted) return answer;
    warn_of_unknown_api(api_version_ = wanted);
    if (answer.status != 400 || !first) return answer;
  }
}

void OmnigraphHttp::add_error_keys(const HttpAnswer& answer, Json& body) {
  if (answer.status != 400 || answer.header(release_header)) return;
  const std::string message = body.at("error");
  if (message.starts_with(rejection_prefix)) body["rejected_position"] = true;
  if (std::string name; RE2::PartialMatch(message, "^unknown query parameter '(\\w+)'", &name))
    body["unknown_parameter"] = name;
}

std::string OmnigraphAdapter::get_page(const std::string& route, const QueryValues& query,
                                       bool max_commits_is_optional) {
  const auto is_optional = [&](const std::string& name, const std::string& value) {
    // A server that sends no steps still stops at every boundary, and a reader of typed values
    // follows any other change through each block's catalog.
    if (name == "schema_changes") return value != "all" || values_ == RemoteValues::typed;
    return name == "wait" || (name == "max_commits" && max_commits_is_optional);
  };
  while (true) {
    QueryValues known;
    for (const auto& [name, value] : query) {
      if (!lacking_.contains(name) || !is_optional(name, value)) {
        known.emplace_back(name, value);
      } else if (name == "wait") {
        std::this_thread::sleep_for(pause_between_polls);
      } else if (name == "schema_changes" && value == "all") {
        lacks_wanted_steps_ = true;
      }
    }
    try {
      return transport_.get(route, known);
    } catch (const NotOffered& refusal) {
      const auto refused =
          std::ranges::find(known, refusal.parameter, &QueryValues::value_type::first);
      if (refused == known.end() || !is_optional(refused->first, refused->second)) throw;
      lacking_.insert(refusal.parameter);
    }
  }
}

void OmnigraphAdapter::warn_of_missing_steps() {
  if (lacks_wanted_steps_ && !std::exchange(warned_of_steps_, true))
    warn("this server cannot send the steps of a schema change, and a commit here may have some");
}

std::optional<std::string> OmnigraphAdapter::read_narrowed(Filter filter, ChangeSink& sink,
                                                           const BlockRead& read) {
  try {
    return read(filter, sink, values_);
  } catch (const NotOffered& refusal) {
    const std::string& name = refusal.parameter;
    if (name != "where" && name != "property" && name != "ignore") throw;
  }
  WatchedSink narrowed{sink, {}, narrowing(filter, *newest_schema())};
  filter.where.reset();
  filter.properties.clear();
  filter.ignored.clear();
  return read(filter, narrowed, RemoteValues::typed);
}

bool OmnigraphAdapter::are_branches(const std::string& one, const std::string& other) {
  return read_document(transport_.get("/branches"), [&](const Json& served) {
    const auto names = served.at("branches").get<std::set<std::string>>();
    return names.contains(one) && names.contains(other);
  });
}

std::shared_ptr<const Catalog> OmnigraphAdapter::newest_schema() {
  const std::string source = read_document(transport_.get("/schema"), [](const Json& served) {
    return served.at("schema_source").get<std::string>();
  });
  if (schema_ && schema_->source() == source) return schema_;
  std::vector<Lineage> lineages = plan_schema(Catalog{}, source, "the served schema").lineages;
  for (Lineage& lineage : lineages)
    lineage.id = replica::stand_in_id(lineage.kind, lineage.names.back());
  return schema_ = std::make_shared<Catalog>(source, std::move(lineages));
}

ServedCatalog OmnigraphAdapter::catalog_at(ServedCatalogs& catalogs, const std::string& commit_id) {
  try {
    if (!lacking_.contains("/catalog")) return catalogs.at(commit_id);
  } catch (const NotOffered&) {
    // Once the route has answered, a bare 404 is some proxy's.
    if (catalogs.has_any()) throw;
    lacking_.insert("/catalog");
  }
  return {newest_schema()};
}

void OmnigraphAdapter::require_narrowed_baseline(const HttpAnswer& answer) {
  if (answer.header(release_header)) return;
  throw Error{ErrorKind::bad_request,
              "this server does not offer a baseline at an earlier commit or of some entities",
              "leave out --at, --where, --id, --property and --ignore"};
}

void OmnigraphAdapter::require_narrowed_list(bool is_narrowed) {
  if (is_narrowed) return;
  throw Error{ErrorKind::bad_request,
              "this server does not offer filters, counts or pages on its list of commits",
              "leave out every flag but --branch"};
}

std::shared_ptr<const Catalog> OmnigraphTypes::begin_block(const std::string& commit_id,
                                                           bool is_empty) {
  // A commit that changes the schema comes as a block with no changes.
  if (is_empty) adapter_.warn_of_missing_steps();
  commit_id_ = commit_id;
  if (typed_ && !schema_) schema_ = adapter_.newest_schema();
  return schema_;
}

const Type& OmnigraphTypes::type_of(SentChange& change) {
  const auto fits = [&](const Type& type) {
    return type.name == change.type_name && type.kind == change.kind &&
           (typed_ || std::ranges::equal(type.properties, newest_values(change), {},
                                         &Property::name, &SentImage::Value::first));
  };
  auto known = by_id_.find(change.type_id);
  if (known == by_id_.end() || !fits(*known->second)) {
    Type& type = types_.emplace_back(typed_ ? as_declared(change) : shape_as_sent(change));
    type.id = change.type_id;
    known = by_id_.insert_or_assign(type.id, &type).first;
  }
  if (typed_) {
    make_canonical(change.before, *known->second);
    make_canonical(change.after, *known->second);
  }
  return *known->second;
}

Type OmnigraphTypes::as_declared(const SentChange& change) {
  // The type may have been added since the schema was read.
  if (schema_->find(change.kind, change.type_name) == nullptr) {
    schema_ = adapter_.newest_schema();
    by_id_.clear();
  }
  if (const Type* type = schema_->find(change.kind, change.type_name)) return *type;
  throw schema_differs(
      fmt::format("it has no {} type '{}'", name_of(change.kind), change.type_name));
}

void OmnigraphTypes::make_canonical(SentImage& image, const Type& type) const try {
  for (auto& [name, value] : image.properties) {
    const Property* property = type.find_property(name);
    if (property == nullptr) throw BadInput{type.unknown_property(name)};
    if (!value.empty()) value = canonical_value(value, type.name, *property);
  }
} catch (const BadInput& fault) {
  throw schema_differs(fault.what());
}

Error OmnigraphTypes::schema_differs(std::string_view how) const {
  return {ErrorKind::conflict,
          fmt::format("the served schema has changed since commit '{}': {}", commit_id_, how)};
}

}  // namespace omnigraph
