#include "records.hpp"

#include <algorithm>

#include <cofacet/core/threads.hpp>

namespace cofacet::detail {
namespace {

constexpr std::size_t kBlockBytes = 1 << 18;
constexpr std::size_t kLongestQuote = 40;

/// The length of the first block: to the end of a line that no backslash continues.
std::size_t block_length(std::string_view text) {
  for (std::size_t stop = text.find('\n', kBlockBytes); stop != std::string_view::npos;
       stop = text.find('\n', stop + 1)) {
    if (!Records::is_continued(text.substr(0, stop))) return stop + 1;
  }
  return text.size();
}

}  // namespace

void Records::fail_at(const char* field, std::string_view what) {
  at_ = field;
  std::string found(word().substr(0, kLongestQuote));
  std::ranges::replace_if(found, [](char c) { return c < ' ' || c > '~'; }, '?');
  fail("expected ", what, ", got '", found, "'.");
}

TextBlocks::TextBlocks(const Records& from, std::string_view keyword, Monitor& monitor)
    : name_(from.name()) {
  for (std::string_view text = from.rest(); !text.empty();) {
    blocks_.push_back({.text = text.substr(0, block_length(text))});
    text.remove_prefix(blocks_.back().text.size());
  }
  // Each block first holds its own counts, and then the sums of those before it.
  parallel_for(std::ssize(blocks_), get_threads(), monitor, [&](Index i, int /*worker*/) {
    Records records(blocks_[i].text, name_, 0);
    Index counted = 0;
    for (; records.find(); records.skip_line()) {
      if (keyword.empty() || records.word() == keyword) ++counted;
    }
    blocks_[i].first_counted = counted;
    blocks_[i].first_line = records.line();
  });
  Index line = from.line();
  for (Block& block : blocks_) {
    line += std::exchange(block.first_line, line);
    counted_ += std::exchange(block.first_counted, counted_);
  }
}

Elements TextBlocks::parse(Monitor& monitor, const std::function<void(Block&, Records&)>& body) {
  const Index count = std::ssize(blocks_);
  std::vector<std::string> errors(count);
  monitor.begin("reading the file", count);
  parallel_for(count, get_threads(), monitor, [&](Index i, int /*worker*/) {
    Records records(blocks_[i].text, name_, blocks_[i].first_line);
    try {
      body(blocks_[i], records);
    } catch (const std::invalid_argument& error) {
      errors[i] = error.what();
    }
    monitor.advance(1);
  });

  std::vector<Index> first_corner(count + 1);
  std::vector<Index> first_element(count + 1);
  for (Index i = 0; i < count; ++i) {
    if (!errors[i].empty()) reject(errors[i]);
    first_corner[i + 1] = first_corner[i] + std::ssize(blocks_[i].corners);
    first_element[i + 1] = first_element[i] + std::ssize(blocks_[i].sizes);
  }
  Elements elements;
  elements.corners.resize(first_corner.back());
  elements.starts.resize(first_element.back() + 1);
  parallel_for(count, get_threads(), monitor, [&](Index i, int /*worker*/) {
    Index end = first_corner[i];
    std::ranges::copy(blocks_[i].corners, elements.corners.begin() + end);
    Index element = first_element[i];
    for (const Vertex size : blocks_[i].sizes) elements.starts[++element] = end += size;
  });
  return elements;
}

Records records_of(std::string_view text, std::string_view name) {
  if (text.substr(0, kBlockBytes).find('\0') != std::string_view::npos) {
    reject(name, " is binary or UTF-16. Save it as ASCII or UTF-8 text.");
  }
  const std::string_view first_line = text.substr(0, text.find('\n'));
  if (const std::size_t cr = first_line.find('\r');
      cr != std::string_view::npos &&
      first_line.find_first_not_of('\r', cr) != std::string_view::npos) {
    reject(name, " ends its lines with CR alone. Save it with LF or CRLF.");
  }
  Records records(text, name, 1);
  records.take("\xEF\xBB\xBF");
  return records;
}

Matrix room_for_points(Index count, Index dimension, std::string_view name) {
  if (count >= kNoVertex) reject(name, " has ", count, " vertices, and the limit is 2^32 - 2.");
  require_memory(8.0 * static_cast<double>(count) * static_cast<double>(dimension), name);
  return {count, dimension};
}

}  // namespace cofacet::detail
