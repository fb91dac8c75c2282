#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "thalweg/export.hpp"
#include "thalweg/message.hpp"

namespace thalweg {

/// A failure that the user can act on. what() is message() with options spelled as on the command line.
class THALWEG_EXPORT Error : public std::runtime_error {
 public:
  /// Both are one line, in lower case and without a full stop. `remedy` is an imperative, and may be empty.
  /// Credentials in the dataset names that they quote are removed.
  explicit Error(const Message& cause, const Message& remedy = {})
      : Error(std::make_shared<const Fields>(Fields{cause.redact(), remedy.redact()})) {}

  [[nodiscard]] const Message& cause() const { return fields_->cause; }
  [[nodiscard]] const Message& remedy() const { return fields_->remedy; }
  /// "cause; remedy".
  [[nodiscard]] Message message() const { return fields_->join(); }

  /// The name of the option concerned, which is the first that message() refers to. Empty if there is none.
  [[nodiscard]] std::string option() const {
    const Message joined = message();
    for (const Message::Part& part : joined.parts()) {
      if (!part.option.empty()) return part.option;
    }
    return {};
  }

 private:
  struct Fields {
    Message cause;
    Message remedy;

    [[nodiscard]] Message join() const { return remedy.empty() ? cause : cause + "; " + remedy; }
  };

  explicit Error(std::shared_ptr<const Fields> fields)
      : std::runtime_error(fields->join().format()), fields_(std::move(fields)) {}

  std::shared_ptr<const Fields> fields_;  ///< Shared, so that copying an Error cannot throw.
};

/// The device ran out of memory, or failed to build or run a kernel. Another device may succeed.
class THALWEG_EXPORT DeviceError : public Error {
 public:
  using Error::Error;
};

/// The caller asked the job to stop.
class THALWEG_EXPORT Cancelled : public Error {
 public:
  Cancelled() : Error("cancelled") {}
};

}  // namespace thalweg
