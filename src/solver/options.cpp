// Finds the options among a program's arguments.
#include "sparsa/options.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iterator>
#include <mutex>
#include <set>
#include <sstream>

#include "solver/option_table.hpp"
#include "solver/validate.hpp"

namespace sparsa {

using namespace detail;

namespace {

using Words = std::vector<std::string>;

/// An options file may name another, but not for ever.
constexpr int deepest_file = 16;

Words words_of(std::string_view text) {
  std::istringstream stream{std::string(text)};
  return {std::istream_iterator<std::string>(stream), {}};
}

/// `#` begins a comment.
Words words_in_file(const std::string& path) {
  std::ifstream file(path);
  Words words;
  for (std::string line; std::getline(file, line);) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    std::ranges::move(words_of(line.substr(0, line.find('#'))), std::back_inserter(words));
  }
  if (!file.eof()) fail("cannot read the options file {}: {}", path, std::strerror(errno));
  return words;
}

void warn_once(const std::string& option) {
  static std::mutex mutex;
  static std::set<std::string> warned;
  const std::scoped_lock lock(mutex);
  if (warned.insert(option).second) fmt::print(stderr, "sparsa: {} has no effect here\n", option);
}

/// A word that begins with a dash, other than a negative number.
bool is_option(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && word[1] != '.' && (word[1] < '0' || word[1] > '9');
}

bool is_for_blocks(std::string_view name) {
  return name.starts_with("sub_pc_") || name.starts_with("sub_mg_");
}

class Reader {
 public:
  explicit Reader(std::string_view prefix) : lead_(fmt::format("-{}", prefix)) {}

  /// Returns the words that are not ours.
  Words read(const Words& words, int depth = 0) {
    Words others;
    for (std::size_t i = 0; i < words.size();) {
      const bool has_value = i + 1 < words.size() && !is_option(words[i + 1]);
      const std::size_t used = take(words[i], has_value ? words[i + 1] : "", depth);
      if (used == 0) others.push_back(words[i]);
      // A file may have other programs' options too, and their values.
      const bool is_stray = !is_option(words[i]) && (i == 0 || !is_option(words[i - 1]));
      if (used == 0 && depth > 0 && (is_stray || words[i].starts_with(lead_ + "mat_")))
        warn_once(words[i]);
      i += std::max<std::size_t>(used, 1);
    }
    return others;
  }

  [[nodiscard]] Options options() const {
    Options all = options_;
    all.sub = {sub_.preconditioner, sub_.factor, sub_.sor, sub_.multigrid};
    all.prefix = lead_.substr(1);
    return all;
  }

 private:
  /// Returns how many of the two words it used.
  std::size_t take(const std::string& word, const std::string& next, int depth) {
    const auto value = [&] {
      if (next.empty()) fail("{} needs a value after it", word);
      return next;
    };
    if (word == "-options_file") {
      if (depth == deepest_file) fail("the options file {} includes itself", value());
      read(words_in_file(value()), depth + 1);
      return 2;
    }
    // As in PETSc, the log belongs to the program and takes no prefix.
    const std::string_view lead = word == "-log_view" ? "-" : std::string_view(lead_);
    if (!word.starts_with(lead)) return 0;
    const std::string_view name = std::string_view(word).substr(lead.size());

    if (name == "sub_ksp_type") {
      if (value() != "preonly")
        fail("{} {} is not supported; the one choice is preonly", word, next);
      return 2;
    }
    const bool is_sub = is_for_blocks(name);
    const std::string_view own_name = name.substr(is_sub ? 4 : 0);
    const auto table = option_table();
    if (const auto entry = std::ranges::find(table, own_name, &OptionEntry::name);
        entry != table.end()) {
      const bool is_switch = entry->value.empty();
      entry->set(is_sub ? sub_ : options_, {word, is_switch ? next : value()});
      return is_switch && !truth_of(next) ? 1 : 2;
    }
    if (std::ranges::count(ignored_options(), own_name) > 0) {
      warn_once(word);
      const bool is_number =
          !next.empty() && next.find_first_not_of("+-.,e0123456789") == std::string::npos;
      return truth_of(next) || is_number || (name.ends_with("_type") && !next.empty()) ? 2 : 1;
    }
    for (const std::string_view family : {"ksp_", "pc_", "mg_", "sub_"}) {
      if (name.starts_with(family)) refuse(name);
    }
    return 0;
  }

  [[noreturn]] void refuse(std::string_view name) const {
    std::vector<std::string_view> known;
    for (const OptionEntry& entry : option_table()) known.push_back(entry.name);
    const std::string_view sub = is_for_blocks(name) ? "sub_" : "";
    fail("unknown option {0}{1}; the nearest known one is {0}{2}{3}", lead_, name, sub,
        nearest(name.substr(sub.size()), known));
  }

  std::string lead_;
  Options options_;
  Options sub_{.preconditioner = SubOptions().preconditioner};
};

}  // namespace

Options Options::take(Words& arguments, std::string_view prefix) {
  Reader reader(prefix);
  Words others = reader.read(arguments);
  Options options = reader.options();
  validate(options);
  arguments = std::move(others);
  return options;
}

Options Options::parse(int argc, const char* const* argv, std::string_view prefix) {
  Words arguments(argv, argv + argc);
  return take(arguments, prefix);
}

Options Options::parse(std::string_view text, std::string_view prefix) {
  Words arguments = words_of(text);
  return take(arguments, prefix);
}

std::string Options::help() {
  std::string text;
  const auto add = [&](std::string_view name, std::string_view value, std::string_view help) {
    text += fmt::format("  {:<46}{}\n", fmt::format("-{} {}", name, value), help);
  };
  for (const OptionEntry& entry : option_table()) {
    if (!entry.help.empty()) add(entry.name, entry.value, entry.help);
  }
  add("sub_pc_..., -sub_mg_...", "", "The same, for the blocks of bjacobi and asm");
  add("options_file", "FILE", "Read more options");
  return text;
}

}  // namespace sparsa
