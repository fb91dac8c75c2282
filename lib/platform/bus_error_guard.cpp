#include "platform/bus_error_guard.hpp"

#ifndef _WIN32

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <utility>
#include <vector>

namespace thalweg {
namespace {

using SignalAction = struct sigaction;
using SignalHandler = void (*)(int, siginfo_t*, void*);

/// A signal handler may take this lock, unlike a mutex. No holder accesses a guarded range.
class SpinLock {
 public:
  void lock() {
    while (is_locked_.test_and_set(std::memory_order_acquire)) {
    }
  }
  void unlock() { is_locked_.clear(std::memory_order_release); }

 private:
  std::atomic_flag is_locked_;
};

struct GuardedRange {
  std::span<std::byte> pages;
  std::atomic<bool>* has_faulted;
};

/// LLVM, Python's faulthandler and others save the handler that they replace, and pass a signal back to it.
/// If one function were installed both before and after such a handler, the two would forward the signal in
/// an infinite loop. Each displaced handler therefore gets its own instance of handle_bus_error(), up to this
/// count.
constexpr std::size_t max_handler_count = 16;

struct GuardRegistry {
  std::size_t page_bytes = sysconf(_SC_PAGESIZE);
  std::mutex writer_mutex;  ///< Serialises changes to all that follows.
  SpinLock ranges_lock;     ///< Excludes the signal handler while `ranges` changes.
  std::vector<GuardedRange> ranges;
  std::array<SignalAction, max_handler_count> displaced_actions{};
  std::size_t handler_count = 0;
};

/// The registry is never destroyed, because a host's static objects may hold maps until the process exits.
GuardRegistry& get_guard_registry() {
  static auto* const registry = new GuardRegistry;
  return *registry;
}

/// Returns false if `address` is in no guarded range.
bool replace_faulting_pages(const std::byte* address) {
  GuardRegistry& registry = get_guard_registry();
  const std::scoped_lock lock(registry.ranges_lock);
  for (const auto& [pages, has_faulted] : registry.ranges) {
    if (std::less()(address, pages.data()) || !std::less()(address, pages.data() + pages.size())) continue;
    *has_faulted = true;
    const auto lost_pages =
        pages.subspan((address - pages.data()) / registry.page_bytes * registry.page_bytes);
    return mmap(lost_pages.data(), lost_pages.size(), PROT_READ | PROT_WRITE,
                MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED;
  }
  return false;
}

/// Does what the system would have done if `action` were still installed.
void forward_signal(const SignalAction& action, siginfo_t* info, void* context) {
  const bool is_ignored = action.sa_handler == SIG_IGN;
  if (is_ignored && (info->si_code == SI_USER || info->si_code < 0))
    return;  // Only a fault cannot be ignored.
  const bool is_fatal = is_ignored || action.sa_handler == SIG_DFL;
  if (is_fatal || (action.sa_flags & SA_RESETHAND) != 0) std::signal(SIGBUS, SIG_DFL);
  if (is_fatal) {
    std::raise(SIGBUS);
  } else if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(SIGBUS, info, context);
  } else {
    action.sa_handler(SIGBUS);
  }
}

template <std::size_t Index>
void handle_bus_error(int /*signal*/, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const bool is_page_fault = info->si_code == BUS_ADRERR || info->si_code == BUS_OBJERR;
  const bool is_handled = is_page_fault && replace_faulting_pages(static_cast<std::byte*>(info->si_addr));
  errno = saved_errno;
  if (!is_handled) forward_signal(get_guard_registry().displaced_actions[Index], info, context);
}

constexpr auto bus_error_handlers = []<std::size_t... Indices>(std::index_sequence<Indices...>) {
  return std::array<SignalHandler, max_handler_count>{handle_bus_error<Indices>...};
}
(std::make_index_sequence<max_handler_count>());

SignalAction get_current_action() {
  SignalAction action{};
  sigaction(SIGBUS, nullptr, &action);
  return action;
}

/// Returns the index of `action` in bus_error_handlers, or max_handler_count if it is not one of them.
std::size_t find_handler_index(const SignalAction& action) {
  return std::ranges::find(bus_error_handlers, action.sa_sigaction) - bus_error_handlers.begin();
}

/// Runs for every guard, because PoCL's LLVM may install its own handler at any time.
void install_handler(GuardRegistry& registry) {
  const SignalAction current_action = get_current_action();
  if (find_handler_index(current_action) < max_handler_count) return;
  const auto known_actions = std::span(registry.displaced_actions).first(registry.handler_count);
  const std::size_t index =
      std::ranges::find_if(known_actions,
                           [&](const SignalAction& known_action) {
                             return known_action.sa_handler == current_action.sa_handler;
                           }) -
      known_actions.begin();
  if (index == max_handler_count) return;
  registry.handler_count = std::max(registry.handler_count, index + 1);
  registry.displaced_actions[index] = current_action;

  SignalAction action{};
  action.sa_sigaction = bus_error_handlers[index];
  action.sa_mask = current_action.sa_mask;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | (current_action.sa_flags & (SA_NODEFER | SA_RESTART));
  sigaction(SIGBUS, &action, nullptr);
}

/// Leaves in place a handler that other code has installed since.
void restore_handler(const GuardRegistry& registry) {
  const std::size_t index = find_handler_index(get_current_action());
  if (index < max_handler_count) sigaction(SIGBUS, &registry.displaced_actions[index], nullptr);
}

}  // namespace

BusErrorGuard::BusErrorGuard(std::span<std::byte> pages, std::atomic<bool>& has_faulted)
    : first_page_(pages.data()) {
  GuardRegistry& registry = get_guard_registry();
  const std::scoped_lock writer_lock(registry.writer_mutex);
  install_handler(registry);
  const std::scoped_lock lock(registry.ranges_lock);
  registry.ranges.push_back({pages, &has_faulted});
}

BusErrorGuard::~BusErrorGuard() {
  GuardRegistry& registry = get_guard_registry();
  const std::scoped_lock writer_lock(registry.writer_mutex);
  if (registry.ranges.size() == 1) restore_handler(registry);
  const std::scoped_lock lock(registry.ranges_lock);
  std::erase_if(registry.ranges,
                [&](const GuardedRange& range) { return range.pages.data() == first_page_; });
}

}  // namespace thalweg

#else

namespace thalweg {

BusErrorGuard::BusErrorGuard(std::span<std::byte> pages, std::atomic<bool>&) : first_page_(pages.data()) {}
BusErrorGuard::~BusErrorGuard() = default;

}  // namespace thalweg

#endif
