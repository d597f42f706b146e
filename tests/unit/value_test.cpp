#include "lib/value/value.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>
#include <random>

#include "lib/text/decimal.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/time.hpp"

namespace omnigraph {
namespace {

std::string as(Scalar scalar, const std::string& json) {
  return canonical_value(json, "T", {"p", {scalar}});
}

}  // namespace

TEST_CASE("every double keeps its bits, and its spellings become one") {
  std::mt19937_64 chance{1};
  for (int i = 0; i < 5000; ++i) {
    const double number = i % 2 == 0 ? std::bit_cast<double>(chance())
                                     : static_cast<double>(chance() % 10'000'000) / 1000;
    if (!std::isfinite(number)) continue;
    const std::string text = as(Scalar::f64, fmt::format("{:.17e}", number));
    CAPTURE(text);
    CHECK(std::bit_cast<std::uint64_t>(std::strtod(text.c_str(), nullptr)) ==
          std::bit_cast<std::uint64_t>(number));
    CHECK(as(Scalar::f64, fmt::format("{}", number)) == text);
    CHECK(as(Scalar::f64, text) == text);
  }
}

TEST_CASE("floats print plainly from 0.00001 to below 1e16") {
  for (const auto& [written, printed] : {std::pair{"7", "7.0"},
                                         {"1.50", "1.5"},
                                         {"0.00001", "0.00001"},
                                         {"0.000001", "1e-6"},
                                         {"9999999999999998", "9999999999999998.0"},
                                         {"1e16", "1e+16"},
                                         {"15e19", "1.5e+20"},
                                         {"-0", "-0.0"},
                                         {"0.0", "0.0"},
                                         {"100.00", "100.0"},
                                         {"1e-999", "0.0"},
                                         {"0.10000000000000001", "0.1"},
                                         {"9007199254740993", "9007199254740992.0"}}) {
    CHECK(as(Scalar::f64, written) == printed);
  }
  CHECK(as(Scalar::f32, "0.10000000149011612") == "0.1");
  CHECK(as(Scalar::f32, "16777217") == "16777216.0");
  CHECK_THROWS_AS(as(Scalar::f32, "1e39"), BadInput);
}

TEST_CASE("numbers compare by value, beyond what a double tells apart") {
  CHECK(std::is_lt(compare_numbers("18446744073709551614", "18446744073709551615")));
  CHECK(std::is_lt(compare_numbers("-10", "-9.5")));
  CHECK(std::is_lt(compare_numbers("1e-6", "0.00001")));
  CHECK(std::is_eq(compare_numbers("-0.0", "0")));
  CHECK(std::is_eq(compare_numbers("1.5e+20", "150000000000000000000")));
}

TEST_CASE("every instant of the calendar reads back as itself") {
  std::mt19937_64 chance{2};
  std::uniform_int_distribution<std::int64_t> any{-62'167'219'200'000, 253'402'300'799'999};
  for (int i = 0; i < 5000; ++i) {
    const std::int64_t millis =
        i < 2 ? std::array{any.min(), any.max()}.at(static_cast<std::size_t>(i)) : any(chance);
    const std::string text = as(Scalar::datetime, std::to_string(millis));
    CHECK(parse_instant(unquote(text)) == millis);
    CHECK(as(Scalar::datetime, text) == text);
  }
  CHECK_THROWS_AS(as(Scalar::datetime, std::to_string(any.max() + 1)), BadInput);
}

TEST_CASE("every ASCII character survives quoting, at any place in a word") {
  for (char c = 0; c >= 0 && c < 127; ++c) {
    for (std::size_t place = 0; place < 18; ++place) {
      const std::string text = std::string(place, 'a') + c + "é-------";
      CHECK(unquote(json_string(text)) == text);
      CHECK(as(Scalar::string, json_string(text)) == json_string(text));
    }
  }
}

}  // namespace omnigraph
