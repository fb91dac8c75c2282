#include <gtest/gtest.h>

#include <stdexcept>

#include "support/terrains.hpp"
#include "support/test_selection.hpp"
#include "thalweg/error.hpp"

namespace thalweg::testing {
namespace {

Kernel load_typed_kernel() { return get_test_device().load_kernel("typed_parameters.cl", "scale_cell"); }

TEST(Kernel, LaunchWithWrongArgumentsThrows) {
  if (const DeviceInfo& info = get_test_device().info();
      !info.is_builtin && info.platform != "Portable Computing Language")
    GTEST_SKIP() << skip_reason::no_parameter_types;
  const Kernel kernel = load_typed_kernel();
  const Buffer<float> values(get_test_device(), std::vector{3.0F});
  const Buffer<std::int32_t> integers(get_test_device(), 1);
  const Launch single_item;
  const Shape shape(1, 1);
  kernel(single_item, shape, CellIndex{0}, 2.0F, values);
  EXPECT_EQ(values.read_element(0), 6);

  EXPECT_THROW(kernel(single_item, shape, CellIndex{0}, 2.0F), std::logic_error);
  EXPECT_THROW(kernel(single_item, shape, CellIndex{0}, 2, values), std::logic_error);
  EXPECT_THROW(kernel(single_item, shape, CellIndex{0}, 2.0F, integers), std::logic_error);
  EXPECT_THROW(kernel(single_item, shape, values, 2.0F, values), std::logic_error);
  EXPECT_THROW(kernel(single_item, std::array<int, 8>{}, CellIndex{0}, 2.0F, values), std::logic_error);
}

TEST(Kernel, OversizedWorkGroupShrinksOnlyIfItIsAHint) {
  const Kernel kernel = load_typed_kernel();
  const Buffer<float> values(get_test_device(), std::vector{3.0F});
  Launch launch{.group_size = {2 * kernel.get_max_group_size(), 2}};
  EXPECT_THROW(kernel(launch, Shape(1, 1), CellIndex{0}, 2.0F, values), DeviceError);
  launch.group_is_hint = true;
  kernel(launch, Shape(1, 1), CellIndex{0}, 2.0F, values);
  EXPECT_EQ(values.read_element(0), 6);
}

}  // namespace
}  // namespace thalweg::testing
