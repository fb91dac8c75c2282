#include "thalweg/redaction.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>

#include "platform/strings.hpp"

namespace thalweg {
namespace {
namespace redaction {

using std::string_view;
constexpr std::size_t npos = string_view::npos;
constexpr string_view whitespace = " \t\r\n";

char fold_case(char character) {
  return character >= 'A' && character <= 'Z' ? static_cast<char>(character + ('a' - 'A')) : character;
}

bool is_letter(char character) { return fold_case(character) >= 'a' && fold_case(character) <= 'z'; }

bool is_key_character(char character) {
  return is_letter(character) || (character >= '0' && character <= '9') || character == '_' ||
         character == '-';
}

/// Ignores the case of `text`. `prefix` is in lower case.
bool has_prefix(string_view text, string_view prefix) {
  return std::ranges::equal(text.substr(0, prefix.size()), prefix, {}, fold_case);
}

bool has_suffix(string_view text, string_view suffix) {
  return text.size() >= suffix.size() && has_prefix(text.substr(text.size() - suffix.size()), suffix);
}

string_view get_prefix_before(string_view text, string_view delimiters) {
  return text.substr(0, text.find_first_of(delimiters));
}

string_view get_leading_key(string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_key_character)};
}

bool starts_with_assignment(string_view text) {
  const string_view key = get_leading_key(text);
  return !key.empty() && text.substr(key.size()).starts_with('=');
}

/// Returns the unquoted name or value at the start of `text`, without the punctuation of the sentence around
/// it.
string_view get_token(string_view text, string_view delimiters = " \t\r\n\"") {
  string_view token = get_prefix_before(text, delimiters);
  token = token.substr(0, token.find("</"));
  // The value of an Authorization header is two words.
  if (token.size() < text.size() && text[token.size()] == ' ' &&
      (has_suffix(token, "bearer") || has_suffix(token, "basic"))) {
    token = text.substr(
        0, token.size() + 1 + get_prefix_before(text.substr(token.size() + 1), delimiters).size());
  }
  if (token.size() == text.size()) return token;
  return token.substr(0, token.find_last_not_of(";:,.)'") + 1);
}

/// Also ends at a QGIS `|` item, and at the brace that closes /vsizip/{...}.
string_view get_url_token(string_view text) {
  const string_view token = get_token(text);
  return token.substr(0, std::min({token.find("}/"), token.find("|layer"), token.find("|credential:")}));
}

std::string decode_percent_escapes(string_view text) {
  std::string decoded;
  for (std::size_t index = 0; index < text.size(); ++index) {
    unsigned char byte = 0;
    const char* digits = text.data() + index + 1;
    const bool is_escape = text[index] == '%' && index + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[index];
    if (is_escape) index += 2;
  }
  return decoded;
}

bool is_secret_key(string_view key) {
  constexpr std::array<string_view, 12> suffixes{"password",   "passwd",    "pwd",     "token",
                                                 "secret",     "_key",      "-key",    "apikey",
                                                 "accountkey", "signature", "authcfg", "authorization"};
  constexpr std::array<string_view, 5> names{"user", "username", "uid", "key_b64", "cookie"};
  return std::ranges::any_of(suffixes, [&](string_view suffix) { return has_suffix(key, suffix); }) ||
         std::ranges::any_of(
             names, [&](string_view name) { return key.size() == name.size() && has_prefix(key, name); });
}

/// Returns the length of a connection string's value: quoted as by libpq, braced as by ODBC, or bare.
std::size_t get_value_length(string_view text) {
  if (text.starts_with('\'') || text.starts_with('"') || text.starts_with('{')) {
    const char closing = text.front() == '{' ? '}' : text.front();
    for (std::size_t index = 1; index < text.size(); ++index) {
      const bool is_doubled = text[index] == closing && text.substr(index + 1).starts_with(closing);
      if (text[index] == '\\' || is_doubled) {
        ++index;
      } else if (text[index] == closing) {
        return index + 1;
      }
    }
    return text.size();
  }
  // A bare value may hold a separator, so only one that precedes another key ends it.
  const string_view token = get_token(text);
  for (std::size_t index = 0; index < token.size(); ++index) {
    if (string_view(",;|").contains(token[index]) && starts_with_assignment(token.substr(index + 1)))
      return index;
  }
  return token.size();
}

/// Copies text in one pass. Each `skip_` rule consumes its kind of secret if one starts at the current
/// position.
class Redactor {
 public:
  explicit Redactor(string_view text) : remaining_(text) {}

