#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <cofacet/mixture/mixture.hpp>

// A fit is a driver that sends one request at a time to every chunk of rows, and merges the replies
// in the chunks' order. A reply depends only on the chunk and the request, so a chunk may be in
// another process, and a lost reply can be computed again.
namespace cofacet {

struct MixtureChunk {
  MatrixView rows;
  std::span<const double> weights = {};  ///< Empty for all 1.
  Index number = 0;                      ///< Its place among the chunks.
};

enum class MixtureStep : std::uint8_t {
  survey,  ///< Check the values, count the rows and find each column's range.
  sample,  ///< Send this chunk's part of a sample.
  assign,  ///< Moments, with each row given to the nearest centre.
  score,   ///< The likelihood alone.
  full,    ///< An E-step and its moments.
  split,   ///< The same, with the moments of settled and of expressive rows apart.
  lazy,    ///< An E-step on the rows that are expressive under `anchor`, and their moments.
};

/// Only the fields that its step reads are filled. Its size is O(k d^2), whatever the rows.
struct MixtureRequest {
  MixtureStep step = MixtureStep::survey;
  Mixture mixture{};
  Matrix centres{};  ///< The moments are taken about these.
  Mixture anchor{};  ///< The mixture of the last `split`.
  /// A row is expressive if (its expressiveness, its place) is above (cut, cut_row).
  double cut = 0;
  Index cut_row = 0;
  std::vector<double> fill{};   ///< For `assign`: what stands for NaN in each column.
  std::vector<Index> starts{};  ///< For `sample`: the rows of weight before each chunk, and in all.
  Index sample_size = 0;
  std::uint64_t seed = 0;
};

struct MixtureReply {
  Index n_features = 0;
  std::vector<double> sums;    ///< Merged by adding.
  std::vector<double> low;     ///< By the minimum.
  std::vector<double> high;    ///< By the maximum.
  std::vector<double> listed;  ///< By appending.

  /// Takes in the reply of the next chunks. An empty reply is the one to start from.
  /// @throws std::invalid_argument if their sizes differ.
  void merge(const MixtureReply& next);
};

/// What a chunk may keep from a `split` step, so that the `lazy` ones need not find it again.
/// It changes only their speed. It belongs to one chunk, and to one thread at a time.
struct MixtureMemo {
  std::uint64_t key = 0;                  ///< Of the mixture and the cut that chose the rows.
  std::vector<Index> rows;                ///< The expressive ones, rising.
  std::vector<std::uint64_t> candidates;  ///< For each, a bit a component, in whole words.
};

/// Runs a step on one chunk, on all threads.
/// @throws std::invalid_argument on an infinity, a bad weight or shapes that differ; Cancelled.
[[nodiscard]] MixtureReply answer(const MixtureRequest& request, const MixtureChunk& chunk,
                                  MixtureMemo& memo, Monitor& monitor);

/// Has every chunk answer, and returns the merged replies.
using ChunkMap = std::function<MixtureReply(const MixtureRequest&)>;

/// Messages as bytes, for processes with the same version and byte order.
/// @throws std::invalid_argument if the bytes are no such message.
[[nodiscard]] std::string to_bytes(const MixtureRequest& request);
[[nodiscard]] std::string to_bytes(const MixtureReply& reply);
[[nodiscard]] MixtureRequest request_from_bytes(std::string_view bytes);
[[nodiscard]] MixtureReply reply_from_bytes(std::string_view bytes);

}  // namespace cofacet
