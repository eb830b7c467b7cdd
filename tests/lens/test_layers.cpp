#include <boost/test/unit_test.hpp>
#include <cmath>

#include <cofacet/core/random.hpp>
#include <cofacet/lens/circuits.hpp>
#include <cofacet/lens/joint_trainer.hpp>
#include <cofacet/lens/layers.hpp>
#include <cofacet/lens/sampling.hpp>

namespace {

using cofacet::Index;
using cofacet::Matrix;
using namespace cofacet::nn;

Matrix row_of(std::initializer_list<double> values) {
  Matrix row(1, std::ssize(values));
  std::ranges::copy(values, row.values().begin());
  return row;
}

}  // namespace

BOOST_AUTO_TEST_CASE(each_kind_of_layer_learns_the_sign_of_a_product) {
  cofacet::Random random(0);
  Matrix points(200, 2);
  std::vector<Index> labels(200);
  for (double& value : points.values()) value = random.normal();
  for (Index i = 0; i < 200; ++i) labels[i] = points(i, 0) * points(i, 1) > 0 ? 1 : 0;

  const Lens squash = layers::activation(Op::tanh);
  const Lens steps = layers::images(1, 2);
  for (const Para& hidden :
       {layers::dense(16) >> squash, steps >> layers::lstm({.steps = 2, .width = 8}),
        steps >> layers::convolution(16, {.width = 2}) >> squash >> layers::flatten()}) {
    const Expr scores = (hidden >> layers::dense(2))(input("X"));
    const Net net({scores, cross_entropy(scores, input("y"))});
    const Feed feed = {{"X", points}, {"y", Datum::indices(labels)}};
    const Matrix found =
        evaluate(net, feed, train(net, feed, {.optimizer = {.rate = 0.03}}).weights);
    Index right = 0;
    for (Index i = 0; i < 200; ++i) right += (found(i, 1) > found(i, 0)) == (labels[i] == 1);
    BOOST_TEST(right >= 190);
  }
}

BOOST_AUTO_TEST_CASE(three_players_each_see_the_newest_weights) {
  const ParameterOptions one{.rows = 1, .cols = 1, .initializer = Initializer::constant};
  const Expr total = parameter("a", one) + parameter("b", one) + parameter("c", one);
  const OptimizerOptions halving{.rule = UpdateRule::descent, .rate = 0.25};
  JointTrainer trainer(Net({power(total, 2)}),
                       {{0, halving, {"a"}}, {0, halving, {"b"}}, {0, halving, {"c"}}});
  cofacet::Monitor monitor;
  double expected = 9;
  for (const Index player : {0, 1, 2, 1, 0, 0, 2, 1}) {
    BOOST_TEST(std::abs(trainer.step(player, {}, monitor) / expected - 1) < 1e-4);
    expected /= 4;
  }
}

BOOST_AUTO_TEST_CASE(sampling_slides_the_window) {
  const Net net({sum_columns(input("X"))});
  cofacet::Monitor monitor;
  const Matrix next = sample(net, {{"X", row_of({1, 1})}}, {}, {.steps = 4}, monitor);
  BOOST_TEST(std::ranges::equal(next.values(), row_of({2, 3, 5, 8}).values()));
}

BOOST_AUTO_TEST_CASE(a_table_learns_parity_in_one_pass) {
  const Bits x = {0, 0, 1, 0, 0, 1, 1, 1};
  const Bits y = {0, 1, 1, 0};
  const Circuit table = Circuit::table(2);
  cofacet::Monitor monitor;
  const CircuitFit fit = train(table, x, y, 4, {}, monitor);
  BOOST_TEST(table.forward(fit.parameters, x, 4, monitor) == y);
}