  std::string redact() && {
    while (!remaining_.empty()) {
      const bool starts_token = output_.empty() || !is_key_character(output_.back());
      if (skip_vsicurl_options() || skip_encoded_url() || skip_url_login() || skip_query() ||
          skip_qgis_credential() ||
          (starts_token &&
           (skip_database_login() || skip_quoted_user() || skip_element() || skip_assignment()))) {
        continue;
      }
      if (whitespace.contains(remaining_.front()) || remaining_.front() == '"') scheme_ = Scheme::none;
      copy(1);
    }
    return std::move(output_);
  }

 private:
  enum class Scheme : char { none, vrt, url };

  void copy(std::size_t length) {
    output_ += remaining_.substr(0, length);
    skip(length);
  }

  void skip(std::size_t length) { remaining_.remove_prefix(std::min(length, remaining_.size())); }

  /// /vsicurl?option=value&url=... becomes /vsicurl/ and the URL, as any option may hold a credential.
  bool skip_vsicurl_options() {
    if (!remaining_.starts_with('?') || !(output_.ends_with("/vsicurl") || output_.ends_with("/vsicurl/") ||
                                          output_.ends_with("/vsicurl_streaming"))) {
      return false;
    }
    if (!output_.ends_with('/')) output_ += '/';
    const std::size_t start =
        has_prefix(remaining_, "?url=") ? 0 : get_prefix_before(remaining_, "\n").find("&url=");
    if (start != npos) skip(start + 5);
    const string_view token = get_url_token(remaining_);
    if (start != npos) append_encoded_url(get_prefix_before(token, "&"));
    skip(token.size());
    return true;
  }

  bool skip_encoded_url() {
    if (!has_prefix(remaining_, "%3a%2f%2f")) return false;
    const string_view token = get_url_token(remaining_);
    append_encoded_url(token);
    skip(token.size());
    return true;
  }

  /// Cuts the URL without recursion, since a decoded login or query may hold spaces and further URLs.
  void append_encoded_url(string_view encoded) {
    std::string url(get_prefix_before(decode_percent_escapes(encoded), "?#"));
    if (const std::size_t scheme_end = url.find("://"); scheme_end != npos) {
      url.erase(scheme_end + 3, get_login_length(string_view(url).substr(scheme_end + 3)));
    }
    output_ += url;
  }

  /// `url` starts after "://". The length includes the "@".
  static std::size_t get_login_length(string_view url) {
    const string_view authority = get_prefix_before(url, "/?");
    if (const std::size_t at_sign = authority.rfind('@'); at_sign != npos) return at_sign + 1;
    const std::size_t colon = authority.find(':');
    if (colon == npos || colon + 1 == authority.size() || authority.starts_with('[')) return 0;
    const string_view port = get_prefix_before(authority.substr(colon + 1), ";,)'<");
    if (port.find_first_not_of("0123456789:.") == npos) return 0;
    // What follows the colon is not a port, so it is a password that holds a slash or was truncated.
    const std::size_t at_sign = url.find('@');
    return at_sign == npos ? authority.size() : at_sign + 1;
  }

  bool skip_url_login() {
    if (!remaining_.starts_with("://")) return false;
    // The query of vrt:// selects bands and windows, which report.json needs to repeat the job.
    scheme_ = has_suffix(output_, "vrt") ? Scheme::vrt : Scheme::url;
    copy(3);
    if (scheme_ == Scheme::url) skip(get_login_length(get_prefix_before(remaining_, " \t\r\n\"")));
    return true;
  }

  /// GDAL's messages also quote the last component of a URL alone, as in "dem.tif?sig=...".
  bool skip_query() {
    if (!remaining_.starts_with('?') && !remaining_.starts_with('#')) return false;
    const bool follows_file_name = scheme_ == Scheme::none && remaining_.starts_with('?') &&
                                   !output_.ends_with("/vsicached") &&
                                   starts_with_assignment(remaining_.substr(1));
    if (scheme_ != Scheme::url && !follows_file_name) return false;
    skip(std::max<std::size_t>(get_url_token(remaining_).size(), 1));
    return true;
  }

  bool skip_qgis_credential() {
    if (!has_prefix(remaining_, "|credential:")) return false;
    skip(1);
    skip(get_token(remaining_, " \t\r\n\"|").size());
    return true;
  }

