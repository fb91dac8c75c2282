// An OpenCL device, which builds each program from its embedded source at its first use.

#include <algorithm>

#include <format>
#include <map>
#include <mutex>
#include <optional>

#include "device/backend.hpp"
#include "device/kernel_source.hpp"
#include "device/opencl_api.hpp"
#include "device/staging.hpp"

namespace thalweg::detail {
namespace {

/// Owns an OpenCL object.
template <class Handle>
using OpenclObject = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int(CL_API_CALL*)(Handle)>;

class OpenclBackend final : public Backend {
 public:
  explicit OpenclBackend(DeviceInfo info)
      : info_(std::move(info)),
        device_(list_opencl_handles().at(info_.index)),
        context_(create_object("starting", OPENCL(clReleaseContext), OPENCL(clCreateContext), nullptr, 1,
                               &device_, nullptr, nullptr)),
        queue_(create_object("starting", OPENCL(clReleaseCommandQueue), OPENCL(clCreateCommandQueue),
                             context_.get(), device_, 0)),
        // OpenCL guarantees three dimensions, and a query fails unless there is space for all.
        max_group_extents_(query_value<std::array<std::size_t, 16>>(OPENCL(clGetDeviceInfo), device_,
                                                                    CL_DEVICE_MAX_WORK_ITEM_SIZES)) {}

  [[nodiscard]] std::unique_ptr<BackendMemory> allocate(std::size_t bytes) const override {
    return create_memory(CL_MEM_READ_WRITE, bytes, nullptr);
  }
  [[nodiscard]] std::unique_ptr<BackendMemory> wrap_host_memory(std::span<std::byte> pages,
                                                                bool is_read_only) const override {
    return create_memory((is_read_only ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE) | CL_MEM_USE_HOST_PTR,
                         pages.size(), pages.data());
  }
  [[nodiscard]] std::unique_ptr<BackendKernel> load_kernel(std::string_view file, const std::string& name,
                                                           const std::string& defines) override;
  [[nodiscard]] Extents get_max_group_extents() const override {
    return {max_group_extents_[0], max_group_extents_[1]};
  }
  [[nodiscard]] bool supports_barriers() const override { return true; }
  [[nodiscard]] bool has_device_fence() const override {
    // CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV. PTX has a memory model from version 7.
    constexpr cl_device_info major_version_query = 0x4000;
    return info_.is_cpu || (info_.platform == "NVIDIA CUDA" &&
                            query_value<cl_uint>(OPENCL(clGetDeviceInfo), device_, major_version_query) >= 7);
  }
  void finish() const override { check_status("computing", OPENCL(clFinish)(get_queue())); }

  [[nodiscard]] cl_command_queue get_queue() const { return queue_.get(); }
  [[nodiscard]] bool is_pocl() const { return info_.platform == "Portable Computing Language"; }

  /// Throws a DeviceError that names `action` unless `status` is CL_SUCCESS.
  void check_status(std::string_view action, cl_int status) const {
    if (status == CL_SUCCESS) return;
    const bool is_out_of_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                                  status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
    throw DeviceError(std::format("{} {} while {} (OpenCL error {})", info_.name,
                                  is_out_of_memory ? "ran out of memory" : "failed", action, status),
                      suggest_another_device());
  }

  /// Returns null if a transfer of `bytes` gains nothing from staging.
  [[nodiscard]] StagingBuffer* find_staging_buffer(std::size_t bytes) const {
    if (info_.shares_host_memory || bytes < StagingBuffer::chunk_bytes / 2) return nullptr;
    const std::scoped_lock lock(staging_mutex_);
    if (!staging_)
      staging_.emplace(*this, create_memory(CL_MEM_ALLOC_HOST_PTR, 2 * StagingBuffer::chunk_bytes, nullptr));
    return &*staging_;
  }

 private:
  /// Calls `create(arguments..., &status)`.
  template <class Handle>
  OpenclObject<Handle> create_object(std::string_view action, cl_int(CL_API_CALL* release)(Handle),
                                     auto* create, auto... arguments) const {
    cl_int status = CL_SUCCESS;
    OpenclObject<Handle> object(create(arguments..., &status), release);
    check_status(action, status);
    return object;
  }

  [[nodiscard]] std::unique_ptr<BackendMemory> create_memory(cl_mem_flags flags, std::size_t bytes,
                                                             void* host_pages) const;
  [[nodiscard]] OpenclObject<cl_program> build_program(std::string_view file,
                                                       const std::string& defines) const;

