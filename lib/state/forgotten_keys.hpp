#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/state/transaction.hpp"
#include "omnigraph/change.hpp"

namespace omnigraph {

/// The entities that `rewrite --forget` has removed, and that imports leave out. Of each, the store
/// has only a keyed hash of the names and values of the key that its type had then.
class ForgottenKeys {
 public:
  /// The entities that were forgotten under one key of one type.
  struct Group {
    std::string type_id;
    std::string type_name;
    std::vector<std::string> names;  ///< Of the key's members, in the order of the id.
    std::set<std::string> hashes;
  };

  /// Tells the forgotten rows of one type. It stands alone, and several threads may use it.
  class Test {
   public:
    [[nodiscard]] bool empty() const { return checks_.empty(); }
    /// Whether some were forgotten under another key than the type has now. An edge's end does not
    /// tell those.
    [[nodiscard]] bool goes_by_a_former_key() const { return former_key_; }
    /// Whether these are the values of a forgotten entity, or of an edge that ends at one.
    [[nodiscard]] bool has(const Fields& fields) const;

   private:
    friend class ForgottenKeys;
    struct Check {
      Group group;
      Type keyed;               ///< The type, with the key that the group names.
      std::optional<Slot> end;  ///< Set if the id is an edge's end.
    };

    std::string secret_;
    std::vector<Check> checks_;
    bool former_key_ = false;
  };

  explicit ForgottenKeys(Reading& tx);

  /// `type` is of `catalog`.
  [[nodiscard]] Test test_for(const Catalog& catalog, const Type& type) const;

  /// The type of `catalog` that `group` is about, with the group's key. Absent if it has no such
  /// type, or that lacks one of the properties.
  [[nodiscard]] static std::optional<Type> keyed_type(const Group& group, const Catalog& catalog);

  /// Whether a value of both types is the same part of an id, and so gives the same hash.
  [[nodiscard]] static bool spell_alike(const ValueType& a, const ValueType& b);

  /// Throws if imports under the schema `after` would not know entities that they know under
  /// `before`: it drops or retypes a column of their key, or brings their type back without one.
  void require_still_known(const Catalog& before, const Catalog& after) const;

  /// Returns whether the entity was not among them yet.
  bool add(const Type& type, std::string_view id);
  [[nodiscard]] std::vector<Group>& groups() { return groups_; }
  void save(Writing& tx) const;

 private:
  std::string secret_;
  std::vector<Group> groups_;
};

}  // namespace omnigraph
