#include "lib/state/forgotten_keys.hpp"

#include <fmt/format.h>
#include <nettle/hmac.h>

#include <algorithm>
#include <array>

#include "lib/text/digest.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/ulid.hpp"
#include "lib/value/ids.hpp"
#include "omnigraph/error.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph {
namespace {

constexpr std::string_view forgotten_keys_memo = "rewrite/forgotten";

std::string keyed_hash(std::string_view secret, const ForgottenKeys::Group& group,
                       std::string_view id) {
  std::string message;
  for (const std::string& name : group.names) append_netstring(message, name);
  append_netstring(message, id);
  hmac_sha256_ctx context{};
  hmac_sha256_set_key(&context, secret.size(),
                      reinterpret_cast<const std::uint8_t*>(secret.data()));
  hmac_sha256_update(&context, message.size(),
                     reinterpret_cast<const std::uint8_t*>(message.data()));
  std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
  hmac_sha256_digest(&context, digest.size(), digest.data());
  return {digest.begin(), digest.end()};
}

std::optional<Slot> slot_once_named(const Catalog& catalog, const Type& type,
                                    const std::string& name) {
  if (type.kind == Kind::edge && (name == "src" || name == "dst")) return type.slot_of(name);
  const Lineage& lineage = catalog.lineage(type.number);
  // The oldest slot with that name is meant, even if a newer one has taken the name since.
  for (Slot slot = 0; slot < lineage.slots.size(); ++slot) {
    if (!lineage.slots[slot].dropped && lineage.slots[slot].had(name)) return slot;
  }
  return std::nullopt;
}

// A type that was dropped and made again is still about the same people, through all renames.
const Type* type_of(const ForgottenKeys::Group& group, const Catalog& catalog) {
  std::string name = group.type_name;
  bool dropped = false;
  for (const Lineage& lineage : catalog.lineages()) {
    if (dropped ? !lineage.had(name) : lineage.id != group.type_id) continue;
    name = lineage.names.back();
    dropped = lineage.dropped;
    if (!dropped) return catalog.find(lineage.kind, name);
  }
  const auto found = std::ranges::find(catalog.change_order(), name, &Type::name);
  return found != catalog.change_order().end() ? *found : nullptr;
}

bool same_ids(const Type& a, const Type& b) {
  return std::ranges::equal(a.key, b.key, [&](Slot in_a, Slot in_b) {
    const Property* first = a.property_at(in_a);
    const Property* second = b.property_at(in_b);
    return first == nullptr || second == nullptr ||
           ForgottenKeys::spell_alike(first->type, second->type);
  });
}

}  // namespace

ForgottenKeys::ForgottenKeys(Reading& tx) {
  const std::string bytes = tx.recall(forgotten_keys_memo).value_or("");
  ByteReader in{bytes};
  if (!in.empty()) secret_ = in.sized();
  while (!in.empty()) {
    Group& group = groups_.emplace_back();
    group.type_id = in.sized();
    group.type_name = in.sized();
    for (auto left = in.varint(); left > 0; --left) group.names.emplace_back(in.sized());
    for (auto left = in.varint(); left > 0; --left) group.hashes.emplace(in.sized());
  }
}

void ForgottenKeys::save(Writing& tx) const {
  if (groups_.empty()) return;
  std::string bytes;
  append_sized(bytes, secret_);
  for (const Group& group : groups_) {
    append_sized(bytes, group.type_id);
    append_sized(bytes, group.type_name);
    append_varint(bytes, group.names.size());
    for (const std::string& name : group.names) append_sized(bytes, name);
    append_varint(bytes, group.hashes.size());
    for (const std::string& hash : group.hashes) append_sized(bytes, hash);
  }
  tx.remember(forgotten_keys_memo, bytes);
}

bool ForgottenKeys::add(const Type& type, std::string_view id) {
  if (secret_.empty()) secret_ = random_bytes(SHA256_DIGEST_SIZE);
  Group fresh{type.id, type.name, type.key_names(), {}};
  const auto found = std::ranges::find_if(groups_, [&](const Group& group) {
    return group.type_id == fresh.type_id && group.names == fresh.names;
  });
  Group& group = found != groups_.end() ? *found : groups_.emplace_back(std::move(fresh));
  return group.hashes.insert(keyed_hash(secret_, group, id)).second;
}

std::optional<Type> ForgottenKeys::keyed_type(const Group& group, const Catalog& catalog) {
  const Type* type = type_of(group, catalog);
  if (type == nullptr) return std::nullopt;
  Type keyed = *type;
  keyed.key.clear();
  for (const std::string& name : group.names) {
    const auto slot = slot_once_named(catalog, keyed, name);
    if (!slot) return std::nullopt;
    keyed.key.push_back(*slot);
  }
  return keyed;
}

bool ForgottenKeys::spell_alike(const ValueType& a, const ValueType& b) {
  const auto is_verbatim = [](const ValueType& type) {
    return type.scalar == Scalar::string || type.is_integer();
  };
  return a.list == b.list && (a.scalar == b.scalar || (is_verbatim(a) && is_verbatim(b)));
}

void ForgottenKeys::require_still_known(const Catalog& before, const Catalog& after) const {
  for (const Group& group : groups_) {
    const Type* type = type_of(group, after);
    const std::optional<Type> was = keyed_type(group, before);
    // Nothing comes back into a type that is gone, and a branch may predate the columns.
    if (type == nullptr || (!was && type_of(group, before) != nullptr)) continue;
    const std::optional<Type> now = keyed_type(group, after);
    if (now && (!was || same_ids(*was, *now))) continue;
    throw Error{
        ErrorKind::bad_request,
        fmt::format("{} its former key ({}), a forgotten row of {} would come back",
                    now ? "with another type for" : "without", joined(group.names, ", "),
                    type->name),
        was ? fmt::format("nothing was written; keep the column as it is, or change it with "
                          "'omnigraph rewrite' and name the {} again there, with --forget {}:ID",
                          counted(group.hashes.size(), "forgotten row"), type->name)
            : "nothing was written; give the type that column, or another name"};
  }
}

ForgottenKeys::Test ForgottenKeys::test_for(const Catalog& catalog, const Type& type) const {
  Test test;
  test.secret_ = secret_;
  for (const Group& group : groups_) {
    const std::optional<Type> keyed = keyed_type(group, catalog);
    if (!keyed) continue;
    if (keyed->number == type.number) {
      test.checks_.push_back({group, *keyed, std::nullopt});
      test.former_key_ = test.former_key_ || keyed->key != type.key;
    }
    // Under another key, an end says nothing of the values that were hashed.
    if (type.kind != Kind::edge || keyed->key != catalog.at(keyed->number).key) continue;
    if (keyed->number == type.from_type) test.checks_.push_back({group, {}, from_slot});
    if (keyed->number == type.to_type) test.checks_.push_back({group, {}, to_slot});
  }
  return test;
}

bool ForgottenKeys::Test::has(const Fields& fields) const {
  std::string id;
  return std::ranges::any_of(checks_, [&](const Check& check) {
    if (check.end) {
      if (fields[*check.end].empty()) return false;
      id = unquote(fields[*check.end]);
    } else {
      // A part of the key that was empty is null once its column is no longer in the key.
      Fields whole = fields;
      for (const Slot slot : check.keyed.key) {
        if (whole[slot].empty()) whole.set(slot, R"("")");
      }
      derive_id(id, check.keyed, whole);
    }
    return check.group.hashes.contains(keyed_hash(secret_, check.group, id));
  });
}

}  // namespace omnigraph
