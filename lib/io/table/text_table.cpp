// Splits delimited text into records. GDAL's CSV splitter is not used, because it takes the inch mark of
// `12" culvert` for an opening quote and joins the following lines.
#include "io/table/text_table.hpp"

#include <cpl_string.h>
#include <cpl_vsi.h>

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "io/common/gdal_support.hpp"
#include "io/table/table_limit.hpp"
#include "io/table/table_records.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// In order of preference. The comma is late because it may be a decimal mark.
constexpr std::string_view candidate_delimiters = "\t;|, ";
constexpr std::size_t max_text_column_count = 20'000;

bool is_gzip_name(const std::string& name) { return to_lower_case(name).ends_with(".gz"); }

std::string read_utf8_file(const std::string& path) {
  const GdalErrors errors;
  const std::string source = is_gzip_name(path) && !path.starts_with("/vsigzip/") ? "/vsigzip/" + path : path;
  const std::unique_ptr<VSILFILE, decltype(&VSIFCloseL)> file(VSIFOpenL(source.c_str(), "rb"), VSIFCloseL);
  if (!file) throw Error("cannot open " + path, "check its name");
  std::string text;
  // The size of compressed text is known only after it is read.
  if (VSIStatBufL status; !is_gzip_name(path) && VSIStatL(path.c_str(), &status) == 0) {
    check_table_text_size(status.st_size, path);
    text.reserve(status.st_size);
  }
  std::vector<char> buffer(1 << 16);
  while (const std::size_t byte_count = VSIFReadL(buffer.data(), 1, buffer.size(), file.get())) {
    check_table_text_size(text.size() + byte_count, path);
    text.append(buffer.data(), byte_count);
  }
  errors.check(true, "cannot read " + path);
  if (text.contains('\0') || CPLIsUTF8(text.c_str(), static_cast<int>(text.size())) == 0) {
    throw Error(path + " is not UTF-8 text", "save it as CSV UTF-8");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

/// Reads records as RFC 4180 defines them, except that a quote is literal unless it encloses a whole cell.
class RecordReader {
 public:
  RecordReader(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  /// Returns up to `max_count` records, without blank lines and comments.
  std::vector<Row> read_records(std::size_t max_count) {
    std::vector<Row> records;
    while (!text_.empty() && records.size() < max_count) {
      const bool starts_with_hash = text_.starts_with('#');
      Row record = read_record();
      const std::size_t filled_count = count_filled_cells(record);
      if (filled_count == 0) continue;
      const std::string first = starts_with_hash ? record.front().to_string() : "";
      const bool is_bare_hash = delimiter_ == ' ' && first == "#";
      // "#1" may be a name and "#" a header, so a line of several cells is a comment only after "# ".
      if (!is_bare_hash &&
          !(starts_with_hash && (filled_count == 1 || (first.starts_with("# ") && records.empty())))) {
        records.push_back(std::move(record));
      } else if (records.empty()) {
        comment_.assign(record.begin() + (is_bare_hash ? 1 : 0), record.end());
      }
    }
    return records;
  }

  /// Returns the last comment above the first record.
  [[nodiscard]] const Row& get_comment() const { return comment_; }

 private:
  [[nodiscard]] bool is_cell_end(std::size_t index) const {
    return index >= text_.size() || text_[index] == delimiter_ || text_[index] == '\n' ||
           text_[index] == '\r';
  }

  [[nodiscard]] std::size_t skip_spaces(std::size_t index) const {
    return std::min(text_.find_first_not_of(' ', index), text_.size());
  }

  std::optional<std::string> read_quoted_cell() {
    if (!text_.starts_with('"')) return {};
    std::size_t closing = text_.find('"', 1);
    while (closing != std::string_view::npos && text_.substr(closing).starts_with("\"\"")) {
      closing = text_.find('"', closing + 2);
    }
    if (closing == std::string_view::npos) return {};
    const std::size_t end = delimiter_ == ' ' ? closing + 1 : skip_spaces(closing + 1);
    if (!is_cell_end(end)) return {};
    std::string cell = CPLString(std::string(text_.substr(1, closing - 1))).replaceAll("\"\"", "\"");
    text_.remove_prefix(end);
    return cell;
  }

  std::string read_cell() {
    text_.remove_prefix(skip_spaces(0));
    if (const auto quoted = read_quoted_cell()) return trim(*quoted);
    std::size_t end = 0;
    while (!is_cell_end(end)) ++end;
    std::string cell = trim(text_.substr(0, end));
    text_.remove_prefix(end);
    return cell;
  }

  /// The last cell of a line that is too wide holds the remainder of that line.
  Row read_record() {
    Row record;
    record.reserve(previous_cell_count_);
    for (bool has_next_cell = true; has_next_cell;) {
      if (record.size() == max_text_column_count) {
        const std::size_t end = std::min(text_.find_first_of("\r\n"), text_.size());
        record.emplace_back(std::string(text_.substr(0, end)));
        text_.remove_prefix(end);
        break;
      }
      std::string cell = read_cell();
      record.push_back(cell.empty() ? Value() : Value(std::move(cell)));
      has_next_cell = text_.starts_with(delimiter_);
      if (!text_.empty()) text_.remove_prefix(1);
    }
    if (record.capacity() > record.size()) record.shrink_to_fit();
    previous_cell_count_ = record.size();
    return record;
  }

  std::string_view text_;
  char delimiter_;
  std::size_t previous_cell_count_ = 0;
  Row comment_;
};

/// Returns the first delimiter that separates numbers or dates and also splits the line above them. For a
/// table with neither, returns the first that splits most lines.
char detect_delimiter(std::string_view text) {
  constexpr std::size_t max_sample_bytes = 1 << 20;
  const auto is_split = [](const Row& record) { return record.size() > 1; };
  const auto has_data = [&](const Row& record) {
    return is_split(record) && std::ranges::any_of(record, is_data_cell);
  };
  std::optional<char> default_delimiter;
  for (const char delimiter : candidate_delimiters) {
    const auto records =
        RecordReader(text.substr(0, max_sample_bytes), delimiter).read_records(sample_record_count);
    const bool splits_most = 2 * std::ranges::count_if(records, is_split) > std::ssize(records);
    if (splits_most && delimiter != ' ' && !default_delimiter) default_delimiter = delimiter;
    if (records.empty() || (!splits_most && !is_split(records.back()))) continue;
    if (delimiter == ' ' && default_delimiter) break;
    const auto is_header_and_data = [&](const Row& above, const Row& record) {
      return is_split(above) && has_data(record);
    };
    const auto first_data = std::ranges::find_if(records, has_data);
    if (first_data == records.end()) continue;
    if (first_data == records.begin() || is_split(*std::prev(first_data))) return delimiter;
    // A title such as "Station;17" may precede the header.
    const auto header = std::ranges::adjacent_find(records, [&](const Row& above, const Row& record) {
      return !has_data(above) && is_header_and_data(above, record);
    });
    if (header != records.end() && std::all_of(header, records.end(), is_split) && delimiter != ' ')
      return delimiter;
  }
  return default_delimiter.value_or(',');
}

}  // namespace

bool is_text_table(const std::string& name) {
  constexpr std::array<std::string_view, 5> extensions{"csv", "tsv", "txt", "psv", "rdb"};
  const std::string uncompressed_name = is_gzip_name(name) ? name.substr(0, name.size() - 3) : name;
  return std::ranges::contains(extensions, to_lower_case(CPLGetExtension(uncompressed_name.c_str())));
}

Table read_text_table(const std::string& path) {
  const std::string text = read_utf8_file(path);
  const char delimiter = detect_delimiter(text);
  const auto count = [&](char character) { return static_cast<double>(std::ranges::count(text, character)); };
  const double line_count = std::max(count('\n'), count('\r'));
  // Runs of spaces align columns, so only the last space of a run starts a cell.
  double cell_count = line_count;
  for (std::size_t i = 0; i + 1 < text.size(); ++i) {
    if (text[i] == delimiter && (delimiter != ' ' || text[i + 1] != ' ')) ++cell_count;
  }
  check_table_memory(2 * static_cast<double>(text.size()) + line_count * table_bytes_per_row +
                         cell_count * table_bytes_per_cell,
                     path);
  RecordReader reader(text, delimiter);
  auto records = reader.read_records(SIZE_MAX);
  if (std::ranges::any_of(records, [](const Row& record) { return record.size() > max_text_column_count; })) {
    throw Error(std::format("{} exceeds the limit of {} columns", path, max_text_column_count));
  }
  // Excel reads and writes a first line such as "sep=;".
  if (text.starts_with("sep=") && !records.empty()) records.erase(records.begin());
  return build_table(std::move(records), reader.get_comment(), delimiter, path);
}

}  // namespace thalweg
