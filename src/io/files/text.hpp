// Reading lines of numbers. A line ends in LF, CRLF or CR, and % or # starts a comment.
#pragma once

#include <charconv>
#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>

#include "backend/lower_case.hpp"
#include "io/files/input_file.hpp"
#include "sparsa/types.hpp"

namespace sparsa::detail {

/// A file in blocks of whole lines, which threads can parse apart.
class TextFile {
 public:
  /// Small enough to stay in the L2 cache. It is also the longest line that is sure to be read.
  static constexpr std::size_t block_size = 1 << 20;

  /// Skips a byte order mark.
  explicit TextFile(InputFile& file);

  [[nodiscard]] std::string name() const { return file_.name(); }
  [[nodiscard]] bool at_last_block() const { return file_.remaining() == 0; }

  /// Fills `block`, whose last character then ends a line. False at the end of the file.
  bool next(std::string& block);

  /// Makes `lines` the start of the next block.
  void put_back(std::string_view lines) { rest_.insert(0, lines); }

  /// Refuses `count` items of at least `text_bytes` and `memory_bytes` each, if the file or the
  /// machine cannot hold them. A short file passes: reading it tells sooner what it does hold.
  void require_room(Offset line, Offset count, int text_bytes, int memory_bytes) const;

 private:
  InputFile& file_;
  std::string rest_;
};

/// What is wrong with a line. Whoever catches it knows the file and the line's number.
struct BadLine : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// In quotes, cut short and with unprintable bytes escaped.
[[nodiscard]] std::string quoted_word(std::string_view word);

/// Walks through a block. As the block ends with a line end, no scan within a line checks bounds.
class Cursor {
 public:
  explicit Cursor(std::string_view block = {}) : at_(block.data()), end_(at_ + block.size()) {}

  [[nodiscard]] Offset lines_passed() const { return lines_; }
  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }

  /// Moves to the next line that is neither blank nor a comment. False at the end of the block.
  bool find_data() {
    while (at_ != end_) {
      if (!at_line_end()) return true;
      skip_line();
    }
    return false;
  }

  /// Whether the line has nothing more but blanks and a comment.
  bool at_line_end() {
    skip_blanks();
    return ends_line(*at_) || *at_ == '%' || *at_ == '#';
  }

  void skip_line() {
    while (!ends_line(*at_)) ++at_;
    const char ending = *at_++;
    if (ending == '\r' && at_ != end_ && *at_ == '\n') ++at_;
    ++lines_;
  }

  /// The rest of the line, comments included, and moves to the next.
  std::string_view take_line() {
    const char* first = at_;
    while (!ends_line(*at_)) ++at_;
    const std::string_view line(first, at_);
    skip_line();
    return line;
  }

  /// Empty at the end of the line.
  std::string_view word() {
    skip_blanks();
    const char* first = at_;
    while (!ends_word(*at_)) ++at_;
    return {first, at_};
  }

  /// An Offset, float or double. `what` names it in messages.
  template <class Number>
  Number number(std::string_view what) {
    skip_blanks();
    Number value{};
    const char* after = usual_number(value);
    if (after == at_ || !ends_word(*after)) return unusual_number<Number>(what);
    at_ = after;
    return value;
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t'; }
  static bool ends_line(char c) { return c == '\n' || c == '\r'; }
  static bool ends_word(char c) { return is_blank(c) || ends_line(c); }

  void skip_blanks() {
    while (is_blank(*at_)) ++at_;
  }

  // These return the end of the number, or its start if it is not of the usual kind.

  const char* usual_number(std::floating_point auto& value) const {
    const auto [after, error] = std::from_chars(at_, end_, value);
    return error == std::errc{} ? after : at_;
  }

  /// Up to 18 digits cannot overflow, which saves std::from_chars' test at each one.
  const char* usual_number(Offset& value) const {
    std::uint64_t sum = 0;
    const char* after = at_;
    for (unsigned digit = 0; (digit = *after - '0') < 10; ++after) sum = 10 * sum + digit;
    value = static_cast<Offset>(sum);
    return after - at_ > 18 ? at_ : after;
  }

  /// Reads a sign, Fortran's D exponent and an underflow; throws BadLine for the rest.
  template <class Number>
  Number unusual_number(std::string_view what);

  const char* at_;
  const char* end_;
  Offset lines_ = 0;
};

/// A size from a header, from 0 to `most`.
[[nodiscard]] Offset read_count(Cursor& cursor, std::string_view what, Offset most);

/// For a header that names a symmetry.
void require_square(Shape shape);

[[noreturn]] void refuse_index(Offset index, std::string_view what, Offset size);

/// From a text format's count, which starts at 1, to one from 0.
inline Index zero_based(Offset index, std::string_view what, Offset size) {
  if (index < 1 || index > size) refuse_index(index, what, size);
  return static_cast<Index>(index - 1);
}

}  // namespace sparsa::detail
