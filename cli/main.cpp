#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iostream>

#ifdef _WIN32
#include <filesystem>
#endif

#include "arguments.hpp"
#include "credentials.hpp"
#include "help.hpp"
#include "query_server.hpp"
#include "signals.hpp"
#include "thalweg/job.hpp"
#include "thalweg/worker.hpp"

namespace thalweg::cli {
namespace {

constexpr int cancelled_exit_status = 130;

void print_devices() {
  for (const DeviceInfo& device : devices()) {
    std::cout << device.index << "  " << (device.is_cpu ? "cpu" : "gpu") << "  " << device.name << " ("
              << device.compute_units << " compute units, " << (device.memory_bytes >> 20) << " MB; "
              << device.platform << " " << device.driver << ")\n";
  }
}

void run_job(const std::string& command, const std::vector<std::string>& tokens) {
  const Arguments arguments = parse_arguments(command, tokens);
  ProgressDisplay display(arguments.progress);
  install_signal_handlers();
  Job job(arguments.dem, arguments.settings);
  job.watch({.progress =
                 [&](double fraction, std::string_view stage) {
                   display.show_progress(fraction, stage);
                   return !poll_interruption();
                 },
             .notice = [&](std::string_view message) { display.show_notice(message); },
             .format_option = std::bind_front(&ProgressDisplay::record_option, &display)});
  const auto paths =
      command == "map" ? job.map(arguments.output, arguments.products) : job.write(command, arguments.output);
  for (const auto& path : paths) display.show_file(path);
#if (defined(__linux__) || defined(_WIN32)) && defined(NDEBUG)
  // Tearing down OpenCL, PROJ and GDAL would add 5% to the run time of a small job.
  std::cout.flush();
  std::quick_exit(0);
#endif
}

/// Runs on a Dask worker. Reads one task name per line of standard input, and prints one line for each:
/// "done" or the error message. `arguments` are the scratch directory and the device.
void run_worker_loop(const std::vector<std::string>& arguments) {
  if (arguments.size() != 2) {
    throw Error("only a job with " + Message::option("scheduler") + " starts \"thalweg worker\"");
  }
  Worker worker(arguments[0], arguments[1]);
  for (std::string task_name; std::getline(std::cin, task_name);) {
    try {
      worker.serve(task_name);
      std::cout << "done" << std::endl;
    } catch (const std::exception& error) {
      std::cout << replace_control_characters(error.what()) << std::endl;
    }
  }
}

void dispatch_command(std::vector<std::string> tokens) {
  const auto is_help_token = [](const std::string& token) {
    return token == "--help" || token == "-h" || token == "help";
  };
  if (tokens.size() == 2 && is_help_token(tokens[0])) tokens = {tokens[1], "--help"};
  const std::string command = tokens.empty() ? "help" : tokens.front();
  if (!tokens.empty()) tokens.erase(tokens.begin());
  const bool has_help_flag = std::ranges::contains(tokens, "--help") || std::ranges::contains(tokens, "-h");
  const bool is_query_command = command == "devices" || command == "describe" || command == "serve";
  if (is_help_token(command) || (has_help_flag && is_query_command)) {
    std::cout << format_general_help();
  } else if (command == "--version") {
    std::cout << "thalweg " << version() << "\n";
  } else if (command == "devices") {
    if (!tokens.empty()) throw Error("devices takes no arguments");
    print_devices();
  } else if (command == "describe") {
    if (tokens != std::vector<std::string>{"--json"}) throw Error("write \"thalweg describe --json\"");
    if (!(std::cout << describe_json() << std::endl)) throw Error("cannot write to standard output");
  } else if (command == "serve") {
    if (!tokens.empty()) throw Error("serve takes no arguments", "send requests to its standard input");
    serve_queries(std::cin);
  } else if (command == "worker") {
    run_worker_loop(tokens);
  } else if (command.starts_with('-')) {
    throw Error("options come after the command", "see \"thalweg --help\"");
  } else {
    const Product* requested_product = command == "map" ? nullptr : &product(command);
    if (has_help_flag) {
      std::cout << (requested_product == nullptr ? format_map_help()
                                                 : format_product_help(*requested_product));
    } else {
      run_job(command, tokens);
    }
  }
}

int run_command(const std::vector<std::string>& tokens) {
  const auto report_error = [&](const Error& error) {
    if (requests_json_events(tokens)) print_error_event(error);
    std::cerr << "thalweg: " << replace_control_characters(error.what()) << "\n";
  };
  try {
    redact_gdal_messages();
    dispatch_command(tokens);
    return 0;
  } catch (const Cancelled&) {
    std::cerr << "thalweg: cancelled; nothing was written\n";
    return cancelled_exit_status;
  } catch (const Error& error) {
    report_error(error);
  } catch (const std::exception& error) {
    report_error(Error(std::string("unexpected failure: ") + error.what()));
  }
  return 1;
}

}  // namespace
}  // namespace thalweg::cli

#ifdef _WIN32
int wmain(int argument_count, wchar_t** arguments) {
  std::vector<std::string> tokens;
  for (int i = 1; i < argument_count; ++i) {
    const auto token = std::filesystem::path(arguments[i]).u8string();
    tokens.emplace_back(token.begin(), token.end());
  }
  return thalweg::cli::run_command(tokens);
}
#else
int main(int argument_count, char** arguments) {
  return thalweg::cli::run_command({arguments + 1, arguments + argument_count});
}
#endif
