#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <set>

#include "crowd.h"
#include "modules/track/tracker/program.h"
#include "modules/track/tracker/steps.h"
#include "support/recording_context.h"

#ifdef FRAMELANE_HAVE_CUDA
#include "cuda/kernel_compiler.h"
#endif

namespace framelane::track {
namespace {

using testing::Crowd;
using ::testing::ElementsAre;
using testing::figure;
using ::testing::IsEmpty;
using testing::Sighting;
using testing::Sightings;

/// Feeds one stream to the CPU's step, at 25 frames a second unless `info` is changed.
struct Rig {
  explicit Rig(int keypoint_count, testing::Given given = {})
      : keypoint_count(keypoint_count), step(make_cpu_step(testing::track_setup(given))) {}

  /// The id of each sighting, or 0.
  std::vector<int> ids(const Sightings& sightings) {
    context.frames.clear();
    step->process(testing::detection_frame(sightings, keypoint_count, info), context);
    info.index += 1;
    std::vector<int> found(sightings.size());
    for (unsigned record = 0; record < tracks().count(); ++record) {
      found.at(tracks().tag(record).detection) = tracks().tag(record).id;
    }
    return found;
  }
  std::vector<int> ids_after(int frames, const Sightings& sightings) {
    for (int frame = 1; frame < frames; ++frame) ids(sightings);
    return ids(sightings);
  }
  kernel::DetectionList tracks() const { return detections_in(context.frames.back()->payload); }
  Sighting at(float x, float score = 0.9F) const { return figure(x, 0, score, keypoint_count); }

