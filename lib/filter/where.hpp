#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/filter/condition.hpp"
#include "omnigraph/change.hpp"

namespace omnigraph {

/// A `--where` expression, which can be tied to a type of any schema of one graph.
class Where {
 public:
  /// What a name means where one property has it and another had it before a rename.
  enum class Namesakes : std::uint8_t {
    present,  ///< For a question about one state.
    all,      ///< For a feed, which must not silently switch to another property.
  };

  /// Throws for bad syntax, for a name that none of the filter's types has in `names`, and for a
  /// comparison that one of them does not fit. `filter.where` must be set.
  Where(const Filter& filter, const Catalog& names, Namesakes namesakes);
  Where(const Where&) = delete;
  Where& operator=(const Where&) = delete;

  /// The result must not outlive this. Throws if the type is newer than `names` and does not fit.
  [[nodiscard]] Condition bind(const Type& type) const;

 private:
  /// A property that a reference stands for.
  struct Candidate {
    Referent newest;       ///< Under its newest type, for which the term was written.
    Referent own;          ///< As the bound type has it.
    bool must_fit = true;  ///< False if it is dropped, or another property has its name now.
  };

  void check(const Expression& expression, const std::vector<const Type*>& types) const;
  void check_values(const Term& term) const;
  [[nodiscard]] Error unknown_name(const Term& term, const std::vector<const Type*>& types) const;
  [[nodiscard]] std::vector<const Property*> properties_named(const Type& type,
                                                              const Name& name) const;
  [[nodiscard]] std::vector<Candidate> candidates(const Type& type, const Formula& reference) const;
  [[nodiscard]] std::vector<std::vector<Candidate>> interpretations(const Type& type,
                                                                    const Term& term) const;
  [[nodiscard]] std::vector<ValueTest> tests_for(const Type& type, const Term& term) const;
  [[nodiscard]] Error error_for(const Misfit& fault, std::string hint) const;

  std::string source_;
  Catalog names_;
  Namesakes namesakes_;
  MutationQuery no_parameters_{.bare = true};
  Operands operands_{no_parameters_, "{}"};
  Expression expression_;
};

}  // namespace omnigraph
