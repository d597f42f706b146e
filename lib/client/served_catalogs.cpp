#include "lib/client/served_catalogs.hpp"

#include <fmt/format.h>

#include "lib/client/transport.hpp"
#include "lib/text/digest.hpp"

namespace omnigraph {
namespace {

ServedCatalog read_served_catalog(const Json& served) {
  const auto bytes = [](const std::string& text) {
    if (auto decoded = base64_decode(text, Base64::standard_padded)) return std::move(*decoded);
    throw bad_reply("its catalog is not base64");
  };
  return {std::make_shared<Catalog>(
              served.at("schema_source"),
              decode_lineages(bytes(served.at("lineages")), bytes(served.at("retypings")))),
          served.at("catalog_commit_id")};
}

}  // namespace

const ServedCatalog& ServedCatalogs::at(const std::string& commit_id) {
  std::string answer = transport_.get("/catalog", {{"commit", commit_id}});
  if (!has_any() || answer != last_answer_) {
    last_ = read_document(answer, read_served_catalog);
    last_answer_ = std::move(answer);
  }
  return last_;
}

std::shared_ptr<const Catalog> ServedCatalogs::named(const std::string& catalog_id,
                                                     const std::string& commit_id) {
  if (last_.id != catalog_id && at(commit_id).id != catalog_id)
    throw bad_reply(fmt::format("commit '{}' is not in the catalog that it names", commit_id));
  return last_.catalog;
}

}  // namespace omnigraph
