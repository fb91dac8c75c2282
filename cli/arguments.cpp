#include "arguments.hpp"

#include <cpl_string.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <set>

#include "credentials.hpp"
#include "thalweg/error.hpp"

namespace thalweg::cli {

const Option products_option{
    .name = "products",
    .kind = OptionKind::texts,
    .help =
        "The products to write, with commas between. \"all\" is every one that has the options it requires."};

const std::vector<Option>& get_command_options() {
  static const std::vector<Option> option_list{
      {.name = "config",
       .kind = OptionKind::text,
       .help =
           "A JSON job file of options, such as {\"keep-deeper-than\": 2}. The command line overrides it."},
      {.name = "progress",
       .kind = OptionKind::choice,
       .fallback = "bar",
       .choices = {"bar", "json"},
       .help = "A bar on a terminal, or one JSON object a line on standard output."},
      {.name = "quiet", .kind = OptionKind::flag, .help = "Print nothing but errors."}};
  return option_list;
}

bool requests_json_events(const std::vector<std::string>& tokens) {
  std::string previous_token;
  for (const std::string& token : tokens) {
    if (token == "--") break;
    const std::string normalized = CPLString(token).tolower();
    if (normalized == "--progress=json" || (previous_token == "--progress" && token == "json")) return true;
    previous_token = normalized;
  }
  return false;
}

Arguments parse_arguments(const std::string& command, std::vector<std::string> tokens) {
  std::vector<const Option*> known_options = options();
  for (const Option& option : get_command_options()) known_options.push_back(&option);
  if (command == "map") known_options.push_back(&products_option);

  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  app.allow_windows_style_options(false);
  app.option_defaults()->ignore_case();
  // CLI11 compares each option with all the others, which takes 15 ms unless only the given ones are added.
  std::set<std::string> given_names;
  for (const std::string& token : tokens)
    given_names.insert(CPLString(token.substr(0, token.find('='))).tolower());
  for (const Option* option : known_options) {
    if (!given_names.contains("--" + option->name)) continue;
    if (option->kind == OptionKind::flag) {
      app.add_flag("--" + option->name);
    } else {
      auto* cli_option = app.add_option("--" + option->name)->expected(1)->allow_extra_args(false);
      if (is_repeatable(option->kind)) cli_option->take_all();
    }
  }
  const std::string help_hint = "see \"thalweg " + command + " --help\"";
  try {
    std::ranges::reverse(tokens);
    app.parse(tokens);
  } catch (const CLI::ParseError& error) {
    throw Error(error.what(), help_hint);
  }

  Arguments arguments;
  std::vector<std::string> paths;
  bool options_ended = false;
  for (const auto& token : app.remaining()) {
    if (token == "--" && !options_ended) {
      options_ended = true;
    } else if (token.starts_with('-') && !options_ended) {
      const std::string name = token.substr(0, token.find('='));
      throw Error("there is no option " + name,
                  "did you mean " + Message::option(nearest_option(name, known_options)) + "?");
    } else {
      paths.push_back(token);
    }
  }
  if (paths.size() != 2 || paths[0].empty() || paths[1].empty()) {
    throw Error("give two names, the DEM and the " + std::string(command == "map" ? "directory" : "file") +
                    " to write" + (paths.size() > 2 ? ", and quote any with spaces" : ""),
                help_hint);
  }
  arguments.dem = resolve_credentials(paths[0]);
  arguments.output = paths[1];

  const auto get_values = [&](const std::string& name) {
    return given_names.contains("--" + name) ? app.get_option("--" + name)->results() : CLI::results_t{};
  };
  for (const Option* option : options()) {
    const auto values = get_values(option->name);
    if (values.size() > 1 && !is_repeatable(option->kind) && option->kind != OptionKind::flag) {
      throw Error(Message::option(option->name) + " is given twice", "keep one");
    }
    for (const auto& value : values) arguments.settings.set(option->name, resolve_credentials(value));
  }
  for (const auto& job_file : get_values("config")) arguments.settings.load(job_file);
  if (command == "map") arguments.products = get_values("products");
  if (!get_values("quiet").empty()) arguments.progress = ProgressMode::quiet;
  for (const auto& mode : get_values("progress")) {
    if (mode != "bar" && mode != "json")
      throw Error(Message::option("progress") + " takes bar or json, not \"" + mode + "\"");
    if (mode == "json") arguments.progress = ProgressMode::json;
  }
  return arguments;
}

}  // namespace thalweg::cli
