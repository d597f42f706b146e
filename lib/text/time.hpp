#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Dates and times, in UTC and in the years 0000 to 9999.
namespace omnigraph {

inline constexpr std::int64_t millis_per_day = 86'400'000;

[[nodiscard]] std::int64_t now_micros();

[[nodiscard]] bool in_calendar(std::int64_t millis);
/// The day that holds `millis`, counted from 1970-01-01.
[[nodiscard]] std::int64_t day_of(std::int64_t millis);

/// Unix milliseconds for an ISO date, which means its midnight, or an ISO time with or without an
/// offset.
[[nodiscard]] std::optional<std::int64_t> parse_instant(std::string_view text);

/// `2026-03-01`
void append_date(std::string& out, std::int64_t millis);
/// `2026-03-01T08:00:00Z`, with milliseconds where there are any.
void append_instant(std::string& out, std::int64_t millis);
[[nodiscard]] std::string date_text(std::int64_t millis);
[[nodiscard]] std::string instant_text(std::int64_t millis);

/// An integer with `s` (the default), `m`, `h`, `d`, `w`, `mo` (30 days) or `y` (365 days).
/// Throws for anything else.
[[nodiscard]] std::chrono::seconds parse_duration(std::string_view text);
/// Unix microseconds for an ISO date or time, or for an age such as `1d`. Throws for anything else.
[[nodiscard]] std::int64_t parse_moment(std::string_view text);

/// `3 hours`
[[nodiscard]] std::string readable_duration(std::chrono::seconds span);
/// `3 hours ago`
[[nodiscard]] std::string readable_age(std::int64_t micros);
/// `2026-03-01 08:00:00 UTC`
[[nodiscard]] std::string readable_time(std::int64_t micros);

}  // namespace omnigraph
