#include "solver/option_values.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "backend/fail.hpp"
#include "backend/lower_case.hpp"

namespace sparsa::detail {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t corner = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = corner + (letter == b[j] ? 0 : 1);
      corner = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::size_t position_among(Setting setting, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, lower_case(setting.value));
  if (found == names.end()) {
    fail("{} {} is not supported; the nearest is {}. The choices are {}", setting.option,
        setting.value, nearest(setting.value, names.subspan(names[0] == "auto" ? 1 : 0)),
        fmt::join(names, ", "));
  }
  return found - names.begin();
}

double real_number(Setting setting) {
  const std::string_view text = setting.value.substr(setting.value.starts_with('+') ? 1 : 0);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end())
    fail("{} needs a number, not '{}'", setting.option, setting.value);
  return value;
}

int whole_number(Setting setting) {
  const double value = real_number(setting);
  if (value != std::trunc(value) || std::abs(value) > std::numeric_limits<int>::max()) {
    fail("{} needs a whole number below 2^31, not '{}'", setting.option, setting.value);
  }
  return static_cast<int>(value);
}

Interval interval(Setting setting) {
  const std::size_t comma = setting.value.find(',');
  if (comma == std::string_view::npos)
    fail("{} needs two numbers such as 0.1,2, not '{}'", setting.option, setting.value);
  return {real_number({setting.option, setting.value.substr(0, comma)}),
      real_number({setting.option, setting.value.substr(comma + 1)})};
}

std::optional<bool> truth_of(std::string_view word) {
  const std::string lowered = lower_case(word);
  if (lowered == "true" || lowered == "yes" || lowered == "on" || lowered == "1") return true;
  if (lowered == "false" || lowered == "no" || lowered == "off" || lowered == "0") return false;
  return {};
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates) {
  return std::ranges::min(
      candidates, {}, [&](std::string_view other) { return edit_distance(word, other); });
}

}  // namespace sparsa::detail
