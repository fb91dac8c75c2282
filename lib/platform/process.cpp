#include "platform/process.hpp"

#include <array>
#include <cerrno>
#include <optional>
#include <system_error>

#include "platform/strings.hpp"
#include "platform/windows_api.hpp"

#ifndef _WIN32
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#endif

namespace thalweg {
namespace {

/// A running program whose standard output is a pipe. The destructor waits until the program exits.
class ChildProcess {
 public:
  ChildProcess(const std::filesystem::path& program, std::string argument);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Returns nothing at the end of the output.
  [[nodiscard]] std::optional<char> read_character() const;

 private:
#ifdef _WIN32
  HANDLE process_ = nullptr;
  HANDLE read_end_ = nullptr;
#else
  pid_t process_ = 0;
  int read_end_ = -1;
#endif
};

#ifdef _WIN32

ChildProcess::ChildProcess(const std::filesystem::path& program, std::string argument) {
  HANDLE write_end = nullptr;
  if (!CreatePipe(&read_end_, &write_end, nullptr, 0)) throw std::system_error(get_last_error());
  SetHandleInformation(write_end, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  STARTUPINFOW startup{.cb = sizeof startup,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdOutput = write_end,
                       .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
  std::wstring command_line = L"\"" + program.native() + L"\" \"" + to_path(argument).native() + L"\"";
  PROCESS_INFORMATION child{};
  const DWORD error_number = CreateProcessW(program.c_str(), command_line.data(), nullptr, nullptr, TRUE,
                                            CREATE_NO_WINDOW, nullptr, nullptr, &startup, &child)
                                 ? ERROR_SUCCESS
                                 : GetLastError();
  CloseHandle(write_end);
  if (error_number != ERROR_SUCCESS) {
    CloseHandle(read_end_);
    throw std::system_error(static_cast<int>(error_number), std::system_category());
  }
  CloseHandle(child.hThread);
  process_ = child.hProcess;
}

ChildProcess::~ChildProcess() {
  CloseHandle(read_end_);
  WaitForSingleObject(process_, INFINITE);
  CloseHandle(process_);
}

std::optional<char> ChildProcess::read_character() const {
  char character = 0;
  DWORD byte_count = 0;
  ReadFile(read_end_, &character, 1, &byte_count, nullptr);
  return byte_count == 1 ? std::optional(character) : std::nullopt;
}

#else

/// Returns the read end and the write end. They close on exec, because the reader sees the end of the output
/// only when no process holds the write end.
std::array<int, 2> create_pipe() {
  std::array<int, 2> ends{};
#ifdef __APPLE__
  if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category());
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
#else
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
#endif
  return ends;
}

ChildProcess::ChildProcess(const std::filesystem::path& program, std::string argument) {
  std::string program_name = program.string();
  const std::array<char*, 3> arguments{program_name.data(), argument.data(), nullptr};
  const auto [read_end, write_end] = create_pipe();
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, write_end, STDOUT_FILENO);
  const int error_number =
      posix_spawn(&process_, program.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(write_end);
  if (error_number != 0) {
    close(read_end);
    throw std::system_error(error_number, std::generic_category());
  }
  read_end_ = read_end;
}

ChildProcess::~ChildProcess() {
  close(read_end_);
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::optional<char> ChildProcess::read_character() const {
  while (true) {
    char character = 0;
    const ssize_t byte_count = read(read_end_, &character, 1);
    if (byte_count == 1) return character;
    if (byte_count == 0 || errno != EINTR) return std::nullopt;
  }
}

#endif

}  // namespace

std::int64_t get_process_id() {
#ifdef _WIN32
  return GetCurrentProcessId();
#else
  return getpid();
#endif
}

void run_child_process(const std::filesystem::path& program, const std::string& argument,
                       const std::function<void(const std::string&)>& line_callback) {
  const ChildProcess child(program, argument);
  std::string line;
  while (const auto character = child.read_character()) {
    if (*character == '\n') {
      line_callback(line);
      line.clear();
    } else if (*character != '\r') {
      line += *character;
    }
  }
}

}  // namespace thalweg