  DeviceInfo info_;
  cl_device_id device_;
  OpenclObject<cl_context> context_;
  OpenclObject<cl_command_queue> queue_;
  std::array<std::size_t, 16> max_group_extents_;
  std::mutex programs_mutex_;
  std::map<std::string, OpenclObject<cl_program>> programs_;
  mutable std::mutex staging_mutex_;
  mutable std::optional<StagingBuffer> staging_;
};

class OpenclMemory final : public BackendMemory {
 public:
  OpenclMemory(const OpenclBackend& backend, OpenclObject<cl_mem> buffer, std::size_t bytes, bool wraps_host)
      : backend_(backend), buffer_(std::move(buffer)), bytes_(bytes), wraps_host_(wraps_host) {}
  OpenclMemory(const OpenclMemory&) = delete;
  OpenclMemory& operator=(const OpenclMemory&) = delete;
  ~OpenclMemory() override {
    if (wraps_host_) OPENCL(clFinish)(backend_.get_queue());
  }

  [[nodiscard]] void* get_handle() const override { return buffer_.get(); }
  void fill(std::span<const std::byte> pattern) const override {
    enqueue("filling a buffer", OPENCL(clEnqueueFillBuffer), buffer_.get(), pattern.data(), pattern.size(), 0,
            bytes_);
  }
  void read(std::size_t offset, std::size_t bytes, void* destination) const override {
    constexpr std::string_view action = "downloading a buffer";
    if (StagingBuffer* staging = backend_.find_staging_buffer(bytes))
      return staging->download({static_cast<std::byte*>(destination), bytes},
                               bind_transfer(action, OPENCL(clEnqueueReadBuffer), offset));
    enqueue(action, OPENCL(clEnqueueReadBuffer), buffer_.get(), CL_TRUE, offset, bytes, destination);
  }
  void write(std::size_t offset, std::size_t bytes, const void* source) const override {
    constexpr std::string_view action = "uploading a buffer";
    if (StagingBuffer* staging = backend_.find_staging_buffer(bytes))
      return staging->upload({static_cast<const std::byte*>(source), bytes},
                             bind_transfer(action, OPENCL(clEnqueueWriteBuffer), offset));
    enqueue(action, OPENCL(clEnqueueWriteBuffer), buffer_.get(), CL_TRUE, offset, bytes, source);
  }
  void copy_from(const BackendMemory& source, std::size_t offset, std::size_t bytes) const override {
    enqueue("copying a buffer", OPENCL(clEnqueueCopyBuffer), static_cast<cl_mem>(source.get_handle()),
            buffer_.get(), offset, offset, bytes);
  }
  [[nodiscard]] void* map(RawBuffer::Access access) const override {
    cl_map_flags flags = CL_MAP_READ;
    if (access == RawBuffer::Access::update) flags |= CL_MAP_WRITE;
    if (access == RawBuffer::Access::overwrite) flags = CL_MAP_WRITE_INVALIDATE_REGION;
    cl_int status = CL_SUCCESS;
    void* address = OPENCL(clEnqueueMapBuffer)(backend_.get_queue(), buffer_.get(), CL_TRUE, flags, 0, bytes_,
                                               0, nullptr, nullptr, &status);
    backend_.check_status("downloading a buffer", status);
    return address;
  }
  /// A device that fails here fails the next call too.
  void unmap(void* address) const noexcept override {
    OPENCL(clEnqueueUnmapMemObject)(backend_.get_queue(), buffer_.get(), address, 0, nullptr, nullptr);
  }

 private:
  void enqueue(std::string_view action, auto* command, auto... arguments) const {
    backend_.check_status(action, command(backend_.get_queue(), arguments..., 0, nullptr, nullptr));
  }
  /// For a staged transfer that begins at `offset` of this buffer.
  [[nodiscard]] StagingBuffer::StartTransfer bind_transfer(std::string_view action, auto* command,
                                                           std::size_t offset) const {
    return [=, this](std::size_t chunk_offset, std::span<std::byte> chunk) {
      enqueue(action, command, buffer_.get(), CL_FALSE, offset + chunk_offset, chunk.size(), chunk.data());
      OPENCL(clFlush)(backend_.get_queue());
    };
  }

  const OpenclBackend& backend_;
  OpenclObject<cl_mem> buffer_;
  std::size_t bytes_;
  bool wraps_host_;
};

class OpenclKernel final : public BackendKernel {
 public:
  OpenclKernel(const OpenclBackend& backend, cl_device_id device, OpenclObject<cl_kernel> kernel,
               const std::string& name)
      : backend_(backend), kernel_(std::move(kernel)), action_("running " + name) {
    backend_.check_status("building " + name, OPENCL(clGetKernelWorkGroupInfo)(
                                                  kernel_.get(), device, CL_KERNEL_WORK_GROUP_SIZE,
                                                  sizeof max_group_size_, &max_group_size_, nullptr));
  }

