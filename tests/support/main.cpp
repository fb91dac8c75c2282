// The main function of the GoogleTest programs. It adds to GoogleTest's own options:
//
//   --label=LABEL                      runs only the tests with that label
//   THALWEG_TEST_EXCLUDE_LABEL=LABEL   leaves out the tests with that label
//
// The run fails if it selects no test, or if a test skips for a reason that is not in `skip_reason`.

#include <cstdlib>
#include <format>
#include <iostream>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "support/test_selection.hpp"

namespace thalweg::testing {
namespace {

using LabelledTests = std::set<std::pair<Label, std::string>>;

LabelledTests& get_labelled_tests() {
  static LabelledTests tests;
  return tests;
}

Label parse_label(std::string_view name) {
  if (name == "oclgrind") return Label::oclgrind;
  if (name == "slow") return Label::slow;
  throw std::invalid_argument(std::format("unknown test label \"{}\"; use oclgrind or slow", name));
}

/// Returns the label of --label. `arguments` are those that GoogleTest did not consume.
std::optional<Label> parse_required_label(std::span<char*> arguments) {
  constexpr std::string_view prefix = "--label=";
  std::optional<Label> label;
  for (const std::string_view argument : arguments) {
    if (!argument.starts_with(prefix) || label)
      throw std::invalid_argument(std::format("unexpected argument {}", argument));
    label = parse_label(argument.substr(prefix.size()));
  }
  return label;
}

std::optional<Label> read_excluded_label() {
  const char* name = std::getenv("THALWEG_TEST_EXCLUDE_LABEL");
  if (name == nullptr || *name == '\0') return std::nullopt;
  return parse_label(name);
}

std::vector<const ::testing::TestInfo*> list_tests() {
  const auto& program = *::testing::UnitTest::GetInstance();
  std::vector<const ::testing::TestInfo*> tests;
  for (int suite_index = 0; suite_index < program.total_test_suite_count(); ++suite_index) {
    const auto& suite = *program.GetTestSuite(suite_index);
    for (int i = 0; i < suite.total_test_count(); ++i) tests.push_back(suite.GetTestInfo(i));
  }
  return tests;
}

std::string get_full_name(const ::testing::TestInfo& test) {
  return std::format("{}.{}", test.test_suite_name(), test.name());
}

/// Returns "Suite.Name", without the prefix and the index that a parameterised test has.
std::string get_declared_name(const ::testing::TestInfo& test) {
  const std::string_view suite = test.test_suite_name();
  const std::string_view name = test.name();
  return std::format("{}.{}", suite.substr(suite.find('/') + 1), name.substr(0, name.find('/')));
}

/// Adds the deselected tests to the negative patterns of --gtest_filter, so that both selections apply.
void filter_by_label(std::optional<Label> required_label, std::optional<Label> excluded_label) {
  std::string filter = GTEST_FLAG_GET(filter);
  for (const auto* test : list_tests()) {
    const std::string name = get_declared_name(*test);
    const auto has_label = [&](Label label) { return get_labelled_tests().contains({label, name}); };
    if ((required_label && !has_label(*required_label)) || (excluded_label && has_label(*excluded_label)))
      filter += (filter.contains('-') ? ":" : "-") + get_full_name(*test);
  }
  GTEST_FLAG_SET(filter, filter);
}

/// Prints each skipped test with its reason. Returns the number of skips whose reason is not allowed.
int report_skips() {
  int unexpected_count = 0;
  for (const auto* test : list_tests()) {
    for (int i = 0; i < test->result()->total_part_count(); ++i) {
      const auto& part = test->result()->GetTestPartResult(i);
      if (!part.skipped()) continue;
      const std::string_view reason = part.message();
      const bool is_allowed = reason == skip_reason::one_device || reason == skip_reason::no_parameter_types;
      unexpected_count += is_allowed ? 0 : 1;
      std::cout << std::format("SKIPPED {}: {}{}\n", get_full_name(*test), reason,
                               is_allowed ? "" : " (FAILED: this reason is not in skip_reason)");
    }
  }
  return unexpected_count;
}

int run_tests(int argc, char** argv) {
  // Makes a kernel launch with wrong arguments throw.
  setenv("THALWEG_CHECK_KERNEL_ARGUMENTS", "1", 1);
  ::testing::InitGoogleTest(&argc, argv);
  // GoogleTest has printed its help, but leaves the argument.
  if (argc == 2 && std::string_view(argv[1]) == "--help") return EXIT_SUCCESS;
  filter_by_label(parse_required_label(std::span(argv, argc).subspan(1)), read_excluded_label());
  const int status = RUN_ALL_TESTS();
  if (::testing::UnitTest::GetInstance()->test_to_run_count() == 0)
    throw std::runtime_error("no test was selected");
  return report_skips() > 0 ? EXIT_FAILURE : status;
}

}  // namespace

bool register_label(Label label, const std::string& full_name) {
  get_labelled_tests().emplace(label, full_name);
  return true;
}

}  // namespace thalweg::testing

int main(int argc, char** argv) try {
  return thalweg::testing::run_tests(argc, argv);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
