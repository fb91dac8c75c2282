// The built-in CPU device: kernels that were compiled with the library, run on oneTBB. Every operation has
// completed when it returns.

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <cstring>
#include <format>
#include <ranges>
#include <sstream>

#include "device/backend.hpp"
#include "device/builtin_programs.hpp"
#include "platform/float_mode.hpp"
#include "platform/machine_memory.hpp"
#include "platform/thread_pool.hpp"
#include "storage/byte_ranges.hpp"

namespace thalweg {
namespace detail {
namespace {

/// The alignment of long16, OpenCL C's largest type.
constexpr std::size_t max_alignment = 128;
/// Work-groups are loops, so their size has no real limit. This one is a typical GPU's.
constexpr std::size_t max_builtin_group_size = 1024;

class BuiltinMemory final : public BackendMemory {
 public:
  explicit BuiltinMemory(std::span<std::byte> bytes, std::shared_ptr<void> owner = {})
      : bytes_(bytes), owner_(std::move(owner)) {}

  [[nodiscard]] void* get_handle() const override { return bytes_.data(); }
  void fill(std::span<const std::byte> pattern) const override { fill_with_pattern(bytes_, pattern); }
  void read(std::size_t offset, std::size_t bytes, void* destination) const override {
    std::memcpy(destination, bytes_.subspan(offset, bytes).data(), bytes);
  }
  void write(std::size_t offset, std::size_t bytes, const void* source) const override {
    std::memcpy(bytes_.subspan(offset, bytes).data(), source, bytes);
  }
  void copy_from(const BackendMemory& source, std::size_t offset, std::size_t bytes) const override {
    source.read(offset, bytes, bytes_.subspan(offset, bytes).data());
  }
  [[nodiscard]] void* map(RawBuffer::Access /*access*/) const override { return bytes_.data(); }
  void unmap(void* /*address*/) const noexcept override {}

 private:
  std::span<std::byte> bytes_;
  std::shared_ptr<void> owner_;
};

class BuiltinKernel final : public BackendKernel {
 public:
  BuiltinKernel(const BuiltinProgram& program, const std::string& name, std::size_t thread_count)
      : entry_point_(program.run),
        flushes_denormals_(program.options.contains("-cl-denorms-are-zero")),
        thread_count_(thread_count) {
    for (const auto line : std::views::split(std::string_view(program.signatures), '\n')) {
      const std::string_view signature(line);
      if (signature.substr(0, signature.find(' ')) == name) {
        parameter_text_ = signature.substr(name.size());
        return;
      }
      ++index_;
    }
    throw std::logic_error(std::format("{} has no kernel {}", program.file, name));
  }

  [[nodiscard]] std::vector<KernelParameter> list_parameters() const override {
    std::vector<KernelParameter> parameters;
    std::istringstream words{std::string(parameter_text_)};
    for (KernelParameter parameter; words >> parameter.type >> parameter.name;)
      parameters.push_back(parameter);
    return parameters;
  }

  [[nodiscard]] std::size_t get_max_group_size() const override { return max_builtin_group_size; }

  void enqueue(Extents group_counts, Extents group_size,
               std::span<const ArgumentBytes> arguments) const override {
    // OpenCL C aligns a vector to its size, which the host's std::array does not.
    struct alignas(max_alignment) Block {
      std::array<std::byte, max_alignment> bytes;
    };
    const auto count_blocks = [](ArgumentBytes argument) {
      return (argument.size() - 1) / max_alignment + 1;
    };
    std::size_t block_count = 0;
    for (const ArgumentBytes argument : arguments) block_count += count_blocks(argument);
    std::vector<Block> blocks(block_count);
    std::vector<const void*> addresses;
    addresses.reserve(arguments.size());
    for (Block* block = blocks.data(); const ArgumentBytes argument : arguments) {
      addresses.push_back(std::memcpy(block, argument.data(), argument.size()));
      block += count_blocks(argument);
    }

    const auto run_groups = [&](const tbb::blocked_range<std::size_t>& groups) {
      const ScopedFloatMode float_mode(flushes_denormals_);
      entry_point_(index_, addresses.data(), group_counts[0], group_counts[1], group_size[0], group_size[1],
                   groups.begin(), groups.end());
    };
    // Work-groups differ in cost, so each thread takes several ranges.
    constexpr std::size_t ranges_per_thread = 16;
    const std::size_t group_count = group_counts[0] * group_counts[1];
    const tbb::blocked_range<std::size_t> groups(0, group_count,
                                                 group_count / (thread_count_ * ranges_per_thread) + 1);
    if (group_count == 1 || thread_count_ == 1) return run_groups(groups);
    // Without isolation, the waiting thread could take an outer task that needs a lock that it holds.
    tbb::this_task_arena::isolate([&] { tbb::parallel_for(groups, run_groups, tbb::simple_partitioner()); });
  }

 private:
  BuiltinEntryPoint* entry_point_;
  bool flushes_denormals_;
  std::size_t thread_count_;
  std::uint32_t index_ = 0;
  std::string_view parameter_text_;
};

class BuiltinBackend final : public Backend {
 public:
  explicit BuiltinBackend(DeviceInfo info) : info_(std::move(info)) {}

  [[nodiscard]] std::unique_ptr<BackendMemory> allocate(std::size_t bytes) const override {
    static constexpr std::align_val_t alignment{max_alignment};
    void* address = operator new(bytes, alignment, std::nothrow);
    if (address == nullptr) throw_out_of_memory(info_, bytes);
    std::shared_ptr<void> owner(address, [](void* allocation) { operator delete(allocation, alignment); });
    return std::make_unique<BuiltinMemory>(std::span(static_cast<std::byte*>(address), bytes),
                                           std::move(owner));
  }

  [[nodiscard]] std::unique_ptr<BackendMemory> wrap_host_memory(std::span<std::byte> pages,
                                                                bool /*is_read_only*/) const override {
    return std::make_unique<BuiltinMemory>(pages);
  }

  [[nodiscard]] std::unique_ptr<BackendKernel> load_kernel(std::string_view file, const std::string& name,
                                                           const std::string& defines) override {
    return std::make_unique<BuiltinKernel>(find_builtin_program(file, defines, info_.driver), name,
                                           info_.compute_units);
  }

  [[nodiscard]] Extents get_max_group_extents() const override {
    return {max_builtin_group_size, max_builtin_group_size};
  }
  [[nodiscard]] bool supports_barriers() const override { return false; }
  [[nodiscard]] bool has_device_fence() const override { return true; }
  void finish() const override {}

 private:
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Backend> create_builtin_backend(const DeviceInfo& info) {
  return std::make_unique<BuiltinBackend>(info);
}

}  // namespace detail

DeviceInfo describe_builtin_device() {
  const auto instruction_sets = list_instruction_sets();
  if (instruction_sets.empty()) {
    throw Error("this build has no kernels for this processor",
                "build it with baseline in THALWEG_INSTRUCTION_SETS");
  }
  const auto memory_bytes = static_cast<std::uint64_t>(get_machine_memory().total_bytes);
  return {.index = -1,
          .name = "Built-in CPU device",
          .platform = "Thalweg",
          .driver = std::string(instruction_sets.front()),
          .is_cpu = true,
          .shares_host_memory = true,
          .compute_units = configure_thread_pool(),
          .memory_bytes = memory_bytes,
          .largest_buffer_bytes = memory_bytes,
          .is_builtin = true};
}

}  // namespace thalweg
