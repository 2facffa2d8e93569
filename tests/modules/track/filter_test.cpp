#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "modules/track/tracker/kernel/keypoint_filter.h"

namespace framelane::track {
namespace {

constexpr int kKeypoints = 17;
constexpr int kStates = kKeypoints * 8;
constexpr float kArea = 4000;
constexpr float kPace = 1.2F;
constexpr KeypointModel kModel{.noise = {0.01, 0.02, 0.004, 0.001},
                               .first_speed = 0.1,
                               .measurement_noise = 0.05,
                               .drag = 0.1,
                               .persistence = 0.6};

struct Matrix {
  Matrix(int rows, int columns) : rows(rows), columns(columns), cells(rows * columns) {}

  double& operator()(int row, int column) { return cells[row * columns + column]; }
  double operator()(int row, int column) const { return cells[row * columns + column]; }

  Matrix operator*(const Matrix& other) const {
    Matrix product(rows, other.columns);
    for (int row = 0; row < rows; ++row) {
      for (int inner = 0; inner < columns; ++inner) {
        const double factor = (*this)(row, inner);
        for (int column = 0; factor != 0 && column < other.columns; ++column) {
          product(row, column) += factor * other(inner, column);
        }
      }
    }
    return product;
  }

  Matrix plus(const Matrix& other, double factor = 1) const {
    Matrix sum = *this;
    for (size_t cell = 0; cell < cells.size(); ++cell)
      sum.cells[cell] += factor * other.cells[cell];
    return sum;
  }

  Matrix transposed() const {
    Matrix result(columns, rows);
    for (int cell = 0; cell < rows * columns; ++cell) {
      result(cell % columns, cell / columns) = cells[cell];
    }
    return result;
  }

  /// Of a positive definite one, by Gauss and Jordan.
  Matrix inverse() const {
    Matrix rest = *this;
    Matrix result(rows, rows);
    for (int row = 0; row < rows; ++row) result(row, row) = 1;
    for (int pivot = 0; pivot < rows; ++pivot) {
      for (int row = 0; row < rows; ++row) {
        const double factor = (rest(row, pivot) - (row == pivot ? 1 : 0)) / rest(pivot, pivot);
        for (int column = 0; column < rows; ++column) {
          rest(row, column) -= factor * rest(pivot, column);
          result(row, column) -= factor * result(pivot, column);
        }
      }
    }
    return result;
  }

  int rows;
  int columns;
  std::vector<double> cells;
};

int state_of(int keypoint, int axis, int order) { return keypoint * 8 + order * 2 + axis; }

double variance_at(double confidence) {
  return std::pow(kModel.measurement_noise, 2) * kArea / confidence;
}

/// The textbook filter of a whole pose, which knows nothing of blocks.
struct DenseFilter {
  explicit DenseFilter(const std::vector<kernel::Keypoint>& pose) {
    const double kept = kModel.persistence;
    const double steps[4][4] = {
        {1, 1, 0.5, 1.0 / 6}, {0, 1 - kModel.drag, 1, 0.5}, {0, 0, kept, 1}, {0, 0, 0, kept}};
    for (int block = 0; block < 2 * kKeypoints; ++block) {
      const kernel::Keypoint& seen = pose[block / 2];
      const auto at = [&](int order) { return state_of(block / 2, block % 2, order); };
      for (int row = 0; row < 4; ++row) {
        for (int column = 0; column < 4; ++column) {
          transition(at(row), at(column)) = steps[row][column];
        }
        noise(at(row), at(row)) = std::pow(kModel.noise[row] * std::pow(kPace, row + 1), 2) * kArea;
      }
      mean(at(0), 0) = block % 2 == 0 ? seen.x : seen.y;
      covariance(at(0), at(0)) = variance_at(seen.confidence);
      covariance(at(1), at(1)) = std::pow(kModel.first_speed * kPace, 2) * kArea;
    }
  }

  void predict(Point box_speed) {
    mean = transition * mean;
    for (int keypoint = 0; keypoint < kKeypoints; ++keypoint) {
      mean(state_of(keypoint, 0, 1), 0) += kModel.drag * box_speed.x;
      mean(state_of(keypoint, 1, 1), 0) += kModel.drag * box_speed.y;
    }
    covariance = (transition * covariance * transition.transposed()).plus(noise);
  }

