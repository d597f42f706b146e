#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/filter/condition.hpp"
#include "lib/value/change.hpp"

namespace omnigraph {

/// A `--where` expression, which can be tied to a type of any schema of one graph.
class Where {
 public:
  /// What a name means where one property has it and another had it before a rename.
  enum class Namesakes : std::uint8_t {
    present,  ///< For a question about one state.
    all,      ///< For a feed, which must not turn to another property unseen.
  };

  /// Throws for bad syntax, for a name that none of the filter's types has in `names`, and for a
  /// comparison that one of them does not fit. `filter.where` must be set.
  Where(const Filter& filter, const Catalog& names, Namesakes namesakes);
  Where(const Where&) = delete;
  Where& operator=(const Where&) = delete;

  /// The result must not outlive this. Throws if the type is newer than `names` and does not fit.
  [[nodiscard]] Condition bind(const Type& type) const;

 private:
  void check(const Expression& expression, const std::vector<const Type*>& types) const;
  [[nodiscard]] std::vector<const Property*> holders(const Type& type, const Term& term) const;
  [[nodiscard]] std::vector<ValueTest> tests_for(const Type& type, const Term& term) const;
  [[nodiscard]] std::optional<ValueTest> test_if_it_fits(const Type& type, const Property& member,
                                                         const Term& term) const;
  [[nodiscard]] ValueTest exact_test(const Type& type, const Property& member,
                                     const Term& term) const;
  [[nodiscard]] Error error_for(const Misfit& fault, std::string hint) const;

  std::string source_;
  Catalog names_;
  Namesakes namesakes_;
  Query no_parameters_{.bare = true};
  Operands operands_{no_parameters_, "{}"};
  Expression expression_;
};

/// What `names` remembers of a type from any schema of its graph; null for one that is newer.
[[nodiscard]] const Lineage* lineage_in(const Catalog& names, const Type& type);

}  // namespace omnigraph
