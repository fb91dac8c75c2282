#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/files.hpp"
#include "io/common/gdal_support.hpp"
#include "io/table/time_table.hpp"
#include "io/vector/features.hpp"
#include "platform/strings.hpp"
#include "products/common_options.hpp"

namespace thalweg::testing {
namespace {

/// Calls `parse` with seeded mutations of valid `samples`. It must either succeed or throw an Error.
/// THALWEG_FUZZ_ROUNDS sets the number of mutations.
void fuzz_parser(const std::vector<std::string>& samples,
                 const std::function<void(const std::string&)>& parse) {
  const auto round_count =
      static_cast<int>(parse_number(CPLGetConfigOption("THALWEG_FUZZ_ROUNDS", "1500")).value());
  const std::string characters = ",;\t \n\r\"'.-+e9[]{}():=\\#/@TZ\xFF" + std::string(1, '\0');
  std::vector<std::string> insertions{"1e999", "null", "//", "://", "\xC2\xA0", "99999999999999999999"};
  for (const char character : characters) insertions.emplace_back(1, character);
  std::mt19937 random(1);
  int accepted_count = 0;
  for (int round = 0; round < round_count; ++round) {
    std::string text = samples[random() % samples.size()];
    for (auto edit_count = 1 + random() % 4; edit_count > 0; --edit_count) {
      const auto offset = random() % (text.size() + 1);
      const std::string copied = text.substr(random() % (text.size() + 1), random() % 12);
      text.replace(offset, random() % 3,
                   random() % 3 == 0 ? copied : insertions[random() % insertions.size()]);
    }
    try {
      parse(text);
      ++accepted_count;
    } catch (const Error&) {
      continue;
    } catch (const std::exception& error) {
      FAIL() << error.what() << " for " << text;
    }
  }
  EXPECT_GT(accepted_count, 0);
  EXPECT_LT(accepted_count, round_count);
}

TEST(Fuzz, PointTables) {
  const TemporaryDirectory directory;
  const Georeference grid(100, 100, {0, 1, 0, 100, 0, -1}, nullptr);
  fuzz_parser(
      {"name,x,y\n\"a, b\",1.5,2\nc,3,4\n", "Title\n\nx;y;z\n1,5;2;1.000,5\n", "wkt\nMULTIPOINT (1 2)\n"},
      [&](const std::string& text) {
        for (const Point& point : read_points(directory.write_file("p.csv", text), grid).points) {
          ASSERT_TRUE(grid.shape().contains(static_cast<int>(point.x), static_cast<int>(point.y))) << text;
        }
      });
}

TEST(Fuzz, TimeTables) {
  const TemporaryDirectory directory;
  fuzz_parser({"time (min),rain (mm/h)\n0,1.5\n10,0\n", "Zeit;rain\n08:00;1,5\n08:30:15;2\n",
               "date,rain in/hr\n2024-06-01T14:30+02:00,1\n2024/6/2 3:00Z,2\n",
               "year,month,day,hour,rain,unit\n2024,6,1,0,1,mm/5min\n2024,6,1,1,2,0.1 in/h\n",
               "Date\tTime\ttz_cd\train\n10d\t5s\t6s\t9n\n25Jun2024\t1:30 PM\tEDT\t1\n"},
              [&](const std::string& text) {
                const TimeTable table(directory.write_file("t.csv", text));
                const auto values = table.read_values(table.select_column(Quantity::rain), Quantity::rain);
                const auto is_finite = [](double value) { return std::isfinite(value); };
                ASSERT_EQ(values.size(), table.get_times().size()) << text;
                ASSERT_TRUE(std::ranges::is_sorted(table.get_times())) << text;
                ASSERT_TRUE(std::ranges::all_of(table.get_times(), is_finite) &&
                            std::ranges::all_of(values, is_finite))
                    << text;
              });
}

TEST(Fuzz, JobFiles) {
  const TemporaryDirectory directory;
  fuzz_parser(
      {R"({"band": 2, "co": ["A=B", "C=D"], "mask": "m.tif", "overwrite": true, "products": ["area"]})"},
      [&](const std::string& text) { Settings().load(directory.write_file("job.json", text)); });
}

TEST(Fuzz, OptionValues) {
  std::size_t option_index = 0;
  fuzz_parser({"1.5e3", "2 GiB", "us-ft", "true", "A=B", "https://a:b@c/d?e"}, [&](const std::string& text) {
    Settings settings;
    settings.set(options()[option_index++ % options().size()]->name, text);
    get_dem_overrides(settings);
  });
}

}  // namespace
}  // namespace thalweg::testing