  /// Oracle and ODBC write user/password@database, GeoRaster also user,password,database.
  bool skip_database_login() {
    for (const string_view prefix : {"oci:", "odbc:", "georaster:", "geor:"}) {
      if (!has_prefix(remaining_, prefix)) continue;
      copy(prefix.size());
      const string_view token = get_token(remaining_);
      if (starts_with_assignment(token)) return true;
      if (const std::size_t at_sign = token.rfind('@'); at_sign != npos) {
        skip(at_sign + 1);
      } else if (prefix.starts_with("geor") || token.contains('/')) {
        skip(token.size());
      }
      return true;
    }
    return false;
  }

  /// PostgreSQL's errors quote the login, as in: authentication failed for user "name".
  bool skip_quoted_user() {
    if (!remaining_.starts_with("user \"") && !remaining_.starts_with("role \"")) return false;
    copy(remaining_.find(' '));
    skip(1 + get_value_length(remaining_.substr(1)));
    return true;
  }

  /// Inline XML holds credentials as <UserPwd>...</UserPwd> or <OOI key="PASSWORD">...</OOI>.
  bool skip_element() {
    if (!output_.ends_with('<') && !output_.ends_with("key=\"")) return false;
    const string_view key = get_leading_key(remaining_);
    const string_view suffix = remaining_.substr(key.size());
    if (!is_secret_key(key) || !(suffix.starts_with('>') || suffix.starts_with("\">"))) return false;
    copy(remaining_.find('>') + 1);
    skip(remaining_.find("</"));
    return true;
  }

  bool skip_assignment() {
    const string_view key = get_leading_key(remaining_);
    const bool is_cipher_key = key == "key" && output_.contains("/vsicrypt/");
    // After a slash, user=name is a directory of a partitioned dataset.
    const bool is_directory = output_.ends_with('/') && !output_.ends_with("/vsicrypt/");
    if (is_directory || !(is_cipher_key || is_secret_key(key))) return false;
    const std::size_t equals = remaining_.find_first_not_of(' ', key.size());
    if (equals == npos || remaining_[equals] != '=') return false;
    skip(equals + 1);
    const std::size_t value_start = std::min(remaining_.find_first_not_of(' '), remaining_.size());
    if (value_start == 0 || !starts_with_assignment(remaining_.substr(value_start))) {
      skip(value_start);
      skip(get_value_length(remaining_));
    }
    if (!output_.empty() && string_view(" ,;").contains(output_.back())) output_.pop_back();
    return true;
  }

  string_view remaining_;
  std::string output_;
  Scheme scheme_ = Scheme::none;  ///< The scheme of the name that is being copied.
};

bool is_local_file(string_view name) {
  std::error_code error_code;
  return !name.contains('\0') && std::filesystem::exists(to_path(name), error_code);
}

/// Returns the part of `name` that may be a path, as in NETCDF:"path":variable or path|layername=layer.
string_view get_enclosed_path(string_view name) {
  if (name.contains('"')) return get_prefix_before(name.substr(name.find('"') + 1), "\"");
  return name.substr(0, name.find("|layer"));
}

/// A program such as wget keeps a URL's query, which may be a signature, after the extension of a download.
string_view remove_download_query(string_view file_name) {
  const std::size_t query = file_name.find('?', file_name.find('.'));
  const bool has_query = query != npos && starts_with_assignment(file_name.substr(query + 1));
  return has_query ? file_name.substr(0, query) : file_name;
}

/// Returns the DEM of THALWEG:[PRODUCT[,KEY=value...]:]DEM, given what follows the first colon.
string_view get_connection_dem(string_view text) {
  const string_view product = get_leading_key(text);
  if (!text.substr(product.size()).starts_with(',')) return text;
  bool is_quoted = false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '"') is_quoted = !is_quoted;
    if (text[index] == ':' && !is_quoted) return text.substr(index + 1);
  }
  return text;
}

std::optional<string_view> find_database_name(string_view name) {
  for (const string_view prefix : {"pg:", "mssql:", "mysql:", "odbc:", "oci:", "hana:"}) {
    if (!has_prefix(name, prefix)) continue;
    for (const string_view key : {"dbname=", "database="}) {
      if (const std::size_t start = name.find(key); start != npos) {
        const string_view value = name.substr(start + key.size());
        return value.starts_with('\'') ? get_prefix_before(value.substr(1), "'")
                                       : get_prefix_before(value, " ,;");
      }
    }
    return name.substr(0, prefix.size() - 1);
  }
  return {};
}

string_view get_last_component(string_view path) {
  path = path.substr(0, path.find_last_not_of("/\\}") + 1);
  return path.substr(path.find_last_of("/\\") + 1);
}

