#include "io/inspect/svg.hpp"

#include <fmt/core.h>

#include <locale>

#include "io/files/output_file.hpp"
#include "sparsa/plot.hpp"

namespace sparsa {
namespace detail {
namespace {

constexpr char32_t replacement = 0xfffd;

/// Takes one character off the front of UTF-8 text.
char32_t take_character(std::string_view& text) {
  using Decoder = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  const auto* first = reinterpret_cast<const char8_t*>(text.data());
  const char8_t* next = first;
  char32_t character = replacement;
  char32_t* filled = nullptr;
  std::mbstate_t state{};
  std::use_facet<Decoder>(std::locale::classic())
      .in(state, first, first + text.size(), next, &character, &character + 1, filled);
  text.remove_prefix(next == first ? 1 : next - first);
  return character;
}

std::string escaped(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const char32_t c = take_character(text);
    const bool allowed = c >= ' ' && (c < 0xd800 || c > 0xdfff) && c != 0xfffe && c != 0xffff;
    if (allowed && c <= '~' && c != '<' && c != '>' && c != '&') {
      result += static_cast<char>(c);
    } else {
      result += fmt::format("&#{};", static_cast<std::uint32_t>(allowed ? c : replacement));
    }
  }
  return result;
}

}  // namespace

Svg::Svg(Pixel size, std::string_view title)
    : document_(fmt::format(
          R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
          R"(viewBox="0 0 {0:.0f} {1:.0f}" font-family="sans-serif" font-size="13" fill="#222">)"
          "\n<title>{2}</title>\n",
          size.x, size.y, escaped(title))) {
  element("rect", R"(width="100%" height="100%" fill="white")");
  // Of a long path, the end says the most.
  const auto room = static_cast<std::size_t>(size.x / 10);
  std::string_view shown = title;
  while (shown.size() > room) take_character(shown);
  text({size.x / 2, 26}, fmt::format("{}{}", shown.size() < title.size() ? "..." : "", shown),
      R"(text-anchor="middle" font-size="16")");
}

void Svg::text(Pixel at, std::string_view text, std::string_view attributes) {
  document_ += fmt::format(
      "<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", at.x, at.y, attributes, escaped(text));
}

void Svg::element(std::string_view name, std::string_view attributes) {
  document_ += fmt::format("<{} {}/>\n", name, attributes);
}

}  // namespace detail

void write_plot(const std::filesystem::path& path, std::string_view svg) {
  detail::OutputFile file(path);
  file.write(svg);
  file.commit();
}

}  // namespace sparsa
