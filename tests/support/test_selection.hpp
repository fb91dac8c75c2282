// Labels that select tests, and the reasons for which a test may skip. main.cpp applies both.
#pragma once

#include <gtest/gtest.h>

#include <string>

namespace thalweg::testing {

enum class Label {
  oclgrind,  ///< The test is small enough for Oclgrind, which interprets kernels.
  slow,      ///< The test takes too long for the brief sanitizer run, and for the run on PoCL.
};

/// Labels the test `full_name`, which has the form "Suite.Name". Returns true, to initialise a constant.
bool register_label(Label label, const std::string& full_name);

/// The arguments that GTEST_SKIP() may have. A skip with any other reason fails the run.
namespace skip_reason {
inline constexpr const char* one_device = "the machine has no OpenCL device";
inline constexpr const char* no_parameter_types = "the test device does not report parameter types";
}  // namespace skip_reason

}  // namespace thalweg::testing

#define REGISTER_TEST_LABEL(label, suite, name)                \
  [[maybe_unused]] const bool suite##_##name##_is_registered = \
      ::thalweg::testing::register_label(::thalweg::testing::Label::label, #suite "." #name)

/// Defines a test like TEST, with a Label.
#define LABELLED_TEST(label, suite, name)  \
  REGISTER_TEST_LABEL(label, suite, name); \
  TEST(suite, name)

/// Defines a test like TEST_F, with a Label.
#define LABELLED_TEST_F(label, fixture, name) \
  REGISTER_TEST_LABEL(label, fixture, name);  \
  TEST_F(fixture, name)

/// Defines a test like TEST_P, with a Label for all its parameters.
#define LABELLED_TEST_P(label, fixture, name) \
  REGISTER_TEST_LABEL(label, fixture, name);  \
  TEST_P(fixture, name)