string_view find_file_name(string_view name) {
  bool has_driver_prefix = false;
  while (true) {
    name.remove_prefix(std::min(name.find_first_not_of(has_driver_prefix ? " \"" : whitespace), name.size()));
    if (name.starts_with('<') && name.contains('>')) return "inline XML";
    if (name.starts_with('{') && name.contains("\":")) return "inline JSON";
    if (const auto database = find_database_name(name)) return get_last_component(*database);
    const string_view prefix = get_leading_key(name);
    const string_view suffix = name.substr(prefix.size());
    if (has_prefix(name, "vrt://")) {
      name = get_prefix_before(name.substr(6), "?");
    } else if (has_prefix(name, "thalweg:")) {
      name = get_connection_dem(suffix.substr(1));
      has_driver_prefix = true;
    } else if (!prefix.empty() && suffix.starts_with(':') && !suffix.starts_with("://") &&
               (has_driver_prefix || (prefix.size() > 1 && is_letter(prefix.front())))) {
      name = suffix.substr(1);
      has_driver_prefix = true;
    } else {
      break;
    }
  }
  name = get_prefix_before(name, has_driver_prefix ? "\"|" : "|");
  if (!has_driver_prefix) return get_last_component(name);
  // A subdataset's name follows the file's after a colon, and may hold slashes.
  const std::size_t scheme_end = name.find("://");
  const std::size_t subdataset =
      name.find(':', name.find('.', scheme_end == npos ? 0 : name.find('/', scheme_end + 3)));
  return get_prefix_before(get_last_component(name.substr(0, subdataset)), ":");
}

/// In descending order, a name precedes its own prefixes.
using Replacements = std::map<std::string, std::string, std::greater<>>;

Replacements list_replacements(const std::vector<std::string>& dataset_names) {
  Replacements replacements;
  for (const std::string& dataset_name : dataset_names) {
    const std::string name = Redactor(dataset_name).redact();
    if (name.find_first_of("/\\") == npos) continue;
    replacements[name] = get_display_name(dataset_name);
    // A message may also name the enclosed file alone, or another file in its directory.
    const string_view path = get_prefix_before(get_enclosed_path(name), "|");
    const string_view directory = path.substr(0, path.find_last_of("/\\") + 1);
    if (directory.size() > 1) replacements.emplace(directory, "");
  }
  return replacements;
}

bool starts_with_absolute_path(string_view text) {
  return text.starts_with('/') || text.starts_with("\\\\") ||
         (text.size() > 3 && is_letter(text[0]) && (text.substr(1, 2) == ":\\" || text.substr(1, 2) == ":/"));
}

}  // namespace redaction
}  // namespace

std::string redact_secrets(std::string_view text) {
  const auto redact = [](std::string_view part) { return redaction::Redactor(part).redact(); };
  std::string redacted = redact(text);
  if (redacted == text) return redacted;
  // Only the file system can distinguish a file named "dem?v=2.tif" or "user=me.tif" from a credential.
  for (const std::string_view path : {text, redaction::get_enclosed_path(text)}) {
    // A quoted password may equal the name of a file, so `path` must itself be what triggers a rule.
    if (redact(path) == path || !redaction::is_local_file(path)) continue;
    const std::size_t start = path.data() - text.data();
    return redact(text.substr(0, start)).append(path).append(redact(text.substr(start + path.size())));
  }
  return redacted;
}

std::string get_display_name(const std::string& name) {
  if (redaction::is_local_file(name)) {
    return std::string(redaction::remove_download_query(redaction::get_last_component(name)));
  }
  return std::string(redaction::find_file_name(redaction::Redactor(name).redact()));
}

std::string remove_directories(std::string_view message, const std::vector<std::string>& dataset_names) {
  const auto replacements = redaction::list_replacements(dataset_names);
  const std::string redacted = redact_secrets(message);
  std::string output;
  for (std::string_view remaining = redacted; !remaining.empty();) {
    const auto match = std::ranges::find_if(
        replacements, [&](const auto& entry) { return remaining.starts_with(entry.first); });
    if (match != replacements.end()) {
      output += match->second;
      remaining.remove_prefix(match->first.size());
    }
    const std::string_view token = redaction::get_prefix_before(remaining, " \t\r\n\"'`(=");
    const bool is_path = redaction::starts_with_absolute_path(token) || match != replacements.end();
    output += is_path && token.size() > 1 ? redaction::get_last_component(token) : token;
    output += remaining.substr(token.size(), 1);
    remaining.remove_prefix(std::min(token.size() + 1, remaining.size()));
  }
  return output;
}

}  // namespace thalweg
