#include "lib/text/json.hpp"

#include <set>
#include <vector>

namespace omnigraph {
namespace {

constexpr std::size_t deepest = 32;

/// Looks for what the parser itself would pass: a key given twice, and nesting deep enough to
/// overflow the stack when the document is copied.
class Lint : public Json::json_sax_t {
 public:
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool key(string_t& name) override { return keys_.back().insert(name).second; }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }

 private:
  bool enter() {
    keys_.emplace_back();
    return keys_.size() <= deepest;
  }
  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys_;
};

}  // namespace

bool is_strict_json(std::string_view text) {
  Lint lint;
  // The parser would take a NUL for the end, and never see what follows it.
  return text.find('\0') == std::string_view::npos && Json::sax_parse(text, &lint);
}

Json parse_strictly(std::string_view text) {
  return is_strict_json(text) ? Json::parse(text) : Json(Json::value_t::discarded);
}

}  // namespace omnigraph
