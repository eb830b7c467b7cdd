#pragma once

// What the parsers of text files share: the fields of a line, and blocks of lines for the threads.

#include <charconv>
#include <cmath>
#include <cstring>
#include <functional>
#include <string_view>
#include <vector>

#include <cofacet/complex/mesh_files.hpp>
#include <cofacet/core/errors.hpp>

namespace cofacet::detail {

/// Walks over the records of a text: its lines that hold more than a comment.
class Records {
 public:
  Records(std::string_view text, std::string_view name, Index first_line)
      : at_(text.data()), end_(text.data() + text.size()), name_(name), line_(first_line) {}

  /// Moves to the first field of the first record from here on. False if there is none.
  bool find() {
    while (!has_field()) {
      if (at_ == end_) return false;
      skip_line();
    }
    return true;
  }

  /// Moves past the rest of this line, and of those that a backslash joins to it.
  void skip_line() {
    while (at_ != end_) {
      const char* const from = at_;
      const auto* stop =
          *at_ == '\n' ? at_ : static_cast<const char*>(std::memchr(at_, '\n', end_ - at_));
      at_ = stop == nullptr ? end_ : stop + 1;
      if (stop == nullptr) return;
      ++line_;
      const std::string_view rest(from, stop - from);
      if (!is_continued(rest) || rest.find('#') != std::string_view::npos) return;
    }
  }

  /// Moves to the next field of this record. False if there is none.
  bool has_field() {
    for (; at_ != end_; ++at_) {
      if (*at_ == ' ' || *at_ == '\t' || *at_ == '\r') continue;
      if (*at_ != '\\') return *at_ != '\n' && *at_ != '#';
      if (!rest().starts_with("\\\n") && !rest().starts_with("\\\r\n")) return true;
      at_ += at_[1] == '\r' ? 2 : 1;
      ++line_;
    }
    return false;
  }

  /// The rest of the current field.
  std::string_view word() {
    const char* const from = at_;
    while (!at_field_end()) ++at_;
    return {from, static_cast<std::size_t>(at_ - from)};
  }

  /// Moves past `prefix` if the text goes on with it.
  bool take(std::string_view prefix) {
    if (!rest().starts_with(prefix)) return false;
    at_ += prefix.size();
    return true;
  }

  double coordinate() { return real("a finite coordinate"); }

  double real(std::string_view what) {
    double value = 0;
    const char* const from = read(value, what);
    if (!at_field_end() || !std::isfinite(value)) fail_at(from, what);
    return value;
  }

  /// With `slashes`, it may be followed by others that are passed over, as in 4/1/2.
  Index integer(std::string_view what, bool slashes = false) {
    Index value = 0;
    const char* const from = read(value, what);
    if (slashes && at_ != end_ && *at_ == '/') word();
    if (!at_field_end()) fail_at(from, what);
    return value;
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    reject(name_, ", line ", line_, ": ", parts...);
  }

  [[nodiscard]] std::string_view rest() const {
    return {at_, static_cast<std::size_t>(end_ - at_)};
  }
  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] Index line() const { return line_; }

  [[nodiscard]] static bool is_continued(std::string_view line) {
    return line.ends_with('\\') || line.ends_with("\\\r");
  }

 private:
  [[nodiscard]] bool at_field_end() const {
    return at_ == end_ || *at_ == ' ' || *at_ == '\n' || *at_ == '\r' || *at_ == '\t' ||
           *at_ == '#' || *at_ == '\\';
  }

  template <class Number>
  const char* read(Number& value, std::string_view what) {
    if (!has_field()) fail("the line ends where ", what, " should be.");
    const char* const from = at_;
    const auto [stop, error] = std::from_chars(from + (*from == '+' ? 1 : 0), end_, value);
    if (error != std::errc{}) fail_at(from, what);
    at_ = stop;
    return from;
  }

  [[noreturn]] void fail_at(const char* field, std::string_view what);

  const char* at_;
  const char* end_;
  std::string_view name_;
  Index line_;
};

/// Some whole lines of a file.
struct Block {
  std::string_view text;
  Index first_line = 0;
  Index first_counted = 0;  ///< The number of counted records in earlier blocks.
  std::vector<Vertex> corners = {};
  std::vector<Vertex> sizes = {};  ///< Of the elements whose corners those are.
};

/// The rest of a file, cut up so that threads can parse it.
class TextBlocks {
 public:
  /// Counts the records that start with `keyword`, or all if it is empty.
  TextBlocks(const Records& from, std::string_view keyword, Monitor& monitor);

  [[nodiscard]] Index counted() const { return counted_; }

  /// Calls `body` on every block and its records, and returns the elements that it stored. Of
  /// several errors, the first in the file is thrown.
  [[nodiscard]] Elements parse(Monitor& monitor, const std::function<void(Block&, Records&)>& body);

 private:
  std::string_view name_;
  std::vector<Block> blocks_;
  Index counted_ = 0;
};

/// The records of a whole file, which may start with a byte-order mark.
[[nodiscard]] Records records_of(std::string_view text, std::string_view name);

/// Room for the positions of a file's vertices.
[[nodiscard]] Matrix room_for_points(Index count, Index dimension, std::string_view name);

}  // namespace cofacet::detail