  const int keypoint_count;
  const std::unique_ptr<Step> step;
  testing::RecordingContext context;
  FrameInfo info{.duration_ns = 40'000'000};
};

/// For each preset, with boxes and with poses.
class Tracking : public ::testing::TestWithParam<std::tuple<const char*, int>> {
 protected:
  const char* const preset = std::get<0>(GetParam());
  const int keypoint_count = std::get<1>(GetParam());
  Rig rig{keypoint_count, {{"preset", preset}, {"max_lost", 1.0}}};
};

INSTANTIATE_TEST_SUITE_P(Kinds, Tracking,
                         ::testing::Combine(::testing::Values("default", "agile"),
                                            ::testing::Values(0, 17)));

TEST_P(Tracking, PeopleWhoNeverMeetKeepOneIdEach) {
  Crowd crowd(5, {.keypoint_count = keypoint_count, .in_lanes = true});
  std::map<int, int> id_of;
  int untracked = 0;
  for (int frame = 0; frame < 300; ++frame) {
    const Sightings sightings = crowd.next();
    const std::vector<int> ids = rig.ids(sightings);
    for (size_t index = 0; index < ids.size(); ++index) {
      untracked += ids[index] == 0 ? 1 : 0;
      if (ids[index] == 0) continue;
      ASSERT_EQ(id_of.try_emplace(sightings[index].person, ids[index]).first->second, ids[index]);
    }
  }
  EXPECT_EQ(id_of.size(), 12);
  EXPECT_LT(untracked, 20);
}

TEST_P(Tracking, AnyInputGivesSoundRecords) {
  Crowd crowd(6, {.people = 30, .keypoint_count = keypoint_count, .clutter = 20});
  std::map<int, std::pair<int, int>> class_and_birth;
  for (int frame = 0; frame < 400; ++frame) {
    const Sightings sightings = crowd.next();
    rig.ids(sightings);
    const kernel::DetectionList tracks = rig.tracks();
    ASSERT_GT(tracks.count(), 10);
    std::set<int> ids;
    for (unsigned record = 0; record < tracks.count(); ++record) {
      const kernel::Detection& track = tracks[record];
      const kernel::TrackTag& tag = tracks.tag(record);
      ASSERT_TRUE(ids.insert(tag.id).second);
      ASSERT_TRUE(record == 0 || tag.detection > tracks.tag(record - 1).detection);
      ASSERT_EQ(track.score, sightings.at(tag.detection).detection.score);
      ASSERT_EQ(track.class_id, sightings[tag.detection].detection.class_id);
      const std::pair facts{track.class_id, frame - tag.age};
      ASSERT_EQ(class_and_birth.try_emplace(tag.id, facts).first->second, facts);
      ASSERT_LE(tag.id, std::ssize(class_and_birth)) << "ids are given in order";
      ASSERT_TRUE(std::isfinite(track.x1 + track.y1 + track.x2 + track.y2 + track.score));
      ASSERT_TRUE(track.x2 >= track.x1 && track.y2 >= track.y1);
      for (const kernel::Keypoint& point : std::span(tracks.keypoints(record), keypoint_count)) {
        ASSERT_TRUE(std::isfinite(point.x + point.y) && point.confidence >= 0 &&
                    point.confidence <= 1);
      }
    }
  }
}

TEST_P(Tracking, BrokenDetectionsAreIgnored) {
  Sightings sightings(5, rig.at(0));
  sightings[0].detection.x2 = 0;
  sightings[1].detection.y1 = NAN;
  sightings[2].detection.score = NAN;
  for (kernel::Keypoint& keypoint : sightings[3].keypoints) keypoint.confidence = 0;
  if (keypoint_count == 0) sightings[3].detection.x2 = INFINITY;
  EXPECT_THAT(rig.ids_after(10, sightings), ElementsAre(0, 0, 0, 0, 1));
}

TEST_P(Tracking, ATrackOutlivesAShortAbsenceButNotALongOne) {
  rig.ids_after(10, {rig.at(0)});
  EXPECT_THAT(rig.ids_after(25, {}), IsEmpty());
  EXPECT_THAT(rig.ids({rig.at(0)}), ElementsAre(1));
  rig.ids_after(26, {});
  EXPECT_THAT(rig.ids_after(10, {rig.at(0)}), ElementsAre(2));
}

TEST_P(Tracking, SkippedFramesAreTimeThatPassed) {
  const auto walker = [&] { return Sightings{rig.at(3.0F * rig.info.index)}; };
  while (rig.info.index < 40) rig.ids(walker());
  rig.info.index += 15;
  EXPECT_THAT(rig.ids({rig.at(3 * 39), walker()[0]}), ElementsAre(::testing::Ne(1), 1));
  EXPECT_EQ(rig.tracks().tag(rig.tracks().count() - 1).age, 55);
  const Sightings last = walker();
  rig.info.index += uint64_t{1} << 40;
  EXPECT_GT(rig.ids_after(10, last)[0], 1);
}

TEST_P(Tracking, AGapInTheTimestampsIsTimeThatPassed) {
  const auto show = [&](int frames, int64_t gap_ms) {
    rig.info.timestamp_ns += gap_ms * 1'000'000;
    std::vector<int> ids;
    for (int frame = 0; frame < frames; ++frame) {
      ids = rig.ids({rig.at(0)});
      rig.info.timestamp_ns += 40'000'000;
    }
    return ids;
  };
  show(10, 0);
  rig.info.duration_ns = 1'000'000;  // One odd length must not pass for the frame rate.
  EXPECT_THAT(show(1, 0), ElementsAre(1));
  EXPECT_EQ(rig.tracks().tag(0).age, 10);
  rig.info.duration_ns = 40'000'000;
  EXPECT_THAT(show(1, 400), ElementsAre(1));
  EXPECT_EQ(rig.tracks().tag(0).age, 21);
  EXPECT_THAT(show(10, 29'000), ElementsAre(2));
}

TEST_P(Tracking, ADetectorMayRunOnOnlySomeFrames) {
  for (int round = 0; round < 5; ++round) {
    rig.ids_after(4, {});
    rig.ids({rig.at(0, 0.7F)});
  }
  ASSERT_EQ(rig.tracks().count(), 1);
  EXPECT_EQ(rig.tracks().tag(0).age, 20);
}

TEST_P(Tracking, AMoverKeepsItsIdInAnyDirection) {
  for (const float speed : {0.05F, 0.1F, 0.2F, 0.3F}) {
    for (int eighth = 0; eighth < 8; ++eighth) {
      Rig alone(keypoint_count, {{"preset", preset}});
      const float across = 40 * speed * std::cos(eighth * 0.7854F);
      const float down = 100 * speed * std::sin(eighth * 0.7854F);
      for (int frame = 0; frame < 60; ++frame) {
        ASSERT_THAT(alone.ids({figure(across * frame, down * frame, 0.9F, keypoint_count)}),
                    ElementsAre(1))
            << across << ", " << down << " in frame " << frame;
      }
    }
  }
}

TEST_P(Tracking, PatienceIsInSeconds) {
  rig.info.duration_ns = 200'000'000;
  rig.ids_after(10, {rig.at(0)});
  rig.ids_after(6, {});
  EXPECT_THAT(rig.ids_after(10, {rig.at(0)}), ElementsAre(2));
}

TEST_P(Tracking, LowScoresContinueATrackButDoNotKeepItAlive) {
  const float low = keypoint_count > 0 ? 0.25F : 0.35F;
  rig.ids_after(10, {rig.at(0)});
  EXPECT_THAT(rig.ids_after(10, {rig.at(0, low)}), ElementsAre(1));
  EXPECT_THAT(rig.ids_after(20, {rig.at(0, low)}), ElementsAre(0));
  EXPECT_THAT(rig.ids_after(500, {rig.at(0, low)}), ElementsAre(0));
  EXPECT_THAT(rig.ids_after(10, {rig.at(0)}), ElementsAre(2));
}

TEST_P(Tracking, LowScoresAloneStartNothing) {
  for (int frame = 0; frame < 300; ++frame) {
    ASSERT_THAT(rig.ids({rig.at(0, keypoint_count > 0 ? 0.15F : 0.35F)}), ElementsAre(0));
  }
}

TEST_P(Tracking, TheScaleOrTheThresholdLetsWeakScoresStartTracks) {
  Rig scaled(keypoint_count, {{"preset", preset}, {"score_scale", 0.1}});
  EXPECT_THAT(scaled.ids({rig.at(0, 0.09F)}), ElementsAre(1));
  Rig lenient(keypoint_count, {{"preset", preset}, {"threshold", 0.07}});
  lenient.ids({});
  EXPECT_THAT(lenient.ids_after(12, {rig.at(0, 0.069F), rig.at(99, 0.07F)}), ElementsAre(0, 1));
  Rig strict(keypoint_count, {{"preset", preset}, {"low_threshold", 0.4}});
  strict.ids_after(10, {rig.at(0)});
  EXPECT_THAT(strict.ids({rig.at(0, 0.39F)}), ElementsAre(0));
}

TEST_P(Tracking, AFlickerGetsNoId) {
  rig.ids({rig.at(0)});
  EXPECT_THAT(rig.ids({rig.at(0), rig.at(200, 0.7F)}), ElementsAre(1, 0));
  rig.ids({rig.at(0)});
  EXPECT_THAT(rig.ids_after(5, {rig.at(0), rig.at(400)}), ElementsAre(1, 2));
}

TEST_P(Tracking, ClassesAreNotMixed) {
  Sighting other = rig.at(0);
  other.detection.class_id = 7;
  rig.ids_after(5, {rig.at(0)});
  EXPECT_THAT(rig.ids_after(5, {other}), ElementsAre(2));
  EXPECT_THAT(rig.ids({other, rig.at(0)}), ElementsAre(2, 1));
}

TEST_P(Tracking, WalkersKeepTheirIdsThroughACrossing) {
  for (int frame = 0; frame < 60; ++frame) {
    const Sightings both{rig.at(4.0F * frame), rig.at(240 - 4.0F * frame)};
    if (std::abs(frame - 30) < 3) {
      rig.ids({both[0]});
    } else {
      ASSERT_THAT(rig.ids(both), ElementsAre(1, 2)) << frame;
    }
  }
}

TEST_P(Tracking, ALostTrackMovesWithTheCamera) {
  float pan = 0;
  for (int frame = 0; frame < 40; ++frame) {
    pan += frame > 20 && frame < 35 ? 12 : 0;
    Sightings sightings;
    for (int person = frame > 20 && frame < 39 ? 1 : 0; person < 12; ++person) {
      sightings.push_back(figure(pan, 150.0F * person, 0.9F, keypoint_count));
    }
    ASSERT_EQ(rig.ids(sightings).front(), 13 - std::ssize(sightings)) << frame;
  }
}

TEST_P(Tracking, TheUnitOfLengthDoesNotMatter) {
  Rig small(keypoint_count, {{"preset", preset}, {"max_lost", 1.0}});
  Crowd crowd(7, {.keypoint_count = keypoint_count});
  for (int frame = 0; frame < 100; ++frame) {
    Sightings sightings = crowd.next();
    const std::vector<int> expected = rig.ids(sightings);
    for (auto& [box, keypoints, person] : sightings) {
      for (float* length : {&box.x1, &box.y1, &box.x2, &box.y2}) *length /= 1024;
      for (auto& point : keypoints) point = {point.x / 1024, point.y / 1024, point.confidence};
    }
    ASSERT_EQ(small.ids(sightings), expected);
  }
}

TEST(Track, KeypointsTellApartPeopleWithTheSameBox) {
  for (const int count : {17, 5, 478}) {
    Rig rig(count);
    const Sighting first = rig.at(0);
    Sighting mirrored = first;
    for (kernel::Keypoint& keypoint : mirrored.keypoints) keypoint.x = 40 - keypoint.x;
    rig.ids_after(5, {first, mirrored});
    EXPECT_THAT(rig.ids({mirrored, first}), ElementsAre(2, 1));
    EXPECT_THAT(rig.ids({first, mirrored}), ElementsAre(1, 2));
  }
}

TEST(Track, SmoothingLessensJitterAndCanBeSwitchedOff) {
  const auto jitter = [](bool smooth) {
    Rig rig(17, {{"smooth", smooth}});
    rig.ids_after(20, {rig.at(0)});
    rig.ids({rig.at(2)});
    return std::pair(rig.tracks()[0].x1, rig.tracks().keypoints(0)[0].x - 10);
  };
  EXPECT_EQ(jitter(false), std::pair(2.0F, 2.0F));
  const auto is_between = ::testing::AllOf(::testing::Gt(0), ::testing::Lt(2));
  EXPECT_THAT(jitter(true), ::testing::Pair(is_between, is_between));
}

TEST(Track, ATrailIsTheLatestPlacesNewestFirst) {
  Rig rig(0, {{"smooth", false}});
  for (int frame = 0; frame < 100; ++frame) {
    rig.ids({rig.at(frame)});
    const kernel::Trail& trail = testing::trails_in(rig.context.frames.back())[0];
    ASSERT_EQ(trail.count, std::min(frame + 1, kernel::Trail::kLength));
    for (int back = 0; back < trail.count; ++back) {
      ASSERT_EQ(trail.points[back].x, 20 + frame - back);
      ASSERT_EQ(trail.points[back].y, 100);
    }
  }
}

TEST(Track, AFullPoolDropsLostTracksAndThenTheWeakestNewcomers) {
  Rig rig(0, {{"max_tracks", int64_t{3}}});
  rig.ids_after(5, {rig.at(0), rig.at(100)});
  rig.ids_after(5, {rig.at(0), rig.at(200)});
  EXPECT_THAT(rig.context.reports, IsEmpty());
  const Sightings many{rig.at(0, 0.7F), rig.at(300, 0.8F), rig.at(400, 0.95F), rig.at(500, 0.9F)};
  EXPECT_THAT(rig.ids_after(5, many), ElementsAre(1, 0, 4, 5));
  EXPECT_THAT(rig.context.reports, ElementsAre(::testing::Field(&Diagnostic::code, "W413")));
}

TEST(Track, OfTooManyDetectionsTheStrongestAreKept) {
  Rig rig(0, {{"max_tracks", int64_t{2}}});
  Sightings sightings;
  for (int index = 0; index < 5000; ++index) sightings.push_back(rig.at(50.0F * index, 0.2F));
  sightings.back().detection.score = 0.9F;
  EXPECT_EQ(rig.ids(sightings).back(), 1);
  EXPECT_EQ(rig.context.reports.size(), 1);
}

TEST(Track, StreamsHaveTheirOwnIdsAndGiveTheirMemoryBack) {
  Rig rig(17);
  rig.ids({rig.at(0), rig.at(100)});
  rig.context.frames.clear();
  const size_t with_one = host_pool().usage().used_bytes;
  rig.info.stream = 5;
  EXPECT_THAT(rig.ids({rig.at(100)}), ElementsAre(1));
  rig.step->on_event({EventKind::EndStream, rig.info}, rig.context);
  rig.context.frames.clear();
  EXPECT_EQ(host_pool().usage().used_bytes, with_one);
  rig.info.stream = 0;
  EXPECT_THAT(rig.ids({rig.at(100)}), ElementsAre(2));
}

TEST(Track, ASmallPoolServesAnHourOfPassersBy) {
  Rig rig(0, {{"max_tracks", int64_t{8}}});
  for (int person = 0; person < 3600; ++person) {
    ASSERT_THAT(rig.ids_after(25, {rig.at(person % 10 * 500)}), ElementsAre(person + 1));
  }
  EXPECT_THAT(rig.context.reports, IsEmpty());
}

TEST(Track, ItsKernelCompiles) {
#ifdef FRAMELANE_HAVE_CUDA
  const std::string code = cuda::compile_kernel(program_source(), 90, cuda::Arithmetic::Exact);
  EXPECT_NE(code.find(std::string(".text.") + kKernelName), std::string::npos);
#else
  GTEST_SKIP() << "built without CUDA";
#endif
}

}  // namespace
}  // namespace framelane::track
