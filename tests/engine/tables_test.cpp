// Units, headers, dates and numbers in point tables and time series, in the forms that other programs export.
#include <gtest/gtest.h>

#include <format>
#include <tuple>

#include "engine/files.hpp"
#include "io/table/calendar.hpp"
#include "io/table/column_header.hpp"
#include "io/table/table_limit.hpp"
#include "io/table/time_table.hpp"

namespace thalweg::testing {
namespace {

using enum Quantity;
constexpr double cfs = 0.028316846592;

Table parse_table(const std::string& text) {
  return read_table(TemporaryDirectory().write_file("table.csv", text));
}
TimeTable parse_time_table(const std::string& text) {
  return TimeTable(TemporaryDirectory().write_file("series.txt", text));
}

std::vector<double> parse_series(const std::string& text, Quantity quantity) {
  const TimeTable table = parse_time_table(text);
  return table.read_values(table.select_column(quantity), quantity);
}

TEST(Headers, UnitIncludesItsMultiplier) {
  for (const auto& [header, quantity, expected] : std::vector<std::tuple<std::string, Quantity, double>>{
           {"rain mm/5min", rain, 12},
           {"rain_mm_15min", rain, 4},
           {"rain (mm/10 min)", rain, 6},
           {"Rain (0.1 mm/h)", rain, 0.1},
           {"Regen [0,1 mm/Std]", rain, 0.1},
           {"rain (1/100 in/hr)", rain, 0.254},
           {"rain, tenths of mm per hour", rain, 0.1},
           {"intensity in mm/h", rain, 1},
           {"5-min intensity (mm h⁻¹)", rain, 1},
           {"pr (kg m-2 s-1)", rain, 3600},
           {"rate [kg/(m^2 s)]", rain, 3600},
           {"rain.mm.day.", rain, 1 / 24.0},
           {"gauge 10 mm/h", rain, 1},
           {"Discharge, cubic feet per second", discharge, cfs},
           {"Flow (1000 cfs)", discharge, 1000 * cfs},
           {"Flow (1,000 cfs)", discharge, 1000 * cfs},
           {"flow thousand cfs", discharge, 1000 * cfs},
           {"Q (10³ m³/s)", discharge, 1000},
           {"Q (10^-3 m3 s-1)", discharge, 0.001},
           {"Flow ML/day", discharge, 1 / 86.4},
           {"flow (megalitres per day)", discharge, 1 / 86.4},
           {"flow_m3s", discharge, 1},
           {"Q100 (l/min)", discharge, 0.001 / 60},
           {"Total Flow (M3/S)", discharge, 1},
           {"12345_00060", discharge, cfs},
           {"X_00060_00003", discharge, cfs},
           {"wind_speed_10m (km/h)", speed, 1 / 3.6},
           {"Wind speed at 10 m (km/h)", speed, 1 / 3.6},
           {"time (ms)", time, 0.001},
           {"time (10 min)", time, 600},
           {"ElapsedMinutes", time, 60},
           {"hours since start", time, 3600}}) {
    const ColumnHeader actual = parse_column_header(header, quantity);
    EXPECT_NEAR(actual.unit_factor.value_or(0), expected, 1e-9 * expected) << header;
    EXPECT_FALSE(actual.has_unmatched_unit) << header;
  }
}

TEST(Headers, PossibleUnitIsNeverIgnored) {
  for (const char* header :
       {"flow MGD", "flow (l/s/km2)", "flow_l_s_km2", "flow (cfs) x 1000", "flow x1000 (cfs)",
        "flow 1000 (cfs)", "flow 25 cfs", "flow k cfs", "flow (mL/day)", "flow (cm/s)", "flowgpm",
        "flow in thousands (cfs)", "flow (m3)", "flow (cfs) (l/s)", "flow (1.000 cfs)", "flow cfs (l/s)"}) {
    EXPECT_TRUE(parse_column_header(header, discharge).has_unmatched_unit) << header;
  }
}

TEST(Headers, NameThatCannotBeAUnitLeavesTheDefaultUnit) {
  for (const char* header :
       {"north", "gauge A", "rain gauge B", "rain upstream", "Mill Creek", "4711", "site 7"}) {
    const ColumnHeader actual = parse_column_header(header, rain);
    EXPECT_FALSE(actual.has_unmatched_unit || actual.unit_factor) << header;
    // This is what keeps the column from an inflow with another name.
    EXPECT_TRUE(actual.has_unknown_words) << header;
  }
  for (const char* header : {"MGD", "gallons", "rainin", "tenths", "rain Heathrow", "Heathrow (tips)",
                             "gauge m", "1000", "rain in 5 min", "mm in 10 min", "rain inches (mm/h)"}) {
    EXPECT_TRUE(parse_column_header(header, rain).has_unmatched_unit) << header;
  }
}

TEST(TimeTables, TimesAreReadFromAnyColumns) {
  for (const char* text : {
           "year,month,day,hour,minute,rain\n2023,3,14,23,55,7\n2023,3,15,0,5,9\n",
           "YY MM DD hh mm rain\n2023 03 14 23 55 7\n2023 03 15 00 05 9\n",
           "date,hour,min,rain\n2023-03-14,23,55,7\n2023-03-15,0,5,9\n",
           "time,rain\n14/03/2023 23:55,7\n15/03/2023 00:05,9\n",
           "time,rain\n3/14/23 11:55 PM,7\n3/15/23 12:05 AM,9\n",
           "Datum;Uhrzeit;Regen\n14.03.23;23:55;7,0\n15.03.23;00:05;9,0\n",
           "Ordinate,Date,Time,rain\n1,14Mar2023,2355,7\n2,15Mar2023,0005,9\n",
           "Date / Time,rain\n\"14 Mar 2023, 23:55\",7\n\"15 Mar 2023, 00:05\",9\n",
           "STATION,DATE,rain\nCOOP:1,20230314 23:55,7\nCOOP:1,20230315 00:05,9\n",
           "MESS_DATUM;rain\n202303142355;7\n202303150005;9\n",
           ",rain\n2023-03-14 23:55:00+00:00,7\n2023-03-15 00:05:00+00:00,9\n",
           ",time,rain\n0,2023-03-15 00:05,9\n1,2023-03-14 23:55,7\n",
           "time (UTC+1),rain\n2023-03-15 00:55,7\n2023-03-15 01:05,9\n",
           "time,rain\n3/14/2023 7:55 PM EDT,7\n3/14/2023 8:05 PM EDT,9\n",
           "time,rain\nUTC,mm/h\n2023-03-14T23:55Z,7\n2023-03-15T00:05Z,9\n",
       }) {
    SCOPED_TRACE(text);
    const auto times = parse_time_table(text).get_times();
    EXPECT_EQ(format_date_time(times.at(0)), "2023-03-14T23:55:00Z");
    EXPECT_EQ(format_date_time(times.at(1)), "2023-03-15T00:05:00Z");
    EXPECT_EQ(parse_series(text, rain), (std::vector{7.0, 9.0}));
  }
}

TEST(TimeTables, ElapsedTimesSkipTitlesAndIndexColumns) {
  for (const char* text : {
           ",minute,rain\n0,0,7\n1,90,9\n",
           "\"\",\"t_min\",\"rain\"\n\"1\",0,7\n\"2\",90,9\n",
           "hour,minute,rain\n0,0,7\n1,30,9\n",
           "hours,minutes,rain\n0,0,7\n1.5,90,9\n",
           "# time (min),rain (mm/h)\n0,7\n90,9\n",
           "Station,1234\nNote,none\ntime (h),rain\n0,7\n1.5,9\n",
           "time,time_unit,rain\n0,min,7\n90,min,9\n",
           "time (mm:ss),rain\n00:00,7\n90:00,9\n",
           "0\t7\n5400\t9\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_EQ(parse_time_table(text).get_times(), (std::vector{0.0, 5400.0}));
    EXPECT_EQ(parse_series(text, rain), (std::vector{7.0, 9.0}));
  }
}

TEST(TimeTables, HeaderStatesTheDateOrder) {
  const auto times =
      parse_time_table("date (dd/mm/yyyy),h,rain\n01/02/2024,3,7\n02/02/2024,5,9\n").get_times();
  EXPECT_EQ(format_date_time(times.at(0)), "2024-02-01T00:00:00Z");
}

TEST(TimeTables, UsgsDischargeExportsAreRead) {
  const std::string instantaneous =
      "# Provisional data, \"subject to revision\n#\n#    TS   parameter\n"
      "agency_cd\tsite_no\tdatetime\ttz_cd\t77_00065\t77_00065_cd\t78_00060\t78_00060_cd\n"
      "5s\t15s\t20d\t6s\t14n\t10s\t14n\t10s\n"
      "USGS\t01234567\t2023-11-05 01:45\tEDT\t3.10\tP\t100\tP\n"
      "USGS\t01234567\t2023-11-05 01:00\tEST\t3.2\tP\t200\tP:e\n";
  const std::string daily =
      "agency_cd\tsite_no\tdatetime\t9_00060_00003\t9_00060_00003_cd\n5s\t15s\t20d\t14n\t10s\n"
      "USGS\t01234567\t2023-11-05\t100\tA\nUSGS\t01234567\t2023-11-06\t200\tA\n";
  const std::string api =
      "x,y,time_series_id,monitoring_location_id,parameter_code,time,value,unit_of_measure,last_modified\n"
      "-77.1,38.9,ab12,USGS-01234567,00060,2023-11-06,200,ft^3/s,2025-03-10 21:00:00+00:00\n"
      "-77.1,38.9,ab12,USGS-01234567,00060,2023-11-05,100,ft^3/s,2025-03-10 21:00:00+00:00\n";
  for (const std::string& text : {instantaneous, daily, api}) {
    const auto values = parse_series(text, discharge);
    EXPECT_NEAR(values.at(0), 100 * cfs, 1e-9) << text;
    EXPECT_NEAR(values.at(1), 200 * cfs, 1e-9) << text;
  }
  const auto times = parse_time_table(instantaneous).get_times();
  EXPECT_EQ(format_date_time(times.at(0)), "2023-11-05T05:45:00Z");
  EXPECT_EQ(times.at(1) - times.at(0), 900);
}

TEST(TimeTables, AmbiguousTableIsAnError) {
  for (const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
           {"time,flow\n01/02/2024 10:00,5\n01/02/2024 11:00,3\n", "ambiguous"},
           {"time,flow\n25/06/24 10:00,5\n25/06/24 11:00,3\n", "ambiguous"},
           {"date,flow\n45444.5,5\n45444.6,3\n", "\"date\""},
           {"time,flow\n45444.5,5\n45444.6,3\n", "serial date"},
           {"date,slot,flow\n2024-06-01,1,5\n2024-06-01,2,3\n", "same time"},
           {"time (weeks),flow\n0,5\n1,3\n", "weeks"},
           {"time,flow\n60,5\n0,3\n", "must increase"},
           {"time,flow\n0,5\n60,-9999\n", "row 2"},
           {"time,flow\n0,5\n60,Ice\n", "\"Ice\""},
           {"time,flow\n0,5\n60,\n", "row 2"},
           {"time,stage (m)\n0,5\n60,3\n", "another quantity"},
           {"time,77_00065\n0,5\n60,3\n", "another quantity"},
           {"time,parameter_code,value\n0,00065,5\n60,00065,3\n", "another quantity"},
           {"time,value,unit\n0,5,ft\n60,3,ft\n", "\"ft\""},
           {"time,flow (l/s),unit\n0,5,cfs\n60,3,cfs\n", "\"cfs\""},
           {"time,Inflow (CFS),Outflow (CFS)\n0,5,6\n60,3,4\n", "which column"},
           {"site_no,time,flow\n01,0,5\n02,0,3\n", "second time series"},
           {"time\tflow\n0\t950\n5\t1,200\n", "decimals or thousands"},
           {"time;flow\n0;950\n5;1.200\n", "decimals or thousands"}}) {
    SCOPED_TRACE(text);
    expect_error([&] { parse_series(text, discharge); }, expected);
  }
}

TEST(TimeTables, OtherColumnsDecideTheDecimalMark) {
  EXPECT_EQ(parse_series("time\tflow\n0\t950\n2.5\t1,200\n", discharge).at(1), 1200);
  EXPECT_EQ(parse_series("time\tflow\n0\t950\n2,5\t1,200\n", discharge).at(1), 1.2);
  EXPECT_EQ(parse_series("time;flow\n0;950,5\n5;1.200\n", discharge).at(1), 1200);
  EXPECT_EQ(parse_series("time;flow\n0;2,000\n5;1,200\n", discharge).at(1), 1.2);
}

TEST(TimeTables, LabelSelectsOnlyItsOwnDischarge) {
  const TimeTable table = parse_time_table(
      "time,A level (m),flow A (l/s),Q (Mill Weir),1000,Flow (1000 cfs),B Street\n0,1,2,3,4,5,6\n");
  const auto read_first_value = [&](const std::string& label) {
    const auto column = table.find_labelled_column(label, discharge);
    return column ? table.read_values(*column, discharge).front() : -1;
  };
  EXPECT_EQ(read_first_value("a"), 0.002);
  EXPECT_EQ(read_first_value("Mill Weir"), 3);
  EXPECT_EQ(read_first_value("1000"), 4);
  EXPECT_EQ(read_first_value("B"), -1);
}

TEST(TextTables, NamesAndCodesArePreserved) {
  for (const auto& names : std::vector<std::vector<std::string>>{{"6\" pipe", "ford", "8\" pipe"},
                                                                 {"\"Old\" mill", "ford", "#3"},
                                                                 {"a; 1", "b; 2", "c | d"},
                                                                 {"2.1", "2.10", "2.2"},
                                                                 {"7E2", "8", "9"},
                                                                 {"01", "2", "3"}}) {
    for (const char* header : {"name", "parcel"}) {
      const Table table =
          parse_table(std::format("{},x,y\n{},1,2\n{},3,4\n{},5,6\n", header, names[0], names[1], names[2]));
      ASSERT_EQ(table.rows.size(), names.size()) << names[0];
      for (std::size_t row = 0; row < names.size(); ++row)
        EXPECT_EQ(table.rows[row][0].to_string(), names[row]);
    }
  }
  const Table table = parse_table("id,height,note\n1.10,1.10,\"a \"\"b\"\",\nc\"\n1.20,1.25,\n");
  EXPECT_EQ(table.rows[0][0].to_string(), "1.10");
  EXPECT_EQ(table.rows[0][1].get_number(), 1.1);
  EXPECT_EQ(table.rows[0][2].to_string(), "a \"b\",\nc");
}

TEST(TextTables, SizeLimitIsHalfOfTheJobMemory) {
  std::string text = "x,y\n";
  for (int row = 0; row < 2000; ++row) text += "1,2\n";
  {
    const ScopedTableLimit limit(1 << 20);
    expect_error([&] { parse_table(text); }, "512 kB of memory");
    expect_error([&] { parse_table(std::string(70'000, 'x')); }, "64 kB of uncompressed text");
    expect_error([&] { read_table(TemporaryDirectory().write_file("a.geojson", std::string(70'000, ' '))); },
                 "64 kB of uncompressed text");
  }
  EXPECT_EQ(parse_table(text).rows.size(), 2000U);
}

}  // namespace
}  // namespace thalweg::testing
