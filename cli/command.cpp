#include "cli/command.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <algorithm>

#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::cli {
namespace {

std::uint64_t count_for(const std::string& names, const std::string& text) {
  if (const auto count = parse_count(text)) return *count;
  throw Error{ErrorKind::usage,
              fmt::format("{} takes a whole number, not '{}'", split(names, ',').back(), text)};
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  return CLI::detail::split(std::string{text}, separator);
}

std::string shielded(std::string argument) {
  if (argument.starts_with('[') && argument.ends_with(']')) argument += '\0';
  return argument;
}

std::string unshielded(std::string argument) {
  std::erase(argument, '\0');
  return argument;
}

bool Command::has(const std::string& flag) const {
  return app_.get_option_no_throw(flag) != nullptr;
}

Command::Option& Command::Option::required() {
  option_->required();
  return *this;
}

Command::Option& Command::Option::repeatable() {
  option_->take_all();
  if (option_->get_positional()) option_->expected(1, -1)->allow_extra_args();
  return *this;
}

Command::Option& Command::Option::excludes(const Option& other) {
  option_->excludes(other.option_);
  return *this;
}

Command::Option& Command::Option::under(const std::string& heading) {
  // CLI11 takes an empty group for a hidden flag, and then leaves its name out of errors.
  option_->group(heading.empty() ? leading_heading : heading);
  return *this;
}

Command::Option& Command::Option::unlisted() {
  return under(unlisted_heading);
}

Command::Option Command::option(const std::string& names, const std::string& value,
                                const std::string& help, Setter set) {
  // Raw results, since CLI11's own conversions would take an empty value for none.
  const CLI::callback_t set_each = [set = std::move(set)](const CLI::results_t& values) {
    for (const std::string& value : values) set(unshielded(value));
    return true;
  };
  return Option{app_.add_option(names, set_each, help)->type_name(value)}.under(heading_);
}

Command::Option Command::option(const std::string& names, const std::string& value,
                                const std::string& help, std::string& target) {
  return option(names, value, help, [&target](const std::string& text) { target = text; });
}

Command::Option Command::option(const std::string& names, const std::string& value,
                                const std::string& help, std::optional<std::string>& target) {
  return option(names, value, help, [&target](const std::string& text) { target = text; });
}

Command::Option Command::option(const std::string& names, const std::string& value,
                                const std::string& help, std::vector<std::string>& target) {
  return option(names, value, help, [&target](const std::string& text) { target.push_back(text); })
      .repeatable();
}

Command::Option Command::option(const std::string& names, const std::string& value,
                                const std::string& help, std::set<std::string>& target) {
  return option(names, value, help, [&target](const std::string& text) { target.insert(text); })
      .repeatable();
}

Command::Option Command::option(const std::string& names, const std::string& value,
                                const std::string& help, std::uint64_t& target) {
  return option(names, value, help,
                [names, &target](const std::string& text) { target = count_for(names, text); });
}

Command::Option Command::option(const std::string& names, const std::string& value,
                                const std::string& help, std::optional<std::uint64_t>& target) {
  return option(names, value, help,
                [names, &target](const std::string& text) { target = count_for(names, text); });
}

Command::Option Command::choice(const std::string& names, const std::string& choices,
                                const std::string& help, Setter set) {
  return option(
      names, choices, help, [names, choices, set = std::move(set)](const std::string& text) {
        const std::vector<std::string> allowed = split(choices, '|');
        if (std::ranges::find(allowed, text) == allowed.end()) {
          throw Error{ErrorKind::usage, fmt::format("{} takes {}, not '{}'{}", names, choices, text,
                                                    did_you_mean(text, allowed))};
        }
        set(text);
      });
}

Command::Option Command::flag(const std::string& names, const std::string& help, bool& target) {
  return flag(names, help, [&target] { target = true; });
}

Command::Option Command::flag(const std::string& names, const std::string& help,
                              std::function<void()> set) {
  return Option{app_.add_flag_callback(names, std::move(set), help)}.under(heading_);
}

}  // namespace omnigraph::cli
