// Building SVG documents.
#pragma once

#include <string>
#include <string_view>

namespace sparsa::detail {

/// In pixels from the top left.
struct Pixel {
  double x = 0;
  double y = 0;
};

/// Attributes and markup are the program's own, and go in as they are. Text may be anyone's.
class Svg {
 public:
  /// A white page, whose heading is the title.
  Svg(Pixel size, std::string_view title);

  /// Text stays text: markup in it is escaped, and what XML cannot hold becomes U+FFFD.
  void text(Pixel at, std::string_view text, std::string_view attributes = "");

  /// Such as element("path", R"(d="M0 0h9" stroke="black")").
  void element(std::string_view name, std::string_view attributes);

  [[nodiscard]] std::string finish() && { return std::move(document_ += "</svg>\n"); }

 private:
  std::string document_;
};

}  // namespace sparsa::detail
