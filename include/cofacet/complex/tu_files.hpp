#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include <cofacet/complex/graph_set.hpp>
#include <cofacet/core/progress.hpp>

namespace cofacet {

/// The contents of the files NAME_A.txt, NAME_graph_indicator.txt and so on, in which the TU
/// Dortmund collection stores a set of graphs (Morris et al. 2020).
struct TuTexts {
  std::string_view name;  ///< NAME, for messages.
  std::string_view edges;
  std::string_view graph_indicator;
  std::optional<std::string_view> graph_labels = std::nullopt;
  std::optional<std::string_view> node_labels = std::nullopt;
  std::optional<std::string_view> node_attributes = std::nullopt;
};

/// For each column of a file of node labels, the labels that get a column of `x`, rising.
using NodeVocabulary = std::vector<std::vector<Index>>;

struct LabelledGraphs {
  /// Each edge once, and no loops. `x` has a column of 0 and 1 for each node label that occurs, in
  /// rising order, and then the attributes.
  GraphSet graphs;
  std::vector<Index> labels = {};  ///< Of the graphs, as written; empty without that file.
  NodeVocabulary vocabulary = {};
};

struct TuOptions {
  bool node_labels = true;
  bool attributes = true;
  /// That of another set, so that `x` means the same in both. Any other label is an error.
  std::optional<NodeVocabulary> vocabulary = std::nullopt;
  ProgressCallback progress = {};
};

/// @throws std::invalid_argument, with the file and line, on the first row that is wrong.
[[nodiscard]] LabelledGraphs parse_tu(const TuTexts& texts, const TuOptions& options = {});

/// Reads the one set in a folder.
/// @throws std::invalid_argument on a missing file or bad content; std::system_error if the folder
/// or a file cannot be read.
[[nodiscard]] LabelledGraphs read_tu(const std::filesystem::path& folder,
                                     const TuOptions& options = {});

}  // namespace cofacet
