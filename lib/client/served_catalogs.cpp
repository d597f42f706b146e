#include "lib/client/served_catalogs.hpp"

#include <fmt/format.h>

#include "lib/client/read_document.hpp"
#include "lib/replica/arrangement.hpp"
#include "lib/schema/plan.hpp"
#include "lib/text/digest.hpp"

namespace omnigraph {
namespace {

ServedCatalog read_exact_catalog(const Json& served) {
  const auto bytes = [](const std::string& text) {
    if (auto decoded = base64_decode(text, Base64::standard_padded)) return std::move(*decoded);
    throw bad_reply("its catalog is not base64");
  };
  const std::string lineages = bytes(served.at("lineages"));
  return {std::make_shared<Catalog>(served.at("schema_source"),
                                    served.contains("retypings")
                                        ? decode_lineages(lineages, bytes(served["retypings"]))
                                        : decode_lineages(lineages)),
          true, optional_string(served, "catalog_commit_id").value_or("")};
}

// Omnigraph's server shows its newest schema only, and no type ids: names stand in for those.
ServedCatalog read_bare_schema(const Json& served) {
  const std::string source = served.at("schema_source");
  std::vector<Lineage> lineages = plan_schema(Catalog{}, source, "the served schema").lineages;
  for (Lineage& lineage : lineages)
    lineage.id = replica::stand_in_id(lineage.kind, lineage.names.back());
  return {std::make_shared<Catalog>(source, std::move(lineages)), false};
}

}  // namespace

ServedCatalog ServedCatalogs::at(const std::string& commit_id) {
  std::string answer;
  try {
    if (has_catalog_route_) {
      answer = transport_.get(
          "/catalog", commit_id.empty() ? QueryValues{} : QueryValues{{"commit", commit_id}});
    }
  } catch (const NotOffered&) {
    // Once the route has answered, a bare 404 is some proxy's.
    if (last_.exact) throw;
    has_catalog_route_ = false;
  }
  if (!has_catalog_route_) answer = transport_.get("/schema");
  if (!last_.catalog || answer != last_answer_) {
    last_ = read_document(answer, has_catalog_route_ ? read_exact_catalog : read_bare_schema);
    last_answer_ = std::move(answer);
  }
  return last_;
}

ServedCatalog ServedCatalogs::named(const std::string& catalog_id, const std::string& commit_id) {
  if (last_.id != catalog_id && at(commit_id).id != catalog_id)
    throw bad_reply(fmt::format("commit '{}' is not in the catalog that it names", commit_id));
  return last_;
}

}  // namespace omnigraph
