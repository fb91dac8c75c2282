#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <stdexcept>

#include "device/builtin_programs.hpp"
#include "support/terrains.hpp"

namespace thalweg::testing {
namespace {

/// Returns the built-in device with each instruction set that this processor has.
std::vector<Device> list_builtin_variants() {
  std::vector<Device> variants;
  DeviceInfo info = describe_builtin_device();
  for (const std::string_view instruction_set : list_instruction_sets()) {
    info.driver = instruction_set;
    variants.emplace_back(info);
  }
  return variants;
}

TEST(BuiltinDevice, MathFunctionsAreWithinOneUnitOfTheExactValue) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const std::vector special_values{0.0F, -0.0F, 1.0F, -1.0F, 1e-42F, infinity, -infinity, std::nanf("")};
  std::vector<float> xs, ys;
  for (const float x : special_values) {
    xs.insert(xs.end(), special_values.size(), x);
    ys.append_range(special_values);
  }
  const auto sample_value = [](unsigned seed, int i) {
    return static_cast<float>((sample_white_noise(seed, i, 0) - 0.5) *
                              std::exp2(32 * sample_white_noise(seed, i, 1) - 12));
  };
  for (int i = 0; i < 4096; ++i) {
    xs.push_back(sample_value(1, i));
    ys.push_back(sample_value(2, i));
  }

  for (const Device& device : list_builtin_variants()) {
    const Buffer<float> results(device, 16 * xs.size());
    device.load_kernel("builtins.cl", "apply_math_functions")(
        Device::make_linear_launch(xs.size()), Buffer(device, xs), Buffer(device, ys), results);
    const auto actual_values = results.read();
    for (std::size_t i = 0; i < xs.size(); ++i) {
      const double x = xs[i], y = ys[i];
      const std::array exact_values{std::log(x),      std::log2(x),     std::log10(x),  std::exp(x),
                                    std::exp2(x),     std::cbrt(x),     std::sin(x),    std::cos(x),
                                    std::tan(x),      std::asin(x),     std::acos(x),   std::atan(x),
                                    std::atan2(x, y), std::hypot(x, y), std::pow(x, y), std::tanh(x)};
      for (std::size_t k = 0; k < exact_values.size(); ++k) {
        const auto expected = static_cast<float>(exact_values.at(k));
        const float actual = actual_values[16 * i + k];
        ASSERT_TRUE(std::isnan(expected) ? std::isnan(actual) : std::nextafter(actual, expected) == expected)
            << "function " << k << " of " << x << ", " << y << " is " << actual << ", not " << expected;
      }
    }
  }
}

TEST(BuiltinDevice, IntegerAndRelationalFunctionsFollowTheSpecification) {
  const Device& device = get_test_device();
  const Buffer<std::int64_t> results(device, 36);
  device.load_kernel("builtins.cl", "apply_exact_functions")({}, 0, results);
  const std::vector<std::array<std::int64_t, 4>> expected{
      {7, 0, 300, 2147483648}, {0, 32, 23, 0}, {0, 0, 255, 0}, {-2, 0, 2147483647, 0},  {2, 1, 1, 2},
      {0, 0, 0, -1},           {-1, 0, 9, -1}, {1, 0, 2, 1},   {-3, 2, 30, -1073741828}};
  const auto actual = results.read();
  for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_EQ(actual[i], expected[i / 4].at(i % 4)) << i;
}

TEST(BuiltinDevice, EveryWorkItemRunsOnce) {
  const Device& device = get_test_device();
  const Buffer counters(device, std::vector<std::int32_t>(4));
  device.load_kernel("builtins.cl", "count_atomically")({{200, 300}, {4, 3}}, counters);
  EXPECT_EQ(counters.read(), (std::vector{60'000, 30'000 * 59'999, 59'999, -59'999}));
}

TEST(BuiltinDevice, MissingVariantErrorNamesTheLineToAdd) {
  const Device device(describe_builtin_device());
  try {
    std::ignore = device.load_kernel("builtins.cl", "count_atomically", "-DOTHER=1");
    ADD_FAILURE() << "load_kernel did not throw";
  } catch (const std::logic_error& error) {
    EXPECT_TRUE(std::string_view(error.what()).contains("thalweg_add_program(builtins.cl -DOTHER=1)"));
  }
  EXPECT_THROW(std::ignore = device.load_kernel("builtins.cl", "count"), std::logic_error);
}

}  // namespace
}  // namespace thalweg::testing
