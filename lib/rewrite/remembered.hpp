#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "lib/rewrite/mended_state.hpp"
#include "lib/state/forgotten_keys.hpp"

namespace omnigraph::rewriting {

/// Carries over what a store remembers outside its history: import's notes, the keys that were
/// forgotten, and the ids that cleanup has left no trace of.
class Remembered {
 public:
  /// Throws if a choice would let imports bring back an entity that was forgotten before, and no
  /// --forget can stand for it.
  Remembered(Reading& source, const Choices& choices, const std::set<store::Seq>& dropped);

  /// Is shown each schema that stays, oldest first.
  void note(const SchemaMapping& schema);

  /// After the replay. Throws for a --forget that names no entity, and for a lost one that none
  /// names.
  void save(Writing& target, const std::map<std::string, std::string>& replaced_commit_ids);

 private:
  /// The newest form that a type of the old graph has taken.
  struct Successor {
    TypeNumber old_number{};
    const TypeChoices* choices = nullptr;
    Type now;
    bool keeps_ids = true;
  };

  /// Entities that were forgotten before, and whose hashes a choice makes useless. Each must be
  /// named again, by a --forget that no commit has.
  struct Lost {
    std::string type_id;
    std::size_t unnamed = 0;
    Error refusal;
  };

  [[nodiscard]] bool names_a_lost_entity(const Forgetting& forgetting);
  void save_forgotten_keys(Writing& target);
  void save_import_memos(Writing& target, std::map<std::string, std::string> replaced);

  Reading& source_;
  const Choices& choices_;
  const std::set<store::Seq>& dropped_;
  ForgottenKeys keys_;
  std::vector<Lost> lost_;
  std::map<std::string, Successor> successors_;  ///< By old type id.
};

}  // namespace omnigraph::rewriting