  void update(const std::vector<kernel::Keypoint>& pose) {
    int count = 0;
    for (const kernel::Keypoint& seen : pose) count += seen.confidence > 0 ? 2 : 0;
    Matrix view(count, kStates);
    Matrix measured(count, 1);
    Matrix error(count, count);
    for (int block = 0, row = 0; block < 2 * kKeypoints; ++block) {
      const kernel::Keypoint& seen = pose[block / 2];
      if (seen.confidence == 0) continue;
      view(row, state_of(block / 2, block % 2, 0)) = 1;
      measured(row, 0) = block % 2 == 0 ? seen.x : seen.y;
      error(row, row) = variance_at(seen.confidence);
      row += 1;
    }
    const Matrix shared = covariance * view.transposed();
    const Matrix gain = shared * (view * shared).plus(error).inverse();
    mean = mean.plus(gain * measured.plus(view * mean, -1));
    covariance = covariance.plus(gain * view * covariance, -1);
  }

  Matrix mean{kStates, 1};
  Matrix covariance{kStates, kStates};
  Matrix transition{kStates, kStates};
  Matrix noise{kStates, kStates};
};

void expect_same(const KeypointPlanes& planes, const DenseFilter& dense) {
  for (int row = 0; row < kStates; ++row) {
    const KeypointFilter filter = planes.load(row / 8);
    const int order = row % 8 / 2;
    ASSERT_NEAR((row % 2 == 0 ? filter.x : filter.y).of[order], dense.mean(row, 0), 2e-3) << row;
    for (int column = 0; column < kStates; ++column) {
      const bool is_in_block = row / 8 == column / 8 && row % 2 == column % 2;
      const double scale = std::sqrt(dense.covariance(row, row) * dense.covariance(column, column));
      ASSERT_NEAR(is_in_block ? filter.covariance(order, column % 8 / 2) : 0,
                  dense.covariance(row, column), is_in_block ? 1e-4 * scale : 0)
          << row << ", " << column;
    }
  }
}

TEST(KeypointFilter, ItsBlocksAreTheDenseFilterOfAWholePose) {
  std::mt19937 random(3);
  std::uniform_real_distribution<float> uniform(0, 1);
  const auto pose_at = [&](int frame) {
    std::vector<kernel::Keypoint> pose;
    for (int keypoint = 0; keypoint < kKeypoints; ++keypoint) {
      const bool is_hidden = frame > 0 && uniform(random) < 0.25F;
      pose.push_back({3.0F * frame + 20 * std::sin(frame / 3.0F + keypoint) + uniform(random),
                      6.0F * keypoint + uniform(random), is_hidden ? 0 : 0.1F + uniform(random)});
    }
    return pose;
  };
  std::vector<float> numbers(KeypointPlanes::kPlanes * kKeypoints);
  const KeypointPlanes planes{numbers.data(), kKeypoints};
  std::vector<kernel::Keypoint> pose = pose_at(0);
  DenseFilter dense(pose);
  for (int keypoint = 0; keypoint < kKeypoints; ++keypoint) {
    planes.store(keypoint, KeypointFilter::start(kModel, pose[keypoint], {}, kArea, kPace));
  }

  for (int frame = 1; frame < 30; ++frame) {
    const Point box_speed{3, uniform(random)};
    const bool is_lost = frame >= 12 && frame < 18;
    pose = pose_at(frame);
    dense.predict(box_speed);
    if (!is_lost) dense.update(pose);
    for (int keypoint = 0; keypoint < kKeypoints; ++keypoint) {
      KeypointFilter filter = planes.load(keypoint);
      filter.predict(kModel, box_speed, kArea, kPace);
      if (!is_lost) filter.update(kModel, pose[keypoint], kArea);
      planes.store(keypoint, filter);
    }
    ASSERT_NO_FATAL_FAILURE(expect_same(planes, dense)) << "frame " << frame;
  }
}

TEST(Arithmetic, RoughFunctionsAreAsCloseAsTheySay) {
  for (int step = -2000; step <= 2000; ++step) {
    const float value = std::exp(step / 37.0F);
    EXPECT_NEAR(rough_log(value), std::log(value), 0.006) << value;
    EXPECT_NEAR(rough_decay(3 * value, 3), std::exp(-value), 0.04) << value;
  }
  EXPECT_TRUE(std::isfinite(rough_log(INFINITY)));
}

}  // namespace
}  // namespace framelane::track
