#include <algorithm>
#include <utility>

#include <cofacet/core/errors.hpp>
#include <cofacet/core/random.hpp>
#include <cofacet/lens/joint_trainer.hpp>

namespace cofacet::nn {

JointTrainer::JointTrainer(Net net, std::vector<Player> players, const Feed& fixed,
                           PlanOptions options, Weights weights)
    : net_(std::move(net)),
      players_(std::move(players)),
      options_(std::move(options)),
      start_(std::move(weights)),
      trainers_(players_.size()) {
  for (const auto& [name, datum] : fixed) fixed_.emplace(name, datum.owned());
  for (const Player& player : players_) {
    if (player.output < 0 || player.output >= std::ssize(net_.outputs())) {
      reject("trainer: output must be below ", net_.outputs().size(), ", got ", player.output, ".");
    }
  }
}

void JointTrainer::start(Index player, const Feed& batch) {
  PlanOptions options = options_;
  options.outputs = {players_[player].output};
  options.trainable = players_[player].trainable;
  options.seed = Random(options_.seed + player).bits();  // Or their dropout masks would be equal.
  options.varying.clear();
  Feed feed = fixed_;
  for (const auto& [name, datum] : batch) {
    feed.emplace(name, datum);
    options.varying.push_back(name);
  }
  trainers_[player] =
      std::make_unique<Trainer>(net_, feed, players_[player].optimizer, options, weights());
  turns_.push_back(player);
}

double JointTrainer::step(Index player, const Feed& batch, Monitor& monitor) {
  if (player < 0 || player >= std::ssize(players_)) {
    reject("trainer: player must be below ", players_.size(), ", got ", player, ".");
  }
  for (const auto& [name, datum] : batch) {
    if (fixed_.contains(name)) reject("trainer: ", name, " is fixed, so no step may give it.");
  }
  if (!trainers_[player]) start(player, batch);
  Plan& plan = trainers_[player]->plan();

  // Each plan was up to date when it stepped, so copying in that order leaves the newest values.
  const auto own_turn = std::ranges::find(turns_, player);
  for (auto later = own_turn + 1; later != turns_.end(); ++later) {
    plan.copy_weights(trainers_[*later]->plan());
  }
  std::rotate(own_turn, own_turn + 1, turns_.end());

  for (const auto& [name, datum] : batch) plan.bind(name, datum);
  return trainers_[player]->step(monitor);
}

Weights JointTrainer::weights() {
  Weights newest = start_;
  for (const Index player : turns_) {
    for (auto& [name, value] : trainers_[player]->plan().weights()) newest[name] = std::move(value);
  }
  return newest;
}

}  // namespace cofacet::nn