  [[nodiscard]] std::vector<KernelParameter> list_parameters() const override {
    if (!backend_.is_pocl()) return {};
    std::vector<KernelParameter> parameters;
    const auto count = query_value<cl_uint>(OPENCL(clGetKernelInfo), kernel_.get(), CL_KERNEL_NUM_ARGS);
    parameters.reserve(count);
    for (cl_uint index = 0; index < count; ++index) {
      parameters.push_back(
          {query_text(OPENCL(clGetKernelArgInfo), kernel_.get(), index, CL_KERNEL_ARG_TYPE_NAME),
           query_text(OPENCL(clGetKernelArgInfo), kernel_.get(), index, CL_KERNEL_ARG_NAME)});
    }
    return parameters;
  }

  [[nodiscard]] std::size_t get_max_group_size() const override { return max_group_size_; }

  void enqueue(Extents group_counts, Extents group_size,
               std::span<const ArgumentBytes> arguments) const override {
    for (cl_uint index = 0; const ArgumentBytes argument : arguments) {
      backend_.check_status(action_,
                            OPENCL(clSetKernelArg)(kernel_.get(), index++, argument.size(), argument.data()));
    }
    const Extents item_counts{group_counts[0] * group_size[0], group_counts[1] * group_size[1]};
    backend_.check_status(
        action_, OPENCL(clEnqueueNDRangeKernel)(backend_.get_queue(), kernel_.get(), 2, nullptr,
                                                item_counts.data(), group_size.data(), 0, nullptr, nullptr));
  }

 private:
  const OpenclBackend& backend_;
  OpenclObject<cl_kernel> kernel_;
  std::string action_;
  std::size_t max_group_size_ = 0;
};

std::unique_ptr<BackendMemory> OpenclBackend::create_memory(cl_mem_flags flags, std::size_t bytes,
                                                            void* host_pages) const {
  auto buffer = create_object(std::format("allocating {} MB", bytes >> 20), OPENCL(clReleaseMemObject),
                              OPENCL(clCreateBuffer), context_.get(), flags, bytes, host_pages);
  return std::make_unique<OpenclMemory>(*this, std::move(buffer), bytes, host_pages != nullptr);
}

OpenclObject<cl_program> OpenclBackend::build_program(std::string_view file,
                                                      const std::string& defines) const {
  std::string options =
      std::format("-cl-std=CL1.2 -w -DDEVICE_IS_CPU={:d} -DHAS_CLANG_BUILTINS={:d} -DHAS_DEVICE_FENCE={:d}",
                  info_.is_cpu, is_pocl(), has_device_fence());
  if (is_pocl()) options += " -cl-kernel-arg-info";  // For list_parameters().
  // With exact division and roots, a GPU takes the same branches as a CPU.
  if ((query_value<cl_device_fp_config>(OPENCL(clGetDeviceInfo), device_, CL_DEVICE_SINGLE_FP_CONFIG) &
       CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0) {
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  options += " " + defines;

  const std::string source = expand_kernel_source(file);
  const char* source_text = source.c_str();
  auto program = create_object(std::format("building {}", file), OPENCL(clReleaseProgram),
                               OPENCL(clCreateProgramWithSource), context_.get(), 1, &source_text, nullptr);
  if (OPENCL(clBuildProgram)(program.get(), 1, &device_, options.c_str(), nullptr, nullptr) == CL_SUCCESS)
    return program;
  auto log = query_text(OPENCL(clGetProgramBuildInfo), program.get(), device_, CL_PROGRAM_BUILD_LOG);
  std::ranges::replace(log, '\n', ' ');
  throw DeviceError(
      std::format("{} failed to build {} (build log: {})", info_.name, file, log.substr(0, 600)),
      "update its driver, or " + suggest_another_device());
}

std::unique_ptr<BackendKernel> OpenclBackend::load_kernel(std::string_view file, const std::string& name,
                                                          const std::string& defines) {
  const std::scoped_lock lock(programs_mutex_);
  const std::string key = std::format("{} {}", file, defines);
  if (!programs_.contains(key)) programs_.emplace(key, build_program(file, defines));
  auto kernel = create_object("building " + name, OPENCL(clReleaseKernel), OPENCL(clCreateKernel),
                              programs_.at(key).get(), name.c_str());
  return std::make_unique<OpenclKernel>(*this, device_, std::move(kernel), name);
}

}  // namespace

std::unique_ptr<Backend> create_opencl_backend(const DeviceInfo& info) {
  return std::make_unique<OpenclBackend>(info);
}

}  // namespace thalweg::detail
