#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "thalweg/redaction.hpp"

namespace thalweg {

/// Spells an option in a front end's own syntax. `value` is empty where only the option is named.
using OptionFormatter = std::function<std::string(std::string_view name, std::string_view value)>;

/// Text for the user, with its references to options kept apart so that each front end can spell them.
///
///     "the DEM has no CRS; set " + Message::option("crs", "EPSG:4326")
class Message {
 public:
  /// Literal text if `option` is empty, and otherwise a reference to that option with `text` as its value.
  struct Part {
    std::string text;
    std::string option;

    bool operator==(const Part&) const = default;
  };

  Message() = default;
  // NOLINTBEGIN(google-explicit-constructor): plain text is a message.
  Message(std::string text) {
    if (!text.empty()) parts_.push_back({std::move(text), {}});
  }
  Message(const char* text) : Message(std::string(text)) {}
  // NOLINTEND(google-explicit-constructor)

  /// `name` is an Option::name.
  static Message option(std::string name, std::string value = {}) {
    Message reference;
    reference.parts_.push_back({std::move(value), std::move(name)});
    return reference;
  }

  Message& operator+=(const Message& suffix) {
    // A copy, as `suffix` may be this message.
    for (Part& part : std::vector(suffix.parts_)) {
      // Adjacent text is one part, so that redact() sees a URL whole.
      if (part.option.empty() && !parts_.empty() && parts_.back().option.empty()) {
        parts_.back().text += part.text;
      } else {
        parts_.push_back(std::move(part));
      }
    }
    return *this;
  }
  friend Message operator+(Message prefix, const Message& suffix) {
    prefix += suffix;
    return prefix;
  }

  bool operator==(const Message&) const = default;
  [[nodiscard]] bool empty() const { return parts_.empty(); }
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }

  /// Returns this message with redact_secrets() applied to each part.
  [[nodiscard]] Message redact() const {
    Message redacted = *this;
    for (Part& part : redacted.parts_) part.text = redact_secrets(part.text);
    return redacted;
  }

  /// Without `format_option`, options are spelled as on the command line: `--name value`.
  [[nodiscard]] std::string format(const OptionFormatter& format_option = {}) const {
    std::string result;
    for (const auto& [text, option] : parts_) {
      if (option.empty()) {
        result += text;
      } else if (format_option) {
        result += format_option(option, text);
      } else {
        result += "--" + option + (text.empty() ? "" : " ") + text;
      }
    }
    return result;
  }

 private:
  std::vector<Part> parts_;
};

}  // namespace thalweg
