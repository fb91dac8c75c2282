#include "progress_display.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>
#include <utility>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace thalweg::cli {
namespace {

constexpr std::chrono::milliseconds refresh_interval(100);
constexpr int bar_width = 30;
constexpr char option_placeholder = '\0';

nlohmann::json serialize_parts(const Message& message) {
  auto parts = nlohmann::json::array();
  for (const auto& [text, option] : message.parts()) {
    parts.push_back(option.empty() ? nlohmann::json{{"text", text}}
                                   : nlohmann::json{{"option", option}, {"value", text}});
  }
  return parts;
}

}  // namespace

void print_event(const nlohmann::json& event) {
  std::cout << event.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) << std::endl;
}

void print_error_event(const Error& error) {
  const std::string option = error.option();
  print_event(
      {{"error", error.what()},
       {"cause", error.cause().format()},
       {"remedy", error.remedy().empty() ? nlohmann::json() : nlohmann::json(error.remedy().format())},
       {"option", option.empty() ? nlohmann::json() : nlohmann::json(option)},
       {"parts", serialize_parts(error.message())}});
}

std::string replace_control_characters(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(
      line, [](unsigned char character) { return character < ' '; }, ' ');
  return line;
}

ProgressDisplay::ProgressDisplay(ProgressMode mode) : mode_(mode), is_terminal_(isatty(2) != 0) {}

void ProgressDisplay::show_progress(double fraction, std::string_view stage) {
  const auto now = std::chrono::steady_clock::now();
  if (stage == stage_ && now - last_update_ < refresh_interval) return;
  last_update_ = now;
  stage_ = stage;
  if (mode_ == ProgressMode::json) {
    print_event({{"progress", std::floor(fraction * 1e4) / 1e4}, {"stage", stage_}});
  } else if (mode_ == ProgressMode::bar && is_terminal_) {
    std::string bar(static_cast<std::size_t>(fraction * bar_width), '#');
    bar.resize(bar_width, '.');
    bar = "[" + bar + "] " + std::to_string(static_cast<int>(fraction * 100)) + "% " + stage_;
    bar_length_ = std::max(bar_length_, bar.size());
    bar.resize(bar_length_, ' ');
    std::cerr << "\r" + bar;
  }
}

std::string ProgressDisplay::record_option(std::string_view name, std::string_view value) {
  recorded_options_.push_back(Message::option(std::string(name), std::string(value)));
  return {option_placeholder};
}

void ProgressDisplay::show_notice(std::string_view message_template) {
  Message message;
  for (const Message& option : std::exchange(recorded_options_, {})) {
    const std::size_t index = message_template.find(option_placeholder);
    if (index == std::string_view::npos) break;
    message += std::string(message_template.substr(0, index)) + option;
    message_template.remove_prefix(index + 1);
  }
  message = (message + std::string(message_template)).redact();
  erase_bar();
  if (mode_ == ProgressMode::json)
    print_event({{"notice", message.format()}, {"parts", serialize_parts(message)}});
  if (mode_ == ProgressMode::bar)
    std::cerr << "thalweg: " << replace_control_characters(message.format()) << "\n";
}

void ProgressDisplay::show_file(const std::string& path) {
  erase_bar();
  if (mode_ == ProgressMode::json) print_event({{"file", path}});
  if (mode_ == ProgressMode::bar) std::cout << path << "\n";
}

void ProgressDisplay::erase_bar() {
  if (bar_length_ > 0) std::cerr << "\r" + std::string(bar_length_, ' ') + "\r";
  bar_length_ = 0;
}

}  // namespace thalweg::cli
