#pragma once

#include <optional>
#include <string>

namespace thalweg {

inline constexpr double seconds_per_day = 86400;

struct DateTime {
  double seconds = 0;  ///< Since 1970, in UTC. A time without a zone is in UTC.
  bool has_time = false;
  bool has_zone = false;
};

enum class DateOrder {
  year_month_day,        ///< With a year of four digits: "2024-06-25", "2024/6/25", "20240625".
  day_month_year,        ///< "25/06/2024", "25.6.24", "25Jun2024".
  month_day_year,        ///< "6/25/2024", "June 25, 2024".
  short_year_month_day,  ///< "24-06-25".
};

/// Parses a date, which a time of day and a zone may follow, as in "2024-06-01T14:30:00+02:00".
std::optional<DateTime> parse_date_time(const std::string& text, DateOrder order = DateOrder::year_month_day);
/// Whether `text` is a date in any DateOrder.
bool is_date(const std::string& text);
/// Returns the seconds since midnight of "14:30", "14:30:15.5" or "2:30 PM". Hours may exceed 24.
std::optional<double> parse_time_of_day(const std::string& text);
/// Returns the seconds east of UTC of "Z", "UTC", "+02:00" or "GMT-7".
std::optional<double> parse_utc_offset(const std::string& text);
/// As parse_utc_offset(), but also accepts CET, CEST and the US abbreviations that the USGS writes.
std::optional<double> parse_zone_name(const std::string& name);
/// Formats seconds since 1970 as ISO 8601 in UTC, with milliseconds unless they are 0.
std::string format_date_time(double seconds);

}  // namespace thalweg
