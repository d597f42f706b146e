#pragma once

#include <map>
#include <string>
#include <string_view>

#include "lib/filter/mutation.hpp"

namespace omnigraph {

/// Gives the operands of one run of a query their values.
class Operands {
 public:
  /// `parameters` is a JSON object. `query` must outlive this.
  Operands(const MutationQuery& query, std::string_view parameters);

  /// The canonical value of `operand` for `owner.property`; empty for null. Throws BadInput.
  /// Sets `precision` if the value is rounded, and otherwise leaves it.
  [[nodiscard]] std::string value_of(const Operand& operand, std::string_view owner,
                                     const Property& property, Precision& precision) const;

 private:
  [[nodiscard]] std::string parameter_for(const std::string& name, std::string_view owner,
                                          const Property& property, Precision& precision) const;

  const MutationQuery& query_;
  std::map<std::string, const Property*> declared_;
  std::map<std::string, std::string> given_;  ///< JSON as written.
  std::string now_;
};

}  // namespace omnigraph
