// A solve's residuals on a logarithmic scale.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/inspect/svg.hpp"
#include "sparsa/plot.hpp"

namespace sparsa {
namespace {

using detail::Pixel;
using detail::Svg;

constexpr Pixel page{720, 450};
constexpr Pixel corner{80, 50};
constexpr Pixel frame{610, 340};

bool can_be_drawn(double residual) { return residual > 0 && std::isfinite(residual); }

/// The least of 1, 2, 5, 10, 20 and so on that cuts `range` into at most ten parts.
int round_step(double range) {
  for (int power = 1;; power *= 10) {
    for (const int step : {power, 2 * power, 5 * power}) {
      if (range <= 10.0 * step) return step;
    }
  }
}

struct Axes {
  explicit Axes(std::span<const double> residuals)
      : steps(std::max(static_cast<double>(residuals.size()) - 1, 1.0)) {
    for (const double residual : residuals) {
      if (!can_be_drawn(residual)) continue;
      lowest = std::min(lowest, static_cast<int>(std::floor(std::log10(residual))));
      highest = std::max(highest, static_cast<int>(std::ceil(std::log10(residual))));
    }
  }

  /// A residual of zero lies on the lower edge.
  [[nodiscard]] Pixel at(double step, double power) const {
    const double down = std::clamp((highest - power) / (highest - lowest), 0.0, 1.0);
    return {corner.x + frame.x * step / steps, corner.y + frame.y * down};
  }

  double steps;
  int lowest = -1;
  int highest = 0;
};

void draw_axes(Svg& svg, const Axes& axes) {
  const auto rule = [&](Pixel from, char direction, double length) {
    svg.element("path",
        fmt::format(R"(d="M{:.1f} {:.1f}{}{}" stroke="#ddd")", from.x, from.y, direction, length));
  };
  for (int power = axes.highest; power >= axes.lowest;
      power -= round_step(axes.highest - axes.lowest)) {
    const Pixel left = axes.at(0, power);
    rule(left, 'h', frame.x);
    svg.text({left.x - 8, left.y + 4}, fmt::format("1e{}", power), R"(text-anchor="end")");
  }
  for (Offset step = 0; step <= static_cast<Offset>(axes.steps); step += round_step(axes.steps)) {
    const Pixel bottom = axes.at(static_cast<double>(step), axes.lowest);
    rule(bottom, 'v', -frame.y);
    svg.text({bottom.x, bottom.y + 20}, fmt::format("{}", step), R"(text-anchor="middle")");
  }
  svg.text({corner.x + frame.x / 2, page.y - 16}, "iteration", R"(text-anchor="middle")");
  svg.text({-corner.y - frame.y / 2, 22}, "relative residual",
      R"x(text-anchor="middle" transform="rotate(-90)")x");
}

/// Of the steps that share a pixel, only the highest and the lowest are drawn.
void draw_curve(Svg& svg, const Axes& axes, std::span<const double> residuals) {
  const std::size_t group = 1 + residuals.size() / static_cast<std::size_t>(frame.x);
  std::string points;
  for (auto first = residuals.begin(); first != residuals.end();) {
    const auto last = first + std::min<std::ptrdiff_t>(group, residuals.end() - first);
    const auto [low, high] = std::minmax_element(first, last);
    for (const auto step : {std::min(low, high), std::max(low, high)}) {
      if (std::isnan(*step)) continue;
      const Pixel point = axes.at(static_cast<double>(step - residuals.begin()), std::log10(*step));
      points += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
    }
    first = last;
  }
  svg.element("polyline",
      fmt::format(
          R"(points="{}" fill="none" stroke="#1f5fa8" stroke-width="2" stroke-linecap="round")",
          points));
}

}  // namespace

std::string plot_history(std::span<const double> residuals, std::string_view title) {
  const Axes axes(residuals);
  Svg svg(page, title);
  draw_axes(svg, axes);
  draw_curve(svg, axes, residuals);
  return std::move(svg).finish();
}

}  // namespace sparsa
