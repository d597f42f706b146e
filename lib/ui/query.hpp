#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace omnigraph::ui {

/// The parameters in a page's URL. A form sends its blank fields too, so empty is like absent.
class Query {
 public:
  Query() = default;
  Query(std::initializer_list<std::pair<std::string, std::string>> values);

  void set(const std::string& name, std::string value);
  [[nodiscard]] Query with(const std::string& name, std::string value) const;

  [[nodiscard]] std::optional<std::string> find(const std::string& name) const;
  [[nodiscard]] std::string operator[](const std::string& name) const {
    return find(name).value_or("");
  }
  /// For a field in which blanks at the ends mean nothing: a phone's keyboard adds them.
  [[nodiscard]] std::optional<std::string> find_trimmed(const std::string& name) const;
  /// 0 if it is absent. Throws if it is no whole number.
  [[nodiscard]] std::uint64_t count(const std::string& name) const;

  /// The relative URL of `page` with these parameters.
  [[nodiscard]] std::string url(std::string_view page) const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace omnigraph::ui
