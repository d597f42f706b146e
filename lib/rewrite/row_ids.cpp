#include "lib/rewrite/row_ids.hpp"

#include "lib/io/scratch_folder.hpp"
#include "lib/text/digest.hpp"

namespace omnigraph::rewriting {
namespace {

constexpr std::string_view ulid_digits = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

}  // namespace

bool RowIds::is_made_up(std::string_view id) {
  return id.size() == ulid_length && id.find_first_not_of(ulid_digits) == std::string_view::npos;
}

std::string RowIds::find(const State& base, const Type& type, std::string_view old_id) {
  if (!db_) return std::string{old_id};
  auto query =
      db_->prepare("SELECT lane, seq, id FROM ids WHERE type = ?1 AND old = ?2 ORDER BY seq DESC");
  for (query.with(type.number, store::Blob{old_id}); query.step();) {
    if (base.view().sees(query.as<store::Lane>(0), query.as<store::Seq>(1))) return query.text(2);
  }
  return std::string{old_id};
}

void RowIds::assign(const State& base, const Type& type, std::string_view old_id,
                    std::string_view id, store::Lane lane, store::Seq seq) {
  if (find(base, type, old_id) == id) return;
  if (!db_) {
    // The file loses its name as soon as it is open, and so goes however the process ends.
    db_ = std::make_unique<store::Database>(ScratchFolder{}.path() / "ids",
                                            store::Database::Access::create, "a temporary file",
                                            std::chrono::milliseconds{0});
    db_->execute(R"sql(
      PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768; BEGIN;
      CREATE TABLE ids (type, old, seq, lane, id, PRIMARY KEY (type, old, seq)) WITHOUT ROWID)sql");
  }
  db_->run("INSERT INTO ids VALUES (?1, ?2, ?3, ?4, ?5)", type.number, store::Blob{old_id}, seq,
           lane, store::Blob{id});
}

std::string RowIds::make_up(State& base, const Type& type, std::string_view old_id,
                            Image image) const {
  std::string seed = salt_;
  append_netstring(seed, old_id);
  seed += image;
  std::string id;
  do {
    seed = Sha256{}.add(seed).bytes();
    id = "0";
    for (std::size_t at = 1; at < ulid_length; ++at)
      id += ulid_digits[static_cast<unsigned char>(seed[at]) % ulid_digits.size()];
  } while (base.contains(type, id));
  return id;
}

}  // namespace omnigraph::rewriting
