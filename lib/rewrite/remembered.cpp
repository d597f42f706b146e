#include "lib/rewrite/remembered.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "lib/state/reclaimed_ids.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/ids.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::rewriting {
namespace {

std::string with_replaced(std::string text, const std::map<std::string, std::string>& replaced) {
  for (const auto& [from, to] : replaced) {
    for (std::size_t at = text.find(from); at != std::string::npos;
         at = text.find(from, at + to.size()))
      text.replace(at, from.size(), to);
  }
  return text;
}

// The flag that would change the ids that `key` gives, as the start of a refusal.
std::optional<std::string> flag_against(const Catalog& catalog, const Type& type,
                                        const std::vector<Slot>& key, const Choices& all) {
  const TypeChoices& choices = all.of(type);
  const auto in_key = [&](const NamedColumn& column) {
    const Property* property = column.in(catalog, type);
    return property != nullptr && std::ranges::count(key, property->slot) > 0 ? property : nullptr;
  };
  for (const NamedColumn& column : choices.omitted) {
    if (in_key(column) != nullptr) return "--omit cannot take " + type.name + "." + column.name;
  }
  for (const Conversion& conversion : choices.conversions) {
    const Property* property = in_key(conversion.column);
    if (property != nullptr &&
        !ForgottenKeys::spell_alike(property->type, conversion.property.type))
      return "--column cannot take " + type.name + "." + property->name;
  }
  if (type.kind == Kind::node) return std::nullopt;
  // An edge's key holds the ids of its ends.
  for (const TypeNumber end : {type.from_type, type.to_type}) {
    const Type& node = catalog.at(end);
    if (all.of(node).key == TypeChoices::Key::given) return "--key cannot take " + node.name;
    if (auto flag = flag_against(catalog, node, node.key, all)) return flag;
  }
  return std::nullopt;
}

}  // namespace

Remembered::Remembered(Reading& source, const Choices& choices, const std::set<store::Seq>& dropped)
    : source_{source}, choices_{choices}, dropped_{dropped}, keys_{source} {
  const auto catalog = source.main_catalog();
  // A hash cannot be made again for another spelling, since its values are gone.
  std::erase_if(keys_.groups(), [&](const ForgottenKeys::Group& group) {
    const std::optional<Type> keyed = ForgottenKeys::keyed_type(group, *catalog);
    const auto flag = keyed ? flag_against(*catalog, *keyed, keyed->key, choices) : std::nullopt;
    if (!keyed || !flag) return false;
    const Error refusal{
        ErrorKind::bad_request,
        fmt::format("{}: imports know a forgotten {} by that", *flag, keyed->name),
        fmt::format("leave the flag out, or name the {} again with --forget {}:ID, by the key that "
                    "the type will have",
                    counted(group.hashes.size(), "forgotten row"), keyed->name)};
    lost_.push_back({keyed->id, group.hashes.size(), refusal});
    return true;
  });
  if (!lost_.empty() && choices.forgettings.empty()) throw Error{lost_[0].refusal};
}

bool Remembered::names_a_lost_entity(const Forgetting& forgetting) {
  for (Lost& lost : lost_) {
    if (lost.unnamed == 0 || !forgetting.type_ids.contains(lost.type_id)) continue;
    --lost.unnamed;
    return true;
  }
  return false;
}

void Remembered::note(const SchemaMapping& schema) {
  for (const Type* type : schema.now().change_order()) {
    const TypeMapping& mapping = schema.at(type->number);
    successors_[mapping.old->id] = {mapping.old->number, mapping.choices, *type,
                                    !mapping.changes_ids && !mapping.matches_rows};
  }
}

void Remembered::save(Writing& target,
                      const std::map<std::string, std::string>& replaced_commit_ids) {
  save_forgotten_keys(target);
  save_import_memos(target, replaced_commit_ids);
  for (const auto& [old_id, successor] : successors_) {
    const ReclaimedIds old{source_, successor.old_number};
    if (old.empty()) continue;
    ReclaimedIds ids{target, successor.now.number};
    successor.keeps_ids ? ids.add(old) : ids.add_every_id();
    ids.save(target.db());
  }
}

void Remembered::save_forgotten_keys(Writing& target) {
  for (ForgottenKeys::Group& group : keys_.groups()) {
    if (const auto found = successors_.find(group.type_id); found != successors_.end())
      group.type_id = found->second.now.id;
  }
  for (const Forgetting& forgetting : choices_.forgettings) {
    bool found = false;
    for (const auto& [old_type_id, successor] : successors_) {
      if (!forgetting.type_ids.contains(old_type_id) || successor.now.key.empty()) continue;
      const std::string id = canonical_id(successor.now, forgetting.id);
      // It may have been forgotten before, or be in dropped commits alone.
      const auto changed_it = [&, number = successor.old_number](store::Seq seq) {
        return source_.find_version(number, id, seq).has_value();
      };
      const bool known = !keys_.add(successor.now, id);
      found = found || known || successor.choices->forgotten_met.contains(id) ||
              (successor.keeps_ids && std::ranges::any_of(dropped_, changed_it));
    }
    if (found || names_a_lost_entity(forgetting)) continue;
    throw Error{ErrorKind::not_found,
                fmt::format("there is no {} to forget, in any commit", excerpt(forgetting.typed)),
                "nothing was written; give the id as 'omnigraph export' prints it, or with --key, "
                "the id that the new key gives"};
  }
  for (const Lost& lost : lost_) {
    if (lost.unnamed > 0) throw Error{lost.refusal};
  }
  keys_.save(target);
}

// They name types and commits by their ids, as plain text.
void Remembered::save_import_memos(Writing& target, std::map<std::string, std::string> replaced) {
  for (const auto& [old_id, successor] : successors_) {
    if (old_id != successor.now.id) replaced[old_id] = successor.now.id;
  }
  auto memos = source_.recall_all("import/");
  // Where a type that was made again has joined the first, the memos of the second count.
  std::ranges::stable_partition(
      memos, [&](const auto& memo) { return with_replaced(memo.first, replaced) == memo.first; });
  for (const auto& [key, value] : memos)
    target.remember(with_replaced(key, replaced), with_replaced(value, replaced));
}

}  // namespace omnigraph::rewriting
