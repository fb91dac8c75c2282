#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "engine/files.hpp"
#include "storage/mapping.hpp"

namespace thalweg::testing {
namespace {

constexpr std::size_t scratch_file_bytes = 1 << 20;

std::byte read_byte(const std::byte* address) { return *static_cast<const volatile std::byte*>(address); }

class DamagedScratchFile : public ::testing::Test {
 protected:
  /// Raises SIGBUS on a mapping that belongs to the host, not to the library.
  void raise_foreign_fault() const {
    const FileHandle handle(directory.write_file("empty", ""), FileHandle::Mode::read_only);
    read_byte(static_cast<std::byte*>(mmap(nullptr, 1, PROT_READ, MAP_SHARED, handle.get_descriptor(), 0)));
  }

  TemporaryDirectory directory;
  std::shared_ptr<Scratch> scratch = std::make_shared<Scratch>(directory.get_path(""), scratch_file_bytes);
  std::shared_ptr<ScratchFile> file = scratch->create_file(scratch_file_bytes);
};

TEST_F(DamagedScratchFile, FaultOnAnotherThreadBecomesAnError) {
  Mapping mapping(file, 0, scratch_file_bytes, true);
  std::filesystem::resize_file(file->get_path(), 0);
  std::thread([&] { EXPECT_EQ(read_byte(mapping.data() + 5000), std::byte{0}); }).join();
  // With the size restored, only the fault shows the damage, as after an I/O error.
  std::filesystem::resize_file(file->get_path(), scratch_file_bytes);
  expect_error([&] { mapping.touch(mapping.data()); }, "truncated");
  expect_error([&] { mapping.close(); }, "truncated");
  expect_error([&] { scratch->check_integrity(); }, "truncated");
}

TEST_F(DamagedScratchFile, TruncationWithinAPageIsAnError) {
  Mapping mapping(file, 0, scratch_file_bytes, true);
  std::filesystem::resize_file(file->get_path(), scratch_file_bytes - 1);
  expect_error([&] { mapping.close(); }, "truncated");
}

TEST_F(DamagedScratchFile, DeletionIsAnError) {
  std::filesystem::remove(file->get_path());
  expect_error([&] { const Mapping mapping(file, 0, scratch_file_bytes, false); }, "deleted");
}

TEST_F(DamagedScratchFile, HostsHandlerGetsOnlyItsOwnFaultsAndIsRestored) {
  static constexpr auto host_handler = +[](int /*signal*/) { _exit(42); };
  const auto run_host = [&] {
    std::signal(SIGBUS, host_handler);
    std::ignore = Mapping(file, 0, 1, false).data();
    if (std::signal(SIGBUS, host_handler) != host_handler) _exit(1);
    const Mapping mapping(file, 0, scratch_file_bytes, false);
    std::filesystem::resize_file(file->get_path(), 0);
    read_byte(mapping.data());
    std::fputs("survived the library's fault", stderr);
    raise_foreign_fault();
  };
  EXPECT_EXIT(run_host(), ::testing::ExitedWithCode(42), "survived");
}

TEST_F(DamagedScratchFile, ForeignFaultStaysFatalPastAHandlerThatChainsBack) {
  static struct sigaction saved_action {};
  const auto run_host = [&] {
    std::signal(SIGBUS, SIG_DFL);
    const Mapping earlier_mapping(file, 0, 1, false);
    // Like LLVM's handler, this one reinstalls its predecessor and lets the fault repeat.
    struct sigaction action {};
    action.sa_handler = [](int number) { sigaction(number, &saved_action, nullptr); };
    sigaction(SIGBUS, &action, &saved_action);
    const Mapping later_mapping(file, 0, 1, false);
    raise_foreign_fault();
  };
  EXPECT_EXIT(run_host(), ::testing::KilledBySignal(SIGBUS), "");
}

}  // namespace
}  // namespace thalweg::testing
